"""Layer-2 thresholds, exact for four independent values uniform on 1..m."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from conditions.relational.questions import CATALOGUE

# What "more than N" is said of.
MEASURES: dict[str, Callable[[int, int], int]] = {
    "gap": lambda r1, r2: abs(r1 - r2),
    "sum": lambda r1, r2: r1 + r2,
    "both": min,
}


@dataclass(frozen=True)
class Threshold:
    n: int
    rate: Fraction  # Of "more than n".
    next_rate: Fraction  # Of "more than n + 1".
    use_n: Fraction

    def draw(self, rng: Random) -> int:
        return self.n if rng.randrange(self.use_n.denominator) < self.use_n.numerator else self.n + 1


@functools.cache
def outcomes(operation: str, max_value: int) -> Counter[int]:
    """In how many of the m⁴ cases a layer-1 operation gives each answer."""
    rule = next(iter(CATALOGUE[1][operation].values())).answer
    # No operation depends on the order within a pair, and a difference is asked in its non-negative direction.
    pairs = [(a, b, 1 + (a != b)) for a, b in itertools.combinations_with_replacement(range(1, max_value + 1), 2)]
    counts: Counter[int] = Counter()
    for (a, b, first_ways), (c, d, second_ways) in itertools.product(pairs, pairs):
        counts[abs(rule(a, b, c, d))] += first_ways * second_ways
    return counts


@functools.cache
def calibrate(category: str, first: str, second: str, max_value: int, target: float = 0.5) -> Threshold:
    measures: Counter[int] = Counter()
    both = itertools.product(outcomes(first, max_value).items(), outcomes(second, max_value).items())
    for (r1, first_ways), (r2, second_ways) in both:
        measures[MEASURES[category](r1, r2)] += first_ways * second_ways

    def rate(n: int) -> Fraction:
        return Fraction(sum(ways for value, ways in measures.items() if value > n), max_value**8)

    wanted, n = Fraction(str(target)), 1
    while rate(n + 1) >= wanted:
        n += 1
    high, low = rate(n), rate(n + 1)
    return Threshold(n, high, low, (wanted - low) / (high - low) if high > wanted else Fraction(1))
