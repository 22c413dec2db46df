"""Finding the times to leave out: lapses, and those beyond any limits that the analyst sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from conditions.errors import NumboothError

LAPSE_OVER_S = 10
LAPSE_OVER_MEDIANS = 10
LIMITS = ("min_rt_ms", "max_rt_ms", "trim_sd")


def find_lapses(runs: Runs) -> Array:
    """Mark the rows whose time is long in itself, and also far beyond that run's median."""
    rt_ms = runs["rt_ms"]
    is_long = rt_ms > 1000 * LAPSE_OVER_S
    # Few runs have a long time, and only those need a median.
    rows = (runs.count(is_long) > 0)[runs.index]
    median_ms = np.full(len(rt_ms), np.nan)
    median_ms[rows] = pd.Series(rt_ms[rows]).groupby(runs.index[rows]).transform("median")
    is_lapse: Array = is_long & (rt_ms > LAPSE_OVER_MEDIANS * median_ms)
    return is_lapse


@dataclass(frozen=True, kw_only=True)
class Trimming:
    """Limits on times. There are none by default, so that the summaries equal the result screens."""

    min_rt_ms: float | None = None
    max_rt_ms: float | None = None
    trim_sd: float | None = None

    def __post_init__(self) -> None:
        for name in LIMITS:
            if (value := getattr(self, name)) is not None and not 0 < value < np.inf:
                raise NumboothError(f"{name} must be above 0, not {value:g}.")
        if (self.min_rt_ms or 0) >= (self.max_rt_ms or np.inf):
            raise NumboothError(f"min_rt_ms ({self.min_rt_ms:g}) must be below max_rt_ms ({self.max_rt_ms:g}).")

    @property
    def in_words(self) -> str:
        """The limits, to follow "times". Empty if there are none."""
        limits = [f"under {self.min_rt_ms:g} ms"] if self.min_rt_ms else []
        limits += [f"over {self.max_rt_ms:g} ms"] if self.max_rt_ms else []
        limits += [f"more than {self.trim_sd:g} SDs from the run's mean correct time"] if self.trim_sd else []
        return " or ".join(limits)

    def applied_to(self, runs: Runs) -> Runs:
        """Empty the times beyond the limits. The SD is that of the times which the two fixed limits leave."""
        runs = runs.without_times(
            (runs["rt_ms"] < (self.min_rt_ms or 0)) | (runs["rt_ms"] > (self.max_rt_ms or np.inf))
        )
        if not self.trim_sd:
            return runs
        rt_ms = runs["rt_ms"]
        right = (runs["correct"] == 1) & ~np.isnan(rt_ms)
        away_ms = rt_ms - runs.mean(rt_ms, right)[runs.index]
        count = runs.count(right)
        sd_ms = np.sqrt(runs.sum(away_ms**2, right) / np.where(count > 1, count - 1, np.nan))
        return runs.without_times(np.abs(away_ms) > self.trim_sd * sd_ms[runs.index])
