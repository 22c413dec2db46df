"""The problems of mental arithmetic. Their operation and difficulty follow a fixed pattern, and only numbers are drawn.

A *fact* is the two parts of a sum or product: 3 + 4, 4 + 3 and 7 − 4 are one fact. A *tier* is a level of difficulty.
Nobody knows in advance how many problems a participant will reach, so each is drawn when it is due.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.fluency.row import Row
from conditions.fluency.settings import Settings
from conditions.listing import Listable
from conditions.seeds import stream

Fact = tuple[int, int]  # The smaller part comes first.
HARDEST_TIER = 5
PRACTICE_BLOCK = 0
MOST_DIGITS = 3  # Of a drawn problem's answer.

# A subtraction undoes a sum of its tier, and a division undoes a product. So the four operations have two families.
FAMILIES = {
    "addition": "addition",
    "subtraction": "addition",
    "multiplication": "multiplication",
    "division": "multiplication",
}
DIGITS = range(2, 10)
TWO_DIGIT_NUMBERS = [number for number in range(11, 100) if number % 10 != 0]


@functools.cache
def _facts_by_tier(family: str) -> dict[int, list[Fact]]:
    """List every fact of a family, by its tier."""
    both_digits = list(itertools.combinations_with_replacement(DIGITS, 2))
    digit_and_two_digit = list(itertools.product(DIGITS, TWO_DIGIT_NUMBERS))
    both_two_digit = itertools.combinations(TWO_DIGIT_NUMBERS, 2)
    if family == "multiplication":
        return {
            1: [(a, b) for a, b in both_digits if b <= 5],  # 3 × 4
            2: [(a, b) for a, b in both_digits if a <= 5 < b],  # 3 × 8
            3: [(a, b) for a, b in both_digits if a > 5],  # 7 × 8
            4: [(a, b) for a, b in digit_and_two_digit if a > 2 and b < 20],  # 14 × 6
            5: [(a, b) for a, b in digit_and_two_digit if a > 2 and b > 20],  # 47 × 6
        }
    # A sum has a carry where its units come to over 10.
    return {
        1: [(a, b) for a, b in both_digits if a + b <= 10],  # 3 + 4
        2: [(a, b) for a, b in both_digits if a + b > 10],  # 7 + 8
        3: [(a, b) for a, b in digit_and_two_digit if _sum_of_units(a, b) < 10],  # 42 + 5
        4: [(a, b) for a, b in digit_and_two_digit if _sum_of_units(a, b) > 10 and b < 90],  # 47 + 5
        5: [(a, b) for a, b in both_two_digit if _sum_of_units(a, b) > 10 and a + b < 100],  # 47 + 25
    }


def _sum_of_units(a: int, b: int) -> int:
    return a % 10 + b % 10


@dataclass(frozen=True)
class Problem(Listable):
    """Holds one problem and its right answer."""

    operation: str
    operand1: int
    operand2: int
    answer: int
    tier: int | None  # From 1. A problem from a conditions file has none.


@dataclass(frozen=True)
class Plan:
    """Says which rounds a run has, and draws each problem when it is due."""

    settings: Settings
    seed: int

    @property
    def rounds(self) -> Sequence[tuple[str, ...]]:
        """List the timed rounds, each as the operations that take turns in it."""
        operations: tuple[str, ...] = self.settings.operations
        if self.settings.mixed:
            return [operations] * self.settings.rounds
        return [(operation,) for operation in operations] * self.settings.rounds

    @property
    def trials_planned(self) -> int:
        """Count only the last row of each round, since the number of problems depends on the participant."""
        return len(self.rounds)

    @property
    def practice_count(self) -> int:
        """Count the practice problems."""
        return self.settings.practice_problems

    @property
    def widest_problem(self) -> Problem:
        """Return a problem that is at least as wide on the screen as any that is shown."""
        return Problem("subtraction", operand1=888, operand2=88, answer=800, tier=HARDEST_TIER)

    @property
    def most_digits(self) -> int:
        """Return how many digits a typed answer can have."""
        return MOST_DIGITS

    def practice_problem(self, saved: Sequence[Row]) -> Problem:
        """Return the practice problem that comes after these rows."""
        return self.problem(self.settings.operations, PRACTICE_BLOCK, saved)

    def problem(self, operations: Sequence[str], block: int, saved: Sequence[Row], attempt: int = 0) -> Problem:
        """Draw the next problem of a round. No fact comes twice in a round, nor in the run while its tier has another.

        Args:
            operations: The operations that take turns in this round.
            block: The number that this round's rows are saved with.
            saved: All the run's rows so far.
            attempt: How often the run was interrupted, so that a problem which was seen and lost is drawn anew.
        """
        rows_of_round = [row for row in saved if row.block == block]
        done = len(rows_of_round)
        operation = operations[done % len(operations)]
        tier_due = min(done // self.settings.problems_per_tier + 1, HARDEST_TIER)
        tier, facts = _facts_to_draw_from(operation, tier_due, saved, rows_of_round)

        rng = stream(self.seed, "problem", len(saved), attempt)
        return _problem_from_fact(rng.choice(facts), operation, tier, rng)


def _facts_to_draw_from(
    operation: str, tier_due: int, rows_of_run: Sequence[Row], rows_of_round: Sequence[Row]
) -> tuple[int, list[Fact]]:
    """Return a tier and its freshest facts. That is the tier which is due, unless this round has used it up."""
    family = FAMILIES[operation]
    facts_by_tier = _facts_by_tier(family)
    used_in_run = {_fact_of(row) for row in rows_of_run if FAMILIES[row.operation] == family}
    used_in_operation = {_fact_of(row) for row in rows_of_run if row.operation == operation}
    used_in_round = {_fact_of(row) for row in rows_of_round if FAMILIES[row.operation] == family}

    # What to avoid, from the strictest rule to the mildest.
    rules = (used_in_run, used_in_round | used_in_operation, used_in_round)
    for tier in range(tier_due, HARDEST_TIER + 1):
        for to_avoid in rules:
            facts = [fact for fact in facts_by_tier[tier] if fact not in to_avoid]
            if facts:
                return tier, facts
    return HARDEST_TIER, facts_by_tier[HARDEST_TIER]


def _fact_of(row: Row) -> Fact:
    """Return the fact behind a saved problem. For 7 − 4 = 3, that is (3, 4)."""
    is_undoing = row.operation in ("subtraction", "division")
    first = int(row.answer if is_undoing else row.operand1)
    second = int(row.operand2)
    return min(first, second), max(first, second)


def _problem_from_fact(fact: Fact, operation: str, tier: int, rng: Random) -> Problem:
    # A two-digit number comes first, and is what a subtraction or division leaves. Single digits come in either order.
    smaller, larger = fact
    larger_is_first = larger >= 10 or rng.random() < 0.5
    first = larger if larger_is_first else smaller
    second = smaller if larger_is_first else larger

    whole = first + second if FAMILIES[operation] == "addition" else first * second
    if operation in ("subtraction", "division"):
        return Problem(operation, operand1=whole, operand2=second, answer=first, tier=tier)
    return Problem(operation, operand1=first, operand2=second, answer=whole, tier=tier)
