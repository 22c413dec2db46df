"""Making a correction that changes many files survive a kill.

The correction is first written to a journal in the data folder, and every step of it is safe to do twice. So after a
kill, the next command finds the journal and does the whole correction again.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import Timeout
from pydantic import BaseModel, ValidationError

from analysis.records.files import JOURNAL
from conditions.errors import NumboothError, cause_of
from conditions.tables.decoding import read_bytes
from conditions.tables.disk_calls import delete
from conditions.tables.writing import replace_file
from experiments.session.claims import locked
from experiments.visits.corrections.delete_files import Deletion
from experiments.visits.corrections.rename_files import Renaming

LOCK_WAIT_S = 30


class _Journal(BaseModel):
    work: Renaming | Deletion


@contextlib.contextmanager
def correction_lock(data_folder: Path) -> Iterator[None]:
    """Hold the lock that lets only one program at a time correct a data folder."""
    try:
        with locked(data_folder / JOURNAL.strip("."), LOCK_WAIT_S):
            yield
    except Timeout:
        raise NumboothError(f"Another program is correcting {data_folder}. Try again when it has finished.") from None


def carry_out(data_folder: Path, work: Renaming | Deletion) -> None:
    """Write the journal, do the work, and then delete the journal. The caller must hold `correction_lock`."""
    journal_path = data_folder / JOURNAL
    try:
        replace_file(journal_path, _Journal(work=work).model_dump_json().encode("utf-8"))
        work.apply(data_folder)
        delete(journal_path)
    except (OSError, NumboothError) as error:
        cause = f"{error.filename} cannot be changed: {cause_of(error)}." if isinstance(error, OSError) else str(error)
        raise NumboothError(
            f"{work.describe()} is not finished. {cause} Close any program that has the file open, then run "
            "`numbooth status` or open the start screen, which goes on with it."
        ) from None


def _interrupted_work(data_folder: Path) -> Renaming | Deletion | None:
    journal_path = data_folder / JOURNAL
    if not journal_path.exists():
        return None
    try:
        return _Journal.model_validate_json(read_bytes(journal_path)).work
    except ValidationError:
        raise NumboothError(f"{journal_path} is damaged. Delete it, and make the last correction again.") from None


def finish_interrupted_correction(data_folder: Path) -> list[str]:
    """Finish the correction in the journal, if there is one, and return the notes for the operator."""
    if not (data_folder / JOURNAL).exists():
        return []
    with correction_lock(data_folder):
        work = _interrupted_work(data_folder)
        if not work:  # Another program finished it while this one waited for the lock.
            return []
        carry_out(data_folder, work)
    return [f"{work.describe()} had been interrupted, and is now finished."]


def finish_correction_before_run(data_folder: Path, participant: str) -> list[str]:
    """Try to finish an interrupted correction before a participant begins, and return the notes for the operator.

    A correction that cannot be finished stops only the participant whom it concerns. Nobody else is kept waiting.
    """
    try:
        return finish_interrupted_correction(data_folder)
    except NumboothError as error:
        work = _interrupted_work(data_folder)
        if work and work.concerns(participant):
            raise
        return [str(error)]
