"""The row that records a trial of task switching."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the columns that are saved for each trial, beside those that every task has."""

    # Every task has `correct`. It is declared again because this task's scorer reads it, and does not work it out.
    correct: bool | None = column("1 if the answer was right. Empty counts as wrong.", "needed", default=None)
    block: int = column("1 and 2 have one rule each, and 3 has both.", "needed")
    rule: str = column("What was to be judged: digit or letter.", "needed")
    transition: str = column("From the trial before.", levels=("first", "pure", "repeat", "switch"))
    cell: int = column("From 1 at the top left, clockwise.")
    letter: str = column("The letter shown.")
    digit: int = column("The digit shown.")
    congruent: bool | None = column(
        "1 if both would get the same key.", label="congruency", words=("incongruent", "congruent")
    )
    response: str | None = column("The side that was pressed.", levels=("L", "R"), words=("left", "right"))
    interval_ms: float | None = column("Time from the last answer in its block to this onset, as measured.")
