"""Arms compared at one timepoint, adjusted for the baseline: score ~ baseline + arm + covariates, by least squares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from conditions.errors import NumboothError

FEWEST_PER_ARM = 3
FEWEST_RESIDUAL_DF = 3
_EXACT_FIT = 1e-12  # The share of the variance that is left over when only rounding is.


class Unsupported(NumboothError):
    """The data cannot support the model."""


@dataclass(frozen=True)
class Effect:
    estimate: float
    ci_low: float
    ci_high: float
    p: float
    hedges_g: float
    t: float
    df: int


def compare_arms(scores: pd.DataFrame, covariates: pd.DataFrame, control: str) -> dict[str, Effect]:
    """Each other arm against the control. `scores` has `arm`, `before` and `after`, and neither table has a gap."""
    from statsmodels.regression.linear_model import OLS

    arms = [arm for arm in scores["arm"].unique() if arm != control]
    after = scores["after"].to_numpy(dtype=float)
    design = _design(scores, covariates, arms)
    if np.ptp(after) == 0:
        raise Unsupported("everyone has the same score")
    fit = OLS(after, design).fit()
    if fit.ssr <= _EXACT_FIT * fit.centered_tss:
        raise Unsupported("the baseline and the arm give every score exactly, which leaves no error to test against")
    intervals, effects = fit.conf_int(), {}
    for at, arm in enumerate(arms, 1):
        effects[arm] = Effect(
            estimate=fit.params[at],
            ci_low=intervals[at, 0],
            ci_high=intervals[at, 1],
            p=fit.pvalues[at],
            hedges_g=_hedges_g(fit.params[at], scores[scores["arm"].isin([arm, control])]),
            t=fit.tvalues[at],
            df=round(fit.df_resid),
        )
    return effects


def _design(scores: pd.DataFrame, covariates: pd.DataFrame, arms: list[str]) -> np.ndarray:
    """The intercept, the arms, and then the rest, standardised. That leaves the arms' figures as they are."""
    terms = {"the baseline score": scores[["before"]]}
    for name, values in covariates.items():
        is_number = pd.api.types.is_numeric_dtype(values)
        terms[f"the covariate {name}"] = values.to_frame() if is_number else pd.get_dummies(values, drop_first=True)
    count = 1 + len(arms) + sum(term.shape[1] for term in terms.values())
    if len(scores) - count < FEWEST_RESIDUAL_DF:
        raise Unsupported(f"it has {count} terms, and needs {count + FEWEST_RESIDUAL_DF} people, not {len(scores)}")
    design = np.column_stack([np.ones(len(scores)), *(scores["arm"] == arm for arm in arms)]).astype(float)
    for name, term in terms.items():
        columns = term.to_numpy(dtype=float)
        if not columns.size or np.ptp(columns) == 0:
            raise Unsupported(f"{name} is the same for everyone")
        design = np.column_stack([design, (columns - columns.mean(axis=0)) / columns.std(axis=0)])
        if np.linalg.matrix_rank(design) < design.shape[1]:
            raise Unsupported(f"{name} cannot be told apart from the arm and the terms before it")
    return design


def _hedges_g(estimate: float, pair: pd.DataFrame) -> float:
    away = pair["before"] - pair.groupby("arm")["before"].transform("mean")
    if (pair.groupby("arm")["before"].nunique() == 1).all():
        return np.nan
    pooled_sd = np.sqrt((away**2).sum() / (len(pair) - 2))
    return float(estimate / pooled_sd * (1 - 3 / (4 * len(pair) - 9)))
