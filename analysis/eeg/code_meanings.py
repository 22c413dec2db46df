"""Saying in a sentence what a trigger code marks, for the sidecars."""

_OF_THE_BOOTH = {
    "run_start": "The run began, or was resumed.",
    "task_start": "Says which task began.",
    "run_end": "The run reached its end.",
    "run_stopped": "The run was stopped early.",
    "pause": "A pause began.",
    "pause_end": "The pause ended.",
}
_EVENTS = {
    "stimulus": "A stimulus appeared",
    "response": "An answer was given",
    "entry": "A key of an answer was typed",
}


def describe_code(name: str, event: str) -> str:
    """`name` is the code's in the task's table, or the event's own where a conditions file gave the code."""
    if name in _OF_THE_BOOTH:
        return _OF_THE_BOOTH[name]
    what = _EVENTS.get(event, f"The screen or press {event.replace('_', ' ')}")
    parts = [part.replace("_", " ") for part in name.split("/") if part != event]
    return f"{what}: {', '.join(parts)}." if parts else f"{what}."
