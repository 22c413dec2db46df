"""Writing corrections.tsv."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from analysis.reading.corrections import FILE_NAME, Correction, open_corrections, read_corrections
from conditions.errors import NumboothError
from experiments.study.roster import editing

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
    with editing(out / FILE_NAME):
        if [correction] != read_corrections(out)[-1:]:
            file = open_corrections(out)
            file.add({name: value or "" for name, value in asdict(correction).items()})
            file.save()
