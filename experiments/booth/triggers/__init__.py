"""Trigger codes. The module `line` sends them, to one of the `devices`."""

from pathlib import Path

from conditions.registry import SCRIPTS, lab_tasks

# The booth's own codes are 200 and up. A task's own lie below.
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
TASK_CODES = range(1, 200)
PRACTICE_OFFSET = 100

# The code that follows run_start says which task it is. Tasks are numbered in order, from one of these two codes.
TASK_START = "task_start"
OUR_TASKS_FROM = 221
LAB_TASKS_FROM = 241
LAST_TASK_START = 249  # If a lab has more tasks than fit, the later ones share this code.


def with_practice(codes: dict[str, int]) -> dict[str, int]:
    """Return a task's table of trigger codes, in which each test code has a twin for practice that is 100 higher.

    Args:
        codes: The test codes by name. Each is from 1 to 99.

    Example:
        CODES = with_practice({"odd": 11, "even": 12})  # In practice, booth.code("odd") is 111.
    """
    practice_codes = {f"practice/{name}": code + PRACTICE_OFFSET for name, code in codes.items()}
    return codes | practice_codes


def runtime_codes(task: str, study_folder: Path | None) -> dict[str, int]:
    """Return the codes that the booth itself sends in a run of this task."""
    lab_task_names = list(lab_tasks(study_folder))
    if task in lab_task_names:
        start_code = min(LAB_TASKS_FROM + lab_task_names.index(task), LAST_TASK_START)
    elif task in SCRIPTS:
        start_code = OUR_TASKS_FROM + list(SCRIPTS).index(task)
    else:
        return CODES  # This is a form, which sends no codes.
    return CODES | {TASK_START: start_code}
