"""The one reader of users' tables: finds the header and splits the cells, however the file was saved."""

import csv
import datetime
import io
import itertools
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from conditions.errors import NumboothError
from conditions.tables.decoding import decode, refuse_if_large

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 40


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # Each row's number, as a spreadsheet would show it.
    dot_decimal: bool  # Whether a dot in a number is known to be the decimal mark.
    ends_mid_line: bool

    @property
    def width(self) -> int:
        """The number of columns, without unnamed ones at the end."""
        return max((at + 1 for at, heading in enumerate(self.header) if heading), default=0)

    def without_last_row(self) -> "Table":
        return replace(self, rows=self.rows[:-1], lines=self.lines[:-1], ends_mid_line=False)


def parse_table(data: bytes, name: str, expected: Collection[str]) -> Table:
    """Split a CSV or xlsx file. The header is the early line with the most of the `expected` names."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise NumboothError(f"{name} is an old or password-protected Excel file. Save it as xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        sheets = _sheets(data, name)
        hits = {title: _find_header(sheet, expected)[0] for title, sheet in sheets.items()}
        best = max(hits, key=hits.__getitem__)
        if len(tables := [title for title in hits if hits[title] >= max(2, hits[best] / 2)]) > 1:
            raise NumboothError(f"{name} has tables on the sheets {', '.join(tables)}. Save each as a file of its own.")
        return _table(sheets[best], name, expected, dot_decimal=True, ends_mid_line=False)
    text = decode(data).rstrip("\0")
    try:
        delimiter = max(DELIMITERS, key=lambda mark: _find_header(_split(text[:65_536], mark), expected)[0])
        rows = list(_split(text, delimiter))
    except csv.Error as error:
        raise NumboothError(f"{name} is not a readable table: {error}.") from None
    return _table(rows, name, expected, delimiter == ",", ends_mid_line=not text.endswith(("\n", "\r")))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _heading(cell: str) -> str:
    return re.sub(r"[\s\-_]+", "_", cell.replace("\ufeff", "").strip().casefold())


def _find_header(rows: Iterable[Sequence[str]], expected: Collection[str]) -> tuple[int, int]:
    """How many expected names the best line has, and its index."""
    early = itertools.islice(rows, HEADER_WITHIN_LINES)
    hits = [len({_heading(cell) for cell in row}.intersection(expected)) for row in early] or [0]
    return max(hits), hits.index(max(hits))


def _table(
    rows: list[list[str]], name: str, expected: Collection[str], dot_decimal: bool, ends_mid_line: bool
) -> Table:
    start = _find_header(rows, expected)[1]
    header = [_heading(cell) for cell in rows[start]] if rows else []
    for heading in expected:
        if header.count(heading) > 1:
            raise NumboothError(f"{name} has two columns called '{heading}'. Rename or remove one.")
    body, lines = [], []
    for line, row in enumerate(rows[start + 1 :], start + 2):
        cells = [cell.strip() for cell in row]
        # Files joined end to end repeat their header.
        repeats_header = cells and [_heading(cells[0])] == header[:1] and list(map(_heading, cells)) == header
        if any(cells) and not repeats_header:
            body.append(cells)
            lines.append(line)
    return Table(
        header, body, lines=lines, dot_decimal=dot_decimal, ends_mid_line=ends_mid_line and lines[-1:] == [len(rows)]
    )


def _sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            refuse_if_large(sum(member.file_size for member in archive.infolist()), f"Unpacked, {name}")
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
        return {one.title: [[_cell_text(value) for value in row] for row in one.values] for one in book.worksheets}
    except NumboothError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise.
        raise NumboothError(f"{name} is not a readable xlsx workbook: {error}.") from None


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
