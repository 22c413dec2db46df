"""amendments.tsv in a data folder: each change to the study's design since its first participant, with the reason."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.columns import column, columns_of
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable
from conditions.tables.reading import naming_the_file, rows_of


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """One row of amendments.tsv."""

    time: str = column("When it was logged.", "needed")
    reason: str = column("Why.", "needed")
    changes: str = column("What changed, in words.", "needed")
    enrolled: int = column("How many people had a place by then.", minimum=0)
    arms_renamed: str | None = column("As OLD=NEW, with spaces between.", default=None)
    arms_closed: str | None = column("Arms that the study file no longer has, with spaces between.", default=None)

    @property
    def new_arm_names(self) -> dict[str, str]:
        """The new name of each arm that it renamed, by the old name."""
        return arm_pairs((self.arms_renamed or "").split())


def arm_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Read texts of the form OLD=NEW, and return each arm's new name by its old name."""
    new_names = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not (old.strip() and new.strip()):
            raise NumboothError(f"A renamed arm is written as OLD=NEW, not '{pair}'.")
        new_names[old.strip()] = new.strip()
    return new_names


def open_amendments(path: Path) -> EditedTable:
    """Open a log of amendments for editing. The file need not exist yet."""
    return EditedTable(path, tuple(log_column.name for log_column in columns_of(Amendment)))


def read_amendments(logs: Iterable[Path]) -> list[Amendment]:
    """Join several logs, oldest row first. A row that stands in two copies is taken once.

    A change that each booth logged in its own folder becomes one amendment, with the participants of all the booths.
    """
    folder_by_amendment: dict[Amendment, Path] = {}
    for log in logs:
        file = open_amendments(log)
        with naming_the_file(log):
            for amendment in rows_of([file.table()], Amendment).values():
                folder_by_amendment.setdefault(amendment, log.parent)

    # A change may be undone and then made again. So a booth's second row of it joins the other booths' second rows.
    times_logged: Counter[tuple[Path, str]] = Counter()
    joined: dict[tuple[str, int], Amendment] = {}
    for amendment in sorted(folder_by_amendment, key=lambda amendment: amendment.time):
        folder = folder_by_amendment[amendment]
        times_logged[folder, amendment.changes] += 1
        key = (amendment.changes, times_logged[folder, amendment.changes])
        if key in joined:
            earlier = joined[key]
            joined[key] = replace(earlier, enrolled=earlier.enrolled + amendment.enrolled)
        else:
            joined[key] = amendment
    return list(joined.values())
