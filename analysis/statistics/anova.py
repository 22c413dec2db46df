"""The repeated-measures or mixed analysis of variance of a table of cell means, as R's afex::aov_ez gives it.

The sums of squares are of type III, and the p values have the Greenhouse-Geisser correction. No Python library does
this: pingouin's mixed ANOVA is not type III and takes only two factors, and statsmodels' AnovaRM has neither groups nor
a correction.

The method is the multivariate one. For each effect within people, every participant's cells are turned into a few
contrast scores. Those scores are then regressed on the groups.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from analysis.runs import Array

Levels = Mapping[str, Sequence[str]]  # The levels of each factor, by the factor's name.
_ONLY_ROUNDING = 1e-20  # An error that is this share of the values' squares is no error.


@dataclass(frozen=True)
class CellMeans:
    """Holds one value for each participant and cell, with no gaps.

    Cells and groups are numbered as `itertools.product` orders the levels: the last factor changes fastest.

    Attributes:
        values: A row for each participant, and a column for each cell.
        group_of_row: The number of each participant's group. Every group must have someone.
        within: The factors that make the cells. With none, there is one cell.
        between: The factors that make the groups. With none, there is one group.
    """

    values: Array
    group_of_row: Array
    within: Levels
    between: Levels

    @property
    def group_sizes(self) -> Array:
        """Count the participants in each group."""
        return np.bincount(self.group_of_row)

    @property
    def group_means(self) -> Array:
        """Return a row for each group, with its mean in each cell."""
        groups = range(len(self.group_sizes))
        return np.array([self.values[self.group_of_row == group].mean(axis=0) for group in groups])

    @property
    def residuals(self) -> Array:
        """Return each value's distance from its group's mean."""
        residuals: Array = self.values - self.group_means[self.group_of_row]
        return residuals

    @property
    def group_sds(self) -> Array:
        """Return each group's SD, pooled over its cells."""
        squares = np.bincount(self.group_of_row, weights=(self.residuals**2).mean(axis=1))
        sds: Array = np.sqrt(squares / (self.group_sizes - 1))
        return sds

    @property
    def residual_df(self) -> int:
        """Return the number of participants less the number of groups."""
        return len(self.values) - len(self.group_sizes)


@dataclass(frozen=True)
class AnovaEffect:
    """Holds the test of a main effect or an interaction. `f` and `p` are NaN if there is no error to test against."""

    factors: tuple[str, ...]
    df1: int  # Both degrees of freedom are uncorrected.
    df2: int
    f: float
    epsilon: float
    p: float
    partial_eta_squared: float
    generalised_eta_squared: float


def analyse_variance(cells: CellMeans) -> list[AnovaEffect]:
    """Test every main effect and interaction. The main effects come first, and those within people lead."""
    effects = []
    for within in _subsets(list(cells.within)):
        for between in _subsets(list(cells.between)):
            if within or between:
                effects.append(_test_effect(cells, within, between))
    order = [*cells.within, *cells.between]
    return sorted(effects, key=lambda effect: (len(effect.factors), [order.index(name) for name in effect.factors]))


def _subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(names) + 1):
        yield from itertools.combinations(names, size)


def _contrasts(factors: Levels, in_effect: Sequence[str]) -> Array:
    """Return orthonormal contrasts, as rows, that compare the levels of some factors and average over the others."""
    contrasts: Array = np.ones((1, 1))
    for name, levels in factors.items():
        helmert = scipy.linalg.helmert(len(levels), full=True)  # Its first row is the mean.
        contrasts = np.kron(contrasts, helmert[1:] if name in in_effect else helmert[:1])
    return contrasts


def _test_effect(cells: CellMeans, within: tuple[str, ...], between: tuple[str, ...]) -> AnovaEffect:
    of_cells = _contrasts(cells.within, within)
    of_groups = _contrasts(cells.between, between)
    df1 = len(of_cells) * len(of_groups)
    df2 = len(of_cells) * cells.residual_df

    # Every group's mean has the same weight, whatever its size. That makes the sums of squares type III.
    estimates = of_groups @ cells.group_means @ of_cells.T
    their_covariance = (of_groups / cells.group_sizes) @ of_groups.T
    effect_ss = float(np.trace(estimates.T @ np.linalg.solve(their_covariance, estimates)))

    residual_scores = cells.residuals @ of_cells.T
    error_products = residual_scores.T @ residual_scores
    error_ss = float(np.trace(error_products))
    if error_ss <= _ONLY_ROUNDING * (cells.values**2).sum():
        return AnovaEffect((*within, *between), df1, df2, np.nan, np.nan, np.nan, np.nan, np.nan)

    f = (effect_ss / df1) / (error_ss / df2)
    epsilon = min(1.0, error_ss**2 / (len(of_cells) * float((error_products**2).sum())))
    all_errors_ss = float((cells.residuals**2).sum())
    return AnovaEffect(
        factors=(*within, *between),
        df1=df1,
        df2=df2,
        f=f,
        epsilon=epsilon,
        p=float(scipy.special.fdtrc(df1 * epsilon, df2 * epsilon, f)),
        partial_eta_squared=effect_ss / (effect_ss + error_ss),
        generalised_eta_squared=effect_ss / (effect_ss + all_errors_ss),
    )


def within_subject_margins(values: Array) -> Array:
    """Return half the width of each cell's 95% interval, by Cousineau's method with Morey's correction.

    `values` has a row for each participant of one group. With only one cell, the interval is the ordinary one.
    """
    n, cell_count = values.shape
    if cell_count == 1:
        variances = values.var(axis=0, ddof=1)
    else:
        from_their_mean = values - values.mean(axis=1, keepdims=True)
        variances = from_their_mean.var(axis=0, ddof=1) * cell_count / (cell_count - 1)
    margins: Array = scipy.special.stdtrit(n - 1, 0.975) * np.sqrt(variances / n)
    return margins
