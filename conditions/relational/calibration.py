"""Finds the N for a layer-2 question such as "Is their sum more than N?", so that yes is right at a chosen rate.

The rates are exact, given that the four quantities behind each layer-1 answer are independent, and are equally likely
to be any value from 1 to the level's largest.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from conditions.relational.questions import CATALOGUE

# For each layer-2 category that has an N: what is compared with N, given the two layer-1 answers.
THRESHOLD_MEASURES: dict[str, Callable[[int, int], int]] = {
    "gap": lambda r1, r2: abs(r1 - r2),
    "sum": lambda r1, r2: r1 + r2,
    "both": min,  # Both are more than N if the smaller is.
}


@dataclass(frozen=True)
class Threshold:
    """Mixes the thresholds n and n + 1, since a single whole number seldom gives the wanted rate."""

    n: int
    rate: Fraction  # How often "more than n" holds.
    next_rate: Fraction  # How often "more than n + 1" holds.
    chance_of_n: Fraction  # The chance that a question uses n, and not n + 1.

    def draw(self, rng: Random) -> int:
        """Draw the N for one question."""
        uses_n = rng.randrange(self.chance_of_n.denominator) < self.chance_of_n.numerator
        return self.n if uses_n else self.n + 1


@functools.cache
def calibrate(category: str, first: str, second: str, max_value: int, target: float = 0.5) -> Threshold:
    """Find the threshold at which "more than N" holds at the `target` rate. N is at least 1, even if that is too high.

    `first` and `second` are the categories of the two layer-1 questions that are asked about.
    """
    measure = THRESHOLD_MEASURES[category]
    cases_by_measure: Counter[int] = Counter()
    for r1, first_cases in _count_answers(first, max_value).items():
        for r2, second_cases in _count_answers(second, max_value).items():
            cases_by_measure[measure(r1, r2)] += first_cases * second_cases
    all_cases = max_value**8  # There are four quantities behind each of the two answers.

    def rate_above(n: int) -> Fraction:
        return Fraction(sum(cases for value, cases in cases_by_measure.items() if value > n), all_cases)

    target_rate = Fraction(str(target))  # By way of text, so that 0.1 is exactly a tenth.
    n = 1
    while rate_above(n + 1) >= target_rate:
        n += 1
    rate = rate_above(n)
    next_rate = rate_above(n + 1)
    if rate <= target_rate:
        return Threshold(n, rate, next_rate, chance_of_n=Fraction(1))
    return Threshold(n, rate, next_rate, chance_of_n=(target_rate - next_rate) / (rate - next_rate))


@functools.cache
def _count_answers(category: str, max_value: int) -> Counter[int]:
    """Count, over every choice of the four quantities, how often a layer-1 category gives each answer."""
    # A difference is always asked in the direction that is not negative, so any variant will do, without its sign.
    variants = list(CATALOGUE[1][category].values())
    answer = variants[0].answer

    # No answer depends on the order within a pair, so each pair is worked out once and counts for both its orders.
    pairs = itertools.combinations_with_replacement(range(1, max_value + 1), 2)
    orders_of_pair = {(left, right): 1 if left == right else 2 for left, right in pairs}

    counts: Counter[int] = Counter()
    for first_pair, first_orders in orders_of_pair.items():
        for second_pair, second_orders in orders_of_pair.items():
            counts[abs(answer(*first_pair, *second_pair))] += first_orders * second_orders
    return counts
