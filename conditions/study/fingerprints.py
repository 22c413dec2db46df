"""Fingerprints: checksums of what a step's files say.

Saving a file again in another form, or adding a comment to it, does not change its fingerprint.
"""

import ast
import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from conditions.config.toml_files import read_toml
from conditions.forms.questionnaire import COMMENT_PREFIX
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.numerals import all_readings, evident_mark
from conditions.tables.reading import read_tables
from conditions.tables.table import Table

SCORING_FILE = "scoring.py"
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".py")


def table_fingerprint(path: Path, headings: tuple[str, ...], *, in_order: bool, only: Collection[str] = ()) -> str:
    """Return a checksum of a table's cells, whatever the file's format and the order of its columns.

    Args:
        path: The file.
        headings: Some headings that it may have, by which its header is found.
        in_order: Whether the order of its rows counts.
        only: The columns that count. By default all do, except the lab's comments.
    """
    rows = []
    for table in read_tables(path, headings):
        names = only or [name for name in table.names if not name.startswith(COMMENT_PREFIX)]
        columns = {name: _respelt_cells(table, index) for index, name in enumerate(table.names) if name in names}
        for row_index in range(len(table)):
            filled_cells = [(name, cells[row_index]) for name, cells in columns.items() if cells[row_index]]
            rows.append(sorted(filled_cells))
    if not in_order:
        rows.sort()
    return _checksum(rows)


def _respelt_cells(table: Table, column_index: int) -> list[str]:
    """Return a column's cells with one spelling for each number, true and false, since a spreadsheet respells them."""
    distinct = table.distinct(column_index)
    readings = all_readings(distinct.texts)
    numbers = readings[evident_mark(readings) or 0]  # NaN for a cell that is not a number.
    spellings = []
    for text, number in zip(distinct.texts.to_pylist(), numbers.tolist(), strict=True):
        if not np.isnan(number):
            spellings.append(repr(number))
        elif text.casefold() in ("true", "false"):
            spellings.append(text.casefold())
        else:
            spellings.append(" ".join(text.split()))
    return [spellings[text_index] for text_index in distinct.of_row]


def file_fingerprint(path: Path) -> str:
    """Return a checksum of a file that is not read as a table: text, settings, code, a picture or a sound."""
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return _checksum(read_toml(path))
    if suffix not in _TEXT_SUFFIXES:
        return hashlib.sha256(read_bytes(path)).hexdigest()
    text = decode(read_bytes(path))[0]
    lines = _lines_that_run(text) if suffix == ".py" else text.splitlines()
    return _checksum([line.rstrip() for line in lines if line.strip()])


def _lines_that_run(code: str) -> list[str]:
    """Return the lines of some Python code, without its comment lines and docstrings."""
    docstring_lines = _docstring_line_numbers(code)
    lines = []
    for number, line in enumerate(code.splitlines(), start=1):
        if number not in docstring_lines and not line.lstrip().startswith("#"):
            lines.append(line)
    return lines


def _docstring_line_numbers(code: str) -> set[int]:
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return set()  # Loading the task says what is wrong with it.
    numbers: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            last_line = node.end_lineno or node.lineno
            numbers.update(range(node.lineno, last_line + 1))
    return numbers


def task_files(task_folder: Path) -> list[Path]:
    """List the files of a lab's own task that can decide what a participant meets.

    Its settings are left out because they are compared one by one, and its scoring and its notes because they can be
    mended at any time.
    """
    return [
        path
        for path in sorted(task_folder.rglob("*"))
        if path.is_file()
        and path.name not in (SCORING_FILE, "settings.toml", "Thumbs.db", "desktop.ini")
        and path.suffix not in (".pyc", ".md")
        and not path.name.startswith((".", "~$"))
    ]


def procedure_fingerprints(task_folder: Path) -> dict[str, str]:
    """Return a checksum of each code file and stimulus file of a lab's own task. Its wording is left out."""
    paths = [path for path in task_files(task_folder) if path.suffix != ".toml"]
    return {path.relative_to(task_folder).as_posix(): file_fingerprint(path) for path in paths}


def _checksum(content: object) -> str:
    text = json.dumps(content, sort_keys=True, default=str)
    return hashlib.sha256(text.encode("utf-8")).hexdigest()
