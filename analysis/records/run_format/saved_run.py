"""Reading a run's rows back, to go on with the run or to replay it as training history."""

from pathlib import Path
from typing import TypeVar

from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.rows import is_as_written
from analysis.records.run_format.torn_rows import set_torn_row_aside, split_off_torn_row, whole_tables
from conditions.errors import NumboothError, cause_of
from conditions.tables.decoding import read_bytes
from conditions.tables.reading import expected_headings, naming_the_file, rows_of
from conditions.trial import Trial, trial_columns

R = TypeVar("R", bound=Trial)


def never_began(files: RunFiles) -> bool:
    """Say whether a run was killed after making its files and before writing meta.json, and so has no trials."""
    if files.meta.exists() or not files.trials.exists():
        return False
    line_count = read_bytes(files.trials).count(b"\n")
    return line_count <= 1


def saved_rows(files: RunFiles, row_type: type[R], expected_count: int = 0) -> list[R]:
    """Read a run's whole rows in trial order, or refuse a file that has lost or doubled some.

    A last row that a power cut tore is the trial that was in progress. It is left out, so there may be one row fewer
    than `expected_count`.
    """
    tables, _ = whole_tables(files.trials, expected_headings(trial_columns(row_type)))
    with naming_the_file(files.trials):
        rows = sorted(rows_of(tables, row_type).values(), key=lambda row: row.trial or 0)
    trial_numbers = [row.trial for row in rows]
    if trial_numbers != list(range(1, len(rows) + 1)) or len(rows) < expected_count - 1:
        raise NumboothError(f"{files.trials} has lost or doubled some of its trials.")
    return rows


def refuse_if_in_a_spreadsheet(path: Path) -> None:
    """Refuse a file that Excel or LibreOffice has open, as shown by the lock file that each keeps beside it."""
    for lock_name in (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#"):
        if path.with_name(lock_name).exists():
            raise NumboothError(
                f"{path} is open in Excel or LibreOffice (there is a {lock_name}). Close it without saving."
            )


def check_can_grow(files: RunFiles, meta: Meta, row_type: type[Trial], mend: bool) -> None:
    """Refuse a run to whose files rows cannot safely be added. With `mend`, also set their torn rows aside."""
    columns_by_file = {files.trials: meta.columns(row_type), files.events: EVENT_COLUMNS}
    for path, columns in columns_by_file.items():
        refuse_if_in_a_spreadsheet(path)
        try:
            with path.open("r+b") as file:  # Windows refuses this while a spreadsheet has the file.
                whole_lines, _ = split_off_torn_row(file.read(), expected_headings(columns))
            is_intact = is_as_written(whole_lines, columns)
            if is_intact and path == files.trials:
                is_intact = _has_ids_and_trial_numbers_intact(path, meta)
            if not is_intact:
                raise NumboothError(
                    f"{path} was saved again by a spreadsheet or editor, or the task's columns have changed, so rows "
                    "cannot safely be added. It can still be analysed; start a new run for the rest."
                )
            if mend:
                set_torn_row_aside(path, expected_headings(columns))
        except PermissionError:
            raise NumboothError(f"{path} is read-only or open in Excel. Close it without saving.") from None
        except OSError as error:
            raise NumboothError(f"{path} cannot be opened: {cause_of(error)}.") from None


def _has_ids_and_trial_numbers_intact(path: Path, meta: Meta) -> bool:
    """Check that no spreadsheet has sorted the rows of a trials file, lost some, or made a number of the ID."""
    tables, _ = whole_tables(path, ("participant", "trial"))
    ids = []
    trial_numbers = []
    for table in tables:
        ids += table.texts("participant")
        trial_numbers += table.texts("trial")
    expected_numbers = [str(number) for number in range(1, len(trial_numbers) + 1)]
    return trial_numbers == expected_numbers and all(participant == meta.participant for participant in ids)


def advice_for_damaged_run(files: RunFiles) -> str:
    """Return the sentences that tell the operator what to do about an earlier run that cannot be read."""
    return (
        f"Mend it or restore it from a backup. Or move the files {files.stem}_* out of {files.folder} to go on "
        "without that run; they can still be analysed."
    )
