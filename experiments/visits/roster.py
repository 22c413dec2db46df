"""Writing the study's records in the data folder: the roster, and participants' details."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from filelock import Timeout

from analysis.records import participants
from analysis.records.data_folder import DataFolder, Records
from analysis.records.files import PARTICIPANTS, ROSTER
from analysis.records.roster import Entry, open_roster, refuse_a_forked_roster
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, reason
from conditions.study.allocation import allocate, stream_for
from conditions.study.study_file import Study
from experiments.session.claims import check_writable, locked

LOCK_WAIT_S = 10


@contextlib.contextmanager
def editing(path: Path) -> Iterator[None]:
    """Two booths may share the folder."""
    check_writable(path.parent)
    try:
        with locked(path, LOCK_WAIT_S):
            yield
    except (OSError, Timeout) as error:
        raise NumboothError(f"{path} cannot be updated: {reason(error)}. Is it open in another program?") from None


def enrol(study: Study, out: Path, participant: str, visits_done: int = 0, booth_name: str = "") -> Entry:
    """The participant's entry, allocated now if they are new, with `visits_done` raised to at least this."""
    records = DataFolder(out).records
    with editing(out / ROSTER):
        refuse_a_forked_roster(out)
        file, roster = open_roster(out / ROSTER)
        if folded(participant) in roster:
            row, entry = roster[folded(participant)]
        else:
            entry = _next_place(study, records, [one for _, one in roster.values()], participant, booth_name)
            row = file.add({name: str(value) for name, value in asdict(entry).items() if value is not None})
        if visits_done > entry.visits_done:
            entry = replace(entry, visits_done=visits_done)
            file.set(row, "visits_done", str(visits_done))
        file.save()
    return replace(entry, arm=records.arm_now(entry.arm))


def _next_place(study: Study, records: Records, entries: Sequence[Entry], participant: str, booth_name: str) -> Entry:
    stream = stream_for(booth_name, [one.allocation_stream or "" for one in entries])
    # Every row counts, also one that was typed in or came from another booth, so the whole roster stays balanced.
    taken = [(records.arm_at_first(records.arm_now(one.arm)), one.order, one.key_mapping) for one in entries]
    # The sequence goes by the arms' first names, so that renaming an arm does not change it.
    arm, order, key_mapping = allocate(study.with_arms_named(records.arm_at_first), taken, stream)
    return Entry(
        f"{PREFIX}{participant}",
        records.arm_now(arm),
        order,
        key_mapping,
        visits_done=0,
        allocation_stream=stream or None,
    )


def details_of(out: Path, participant: str) -> dict[str, str]:
    file, rows = participants.open_participants(out / PARTICIPANTS)
    row = rows.get(folded(participant))
    details = {name: file.get(row, name) for name in file.names if name != participants.KEY} if row else {}
    return {name: value for name, value in details.items() if name and value not in ("", participants.MISSING)}


def earlier_notes(out: Path, participant: str) -> list[str]:
    """A faulty file stops no visit."""
    try:
        notes = details_of(out, participant).get("notes")
    except NumboothError as error:
        return [f"Earlier notes cannot be shown. {error}"]
    return [f"Earlier notes: {notes}"] if notes else []


def save_details(out: Path, participant: str, details: Mapping[str, str]) -> None:
    """Details that are given replace earlier ones; notes are added to them."""
    participant = valid_id(participant)
    with editing(out / PARTICIPANTS):
        file, rows = participants.open_participants(out / PARTICIPANTS)
        row = rows.get(folded(participant)) or file.add({participants.KEY: f"{PREFIX}{participant}"})
        for name, value in details.items():
            if not (value := " ".join(value.split())):
                continue
            if name == "notes" and (earlier := file.get(row, name)) not in ("", participants.MISSING):
                value = f"{earlier} | {value}"
            file.set(row, name, value)
        file.save()
