"""The one rule for a last row that a power cut tore. Scoring, training history and resuming all go by it."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from conditions.tables import workbooks
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.numerals import readings
from conditions.tables.reading import naming, table_of
from conditions.tables.splitting import Expected, Piece, cells_of, pieces_of, rows_in, without_last_line
from conditions.tables.table import Table

TRIALS_HEADER = b"participant,session,run,run_id"  # As each of our trials files begins.
_OUR_HEADERS = (TRIALS_HEADER, b"trial,event,onset_s")
# Our rows end in a digit, so these are unwritten space, or the stump of a character that would spoil the decoding.
_DEBRIS = bytes([0, *range(128, 256)])
_ROWS_COMPARED = 200


def torn_message(line: int) -> str:
    return f"Row {line} is cut short, as by a power cut, and was not used. Earlier rows were."


def text_of(data: bytes) -> str:
    return decode(data.rstrip(_DEBRIS) if data.startswith(_OUR_HEADERS) else data)[0].rstrip("\0")


def open_line(piece: Piece) -> int | None:
    """The number of a last row that has no line end."""
    last = piece.text[piece.text.rfind("\n") + 1 :]
    return piece.first_line + rows_in(piece.text) if last.strip(f"{piece.header.delimiter} ") else None


def whole_pieces(text: str, expected: Expected, source: int = 0) -> Iterator[tuple[Piece, int | None]]:
    """Each piece without a torn last row, and the number of that row."""
    for piece in pieces_of(text, expected, source):
        line = open_line(piece)
        yield (without_last_line(piece), line) if line and _is_torn(piece) else (piece, None)


def whole_tables(path: Path, expected: Expected) -> tuple[list[Table], int | None]:
    """One of a run's files, and the number of the row that was torn."""
    data = read_bytes(path)
    with naming(path):
        if workbooks.is_workbook(data):
            return workbooks.tables_of(data, expected), None
        pieces = list(whole_pieces(text_of(data), expected))
        return [table_of(piece) for piece, _ in pieces], pieces[-1][1]


def split_torn(data: bytes, expected: Expected) -> tuple[bytes, bytes]:
    """One of our files as its whole lines, and what there is of a torn one."""
    *_, (last, _) = whole_pieces(text_of(data), expected)
    if open_line(last):
        return data.rstrip(_DEBRIS) + b"\n", b""  # The last row lacks only its line end.
    whole, line_end, torn = data.rpartition(b"\n")
    return whole + line_end, torn


def mend(path: Path, expected: Expected) -> None:
    """Make one of our files ready for more rows. A torn row moves to a `.torn` file beside it."""
    with path.open("r+b") as file:
        whole, torn = split_torn(file.read(), expected)
        if torn.strip(b"\0"):
            with path.with_suffix(".torn").open("ab") as kept:
                kept.write(torn + b"\n")
        file.truncate(len(whole))
        file.seek(len(whole) - 1)
        file.write(b"\n")


def _is_torn(piece: Piece) -> bool:
    """Whether a last line with no line end lacks cells, or ends in a cell shorter than any above it."""
    lines = piece.text.rsplit("\n", _ROWS_COMPARED)[-_ROWS_COMPARED:]
    *earlier, last = ([cell.strip() for cell in cells_of(line, piece.header.delimiter)] for line in lines)
    width = max((at + 1 for at, heading in enumerate(piece.header.headings) if heading.strip()), default=0)
    if not width or len(last) < width:
        return bool(width)
    above = [row[width - 1] for row in earlier if len(row) >= width and any(row)]
    if not last[width - 1]:
        return all(above)
    return _whole_digits(last[width - 1]) < min(map(_whole_digits, filter(None, above)), default=0)


def _whole_digits(cell: str) -> float:
    return len(re.split(r"[.,]", cell)[0]) if readings(cell) else math.inf
