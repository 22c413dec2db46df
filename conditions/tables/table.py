"""A table of text, held by column. Every kind of file becomes one of these before anything is checked."""

import functools
import itertools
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
SUMMARY_LABEL = re.compile(r"(grand )?(total|sum|mean|average|summe|gesamt|mittelwert):?", re.IGNORECASE)
_MOST_CELLS_PAST_THE_HEADER = 20


@functools.lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """The form in which headings are compared."""
    return re.sub(r"[\s\-_]+", "_", heading.replace("\ufeff", "").strip().casefold())


def unused_name(name: str, taken: Collection[str]) -> str:
    """Such as score_2, where there is already a score."""
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(one for one in names if one not in taken)


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct texts, and which of them each row has. Rules need then look at each text once."""

    texts: pa.Array
    of_row: Array


@dataclass(frozen=True, kw_only=True)
class Table:
    headings: Sequence[str]  # As they were written.
    columns: Sequence[pa.Array]
    lines: Array  # Each row's number, as a spreadsheet would show it.
    sources: Array  # Each row's file, where the rows of several files are held together.
    delimiter: str = ","  # With a comma, and in a workbook, a dot in a number is the decimal mark.

    @classmethod
    def from_rows(
        cls, headings: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], source: int = 0, delimiter: str = ","
    ) -> "Table":
        """From numbered rows of any length. Cells past the header get columns with no heading."""
        numbered, most = [], len(headings) + _MOST_CELLS_PAST_THE_HEADER
        for line, cells in rows:
            if any(cell.strip() for cell in cells):
                numbered.append((line, [*cells[:most], "".join(cells[most:])] if len(cells) > most else cells))
        width = max([len(headings), *(len(cells) for _, cells in numbered)])
        columns = [[cells[at] if at < len(cells) else "" for _, cells in numbered] for at in range(width)]
        return cls(
            headings=[*headings, *[""] * (width - len(headings))],
            columns=[pa.array(cells, pa.string()) for cells in columns],
            lines=np.array([line for line, _ in numbered], dtype=np.int32),
            sources=np.full(len(numbered), source, dtype=np.int32),
            delimiter=delimiter,
        )

    def __len__(self) -> int:
        return len(self.lines)

    @functools.cached_property
    def names(self) -> list[str]:
        return [plain(heading) for heading in self.headings]

    @property
    def width(self) -> int:
        """The number of columns, without unnamed ones at the end."""
        return max((at + 1 for at, name in enumerate(self.names) if name), default=0)

    def distinct(self, column: str | int) -> Distinct:
        cells = self.columns[self.names.index(column) if isinstance(column, str) else column].dictionary_encode()
        return Distinct(pc.utf8_trim_whitespace(cells.dictionary), cells.indices.to_numpy())

    def texts(self, column: str | int) -> list[str]:
        cells = self.columns[self.names.index(column) if isinstance(column, str) else column]
        texts: list[str] = pc.utf8_trim_whitespace(cells).to_pylist()
        return texts

    def first_texts(self, rows: Array, from_column: int = 0) -> Array:
        """The first cell that is not empty in each of these rows."""
        found, waiting = np.full(len(rows), "", dtype=object), np.arange(len(rows))
        for cells in self.columns[from_column:]:
            if not len(waiting):
                break
            found[waiting] = pc.utf8_trim_whitespace(cells.take(rows[waiting])).to_pylist()
            waiting = waiting[found[waiting] == ""]
        return found

    def filled(self, column: int) -> Array:
        mask: Array = pc.not_equal(pc.utf8_trim_whitespace(self.columns[column]), "").to_numpy(zero_copy_only=False)
        return mask

    def where(self, kept: Array) -> "Table":
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = [cells.filter(mask) for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[kept], sources=self.sources[kept])

    def without_blank_rows(self) -> "Table":
        kept = self.filled(0)
        doubtful = np.flatnonzero(~kept)
        kept[doubtful] = self.first_texts(doubtful) != ""
        return self.where(kept)
