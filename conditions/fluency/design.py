"""Problems whose operation and difficulty follow a fixed pattern. Only their numbers are drawn."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from conditions.fluency.row import Row
from conditions.fluency.settings import Settings
from conditions.seeds import stream

Fact = tuple[int, int]  # The two parts of a sum or product, the smaller first.
TIERS = 5
_UNDOES = {"subtraction": "addition", "division": "multiplication"}
_DIGITS, _TWO_DIGITS = range(2, 10), [number for number in range(11, 100) if number % 10]


@functools.cache
def facts(operation: str) -> list[list[Fact]]:
    """By tier. A subtraction undoes a sum of its tier, and a division a product."""
    small = list(itertools.combinations_with_replacement(_DIGITS, 2))
    mixed = list(itertools.product(_DIGITS, _TWO_DIGITS))
    if _UNDOES.get(operation, operation) == "multiplication":
        return [
            [(a, b) for a, b in small if b <= 5],
            [(a, b) for a, b in small if a <= 5 < b],
            [(a, b) for a, b in small if a > 5],
            [(a, b) for a, b in mixed if b < 20 and a > 2],
            [(a, b) for a, b in mixed if b > 20 and a > 2],
        ]
    return [
        [(a, b) for a, b in small if a + b <= 10],
        [(a, b) for a, b in small if a + b > 10],
        [(a, b) for a, b in mixed if a + b % 10 < 10],
        [(a, b) for a, b in mixed if a + b % 10 > 10 and b < 90],
        [(a, b) for a, b in itertools.combinations(_TWO_DIGITS, 2) if a % 10 + b % 10 > 10 and a + b < 100],
    ]


@dataclass(frozen=True)
class Problem:
    operation: str
    operand1: int
    operand2: int
    answer: int
    tier: int


def _fact_of(row: Row) -> tuple[str, Fact]:
    """3 + 4, 4 + 3 and 7 − 4 are one fact."""
    first, second = sorted(map(int, (row.answer if row.operation in _UNDOES else row.operand1, row.operand2)))
    return _UNDOES.get(row.operation, row.operation), (first, second)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    seed: int

    @property
    def rounds(self) -> Sequence[tuple[str, ...]]:
        """Each one's operations."""
        operations: tuple[str, ...] = self.settings.operations
        if self.settings.mixed:
            return [operations] * self.settings.rounds
        return [(one,) for one in operations] * self.settings.rounds

    @property
    def trials_planned(self) -> int:
        """How many problems there will be depends on the participant, so only each round's last is counted."""
        return len(self.rounds)

    def problem(self, operations: Sequence[str], block: int, saved: Sequence[Row], attempt: int = 0) -> Problem:
        """The next of a round. No fact comes twice in it, nor in the run while its tier has another."""
        own = [row for row in saved if row.block == block]
        operation, rng = operations[len(own) % len(operations)], stream(self.seed, "problem", len(saved), attempt)
        family, tier = _UNDOES.get(operation, operation), min(len(own) // self.settings.problems_per_tier, TIERS - 1)
        in_run, in_round = ({fact for name, fact in map(_fact_of, rows) if name == family} for rows in (saved, own))
        as_this = in_round | {_fact_of(row)[1] for row in saved if row.operation == operation}
        tries = [(at, used) for at in range(tier, TIERS) for used in (in_run, as_this, in_round)] + [(TIERS - 1, set())]
        pools = ((at, [fact for fact in facts(operation)[at] if fact not in used]) for at, used in tries)
        tier, left = next((at, pool) for at, pool in pools if pool)
        small, large = rng.choice(left)
        # A two-digit number comes first, and is what a subtraction or division leaves.
        first, second = (large, small) if large > 9 or rng.random() < 0.5 else (small, large)
        whole = first + second if family == "addition" else first * second
        if operation == family:
            return Problem(operation, first, second, whole, tier + 1)
        return Problem(operation, whole, second, first, tier + 1)
