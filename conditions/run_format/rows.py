"""The exact text of the rows in trials.csv and events.csv."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from conditions.columns import Column
from conditions.tables.writing import csv_line, spreadsheet_safe

# Two decimals of a millisecond, never three: many locales would take 812.345 for 812345.
DECIMALS = {"ms": 2, "s": 6}
OTHER_DECIMALS = 6


def header(columns: Iterable[Column]) -> bytes:
    return csv_line(column.name for column in columns).encode("utf-8")


def line(values: Mapping[str, object], columns: Iterable[Column]) -> bytes:
    return csv_line([_cell(values[column.name], column) for column in columns]).encode("utf-8")


def _cell(value: object, column: Column) -> str:
    if value is None:
        return ""
    if column.kind is str:
        return spreadsheet_safe(" ".join(str(value).split()))
    return f"{value:.{_decimals(column)}f}" if column.kind is float else f"{value:d}"


def _decimals(column: Column) -> int:
    return DECIMALS.get(column.unit, OTHER_DECIMALS)


def is_as_written(data: bytes, columns: Sequence[Column]) -> bool:
    """A spreadsheet that saves a file again changes its line ends, and drops trailing zeros."""
    if not data.startswith(header(columns)) or b"\r" in data:
        return False
    exact = {one.name: re.compile(rf"(-?\d+\.\d{{{_decimals(one)}}})?") for one in columns if one.kind is float}
    rows = csv.DictReader(io.StringIO(data.decode("utf-8", "replace")))
    return all(pattern.fullmatch(row[name] or "") for row in rows for name, pattern in exact.items())
