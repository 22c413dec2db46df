"""The sums of operation span, such as (8 ÷ 4) + 3. They are generated, or read from a lab's conditions file."""

import functools
import itertools
import re
from dataclasses import dataclass
from random import Random

from conditions.columns import column
from conditions.listing import Listable, TrialList

# What a generated sum adds to its bracket.
_LAST_TERMS = [term for term in range(-9, 10) if term != 0]
# A problem as a conditions file may write it, once the spaces are taken out.
_PROBLEM_PATTERN = re.compile(
    r"\((?P<first>\d{1,4})(?P<operator>[×xX*·÷/:])(?P<second>\d{1,4})\)(?P<sign>[+\-−–])(?P<last>\d{1,4})"
)
_DIVISION_SIGNS = "÷/:"


@dataclass(frozen=True)
class Sum(Listable):
    """Holds a problem, its true result, and the answer that the participant is asked to judge."""

    problem: str
    result: int
    shown: int | None = None  # The proposed answer. A generated sum has none until it is dealt.

    @property
    def is_true(self) -> bool:
        """Say whether the proposed answer is the true result."""
        return self.shown == self.result

    def with_proposed_answer(self, is_true: bool, max_offset: int, rng: Random) -> "Sum":
        """Return the sum with its true result proposed, or with a false one that is at most `max_offset` off.

        A sum from a conditions file keeps the answer that the file proposes.
        """
        if self.shown is not None:
            return self
        if is_true:
            return Sum(self.problem, self.result, shown=self.result)
        nearby = range(max(0, self.result - max_offset), self.result + max_offset + 1)
        false_answers = [answer for answer in nearby if answer != self.result]
        return Sum(self.problem, self.result, shown=rng.choice(false_answers))


@dataclass(frozen=True)
class ListedSum(Listable):
    """Declares the columns of a conditions file for operation span."""

    problem: str = column("Such as (3 * 4) - 5.", "needed")
    shown: int = column("The proposed answer.", "needed", minimum=0)


@functools.lru_cache(maxsize=4)
def all_sums(lowest_factor: int, highest_factor: int) -> tuple[Sum, ...]:
    """Return every sum that these factors give, except those with a negative result."""
    factors = range(lowest_factor, highest_factor + 1)
    sums = []
    for first, second in itertools.product(factors, factors):
        sums += [_make_sum(first, second, last, is_division=False) for last in _LAST_TERMS]
        sums += [_make_sum(first * second, second, last, is_division=True) for last in _LAST_TERMS]
    return tuple(sum_ for sum_ in sums if sum_.result >= 0)


def read_listed_sums(listed: TrialList[ListedSum]) -> TrialList[Sum]:
    """Turn the rows of a conditions file into sums. Refuse a row that cannot be used, or that repeats a problem."""
    problems_seen = set()

    def read_row(row: ListedSum) -> Sum:
        sum_ = _parse_sum(row, listed)
        if sum_.problem in problems_seen:
            raise listed.refusal(
                row, f"the problem '{row.problem}' is there twice. List each once, and set repetitions to use it again"
            )
        problems_seen.add(sum_.problem)
        return sum_

    return listed.converted(read_row)


def _parse_sum(row: ListedSum, listed: TrialList[ListedSum]) -> Sum:
    without_spaces = "".join(row.problem.split())
    match = _PROBLEM_PATTERN.fullmatch(without_spaces)
    if not match:
        raise listed.refusal(row, f"the problem '{row.problem}' is not of the form (3 * 4) - 5 or (8 / 4) + 3")

    first = int(match["first"])
    second = int(match["second"])
    last = int(match["last"]) if match["sign"] == "+" else -int(match["last"])
    is_division = match["operator"] in _DIVISION_SIGNS
    if is_division and (second == 0 or first % second != 0):
        raise listed.refusal(row, f"the problem '{row.problem}' does not divide exactly")

    sum_ = _make_sum(first, second, last, is_division=is_division, shown=row.shown)
    if sum_.result < 0:
        raise listed.refusal(row, f"the problem '{row.problem}' has a negative result")
    return sum_


def _make_sum(first: int, second: int, last: int, *, is_division: bool, shown: int | None = None) -> Sum:
    """Make (first × second) + last, or (first ÷ second) + last. A negative `last` is written as a subtraction."""
    operator = "÷" if is_division else "×"
    bracket = first // second if is_division else first * second
    sign = "−" if last < 0 else "+"
    return Sum(f"({first} {operator} {second}) {sign} {abs(last)}", bracket + last, shown)
