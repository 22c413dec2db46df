"""The exact text of the rows in trials.csv and events.csv."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conditions.columns import OTHER_DECIMALS, Column, columns_of
from conditions.errors import TaskMistake
from conditions.tables.writing import csv_line, spreadsheet_safe

# Two decimals of a millisecond, never three: many locales would take 812.345 for 812345.
DECIMALS = {"ms": 2, "s": 6}


def header(columns: Iterable[Column]) -> bytes:
    return csv_line(column.name for column in columns).encode("utf-8")


def line(values: Mapping[str, object], columns: Iterable[Column]) -> bytes:
    return csv_line([_cell(values.get(column.name), column) for column in columns]).encode("utf-8")


def _cell(value: Any, column: Column) -> str:
    if value is None:
        return ""
    if column.kind is str:
        return spreadsheet_safe(" ".join(str(value).split()))
    try:
        text = f"{value:.{_decimals(column)}f}" if _has_decimals(column) else f"{value:d}"
    except (TypeError, ValueError):
        raise TaskMistake(f"The column {column.name} is of type {column.kind.__name__}, not {value!r}.") from None
    return text if math.isfinite(value) else ""


def check_row(row: object) -> None:
    """Refuse a row that breaks what its columns declare, and so could not be read back."""
    for column in columns_of(type(row)):
        value, name = getattr(row, column.name), f"The column {column.name}"
        if not (text := _cell(value, column)):
            if not column.may_be_empty:
                raise TaskMistake(f"{name} was given no value. To allow that, add `| None` to its type.")
        elif column.kind is str and isinstance(value, tuple | list | set | dict):
            raise TaskMistake(f"{name} is text, not {value!r}. Join a sequence, as with '|'.join(items).")
        elif column.kind is bool and value not in (0, 1):
            raise TaskMistake(f"{name} is of type bool, not {value!r}.")
        elif column.minimum is not None and value < column.minimum:
            raise TaskMistake(f"{name} has the minimum {column.minimum:g}, and was given {value}.")
        elif column.levels and str(value) not in column.levels:
            raise TaskMistake(f"{name} was given '{text}', and its levels are {', '.join(column.levels)}.")


def _has_decimals(column: Column) -> bool:
    return column.kind is float and not column.whole


def _decimals(column: Column) -> int:
    return DECIMALS.get(column.unit, OTHER_DECIMALS)


def is_as_written(data: bytes, columns: Sequence[Column]) -> bool:
    """A spreadsheet that saves a file again changes its line ends, and drops trailing zeros."""
    if not data.startswith(header(columns)) or b"\r" in data:
        return False
    exact = {one.name: re.compile(rf"(-?\d+\.\d{{{_decimals(one)}}})?") for one in columns if _has_decimals(one)}
    rows = csv.DictReader(io.StringIO(data.decode("utf-8", "replace")))
    return all(pattern.fullmatch(row[name] or "") for row in rows for name, pattern in exact.items())
