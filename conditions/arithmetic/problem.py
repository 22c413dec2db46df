"""One equation, and the row that records its trial."""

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
SMALL_MAX_SUM = 10  # For data that do not say which rule they were made under.


@dataclass(frozen=True, kw_only=True)
class Problem(Listable):
    operation: str = column("The operation.", "needed", levels=tuple(SYMBOLS))
    operand1: int = column("The first operand.", "needed")
    operand2: int = column("The second operand.", "needed")
    shown: int = column("The proposed answer.", "needed")

    @property
    def result(self) -> int:
        return int(CALCULATE[self.operation](self.operand1, self.operand2))

    @property
    def off_by(self) -> int:
        return self.shown - self.result

    @property
    def parts(self) -> tuple[str, str, str, str]:
        first, second, shown = (str(n).replace("-", "−") for n in (self.operand1, self.operand2, self.shown))
        return first, SYMBOLS[self.operation], second, shown

    @property
    def equation(self) -> str:
        return "{} {} {} = {}".format(*self.parts)

    @property
    def terms(self) -> tuple[int, int]:
        """The two numbers that make the fact. A division has those of the multiplication that it undoes."""
        return (self.result if self.operation == "division" else self.operand1), self.operand2

    def is_large(self, small_max_sum: int) -> bool:
        return sum(self.terms) > small_max_sum


@dataclass(frozen=True, kw_only=True)
class Row(Problem, Trial):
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
    a, b, offset = problem.operand1, problem.operand2, problem.off_by
    shrinks = problem.operation in ("subtraction", "division")
    out_of_range = problem.shown >= a if shrinks else problem.shown <= max(a, b)
    return Row(
        operation=problem.operation,
        operand1=a,
        operand2=b,
        shown=problem.shown,
        response=response,
        block=block,
        answer=problem.result,
        is_true=offset == 0,
        size="large" if problem.is_large(settings.small_max_sum) else "small",
        offset=offset,
        distance=abs(offset),
        tie=len(set(problem.terms)) == 1,
        implausible=offset != 0 and out_of_range,
        small_max_sum=settings.small_max_sum,
        sequential=settings.sequential,
        deadline_ms=settings.deadline_ms or None,
        timed_out=response is None,
        for_children=settings.for_children,
    )
