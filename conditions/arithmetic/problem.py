"""One equation to verify, and the row that records its trial."""

import operator
from dataclasses import dataclass

from conditions.arithmetic.settings import Settings
from conditions.columns import column
from conditions.listing import Listable
from conditions.trial import Trial

SYMBOLS = {"addition": "+", "subtraction": "−", "multiplication": "×", "division": "÷"}
CALCULATE = {
    "addition": operator.add,
    "subtraction": operator.sub,
    "multiplication": operator.mul,
    "division": operator.floordiv,
}
SMALL_MAX_SUM = 10  # The limit of a small problem, for data that do not say which limit they were made under.


@dataclass(frozen=True, kw_only=True)
class Problem(Listable):
    """Holds an equation, which may be false. Its fields are also the columns that a conditions file needs."""

    operation: str = column("The operation.", "needed", levels=tuple(SYMBOLS))
    operand1: int = column("The first operand.", "needed")
    operand2: int = column("The second operand.", "needed")
    shown: int = column("The proposed answer.", "needed")

    @property
    def result(self) -> int:
        """Work out the true result."""
        return int(CALCULATE[self.operation](self.operand1, self.operand2))

    @property
    def off_by(self) -> int:
        """Return the proposed answer minus the true result."""
        return self.shown - self.result

    @property
    def is_true_equation(self) -> bool:
        """Say whether the proposed answer is the true result."""
        return self.off_by == 0

    @property
    def written_parts(self) -> tuple[str, str, str]:
        """Write the three parts that come before the equals sign, such as `7`, `×` and `8`."""
        return _written(self.operand1), SYMBOLS[self.operation], _written(self.operand2)

    @property
    def written_answer(self) -> str:
        """Write the proposed answer."""
        return _written(self.shown)

    @property
    def equation(self) -> str:
        """Write the whole equation, such as `7 × 8 = 54`."""
        return f"{' '.join(self.written_parts)} = {self.written_answer}"

    @property
    def terms(self) -> tuple[int, int]:
        """Return the two numbers that decide the problem's size.

        They are the operands, except that a division has those of the multiplication that it undoes: 56 ÷ 7 has 8, 7.
        """
        if self.operation == "division":
            return self.result, self.operand2
        return self.operand1, self.operand2

    def size_name(self, small_max_sum: int) -> str:
        """Return `small` if the terms sum to `small_max_sum` or less, and otherwise `large`."""
        return "small" if sum(self.terms) <= small_max_sum else "large"


def _written(number: int) -> str:
    """Write a number, with a real minus sign in place of the hyphen."""
    return str(number).replace("-", "−")


@dataclass(frozen=True, kw_only=True)
class Row(Problem, Trial):
    """Declares the columns that are saved for each trial, beside those of the problem and those of every task."""

    response: str | None = column("T for true, F for false.", "needed", levels=("T", "F"))
    block: int | None = column("Test block, from 1.")
    answer: int = column("The true result.")
    is_true: bool = column("1 if the equation is true.")
    size: str = column("By the sum of the operands, or of divisor and quotient.", levels=("small", "large"))
    offset: int = column("shown minus answer.")
    distance: int = column("The offset without its sign.")
    tie: bool = column("1 if those two are equal.")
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
    if problem.operation in ("subtraction", "division"):
        return problem.shown >= problem.operand1
    return problem.shown <= max(problem.operand1, problem.operand2)
