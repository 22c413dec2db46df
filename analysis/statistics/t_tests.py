"""t tests of arrays that have no gaps. All are two-sided, with 95% intervals.

They use scipy.special and not scipy.stats, for the reason that descriptives.py gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from analysis.runs import Array

ALPHA = 0.05


@dataclass(frozen=True)
class TTest:
    """Holds an estimate and its test against zero. The fields are columns of several tables."""

    estimate: float
    ci_low: float
    ci_high: float
    t: float
    df: float
    p: float


@dataclass(frozen=True)
class CaseTest:
    """Holds one participant's test against the controls. The fields are columns of cases.csv."""

    t: float
    df: int
    p: float
    z_cc: float
    below_pct: float
    below_low_pct: float
    below_high_pct: float


def two_sided_p(t: float, df: float) -> float:
    """Return the chance of a t at least this far from zero."""
    return float(2 * scipy.special.stdtr(df, -abs(t)))


def t_test(estimate: float, standard_error: float, df: float) -> TTest:
    """Test an estimate against zero. With no error to test against, all but the estimate and df are NaN."""
    if not standard_error > 0:
        return TTest(estimate, np.nan, np.nan, np.nan, df, np.nan)
    t = estimate / standard_error
    margin = float(scipy.special.stdtrit(df, 0.975)) * standard_error
    return TTest(estimate, estimate - margin, estimate + margin, t, df, two_sided_p(t, df))


def one_sample_test(values: Array) -> TTest:
    """Test whether the mean is zero."""
    return t_test(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))), len(values) - 1)


def welch_test(group: Array, reference: Array) -> TTest:
    """Test a group's mean minus the reference's, without assuming equal variances. At least one must vary."""
    squared_errors = np.array([values.var(ddof=1) / len(values) for values in (group, reference)])
    each_df = np.array([len(group) - 1, len(reference) - 1])
    df = squared_errors.sum() ** 2 / (squared_errors**2 / each_df).sum()
    return t_test(float(group.mean() - reference.mean()), float(np.sqrt(squared_errors.sum())), float(df))


def hedges_g(difference: float, group: Array, reference: Array) -> float:
    """Return a difference in the pooled SD of two groups, corrected for small samples. NaN if neither varies.

    statsmodels' `effectsize_smd` gives g for the difference of two plain means, and not for an adjusted one.
    """
    if np.ptp(group) == 0 and np.ptp(reference) == 0:
        return np.nan
    n = len(group) + len(reference)
    squares = sum(((values - values.mean()) ** 2).sum() for values in (group, reference))
    small_sample_correction = 1 - 3 / (4 * n - 9)
    return float(difference / np.sqrt(squares / (n - 2)) * small_sample_correction)


def case_test(value: float, controls: Array) -> CaseTest:
    """Make Crawford and Howell's (1998) test, with Crawford and Garthwaite's (2002) interval. Controls must vary."""
    n = len(controls)
    z = float((value - controls.mean()) / controls.std(ddof=1))
    t = z / float(np.sqrt(1 + 1 / n))
    # These are the noncentralities for which the observed distance lies at the 97.5th and 2.5th percentiles.
    noncentralities = scipy.special.nctdtrinc(n - 1, [0.975, 0.025], z * np.sqrt(n))
    low_pct, high_pct = 100 * scipy.special.ndtr(noncentralities / np.sqrt(n))
    below_pct = 100 * float(scipy.special.stdtr(n - 1, t))
    return CaseTest(t, n - 1, two_sided_p(t, n - 1), z, below_pct, float(low_pct), float(high_pct))


def holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction. A test that could not be made is NaN, and does not count."""
    from statsmodels.stats.multitest import multipletests  # It is slow to import, and many analyses need none.

    corrected = np.array(p_values, dtype=float)
    was_made = ~np.isnan(corrected)
    if was_made.any():
        _, corrected[was_made], _, _ = multipletests(corrected[was_made], method="holm")
    return [float(p) for p in corrected]
