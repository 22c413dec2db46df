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
    """Put an apostrophe before text that a spreadsheet would run as a formula, so that it stays text."""
    if text.startswith(_FORMULA_START) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unescaped(text: str) -> str:
    """Remove the apostrophe that `spreadsheet_safe` adds."""
    if text.startswith("'") and text[1:].startswith(_FORMULA_START):
        return text[1:]
    return text


def csv_line(cells: Iterable[str], delimiter: str = ",") -> str:
    """Return one row of a CSV file, with its line end."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return buffer.getvalue()


def draft_of(path: Path) -> Path:
    """Return the hidden file in which a file's new content is written, before it takes that file's place."""
    return path.with_name(f".{path.name}.draft")


def replace_file(path: Path, content: bytes, durable: bool = True) -> None:
    """Write a file so that it holds either the old content or the new, whenever the power fails.

    Without `durable`, nothing waits for the disk. Other programs never see half a file, but a power cut may leave one.
    """
    draft = draft_of(path)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())
    move(draft, path)
    if durable:
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Make a folder's new file names last on POSIX systems. Windows neither allows nor needs this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
