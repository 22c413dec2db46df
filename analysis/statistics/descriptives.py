"""Means and correlations of arrays, with their 95% intervals. NaN stands for a missing value.

`scipy.stats.t.interval` and `scipy.stats.pearsonr` give the same intervals. They are not used here because importing
scipy.stats takes 0.7 s, and scoring 1,000 runs takes about 2 s in all.
"""

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array

MIN_FOR_CORRELATION = 4  # Participants.
_Z_95 = 1.959964  # 95% of a normal distribution lies within so many SDs of its mean.
_LARGEST_R = 1 - 1e-12  # Fisher's z of a perfect correlation is infinite.


def numbers(values: pd.Series) -> Array:
    """Return a column as floats, with NaN for each empty cell."""
    floats: Array = values.to_numpy(dtype=float, na_value=np.nan)
    return floats


def mean_interval(values: Array) -> dict[str, float]:
    """Return `n`, `mean`, `sd`, and the mean's t interval as `ci_low` and `ci_high`. Too few values give NaN."""
    values = values[~np.isnan(values)]
    n = len(values)
    mean = float(values.mean()) if n else np.nan
    if n < 2:
        return {"n": n, "mean": mean, "sd": np.nan, "ci_low": np.nan, "ci_high": np.nan}
    sd = float(values.std(ddof=1))
    critical_t = scipy.special.stdtrit(n - 1, 0.975)  # The same as scipy.stats.t.ppf(0.975, n - 1).
    margin = float(critical_t * sd / np.sqrt(n))
    return {"n": n, "mean": mean, "sd": sd, "ci_low": mean - margin, "ci_high": mean + margin}


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's r over the complete pairs. It is NaN if they are too few, or if either side does not vary."""
    has_both = ~np.isnan(first + second)
    first = first[has_both]
    second = second[has_both]
    if len(first) < MIN_FOR_CORRELATION or np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def correlation_interval(first: Array, second: Array) -> dict[str, float]:
    """Return `n`, `r`, and Fisher's interval as `ci_low` and `ci_high`. Where there is no r, there is no interval."""
    n = int((~np.isnan(first + second)).sum())
    r = correlation(first, second)
    if np.isnan(r):
        return {"n": n, "r": r}
    low, high = fisher_interval(r, degrees_of_freedom=n - 3)
    return {"n": n, "r": r, "ci_low": low, "ci_high": high}


def fisher_interval(r: float, degrees_of_freedom: int) -> tuple[float, float]:
    """Return the ends of a correlation's interval, by Fisher's z. A plain r of n pairs has n − 3 degrees of freedom."""
    z = np.arctanh(np.clip(r, -_LARGEST_R, _LARGEST_R))
    margin = _Z_95 / np.sqrt(degrees_of_freedom)
    return np.tanh(z - margin), np.tanh(z + margin)
