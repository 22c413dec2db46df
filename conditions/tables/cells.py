"""From a table's text to the values that its columns declare, with a fault for each cell that has none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes
from conditions.tables.numerals import evident_mark, parse_numbers
from conditions.tables.splitting import Table, parse_table
from conditions.tables.writing import FORMULA_START

R = TypeVar("R")

_YES = "1 true t yes y wahr vrai verdadero vero waar verdadeiro sant sann sand tosi prawda pravda igaz истина"
_NO = "0 false f no n falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis ложь"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}


@dataclass(frozen=True)
class Fault:
    index: int  # Into the table's rows.
    column: Column
    message: str


def convert(table: Table, columns: Sequence[Column]) -> tuple[dict[str, list[Any]], list[Fault]]:
    """Values for each declared column that the table has. An empty or faulty cell becomes None."""
    present = {column: table.header.index(column.name) for column in columns if column.name in table.header}
    texts = {column: [row[at] if at < len(row) else "" for row in table.rows] for column, at in present.items()}
    numeric = {cell for column in present if column.kind in (int, float) for cell in texts[column]}
    file_mark = evident_mark(numeric)
    values: dict[str, list[Any]] = {}
    faults = []
    for column, cells in texts.items():
        meanings = _meanings(column, set(cells), table.dot_decimal, file_mark)
        values[column.name] = converted = [meanings[cell] for cell in cells]
        for index, value in enumerate(converted):
            if isinstance(value, ValueError):
                converted[index] = None
                shown = repr(cells[index][:60]) if cells[index] else "the cell"
                where = f"Row {table.lines[index]}, column {column.name}"
                faults.append(Fault(index, column, f"{where}: {shown} {value}."))
    # An unquoted decimal comma or a stray delimiter shifts every later cell.
    width = table.width
    vital = min(columns, key=lambda column: column.role != "needed")
    for index, row in enumerate(table.rows):
        if any(row[width:]):
            faults.append(Fault(index, vital, f"Row {table.lines[index]} has more cells than the header."))
    return values, sorted(faults, key=lambda fault: fault.index)


def _meanings(column: Column, cells: set[str], dot_decimal: bool, file_mark: str | None) -> dict[str, Any]:
    free_text = column.kind is str and not column.levels
    empty = {cell for cell in cells if not cell or (not free_text and cell.casefold() in _MISSING)}
    meanings: dict[str, Any] = dict.fromkeys(empty, None if column.may_be_empty else ValueError("holds no value"))
    cells = cells - empty
    if column.kind in (int, float):
        for cell, number in parse_numbers(cells, column.kind is int, dot_decimal, file_mark).items():
            if not isinstance(number, ValueError) and column.minimum is not None and number < column.minimum:
                number = ValueError(f"is below {column.minimum:g}")
            meanings[cell] = number if isinstance(number, ValueError) else column.kind(number)
        return meanings
    return meanings | {cell: _word(column, cell) for cell in cells}


def _word(column: Column, cell: str) -> object:
    flag = _FLAGS.get(re.sub(r"[.,]0+$", "", cell.casefold()))
    if column.kind is bool:
        return ValueError("is neither 1 nor 0") if flag is None else flag
    if not column.levels:
        return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_START) else cell
    for level in column.levels:
        if level.casefold() == cell.casefold():
            return level
    # Where the two levels are themselves a yes and a no, any other way of saying so will do.
    by_flag = {_FLAGS.get(level.casefold()): level for level in column.levels}
    if flag is not None and set(by_flag) == {True, False}:
        return by_flag[flag]
    return ValueError(f"is not one of {', '.join(column.levels)}")


def rows_of(table: Table, row_type: type[R], name: str) -> list[R]:
    """Every row as an instance of its dataclass, or a refusal that names the first bad cell."""
    columns = columns_of(row_type)
    missing = [column.name for column in columns if column.name not in table.header]
    if missing:
        raise NumboothError(f"{name} lacks the column(s) {', '.join(missing)}.")
    values, faults = convert(table, columns)
    if faults:
        raise NumboothError(f"{name} cannot be used. {faults[0].message}")
    return [row_type(**dict(zip(values, row, strict=True))) for row in zip(*values.values(), strict=True)]


def read_conditions(path: Path, row_type: type[R]) -> dict[int, R]:
    """A conditions file's rows by their row number."""
    table = parse_table(read_bytes(path), str(path), [column.name for column in columns_of(row_type)])
    rows = rows_of(table, row_type, str(path))
    if not rows:
        raise NumboothError(f"{path} has a header but no rows.")
    return dict(zip(table.lines, rows, strict=True))
