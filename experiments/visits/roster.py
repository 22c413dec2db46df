"""Writing the study's records in the data folder: the roster, and participants' details."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from filelock import Timeout

from analysis.records import participants
from analysis.records.data_folder import DataFolder, Records
from analysis.records.files import PARTICIPANTS, ROSTER
from analysis.records.roster import RosterEntry, open_roster, refuse_a_forked_roster
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, lookalikes, valid_id
from conditions.errors import NumboothError, cause_of, in_words
from conditions.study.allocation import allocate, allocation_stream_for, stream_of_stratum
from conditions.study.study_file import Study
from experiments.session.claims import check_writable, locked

LOCK_WAIT_S = 10
EMPTY_CELLS = ("", participants.MISSING)


@contextlib.contextmanager
def editing(path: Path) -> Iterator[None]:
    """Lock one of the study's records while the block changes it, since two booths may share the data folder."""
    check_writable(path.parent)
    try:
        with locked(path, LOCK_WAIT_S):
            yield
    except (OSError, Timeout) as error:
        raise NumboothError(f"{path} cannot be updated: {cause_of(error)}. Is it open in another program?") from None


def enrol(
    study: Study, out: Path, participant: str, visits_done: int = 0, booth_name: str = "", stratum: str | None = None
) -> RosterEntry:
    """Return a participant's entry in the roster of the data folder `out`. A new participant is allocated now.

    If the roster has fewer visits for them than `visits_done`, it is raised to that number.
    """
    records = DataFolder(out).records
    with editing(out / ROSTER):
        refuse_a_forked_roster(out)
        table, roster = open_roster(out / ROSTER)
        if folded(participant) in roster:
            row, entry = roster[folded(participant)]
        else:
            earlier_entries = [earlier for _, earlier in roster.values()]
            entry = _next_place(study, records, earlier_entries, participant, booth_name, stratum)
            row = table.add({name: str(value) for name, value in asdict(entry).items() if value is not None})
        if visits_done > entry.visits_done:
            entry = replace(entry, visits_done=visits_done)
            table.set(row, "visits_done", str(visits_done))
        table.save()
    return replace(entry, arm=records.arm_now(entry.arm))


def _next_place(
    study: Study,
    records: Records,
    entries: Sequence[RosterEntry],
    participant: str,
    booth_name: str,
    stratum: str | None,
) -> RosterEntry:
    """Allocate an arm, an order of tasks and a key mapping to a new participant."""
    stream = allocation_stream_for(booth_name, [entry.allocation_stream or "" for entry in entries])
    # The sequence goes by the names that the arms had at first, so that renaming an arm does not change it.
    study_as_first_named = study.with_arms_named(records.arm_at_first)
    # Every row counts, also one that was typed in or came from another booth, so the whole roster stays balanced.
    # In a stratified study, that holds for each stratum.
    places_taken = []
    for entry in entries:
        if stratum and entry.stratum != stratum:
            continue
        arm_as_first_named = records.arm_at_first(records.arm_now(entry.arm))
        places_taken.append((arm_as_first_named, entry.order, entry.key_mapping))
    arm, order, key_mapping = allocate(study_as_first_named, places_taken, stream_of_stratum(stream, stratum))
    return RosterEntry(
        participant_id=f"{PREFIX}{participant}",
        arm=records.arm_now(arm),
        order=order,
        key_mapping=key_mapping,
        visits_done=0,
        allocation_stream=stream or None,
        stratum=stratum,
    )


def details_of(out: Path, participant: str) -> dict[str, str]:
    """Return a participant's filled cells by their headings, from participants.tsv and any list of the lab's own."""
    cells: list[tuple[str, str]] = []
    for listed_id, details in participants.listed_by_the_lab(out).items():
        if folded(listed_id) == folded(participant):
            cells += details.items()
    table, rows = participants.open_participants(out / PARTICIPANTS)
    row = rows.get(folded(participant))
    if row:
        cells += [(name, table.get(row, name)) for name in table.names if name and name != participants.ID_COLUMN]
    return {name: value for name, value in cells if value not in EMPTY_CELLS}


def still_to_come(data_folder: Path) -> list[str]:
    """List the IDs in participants.tsv that have neither a place nor a run, and have not withdrawn."""
    folder = DataFolder(data_folder)
    seen = {folded(participant) for participant in folder.ids} | set(folder.records.corrections.withdrawn)
    table, rows = participants.open_participants(data_folder / PARTICIPANTS)
    listed = {folded(participant): participant for participant in participants.listed_by_the_lab(data_folder)}
    for folded_id, row in rows.items():
        listed[folded_id] = table.get(row, participants.ID_COLUMN).removeprefix(PREFIX)
    return [participant for folded_id, participant in listed.items() if folded_id not in seen]


def remark_on_unlisted_id(data_folder: Path, participant: str) -> str | None:
    """Say that an ID is not on the list, where participants.tsv has people who are still to come."""
    try:
        waiting = still_to_come(data_folder)
    except NumboothError:
        return None  # `earlier_notes` says what is wrong with the file.
    known_ids = {folded(known_id) for known_id in (*waiting, *DataFolder(data_folder).ids)}
    if not waiting or folded(participant) in known_ids:
        return None
    like_it = lookalikes(participant, waiting)
    hint = f", and looks like {in_words(like_it)}" if like_it else ""
    return f"{PARTICIPANTS} lists {len(waiting)} still to come. {participant} is not among them{hint}."


def earlier_notes(data_folder: Path, participant: str) -> list[str]:
    """Return the lines that show the operator a participant's notes. A faulty file is named, and stops no visit."""
    try:
        notes = details_of(data_folder, participant).get("notes")
    except NumboothError as error:
        return [f"Earlier notes cannot be shown. {error}"]
    return [f"Earlier notes: {notes}"] if notes else []


def save_details(out: Path, participant: str, details: Mapping[str, str]) -> None:
    """Save a participant's details in the participants.tsv of the data folder `out`.

    A detail replaces the earlier one, unless it is blank. Notes are added to the earlier notes.
    """
    participant = valid_id(participant)
    with editing(out / PARTICIPANTS):
        table, rows = participants.open_participants(out / PARTICIPANTS)
        row = rows.get(folded(participant))
        if not row:
            row = table.add({participants.ID_COLUMN: f"{PREFIX}{participant}"})
        for name, typed in details.items():
            value = " ".join(typed.split())
            if not value:
                continue
            earlier_value = table.get(row, name)
            if name == "notes" and earlier_value not in EMPTY_CELLS:
                value = f"{earlier_value} | {value}"
            table.set(row, name, value)
        table.save()
