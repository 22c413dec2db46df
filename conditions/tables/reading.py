"""Reading one table whole or not at all: a conditions file, or a run's own rows."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError, notify
from conditions.tables import workbooks
from conditions.tables.cells import convert
from conditions.tables.decoding import decode, read_unzipped
from conditions.tables.parsing import parse_irregular, parse_regular
from conditions.tables.splitting import Expected, Piece, pieces_of
from conditions.tables.table import Table

R = TypeVar("R")


def read_conditions(path: Path, row_type: type[R]) -> dict[int, R]:
    """Read a conditions file, for a task that uses it in its own way.

    The file may be text with commas, semicolons or tabs, or a workbook. Headings match in any letter case. Columns
    that `row_type` does not declare are not saved, and the operator is told their names.

    Args:
        path: The file. In a task whose `Task` has `takes_conditions=True`, this is `run.conditions`.
        row_type: A dataclass whose fields are made with `column`. The file needs a column for each of them. A cell
            may be empty only where its field's type has `| None`.

    Returns:
        One `row_type` for each row, in the file's order, by the row number that a spreadsheet shows.

    Raises:
        NumboothError: If the file cannot be read, lacks a column or has no rows, or a cell does not fit its field.

    Example:
        @dataclass(frozen=True, kw_only=True)
        class Item:
            digit: int = column("The digit shown.", "needed")

        items = list(read_conditions(run.conditions, Item).values())
    """
    expected = expected_headings(columns_of(row_type))
    tables = read_tables(path, expected)
    with naming_the_file(path):
        rows = rows_of(tables, row_type)
        if not rows:
            raise NumboothError("It has a header but no rows.")
    unused = _unused_headings(tables, expected)
    if unused:
        notify(f"The task does not use these columns of {path.name}, and they are not saved: {', '.join(unused)}.")
    return rows


def _unused_headings(tables: Sequence[Table], expected: Expected) -> list[str]:
    unused = []
    for table in tables:
        for index, name in enumerate(table.names):
            if name not in expected and table.filled(index).any():
                unused.append(table.headings[index].strip() or f"column {index + 1}")
    return list(dict.fromkeys(unused))


def expected_headings(columns: Sequence[Column]) -> Expected:
    """List the names to look for in a header, with those of the needed columns first."""
    needed = [column.name for column in columns if column.role == "needed"]
    others = [column.name for column in columns if column.role != "needed"]
    return (*needed, *others)


@contextlib.contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Put a file's name in front of any refusal that is raised inside the block."""
    try:
        yield
    except NumboothError as error:
        raise NumboothError(f"{path} cannot be used. {error}") from None


def read_tables(path: Path, expected: Expected) -> list[Table]:
    """Read a text file or a workbook, and return a table for each header in it."""
    data = read_unzipped(path)
    with naming_the_file(path):
        if workbooks.is_workbook(data):
            return workbooks.tables_of(data, expected)
        text, _ = decode(data)
        return [table_of(piece) for piece in pieces_of(text.rstrip("\0"), expected)]


def table_of(piece: Piece) -> Table:
    """Split a piece of a CSV file into its cells."""
    table = parse_regular([piece])
    return parse_irregular(piece) if table is None else table


def refuse_doubled_columns(names: Sequence[str], expected: Collection[str]) -> None:
    """Refuse a table that has two columns of one of the expected names."""
    for name in names:
        if name and name in expected and names.count(name) > 1:
            raise NumboothError(f"It has two columns called '{name}'. Rename or remove one.")


def checked_values(
    table: Table, columns: Sequence[Column], required: Sequence[Column], is_measured: bool = True
) -> dict[str, list[Any]]:
    """Return the values of each declared column that the table has, with None for an empty cell.

    A table that lacks a required column is refused, and so is one with a bad cell, of which the first is named.
    `NumberColumns` explains `is_measured`.
    """
    missing = [column.name for column in required if column.name not in table.names]
    if missing:
        raise NumboothError(f"It lacks the column(s) {', '.join(missing)}.")
    refuse_doubled_columns(table.names, expected_headings(columns))
    converted = convert(table, columns, is_measured=is_measured)
    if converted.faults:
        earliest = min(converted.faults, key=lambda faults: faults.rows[0])
        raise NumboothError(earliest.message(earliest.rows[0]))

    values = {}
    for column in columns:
        if column.name in converted.values:
            cells = converted.values[column.name].to_pylist()
            values[column.name] = [None if cell is None else column.kind(cell) for cell in cells]
    return values


def values_by_line(table: Table, values_by_column: Mapping[str, Sequence[Any]]) -> dict[int, dict[str, Any]]:
    """Turn some columns of a table into rows: for each row's number, its values by column."""
    rows = {}
    for index, line in enumerate(table.lines.tolist()):
        rows[line] = {name: values[index] for name, values in values_by_column.items()}
    return rows


def rows_of(tables: Sequence[Table], row_type: type[R]) -> dict[int, R]:
    """Return every row as an instance of its dataclass, by its number."""
    columns = columns_of(row_type)
    required = [column for column in columns if column.since == 1]  # Older files lack the columns of later formats.
    rows = {}
    for table in tables:
        values = checked_values(table, columns, required)
        for line, fields in values_by_line(table, values).items():
            rows[line] = row_type(**fields)
    return rows
