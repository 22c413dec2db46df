"""Changing a few cells of a table that people edit too, and leaving every other byte as it was.

The csv module and pandas write every cell anew, with their own quotes and spaces. So each row's text is kept, and only
the cell that changes is replaced in it.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from conditions.errors import NumboothError
from conditions.tables import workbooks
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.parsing import parse_rows
from conditions.tables.reading import naming_the_file, refuse_doubled_columns
from conditions.tables.splitting import (
    Expected,
    Header,
    Piece,
    cells_of,
    count_filled,
    find_header,
    rows_above_error,
    whole_lines,
)
from conditions.tables.table import SUMMARY_LABEL, Table, plain_name
from conditions.tables.writing import csv_line, replace_file, spreadsheet_safe, unescaped


def backup_of(path: Path) -> Path:
    """Return where a table's version from before the last change is kept."""
    return path.with_name(f"{path.name}.bak")


@dataclass(eq=False)
class Row:
    """Holds one row of an `EditedTable`. Read and change its cells through the table."""

    line: int  # Its number, as a spreadsheet would show it.
    cells: list[str]
    text: str  # Exactly as in the file, with its line end.


class EditedTable:
    """Holds a table such as the roster, to be read, changed and saved.

    Args:
        path: The file, which need not exist yet.
        expected: The headings of a new file. The first is the key: the column that names each row, which every file
            must have.
        missing: What stands in the cells of a new row or column that are given no value.
    """

    def __init__(self, path: Path, expected: Expected, missing: str = "") -> None:
        self.path = path
        self._key = expected[0]
        self._missing = missing
        self._original_data = read_bytes(path) if path.exists() else b""
        with naming_the_file(path):
            if workbooks.is_workbook(self._original_data):
                raise NumboothError("It was saved as a workbook. Save it again as tab-separated text.")
            self._original_text, self.encoding = decode(self._original_data)
            text = self._original_text if self._original_text.strip() else "\t".join(expected) + "\n"
            lines = list(whole_lines(text))
            header_index, header = find_header(lines, expected)
            lines_above = lines[:header_index]
            lines_below = lines[header_index + 1 :]

            self._text_above = "".join(lines_above)
            self._delimiter = header.delimiter if len(header.headings) > 1 else "\t"
            self._header = Row(header_index + 1, list(header.headings), lines[header_index])
            self._line_end = _line_end_of(self._header.text) or "\n"
            body = self._as_piece("".join(lines_below))
            self._all_rows = [Row(row.line, row.cells, row.text) for row in parse_rows(body)]

            if self._key not in self.names:
                raise NumboothError(f"It lacks the column {self._key}.")
            refuse_doubled_columns(self.names, expected)
            self._refuse_rows_above_header(lines_above)
            self._refuse_a_different_header()

    @property
    def names(self) -> list[str]:
        """List the headings in the form in which they are compared."""
        return [plain_name(heading) for heading in self._header.cells]

    @property
    def rows(self) -> list[Row]:
        """List the rows, without blank ones, a repeated header and a spreadsheet's totals."""
        return [row for row in self._all_rows if self._is_data(row)]

    def table(self) -> Table:
        """Return the rows as a `Table`, so that their cells can be checked and converted."""
        numbered_rows = [(row.line, row.cells) for row in self.rows]
        return Table.from_rows(self._header.cells, numbered_rows, delimiter=self._delimiter)

    def get(self, row: Row, name: str) -> str:
        """Return a cell's text, or "" if the table or the row lacks that column."""
        if name not in self.names:
            return ""
        index = self.names.index(name)
        return unescaped(row.cells[index].strip()) if index < len(row.cells) else ""

    def set(self, row: Row, name: str, value: str) -> None:
        """Change a cell, adding its column if the table lacks it."""
        if value == self.get(row, name):
            return
        if name not in self.names:
            self._add_column(name)
        self._put(row, self.names.index(name), spreadsheet_safe(value))

    def add(self, values: Mapping[str, str]) -> Row:
        """Add a row under the last row of data, and so above any total. `values` must have the key."""
        data_rows = self.rows
        if data_rows:
            row_above = data_rows[-1]
            position = self._all_rows.index(row_above) + 1
        else:
            row_above = self._header
            position = 0
        if not _line_end_of(row_above.text):
            row_above.text += self._line_end

        cells = [self._missing if name else "" for name in self.names]
        row = Row(row_above.line + 1, cells, self._delimiter.join(cells) + self._line_end)
        self._all_rows.insert(position, row)
        # The key comes first, so that the row counts as data when a column is added.
        self._put(row, self.names.index(self._key), values[self._key])
        for name, value in values.items():
            self.set(row, name, value)
        return row

    def remove(self, row: Row) -> None:
        """Take a row out of the table."""
        self._all_rows = [other for other in self._all_rows if other is not row]

    def clear(self, row: Row, kept: Collection[str]) -> None:
        """Empty a row's cells, except in the columns that are `kept`. Cells with no heading are emptied too."""
        for index in range(len(row.cells)):
            if index >= len(self.names) or self.names[index] not in kept:
                self._put(row, index, "")

    def save(self) -> None:
        """Write the file if anything changed, and keep the version before beside it, as .bak."""
        data = self.to_bytes()
        if data == self._original_data:
            return
        if self._original_data:
            replace_file(backup_of(self.path), self._original_data)
        replace_file(self.path, data)

    def to_bytes(self) -> bytes:
        """Return the file's new content in its own encoding, or refuse if that would spoil it."""
        text = self._text_above + self._header.text + self._body_text()
        if text == self._original_text:
            return self._original_data
        original_encoded = self._original_text.encode(self.encoding, "replace")
        with naming_the_file(self.path):
            self._refuse_unless_it_reads_back()
            keeps_old_bytes = self._original_data.endswith(original_encoded)
            # Without UTF we cannot know the code page, so we can add nothing but plain letters.
            added_characters = "".join(Counter(text) - Counter(self._original_text))
            can_hold_new_text = self.encoding.startswith("utf") or added_characters.isascii()
            if not (keeps_old_bytes and can_hold_new_text):
                raise NumboothError(
                    "It is saved in an old format of text, which may lack the new letters. Save it as UTF-8."
                )
        byte_order_mark = self._original_data.removesuffix(original_encoded)
        return byte_order_mark + text.encode(self.encoding, "replace")

    def _body_text(self) -> str:
        return "".join(row.text for row in self._all_rows)

    def _as_piece(self, body_text: str) -> Piece:
        return Piece(Header(tuple(self._header.cells), self._delimiter), body_text, self._header.line + 1)

    def _is_data(self, row: Row) -> bool:
        key = self.get(row, self._key)
        if plain_name(key) == self._key:  # The header again.
            return False
        # Under the IDs, a row of totals has nothing or a count. Its label is then in its first filled cell.
        label = _first_filled(row.cells) if not key or key.isdigit() else key
        return bool(label) and not SUMMARY_LABEL.fullmatch(label)

    def _refuse_rows_above_header(self, lines_above: Sequence[str]) -> None:
        """Refuse anything above the header but titles, which have one cell."""
        row_numbers = []
        for number, line in enumerate(lines_above, 1):
            if count_filled(cells_of(line.rstrip("\r\n"), self._delimiter)) > 1:
                row_numbers.append(number)
        if row_numbers:
            raise rows_above_error(row_numbers)

    def _refuse_a_different_header(self) -> None:
        for row in self._all_rows:
            is_header = plain_name(self.get(row, self._key)) == self._key
            if is_header and [plain_name(cell) for cell in row.cells] != self.names:
                raise NumboothError(f"Row {row.line} is a second header, with other columns. Merge the two tables.")

    def _refuse_unless_it_reads_back(self) -> None:
        """Refuse if the new text would not give the same cells, as when a row is added under an open quote."""
        rows_read_back = parse_rows(self._as_piece(self._body_text()))
        for row in self._all_rows:
            read_back = next(rows_read_back, None)
            cells_read_back = read_back.cells if read_back else []
            if [cell.strip() for cell in row.cells] != [cell.strip() for cell in cells_read_back]:
                raise NumboothError(f'Row {row.line} has a " that is never closed. Remove or close it.')

    def _add_column(self, name: str) -> None:
        """Add a column to the right of every cell, also of remarks that have no heading."""
        index = max(len(row.cells) for row in (self._header, *self._all_rows))
        data_rows = self.rows
        self._put(self._header, index, name)
        for row in data_rows:
            self._put(row, index, self._missing)

    def _put(self, row: Row, index: int, text: str) -> None:
        """Replace one cell, both in a row's cells and in its text."""
        written = _cells_as_written(row.text.rstrip("\r\n"), self._delimiter)
        written = _padded(written, index + 1)
        written[index] = csv_line([text], self._delimiter).rstrip("\n") if text else ""
        row.text = self._delimiter.join(written) + _line_end_of(row.text)
        row.cells = _padded(row.cells, len(written))
        row.cells[index] = text


def _cells_as_written(row_text: str, delimiter: str) -> list[str]:
    """Split a row into its cells, leaving each its quotes and spaces, which `csv.reader` would remove."""
    escaped = re.escape(delimiter)
    unquoted = f"[^{escaped}]*"
    quoted = ' *"(?:[^"]|"")*"?'  # A quote inside it is doubled. The closing quote may be missing.
    return re.findall(f"({quoted}{unquoted}|{unquoted}){escaped}", row_text + delimiter)


def _padded(cells: list[str], length: int) -> list[str]:
    return cells + [""] * (length - len(cells))


def _line_end_of(text: str) -> str:
    return text.removeprefix(text.rstrip("\r\n"))


def _first_filled(cells: Sequence[str]) -> str:
    for cell in cells:
        if cell.strip():
            return cell.strip()
    return ""
