"""A table of text, held by column. Every kind of file becomes a `Table` before anything is checked."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array = NDArray[Any]
# Stands in a workbook's cell that has a formula but not its result.
UNSAVED_FORMULA = "(a formula with no saved value)"
# How a row of totals begins, which someone added in a spreadsheet.
SUMMARY_LABEL = re.compile(r"(grand )?(total|sum|mean|average|summe|gesamt|mittelwert):?", re.IGNORECASE)
_MOST_CELLS_PAST_THE_HEADER = 20


@functools.lru_cache(maxsize=4096)
def plain_name(heading: str) -> str:
    """Return the form in which headings are compared, so that `RT ms` and `rt-ms` are both `rt_ms`."""
    without_byte_order_mark = heading.replace("\ufeff", "")
    return re.sub(r"[\s\-_]+", "_", without_byte_order_mark.strip().casefold())


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number added if it is taken: `score_2` where there is already a `score`."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def to_mask(flags: pa.Array) -> Array:
    """Turn an Arrow array of true and false into a NumPy array."""
    mask: Array = flags.to_numpy(zero_copy_only=False)
    return mask


@dataclass(frozen=True)
class Distinct:
    """Holds a column as its distinct texts, so that a rule looks at each text once and not at every row.

    Given an array with one result for each text, `results[distinct.of_row]` has one for each row.
    """

    texts: pa.Array  # Without the spaces around them.
    of_row: Array  # For each row, the index of its text.


@dataclass(frozen=True, kw_only=True)
class Table:
    """Holds the cells under one header as text. The rows may come from several files."""

    headings: Sequence[str]  # As they were written.
    columns: Sequence[pa.Array]
    lines: Array  # Each row's number, as a spreadsheet would show it.
    sources: Array  # Each row's file, as an index into the list of files that are read together.
    delimiter: str = ","  # With a comma, and in a workbook, a dot in a number is the decimal mark.

    @classmethod
    def from_rows(
        cls, headings: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], source: int = 0, delimiter: str = ","
    ) -> "Table":
        """Make a table from pairs of a row's number and its cells, leaving out blank rows.

        Rows may have any length. Cells past the header get columns with no heading.
        """
        most_cells = len(headings) + _MOST_CELLS_PAST_THE_HEADER
        lines = []
        kept_rows = []
        for line, cells in rows:
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) > most_cells:
                # One very long row must not make every row that long.
                cells = [*cells[:most_cells], "".join(cells[most_cells:])]
            lines.append(line)
            kept_rows.append(cells)

        width = max([len(headings), *map(len, kept_rows)])
        columns = []
        for index in range(width):
            texts = [cells[index] if index < len(cells) else "" for cells in kept_rows]
            columns.append(pa.array(texts, pa.string()))
        return cls(
            headings=list(headings) + [""] * (width - len(headings)),
            columns=columns,
            lines=np.array(lines, dtype=np.int32),
            sources=np.full(len(lines), source, dtype=np.int32),
            delimiter=delimiter,
        )

    def __len__(self) -> int:
        return len(self.lines)

    @functools.cached_property
    def names(self) -> list[str]:
        """List the headings in the form in which they are compared."""
        return [plain_name(heading) for heading in self.headings]

    @property
    def width(self) -> int:
        """Count the columns, without those at the end that have no heading."""
        return max((number for number, name in enumerate(self.names, 1) if name), default=0)

    def distinct(self, column: str | int) -> Distinct:
        """Return a column, given by its name or index, as its distinct texts."""
        encoded = self._cells(column).dictionary_encode()
        return Distinct(pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy())

    def texts(self, column: str | int) -> list[str]:
        """List the cells of a column, given by its name or index, without the spaces around them."""
        texts: list[str] = pc.utf8_trim_whitespace(self._cells(column)).to_pylist()
        return texts

    def first_texts(self, rows: Array) -> Array:
        """Return the first cell that is not empty in each of these rows, or "" for a blank row."""
        texts = np.full(len(rows), "", dtype=object)
        for cells in self.columns:
            is_still_empty = texts == ""
            if not is_still_empty.any():
                break
            texts[is_still_empty] = pc.utf8_trim_whitespace(cells.take(rows[is_still_empty])).to_pylist()
        return texts

    def filled(self, column: int) -> Array:
        """Say for each row whether its cell in this column holds more than spaces."""
        return to_mask(pc.not_equal(pc.utf8_trim_whitespace(self.columns[column]), ""))

    def where(self, is_kept: Array) -> "Table":
        """Return a table of some of the rows, given a yes or no for each."""
        if is_kept.all():
            return self
        mask = pa.array(is_kept)
        columns = [cells.filter(mask) for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[is_kept], sources=self.sources[is_kept])

    def without_blank_rows(self) -> "Table":
        """Return the table without the rows in which every cell is empty."""
        is_kept = self.filled(0)
        may_be_blank = np.flatnonzero(~is_kept)
        is_kept[may_be_blank] = self.first_texts(may_be_blank) != ""
        return self.where(is_kept)

    def _cells(self, column: str | int) -> pa.Array:
        index = self.names.index(column) if isinstance(column, str) else column
        return self.columns[index]
