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


def heading(score: Score) -> str:
    unit = unit_of(score.name)
    return f"{score.label} ({unit})" if unit else score.label


def number(value: Any, name: str = "", like: Any = None) -> str:
    """To the precision that suits the column's unit, or else the size of the value or of `like`."""
    if pd.isna(value):
        return DASH
    if isinstance(value, str):
        return value.replace("_", " ")
    size = abs(value if like is None else like)
    unitless = 2 if size < 10 else 1
    if pd.api.types.is_integer(value):
        unitless = 0
    decimals = {"ms": 0, "%": 1}.get(unit_of(name), unitless)
    return f"{round(float(value), decimals) + 0:.{decimals}f}".replace("-", "−")


def with_interval(row: Mapping[str, Any], value: str, name: str = "") -> str:
    low, high = (number(row[end], name, like=row[value]) for end in ("ci_low", "ci_high"))
    return number(row[value], name) + ("" if low == DASH else f" [{low}, {high}]")


def text(value: Any, otherwise: str = DASH) -> str:
    return otherwise if pd.isna(value) else str(value)


def occasion(row: Mapping[str, Any]) -> str:
    return text(row["timepoint"], f"session {row['session']}")
