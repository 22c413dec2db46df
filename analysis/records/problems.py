"""The record of everything that was skipped or repaired."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from conditions.columns import Column

# error: input was not used. warning: it was repaired, or needs a look. note: it was rightly skipped.
Severity = Literal["error", "warning", "note"]
_SEVERITIES = get_args(Severity)  # The worst comes first.
PROBLEM_COLUMNS = (
    Column("file", str, "The file, folder or task concerned."),
    Column("row", int, "Its row, as a spreadsheet numbers it."),
    Column(
        "severity",
        str,
        "error: not used. warning: repaired, or needs a look. note: rightly skipped.",
        levels=_SEVERITIES,
    ),
    Column("message", str, "What happened, and the way on."),
)


@dataclass(frozen=True)
class Problem:
    """One thing that was skipped or repaired. PROBLEM_COLUMNS explains the fields."""

    file: str
    row: int | None
    severity: Severity
    message: str


@dataclass
class Problems:
    """The problems of one analysis, which each stage adds to.

    Attributes:
        found: The problems so far.
        map_starts: For the first table of each severity that fitted no task, the start of a map that would read it.
    """

    found: list[Problem] = field(default_factory=list)
    map_starts: dict[Severity, str] = field(default_factory=dict)

    def add(self, severity: Severity, file: Path | str, message: str, row: int | None = None) -> None:
        """Note a problem with a file, a folder or a task, and perhaps with one `row` of a file."""
        self.found.append(Problem(str(file), row, severity, message))

    @property
    def errors(self) -> list[Problem]:
        """The problems that kept some input from being used."""
        return [problem for problem in self.found if problem.severity == "error"]

    def frame(self) -> pd.DataFrame:
        """Return the problems as a table, with the worst first and then by file."""
        ordered = sorted(self.found, key=lambda problem: (_SEVERITIES.index(problem.severity), problem.file))
        rows = [astuple(problem) for problem in ordered]
        frame = pd.DataFrame(rows, columns=[column.name for column in PROBLEM_COLUMNS])
        return frame.astype({"row": "Int64"})
