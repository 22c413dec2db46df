"""Writing tables that spreadsheets will open, and files that a power cut must not spoil."""

import contextlib
import csv
import io
import os
import re
from collections.abc import Iterable
from pathlib import Path

from conditions.tables.disk_calls import move

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet would run as a formula, with the apostrophe that keeps it text."""
    return f"'{text}" if text.startswith(_FORMULA_START) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_START) else text


def csv_line(cells: Iterable[str], delimiter: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return buffer.getvalue()


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def replace_file(path: Path, content: bytes, durable: bool = True) -> None:
    """Leave either the old content or the new, whenever the power fails."""
    draft = draft_of(path)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())
    move(draft, path)
    if durable:
        # This makes new names last on POSIX systems. Windows neither allows nor needs it.
        with contextlib.suppress(OSError):
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
