"""Writing corrections.tsv."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from analysis.records.corrections import Correction, open_corrections, read_corrections
from analysis.records.files import CORRECTIONS
from conditions.errors import NumboothError
from experiments.visits.roster import editing

MAX_REASON = 300


def moment() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def tidy_reason(reason: str | None) -> str | None:
    text = " ".join((reason or "").split())
    if len(text) > MAX_REASON or not text.isprintable():
        raise NumboothError(f"A reason is plain text of up to {MAX_REASON} characters. Put the rest in the notes.")
    return text or None


def log(out: Path, correction: Correction) -> None:
    """Once, however often an interrupted correction is taken up again."""
    with editing(out / CORRECTIONS):
        if [correction] != read_corrections(out / CORRECTIONS)[-1:]:
            file = open_corrections(out / CORRECTIONS)
            file.add({name: _cell(value) for name, value in asdict(correction).items()})
            file.save()


def _cell(value: str | bool | None) -> str:
    return str(int(value)) if isinstance(value, bool) else value or ""
