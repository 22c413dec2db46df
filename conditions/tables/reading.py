"""Reading one table whole or not at all: a conditions file, or a run's own rows."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError, notify
from conditions.tables import workbooks
from conditions.tables.cells import convert
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.splitting import Expected, Piece, pieces_of, split, split_together
from conditions.tables.table import Table

R = TypeVar("R")


def names_of(columns: Sequence[Column]) -> Expected:
    return tuple(column.name for column in sorted(columns, key=lambda column: column.role != "needed"))


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except NumboothError as error:
        raise NumboothError(f"{path} cannot be used. {error}") from None


def table_of(piece: Piece) -> Table:
    table = split_together([piece])
    return split(piece) if table is None else table


def read_tables(path: Path, expected: Expected) -> list[Table]:
    """One for each header in the file."""
    data = read_bytes(path)
    with naming(path):
        if workbooks.is_workbook(data):
            return workbooks.tables_of(data, expected)
        return [table_of(piece) for piece in pieces_of(decode(data)[0].rstrip("\0"), expected)]


def refuse_doubles(names: Sequence[str], expected: Collection[str]) -> None:
    if twice := next((name for name in names if name in expected and names.count(name) > 1), None):
        raise NumboothError(f"It has two columns called '{twice}'. Rename or remove one.")


def values_of(table: Table, columns: Sequence[Column], required: Sequence[Column]) -> dict[str, list[Any]]:
    """The values of each column that the table has, or a refusal that names the first bad cell."""
    if missing := [column.name for column in required if column.name not in table.names]:
        raise NumboothError(f"It lacks the column(s) {', '.join(missing)}.")
    refuse_doubles(table.names, names_of(columns))
    converted = convert(table, columns)
    if converted.faults:
        first = min(converted.faults, key=lambda faults: faults.rows[0])
        raise NumboothError(first.message(first.rows[0]))
    return {
        column.name: [None if value is None else column.kind(value) for value in values.to_pylist()]
        for column in columns
        if (values := converted.values.get(column.name)) is not None
    }


def rows_of(tables: Sequence[Table], row_type: type[R]) -> dict[int, R]:
    """Every row as an instance of its dataclass, by its number."""
    rows, columns = {}, columns_of(row_type)
    for table in tables:
        values = values_of(table, columns, required=[column for column in columns if column.since == 1])
        for line, *cells in zip(table.lines.tolist(), *values.values(), strict=True):
            rows[line] = row_type(**dict(zip(values, cells, strict=True)))
    return rows


def read_conditions(path: Path, row_type: type[R]) -> dict[int, R]:
    """A conditions file's rows by their row number."""
    expected = names_of(columns_of(row_type))
    tables = read_tables(path, expected)
    with naming(path):
        if not (rows := rows_of(tables, row_type)):
            raise NumboothError("It has a header but no rows.")
    unused = {
        table.headings[at].strip() or f"column {at + 1}": None
        for table in tables
        for at, name in enumerate(table.names)
        if name not in expected and table.filled(at).any()
    }
    if unused:
        notify(f"The task does not use these columns of {path.name}, and they are not saved: {', '.join(unused)}.")
    return rows
