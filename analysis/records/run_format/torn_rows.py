"""The one rule for a last row that a power cut tore. Scoring, training history and resuming all go by it.

A last row is torn if it has no line end, and also lacks cells or ends in a cell that looks cut short. A "piece" is a
header with some of the rows below it. `expected` are the headings by which a header is recognised.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from conditions.tables import workbooks
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.numerals import possible_numbers
from conditions.tables.reading import naming_the_file, table_of
from conditions.tables.splitting import Expected, Piece, cells_of, count_rows, pieces_of, without_last_line
from conditions.tables.table import Table

TRIALS_HEADER = b"participant,session,run,run_id"  # Each of our trials files begins so.
_EVENTS_HEADER = b"trial,event,onset_s"
# Our rows end in a digit. So these bytes at the end of our files are unwritten space, or the stump of a character
# that would spoil the decoding.
_DEBRIS = bytes([0, *range(128, 256)])
_ROWS_COMPARED = 200  # The last row is judged among this many.


def torn_message(line: int) -> str:
    """Return what the user is told about a torn row."""
    return f"Row {line} is cut short, as by a power cut, and was not used. Earlier rows were."


def decode_without_debris(data: bytes) -> str:
    """Decode a table's file, without the debris that a power cut can leave at its end."""
    if data.startswith((TRIALS_HEADER, _EVENTS_HEADER)):
        data = data.rstrip(_DEBRIS)
    text = decode(data)[0]
    return text.rstrip("\0")


def unended_row_number(piece: Piece) -> int | None:
    """Return the number of a piece's last row if that row has no line end, and otherwise None."""
    after_last_line_end = piece.text[piece.text.rfind("\n") + 1 :]
    if not after_last_line_end.strip(f"{piece.header.delimiter} "):
        return None
    return piece.first_line + count_rows(piece.text)


def whole_pieces(text: str, expected: Expected, source: int = 0) -> Iterator[tuple[Piece, int | None]]:
    """Yield each piece of a text without its torn last row, and the number of that row, or None if none was torn."""
    for piece in pieces_of(text, expected, source):
        line = unended_row_number(piece)
        if line and _last_line_is_torn(piece):
            yield without_last_line(piece), line
        else:
            yield piece, None


def whole_tables(path: Path, expected: Expected) -> tuple[list[Table], int | None]:
    """Read one of a run's files. Return its tables, and the number of its torn last row, or None if none was torn."""
    data = read_bytes(path)
    with naming_the_file(path):
        if workbooks.is_workbook(data):
            return workbooks.tables_of(data, expected), None
        pieces = list(whole_pieces(decode_without_debris(data), expected))
        tables = [table_of(piece) for piece, _ in pieces]
        _, torn_line = pieces[-1]
        return tables, torn_line


def split_off_torn_row(data: bytes, expected: Expected) -> tuple[bytes, bytes]:
    """Split the content of one of our files into its whole lines, and whatever there is of a torn last line."""
    pieces = [piece for piece, _ in whole_pieces(decode_without_debris(data), expected)]
    if unended_row_number(pieces[-1]):  # The last row is whole, and lacks only its line end.
        return data.rstrip(_DEBRIS) + b"\n", b""
    whole, line_end, torn = data.rpartition(b"\n")
    return whole + line_end, torn


def set_torn_row_aside(path: Path, expected: Expected) -> None:
    """Make one of our files ready for more rows. A torn row moves to a `.torn` file beside it."""
    with path.open("r+b") as file:
        whole, torn = split_off_torn_row(file.read(), expected)
        if torn.strip(b"\0"):
            with path.with_suffix(".torn").open("ab") as torn_file:
                torn_file.write(torn + b"\n")
        file.truncate(len(whole))
        # The last byte is written again, since the line end may have been missing.
        file.seek(len(whole) - 1)
        file.write(b"\n")


def _last_line_is_torn(piece: Piece) -> bool:
    """Say whether a last line with no line end lacks cells, or ends in a cell that is shorter than any above it."""
    rows = []
    for line in piece.text.rsplit("\n", _ROWS_COMPARED)[-_ROWS_COMPARED:]:
        rows.append([cell.strip() for cell in cells_of(line, piece.header.delimiter)])
    *earlier_rows, last_row = rows

    named_columns = [index for index, heading in enumerate(piece.header.headings) if heading.strip()]
    if not named_columns:
        return False
    last_column = named_columns[-1]
    if len(last_row) <= last_column:
        return True

    last_cell = last_row[last_column]
    cells_above = [row[last_column] for row in earlier_rows if len(row) > last_column and any(row)]
    if not last_cell:
        return all(cells_above)  # An empty cell is a sign only where the column is otherwise full.
    shortest_above = min((_length_of_whole_part(cell) for cell in cells_above if cell), default=0)
    return _length_of_whole_part(last_cell) < shortest_above


def _length_of_whole_part(cell: str) -> float:
    """Count a number's characters before its decimal mark. Text counts as endless, so it never seems cut short."""
    if not possible_numbers(cell):
        return math.inf
    return len(re.split(r"[.,]", cell)[0])
