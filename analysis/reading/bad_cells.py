"""The states that a row can be in after the check, and the record of the cells that put it there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from conditions.tables.table import Array

# A row's state. Where several apply, the row has the highest.
SOUND = 0
FAULTY = 1  # It has a bad cell, which keeps its run out.
UNOWNED = 2  # It cannot even say which run it belongs to.
NAMELESS = 3  # It says that it has no ID, as R's NA does.

MAX_MESSAGES_PER_FILE = 20  # For each kind of fault.


@dataclass(frozen=True)
class BadCell:
    """Describes a cell that keeps its run out. It is reported once we know whether another file has that run."""

    source: int
    line: int
    message: str


def rows_by_source(rows: Array, source_of_row: Array) -> Iterator[tuple[int, Array]]:
    """Group some row indices by file, and yield each file's index with its rows."""
    if not len(rows):
        return
    in_file_order = rows[np.argsort(source_of_row[rows], kind="stable")]
    sources, starts = np.unique(source_of_row[in_file_order], return_index=True)
    yield from zip(sources.tolist(), np.split(in_file_order, starts[1:]), strict=True)


def first_bad_cells(
    rows: Array, source_of_row: Array, line_of_row: Array, message_for: Callable[[int], str]
) -> list[BadCell]:
    """Describe the first few of these rows in each file, and say in the last message how many more there are."""
    bad_cells = []
    for source, file_rows in rows_by_source(rows, source_of_row):
        for row in file_rows[:MAX_MESSAGES_PER_FILE]:
            bad_cells.append(BadCell(source, int(line_of_row[row]), message_for(row)))
        n_more = len(file_rows) - MAX_MESSAGES_PER_FILE
        if n_more > 0:
            last = bad_cells[-1]
            bad_cells[-1] = replace(last, message=f"{last.message} {n_more} later row(s) have such a fault too.")
    return bad_cells
