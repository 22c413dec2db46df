"""Writing corrections.tsv."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from analysis.records.corrections import Correction, open_corrections, read_corrections
from analysis.records.files import CORRECTIONS
from conditions.errors import NumboothError
from experiments.visits.roster import editing

MAX_REASON_LENGTH = 300


def timestamp() -> str:
    """Return the local time now, as the logs of corrections and amendments write it."""
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def tidy_reason(reason: str | None) -> str | None:
    """Return a reason on one line, or None if it is blank. Refuse a reason that is too long or is not plain text."""
    text = " ".join((reason or "").split())
    if len(text) > MAX_REASON_LENGTH or not text.isprintable():
        raise NumboothError(f"A reason can have up to {MAX_REASON_LENGTH} characters. Put the rest in the notes.")
    return text or None


def log_correction(data_folder: Path, correction: Correction) -> None:
    """Add a correction to the log. It is added once, however often an interrupted correction is taken up again."""
    path = data_folder / CORRECTIONS
    with editing(path):
        logged = read_corrections(path)
        if logged and logged[-1] == correction:
            return
        table = open_corrections(path)
        table.add({name: _as_cell(value) for name, value in asdict(correction).items()})
        table.save()


def _as_cell(value: str | bool | None) -> str:
    if isinstance(value, bool):
        return "1" if value else "0"
    return value or ""
