"""The power of one arm's contrast with the control, in a model that adjusts for the baseline."""

import bisect
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.statistics.ancova import FEWEST_PER_ARM, FEWEST_RESIDUAL_DF
from conditions.errors import NumboothError

MOST_PER_ARM = 100_000
_QUANTILES = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True, kw_only=True)
class Design:
    effect: float  # In baseline SDs.
    correlation: float  # Of the baseline with the later score, within an arm.
    sd_ratio: float = 1  # The later SD over the baseline's.
    arms: int = 2
    covariate_terms: int = 0
    alpha: float = 0.05

    def df(self, per_arm: int) -> int:
        return self.arms * (per_arm - 1) - 1 - self.covariate_terms

    def power(self, per_arm: int) -> float:
        """Exact for normal scores. Arms differ by chance on the baseline and the covariates, which costs a share of the
        noncentrality that has a beta distribution. The covariates are taken to explain nothing."""
        df, residual_sd = self.df(per_arm), self.sd_ratio * np.sqrt(1 - self.correlation**2)
        kept = stats.beta.ppf(_QUANTILES, (df + 1) / 2, (1 + self.covariate_terms) / 2)
        noncentrality = (self.effect / residual_sd) ** 2 * per_arm / 2 * kept
        return float(stats.ncf.sf(stats.f.isf(self.alpha, 1, df), 1, df, noncentrality).mean())

    def people_per_arm(self, power: float) -> int:
        """The fewest that reach this power, and that the analysis accepts."""

        def is_enough(per_arm: int) -> bool:
            return self.df(per_arm) >= FEWEST_RESIDUAL_DF and self.power(per_arm) >= power

        most = FEWEST_PER_ARM
        while not is_enough(most):
            if most >= MOST_PER_ARM:
                raise NumboothError(f"An effect of {self.effect:.2g} SDs needs over {MOST_PER_ARM:,} people per arm.")
            most = min(2 * most, MOST_PER_ARM)
        return bisect.bisect_left(range(most), True, lo=FEWEST_PER_ARM, key=is_enough)
