"""Saying in a sentence what a trigger code marks, for the sidecars."""

# The codes that the booth sends itself, whatever the task.
_BOOTH_CODES = {
    "run_start": "The run began, or was resumed.",
    "task_start": "Says which task began.",
    "run_end": "The run reached its end.",
    "run_stopped": "The run was stopped early.",
    "pause": "A pause began.",
    "pause_end": "The pause ended.",
}
_WHAT_HAPPENED = {
    "stimulus": "A stimulus appeared",
    "response": "An answer was given",
    "entry": "A key of an answer was typed",
}


def describe_code(code_name: str, event: str) -> str:
    """Return a sentence that says what a trigger code marks, such as "An answer was given: correct."

    `code_name` is the code's name in the task's table, such as response/correct. Where a conditions file gave the code,
    it is the same as `event`.
    """
    if code_name in _BOOTH_CODES:
        return _BOOTH_CODES[code_name]
    what_happened = _WHAT_HAPPENED.get(event, f"The screen or press {event.replace('_', ' ')}")
    details = [part.replace("_", " ") for part in code_name.split("/") if part != event]
    if not details:
        return f"{what_happened}."
    return f"{what_happened}: {', '.join(details)}."
