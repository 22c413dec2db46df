"""The power of one arm's contrast with the control, in a model that adjusts for the baseline.

statsmodels' power functions take the predictors as fixed, and so ignore chance differences at the baseline.
"""

import bisect
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.statistics.ancova import FEWEST_PER_ARM, FEWEST_RESIDUAL_DF
from conditions.errors import NumboothError

MOST_PER_ARM = 100_000
_QUANTILES = (np.arange(400) + 0.5) / 400  # A mean over these stands in for an integral.


@dataclass(frozen=True, kw_only=True)
class Design:
    """Holds all that a contrast's power depends on, apart from the number of participants."""

    effect: float  # In baseline SDs.
    correlation: float  # Of the baseline with the later score, within an arm.
    sd_ratio: float = 1  # The later SD over the baseline's.
    arms: int = 2
    covariate_terms: int = 0
    alpha: float = 0.05

    def residual_df(self, per_arm: int) -> int:
        """Return the degrees of freedom that the arms' means, the baseline and the covariates leave."""
        return self.arms * (per_arm - 1) - 1 - self.covariate_terms

    def power(self, per_arm: int) -> float:
        """Return the power with so many participants in each arm. It is exact for normal scores.

        Arms differ by chance on the baseline and the covariates. That leaves only a share of the noncentrality, and the
        share has a beta distribution. The covariates are taken to explain nothing.
        """
        df = self.residual_df(per_arm)
        residual_sd = self.sd_ratio * np.sqrt(1 - self.correlation**2)
        shares_left = stats.beta.ppf(_QUANTILES, (df + 1) / 2, (1 + self.covariate_terms) / 2)
        noncentrality = (self.effect / residual_sd) ** 2 * per_arm / 2 * shares_left
        critical_f = stats.f.isf(self.alpha, 1, df)
        return float(stats.ncf.sf(critical_f, 1, df, noncentrality).mean())

    def people_per_arm(self, power: float) -> int:
        """Return the fewest participants per arm that reach this power, and that the analysis accepts."""

        def is_enough(per_arm: int) -> bool:
            return self.residual_df(per_arm) >= FEWEST_RESIDUAL_DF and self.power(per_arm) >= power

        # Double the number until it is enough, and then look for the first that is, by halving.
        enough = FEWEST_PER_ARM
        while not is_enough(enough):
            if enough >= MOST_PER_ARM:
                raise NumboothError(f"An effect of {self.effect:.2g} SDs needs over {MOST_PER_ARM:,} people per arm.")
            enough = min(2 * enough, MOST_PER_ARM)
        return bisect.bisect_left(range(enough), True, lo=FEWEST_PER_ARM, key=is_enough)
