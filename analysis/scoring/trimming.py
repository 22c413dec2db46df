"""Finding the times to leave out: lapses, and those beyond any limits that the analyst sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from conditions.errors import NumboothError

LAPSE_OVER_S = 10
LAPSE_OVER_MEDIANS = 10
LIMITS = ("min_rt_ms", "max_rt_ms", "trim_sd")  # The fields of Trimming, which an analysis plan has too.


def find_lapses(runs: Runs) -> Array:
    """Return a mask of the rows whose time is long in itself, and also far beyond that run's median."""
    rt_ms = runs["rt_ms"]
    is_long = rt_ms > 1000 * LAPSE_OVER_S
    # Few runs have a long time, and only those need a median.
    run_has_long_time = runs.count(is_long) > 0
    needs_median = run_has_long_time[runs.index]
    median_ms = np.full(len(rt_ms), np.nan)
    median_ms[needs_median] = pd.Series(rt_ms[needs_median]).groupby(runs.index[needs_median]).transform("median")
    is_lapse: Array = is_long & (rt_ms > LAPSE_OVER_MEDIANS * median_ms)
    return is_lapse


@dataclass(frozen=True, kw_only=True)
class Trimming:
    """Holds the limits on times. There are none by default, so that the summaries equal the result screens."""

    min_rt_ms: float | None = None
    max_rt_ms: float | None = None
    trim_sd: float | None = None  # In SDs of the run's correct times, either side of their mean.

    def __post_init__(self) -> None:
        for name in LIMITS:
            limit = getattr(self, name)
            if limit is not None and not 0 < limit < np.inf:
                raise NumboothError(f"{name} must be above 0, not {limit:g}.")
        if self.min_rt_ms and self.max_rt_ms and self.min_rt_ms >= self.max_rt_ms:
            raise NumboothError(f"min_rt_ms ({self.min_rt_ms:g}) must be below max_rt_ms ({self.max_rt_ms:g}).")

    @property
    def in_words(self) -> str:
        """Word the limits to follow "times", such as "under 200 ms". The text is empty if there are none."""
        limits = []
        if self.min_rt_ms:
            limits.append(f"under {self.min_rt_ms:g} ms")
        if self.max_rt_ms:
            limits.append(f"over {self.max_rt_ms:g} ms")
        if self.trim_sd:
            limits.append(f"more than {self.trim_sd:g} SDs from the run's mean correct time")
        return " or ".join(limits)

    def applied_to(self, runs: Runs) -> Runs:
        """Empty the times beyond the limits. The SD is that of the times which the two fixed limits leave."""
        is_too_fast = runs["rt_ms"] < (self.min_rt_ms or 0)
        is_too_slow = runs["rt_ms"] > (self.max_rt_ms or np.inf)
        runs = runs.without_times(is_too_fast | is_too_slow)
        if not self.trim_sd:
            return runs
        rt_ms = runs["rt_ms"]
        is_correct_time = (runs["correct"] == 1) & ~np.isnan(rt_ms)
        from_mean_ms = rt_ms - runs.mean(rt_ms, is_correct_time)[runs.index]
        count = runs.count(is_correct_time)
        degrees_of_freedom = np.where(count > 1, count - 1, np.nan)
        sd_ms = np.sqrt(runs.sum(from_mean_ms**2, is_correct_time) / degrees_of_freedom)
        return runs.without_times(np.abs(from_mean_ms) > self.trim_sd * sd_ms[runs.index])
