"""The record of everything that was skipped or repaired."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from conditions.columns import Column

# error: input was not used. warning: it was repaired, or needs a look. note: it was rightly skipped.
Severity = Literal["error", "warning", "note"]
PROBLEM_COLUMNS = (
    Column("file", str, "The file, folder or task concerned."),
    Column("row", int, "Its row, as a spreadsheet numbers it."),
    Column(
        "severity",
        str,
        "error: not used. warning: repaired, or needs a look. note: rightly skipped.",
        levels=get_args(Severity),
    ),
    Column("message", str, "What happened, and the way on."),
)


@dataclass(frozen=True)
class Problem:
    file: str
    row: int | None
    severity: Severity
    message: str


@dataclass
class Problems:
    found: list[Problem] = field(default_factory=list)

    def add(self, severity: Severity, file: Path | str, message: str, row: int | None = None) -> None:
        self.found.append(Problem(str(file), row, severity, message))

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.found if problem.severity == "error"]

    def frame(self) -> pd.DataFrame:
        ordered = sorted(self.found, key=lambda one: (("error", "warning", "note").index(one.severity), one.file))
        frame = pd.DataFrame(map(astuple, ordered), columns=[column.name for column in PROBLEM_COLUMNS])
        return frame.astype({"row": "Int64"})
