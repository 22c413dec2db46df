"""Writing corrections.tsv, and keeping corrections and visits out of each other's way."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from analysis.reading.corrections import FILE_NAME, Correction, open_corrections, read_corrections
from conditions.errors import NumboothError
from experiments.booth.live_note import private_name
from experiments.session.data_folder import check_writable, locked, runs_of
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


@contextlib.contextmanager
def reserved(out: Path, participant: str) -> Iterator[None]:
    """For the length of a visit or of a correction."""
    check_writable(out)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(out / f"visit-{private_name(participant)}"))
        except Timeout:
            raise NumboothError(f"{participant} has a visit or a correction still live in another process.") from None
        yield


def refuse_if_running(out: Path, participant: str) -> None:
    """A single run reserves only its own files."""
    for files in runs_of(out, participant):
        try:
            with locked(files.trials):
                pass
        except Timeout:
            raise NumboothError(f"{files.stem} is still live in another process. End that one first.") from None
