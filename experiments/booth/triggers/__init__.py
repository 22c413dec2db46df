"""Trigger codes. `line` sends them, to one of the `devices`."""

# Codes 200 and up are the runtime's; a task's own lie below.
CODES = {
    "response/correct": 201,
    "response/wrong": 202,
    "response/unscored": 203,
    "entry": 204,
    "practice/response/correct": 211,
    "practice/response/wrong": 212,
    "practice/response/unscored": 213,
    "practice/entry": 214,
    "run_start": 250,
    "run_end": 251,
    "run_stopped": 252,
}
PRACTICE_OFFSET = 100
TASK_CODES = range(1, 200)


def with_practice(codes: dict[str, int]) -> dict[str, int]:
    """A task's code table from its test codes, which run from 1 to 99."""
    return codes | {f"practice/{name}": code + PRACTICE_OFFSET for name, code in codes.items()}
