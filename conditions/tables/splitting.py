"""From the text of a CSV file to tables: finding its headers and splitting its cells, however it was saved."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from conditions.errors import NumboothError
from conditions.tables.table import Table, plain

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 40
SURELY_A_HEADER = 5  # A line with this many of the expected names ends the search.
PIECE_CHARACTERS = 4_000_000  # A longer file is split piece by piece, to bound the memory.
_LONGEST_HEADER = 65_536
_MOST_LINES_IN_A_HEADER = 10
_OPEN_CELL = re.compile(rf'(^|[{DELIMITERS}]) *"([^"]|"")*$')  # Unlike a stray quote, such as an inch mark.
Expected = tuple[str, ...]  # The headings to look for, the surest to be there first.


@dataclass(frozen=True)
class Header:
    headings: tuple[str, ...]
    delimiter: str
    hits: int  # How many of the expected names it has.


@dataclass(frozen=True)
class Piece:
    """Some lines of a file that stand under one header, not yet split."""

    header: Header
    text: str
    first_line: int
    source: int = 0


def cells_of(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def hits(cells: Iterable[str], expected: Expected) -> int:
    return len({plain(cell) for cell in cells}.intersection(expected))


@functools.lru_cache(maxsize=256)
def as_header(line: str, expected: Expected) -> Header:
    """The line under the delimiter that finds the most of the expected names in it."""
    splits = ((tuple(cells_of(line[:_LONGEST_HEADER], mark)), mark) for mark in DELIMITERS)
    headers = [Header(cells, mark, hits(cells, expected)) for cells, mark in splits]
    return max(headers, key=lambda header: (header.hits, len(header.headings)))


def find_header(lines: Iterable[str], expected: Expected) -> tuple[int, Header]:
    """The early line with the most of the expected names, and its index."""
    best = 0, Header((), ",", 0)
    for at, line in enumerate(itertools.islice(lines, HEADER_WITHIN_LINES)):
        header = as_header(line.rstrip("\r\n"), expected)
        if header.hits > best[1].hits or not best[1].headings:
            best = at, header
        if header.hits >= SURELY_A_HEADER:
            break
    return best


@functools.lru_cache(maxsize=256)
def key_of(headings: tuple[str, ...], expected: Expected) -> str:
    """The heading that a later header must have too."""
    names = {plain(heading) for heading in headings}
    return next((name for name in expected if name in names), "")


def is_header_again(cells: Sequence[str], key: str, expected: Expected) -> bool:
    """Where the file before lacks its last line end, its last cell is glued to the front of the first heading."""
    return bool(key) and any(plain(cell).endswith(key) for cell in cells) and hits(cells, expected) >= 2


def refuse_rows_above(rows: Iterable[Sequence[str]], headings: Sequence[str], expected: Expected) -> None:
    """Titles and notes may stand above a header, but not rows of a table, which would vanish."""
    if hits(headings, expected) < 2:
        return
    enough = min(SURELY_A_HEADER, sum(map(bool, headings)))
    full = {number: cells for number, cells in enumerate(rows, 1) if sum(map(bool, cells)) >= enough}
    if len(full) > 1 or any(cell.strip().isdigit() for cells in full.values() for cell in cells):
        raise rows_above(list(full))


def rows_above(numbers: Sequence[int]) -> NumboothError:
    which = (
        f"Rows {numbers[0]} to {numbers[-1]}, above the header, look"
        if len(numbers) > 1
        else f"Row {numbers[0]}, above the header, looks"
    )
    return NumboothError(
        f"{which} like part of a table. If a sort moved the header, put it back on top. A table with other "
        "headings needs a file of its own."
    )


def whole_lines(lines: Iterable[str]) -> Iterator[str]:
    """Lines with their ends, joined where a heading has a line break between its quotes."""
    rest = iter(lines)
    for line in rest:
        for _ in range(_MOST_LINES_IN_A_HEADER):
            if not (line.count('"') % 2 and _OPEN_CELL.search(line)):
                break
            line += next(rest, "")
        yield line


def _glued_row(line: str, header: Header, heading_line: str) -> str:
    """What stands before a repeated header, where the file above lacked its last line end."""
    row = line.removesuffix(heading_line).removesuffix("\ufeff") if line.endswith(heading_line) else ""
    more_headings = row.endswith(header.delimiter) and len(cells_of(row, header.delimiter)) != len(header.headings)
    return "" if more_headings else row


def pieces_of(text: str, expected: Expected, source: int = 0) -> Iterator[Piece]:
    """At least one. Files that were joined end to end repeat the header, and each holds for the rows under it."""
    chunks = _chunks(text)
    first = next(chunks)
    skipped, header = find_header(whole_lines(_lines(first)), expected)
    top = list(itertools.islice(whole_lines(_lines(first)), skipped + 1))
    *above, heading_line = [one.removesuffix("\n") for one in top] or [""]
    if above:
        refuse_rows_above((cells_of(one, header.delimiter) for one in above), header.headings, expected)
    line, key = skipped + 2, key_of(header.headings, expected)
    for chunk in itertools.chain([first[sum(map(len, top)) :]], chunks):
        start = 0
        # Looking for one word is far quicker than looking at every line.
        for begin, end in _lines_with(max(key.split("_"), key=len), chunk):
            again = as_header(chunk[begin:end], expected)
            if is_header_again(again.headings, key, expected):
                glued = _glued_row(chunk[begin:end], header, heading_line)
                yield Piece(header, chunk[start:begin] + glued, line, source)
                line, start = line + rows_in(chunk[start:begin]) + 1, end + 1
                if glued:
                    continue
                if len(again.headings) > len(header.headings) and any(map(str.isdigit, again.headings)):
                    raise NumboothError(f"Row {line - 1} runs on into another header. Start a new line there.")
                header, heading_line = again, chunk[begin:end].removeprefix("\ufeff")
        yield Piece(header, chunk[start:], line, source)
        if len(text) > PIECE_CHARACTERS:
            line += rows_in(chunk[start:])


def rows_in(text: str) -> int:
    """How many rows end in it. A line end between quotes ends none."""
    if '"' not in text or text.count('"') % 2:
        return text.count("\n")
    codes = np.frombuffer(text.encode("utf-8"), np.uint8)
    quotes_before = np.searchsorted(np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n")))
    return int(np.sum(quotes_before % 2 == 0))


def _chunks(text: str) -> Iterator[str]:
    """About equally long, with plain line ends, and never cut inside quotes."""
    start, size = 0, len(text) // (len(text) // PIECE_CHARACTERS + 1)
    while True:
        end = text.find("\n", start + size) + 1 or len(text)
        quotes = text.count('"', start, end) if end < len(text) else 0
        while quotes % 2 and end < len(text):
            before, end = end, text.find("\n", end) + 1 or len(text)
            quotes += text.count('"', before, end)
        chunk = text[start:end]
        yield chunk.replace("\r\n", "\n").replace("\r", "\n") if "\r" in chunk else chunk
        if (start := end) == len(text):
            return


def _lines(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _lines_with(word: str, text: str) -> Iterator[tuple[int, int]]:
    lowered = text.encode("ascii", "replace").lower()  # One byte for each character, so that places agree.
    wanted, at = word.encode("ascii", "replace"), 0
    while wanted and (at := lowered.find(wanted, at)) >= 0:
        begin, at = lowered.rfind(b"\n", 0, at) + 1, lowered.find(b"\n", at) % (len(text) + 1)
        yield begin, at


def split_together(pieces: Sequence[Piece]) -> Table | None:
    """Pieces with one header as one table, many times quicker than `split`. None unless each line is a full row."""
    header = pieces[0].header
    bodies = [piece.text.encode("utf-8") for piece in pieces]
    bodies = [body if body.endswith(b"\n") or not body else body + b"\n" for body in bodies]
    joined, ends = b"".join(bodies), np.cumsum([len(body) for body in bodies])
    line_ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord("\n"))
    counts = np.diff(np.searchsorted(line_ends, ends), prepend=0)
    names = [str(at) for at in range(len(header.headings))]
    if b'"' in joined and b' "' in joined:  # Arrow would keep quotes that follow a space.
        return None
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(joined),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(joined) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowException:
        return None
    if not names or cells.num_rows != counts.sum():
        return None
    offsets = np.array([piece.first_line for piece in pieces]) - (np.cumsum(counts) - counts)
    return Table(
        headings=header.headings,
        columns=[column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in cells.columns],
        lines=(np.arange(cells.num_rows) + np.repeat(offsets, counts)).astype(np.int32),
        sources=np.repeat([piece.source for piece in pieces], counts).astype(np.int32),
        delimiter=header.delimiter,
    ).without_blank_rows()


def split(piece: Piece) -> Table:
    """Also where rows differ in length, or a cell has several lines."""
    header = piece.header
    rows = ((line, cells) for line, cells, _ in records(piece))
    return Table.from_rows(header.headings, rows, piece.source, header.delimiter)


def records(piece: Piece) -> Iterator[tuple[int, list[str], str]]:
    """Each row's number, cells and exact text."""
    delimiter, width = piece.header.delimiter, len(piece.header.headings)
    lines, used, number = io.StringIO(piece.text, newline="").readlines(), 0, piece.first_line
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    unclosed = 'has a " that is never closed, so the rows after it would vanish into one cell. Remove or close it'
    try:
        for cells in reader:
            text = "".join(lines[used : reader.line_num])
            if reader.line_num - used > 1:
                # A true note of several lines may have a few commas, but not the cells of a whole row.
                holds_a_row = any("\n" in one and one.count(delimiter) >= max(1, width - 1) for one in cells)
                if holds_a_row or len(cells) > width or text.count('"') % 2:
                    raise NumboothError(f"Row {number} {unclosed}.")
            yield number, cells, text
            used, number = reader.line_num, number + 1
    except csv.Error as error:
        cause = unclosed if "field limit" in str(error) and '"' in lines[used] else f"cannot be read: {error}"
        raise NumboothError(f"Row {number} {cause}.") from None


def without_last_line(piece: Piece) -> Piece:
    return replace(piece, text=piece.text[: piece.text.rfind("\n") + 1])
