"""corrections.tsv in a data folder: every rename, withdrawal and exclusion, with its time and reason."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from conditions.columns import column, columns_of
from conditions.run_format.names import PREFIX
from conditions.study.ids import folded
from conditions.tables.editing import EditedTable
from conditions.tables.reading import naming, rows_of

FILE_NAME = "corrections.tsv"
JOURNAL = ".correction.json"  # It is there while a correction changes several files.
ACTIONS = ("rename", "withdraw", "undo_withdraw", "delete", "exclude", "undo_exclude")


@dataclass(frozen=True, kw_only=True)
class Correction:
    participant_id: str = column("sub-ID, as it is now.", "needed")
    time: str | None = column("When it was made.")
    action: str = column("What was done.", levels=ACTIONS)
    reason: str | None = column("Why.")
    detail: str | None = column("The earlier ID, or the runs in words.", default=None)
    run_ids: str | None = column("The runs, with spaces between. Empty for the whole person.", default=None)

    @property
    def who(self) -> str:
        return folded(self.participant_id.removeprefix(PREFIX))


@dataclass
class Standing:
    """What holds after all the corrections, with each reason. People are given by their folded ID."""

    withdrawn: dict[str, str] = field(default_factory=dict)
    excluded_people: dict[str, str] = field(default_factory=dict)
    excluded_runs: dict[str, str] = field(default_factory=dict)  # By run_id.

    def exclusion_of(self, participant: str, run_id: object) -> str | None:
        return self.excluded_people.get(folded(participant)) or self.excluded_runs.get(str(run_id))


def open_corrections(folder: Path) -> EditedTable:
    return EditedTable(folder / FILE_NAME, tuple(column.name for column in columns_of(Correction)))


def read_corrections(folder: Path) -> list[Correction]:
    file = open_corrections(folder)
    with naming(file.path):
        return list(rows_of([file.table()], Correction).values())


def standing_in(folders: Iterable[Path]) -> Standing:
    """Each folder's log is followed to its own end, so an older copy of it can still hold an exclusion."""
    every = Standing()
    for folder in (folder for folder in folders if (folder / FILE_NAME).exists()):
        own = Standing()
        for correction in read_corrections(folder):
            _apply(correction, own)
        every.withdrawn |= own.withdrawn
        every.excluded_people |= own.excluded_people
        every.excluded_runs |= own.excluded_runs
    return every


def _apply(correction: Correction, standing: Standing) -> None:
    keys, reasons = [correction.who], standing.excluded_people
    if correction.action.endswith("withdraw"):
        reasons = standing.withdrawn
    elif not correction.action.endswith("exclude"):
        return
    elif correction.run_ids:
        keys, reasons = correction.run_ids.split(), standing.excluded_runs
    for key in keys:
        if correction.action.startswith("undo"):
            reasons.pop(key, None)
        else:
            reasons[key] = correction.reason or "no reason was given"
