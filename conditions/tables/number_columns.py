"""Choosing between the two readings of a number such as 1.234, from the other cells of its file."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conditions.columns import Column
from conditions.tables.numerals import COMMA, DOT, all_readings, evident_mark, nearest_in_size
from conditions.tables.table import Array, Table, to_mask


class NumberColumns:
    """Reads the numeric columns of a table.

    With `is_measured`, a column's values are taken to be of like size, as reaction times are. The numbers in a list of
    stimuli are not: 1,125 may well stand beside 60.
    """

    def __init__(self, table: Table, columns: Sequence[Column], is_measured: bool) -> None:
        self._table = table
        self._is_measured = is_measured
        self.cells = {column.name: table.distinct(column.name) for column in columns}

        # All the columns are read in one call, since Arrow compiles the patterns anew for each call.
        every_text = pa.chunked_array([cells.texts for cells in self.cells.values()], pa.string())
        every_reading = all_readings(every_text.combine_chunks())
        self._readings: dict[str, Array] = {}  # By column, both readings of each distinct text.
        start = 0
        for name, cells in self.cells.items():
            end = start + len(cells.texts)
            self._readings[name] = every_reading[:, start:end]
            start = end

    def values(self, column: Column) -> Array:
        """Return a column's numbers, with NaN where a cell is empty, is not allowed, or cannot be settled."""
        text_of_row = self.cells[column.name].of_row
        allowed = self._allowed_readings(column)
        smaller = np.fmin(allowed[DOT], allowed[COMMA])  # Where one reading is NaN, both of these are the other.
        larger = np.fmax(allowed[DOT], allowed[COMMA])
        values: Array = np.where(smaller == larger, smaller, np.nan)[text_of_row]
        is_ambiguous = (smaller < larger)[text_of_row]

        for source in np.unique(self._table.sources[is_ambiguous]):
            file_rows = self._rows_of_file(source)
            ambiguous_rows = file_rows.start + np.flatnonzero(is_ambiguous[file_rows])
            both_readings = allowed[:, text_of_row[ambiguous_rows]]
            values[ambiguous_rows] = self._settle(both_readings, column.name, file_rows, values[file_rows])

        if column.minimum is not None:
            values[values < column.minimum] = np.nan
        return values

    def _allowed_readings(self, column: Column) -> Array:
        """Return both readings of each distinct text, without those that the file or the column rules out."""
        allowed = self._readings[column.name]
        if self._table.delimiter == ",":
            # A program that puts commas between cells writes decimal dots.
            has_dot = to_mask(pc.match_substring(self.cells[column.name].texts, "."))
            allowed = np.where(has_dot & ~np.isnan(allowed[DOT]), allowed[DOT], allowed)
        if column.kind is int:
            allowed = np.where(allowed == np.floor(allowed), allowed, np.nan)
        return allowed

    def _settle(self, both_readings: Array, name: str, file_rows: slice, file_values: Array) -> Array:
        """Choose a reading for the ambiguous cells of one column in one file, or give NaN.

        The best evidence is the decimal mark of the column's other cells, then their size if they were measured, and
        then the decimal mark of the file's other columns.
        """
        mark = self._evident_mark([name], file_rows)
        if mark is None:
            certain_values = file_values[np.abs(file_values) > 0]  # Neither NaN nor zero has a size.
            if self._is_measured and len(certain_values):
                return nearest_in_size(both_readings, certain_values)
            mark = self._evident_mark(list(self.cells), file_rows)
        if mark is None:
            return np.full(both_readings.shape[1], np.nan)
        chosen: Array = both_readings[mark]
        return chosen

    def _evident_mark(self, names: Sequence[str], rows: slice) -> int | None:
        by_column = [self._readings[name][:, self.cells[name].of_row[rows]] for name in names]
        return evident_mark(np.hstack(by_column))

    def _rows_of_file(self, source: int) -> slice:
        """Find a file's rows. A table holds its files one after another, in order."""
        start, end = np.searchsorted(self._table.sources, [source, source + 1])
        return slice(start, end)
