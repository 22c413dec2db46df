"""The text log of the automated operation span in E-Prime, as our rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from conditions.errors import NumboothError
from conditions.ospan.row import BLANK
from conditions.tables.eprime import Frame, frames_of, is_log
from conditions.tables.importing import Imported

TOTALS = {
    "OspanPartialScore": "letters_in_place",
    "OspanAbsoluteScore": "absolute_score",
    "SpeedErrorTotal": "sum_timeouts",
    "AccErrorTotal": "sum_errors",
}
FULL_FORM_ROWS = 90  # Three blocks of 25 sums and 5 recalls.
Rows = list[tuple[int, dict[str, object]]]


@dataclass
class _Set:
    sums: Rows = field(default_factory=list)
    letters: str = ""
    entries: str = ""

    def take_click(self, clicked: str, line: int) -> None:
        if clicked.lower() == "clear":
            self.entries = ""
        elif clicked.lower() == "blank":
            self.entries += BLANK
        elif len(clicked) == 1:
            self.entries += clicked
        elif clicked.lower() not in ("enter", "exit", "invalidresponse"):
            raise NumboothError(f"Line {line} has the selection '{clicked}', which this version cannot interpret.")

    def rows(self, line: int, **shared: object) -> Rows:
        recall: dict[str, object] = {
            "kind": "recall",
            "presented": self.letters,
            "recalled": self.entries.ljust(len(self.letters), BLANK),
        }
        return [(at, {**row, **shared, "set_size": len(self.letters)}) for at, row in (*self.sums, (line, recall))]


def read_log(text: str) -> Imported | None:
    # The other complex spans' logs are much the same, but have no OPERATION.
    if not (is_log(text) and re.search(r"OPERATION\d*\.ACC", text) and "letterstimuli" in text):
        return None
    header, *frames = frames_of(text)
    rows = _rows(frames)
    closing = next((frame.values for frame in frames if frame.values.get("Procedure") == "SessionProc"), None)
    tested = sum(row["phase"] == "test" for _, row in rows)
    began = re.search(r"<DateUtc[^>]*>([^<]+)<", text)
    run = {
        "participant": header.values.get("Subject"),
        "session": header.values.get("Session"),
        "started_at": began[1] if began else None,
        "task": "ospan",
        "protocol": "eprime",
        "trials_planned": tested if closing else max(FULL_FORM_ROWS, tested + 1),
    }
    totals = {
        ours: float(closing[name]) for name, ours in TOTALS.items() if closing and closing.get(name, "").isdigit()
    }
    warnings = (
        [] if closing else ["The log ends before the task did. Its finished sets were scored, as an incomplete run."]
    )
    numbered = [(line, {**run, "trial": trial, **row}) for trial, (line, row) in enumerate(rows, 1)]
    return Imported(numbered, totals, warnings)


def _rows(frames: Sequence[Frame]) -> Rows:
    rows: Rows = []
    current, sets = _Set(), 0
    for frame in frames:
        # In the second and third blocks, the names of screens and procedures end in 1 and 2.
        values = {re.sub(r"\d+(?=\.)", "", name): value for name, value in frame.values.items()}
        procedure = values.get("Procedure", "")
        if "math.ACC" in values:
            alone = _sum(values.get("problem.RT"), values["math.ACC"], values.get("math.RT"))
            rows.append((frame.line, alone | {"phase": "practice", "stage": "sums"}))
        elif "OPERATION.ACC" in values:
            one = _sum(values.get("showProblem.RT"), values["OPERATION.ACC"], values.get("OPERATION.RT"))
            current.sums.append((frame.line, one))
        elif letter := values.get("letterstimuli") or values.get("lettershow"):
            current.letters += letter
            if current.sums:
                current.sums[-1][1]["letter"] = letter
        elif "WordSelection" in values:
            current.take_click(values["WordSelection"], frame.line)
        elif procedure == "practiceproc" or procedure.startswith("BlockProc"):
            sets += 1
            if values.get("PracticeMode", "yes").lower() == "yes":
                rows += current.rows(
                    frame.line, set=sets, phase="practice", stage="combined" if current.sums else "letters"
                )
            else:
                block, deadline_ms = int(re.sub(r"\D", "", procedure) or 0) + 1, values.get("mathtime")
                rows += current.rows(
                    frame.line, set=sets, phase="test", stage="test", block=block, deadline_ms=deadline_ms
                )
            current = _Set()
    return rows


def _sum(solving_ms: str | None, accuracy: str, judging_ms: str | None) -> dict[str, object]:
    """After a timeout the log repeats the accuracy and time of the sum before."""
    if solving_ms == "0":
        return {"kind": "sum", "correct": 0, "timed_out": 1}
    return {"kind": "sum", "correct": accuracy, "timed_out": 0, "problem_rt_ms": solving_ms, "rt_ms": judging_ms}
