"""The data folder's answer to "who is this participant?". The booth and the analysis both ask it."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.records.amendments import Amendment, read_amendments
from analysis.records.consent import Decision, decisions_of, sessions_declined
from analysis.records.corrections import CorrectionsInForce, Withdrawal, follow_corrections
from analysis.records.files import AMENDMENTS, CORRECTIONS, versions_of
from analysis.records.location import data_folder_around, is_an_export
from analysis.records.roster import RosterEntry, read_roster, refuse_a_forked_roster
from analysis.records.run_format.names import PREFIX
from analysis.records.saved_runs import ids_with_a_folder
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError


@dataclass(frozen=True)
class ParticipantStatus:
    """What the study's records and their consent forms say of a participant.

    Attributes:
        id: Their ID.
        withdrawal: Their withdrawal, if they have withdrawn.
        sessions_declined: The sessions in which their last word on a consent form was no.
        exclusion: The lab's reason, if it has excluded all their runs.
    """

    id: str
    withdrawal: Withdrawal | None
    sessions_declined: tuple[int, ...]
    exclusion: str | None

    @property
    def has_left(self) -> bool:
        """Whether they withdrew or declined, whatever they said about their data."""
        return bool(self.withdrawal or self.sessions_declined)

    @property
    def allows_use(self) -> bool:
        """Whether their data may be analysed. A participant who has left must have said that they may."""
        if self.withdrawal:
            return self.withdrawal.keeps_data
        return not self.sessions_declined


class Records:
    """The study's records in some folders, joined. Each is read once, so make new Records after changing one."""

    def __init__(self, folders: Iterable[Path]) -> None:
        # Two paths may lead to the same folder, which must be read only once.
        by_real_path = {folder.resolve(): folder for folder in folders}
        self.folders = list(by_real_path.values())

    def files(self, record: str) -> list[Path]:
        """List every version of one record, such as CORRECTIONS, in all the folders."""
        paths = []
        for folder in self.folders:
            paths += versions_of(record, folder)
        return paths

    @functools.cached_property
    def corrections(self) -> CorrectionsInForce:
        """The corrections in force. A log that cannot be read is refused, since every figure could depend on it."""
        return follow_corrections(self.files(CORRECTIONS))

    @functools.cached_property
    def amendments(self) -> list[Amendment]:
        """The changes to the study's design, oldest first."""
        return read_amendments(self.files(AMENDMENTS))

    def person(self, participant: str, decisions: Sequence[Decision] = ()) -> ParticipantStatus:
        """Describe a participant. `decisions` are theirs on consent forms, in the order they were made."""
        folded_id = folded(participant)
        return ParticipantStatus(
            id=participant,
            withdrawal=self.corrections.withdrawn.get(folded_id),
            sessions_declined=sessions_declined(decisions),
            exclusion=self.corrections.excluded_people.get(folded_id),
        )

    def arm_now(self, arm: str) -> str:
        """Return an arm's present name, which an amendment may have changed."""
        for amendment in self.amendments:
            arm = amendment.new_arm_names.get(arm, arm)
        return arm

    def arm_at_first(self, arm: str) -> str:
        """Return the name that an arm had when the study began. The allocation goes by that name."""
        for amendment in reversed(self.amendments):
            old_names = [old for old, new in amendment.new_arm_names.items() if new == arm]
            if old_names:
                arm = old_names[0]
        return arm

    def roster_in(self, folder: Path) -> dict[str, RosterEntry]:
        """Read one folder's places by folded ID, with the arms under their present names."""
        roster = read_roster(folder)
        return {folded_id: replace(entry, arm=self.arm_now(entry.arm)) for folded_id, entry in roster.items()}

    def refuse_forked_rosters(self) -> None:
        """Stop if any of the folders has a copy of its roster that knows something which the roster does not."""
        for folder in self.folders:
            refuse_a_forked_roster(folder)


def records_for(paths: Iterable[Path], study_file: Path | None = None) -> Records:
    """Find the records that apply to some data folders, participants' folders or files.

    Those are the records inside a data folder, and those up to the study's own data folder. None above that applies.
    """
    folders: list[Path] = []
    for path in paths:
        data_folder = data_folder_of(path)
        if data_folder == path:
            folders += _with_booth_folders(data_folder)
        else:
            folders.append(data_folder)
        study_data_folder = data_folder_around(data_folder, study_file)
        if study_data_folder:
            folders += [above for above in data_folder.resolve().parents if above.is_relative_to(study_data_folder)]
    return Records(folders)


def data_folder_of(path: Path) -> Path:
    """Return the data folder that holds a file or a participant's folder. Any other folder is a data folder itself."""
    folder = path.parent if path.is_file() else path
    return folder.parent if folder.name.startswith(PREFIX) else folder


def _with_booth_folders(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Yield a folder, and each booth's folder that was copied or linked into it, at any depth."""
    if visited is None:
        visited = set()
    if folder.resolve() in visited:  # A link may lead back.
        return
    visited.add(folder.resolve())
    yield folder
    for name in _subfolder_names(folder):
        if not name.startswith((PREFIX, ".")) and not is_an_export(folder / name):
            yield from _with_booth_folders(folder / name, visited)


def _subfolder_names(folder: Path) -> list[str]:
    """List the folders directly inside a folder. One that is missing or cannot be read has none."""
    for _, names, _ in os.walk(folder):
        return sorted(names)  # The first step of the walk is the folder itself.
    return []


class DataFolder:
    """One data folder, as the booth and the corrections see it. Make a new DataFolder after changing its records."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records = records_for([path])

    def person(self, participant: str, simulated: bool = False) -> ParticipantStatus:
        """Describe a participant, from the records and from the consent forms in their folder."""
        return self.records.person(participant, decisions_of(self.path, participant, simulated))

    @functools.cached_property
    def roster(self) -> dict[str, RosterEntry]:
        """The places that this folder has given out, by folded ID."""
        refuse_a_forked_roster(self.path)
        return self.records.roster_in(self.path)

    def place_of(self, participant: str) -> RosterEntry | None:
        """Return a participant's row of this folder's roster, or None if they have no place."""
        return self.roster.get(folded(participant))

    @property
    def folders_with_a_roster(self) -> list[Path]:
        """This folder and the booths' folders inside it, as far as they have given out a place."""
        return [folder for folder in _with_booth_folders(self.path) if read_roster(folder)]

    @functools.cached_property
    def places(self) -> dict[str, tuple[RosterEntry, Path]]:
        """Each participant's place and the folder that gave it, by folded ID, here and in the booths' folders inside.

        Where several rosters have the same participant, the row with the most visits done counts.
        """
        self.records.refuse_forked_rosters()
        entries: dict[str, RosterEntry] = {}
        folders: dict[str, Path] = {}
        for folder in self.folders_with_a_roster:
            for folded_id, entry in self.records.roster_in(folder).items():
                if folded_id not in entries or entry.visits_done > entries[folded_id].visits_done:
                    entries[folded_id] = entry
                    folders[folded_id] = folder
        return {folded_id: (entry, folders[folded_id]) for folded_id, entry in entries.items()}

    @functools.cached_property
    def ids_with_a_place(self) -> dict[str, Path]:
        """Each enrolled ID and its folder: here, and in every other booth's folder in the study's data folder."""
        study_data_folder = data_folder_around(self.path) or self.path
        folder_by_id: dict[str, Path] = {}
        for folder in (self.path, *_with_booth_folders(study_data_folder)):
            try:
                roster = read_roster(folder)
            except NumboothError:
                continue  # A damaged roster stops that booth's visits, but nothing else.
            for entry in roster.values():
                if not entry.is_anonymous:
                    folder_by_id.setdefault(entry.participant, folder)
        return folder_by_id

    @functools.cached_property
    def ids(self) -> list[str]:
        """Every ID with a place in the study or a folder of runs here, as it is spelt."""
        return [*self.ids_with_a_place, *sorted(ids_with_a_folder(self.path))]

    def spelling_of(self, participant: str) -> str:
        """Return an ID as this folder already spells it, since P01 and p01 are one participant."""
        for known_id in self.ids:
            if folded(known_id) == folded(participant):
                return known_id
        return participant

    def mistakable_for(self, participant: str) -> list[str]:
        """List the known IDs that a new ID could be a slip for, such as p01 for p1. A known ID has none."""
        if any(folded(known_id) == folded(participant) for known_id in self.ids):
            return []
        return lookalikes(participant, self.ids)
