"""From a table's text to the values that its columns declare, a whole column at a time.

Arrow's own conversion stops at the first bad cell. Here a bad cell must cost only its own run, and be named by its row.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conditions.columns import Column
from conditions.tables import numerals
from conditions.tables.number_columns import NumberColumns
from conditions.tables.table import UNSAVED_FORMULA, Array, Distinct, Table, to_mask
from conditions.tables.writing import unescaped

# What people and programs write for a missing value, in lower case.
MISSING_TEXTS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")
LONGEST_QUOTED_CELL = 60  # How many characters of a cell a message shows.

# A spreadsheet saves true and false in its own language.
_YES = "1 true t yes y wahr vrai verdadero vero waar verdadeiro sant sann sand tosi prawda pravda igaz истина"
_NO = "0 false f no n falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis ложь"
_YES_OR_NO = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


@dataclass(frozen=True)
class Faults:
    """Holds the rows whose cell in one column gives no value, though it should."""

    table: Table
    column: Column | None  # None for rows that have more cells than the header.
    rows: Array  # Indices into the table.

    def message(self, row: int) -> str:
        """Say what is wrong in one of these rows."""
        line = self.table.lines[row]
        if self.column is None:
            return f"Row {line} has more cells than the header. Remove them, or give their column a heading."
        cells = self.table.columns[self.table.names.index(self.column.name)]
        text = cells[row].as_py().strip()
        place = f"Row {line}, column {self.column.name}"
        if text == UNSAVED_FORMULA:
            return f"{place}: the formula has no saved value. Open the file in a spreadsheet and save it."
        subject = repr(text[:LONGEST_QUOTED_CELL]) if text else "the cell"
        return f"{place}: {subject} {_why_no_value(text, self.column)}."


@dataclass(frozen=True)
class Converted:
    """Holds a table's values, and what was wrong with its cells."""

    # By column: floats for numbers and for yes or no, dictionary arrays for text. An empty or faulty cell is null.
    values: dict[str, pa.Array]
    faults: list[Faults]


def convert(table: Table, columns: Sequence[Column], lenient: bool = False, is_measured: bool = True) -> Converted:
    """Convert the cells of each declared column that the table has.

    With `lenient`, a column that scoring does not use may have gaps, and an optional column that a file leaves
    wholly empty counts as absent. `NumberColumns` explains `is_measured`.
    """
    present = [column for column in columns if column.name in table.names]
    numbers = NumberColumns(table, [column for column in present if column.kind in (int, float)], is_measured)
    values = {}
    faults = []
    for column in present:
        if column.kind is str:
            cells = table.distinct(column.name)
            column_values = _text_values(cells, column)
        elif column.kind is bool:
            cells = table.distinct(column.name)
            column_values = _yes_or_no_values(cells)
        else:
            cells = numbers.cells[column.name]
            column_values = pa.array(numbers.values(column), from_pandas=True)  # This makes NaN null.
        values[column.name] = column_values

        if column_values.null_count:
            is_faulty = to_mask(column_values.is_null()) & ~_is_rightly_empty(table, cells, column, lenient)
            if is_faulty.any():
                faults.append(Faults(table, column, np.flatnonzero(is_faulty)))

    long_rows = _rows_longer_than_header(table)
    if len(long_rows):
        faults.append(Faults(table, None, long_rows))
    return Converted(values, faults)


def _rows_longer_than_header(table: Table) -> Array:
    """Find the rows in which an unquoted decimal comma or a stray delimiter may have shifted every later cell."""
    is_long = np.zeros(len(table), dtype=bool)
    for index in range(table.width, len(table.columns)):
        is_long |= table.filled(index)
    return np.flatnonzero(is_long)


def _is_rightly_empty(table: Table, cells: Distinct, column: Column, lenient: bool) -> Array:
    """Say for each row whether its cell is empty and is allowed to be."""
    is_empty: Array = _is_empty(cells.texts, column)[cells.of_row]
    if column.may_be_empty or (lenient and column.role == "extra"):
        return is_empty
    if lenient and column.role == "used":
        files_that_fill_it = table.sources[~is_empty]
        return ~np.isin(table.sources, files_that_fill_it)
    return np.zeros(len(table), dtype=bool)


def _is_empty(texts: pa.Array, column: Column) -> Array:
    is_free_text = column.kind is str and not column.levels
    if is_free_text:  # Here NA may be somebody's initials.
        return to_mask(pc.equal(texts, ""))
    return to_mask(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_TEXTS)))


def _yes_or_no(text: str) -> bool | None:
    without_zero_decimals = re.sub(r"[.,]0+$", "", text.casefold())
    return _YES_OR_NO.get(without_zero_decimals)


def _yes_or_no_values(cells: Distinct) -> pa.Array:
    meanings = np.array([_yes_or_no(text) for text in cells.texts.to_pylist()], dtype=float)
    return pa.array(meanings[cells.of_row], from_pandas=True)


def _level_meant(text: str, levels: Sequence[str]) -> str | None:
    """Return the level that a text stands for, in any letter case, or None."""
    if text in levels:
        return text
    for level in levels:
        if level.casefold() == unescaped(text).casefold():
            return level
    # Where the two levels are themselves a yes and a no, any other way of saying so will do.
    level_by_meaning = {_YES_OR_NO.get(level.casefold()): level for level in levels}
    if set(level_by_meaning) == {True, False}:
        return level_by_meaning.get(_yes_or_no(text))
    return None


def _text_values(cells: Distinct, column: Column) -> pa.Array:
    texts = cells.texts.to_pylist()
    if column.levels:
        meanings = [_level_meant(text, column.levels) for text in texts]
    else:
        meanings = [None if text in ("", UNSAVED_FORMULA) else unescaped(text) for text in texts]
    return pa.array(meanings, pa.string()).dictionary_encode().take(cells.of_row)


def _why_no_value(text: str, column: Column) -> str:
    """Give the end of a sentence about a cell that was refused."""
    if _is_empty(pa.array([text]), column)[0]:
        return "holds no value"
    if column.kind is bool:
        return "is neither 1 nor 0"
    if column.kind is str:
        return f"is not one of {', '.join(column.levels)}"
    numbers = numerals.possible_numbers(text)
    if not numbers:
        return numerals.why_not_a_number(text)
    if column.minimum is not None and numbers[0] < column.minimum:
        return f"is below {column.minimum:g}"
    if column.kind is int and not all(number.is_integer() for number in numbers):
        return "is not a whole number"
    smaller = min(numbers, key=abs)
    larger = max(numbers, key=abs)
    return (
        f"could be {smaller:g} or {larger:g}; write it without a thousands separator, or with a fourth decimal, as "
        f"{text}0"
    )
