"""Arms compared at one timepoint, adjusted for the baseline: score ~ baseline + arm + covariates, by least squares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.runs import Array
from conditions.errors import NumboothError

FEWEST_PER_ARM = 3
FEWEST_RESIDUAL_DF = 3
_EXACT_FIT = 1e-12  # The share of the variance that is left over when only rounding is.


class Unsupported(NumboothError):
    """Says why the data cannot support the model, in words that follow "because"."""


@dataclass(frozen=True)
class Effect:
    """Holds the adjusted difference between an arm and the control. The fields are columns of contrasts.csv."""

    estimate: float
    ci_low: float
    ci_high: float
    p: float
    hedges_g: float
    t: float
    df: int


def compare_arms(scores: pd.DataFrame, covariates: pd.DataFrame, control: str) -> dict[str, Effect]:
    """Return each other arm's difference from the control, or raise Unsupported.

    Both tables have a row for each participant, and no gap. `scores` has the columns `arm`, `before` and `after`.
    """
    from statsmodels.regression.linear_model import OLS  # It is slow to import, and many analyses have no contrast.

    other_arms = [arm for arm in scores["arm"].unique() if arm != control]
    after = scores["after"].to_numpy(dtype=float)
    design = _design_matrix(scores, covariates, other_arms)
    if np.ptp(after) == 0:
        raise Unsupported("everyone has the same score")
    fit = OLS(after, design).fit()
    if fit.ssr <= _EXACT_FIT * fit.centered_tss:
        raise Unsupported("the baseline and the arm give every score exactly, which leaves no error to test against")

    intervals = fit.conf_int()
    effects = {}
    for column, arm in enumerate(other_arms, start=1):  # Column 0 is the intercept.
        effects[arm] = Effect(
            estimate=fit.params[column],
            ci_low=intervals[column, 0],
            ci_high=intervals[column, 1],
            p=fit.pvalues[column],
            hedges_g=_hedges_g(fit.params[column], scores[scores["arm"].isin([arm, control])]),
            t=fit.tvalues[column],
            df=round(fit.df_resid),
        )
    return effects


def _design_matrix(scores: pd.DataFrame, covariates: pd.DataFrame, other_arms: list[str]) -> Array:
    """Return the columns of the intercept, of each arm but the control, and then of the baseline and the covariates.

    The baseline and the covariates are standardised, which leaves the arms' figures as they are. They are added one by
    one, so that a refusal can name the term at fault.
    """
    terms = {"the baseline score": scores[["before"]]}
    for name, values in covariates.items():
        is_number = pd.api.types.is_numeric_dtype(values)
        terms[f"the covariate {name}"] = values.to_frame() if is_number else pd.get_dummies(values, drop_first=True)
    n_columns = 1 + len(other_arms) + sum(term.shape[1] for term in terms.values())
    fewest_people = n_columns + FEWEST_RESIDUAL_DF
    if len(scores) < fewest_people:
        raise Unsupported(f"it has {n_columns} terms, and needs {fewest_people} people, not {len(scores)}")

    intercept = np.ones(len(scores))
    is_in_arm = [scores["arm"] == arm for arm in other_arms]
    design = np.column_stack([intercept, *is_in_arm]).astype(float)
    for name, term in terms.items():
        columns = term.to_numpy(dtype=float)
        if not columns.size or np.ptp(columns) == 0:
            raise Unsupported(f"{name} is the same for everyone")
        standardised = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        design = np.column_stack([design, standardised])
        if np.linalg.matrix_rank(design) < design.shape[1]:
            raise Unsupported(f"{name} cannot be told apart from the arm and the terms before it")
    return design


def _hedges_g(estimate: float, two_arms: pd.DataFrame) -> float:
    """Return an adjusted difference in the two arms' pooled baseline SDs, corrected for small samples.

    statsmodels' `effectsize_smd` gives g for the difference of two plain means, and not for an adjusted one.
    """
    before_by_arm = two_arms.groupby("arm")["before"]
    if (before_by_arm.nunique() == 1).all():
        return np.nan
    n = len(two_arms)
    from_arms_mean = two_arms["before"] - before_by_arm.transform("mean")
    pooled_sd = np.sqrt((from_arms_mean**2).sum() / (n - 2))
    small_sample_correction = 1 - 3 / (4 * n - 9)
    return float(estimate / pooled_sd * small_sample_correction)
