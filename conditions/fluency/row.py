"""The row that records one problem of mental arithmetic."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

OPERATIONS = ("addition", "subtraction", "multiplication", "division")


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the columns that are saved for each trial, beside those that every task has."""

    block: int | None = column("Every timed round that was begun has a number of its own; 0 is practice.", "used")
    limit_s: float | None = column("The time that its round allowed.", "used", minimum=0, whole=True)
    operation: str = column("The operation.", "needed", levels=OPERATIONS)
    operand1: float = column("The first number.", "needed", whole=True)
    operand2: float = column("The second number.", "needed", whole=True)
    response: float | None = column("The number entered. Empty, and not scored, if time ran out.", "needed", whole=True)
    answer: float = column("The right answer.", whole=True)
    tier: int | None = column("Its difficulty, from 1 to 5. Empty for a problem from a conditions file.")
    submit_ms: float | None = column("Time from onset_s to Enter.", "used", minimum=0)
    ends_block: bool | None = column("1 on the last row of a round. One that has none was interrupted.", "used")
