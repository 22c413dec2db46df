"""Reads the text log of the automated operation span in E-Prime, and turns it into our rows.

The log is a series of frames. A set has a frame for each sum, each letter and each click of the recall, and then a
frame that ends the set.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from conditions.errors import NumboothError
from conditions.ospan.row import BLANK
from conditions.tables.eprime import Frame, frames_of, is_log
from conditions.tables.importing import Imported

# The scores that E-Prime works out itself, and our names for them.
OUR_SCORE_NAMES = {
    "OspanPartialScore": "letters_in_place",
    "OspanAbsoluteScore": "absolute_score",
    "SpeedErrorTotal": "sum_timeouts",
    "AccErrorTotal": "sum_errors",
}
FULL_FORM_ROWS = 90  # Three blocks of 25 sums and 5 recalls.
_CLICKS_THAT_ENTER_NOTHING = ("enter", "exit", "invalidresponse")


@dataclass(frozen=True)
class _LoggedRow:
    line: int  # Where its frame begins in the log.
    cells: dict[str, object]


@dataclass
class _OpenSet:
    """Collects a set's sums, letters and clicks until the frame that ends the set."""

    sums: list[_LoggedRow] = field(default_factory=list)
    presented: str = ""
    recalled: str = ""

    def add_letter(self, letter: str) -> None:
        self.presented += letter
        if self.sums:
            self.sums[-1].cells["letter"] = letter

    def add_click(self, clicked: str, line: int) -> None:
        if clicked.lower() == "clear":
            self.recalled = ""
        elif clicked.lower() == "blank":
            self.recalled += BLANK
        elif len(clicked) == 1:
            self.recalled += clicked
        elif clicked.lower() not in _CLICKS_THAT_ENTER_NOTHING:
            raise NumboothError(f"Line {line} has the selection '{clicked}', which this version cannot interpret.")

    def finished_rows(self, number: int, ending: Mapping[str, str], line: int) -> list[_LoggedRow]:
        """Return the set's sum rows and its recall row, given the values and the line of the frame that ends it."""
        size = len(self.presented)
        recalled = self.recalled.ljust(size, BLANK)
        recall = _LoggedRow(line, {"kind": "recall", "presented": self.presented, "recalled": recalled})
        shared_cells = {"set": number, **self._stage_cells(ending), "set_size": size}
        return [_LoggedRow(row.line, row.cells | shared_cells) for row in [*self.sums, recall]]

    def _stage_cells(self, ending: Mapping[str, str]) -> dict[str, object]:
        if ending.get("PracticeMode", "yes").lower() == "yes":
            return {"phase": "practice", "stage": "combined" if self.sums else "letters"}
        # The three blocks' procedures are BlockProc, BlockProc1 and BlockProc2.
        digits = re.sub(r"\D", "", ending["Procedure"])
        block = int(digits) + 1 if digits else 1
        return {"phase": "test", "stage": "test", "block": block, "deadline_ms": ending.get("mathtime")}


def read_log(text: str) -> Imported | None:
    """Return the rows and E-Prime's totals from the text of a log, or None if it is no log of this task."""
    # The other complex spans' logs are much the same, but have no OPERATION.
    if not (is_log(text) and re.search(r"OPERATION\d*\.ACC", text) and "letterstimuli" in text):
        return None
    header, *frames = frames_of(text)
    rows = _read_rows(frames)
    test_rows = sum(row.cells["phase"] == "test" for row in rows)

    session_end = _find_session_end(frames)
    if session_end:
        trials_planned = test_rows
        totals = _read_totals(session_end)
        warnings = []
    else:
        trials_planned = max(FULL_FORM_ROWS, test_rows + 1)  # More than there are, so that the run is incomplete.
        totals = {}
        warnings = ["The log ends before the task did. Its finished sets were scored, as an incomplete run."]

    start_time = re.search(r"<DateUtc[^>]*>([^<]+)<", text)
    run_cells = {
        "participant": header.values.get("Subject"),
        "session": header.values.get("Session"),
        "started_at": start_time[1] if start_time else None,
        "task": "ospan",
        "protocol": "eprime",
        "trials_planned": trials_planned,
    }
    numbered_rows = [(row.line, {**run_cells, "trial": trial, **row.cells}) for trial, row in enumerate(rows, start=1)]
    return Imported(numbered_rows, totals, warnings)


def _find_session_end(frames: Sequence[Frame]) -> Frame | None:
    """Find the frame that E-Prime writes when the whole task is over."""
    for frame in frames:
        if frame.values.get("Procedure") == "SessionProc":
            return frame
    return None


def _read_totals(session_end: Frame) -> dict[str, float]:
    totals = {}
    for their_name, our_name in OUR_SCORE_NAMES.items():
        total = session_end.values.get(their_name, "")
        if total.isdigit():
            totals[our_name] = float(total)
    return totals


def _read_rows(frames: Sequence[Frame]) -> list[_LoggedRow]:
    """Return the rows of the sums that were practised alone, and of every set that was finished."""
    rows = []
    open_set = _OpenSet()
    set_number = 1
    for frame in frames:
        # In the second and third blocks, the names of screens end in 1 and 2, as in OPERATION1.ACC.
        values = {re.sub(r"\d+(?=\.)", "", name): value for name, value in frame.values.items()}
        procedure = values.get("Procedure", "")
        letter = values.get("letterstimuli") or values.get("lettershow")
        if "math.ACC" in values:  # A sum that was practised alone.
            cells = _sum_cells(values.get("problem.RT"), values["math.ACC"], values.get("math.RT"))
            rows.append(_LoggedRow(frame.line, cells | {"phase": "practice", "stage": "sums"}))
        elif "OPERATION.ACC" in values:  # A sum within a set.
            cells = _sum_cells(values.get("showProblem.RT"), values["OPERATION.ACC"], values.get("OPERATION.RT"))
            open_set.sums.append(_LoggedRow(frame.line, cells))
        elif letter:
            open_set.add_letter(letter)
        elif "WordSelection" in values:
            open_set.add_click(values["WordSelection"], frame.line)
        elif procedure == "practiceproc" or procedure.startswith("BlockProc"):
            rows += open_set.finished_rows(set_number, values, frame.line)
            open_set = _OpenSet()
            set_number += 1
    return rows


def _sum_cells(solving_ms: str | None, accuracy: str, judging_ms: str | None) -> dict[str, object]:
    if solving_ms == "0":
        # The time ran out. The log then repeats the accuracy and time of the sum before, so those are not used.
        return {"kind": "sum", "correct": 0, "timed_out": 1}
    return {"kind": "sum", "correct": accuracy, "timed_out": 0, "problem_rt_ms": solving_ms, "rt_ms": judging_ms}
