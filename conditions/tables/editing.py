"""Changing a few cells of a table that people edit too, and leaving every other byte as it was."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from conditions.errors import NumboothError
from conditions.tables import workbooks
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.reading import naming, refuse_doubles
from conditions.tables.splitting import Expected, Header, Piece, cells_of, find_header, records, rows_above, whole_lines
from conditions.tables.table import SUMMARY_LABEL, Table, plain
from conditions.tables.writing import csv_line, replace_file, spreadsheet_safe, unescaped

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def backup_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.bak")


@dataclass
class Row:
    line: int
    cells: list[str]
    text: str  # Exactly as in the file, with its line end.


class EditedTable:
    """The first of the `expected` headings is the column that names each row. A new file has them all."""

    def __init__(self, path: Path, expected: Expected, missing: str = "") -> None:
        self.path, self._missing = path, missing
        self._data = read_bytes(path) if path.exists() else b""
        with naming(path):
            if workbooks.is_workbook(self._data):
                raise NumboothError("It was saved as a workbook. Save it again as tab-separated text.")
            self._text, self.encoding = decode(self._data)
            lines = _LINE.findall(self._text) if self._text.strip() else ["\t".join(expected) + "\n"]
            lines = list(whole_lines(lines))
            at, header = find_header(lines, expected)
            self._above, self._delimiter = "".join(lines[:at]), header.delimiter if len(header.headings) > 1 else "\t"
            self._line_end = lines[at][len(lines[at].rstrip("\r\n")) :] or "\n"
            self._header = Row(at + 1, list(header.headings), lines[at])
            body = Piece(Header(header.headings, self._delimiter, header.hits), "".join(lines[at + 1 :]), at + 2)
            self._all = [Row(*record) for record in records(body)]
            if expected[0] not in self.names:
                raise NumboothError(f"It lacks the column {expected[0]}.")
            refuse_doubles(self.names, expected)
            self._key = expected[0]
            above = [cells_of(line.rstrip("\r\n"), self._delimiter) for line in lines[:at]]
            if hidden := [number for number, cells in enumerate(above, 1) if sum(map(bool, cells)) > 1]:
                raise rows_above(hidden)
            for row in self._all:
                if plain(self.get(row, self._key)) == self._key and list(map(plain, row.cells)) != self.names:
                    raise NumboothError(f"Row {row.line} is a second header, with other columns. Merge the two tables.")

    @property
    def names(self) -> list[str]:
        return [plain(heading) for heading in self._header.cells]

    @property
    def rows(self) -> list[Row]:
        """Without blank rows, a repeated header and a spreadsheet's totals."""
        return [row for row in self._all if self._is_data(row)]

    def _is_data(self, row: Row) -> bool:
        key, first = self.get(row, self._key), next(filter(None, map(str.strip, row.cells)), "")
        # Under the IDs, a total has nothing or a count.
        label = first if not key or key.isdigit() else key
        return bool(label) and not SUMMARY_LABEL.fullmatch(label) and plain(key) != self._key

    def table(self) -> Table:
        return Table.from_rows(
            self._header.cells, ((row.line, row.cells) for row in self.rows), delimiter=self._delimiter
        )

    def get(self, row: Row, name: str) -> str:
        at = self.names.index(name) if name in self.names else len(row.cells)
        return unescaped(row.cells[at].strip()) if at < len(row.cells) else ""

    def set(self, row: Row, name: str, value: str) -> None:
        if value == self.get(row, name):
            return
        if name not in self.names:
            at, rows = max(len(one.cells) for one in (self._header, *self._all)), self.rows
            self._put(self._header, at, name)
            for other in rows:
                self._put(other, at, self._missing)
        self._put(row, self.names.index(name), spreadsheet_safe(value))

    def add(self, values: Mapping[str, str]) -> Row:
        """A row under the last, and so above any total."""
        above = self.rows[-1] if self.rows else self._header
        at = next((at for at, row in enumerate(self._all, 1) if row is above), 0)
        if not above.text.endswith(("\r", "\n")):
            above.text += self._line_end
        cells = [self._missing if name else "" for name in self.names]
        row = Row(above.line + 1, cells, self._delimiter.join(cells) + self._line_end)
        self._all.insert(at, row)
        self._put(row, self.names.index(self._key), values[self._key])
        for name, value in values.items():
            self.set(row, name, value)
        return row

    def remove(self, row: Row) -> None:
        self._all = [one for one in self._all if one is not row]

    def clear(self, row: Row, kept: Collection[str]) -> None:
        """Empty every cell but those of some columns, also any that has no heading."""
        for at in range(len(row.cells)):
            if at >= len(self.names) or self.names[at] not in kept:
                self._put(row, at, "")

    def save(self) -> None:
        """The version before is kept beside it, as .bak."""
        if (data := self.to_bytes()) == self._data:
            return
        if self._data:
            replace_file(backup_of(self.path), self._data)
        replace_file(self.path, data)

    def to_bytes(self) -> bytes:
        text = self._above + "".join(row.text for row in (self._header, *self._all))
        if text == self._text:
            return self._data
        with naming(self.path):
            self._check_reads_back()
            before = self._text.encode(self.encoding, "replace")
            # Without UTF we cannot know the code page, so we can add nothing but plain letters.
            is_plain = "".join(Counter(text) - Counter(self._text)).isascii()
            if not self._data.endswith(before) or not (self.encoding.startswith("utf") or is_plain):
                raise NumboothError("It is in an old code page, which may lack the new text. Save it as UTF-8.")
        byte_order_mark = self._data.removesuffix(before)
        return byte_order_mark + text.encode(self.encoding, "replace")

    def _check_reads_back(self) -> None:
        header = Header(tuple(self._header.cells), self._delimiter, 0)
        found = records(Piece(header, "".join(row.text for row in self._all), self._header.line + 1))
        for row in self._all:
            _, cells, _ = next(found, (0, [], ""))
            if [cell.strip() for cell in row.cells] != [cell.strip() for cell in cells]:
                raise NumboothError(f'Row {row.line} has a " that is never closed. Remove or close it.')

    def _put(self, row: Row, at: int, text: str) -> None:
        body, mark = row.text.rstrip("\r\n"), re.escape(self._delimiter)
        # Each cell as it is written, with its quotes.
        written = re.findall(rf'( *"(?:[^"]|"")*"?[^{mark}]*|[^{mark}]*){mark}', body + self._delimiter)
        written += [""] * (at + 1 - len(written))
        written[at] = csv_line([text], self._delimiter).rstrip("\n") if text else ""
        row.cells = [*row.cells, *[""] * (len(written) - len(row.cells))]
        row.cells[at], row.text = text, self._delimiter.join(written) + row.text[len(body) :]
