"""amendments.tsv in a data folder: each change to the study's design since its first participant, with the reason."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.columns import column, columns_of
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable
from conditions.tables.reading import naming, rows_of


@dataclass(frozen=True, kw_only=True)
class Amendment:
    time: str = column("When it was logged.", "needed")
    reason: str = column("Why.", "needed")
    changes: str = column("What changed, in words.", "needed")
    enrolled: int = column("How many people had a place by then.", minimum=0)
    arms_renamed: str | None = column("As OLD=NEW, with spaces between.", default=None)
    arms_closed: str | None = column("Arms that the study file no longer has, with spaces between.", default=None)

    @property
    def new_arm_names(self) -> dict[str, str]:
        return arm_pairs((self.arms_renamed or "").split())


def arm_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Read texts of the form OLD=NEW into new names by old ones."""
    names = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in pair.partition("="))
        if not (old and new):
            raise NumboothError(f"A renamed arm is written as OLD=NEW, not '{pair}'.")
        names[old] = new
    return names


def open_amendments(path: Path) -> EditedTable:
    return EditedTable(path, tuple(column.name for column in columns_of(Amendment)))


def read_amendments(logs: Iterable[Path]) -> list[Amendment]:
    """Join several logs, oldest row first. A row that stands in two copies is taken once.

    A change that each booth logged in its own folder is one amendment, with the people of all of them.
    """
    folders: dict[Amendment, Path] = {}
    for log in logs:
        file = open_amendments(log)
        with naming(log):
            for amendment in rows_of([file.table()], Amendment).values():
                folders.setdefault(amendment, log.parent)

    joined: dict[tuple[str, int], Amendment] = {}
    times_logged: Counter[tuple[Path, str]] = Counter()  # A change may be undone, and then made again.
    for amendment in sorted(folders, key=lambda amendment: amendment.time):
        times_logged[folders[amendment], amendment.changes] += 1
        which = (amendment.changes, times_logged[folders[amendment], amendment.changes])
        first = joined.get(which)
        joined[which] = replace(first, enrolled=first.enrolled + amendment.enrolled) if first else amendment
    return list(joined.values())
