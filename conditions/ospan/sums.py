"""The sums: ours, or a lab's from a conditions file."""

import functools
import re
from dataclasses import dataclass
from random import Random

from conditions.columns import column
from conditions.listing import Listable, TrialList

_PROBLEM = re.compile(r"\((\d{1,4})([×xX*·÷/:])(\d{1,4})\)([+\-−–])(\d{1,4})")


@dataclass(frozen=True)
class Sum(Listable):
    problem: str
    result: int
    shown: int | None = None  # Left open in our own pool until the sum is dealt.

    @property
    def is_true(self) -> bool:
        return self.shown == self.result

    def dealt(self, is_true: bool, max_offset: int, rng: Random) -> "Sum":
        if self.shown is not None:
            return self
        near = range(max(0, self.result - max_offset), self.result + max_offset + 1)
        shown = self.result if is_true else rng.choice([value for value in near if value != self.result])
        return Sum(self.problem, self.result, shown)


@dataclass(frozen=True)
class ListedSum(Listable):
    problem: str = column("Such as (3 * 4) - 5.", "needed")
    shown: int = column("The proposed answer.", "needed", minimum=0)


def _sum(a: int, divide: bool, b: int, last: int, shown: int | None = None) -> Sum:
    problem = f"({a} {'÷' if divide else '×'} {b}) {'−' if last < 0 else '+'} {abs(last)}"
    return Sum(problem, (a // b if divide else a * b) + last, shown)


@functools.lru_cache(maxsize=4)
def all_sums(low: int, high: int) -> tuple[Sum, ...]:
    factors = range(low, high + 1)
    brackets = [bracket for a in factors for b in factors for bracket in ((a, False, b), (a * b, True, b))]
    sums = (_sum(*bracket, last) for bracket in brackets for last in range(-9, 10) if last)
    return tuple(one for one in sums if one.result >= 0)


def listed_sums(listed: TrialList[ListedSum]) -> TrialList[Sum]:
    seen = set()

    def read(row: ListedSum) -> Sum:
        what = f"the problem '{row.problem}'"
        match = _PROBLEM.fullmatch("".join(row.problem.split()))
        if not match:
            raise listed.refusal(row, f"{what} is not of the form (3 * 4) - 5 or (8 / 4) + 3")
        a, divide, b = int(match[1]), match[2] in "÷/:", int(match[3])
        if divide and (b == 0 or a % b):
            raise listed.refusal(row, f"{what} does not divide exactly")
        one = _sum(a, divide, b, int(match[5]) * (1 if match[4] == "+" else -1), row.shown)
        if one.result < 0:
            raise listed.refusal(row, f"{what} has a negative result")
        if one.problem in seen:
            raise listed.refusal(row, f"{what} is there twice. List each once, and set repetitions to use it again")
        seen.add(one.problem)
        return one

    return listed.converted(read)
