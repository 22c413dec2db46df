"""Pairs of arrays in which Size and Spacing vary independently of number."""

import math
from dataclasses import dataclass
from random import Random

from conditions.columns import OTHER_DECIMALS
from conditions.dots.arrays import DENSEST, LARGEST_HULL, DotArray
from conditions.dots.settings import Settings
from conditions.ordering import limited_order, no_order
from conditions.seeds import SEED_LIMIT, stream


@dataclass(frozen=True)
class Pair:
    left: DotArray
    right: DotArray
    ratio: float  # As the settings list it.

    @property
    def more(self) -> str:
        return "L" if self.left.count > self.right.count else "R"


@dataclass(frozen=True)
class Plan:
    practice: tuple[Pair, ...]
    test: tuple[Pair, ...]

    @property
    def trials_planned(self) -> int:
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    rng, each = stream(seed, "test"), settings.trials // (2 * len(settings.ratios))
    pairs = [pair for ratio in settings.ratios for more in "LR" for pair in _cell(settings, ratio, more, each, rng)]
    test = limited_order(pairs, [(lambda pair: pair.more, settings.max_in_a_row)], rng)
    if not test:
        raise no_order(settings.max_in_a_row)

    rng, easiest, practice = stream(seed, "practice"), sorted(settings.ratios)[-2:], []
    for _ in range(settings.practice_rounds):
        cells = [(easiest[-1 - at // 2 % len(easiest)], "LR"[at % 2]) for at in range(settings.practice_trials)]
        practice += [_cell(settings, ratio, more, 1, rng)[0] for ratio, more in rng.sample(cells, len(cells))]
    return Plan(tuple(practice), tuple(test))


def _cell(settings: Settings, ratio: float, more: str, count: int, rng: Random) -> list[Pair]:
    """Pairs of one ratio and side. Each such cell covers the whole range of both cues, so neither predicts number."""
    # The usual hull and area are the largest with which the most lopsided pair still fits.
    hull = LARGEST_HULL / (settings.spacing_ratio * max(settings.ratios)) ** 0.25
    area = DENSEST * hull / (settings.size_ratio * settings.spacing_ratio) ** 0.25
    numbers, pairs = settings.pairs(ratio), []
    for size, spacing in zip(_spread(count, rng), _spread(count, rng), strict=True):
        n_left, n_right = sorted(rng.choice(numbers), reverse=more == "L")
        # Size is area² / n and Spacing is hull² / n. Each side takes half of the ratio that follows from that.
        area_factor = math.pow(settings.size_ratio**size * n_right / n_left, 0.25)
        hull_factor = math.pow(settings.spacing_ratio**spacing * n_right / n_left, 0.25)
        seed = rng.randrange(SEED_LIMIT)
        left = _array(n_left, area / area_factor, hull / hull_factor, seed)
        pairs.append(Pair(left, _array(n_right, area * area_factor, hull * hull_factor, seed + 1), ratio))
    return pairs


def _array(count: int, area: float, hull: float, seed: int) -> DotArray:
    """Rounded as it will be saved, so that its row rebuilds it exactly."""
    return DotArray(count, round(area, OTHER_DECIMALS), round(hull, OTHER_DECIMALS), seed)


def _spread(count: int, rng: Random) -> list[float]:
    """One value from each of so many equal stretches of −1 to 1, in random order."""
    return [2 * (stretch + rng.random()) / count - 1 for stretch in rng.sample(range(count), count)]
