"""Numbers and tables as the report shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.scorer import Score
from conditions.columns import unit_of

DASH = "–"


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # These come first, and are set flush left.
    note: str = ""


def label_of(score: Score) -> str:
    return score.label or score.name


def heading(score: Score) -> str:
    unit = unit_of(score.name)
    return f"{label_of(score)} ({unit})" if unit else label_of(score)


def decimals_for(name: str, values: Any) -> int:
    """For a mean of these values: what suits the column's unit, or else their usual size."""
    sizes = pd.Series(values, dtype=float).dropna().abs()
    is_coarse = len(sizes) and (sizes.median() >= 10 or (len(sizes) > 1 and (sizes % 1 == 0).all()))
    unitless = 3 if len(sizes) > 1 and 0 < sizes.median() < 0.5 else 2
    return {"ms": 0, "%": 1}.get(unit_of(name), 1 if is_coarse else unitless)


def number(value: Any, name: str = "", decimals: int | None = None) -> str:
    if pd.isna(value):
        return DASH
    if isinstance(value, str):
        return value.replace("_", " ")
    if decimals is None:
        decimals = 0 if pd.api.types.is_integer(value) and not unit_of(name) else decimals_for(name, [value])
    return f"{round(float(value), decimals) + 0:.{decimals}f}".replace("-", "−")


def with_interval(row: Mapping[str, Any], value: str, decimals: int = 2) -> str:
    """An interval with no width is left out."""
    shown, low, high = (number(row.get(name), decimals=decimals) for name in (value, "ci_low", "ci_high"))
    return shown if low == DASH or row["ci_low"] == row["ci_high"] else f"{shown} [{low}, {high}]"


def p_value(p: float) -> str:
    """As journals print it."""
    if pd.isna(p):
        return DASH
    if p > 0.999:
        return "> .999"
    return "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def in_a_sentence(label: str) -> str:
    """Without its capital, unless that is part of a name such as SNARC."""
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]


def span(series: Sequence[str]) -> str:
    return series[0] if len(series) == 1 else f"{series[0]} to {series[-1]}"


def text(value: Any, otherwise: str = DASH) -> str:
    return otherwise if pd.isna(value) else str(value)
