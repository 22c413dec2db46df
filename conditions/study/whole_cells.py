"""A conditions file that gives each trial whole in one cell, such as `7 × 8 = 54`, in place of the task's columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from conditions.columns import Column
from conditions.errors import NumboothError, in_words
from conditions.tables.table import Table

CellReader = Callable[[str], Mapping[str, str] | None]


def with_cells_taken_apart(table: Table, task_columns: Sequence[Column], read_cell: CellReader) -> Table:
    """Add the task's columns to a table that has whole trials in their place. Any other table is returned as it is."""
    needed = [column.name for column in task_columns if column.role == "needed"]
    if all(name in table.names for name in needed):
        return table
    with_trials = [index for index in range(table.width) if _is_mostly_readable(table.texts(index), read_cell)]
    if not with_trials:
        return table
    if len(with_trials) > 1:
        headings = in_words(table.headings[index] for index in with_trials)
        raise NumboothError(f"Each of {headings} could be the problem. Give the columns {in_words(needed)} too.")

    (index,) = with_trials
    rows = []
    for line, text in zip(table.lines, table.texts(index), strict=True):
        cells = read_cell(text)
        if not cells:
            raise NumboothError(f"Row {line}, column {table.headings[index]}: '{text}' is not written like the others.")
        rows.append(cells)

    # The file's own columns of those names are carried along under other names.
    own_headings = []
    for heading, name in zip(table.headings, table.names, strict=True):
        own_headings.append(f"lab_{name}" if name in needed else heading)
    new_columns = [pa.array([cells[name] for cells in rows], pa.string()) for name in needed]
    return replace(table, headings=[*needed, *own_headings], columns=[*new_columns, *table.columns])


def _is_mostly_readable(texts: Sequence[str], read_cell: CellReader) -> bool:
    return sum(read_cell(text) is not None for text in texts) > len(texts) / 2
