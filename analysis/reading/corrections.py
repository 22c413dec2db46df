"""corrections.tsv in a data folder: every rename, withdrawal and exclusion, with its time and reason."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timezone
from operator import itemgetter
from pathlib import Path

from conditions.columns import column, columns_of
from conditions.errors import NumboothError
from conditions.run_format.meta import moment_of
from conditions.run_format.names import PREFIX
from conditions.study.ids import folded
from conditions.tables.editing import EditedTable
from conditions.tables.reading import naming, rows_of

FILE_NAME = "corrections.tsv"
JOURNAL = ".correction.json"  # It is there while a correction changes several files.
WAS = f"was {PREFIX}"  # Before the earlier ID, in the detail of a rename.
ACTIONS = ("rename", "withdraw", "undo_withdraw", "delete", "exclude", "undo_exclude")


@dataclass(frozen=True, kw_only=True)
class Correction:
    participant_id: str = column("sub-ID, as it is now.", "needed")
    time: str | None = column("When it was made.")
    action: str = column("What was done.", levels=ACTIONS)
    reason: str | None = column("Why.")
    detail: str | None = column("The earlier ID, or the runs in words.", default=None)
    run_ids: str | None = column("The runs, with spaces between. Empty to exclude the whole person.", default=None)

    @property
    def who(self) -> str:
        return folded(self.participant_id.removeprefix(PREFIX))


@dataclass
class Standing:
    """What holds after all the corrections, with each reason. People are given by their folded ID."""

    withdrawn: dict[str, str] = field(default_factory=dict)
    excluded_people: dict[str, str] = field(default_factory=dict)
    excluded_runs: dict[str, str] = field(default_factory=dict)  # By run_id.
    renamed: dict[str, str] = field(default_factory=dict)  # By run_id, the ID that the run has now.

    def exclusion_of(self, participant: str, run_id: object) -> str | None:
        who = folded(self.renamed.get(str(run_id), participant))
        return self.excluded_people.get(who) or self.excluded_runs.get(str(run_id))


def open_corrections(folder: Path) -> EditedTable:
    return EditedTable(folder / FILE_NAME, tuple(column.name for column in columns_of(Correction)))


def read_corrections(folder: Path) -> list[Correction]:
    file = open_corrections(folder)
    with naming(file.path):
        return list(rows_of([file.table()], Correction).values())


def standing_in(folders: Iterable[Path]) -> Standing:
    """Several logs are followed together by their times, so an older copy of one changes nothing."""
    every: list[tuple[datetime, Correction]] = []
    for folder in (folder for folder in folders if (folder / FILE_NAME).exists()):
        with_times = _timed(folder)
        if _followed(with_times) != _followed(sorted(with_times, key=itemgetter(0))):
            raise NumboothError(
                f"The rows of {folder / FILE_NAME} are not in the order of their times, and that changes what holds. "
                "Sort them by time, or correct the time that is wrong."
            )
        every += with_times
    return _followed(sorted(every, key=itemgetter(0)))


def _timed(folder: Path) -> list[tuple[datetime, Correction]]:
    """A row whose time was left out, or rewritten by a spreadsheet, takes that of the row above."""
    rows, time = [], datetime.min.replace(tzinfo=timezone.utc)
    for correction in read_corrections(folder):
        with contextlib.suppress(ValueError):
            time = moment_of(correction.time or "")
        rows.append((time, correction))
    return rows


def _followed(rows: Iterable[tuple[datetime, Correction]]) -> Standing:
    standing = Standing()
    for _, correction in rows:
        _apply(correction, standing)
    return standing


def _apply(correction: Correction, standing: Standing) -> None:
    if correction.action == "rename":
        now = correction.participant_id.removeprefix(PREFIX)
        standing.renamed |= dict.fromkeys((correction.run_ids or "").split(), now)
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
