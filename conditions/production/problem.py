"""One problem to solve, and the row that records its trial."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.facts.operations import SIZES, SYMBOLS, result_of, size_of, terms_of
from conditions.listing import Listable
from conditions.trial import SpokenTrial

STRATEGIES = ("remembered", "counted", "derived", "other")
ERROR_KINDS = ("table", "operation", "other")


@dataclass(frozen=True, kw_only=True)
class Problem(Listable):
    """Holds a problem. Its fields are also the columns that a conditions file needs."""

    operation: str = column("The operation.", "needed", levels=tuple(SYMBOLS))
    operand1: float = column("The first operand.", "needed", whole=True)
    operand2: float = column("The second operand.", "needed", whole=True)

    @property
    def result(self) -> float:
        """Work out the true result."""
        return result_of(self.operation, self.operand1, self.operand2)

    @property
    def terms(self) -> tuple[float, float]:
        """Return the two numbers that decide the problem's size."""
        return terms_of(self.operation, self.operand1, self.operand2)

    def size_name(self, small_max_sum: int) -> str:
        """Return `small` or `large`."""
        return size_of(self.terms, small_max_sum)


@dataclass(frozen=True, kw_only=True)
class Row(Problem, SpokenTrial):
    """Declares the columns that are saved for each trial, beside those of the problem and those of every task."""

    response: float | None = column("The number typed or said. Empty if none was.", "needed", whole=True)
    block: int | None = column("Test block, from 1.")
    answer: float = column("The true result.", whole=True)
    size: str = column("By the sum of the operands, or of divisor and quotient.", levels=SIZES, label="problem size")
    tie: bool = column("1 if those two are equal.", words=("no tie", "tie"))
    small_max_sum: int = column("The largest operand sum that counts as small.", "used")
    submit_ms: float | None = column("Time from onset_s to Enter, for a typed answer.")
    strategy: str | None = column("How the participant said they solved it.", "used", levels=STRATEGIES)
    error_kind: str | None = column("For a wrong number. `analyze` fills it in.", levels=ERROR_KINDS, default=None)
