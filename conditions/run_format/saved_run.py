"""Reading a run's rows back, to go on with it or to replay it as training history."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError, reason
from conditions.run_format.events import EVENT_COLUMNS
from conditions.run_format.meta import Meta
from conditions.run_format.names import RunFiles
from conditions.run_format.rows import is_as_written
from conditions.run_format.torn_rows import mend, split_torn, whole_rows
from conditions.tables.cells import rows_of
from conditions.tables.decoding import read_bytes
from conditions.trial import Trial

R = TypeVar("R", bound=Trial)


def never_began(files: RunFiles) -> bool:
    """Killed between making its files and writing meta.json."""
    return not files.meta.exists() and files.trials.exists() and read_bytes(files.trials).count(b"\n") <= 1


def saved_rows(files: RunFiles, row: type[R], expected: int = 0) -> list[R]:
    """A run's whole rows in trial order. A last one torn by a power cut is the trial that was in progress."""
    table = whole_rows(read_bytes(files.trials), files.trials.name, _names(columns_of(row))).table
    rows = sorted(rows_of(table, row, str(files.trials)), key=lambda one: one.trial or 0)
    if [one.trial for one in rows] != list(range(1, len(rows) + 1)) or len(rows) < expected - 1:
        raise NumboothError(f"{files.trials} has lost or doubled some of its trials.")
    return rows


def check_can_grow(files: RunFiles, meta: Meta, row: type[Trial], mending: bool) -> None:
    """Refuse files to which rows cannot safely be added. With `mending`, also set torn rows aside."""
    for path, columns in ((files.trials, meta.columns(row)), (files.events, EVENT_COLUMNS)):
        owner_files = (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#")
        if owner := next((name for name in owner_files if path.with_name(name).exists()), None):
            raise NumboothError(
                f"{path} is open in Excel or LibreOffice (there is a {owner}). Close it without saving."
            )
        try:
            with path.open("r+b") as file:  # Windows refuses this while a spreadsheet has the file.
                whole, _ = split_torn(file.read(), path.name, _names(columns))
            if not is_as_written(whole, columns) or (path == files.trials and not _in_order(whole, path, meta)):
                raise NumboothError(
                    f"{path} was saved again by a spreadsheet or editor, or the task's columns have changed, so rows "
                    "cannot safely be added. It can still be analysed; start a new run for the rest."
                )
            if mending:
                mend(path, _names(columns))
        except PermissionError:
            raise NumboothError(f"{path} is read-only or open in Excel. Close it without saving.") from None
        except OSError as error:
            raise NumboothError(f"{path} cannot be opened: {reason(error)}.") from None


def _names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]


def _in_order(data: bytes, path: Path, meta: Meta) -> bool:
    """A spreadsheet may have sorted the rows, lost some, or made a number of the ID."""
    table = whole_rows(data, path.name, ("participant", "trial")).table
    rows = (dict(zip(table.header, cells, strict=False)) for cells in table.rows)
    found = [(row.get("participant"), row.get("trial")) for row in rows]
    return found == [(meta.participant, str(number)) for number in range(1, len(found) + 1)]
