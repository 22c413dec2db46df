"""Reading a run's rows back, to go on with it or to replay it as training history."""

from pathlib import Path
from typing import TypeVar

from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.rows import is_as_written
from analysis.records.run_format.torn_rows import mend, split_torn, whole_tables
from conditions.errors import NumboothError, reason
from conditions.tables.decoding import read_bytes
from conditions.tables.reading import names_of, naming, rows_of
from conditions.trial import Trial, trial_columns

R = TypeVar("R", bound=Trial)


def never_began(files: RunFiles) -> bool:
    """Killed between making its files and writing meta.json."""
    return not files.meta.exists() and files.trials.exists() and read_bytes(files.trials).count(b"\n") <= 1


def saved_rows(files: RunFiles, row: type[R], expected: int = 0) -> list[R]:
    """A run's whole rows in trial order. A last one torn by a power cut is the trial that was in progress."""
    tables, _ = whole_tables(files.trials, names_of(trial_columns(row)))
    with naming(files.trials):
        rows = sorted(rows_of(tables, row).values(), key=lambda one: one.trial or 0)
    if [one.trial for one in rows] != list(range(1, len(rows) + 1)) or len(rows) < expected - 1:
        raise NumboothError(f"{files.trials} has lost or doubled some of its trials.")
    return rows


def refuse_if_in_a_spreadsheet(path: Path) -> None:
    """Each of those programs keeps a file of its own beside one that it has open."""
    for name in (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#"):
        if path.with_name(name).exists():
            raise NumboothError(f"{path} is open in Excel or LibreOffice (there is a {name}). Close it without saving.")


def check_can_grow(files: RunFiles, meta: Meta, row: type[Trial], mending: bool) -> None:
    """Refuse files to which rows cannot safely be added. With `mending`, also set torn rows aside."""
    for path, columns in ((files.trials, meta.columns(row)), (files.events, EVENT_COLUMNS)):
        refuse_if_in_a_spreadsheet(path)
        try:
            with path.open("r+b") as file:  # Windows refuses this while a spreadsheet has the file.
                whole, _ = split_torn(file.read(), names_of(columns))
            if not is_as_written(whole, columns) or (path == files.trials and not _in_order(path, meta)):
                raise NumboothError(
                    f"{path} was saved again by a spreadsheet or editor, or the task's columns have changed, so rows "
                    "cannot safely be added. It can still be analysed; start a new run for the rest."
                )
            if mending:
                mend(path, names_of(columns))
        except PermissionError:
            raise NumboothError(f"{path} is read-only or open in Excel. Close it without saving.") from None
        except OSError as error:
            raise NumboothError(f"{path} cannot be opened: {reason(error)}.") from None


def _in_order(path: Path, meta: Meta) -> bool:
    """A spreadsheet may have sorted the rows, lost some, or made a number of the ID."""
    tables, _ = whole_tables(path, ("participant", "trial"))
    found = [pair for table in tables for pair in zip(table.texts("participant"), table.texts("trial"), strict=True)]
    return found == [(meta.participant, str(number)) for number in range(1, len(found) + 1)]


def way_past(files: RunFiles) -> str:
    """What to do about an earlier run that cannot be read."""
    return (
        f"Mend it or restore it from a backup. Or move the files {files.stem}_* out of {files.folder} to go on "
        "without that run; they can still be analysed."
    )
