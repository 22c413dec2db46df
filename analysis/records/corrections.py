"""corrections.tsv in a data folder: every rename, withdrawal, exclusion and early visit, with its time and reason."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from analysis.records.run_format.meta import moment_of
from analysis.records.run_format.names import PREFIX
from conditions.columns import column, columns_of
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable
from conditions.tables.reading import naming_the_file, rows_of

EARLIER_ID_PREFIX = f"was {PREFIX}"  # Before the earlier ID, in the detail of a rename.
ACTIONS = (
    "rename",
    "withdraw",
    "undo_withdraw",
    "delete",
    "exclude",
    "undo_exclude",
    "one_person",
    "undo_one_person",
    "early_visit",
)


@dataclass(frozen=True, kw_only=True)
class Correction:
    """One row of corrections.tsv."""

    participant_id: str = column("sub-ID, as it is now.", "needed")
    time: str | None = column("When it was made.")
    action: str = column("What was done.", levels=ACTIONS)
    reason: str | None = column("Why.")
    detail: str | None = column("The earlier ID, or the runs or the visit in words.", default=None)
    run_ids: str | None = column("The runs, with spaces between. Empty to exclude the whole person.", default=None)
    keep_data: bool | None = column("For a withdrawal, whether their data may still be used.", default=None, since=3)

    @property
    def who(self) -> str:
        """The folded ID of the participant whom it concerns."""
        return folded(self.participant_id.removeprefix(PREFIX))


@dataclass(frozen=True)
class Withdrawal:
    """Why a participant withdrew, and whether they still allow their data to be used."""

    reason: str
    keeps_data: bool


@dataclass
class CorrectionsInForce:
    """What holds after all the corrections.

    Attributes:
        withdrawn: Each withdrawal, by folded ID.
        excluded_people: The reason for excluding all of a participant's runs, by folded ID.
        excluded_runs: The reason for excluding a run, by run_id.
        renamed: The ID that a renamed run has now, by run_id.
        one_person: The folded IDs whose runs on several computers were confirmed to be one participant's.
        early_visits: The folded ID and the visit's name, for each visit that was begun before its `min_days`.
    """

    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)
    excluded_people: dict[str, str] = field(default_factory=dict)
    excluded_runs: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    one_person: set[str] = field(default_factory=set)
    early_visits: set[tuple[str, str]] = field(default_factory=set)


@dataclass(frozen=True)
class _TimedCorrection:
    time: datetime
    correction: Correction


def open_corrections(path: Path) -> EditedTable:
    """Open a log of corrections for editing. The file need not exist yet."""
    return EditedTable(path, tuple(log_column.name for log_column in columns_of(Correction)))


def read_corrections(path: Path) -> list[Correction]:
    """Read a log's corrections in the order of its rows."""
    file = open_corrections(path)
    with naming_the_file(path):
        return list(rows_of([file.table()], Correction).values())


def follow_corrections(logs: Iterable[Path]) -> CorrectionsInForce:
    """Apply the corrections of several logs in the order of their times, and return what then holds.

    In this way copies of a log are joined, and an older copy changes nothing.
    """
    all_rows = []
    for log in logs:
        rows = _read_with_times(log)
        if _in_force_after(rows) != _in_force_after(_sorted_by_time(rows)):
            raise NumboothError(
                f"The rows of {log} are not in the order of their times, and that changes what holds. "
                "Sort them by time, or correct the time that is wrong."
            )
        all_rows += rows
    return _in_force_after(_sorted_by_time(all_rows))


def _read_with_times(log: Path) -> list[_TimedCorrection]:
    """Read a log. A row whose time was left out, or rewritten by a spreadsheet, takes the time of the row above."""
    rows = []
    time = datetime.min.replace(tzinfo=timezone.utc)
    for correction in read_corrections(log):
        with contextlib.suppress(ValueError):
            time = moment_of(correction.time or "")
        rows.append(_TimedCorrection(time, correction))
    return rows


def _sorted_by_time(rows: Iterable[_TimedCorrection]) -> list[_TimedCorrection]:
    return sorted(rows, key=lambda row: row.time)


def _in_force_after(rows: Iterable[_TimedCorrection]) -> CorrectionsInForce:
    in_force = CorrectionsInForce()
    for row in rows:
        _apply(row.correction, in_force)
    return in_force


def _apply(correction: Correction, in_force: CorrectionsInForce) -> None:
    reason = correction.reason or "no reason was given"
    run_ids = (correction.run_ids or "").split()
    match correction.action:
        case "rename":
            in_force.renamed |= dict.fromkeys(run_ids, correction.participant_id.removeprefix(PREFIX))
        case "withdraw":
            # Numbooth 1 wrote no keep_data, and told the lab that the data would still count.
            in_force.withdrawn[correction.who] = Withdrawal(reason, keeps_data=correction.keep_data is not False)
        case "undo_withdraw":
            in_force.withdrawn.pop(correction.who, None)
        case "exclude" if run_ids:
            in_force.excluded_runs |= dict.fromkeys(run_ids, reason)
        case "exclude":
            in_force.excluded_people[correction.who] = reason
        case "undo_exclude" if run_ids:
            for run_id in run_ids:
                in_force.excluded_runs.pop(run_id, None)
        case "undo_exclude":
            in_force.excluded_people.pop(correction.who, None)
        case "one_person":
            in_force.one_person.add(correction.who)
        case "undo_one_person":
            in_force.one_person.discard(correction.who)
        case "early_visit":
            visit, _, _ = (correction.detail or "").partition(":")  # How early it was follows the colon.
            in_force.early_visits.add((correction.who, visit))
