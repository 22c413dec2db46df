"""Writing the study's records in the data folder: the roster, and participants' details."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from filelock import Timeout

from analysis.reading import participants
from analysis.reading.roster import FILE_NAME, Entry, open_roster
from conditions.errors import NumboothError, reason
from conditions.run_format.names import PREFIX
from conditions.study.allocation import allocate
from conditions.study.ids import folded, valid_id
from conditions.study.study_file import Study
from experiments.session.data_folder import check_writable, locked

LOCK_WAIT_S = 10


@contextlib.contextmanager
def _editing(path: Path) -> Iterator[None]:
    """Two booths may share the folder."""
    check_writable(path.parent)
    try:
        with locked(path, LOCK_WAIT_S):
            yield
    except (OSError, Timeout) as error:
        raise NumboothError(f"{path} cannot be updated: {reason(error)}. Is it open in another program?") from None


def enrol(study: Study, out: Path, participant: str, visits_done: int = 0) -> Entry:
    """The participant's entry, allocated now if they are new, with `visits_done` raised to at least this."""
    with _editing(out / FILE_NAME):
        file, roster = open_roster(out)
        if folded(participant) in roster:
            row, entry = roster[folded(participant)]
        else:
            taken = [(one.arm, one.order, one.key_mapping) for _, one in roster.values()]
            arm, order, key_mapping = allocate(study, taken)
            entry = Entry(f"{PREFIX}{participant}", arm, order=order, key_mapping=key_mapping, visits_done=0)
            row = file.add({name: str(value) for name, value in asdict(entry).items()})
        if visits_done > entry.visits_done:
            entry = replace(entry, visits_done=visits_done)
            file.set(row, "visits_done", str(visits_done))
        file.save()
    return entry


def details_of(out: Path, participant: str) -> dict[str, str]:
    file, rows = participants.open_participants(out)
    row = rows.get(folded(participant))
    details = {name: file.get(row, name) for name in file.names if name != participants.KEY} if row else {}
    return {name: value for name, value in details.items() if name and value not in ("", participants.MISSING)}


def save_details(out: Path, participant: str, details: Mapping[str, str]) -> None:
    """Details that are given replace earlier ones; notes are added to them."""
    participant = valid_id(participant)
    with _editing(out / participants.FILE_NAME):
        file, rows = participants.open_participants(out)
        row = rows.get(folded(participant)) or file.add({participants.KEY: f"{PREFIX}{participant}"})
        for name, value in details.items():
            if not (value := " ".join(value.split())):
                continue
            if name == "notes" and (earlier := file.get(row, name)) not in ("", participants.MISSING):
                value = f"{earlier} | {value}"
            file.set(row, name, value)
        file.save()
