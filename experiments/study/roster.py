"""The study's records in the data folder: the roster, and participants' details."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from filelock import Timeout

from analysis.reading import participants
from conditions.columns import column, columns_of
from conditions.errors import NumboothError, reason
from conditions.study.allocation import KEY_MAPPINGS, allocate
from conditions.study.ids import folded, valid_id
from conditions.study.study_file import Study
from conditions.tables.cells import read_conditions
from conditions.tables.writing import csv_line, replace_file, spreadsheet_safe
from experiments.session.data_folder import check_writable, locked

FILE_NAME = "roster.tsv"
LOCK_WAIT_S = 10


@dataclass(frozen=True)
class Entry:
    participant_id: str = column("sub-ID.", "needed")
    arm: str = column("Study arm.")
    order: int = column("The row of the Latin square.", minimum=1)
    key_mapping: str = column("For steps whose key_mapping is counterbalanced.", levels=KEY_MAPPINGS)
    visits_done: int = column("The last visit completed, wherever its data are now.", minimum=0)

    @property
    def participant(self) -> str:
        return self.participant_id.removeprefix("sub-")


def read_roster(out: Path) -> dict[str, Entry]:
    entries = read_conditions(out / FILE_NAME, Entry).values() if (out / FILE_NAME).exists() else ()
    return {folded(entry.participant): entry for entry in entries}


@contextlib.contextmanager
def _editing(path: Path) -> Iterator[None]:
    """Two booths may share the folder."""
    check_writable(path.parent)
    try:
        with locked(path, LOCK_WAIT_S):
            yield
    except (OSError, Timeout) as error:
        raise NumboothError(f"{path} cannot be updated: {reason(error)}. Is it open in another program?") from None


def _save(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    lines = [csv_line([spreadsheet_safe(" ".join(str(cell).split())) for cell in row], "\t") for row in (header, *rows)]
    replace_file(path, "".join(lines).encode("utf-8"))


def enrol(study: Study, out: Path, participant: str, visits_done: int = 0) -> Entry:
    """The participant's entry, allocated now if they are new, with `visits_done` raised to at least this."""
    with _editing(out / FILE_NAME):
        roster = read_roster(out)
        arms = [entry.arm for entry in roster.values()]
        entry = roster.get(folded(participant)) or Entry(f"sub-{participant}", *allocate(study, arms), 0)
        roster[folded(participant)] = entry = replace(entry, visits_done=max(entry.visits_done, visits_done))
        _save(out / FILE_NAME, [one.name for one in columns_of(Entry)], map(astuple, roster.values()))
    return entry


def details_of(out: Path, participant: str) -> dict[str, str]:
    people = {folded(name): details for name, details in participants.read_participants(out).items()}
    return {name: value for name, value in people.get(folded(participant), {}).items() if value != participants.MISSING}


def save_details(out: Path, participant: str, details: Mapping[str, str]) -> None:
    """Details that are given replace earlier ones; notes are added to them."""
    path, participant = out / participants.FILE_NAME, valid_id(participant)
    with _editing(path):
        people = participants.read_participants(out)
        known = people.setdefault(
            next((name for name in people if folded(name) == folded(participant)), participant), {}
        )
        for name, value in details.items():
            earlier = known.get(name, participants.MISSING)
            if value.strip():
                known[name] = f"{earlier} | {value}" if name == "notes" and earlier != participants.MISSING else value
        names = list(dict.fromkeys([*participants.DETAILS, *(name for row in people.values() for name in row)]))
        rows = [[f"sub-{one}", *(row.get(name, participants.MISSING) for name in names)] for one, row in people.items()]
        _save(path, [participants.KEY, *names], rows)
