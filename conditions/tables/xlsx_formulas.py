"""Finding the cells of an xlsx file that hold an error, or a formula whose result was never saved.

python-calamine gives `#REF!` as an empty cell. It gives `=400*2` as an empty cell if openpyxl saved it, and as 0 if
XlsxWriter did. Each would pass for data. openpyxl can tell them apart, but only by reading the file twice, and each
reading of 100 runs took four times as long as the one pass of ElementTree below.
"""

import io
import posixpath
import string
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from conditions.errors import NumboothError
from conditions.tables.decoding import refuse_if_large
from conditions.tables.table import UNSAVED_FORMULA

MAX_CELLS = 50_000_000  # From A1 to the last row and column that hold anything.
_WORKBOOK = "xl/workbook.xml"
_WORKBOOK_LINKS = "xl/_rels/workbook.xml.rels"


@dataclass(frozen=True)
class FailedCell:
    """Holds the place of a cell that has no usable value, and the text that stands for it."""

    row: int  # From 0.
    column: int  # From 0.
    text: str  # The error, such as #REF!, or UNSAVED_FORMULA.


def find_failed_cells(data: bytes) -> dict[str, list[FailedCell]]:
    """List the failed cells of each sheet, and refuse a zipped workbook that is too large to load."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        refuse_if_large(sum(member.file_size for member in archive.infolist()), "Unpacked, it")
        if _WORKBOOK not in archive.namelist():  # Such as an ods file.
            return {}
        workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
        never_calculated = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        links = ElementTree.fromstring(archive.read(_WORKBOOK_LINKS))
        target_by_id = {link.get("Id"): link.get("Target", "") for link in links}

        failed_cells = {}
        for sheet in workbook.iterfind(".//{*}sheet"):
            link_ids = [value for attribute, value in sheet.items() if attribute.endswith("}id")]
            # A target is a path from the folder xl, or from the top if it begins with a slash.
            member = posixpath.join("/xl", target_by_id[link_ids[0]]).removeprefix("/")
            failed_cells[sheet.get("name", "")] = _failed_cells_of_sheet(archive.read(member), never_calculated)
        return failed_cells


def _failed_cells_of_sheet(xml: bytes, never_calculated: bool) -> list[FailedCell]:
    failed_cells = []
    last_row = 0
    used_columns = set()
    for cell in _filled_cells(xml):
        address = cell.attrib["r"]  # Such as AB12.
        letters = address.rstrip(string.digits)
        row = int(address.removeprefix(letters))
        last_row = max(last_row, row)
        used_columns.add(letters)
        failure = _failure_of(cell, never_calculated)
        if failure:
            failed_cells.append(FailedCell(row - 1, _column_number(letters) - 1, failure))

    last_column = max(used_columns, key=_column_number, default="")
    if last_row * _column_number(last_column) > MAX_CELLS:
        raise NumboothError(
            f"It has something as far out as row {last_row} and column {last_column}, and the "
            f"limit is {MAX_CELLS:,} cells. Clear what is stray, or save it as CSV."
        )
    return failed_cells


def _filled_cells(xml: bytes) -> Iterator[ElementTree.Element]:
    """Yield the elements of a sheet's cells that have an address, and hold more than formatting."""
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            yield from (cell for cell in element if len(cell) > 0 and "r" in cell.attrib)
            element.clear()  # Or the whole sheet would stay in memory.


def _failure_of(cell: ElementTree.Element, never_calculated: bool) -> str | None:
    """Return a cell's error, or UNSAVED_FORMULA, or None if the cell has a value."""
    namespace = cell.tag.removesuffix("c")
    is_error = cell.get("t") == "e"
    has_formula = cell.find(f"{namespace}f") is not None
    if not (is_error or has_formula):
        return None
    result = cell.findtext(f"{namespace}v")
    if not result:
        gives_empty_text = cell.get("t") == "str"
        return None if gives_empty_text else UNSAVED_FORMULA
    if is_error:
        return result
    # Some programs that cannot calculate write 0 in the result's place.
    return UNSAVED_FORMULA if result == "0" and never_calculated else None


def _column_number(letters: str) -> int:
    """Return 1 for A, 26 for Z, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
