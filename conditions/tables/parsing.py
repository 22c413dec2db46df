"""From pieces of a CSV file to tables of cells.

Two libraries do the work. Arrow is the quicker: on 1,000 runs it took 0.4 s, the csv module 1.6 s, and pandas 5 s, a
file at a time. But Arrow refuses a row that is a cell short or long, and does not say on which line a row began. So
whatever is not one full row on each line goes to the csv module.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from conditions.errors import NumboothError
from conditions.tables.splitting import Header, Piece
from conditions.tables.table import Table

_UNCLOSED_QUOTE = 'has a " that is never closed, so the rows after it would vanish into one cell. Remove or close it'


@dataclass(frozen=True)
class ParsedRow:
    """Holds one row of a CSV file."""

    line: int  # Its number, as a spreadsheet would show it.
    cells: list[str]
    text: str  # Exactly as in the piece, with its line end.


def parse_regular(pieces: Sequence[Piece]) -> Table | None:
    """Make one table of pieces that have the same header. Return None unless each line is one full row."""
    header = pieces[0].header
    bodies = [_with_last_line_end(piece.text).encode("utf-8") for piece in pieces]
    line_counts = [body.count(b"\n") for body in bodies]
    cells = _read_with_arrow(b"".join(bodies), header)
    if cells is None or cells.num_rows != sum(line_counts):
        return None

    lines = [piece.first_line + np.arange(count) for piece, count in zip(pieces, line_counts, strict=True)]
    table = Table(
        headings=header.headings,
        # Combining would copy even a single chunk.
        columns=[column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in cells.columns],
        lines=np.concatenate(lines).astype(np.int32),
        sources=np.repeat([piece.source for piece in pieces], line_counts).astype(np.int32),
        delimiter=header.delimiter,
    )
    return table.without_blank_rows()


def _with_last_line_end(text: str) -> str:
    if text and not text.endswith("\n"):
        return text + "\n"
    return text


def _read_with_arrow(data: bytes, header: Header) -> pa.Table | None:
    """Read every cell as text, or return None where Arrow cannot, or would do it wrongly."""
    if not header.headings:
        return None
    # Arrow would keep quotes that follow a space. The search for one character is quicker, and mostly enough.
    if b'"' in data and b' "' in data:
        return None
    names = [str(index) for index in range(len(header.headings))]  # Headings may be empty, or alike.
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowException:
        return None


def parse_irregular(piece: Piece) -> Table:
    """Make a table of any piece, also where rows differ in length or a cell has several lines."""
    rows = ((row.line, row.cells) for row in parse_rows(piece))
    return Table.from_rows(piece.header.headings, rows, piece.source, piece.header.delimiter)


def parse_rows(piece: Piece) -> Iterator[ParsedRow]:
    """Yield each row of a piece, blank ones too, and refuse a quote that is never closed."""
    text_lines = io.StringIO(piece.text, newline="").readlines()
    reader = csv.reader(text_lines, delimiter=piece.header.delimiter, skipinitialspace=True)
    line = piece.first_line
    row_start = 0  # An index into `text_lines`. A row may take several of them.
    try:
        for cells in reader:
            row_lines = text_lines[row_start : reader.line_num]
            row = ParsedRow(line, cells, "".join(row_lines))
            if len(row_lines) > 1 and _has_swallowed_rows(row, piece.header):
                raise NumboothError(f"Row {line} {_UNCLOSED_QUOTE}.")
            yield row
            row_start = reader.line_num
            line += 1
    except csv.Error as error:
        if "field limit" in str(error) and '"' in text_lines[row_start]:
            raise NumboothError(f"Row {line} {_UNCLOSED_QUOTE}.") from None
        raise NumboothError(f"Row {line} cannot be read: {error}.") from None


def _has_swallowed_rows(row: ParsedRow, header: Header) -> bool:
    """Say whether a row of several lines comes from a stray quote, and not from a note with a line break.

    Arrow and the csv module take all that follows a stray quote for one cell, in silence. With `strict`, the csv module
    refuses that, but also a harmless cell such as `"late" again`.
    """
    width = len(header.headings)
    delimiters_in_a_row = max(1, width - 1)
    # A true note may have a few commas, but not the cells of a whole row.
    holds_a_row = any("\n" in cell and cell.count(header.delimiter) >= delimiters_in_a_row for cell in row.cells)
    return holds_a_row or len(row.cells) > width or row.text.count('"') % 2 == 1
