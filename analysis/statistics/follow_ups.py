"""Following up an effect with comparisons of pairs of levels, as R's emmeans gives them for afex's model.

For a main effect, each pair of its levels is compared. For an interaction, these are the simple effects: each pair of
one factor's levels is compared at every level of the other factors. All remaining factors are averaged over, with equal
weight for each group.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.runs import Array
from analysis.statistics.anova import CellMeans, Levels
from analysis.statistics.t_tests import TTest, holm, t_test


@dataclass(frozen=True)
class FollowUp:
    """Holds the comparison of two levels of one factor: `level` minus `reference`."""

    effect: tuple[str, ...]  # The factors of the effect that it follows up.
    factor: str
    level: str
    reference: str
    at: Mapping[str, str]  # The level of each of the effect's other factors.
    test: TTest
    p_holm: float = np.nan  # Corrected over all of this factor's comparisons for this effect.


def follow_up(cells: CellMeans, effect: tuple[str, ...]) -> list[FollowUp]:
    """Make all the comparisons for a main effect or an interaction."""
    levels = {**cells.within, **cells.between}
    follow_ups = []
    for factor in effect:
        others = [name for name in effect if name != factor]
        family = []
        for their_levels in itertools.product(*(levels[name] for name in others)):
            at = dict(zip(others, their_levels, strict=True))
            for reference, level in itertools.combinations(levels[factor], 2):
                test = _test_difference(cells, {**at, factor: level}, {**at, factor: reference})
                family.append(FollowUp(effect, factor, level, reference, at, test))
        corrected = holm([comparison.test.p for comparison in family])
        follow_ups += [replace(comparison, p_holm=p) for comparison, p in zip(family, corrected, strict=True)]
    return follow_ups


def marginal_mean(cells: CellMeans, at: Mapping[str, str]) -> float:
    """Return the mean at these levels of some factors, averaged over the other factors."""
    return float(_weights(cells.between, at) @ cells.group_means @ _weights(cells.within, at))


def _test_difference(cells: CellMeans, first: Mapping[str, str], second: Mapping[str, str]) -> TTest:
    """Test one marginal mean minus another. The two differ in the level of one factor."""
    of_cells = _weights(cells.within, first)
    of_groups = _weights(cells.between, first)
    if any(first[name] != second[name] for name in first if name in cells.within):
        of_cells = of_cells - _weights(cells.within, second)
    else:
        of_groups = of_groups - _weights(cells.between, second)

    estimate = of_groups @ cells.group_means @ of_cells
    residual_variance = ((cells.residuals @ of_cells).round(10) ** 2).sum() / cells.residual_df
    standard_error = np.sqrt(residual_variance * (of_groups**2 / cells.group_sizes).sum())
    return t_test(float(estimate), float(standard_error), cells.residual_df)


def _weights(factors: Levels, at: Mapping[str, str]) -> Array:
    """Return weights for the cells or the groups. They pick the levels in `at`, and average over the other factors."""
    weights: Array = np.ones(1)
    for name, levels in factors.items():
        weights = np.kron(weights, _weights_of_levels(levels, at.get(name)))
    return weights


def _weights_of_levels(levels: Sequence[str], picked: str | None) -> Array:
    if picked is None:
        return np.full(len(levels), 1 / len(levels))
    return np.array([level == picked for level in levels], dtype=float)
