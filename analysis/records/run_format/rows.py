"""The exact text of the rows in trials.csv and events.csv."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from conditions.columns import OTHER_DECIMALS, Column, columns_of
from conditions.errors import TaskMistake
from conditions.tables.writing import csv_line, spreadsheet_safe

# By unit. Two decimals of a millisecond, never three: many locales would take 812.345 for 812345.
DECIMALS = {"ms": 2, "s": 6}


def header_line(columns: Iterable[Column]) -> bytes:
    """Return the first line of a file with these columns, with its line end."""
    return csv_line(column.name for column in columns).encode("utf-8")


def row_line(values: Mapping[str, object], columns: Iterable[Column]) -> bytes:
    """Return one row's line, with its line end. A column that has no value gets an empty cell."""
    cells = [cell_text(values.get(column.name), column) for column in columns]
    return csv_line(cells).encode("utf-8")


def cell_text(value: Any, column: Column) -> str:
    """Return what is written for one value."""
    if value is None:
        return ""
    if column.kind is str:
        on_one_line = " ".join(str(value).split())
        return spreadsheet_safe(on_one_line)
    number_format = f".{_decimals(column)}f" if column.kind is float else "d"
    if column.whole and isinstance(value, Real) and value % 1 == 0:
        number_format = "d"
        value = round(value)
    try:
        text = format(value, number_format)
    except (TypeError, ValueError):
        raise TaskMistake(f"The column {column.name} is of type {column.kind.__name__}, not {value!r}.") from None
    return text if math.isfinite(value) else ""


def _has_decimals(column: Column) -> bool:
    return column.kind is float and not column.whole


def _decimals(column: Column) -> int:
    return DECIMALS.get(column.unit, OTHER_DECIMALS)


def check_row(row: object) -> None:
    """Refuse a row that breaks what its columns declare, and so could not be read back."""
    for column in columns_of(type(row)):
        _check_value(getattr(row, column.name), column)


def _check_value(value: Any, column: Column) -> None:
    text = cell_text(value, column)
    the_column = f"The column {column.name}"
    if not text:
        if column.may_be_empty:
            return
        raise TaskMistake(f"{the_column} was given no value. To allow that, add `| None` to its type.")
    if column.kind is str and isinstance(value, tuple | list | set | dict):
        raise TaskMistake(f"{the_column} is text, not {value!r}. Join a sequence, as with '|'.join(items).")
    if column.kind is bool and value not in (0, 1):
        raise TaskMistake(f"{the_column} is of type bool, not {value!r}.")
    if column.minimum is not None and value < column.minimum:
        raise TaskMistake(f"{the_column} has the minimum {column.minimum:g}, and was given {value}.")
    if column.levels and str(value) not in column.levels:
        raise TaskMistake(f"{the_column} was given '{text}', and its levels are {', '.join(column.levels)}.")


def is_as_written(data: bytes, columns: Sequence[Column]) -> bool:
    """Say whether a file still has the exact form in which we wrote it.

    A spreadsheet that saves a file again changes its line ends, and drops trailing zeros.
    """
    if not data.startswith(header_line(columns)) or b"\r" in data:
        return False
    patterns = {}
    for column in columns:
        if _has_decimals(column):
            patterns[column.name] = re.compile(rf"-?\d+\.\d{{{_decimals(column)}}}")
    for row in csv.DictReader(io.StringIO(data.decode("utf-8", "replace"))):
        for name, pattern in patterns.items():
            if row[name] and not pattern.fullmatch(row[name]):
                return False
    return True
