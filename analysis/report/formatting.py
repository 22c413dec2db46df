"""Numbers and tables as the report shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.scorer import Score
from analysis.statistics.descriptives import mean_interval, numbers
from conditions.columns import unit_of
from conditions.errors import counted_as

DASH = "–"
_DECIMALS_BY_UNIT = {"ms": 0, "%": 1}


@dataclass(frozen=True)
class Table:
    """Holds a table whose cells are ready to be shown."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # These come first, and are set flush left.
    note: str = ""


def label_of(score: Score) -> str:
    """Return a score's label, or its column's name if it has no label."""
    return score.label or score.name


def heading(score: Score) -> str:
    """Return a score's label with its unit, such as "Mean time (ms)"."""
    unit = unit_of(score.name)
    return f"{label_of(score)} ({unit})" if unit else label_of(score)


def column_label(name: str) -> str:
    """Return a column's name as a label, such as "Years of school" for years_of_school."""
    return name.replace("_", " ").capitalize()


def flags_in_words(flags: str) -> str:
    """Return a run's `flags` cell for reading, such as "incomplete, chance accuracy"."""
    return flags.replace(" ", ", ").replace("_", " ")


def decimals_for(name: str, values: Any) -> int:
    """Return how many decimals suit a mean of a column's values: by the column's unit, or else by their usual size."""
    unit = unit_of(name)
    if unit in _DECIMALS_BY_UNIT:
        return _DECIMALS_BY_UNIT[unit]
    sizes = pd.Series(values, dtype=float).dropna().abs()
    if sizes.empty:
        return 2
    has_several = len(sizes) > 1
    are_whole_numbers = has_several and (sizes % 1 == 0).all()
    if sizes.median() >= 10 or are_whole_numbers:
        return 1
    if has_several and 0 < sizes.median() < 0.5:
        return 3
    return 2


def format_number(value: Any, name: str = "", decimals: int | None = None) -> str:
    """Return a value as it is printed: a dash if it is missing, and with a true minus sign if it is negative.

    Without `decimals`, they follow from the value and from the unit of the column `name`.
    """
    if pd.isna(value):
        return DASH
    if isinstance(value, str):
        return value.replace("_", " ")
    if decimals is None:
        is_a_count = pd.api.types.is_integer(value) and not unit_of(name)
        decimals = 0 if is_a_count else decimals_for(name, [value])
    rounded = round(float(value), decimals) + 0  # Adding 0 turns −0.0 into 0.0.
    return f"{rounded:.{decimals}f}".replace("-", "−")


def with_interval(row: Mapping[str, Any], key: str, decimals: int = 2) -> str:
    """Return the value under `key` with the row's `ci_low` and `ci_high`, such as "5.20 [4.10, 6.30]".

    An interval that is missing or has no width is left out.
    """
    value = format_number(row.get(key), decimals=decimals)
    if pd.isna(row.get("ci_low")) or row["ci_low"] == row["ci_high"]:
        return value
    low = format_number(row["ci_low"], decimals=decimals)
    high = format_number(row["ci_high"], decimals=decimals)
    return f"{value} [{low}, {high}]"


def format_p(p: float) -> str:
    """Return a p value as journals print it, such as ".042" or "< .001"."""
    if pd.isna(p):
        return DASH
    if p > 0.999:
        return "> .999"
    if p < 0.001:
        return "< .001"
    return f"{p:.3f}".removeprefix("0")


def p_in_a_sentence(p: float) -> str:
    """Return a p value with its sign, such as "p = .042" or "p < .001"."""
    text = format_p(p)
    return f"p {text}" if text.startswith(("<", ">")) else f"p = {text}"


def format_coefficient(value: float) -> str:
    """Return a number that cannot pass 1 without its leading zero, such as ".42"."""
    return format_number(value, decimals=2).replace("0.", ".")


def format_df(df: float) -> str:
    """Return degrees of freedom, with two decimals unless they are whole."""
    return f"{df:.2f}".removesuffix(".00")


def mean_to_show(values: Any, is_share: bool) -> dict[str, float]:
    """Return `n`, `mean`, `ci_low` and `ci_high`. The interval of a share, such as accuracy, ends at 0 and 100."""
    mean = mean_interval(numbers(pd.Series(values)))
    if is_share and 0 <= mean["mean"] <= 100:
        for end in ("ci_low", "ci_high"):
            mean[end] = float(np.clip(mean[end], 0, 100))
    return mean


def in_a_sentence(label: str) -> str:
    """Return a label without its first capital, unless that is part of a name such as SNARC."""
    if label[1:2].isupper():
        return label
    return label[:1].lower() + label[1:]


def describe_covariates(covariates: pd.DataFrame) -> list[str]:
    """Name each covariate with the way that it was fitted, as in "age (linear)" and "site (3 levels)"."""
    descriptions = []
    for name, values in covariates.items():
        is_linear = pd.api.types.is_float_dtype(values)
        fitted_as = "linear" if is_linear else counted_as(values.nunique(), "level")
        descriptions.append(f"{name} ({fitted_as})")
    return descriptions


def first_to_last(series: Sequence[str]) -> str:
    """Name a series of timepoints by its ends, such as "day1 to day10"."""
    if len(series) == 1:
        return series[0]
    return f"{series[0]} to {series[-1]}"


def blank_repeated_first_cells(rows: Sequence[Sequence[object]]) -> list[list[object]]:
    """Return the rows with each first cell left empty where it only repeats the row above."""
    shown_rows = []
    cell_above = None
    for first_cell, *other_cells in rows:
        shown_rows.append(["" if first_cell == cell_above else first_cell, *other_cells])
        cell_above = first_cell
    return shown_rows
