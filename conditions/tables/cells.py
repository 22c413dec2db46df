"""From a table's text to the values that its columns declare, a whole column at a time."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conditions.columns import Column
from conditions.tables import numerals
from conditions.tables.numerals import DOT, all_readings, evident_mark
from conditions.tables.table import UNSAVED_FORMULA, Array, Distinct, Table
from conditions.tables.writing import unescaped

_YES = "1 true t yes y wahr vrai verdadero vero waar verdadeiro sant sann sand tosi prawda pravda igaz истина"
_NO = "0 false f no n falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis ложь"
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")


@dataclass(frozen=True)
class Faults:
    """The cells of one column that have no value, though they should. With no column, rows that are too long."""

    table: Table
    column: Column | None
    rows: Array

    def message(self, row: int) -> str:
        line = self.table.lines[row]
        if self.column is None:
            return f"Row {line} has more cells than the header. Remove them, or give their column a heading."
        text = self.table.columns[self.table.names.index(self.column.name)][row].as_py().strip()
        if text == UNSAVED_FORMULA:
            what = "the formula has no saved value. Open the file in a spreadsheet and save it"
        else:
            what = f"{repr(text[:60]) if text else 'the cell'} {_why(text, self.column)}"
        return f"Row {line}, column {self.column.name}: {what}."


@dataclass(frozen=True)
class Converted:
    # By column: floats for numbers and flags, dictionary arrays for text. An empty or faulty cell is null.
    values: dict[str, pa.Array]
    faults: list[Faults]


def convert(table: Table, columns: Sequence[Column], lenient: bool = False) -> Converted:
    """For each declared column that the table has.

    With `lenient`, a column that scoring does not use may have gaps, and an optional one that a file leaves
    wholly empty counts as absent.
    """
    present = [column for column in columns if column.name in table.names]
    numbers = _Numbers(table, [column for column in present if column.kind in (int, float)])
    values, faults = {}, []
    for column in present:
        cells = numbers.cells[column.name] if column.name in numbers.cells else table.distinct(column.name)
        if column.kind is str:
            values[column.name] = _texts(cells, column)
        else:
            found = _flags(cells) if column.kind is bool else numbers.of(column)
            values[column.name] = pa.array(found, from_pandas=True)
        if not values[column.name].null_count:
            continue
        is_empty = _is_empty(cells.texts, column)[cells.of_row]
        is_excused = is_empty if column.may_be_empty or (lenient and column.role == "extra") else np.False_
        if lenient and column.role == "used" and not column.may_be_empty:
            is_excused = ~np.isin(table.sources, table.sources[~is_empty])
        if len(rows := np.flatnonzero(values[column.name].is_null().to_numpy(zero_copy_only=False) & ~is_excused)):
            faults.append(Faults(table, column, rows))
    if table.width < len(table.columns):
        # An unquoted decimal comma or a stray delimiter shifts every later cell.
        is_long = np.any([table.filled(at) for at in range(table.width, len(table.columns))], axis=0)
        faults += [Faults(table, None, np.flatnonzero(is_long))] if is_long.any() else []
    return Converted(values, faults)


def _is_empty(texts: pa.Array, column: Column) -> Array:
    """In free text, `NA` may be somebody's initials."""
    is_free_text = column.kind is str and not column.levels
    mask = pc.equal(texts, "") if is_free_text else pc.is_in(pc.ascii_lower(texts), pa.array(MISSING))
    is_empty: Array = mask.to_numpy(zero_copy_only=False)
    return is_empty


def _flag(text: str) -> bool | None:
    return _FLAGS.get(re.sub(r"[.,]0+$", "", text.casefold()))


def _flags(cells: Distinct) -> Array:
    flags: Array = np.array([_flag(text) for text in cells.texts.to_pylist()], dtype=float)[cells.of_row]
    return flags


def _level(text: str, levels: Sequence[str]) -> str | None:
    if text in levels:
        return text
    for level in levels:
        if level.casefold() == unescaped(text).casefold():
            return level
    # Where the two levels are themselves a yes and a no, any other way of saying so will do.
    by_flag = {_FLAGS.get(level.casefold()): level for level in levels}
    return by_flag.get(_flag(text)) if set(by_flag) == {True, False} else None


def _texts(cells: Distinct, column: Column) -> pa.Array:
    texts = cells.texts.to_pylist()
    if column.levels:
        meanings = [_level(text, column.levels) for text in texts]
    else:
        meanings = [None if text in ("", UNSAVED_FORMULA) else unescaped(text) for text in texts]
    return pa.array(meanings, pa.string()).dictionary_encode().take(cells.of_row)


class _Numbers:
    """A table's numeric columns. A text such as 1.234 is settled from the rest of its own file."""

    def __init__(self, table: Table, columns: Sequence[Column]) -> None:
        self._table = table
        self.cells = {column.name: table.distinct(column.name) for column in columns}
        # In one call, since each compiles its patterns anew.
        texts = [cells.texts for cells in self.cells.values()]
        found = all_readings(pa.chunked_array(texts, pa.string()).combine_chunks())
        starts = np.cumsum([0, *map(len, texts)])
        self._readings = {name: found[:, starts[at] : starts[at + 1]] for at, name in enumerate(self.cells)}
        self._file_mark = functools.cache(self._evident_in_file)

    def of(self, column: Column) -> Array:
        cells, found = self.cells[column.name], self._readings[column.name]
        if self._table.delimiter == ",":
            has_dot = pc.match_substring(cells.texts, ".").to_numpy(zero_copy_only=False)
            found = np.where(has_dot & ~np.isnan(found[DOT]), found[DOT], found)
        if column.kind is int:
            found = np.where(found == np.floor(found), found, np.nan)
        low, high = np.fmin(*found), np.fmax(*found)
        values: Array = np.where(low == high, low, np.nan)[cells.of_row]
        is_ambiguous = (low < high)[cells.of_row]
        for source in np.unique(self._table.sources[is_ambiguous]):
            own = self._rows_of(source)
            rows = own.start + np.flatnonzero(is_ambiguous[own])
            options, certain = found[:, cells.of_row[rows]], values[own][np.abs(values[own]) > 0]
            if (mark := evident_mark(self._readings[column.name][:, cells.of_row[own]])) is not None:
                values[rows] = options[mark]
            elif len(certain):
                values[rows] = numerals.nearest_in_size(options, certain)
            elif (mark := self._file_mark(source)) is not None:
                values[rows] = options[mark]
        return values if column.minimum is None else np.where(values < column.minimum, np.nan, values)

    def _rows_of(self, source: int) -> slice:
        return slice(*np.searchsorted(self._table.sources, [source, source + 1]))

    def _evident_in_file(self, source: int) -> int | None:
        own = self._rows_of(source)
        return evident_mark(np.hstack([self._readings[name][:, one.of_row[own]] for name, one in self.cells.items()]))


def _why(text: str, column: Column) -> str:
    if _is_empty(pa.array([text]), column)[0]:
        return "holds no value"
    if column.kind is bool:
        return "is neither 1 nor 0"
    if column.kind is str:
        return f"is not one of {', '.join(column.levels)}"
    if not (options := numerals.readings(text)):
        return numerals.why_not_a_number(text)
    if column.minimum is not None and options[0] < column.minimum:
        return f"is below {column.minimum:g}"
    if column.kind is int and not all(option.is_integer() for option in options):
        return "is not a whole number"
    return f"could be {options[0]:g} or {options[-1]:g}; write it without a thousands separator"
