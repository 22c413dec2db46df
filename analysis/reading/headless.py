"""Tables that have no row of headings, and so get theirs from a map."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from conditions.errors import NumboothError
from conditions.tables.numerals import possible_numbers
from conditions.tables.table import Table

NO_HEADINGS = (
    "Its first row holds numbers, so its headings are missing. Name its columns, from left to right, in a map for "
    '--map: headings = ["participant", "response", ...].'
)


def is_a_row_of_data(headings: Sequence[str]) -> bool:
    """Say whether what was taken for a table's header is its first row, as a number among its cells shows."""
    cells = [heading.strip() for heading in headings if heading.strip()]
    return len(cells) > 1 and any(possible_numbers(cell) for cell in cells)


def with_headings(table: Table, headings: Sequence[str], first_line: int, source: int) -> Table:
    """Put what was taken for a table's header back as its first row, under these headings."""
    if table.width > len(headings) or len(table.headings) < len(headings):
        raise NumboothError(f"Its first row has {table.width} cells, and the map's headings name {len(headings)}.")
    columns = []
    for first_cell, cells in zip(table.headings, table.columns, strict=True):
        columns.append(pa.array([first_cell, *cells.to_pylist()], pa.string()))
    return replace(
        table,
        headings=[*headings, *[""] * (len(columns) - len(headings))],
        columns=columns,
        lines=np.array([first_line, *table.lines], dtype=np.int32),
        sources=np.full(len(table) + 1, source, dtype=np.int32),
    )
