"""Numbers and tables as the report shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from conditions.columns import unit_of

DASH = "–"


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # These come first, and are set flush left.


def number(value: Any, name: str = "") -> str:
    """To the precision that suits the column's unit or the value's size."""
    if pd.isna(value):
        return DASH
    if isinstance(value, str):
        return value.replace("_", " ")
    decimals = {"ms": 0, "%": 1}.get(unit_of(name), 0 if isinstance(value, int) else 2 if abs(value) < 10 else 1)
    return f"{round(float(value), decimals) + 0:.{decimals}f}".replace("-", "−")


def with_interval(row: Mapping[str, Any], value: str, name: str = "") -> str:
    ends = "" if pd.isna(row["ci_low"]) else f" [{number(row['ci_low'], name)}, {number(row['ci_high'], name)}]"
    return number(row[value], name) + ends


def text(value: Any, otherwise: str = DASH) -> str:
    return otherwise if pd.isna(value) else str(value)


def occasion(row: Mapping[str, Any]) -> str:
    return text(row["timepoint"], f"session {row['session']}")
