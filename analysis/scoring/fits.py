"""Lines and probit models, fitted to every run at once.

SciPy's and statsmodels' fits take one run at a time, and 1,000 calls take seconds.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from analysis.runs import Array, Runs, ratio

MOST_STEPS = 30  # Of Newton's method.
SETTLED = 1e-6  # A smaller step ends Newton's method.
CONFOUNDED = 1e-10  # Predictors whose correlation matrix has a smaller determinant cannot be told apart.
PROFILE_DROP = 1.920729  # Half of chi-squared's 95th centile, with one degree of freedom.
LARGEST_Z = 30  # Further out, the normal density and probability both round to 0.


def line_fit(runs: Runs, x: Array, y: Array, where: Array | bool = True) -> tuple[Array, Array]:
    """Return each run's least-squares slope and R², with an intercept.

    Both are NaN where x does not vary, and R² is also NaN where y does not.
    """
    is_used = where & np.isfinite(x) & np.isfinite(y)
    x_centred = x - runs.mean(x, is_used)[runs.index]
    y_centred = y - runs.mean(y, is_used)[runs.index]
    # Rounding can leave a tiny sum of squares where all the values are equal.
    x_squares = np.where(runs.varies(x, is_used), runs.sum(x_centred**2, is_used), 0)
    y_squares = np.where(runs.varies(y, is_used), runs.sum(y_centred**2, is_used), 0)
    products = runs.sum(x_centred * y_centred, is_used)
    slope = ratio(products, x_squares)
    r_squared = ratio(products**2, x_squares * y_squares)
    return slope, r_squared


@dataclass(frozen=True)
class _Likelihood:
    """The likelihood of a probit model at some coefficients."""

    probability: Array  # For each trial, that of what happened.
    gradient: Array  # Predictors by runs: the slopes of the log likelihood.
    curvature: Array  # For each trial, its weight in the information matrix.


@dataclass(frozen=True)
class Probit:
    """Models P(outcome) = Φ(coefficients · predictors) in each run. For an intercept, give a predictor of ones."""

    index: Array  # Each trial's run.
    size: int  # How many runs there are.
    signed_predictors: Array  # Predictors by trials, negated where the outcome did not happen.

    @classmethod
    def of(cls, runs: Runs, predictors: list[Array], outcome: Array, where: Array) -> "Probit":
        """Set up the model on the rows of `where` that have every predictor. `outcome` is a mask of the rows."""
        signed = np.array(predictors) * np.where(outcome, 1.0, -1.0)
        is_used = where & np.isfinite(signed).all(axis=0)
        return cls(runs.index[is_used], runs.size, signed[:, is_used])

    @property
    def is_identified(self) -> Array:
        """Return whether each run's predictors all vary independently of one another."""
        equal_weights = np.ones(len(self.index))
        return _is_invertible(self._cross_products(equal_weights))

    def fit(self) -> Array:
        """Return the most likely coefficients, as predictors by runs. They are found by Newton's method.

        A run gets NaN if its coefficients are not identified, or grow without end because they predict some answers
        perfectly.
        """
        coefficients = np.zeros((len(self.signed_predictors), self.size))
        is_moving = np.ones(self.size, dtype=bool)
        is_settled = np.zeros(self.size, dtype=bool)
        model = self
        for _ in range(MOST_STEPS):
            likelihood = model._likelihood(coefficients)
            information = model._cross_products(likelihood.curvature)
            is_moving &= _is_invertible(information)
            gradient_columns = likelihood.gradient.T[is_moving, :, np.newaxis]
            step = np.linalg.solve(information[is_moving], gradient_columns)[..., 0]
            coefficients[:, is_moving] += step.T
            is_settled[is_moving] = np.abs(step).max(axis=1) < SETTLED
            is_moving &= ~is_settled
            if not is_moving.any():
                break
            model = model._with_trials_of(is_moving)  # The other runs need no more work.
        return np.where(is_settled, coefficients, np.nan)

    def profile_interval(self, best: Array) -> tuple[Array, Array]:
        """Return the 95% profile-likelihood interval around each run's `best` coefficient. It needs one predictor."""
        model = self._with_trials_of(~np.isnan(best))
        peak = model._likelihood(best[np.newaxis])
        log_likelihood_at_ends = model._sum_by_run(np.log(peak.probability)) - PROFILE_DROP
        information = model._cross_products(peak.curvature)[:, 0, 0]
        wald_margin = np.sqrt(ratio(np.full(self.size, 2 * PROFILE_DROP), information))
        # The log likelihood is concave, so from Wald's limit Newton's method never leaves that side of the peak.
        low = model._coefficient_with(log_likelihood_at_ends, start=best - wald_margin)
        high = model._coefficient_with(log_likelihood_at_ends, start=best + wald_margin)
        return low, high

    def _coefficient_with(self, log_likelihood: Array, start: Array) -> Array:
        """Find the coefficient at which each run has this log likelihood, by Newton's method."""
        coefficient = start
        for _ in range(MOST_STEPS):
            likelihood = self._likelihood(coefficient[np.newaxis])
            gap = log_likelihood - self._sum_by_run(np.log(likelihood.probability))
            step = ratio(gap, likelihood.gradient[0])
            coefficient = coefficient + step
            if not (np.abs(step) > SETTLED).any():
                break
        return coefficient

    def _with_trials_of(self, is_chosen_run: Array) -> "Probit":
        """Return the model without the trials of the other runs. The runs keep their numbers."""
        is_kept = is_chosen_run[self.index]
        if is_kept.all():
            return self
        return Probit(self.index[is_kept], self.size, self.signed_predictors[:, is_kept])

    def _sum_by_run(self, values: Array) -> Array:
        return np.bincount(self.index, weights=values, minlength=self.size)

    def _likelihood(self, coefficients: Array) -> _Likelihood:
        z = np.zeros(len(self.index))
        for coefficient, predictor in zip(coefficients, self.signed_predictors, strict=True):
            z += coefficient[self.index] * predictor
        z = np.clip(z, -LARGEST_Z, LARGEST_Z)
        probability = scipy.special.ndtr(z)  # Φ(z).
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        hazard = density / probability
        gradient = np.array([self._sum_by_run(hazard * predictor) for predictor in self.signed_predictors])
        return _Likelihood(probability, gradient, curvature=hazard * (hazard + z))

    def _cross_products(self, weights: Array) -> Array:
        """Return the weighted sum of products of each pair of predictors, as runs by predictors by predictors."""
        predictors = self.signed_predictors
        count = len(predictors)
        products = np.empty((self.size, count, count))
        for row in range(count):
            weighted = weights * predictors[row]
            for column in range(row + 1):
                sums = self._sum_by_run(weighted * predictors[column])
                products[:, row, column] = sums
                products[:, column, row] = sums
        return products


def _is_invertible(cross_products: Array) -> Array:
    """Return whether each run's matrix can be inverted, whatever the units of its predictors."""
    scale = np.diagonal(cross_products, axis1=1, axis2=2).prod(axis=1)
    is_invertible: Array = (scale > 0) & (np.linalg.det(cross_products) > CONFOUNDED * scale)
    return is_invertible
