"""From an xlsx, xls or ods workbook to tables of text."""

import datetime
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from conditions.errors import NumboothError
from conditions.tables.decoding import refuse_if_large
from conditions.tables.splitting import (
    HEADER_WITHIN_LINES,
    SURELY_A_HEADER,
    Expected,
    hits,
    is_header_again,
    key_of,
    refuse_rows_above,
)
from conditions.tables.table import UNSAVED_FORMULA, Table

MAX_CELLS = 50_000_000  # From A1 to the last row and column that hold anything.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)(?<!/)>(.*?)</(?:\w+:)?c>', re.DOTALL)
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)<")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ />]")
Place = tuple[int, int]  # Row and column, from 0.
Rows = list[list[str]]


def is_workbook(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


def tables_of(data: bytes, expected: Expected, source: int = 0) -> list[Table]:
    """From the one sheet that has the expected headings: a table for each time that its header comes."""
    sheets = _sheets(data)
    found = {name: [hits(row, expected) for row in rows[:HEADER_WITHIN_LINES]] or [0] for name, rows in sheets.items()}
    best = max(found, key=lambda name: max(found[name]))
    most, rows = max(found[best]), sheets[best] or [[]]
    enough = min(SURELY_A_HEADER, max(2, most / 2))
    if len(rivals := [name for name in found if max(found[name]) >= enough]) > 1:
        raise NumboothError(f"It has tables on the sheets {', '.join(rivals)}. Save each as a file of its own.")
    first = found[best].index(most)
    refuse_rows_above(rows[:first], rows[first], expected)
    key = key_of(tuple(rows[first]), expected)
    later = [at for at in range(first + 1, len(rows)) if is_header_again(rows[at], key, expected)]
    return [
        Table.from_rows(rows[start], enumerate(rows[start + 1 : end], start + 2), source)
        for start, end in zip([first, *later], [*later, len(rows)], strict=True)
    ]


def _sheets(data: bytes) -> dict[str, Rows]:
    import python_calamine

    try:
        unread = dict(_cells_that_calamine_skips(data)) if data.startswith(b"PK") else {}
        book = python_calamine.load_workbook(io.BytesIO(data))
        values = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except NumboothError:
        raise
    except python_calamine.PasswordError:
        raise NumboothError("It is protected by a password. Save a copy without one.") from None
    except Exception as error:  # The zip and XML layers each have errors of their own.
        raise NumboothError(f"It is not a readable workbook ({error}). Save it again as xlsx or CSV.") from None
    sheets = {name: [[_text(value) for value in row] for row in rows] for name, rows in values.items()}
    for name, rows in sheets.items():
        for (row, column), text in unread.get(name, {}).items():
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = text
    return sheets or {"": []}


def _cells_that_calamine_skips(data: bytes) -> Iterator[tuple[str, dict[Place, str]]]:
    """By sheet, an xlsx file's errors and its formulas with no result, which would pass for empty cells or zeros."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        refuse_if_large(sum(member.file_size for member in archive.infolist()), "Unpacked, it")
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = archive.read("xl/workbook.xml")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
            link = next(value for name, value in sheet.items() if name.endswith("}id"))
            xml = archive.read(targets[link].removeprefix("/"))
            yield sheet.get("name", ""), _unread_cells(xml, never_calculated=b'fullCalcOnLoad="1"' in book)


def _unread_cells(xml: bytes, never_calculated: bool) -> dict[Place, str]:
    unread, last_row, last_column = {}, 0, (0, b"")
    for cell in _FILLED_CELL.finditer(xml):
        letters, row, attributes, content = cell.groups()
        last_row, last_column = max(last_row, int(row)), max(last_column, (len(letters), letters))
        if b't="e"' in attributes or _FORMULA.search(content):
            value, place = _VALUE.search(content), (int(row) - 1, _column_number(letters) - 1)
            # Some programs that cannot calculate write 0 in the result's place.
            lacks_result = (value[1] == b"0" and never_calculated) if value else b't="str"' not in attributes
            if b't="e"' in attributes and value:
                unread[place] = value[1].decode("utf-8")
            elif lacks_result:
                unread[place] = UNSAVED_FORMULA
    if last_row * _column_number(last_column[1]) > MAX_CELLS:
        raise NumboothError(
            f"It has something as far out as row {last_row} and column {last_column[1].decode('ascii')}, and the "
            f"limit is {MAX_CELLS:,} cells. Clear what is stray, or save it as CSV."
        )
    return unread


def _column_number(letters: bytes) -> int:
    return sum(26**at * (letter - ord("A") + 1) for at, letter in enumerate(reversed(letters)))


def _text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
