"""The true results and sizes of arithmetic problems, which verification and production share."""

import numpy as np
import pandas as pd

from analysis.runs import Array
from conditions.facts.operations import CALCULATE, DECIMALS, SIZES, SMALL_MAX_SUM


def true_results(trials: pd.DataFrame) -> Array:
    """Work out each row's result from its `operation`, `operand1` and `operand2`."""
    operand1 = trials["operand1"].to_numpy()
    operand2 = trials["operand2"].to_numpy()
    results = np.full(len(trials), np.nan)
    for operation, calculate in CALCULATE.items():
        rows = (trials["operation"] == operation).to_numpy()
        results[rows] = calculate(operand1[rows], operand2[rows])
    return results.round(DECIMALS)


def problem_sizes(trials: pd.DataFrame, results: Array) -> pd.Categorical:
    """Call each row's problem small or large. A division has the size of the multiplication that it undoes."""
    first_term = np.where(trials["operation"] == "division", results, trials["operand1"])
    small_max_sum = trials["small_max_sum"].fillna(SMALL_MAX_SUM).to_numpy()
    is_large = (np.abs(first_term) + np.abs(trials["operand2"].to_numpy())).round(DECIMALS) > small_max_sum
    return pd.Categorical.from_codes(is_large.astype(int), SIZES)
