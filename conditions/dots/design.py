"""The plan of a run of dot comparison: pairs of arrays in which Size and Spacing vary independently of number.

Following DeWind and colleagues (2015), an array of n dots has a *Size* of area² / n and a *Spacing* of hull² / n. These
are the two cues that a participant might use in place of number.
"""

import itertools
import math
from dataclasses import dataclass
from random import Random

from conditions.columns import OTHER_DECIMALS
from conditions.dots.arrays import DENSEST, LARGEST_HULL, DotArray
from conditions.dots.settings import Settings
from conditions.listing import Listable
from conditions.ordering import limited_order, no_order_error
from conditions.seeds import SEED_LIMIT, stream

SIDES = ("L", "R")
RATIOS_IN_PRACTICE = 2  # Practice has only this many ratios, the easiest.


@dataclass(frozen=True)
class Pair(Listable):
    """Holds the two arrays of one trial."""

    left: DotArray
    right: DotArray
    ratio: float  # The ratio in the settings that the two counts come near. From a conditions file, their own.

    @property
    def side_with_more(self) -> str:
        """Return the right answer, L or R."""
        return "L" if self.left.count > self.right.count else "R"


@dataclass(frozen=True)
class Plan:
    """Holds a run's pairs, in the order in which they come."""

    practice: tuple[Pair, ...]  # Every round that might be needed.
    test: tuple[Pair, ...]

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run."""
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    """Draw a run's pairs. At each ratio, each side has more dots equally often."""
    test = _draw_test(settings, stream(seed, "test"))
    practice = draw_practice(settings, stream(seed, "practice"))
    return Plan(tuple(practice), tuple(test))


def _draw_test(settings: Settings, rng: Random) -> list[Pair]:
    conditions = list(itertools.product(settings.ratios, SIDES))
    trials_per_condition = settings.trials // len(conditions)
    pairs = []
    for ratio, side_with_more in conditions:
        pairs += _draw_pairs(settings, ratio, side_with_more, trials_per_condition, rng)

    same_side_limit = (lambda pair: pair.side_with_more, settings.max_in_a_row)
    ordered = limited_order(pairs, [same_side_limit], rng)
    if not ordered:
        raise no_order_error(settings.max_in_a_row)
    return ordered


def draw_practice(settings: Settings, rng: Random) -> list[Pair]:
    """Draw every round of practice that might be needed, at the easiest ratios."""
    easiest_ratios = sorted(settings.ratios, reverse=True)[:RATIOS_IN_PRACTICE]
    in_turn = itertools.cycle(itertools.product(easiest_ratios, SIDES))
    conditions = [next(in_turn) for _ in range(settings.practice_trials)]
    pairs = []
    for _ in range(settings.practice_rounds):
        for ratio, side_with_more in rng.sample(conditions, len(conditions)):
            pairs += _draw_pairs(settings, ratio, side_with_more, 1, rng)
    return pairs


def _draw_pairs(settings: Settings, ratio: float, side_with_more: str, count: int, rng: Random) -> list[Pair]:
    """Draw the pairs of one ratio and side. They cover the whole range of both cues, so neither cue predicts number."""
    cues = draw_cue_ratios(settings, count, rng)
    possible_counts = settings.counts_in_ratio(ratio)
    pairs = []
    for cue_ratios in cues:
        fewer, more = rng.choice(possible_counts)
        counts = (more, fewer) if side_with_more == "L" else (fewer, more)
        left, right = arrays_with_cues(counts, cue_ratios, settings, max(settings.ratios), rng.randrange(SEED_LIMIT))
        pairs.append(Pair(left, right, ratio))
    return pairs


def draw_cue_ratios(settings: Settings, count: int, rng: Random) -> list[tuple[float, float]]:
    """Draw the ratio of Size and the ratio of Spacing, right over left, for each of `count` pairs."""
    size_ratios = [settings.size_ratio**exponent for exponent in _spread_evenly(count, rng)]
    spacing_ratios = [settings.spacing_ratio**exponent for exponent in _spread_evenly(count, rng)]
    return list(zip(size_ratios, spacing_ratios, strict=True))


def arrays_with_cues(
    counts: tuple[int, int], cue_ratios: tuple[float, float], settings: Settings, largest_ratio: float, seed: int
) -> tuple[DotArray, DotArray]:
    """Make the left and the right array of a pair. `largest_ratio` is that of the run's most lopsided pair."""
    n_left, n_right = counts
    size_ratio, spacing_ratio = cue_ratios
    # The usual hull and area are the largest with which the most lopsided pair still fits.
    usual_hull = LARGEST_HULL / (settings.spacing_ratio * largest_ratio) ** 0.25
    usual_area = DENSEST * usual_hull / (settings.size_ratio * settings.spacing_ratio) ** 0.25

    # Size is area² / n, so the areas stand in the ratio √(size_ratio · n_right / n_left). The right side is
    # multiplied by the root of that, and the left is divided by it. The same holds for Spacing and the hulls.
    area_factor = math.pow(size_ratio * n_right / n_left, 0.25)
    hull_factor = math.pow(spacing_ratio * n_right / n_left, 0.25)
    left = array_as_saved(n_left, usual_area / area_factor, usual_hull / hull_factor, seed)
    right = array_as_saved(n_right, usual_area * area_factor, usual_hull * hull_factor, seed + 1)
    return left, right


def array_as_saved(count: int, area: float, hull: float, seed: int) -> DotArray:
    """Make an array whose areas are rounded as they will be saved, so that its row rebuilds it exactly."""
    return DotArray(count, round(area, OTHER_DECIMALS), round(hull, OTHER_DECIMALS), seed)


def _spread_evenly(count: int, rng: Random) -> list[float]:
    """Cut the range from −1 to 1 into `count` equal stretches, and draw one value from each, in random order."""
    stretches = rng.sample(range(count), count)
    return [2 * (stretch + rng.random()) / count - 1 for stretch in stretches]
