"""The data folder's answer to "who is this person?". The booth and the analysis both ask it."""

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.records.amendments import Amendment, read_amendments
from analysis.records.consent import Decision, decisions_of, sessions_declined
from analysis.records.corrections import InForce, Withdrawal, follow_corrections
from analysis.records.files import AMENDMENTS, CORRECTIONS, versions_of
from analysis.records.location import data_folder_around, is_an_export
from analysis.records.roster import Entry, read_roster, refuse_a_forked_roster
from analysis.records.run_format.names import PREFIX
from analysis.records.saved_runs import ids_with_a_folder
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError


@dataclass(frozen=True)
class Person:
    """What the study's records and their consent forms say of someone."""

    id: str
    withdrawal: Withdrawal | None
    sessions_declined: tuple[int, ...]  # Those in which their last word on a consent form was no.
    exclusion: str | None  # The lab's reason, if it excluded all their runs.

    @property
    def has_left(self) -> bool:
        """Whether they withdrew or declined, whatever they said about their data."""
        return bool(self.withdrawal or self.sessions_declined)

    @property
    def allows_use(self) -> bool:
        """Whether their data may be analysed. Someone who left has to have said so."""
        return self.withdrawal.keeps_data if self.withdrawal else not self.sessions_declined


class Records:
    """The study's records in some folders, joined. Each is read once, so make new Records after changing one."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = list({folder.resolve(): folder for folder in folders}.values())

    def files(self, record: str) -> list[Path]:
        """List every version of one record, such as CORRECTIONS."""
        return [path for folder in self.folders for path in versions_of(record, folder)]

    @functools.cached_property
    def corrections(self) -> InForce:
        """A log that cannot be read is refused, since every figure could depend on it."""
        return follow_corrections(self.files(CORRECTIONS))

    @functools.cached_property
    def amendments(self) -> list[Amendment]:
        return read_amendments(self.files(AMENDMENTS))

    def person(self, participant: str, decisions: Sequence[Decision] = ()) -> Person:
        """Describe someone. `decisions` are theirs on consent forms, in the order they were made."""
        who = folded(participant)
        return Person(
            id=participant,
            withdrawal=self.corrections.withdrawn.get(who),
            sessions_declined=sessions_declined(decisions),
            exclusion=self.corrections.excluded_people.get(who),
        )

    def arm_now(self, arm: str) -> str:
        """Give an arm's present name, which an amendment may have changed."""
        for amendment in self.amendments:
            arm = amendment.new_arm_names.get(arm, arm)
        return arm

    def arm_at_first(self, arm: str) -> str:
        """Give the name that an arm had when the study began. The allocation goes by it."""
        for amendment in reversed(self.amendments):
            arm = next((old for old, new in amendment.new_arm_names.items() if new == arm), arm)
        return arm

    def roster_in(self, folder: Path) -> dict[str, Entry]:
        """Read one folder's places by folded ID, with the arms under their present names."""
        return {who: replace(entry, arm=self.arm_now(entry.arm)) for who, entry in read_roster(folder).items()}

    def refuse_forked_rosters(self) -> None:
        for folder in self.folders:
            refuse_a_forked_roster(folder)


def records_for(paths: Iterable[Path], study_file: Path | None = None) -> Records:
    """Find the records that apply to some data folders, people's folders or files.

    Those are the records inside a data folder, and those up to the study's own data folder. None above that applies.
    """
    folders: list[Path] = []
    for path in paths:
        top = data_folder_of(path)
        folders += _folders_inside(top, set()) if top == path else [top]
        if study_data := data_folder_around(top, study_file):
            folders += [folder for folder in top.resolve().parents if folder.is_relative_to(study_data)]
    return Records(folders)


def data_folder_of(path: Path) -> Path:
    """Give the data folder that holds a file or a person's folder. Any other folder is a data folder itself."""
    folder = path.parent if path.is_file() else path
    return folder.parent if folder.name.startswith(PREFIX) else folder


def _folders_inside(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The folder, and each booth's folder that was copied or linked into it."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    yield folder
    _, names, _ = next(os.walk(folder), ("", [], []))
    for name in sorted(name for name in names if not name.startswith((PREFIX, "."))):
        if not is_an_export(folder / name):
            yield from _folders_inside(folder / name, visited)


class DataFolder:
    """One data folder, as the booth and the corrections see it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records = records_for([path])

    def person(self, participant: str, simulated: bool = False) -> Person:
        return self.records.person(participant, decisions_of(self.path, participant, simulated))

    @functools.cached_property
    def roster(self) -> dict[str, Entry]:
        """The places that this folder has given out, by folded ID."""
        refuse_a_forked_roster(self.path)
        return self.records.roster_in(self.path)

    def place_of(self, participant: str) -> Entry | None:
        return self.roster.get(folded(participant))

    @property
    def folders_with_a_roster(self) -> list[Path]:
        """This folder and those of booths inside it, as far as they have given out a place."""
        return [folder for folder in _folders_inside(self.path, set()) if read_roster(folder)]

    @functools.cached_property
    def places(self) -> dict[str, tuple[Entry, Path]]:
        """Everyone's place and its folder, with those of booths inside. Of copies, the row that got furthest counts."""
        self.records.refuse_forked_rosters()
        found: dict[str, tuple[Entry, Path]] = {}
        for folder in self.folders_with_a_roster:
            for who, entry in self.records.roster_in(folder).items():
                if who not in found or entry.visits_done > found[who][0].visits_done:
                    found[who] = (entry, folder)
        return found

    @functools.cached_property
    def ids_with_a_place(self) -> dict[str, Path]:
        """Each enrolled ID and its folder: here, and in every other booth's folder in the study's data folder."""
        found: dict[str, Path] = {}
        for folder in (self.path, *_folders_inside(data_folder_around(self.path) or self.path, set())):
            with contextlib.suppress(NumboothError):  # A damaged roster stops that booth's visits, but nothing else.
                for entry in read_roster(folder).values():
                    if not entry.is_anonymous:
                        found.setdefault(entry.participant, folder)
        return found

    @functools.cached_property
    def ids(self) -> list[str]:
        """Every ID with a place in the study or a folder of runs here, as it is spelt."""
        return [*self.ids_with_a_place, *sorted(ids_with_a_folder(self.path))]

    def spelling_of(self, participant: str) -> str:
        """Give an ID as this folder already spells it. P01 and p01 are one person."""
        return next((known for known in self.ids if folded(known) == folded(participant)), participant)

    def mistakable_for(self, participant: str) -> list[str]:
        """List the known IDs that a new one could be a slip for, such as p01 for p1. A known ID has none."""
        is_known = any(folded(known) == folded(participant) for known in self.ids)
        return [] if is_known else lookalikes(participant, self.ids)
