"""Finding the headers in the text of a CSV file, and cutting the text into the pieces that stand under each.

The libraries read rows well (see `parsing`), but must be told where the header is and what the delimiter is:

- `csv.Sniffer` finds no delimiter in a file with a title above its header, or with one row that is a cell short.
  `pandas.read_csv(sep=None)` takes the title for the header. So we look for the headings that we expect.
- In files that were joined end to end, csv, pandas and Arrow all take the second header for a row. If that header has
  its columns in another order, the cells under it land in the wrong columns.
"""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conditions.errors import NumboothError
from conditions.tables.table import plain_name

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 40
SURELY_A_HEADER = 5  # A line with this many of the expected names ends the search.
MAYBE_A_HEADER = 2  # A line with fewer of them may be a row that happens to hold such a word.
PIECE_CHARACTERS = 4_000_000  # A longer file is read piece by piece, to bound the memory.
_LONGEST_HEADER = 65_536  # In characters.
_MOST_LINES_IN_A_HEADER = 10
# A quote that opens a cell and is not closed on its line. A stray quote, such as an inch mark, opens no cell.
_OPEN_CELL = re.compile(rf'(^|[{DELIMITERS}]) *"([^"]|"")*$')
# Lines that begin with #, such as the hundred above an Expyriment file's header. The last may be the header itself.
_COMMENTS_BUT_THE_LAST = re.compile(r"(#[^\r\n]*(\r\n|\r|\n))+(?=#)")

Expected = tuple[str, ...]  # The names to look for in a header, with the surest to be there first.


@dataclass(frozen=True)
class Header:
    """Holds a header's cells, and the delimiter between them."""

    headings: tuple[str, ...]
    delimiter: str
    n_expected: int = 0  # How many of the expected names it has.


@dataclass(frozen=True)
class Piece:
    """Holds some lines of a file that stand under one header, and are not yet split into cells."""

    header: Header
    text: str
    first_line: int  # The number of its first row, as a spreadsheet would show it.
    source: int = 0  # Its file, as an index into the list of files that are read together.


def cells_of(line: str, delimiter: str) -> list[str]:
    """Split one line into its cells. A line that is not CSV has none."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def count_expected(cells: Iterable[str], expected: Expected) -> int:
    """Count the expected names that stand among some cells."""
    names = {plain_name(cell) for cell in cells}
    return len(names.intersection(expected))


def count_filled(cells: Iterable[str]) -> int:
    """Count the cells that are not empty."""
    return sum(1 for cell in cells if cell)


def find_header(lines: Iterable[str], expected: Expected) -> tuple[int, Header]:
    """Return the index and the header of the early line that has the most of the expected names."""
    best_index = 0
    best = Header((), ",")
    for index, line in enumerate(itertools.islice(lines, HEADER_WITHIN_LINES)):
        header = _as_header(line.rstrip("\r\n"), expected)
        if header.n_expected > best.n_expected or not best.headings:
            best_index = index
            best = header
        if header.n_expected >= SURELY_A_HEADER:
            break
    return best_index, best


@functools.lru_cache(maxsize=256)
def _as_header(line: str, expected: Expected) -> Header:
    """Split a line at the delimiter that gives the most of the expected names, or else the most cells."""
    candidates = []
    for delimiter in DELIMITERS:
        cells = cells_of(line[:_LONGEST_HEADER], delimiter)
        candidates.append(Header(tuple(cells), delimiter, count_expected(cells, expected)))
    return max(candidates, key=lambda header: (header.n_expected, len(header.headings)))


@functools.lru_cache(maxsize=256)
def key_name(headings: tuple[str, ...], expected: Expected) -> str:
    """Return the name that any later header in the file must have too: the surest that this header has, or ""."""
    names = {plain_name(heading) for heading in headings}
    for name in expected:
        if name in names:
            return name
    return ""


def is_another_header(cells: Sequence[str], key: str, expected: Expected) -> bool:
    """Say whether a row under a header is itself a header. `key` comes from `key_name`."""
    if not key:
        return False
    # Where the file before lacks its last line end, its last cell is glued to the front of the first heading.
    has_key = any(plain_name(cell).endswith(key) for cell in cells)
    return has_key and count_expected(cells, expected) >= MAYBE_A_HEADER


def refuse_rows_above(rows: Iterable[Sequence[str]], headings: Sequence[str], expected: Expected) -> None:
    """Refuse rows of a table above the header, since they would vanish. Titles and notes may stand there."""
    if count_expected(headings, expected) < MAYBE_A_HEADER:
        return
    cells_in_a_full_row = min(SURELY_A_HEADER, count_filled(headings))
    full_lines = []
    has_a_number = False
    for line, cells in enumerate(rows, 1):
        if count_filled(cells) >= cells_in_a_full_row:
            full_lines.append(line)
            has_a_number |= any(cell.strip().isdigit() for cell in cells)
    if len(full_lines) > 1 or has_a_number:
        raise rows_above_error(full_lines)


def rows_above_error(lines: Sequence[int]) -> NumboothError:
    """Make the refusal of the rows with these numbers, which stand above the header."""
    if len(lines) > 1:
        opening = f"Rows {lines[0]} to {lines[-1]}, above the header, look"
    else:
        opening = f"Row {lines[0]}, above the header, looks"
    return NumboothError(
        f"{opening} like part of a table. If a sort moved the header, put it back on top. A table with other "
        "headings needs a file of its own."
    )


def whole_lines(text: str) -> Iterator[str]:
    """Yield a text's lines with their ends, joined where a heading has a line break between its quotes."""
    lines = io.StringIO(text, newline="")
    for line in lines:
        for _ in range(_MOST_LINES_IN_A_HEADER):
            ends_inside_quotes = _has_odd_quotes(line) and _OPEN_CELL.search(line)
            if not ends_inside_quotes:
                break
            line += lines.readline()
        yield line


def pieces_of(text: str, expected: Expected, source: int = 0) -> Iterator[Piece]:
    """Cut a file's text into pieces, of which there is at least one.

    Files that were joined end to end repeat the header, and each header holds for the rows under it.
    """
    comments = _COMMENTS_BUT_THE_LAST.match(text)
    comment_count = len(comments[0].splitlines()) if comments else 0
    chunks = _chunks(text[comments.end() :] if comments else text)
    first_chunk = next(chunks)
    header_index, header = find_header(whole_lines(first_chunk), expected)
    top_lines = list(itertools.islice(whole_lines(first_chunk), header_index + 1))
    if header_index > 0:
        rows_above = [cells_of(line.removesuffix("\n"), header.delimiter) for line in top_lines[:-1]]
        refuse_rows_above(rows_above, header.headings, expected)

    header_text = top_lines[-1].removesuffix("\n") if top_lines else ""
    header_line = comment_count + header_index + 1
    cutter = _Cutter(header, header_text, header_line=header_line, expected=expected, source=source)
    body_start = sum(len(line) for line in top_lines)
    yield from cutter.cut(first_chunk[body_start:])
    for chunk in chunks:
        yield from cutter.cut(chunk)


class _Cutter:
    """Cuts the text under a file's first header at each later header, and keeps count of the rows."""

    def __init__(self, header: Header, header_text: str, *, header_line: int, expected: Expected, source: int) -> None:
        self._header = header
        self._header_text = header_text
        self._expected = expected
        self._source = source
        self._key = key_name(header.headings, expected)
        self._next_line = header_line + 1
        self._uncounted_text = ""  # The end of the last chunk. Its rows are counted only if another chunk follows.

    def cut(self, chunk: str) -> Iterator[Piece]:
        """Cut the file's next chunk into pieces."""
        self._next_line += count_rows(self._uncounted_text)
        piece_start = 0
        # Looking for one word of the key is far quicker than splitting every line.
        word = max(self._key.split("_"), key=len)
        for line_start, line_end in _lines_containing(word, chunk):
            line_text = chunk[line_start:line_end]
            new_header = _as_header(line_text, self._expected)
            if not is_another_header(new_header.headings, self._key, self._expected):
                continue
            rows_text = chunk[piece_start:line_start]
            glued_row = self._glued_row(line_text)
            yield Piece(self._header, rows_text + glued_row, self._next_line, self._source)

            header_line = self._next_line + count_rows(rows_text)
            self._next_line = header_line + 1
            piece_start = line_end + 1
            if not glued_row:
                self._change_header(new_header, line_text, header_line)

        self._uncounted_text = chunk[piece_start:]
        yield Piece(self._header, self._uncounted_text, self._next_line, self._source)

    def _glued_row(self, line_text: str) -> str:
        """Return the row before a repeat of the present header, where the file above lacked its last line end."""
        if not line_text.endswith(self._header_text):
            return ""
        before = line_text.removesuffix(self._header_text).removesuffix("\ufeff")
        delimiter = self._header.delimiter
        if before.endswith(delimiter) and len(cells_of(before, delimiter)) != len(self._header.headings):
            return ""  # This is no row, but a header with more headings in front.
        return before

    def _change_header(self, header: Header, text: str, line: int) -> None:
        is_longer = len(header.headings) > len(self._header.headings)
        if is_longer and any(heading.isdigit() for heading in header.headings):
            raise NumboothError(f"Row {line} runs on into another header. Start a new line there.")
        self._header = header
        self._header_text = text.removeprefix("\ufeff")


def count_rows(text: str) -> int:
    """Count the rows that end in a text. A line end between quotes ends no row."""
    if '"' not in text or _has_odd_quotes(text):
        return text.count("\n")
    # NumPy counts, since a combined file may have a million rows.
    characters = np.frombuffer(text.encode("utf-8"), np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    line_ends = np.flatnonzero(characters == ord("\n"))
    n_quotes_before = np.searchsorted(quotes, line_ends)
    return int(np.sum(n_quotes_before % 2 == 0))


def without_last_line(piece: Piece) -> Piece:
    """Return a piece without whatever follows its last line end."""
    return replace(piece, text=piece.text[: piece.text.rfind("\n") + 1])


def _has_odd_quotes(text: str) -> bool:
    return text.count('"') % 2 == 1


def _chunks(text: str) -> Iterator[str]:
    """Cut a text between rows into chunks of about equal length, whose lines all end in a plain line feed."""
    n_chunks = len(text) // PIECE_CHARACTERS + 1
    length = len(text) // n_chunks
    start = 0
    while True:
        end = _end_of_chunk(text, start, length)
        chunk = text[start:end]
        if "\r" in chunk:
            chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
        yield chunk
        if end == len(text):
            return
        start = end


def _end_of_chunk(text: str, start: int, length: int) -> int:
    """Find the first line end that is at least `length` characters on, and not between quotes."""
    end = _start_of_next_line(text, start + length)
    n_quotes = 0
    counted_to = start
    while end < len(text):
        n_quotes += text.count('"', counted_to, end)
        if n_quotes % 2 == 0:
            break
        counted_to = end
        end = _start_of_next_line(text, end)
    return end


def _start_of_next_line(text: str, position: int) -> int:
    line_end = text.find("\n", position)
    return len(text) if line_end == -1 else line_end + 1


def _lines_containing(word: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield where each line starts and ends that holds a lower-case word, in any letter case."""
    if not word:
        return
    # As ASCII, each character is one byte in either case, so positions agree with those in the text.
    lowered = text.encode("ascii", "replace").lower()
    wanted = word.encode("ascii", "replace")
    position = lowered.find(wanted)
    while position != -1:
        line_start = lowered.rfind(b"\n", 0, position) + 1
        line_end = lowered.find(b"\n", position)
        if line_end == -1:
            line_end = len(text)
        yield line_start, line_end
        position = lowered.find(wanted, line_end)
