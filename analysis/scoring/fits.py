"""Lines and probit models, fitted to every run at once. A library's fit takes one run, and 1,000 calls take seconds."""

from dataclasses import dataclass

import numpy as np
import scipy

from analysis.runs import Array, Runs, ratio

MOST_STEPS = 30
SETTLED = 1e-6
CONFOUNDED = 1e-10  # Predictors whose correlation matrix has a smaller determinant cannot be told apart.
PROFILE_DROP = 1.920729  # Half of chi-squared's 95th centile, with one degree of freedom.


def line_fit(runs: Runs, x: Array, y: Array, where: Array | bool = True) -> tuple[Array, Array]:
    """Each run's least-squares slope and R², with an intercept. NaN where x does not vary, and R² where y does not."""
    kept = where & np.isfinite(x) & np.isfinite(y)
    across, up = (values - runs.mean(values, kept)[runs.index] for values in (x, y))
    xx, yy = (
        np.where(runs.varies(values, kept), runs.sum(centred**2, kept), 0) for values, centred in ((x, across), (y, up))
    )
    xy = runs.sum(across * up, kept)
    return ratio(xy, xx), ratio(xy**2, xx * yy)


@dataclass(frozen=True)
class Probit:
    """P(outcome) = Φ(coefficients · predictors), with no intercept unless a predictor is one."""

    index: Array  # Each trial's run.
    size: int
    signed: Array  # Predictors by trials, negated where the outcome did not happen.

    @classmethod
    def of(cls, runs: Runs, predictors: list[Array], outcome: Array, where: Array) -> "Probit":
        signed = np.array(predictors) * np.where(outcome, 1.0, -1.0)
        where = where & np.isfinite(signed).all(axis=0)
        return cls(runs.index[where], runs.size, signed[:, where])

    @property
    def is_identified(self) -> Array:
        """Whether a run's predictors all vary independently of one another."""
        return _is_regular(self._products(np.ones(len(self.index))))

    def fit(self) -> Array:
        """Predictors by runs: the most likely coefficients, by Newton's method.

        NaN where they are not identified, or grow without end because they predict some answers perfectly.
        """
        found = np.zeros((len(self.signed), self.size))
        moving, settled = np.ones(self.size, dtype=bool), np.zeros(self.size, dtype=bool)
        model = self
        for _ in range(MOST_STEPS):
            _, slopes, curvature = model._likelihood(found)
            information = model._products(curvature)
            moving &= _is_regular(information)
            step = np.linalg.solve(information[moving], slopes.T[moving, :, None])[..., 0]
            found[:, moving] += step.T
            settled[moving] = np.abs(step).max(axis=1) < SETTLED
            moving &= ~settled
            if not moving.any():
                break
            model = model._of_runs(moving)
        return np.where(settled, found, np.nan)

    def profile_interval(self, best: Array) -> tuple[Array, Array]:
        """For a model with one predictor: the 95% profile-likelihood interval around each run's fitted coefficient."""
        model = self._of_runs(~np.isnan(best))
        probability, _, curvature = model._likelihood(best[None])
        floor = model._total(np.log(probability)) - PROFILE_DROP
        margin = np.sqrt(ratio(np.full(self.size, 2 * PROFILE_DROP), model._products(curvature)[:, 0, 0]))
        ends = []
        for end in (best - margin, best + margin):
            # The log likelihood is concave, so from Wald's limit Newton's method never leaves this side of the peak.
            for _ in range(MOST_STEPS):
                probability, slopes, _ = model._likelihood(end[None])
                step = ratio(floor - model._total(np.log(probability)), slopes[0])
                end = end + step
                if not (np.abs(step) > SETTLED).any():
                    break
            ends.append(end)
        return ends[0], ends[1]

    def _of_runs(self, chosen: Array) -> "Probit":
        kept = chosen[self.index]
        return self if kept.all() else Probit(self.index[kept], self.size, self.signed[:, kept])

    def _total(self, values: Array) -> Array:
        return np.bincount(self.index, weights=values, minlength=self.size)

    def _likelihood(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Each trial's probability, each run's slopes of the log likelihood, and each trial's share of its bend."""
        z = sum(own[self.index] * values for own, values in zip(coefficients, self.signed, strict=True))
        z = np.clip(z, -30, 30)  # Further out, the density and the probability both round to 0.
        probability = scipy.special.ndtr(z)
        hazard = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / probability
        return probability, np.array([self._total(hazard * values) for values in self.signed]), hazard * (hazard + z)

    def _products(self, weights: Array) -> Array:
        """Runs by predictors by predictors."""
        count = len(self.signed)
        products = np.empty((self.size, count, count))
        for row in range(count):
            weighted = weights * self.signed[row]
            for column in range(row + 1):
                products[:, row, column] = products[:, column, row] = self._total(weighted * self.signed[column])
        return products


def _is_regular(products: Array) -> Array:
    scale = np.diagonal(products, axis1=1, axis2=2).prod(axis=1)
    is_regular: Array = (scale > 0) & (np.linalg.det(products) > CONFOUNDED * scale)
    return is_regular
