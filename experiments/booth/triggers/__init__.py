"""Trigger codes. `line` sends them, to one of the `devices`."""

from pathlib import Path

from conditions.registry import SCRIPTS, lab_tasks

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
    "pause": 253,
    "pause_end": 254,
}
TASK_START = "task_start"  # The code that follows run_start, and says which task it is.
OUR_TASKS_FROM = 221
LAB_TASKS_FROM = 241
LAST_TASK_START = 249
PRACTICE_OFFSET = 100
TASK_CODES = range(1, 200)


def with_practice(codes: dict[str, int]) -> dict[str, int]:
    """A task's code table from its test codes, which run from 1 to 99."""
    return codes | {f"practice/{name}": code + PRACTICE_OFFSET for name, code in codes.items()}


def runtime_codes(task: str, study_folder: Path | None) -> dict[str, int]:
    """Give the codes that the booth itself sends in a run of this task."""
    if task in (own := list(lab_tasks(study_folder))):
        return CODES | {TASK_START: min(LAB_TASKS_FROM + own.index(task), LAST_TASK_START)}
    if task in SCRIPTS:
        return CODES | {TASK_START: OUR_TASKS_FROM + list(SCRIPTS).index(task)}
    return CODES  # A form sends none.
