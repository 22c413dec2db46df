"""Row numbers at the edge of a piece, and a workbook's XML as other programs write it."""

import io
import zipfile

import openpyxl
import pytest

from conditions.tables import splitting, workbooks
from conditions.tables.reading import table_of


@pytest.mark.parametrize("extra_characters", [-1, 0, 1])
def test_rows_keep_their_numbers_in_a_file_that_is_just_one_piece_long(extra_characters, monkeypatch):
    text = "a,b\n" + "1,2\n" * 10
    monkeypatch.setattr(splitting, "PIECE_CHARACTERS", len(text) + extra_characters)
    tables = [table_of(piece) for piece in splitting.pieces_of(text, ("a", "b"))]
    assert [line for table in tables for line in table.lines] == list(range(2, 12))


def test_an_error_cell_is_found_whatever_the_order_of_its_attributes():
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([1, "#REF!"])
    saved = io.BytesIO()
    book.save(saved)
    reordered = io.BytesIO()
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(reordered, "w") as new:
        assert b'r="B2" t="e"' in old.read("xl/worksheets/sheet1.xml")
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="B2" t="e"', b't="e" r="B2"'))
    (table,) = workbooks.tables_of(reordered.getvalue(), ("a", "b"))
    assert table.texts("b") == ["#REF!"]
