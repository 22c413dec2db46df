"""Adjusted differences between arms or groups, such as score ~ baseline + arm + covariates, by least squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.runs import Array
from analysis.statistics.t_tests import TTest, hedges_g, t_test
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
    terms = {"the baseline score": scores[["before"]], **covariate_terms(covariates)}
    if (scores["arm"] == control).all():
        return {}
    tests = adjusted_differences(scores["after"], scores["arm"], terms, control, noun="arm")
    effects = {}
    for arm, test in tests.items():
        arm_before = scores.loc[scores["arm"] == arm, "before"].to_numpy(dtype=float)
        control_before = scores.loc[scores["arm"] == control, "before"].to_numpy(dtype=float)
        effects[arm] = Effect(
            estimate=test.estimate,
            ci_low=test.ci_low,
            ci_high=test.ci_high,
            p=test.p,
            hedges_g=hedges_g(test.estimate, arm_before, control_before),
            t=test.t,
            df=round(test.df),
        )
    return effects


def covariate_terms(covariates: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the columns that each covariate adds to a model, by the words that name it in a refusal."""
    terms = {}
    for name, values in covariates.items():
        is_number = pd.api.types.is_numeric_dtype(values)
        terms[f"the covariate {name}"] = values.to_frame() if is_number else pd.get_dummies(values, drop_first=True)
    return terms


def adjusted_differences(
    values: pd.Series, groups: pd.Series, terms: Mapping[str, pd.DataFrame], reference: str, noun: str
) -> dict[str, TTest]:
    """Fit values ~ group + terms, and return each other group's coefficient. `noun` is "arm" or "group"."""
    from statsmodels.regression.linear_model import OLS  # It is slow to import, and many analyses have no contrast.

    others = [group for group in groups.unique() if group != reference]
    design = _design_matrix([groups == group for group in others], terms, noun)
    outcome = values.to_numpy(dtype=float)
    if np.ptp(outcome) == 0:
        raise Unsupported("everyone has the same score")
    fit = OLS(outcome, design).fit()
    if fit.ssr <= _EXACT_FIT * fit.centered_tss:
        adjusted_for = "the baseline" if noun == "arm" else "the covariates"
        raise Unsupported(
            f"{adjusted_for} and the {noun} give every score exactly, which leaves no error to test against"
        )
    columns = enumerate(others, start=1)  # Column 0 is the intercept.
    return {group: t_test(fit.params[column], fit.bse[column], fit.df_resid) for column, group in columns}


def _design_matrix(is_in_group: Sequence[pd.Series], terms: Mapping[str, pd.DataFrame], noun: str) -> Array:
    """Return the columns of the intercept, of each group but the reference, and then of the other terms.

    Those terms are standardised, which leaves the groups' figures as they are. They are added one by one, so that a
    refusal can name the term at fault.
    """
    n = len(is_in_group[0])
    n_columns = 1 + len(is_in_group) + sum(term.shape[1] for term in terms.values())
    fewest_people = n_columns + FEWEST_RESIDUAL_DF
    if n < fewest_people:
        raise Unsupported(f"it has {n_columns} terms, and needs {fewest_people} people, not {n}")

    design = np.column_stack([np.ones(n), *is_in_group]).astype(float)
    for name, term in terms.items():
        columns = term.to_numpy(dtype=float)
        if not columns.size or np.ptp(columns) == 0:
            raise Unsupported(f"{name} is the same for everyone")
        standardised = (columns - columns.mean(axis=0)) / columns.std(axis=0)
        design = np.column_stack([design, standardised])
        if np.linalg.matrix_rank(design) < design.shape[1]:
            raise Unsupported(f"{name} cannot be told apart from the {noun} and the terms before it")
    return design
