"""Checksums of what a step's files say. Saving a file again in another form, or adding a comment, changes none."""

import ast
import contextlib
import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from conditions.config.toml_files import read_toml
from conditions.forms.questionnaire import REMARK
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.numerals import all_readings, evident_mark
from conditions.tables.reading import read_tables
from conditions.tables.table import Table

SCORING_FILE = "scoring.py"


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode("utf-8")).hexdigest()


def table_fingerprint(path: Path, headings: tuple[str, ...], *, in_order: bool, only: Collection[str] = ()) -> str:
    """Give a checksum of a table's cells, whatever its format and the order of its columns.

    `headings` are some that it may have, by which its header is found. If `only` names columns, no other is read.
    """
    rows = []
    for table in read_tables(path, headings):
        names = only or [name for name in table.names if not name.startswith(REMARK)]
        columns = {name: _cells(table, at) for at, name in enumerate(table.names) if name in names}
        for at in range(len(table)):
            rows.append(sorted((name, cells[at]) for name, cells in columns.items() if cells[at]))
    return _checksum(rows if in_order else sorted(rows))


def _cells(table: Table, column: int) -> list[str]:
    """Numbers and yes-or-no values come in one spelling, since a spreadsheet respells them."""
    cells = table.distinct(column)
    readings = all_readings(cells.texts)
    numbers = readings[evident_mark(readings) or 0]
    spellings = []
    for text, number in zip(cells.texts.to_pylist(), numbers.tolist(), strict=True):
        word = text.casefold() if text.casefold() in ("true", "false") else " ".join(text.split())
        spellings.append(word if np.isnan(number) else repr(number))
    return [spellings[at] for at in cells.of_row]


def file_fingerprint(path: Path) -> str:
    """Give a checksum of any other file: text, settings, code, a picture or a sound."""
    suffix = path.suffix.lower()
    if suffix == ".toml":
        return _checksum(read_toml(path))
    if suffix not in (".txt", ".csv", ".tsv", ".py"):
        return hashlib.sha256(read_bytes(path)).hexdigest()
    text = decode(read_bytes(path))[0]
    lines = _lines_that_run(text) if suffix == ".py" else text.splitlines()
    return _checksum([line.rstrip() for line in lines if line.strip()])


def _lines_that_run(code: str) -> list[str]:
    """Comment lines and docstrings are left out."""
    in_docstrings: set[int] = set()
    with contextlib.suppress(SyntaxError):  # Loading the task says what is wrong with it.
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                in_docstrings.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    numbered = enumerate(code.splitlines(), 1)
    return [line for number, line in numbered if number not in in_docstrings and not line.lstrip().startswith("#")]


def task_files(task_folder: Path) -> list[Path]:
    """List the files of a lab's own task that can decide what a participant meets.

    Its settings are compared one by one, and its scoring and its notes can be mended at any time.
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
    """Give a checksum of the code and of each stimulus file of a lab's own task. Its wording is no part of that."""
    files = (path for path in task_files(task_folder) if path.suffix != ".toml")
    return {path.relative_to(task_folder).as_posix(): file_fingerprint(path) for path in files}
