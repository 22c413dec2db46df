"""From an xlsx, xls or ods workbook to tables of text."""

import datetime
import io
from collections.abc import Mapping

from conditions.errors import NumboothError
from conditions.tables.splitting import (
    HEADER_WITHIN_LINES,
    MAYBE_A_HEADER,
    SURELY_A_HEADER,
    Expected,
    count_expected,
    is_another_header,
    key_name,
    refuse_rows_above,
)
from conditions.tables.table import Table
from conditions.tables.xlsx_formulas import FailedCell, find_failed_cells

_ZIP_SIGNATURE = b"PK\x03\x04"  # How an xlsx or ods file begins.
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
Rows = list[list[str]]


def is_workbook(data: bytes) -> bool:
    """Say whether a file's content is a workbook, whatever the file is called."""
    return data.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def tables_of(data: bytes, expected: Expected, source: int = 0) -> list[Table]:
    """Read the one sheet that has the expected headings, and return a table for each header on it."""
    rows = _sheet_with_table(_read_sheets(data), expected) or [[]]
    counts = _expected_in_early_rows(rows, expected)
    first_header = counts.index(max(counts))
    refuse_rows_above(rows[:first_header], rows[first_header], expected)

    key = key_name(tuple(rows[first_header]), expected)
    starts = [first_header]
    for index in range(first_header + 1, len(rows)):
        if is_another_header(rows[index], key, expected):
            starts.append(index)

    tables = []
    ends = [*starts[1:], len(rows)]
    for start, end in zip(starts, ends, strict=True):
        numbered_rows = [(index + 1, rows[index]) for index in range(start + 1, end)]
        tables.append(Table.from_rows(rows[start], numbered_rows, source))
    return tables


def _expected_in_early_rows(rows: Rows, expected: Expected) -> list[int]:
    """Count the expected names in each row that could be the first header."""
    return [count_expected(row, expected) for row in rows[:HEADER_WITHIN_LINES]]


def _sheet_with_table(sheets: Mapping[str, Rows], expected: Expected) -> Rows:
    """Choose the sheet with the best header. Refuse if another has one too, since its rows would be lost."""
    if not sheets:
        return []
    counts = {name: max(_expected_in_early_rows(rows, expected), default=0) for name, rows in sheets.items()}
    best = max(counts, key=lambda name: counts[name])
    enough_for_a_header = min(SURELY_A_HEADER, max(MAYBE_A_HEADER, counts[best] / 2))
    with_header = [name for name, count in counts.items() if count >= enough_for_a_header]
    if len(with_header) > 1:
        raise NumboothError(f"It has tables on the sheets {', '.join(with_header)}. Save each as a file of its own.")
    return sheets[best]


def _read_sheets(data: bytes) -> dict[str, Rows]:
    """Return the cells of each sheet as text, from A1 on."""
    import python_calamine  # Most commands never meet a workbook.

    try:
        # This comes first, because it also refuses a workbook that is too large to load.
        failed_cells = find_failed_cells(data) if data.startswith(_ZIP_SIGNATURE) else {}
        book = python_calamine.load_workbook(io.BytesIO(data))
        values = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except NumboothError:
        raise
    except python_calamine.PasswordError:
        raise NumboothError("It is protected by a password. Save a copy without one.") from None
    except Exception as error:  # The zip and XML layers each have errors of their own.
        raise NumboothError(f"It is not a readable workbook ({error}). Save it again as xlsx or CSV.") from None

    sheets = {}
    for name, value_rows in values.items():
        rows = [[_as_text(value) for value in row] for row in value_rows]
        for cell in failed_cells.get(name, []):
            _put(cell, rows)
        sheets[name] = rows
    return sheets


def _put(cell: FailedCell, rows: Rows) -> None:
    """Write a cell into a sheet's rows, adding empty rows and cells to reach it."""
    while len(rows) <= cell.row:
        rows.append([])
    row = rows[cell.row]
    while len(row) <= cell.column:
        row.append("")
    row[cell.column] = cell.text


def _as_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
