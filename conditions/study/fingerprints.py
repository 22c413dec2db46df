"""Checksums of what a step's files say. Saving a file again in another form, or adding a comment, changes none."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from conditions.config.toml_files import read_toml
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.numerals import all_readings, evident_mark
from conditions.tables.reading import read_tables
from conditions.tables.table import Table

SCORING_FILE = "scoring.py"


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode("utf-8")).hexdigest()


def table_fingerprint(path: Path, headings: tuple[str, ...], *, in_order: bool, without: Collection[str] = ()) -> str:
    """Give a checksum of a table's cells, whatever its format and the order of its columns.

    `headings` are some that it may have, by which its header is found. The columns in `without` are passed over.
    """
    rows = []
    for table in read_tables(path, headings):
        columns = {name: _cells(table, at) for at, name in enumerate(table.names) if name not in without}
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
    lines = [line.rstrip() for line in decode(read_bytes(path))[0].splitlines() if line.strip()]
    if suffix == ".py":
        lines = [line for line in lines if not line.lstrip().startswith("#")]
    return _checksum(lines)


def procedure_fingerprint(task_folder: Path) -> str:
    """Give a checksum of a lab's own task's code. Its scoring is left out, since the participant never meets that."""
    sources = sorted(path for path in task_folder.rglob("[!.]*.py") if path.name != SCORING_FILE)
    return _checksum(sorted(map(file_fingerprint, sources)))
