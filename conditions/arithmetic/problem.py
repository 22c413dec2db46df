"""One equation to verify, and the row that records its trial."""

from dataclasses import dataclass

from conditions.arithmetic.settings import Settings
from conditions.columns import column
from conditions.facts.operations import DECIMALS, SYMBOLS, result_of, size_of, terms_of
from conditions.listing import Listable
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Problem(Listable):
    """Holds an equation, which may be false. Its fields are also the columns that a conditions file needs."""

    operation: str = column("The operation.", "needed", levels=tuple(SYMBOLS))
    operand1: float = column("The first operand.", "needed", whole=True)
    operand2: float = column("The second operand.", "needed", whole=True)
    shown: float = column("The proposed answer.", "needed", whole=True)

    @property
    def result(self) -> float:
        """Work out the true result."""
        return result_of(self.operation, self.operand1, self.operand2)

    @property
    def off_by(self) -> float:
        """Return the proposed answer minus the true result."""
        return round(self.shown - self.result, DECIMALS)

    @property
    def is_true_equation(self) -> bool:
        """Say whether the proposed answer is the true result."""
        return self.off_by == 0

    @property
    def terms(self) -> tuple[float, float]:
        """Return the two numbers that decide the problem's size."""
        return terms_of(self.operation, self.operand1, self.operand2)

    def size_name(self, small_max_sum: int) -> str:
        """Return `small` if the terms sum to `small_max_sum` or less, signs aside. Otherwise `large`."""
        return size_of(self.terms, small_max_sum)


@dataclass(frozen=True, kw_only=True)
class Row(Problem, Trial):
    """Declares the columns that are saved for each trial, beside those of the problem and those of every task."""

    response: str | None = column("T for true, F for false.", "needed", levels=("T", "F"), words=("true", "false"))
    block: int | None = column("Test block, from 1.")
    answer: float = column("The true result.", whole=True)
    is_true: bool = column("1 if the equation is true.", label="equation", words=("false", "true"))
    size: str = column(
        "By the sum of the operands, or of divisor and quotient.", levels=("small", "large"), label="problem size"
    )
    offset: float = column("shown minus answer.", whole=True)
    distance: float = column("The offset without its sign.", whole=True)
    tie: bool = column("1 if those two are equal.", words=("no tie", "tie"))
    implausible: bool = column("1 if a false answer can be rejected without calculating.")
    small_max_sum: int = column("The largest operand sum that counts as small.", "used")
    sequential: bool = column("1 if the equation came part by part, as in the eeg protocol.", "used")
    deadline_ms: int | None = column("The time allowed for the answer.", "used", minimum=0, default=None, since=3)
    timed_out: bool | None = column("1 if no answer came in that time.", default=None, since=3)
    for_children: bool | None = column("1 in the form for children.", "used", default=None, since=3)


def make_row(problem: Problem, settings: Settings, *, response: str | None, block: int | None) -> Row:
    """Make the row of a trial. `response` is None if the time ran out, and `block` is None in practice."""
    first_term, second_term = problem.terms
    return Row(
        operation=problem.operation,
        operand1=problem.operand1,
        operand2=problem.operand2,
        shown=problem.shown,
        response=response,
        block=block,
        answer=problem.result,
        is_true=problem.is_true_equation,
        size=problem.size_name(settings.small_max_sum),
        offset=problem.off_by,
        distance=abs(problem.off_by),
        tie=first_term == second_term,
        implausible=_is_implausible(problem),
        small_max_sum=settings.small_max_sum,
        sequential=settings.sequential,
        deadline_ms=settings.deadline_ms or None,
        timed_out=response is None,
        for_children=settings.for_children,
    )


def _is_implausible(problem: Problem) -> bool:
    """Say whether a false answer can be rejected by its size alone, as in `7 − 2 = 8` or `3 + 4 = 2`."""
    if problem.is_true_equation:
        return False
    if problem.operand1 < 0 or problem.operand2 < 0 or 0 < problem.operand1 < 1 or 0 < problem.operand2 < 1:
        return False  # A product can then be smaller than its factors, and a difference larger than its minuend.
    if problem.operation in ("subtraction", "division"):
        return problem.shown >= problem.operand1
    return problem.shown <= max(problem.operand1, problem.operand2)
