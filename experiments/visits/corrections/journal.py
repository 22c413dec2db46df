"""Corrections that change many files. Each is written down first, and every step of it can be done twice, so after a
kill the next command just does it again."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import Timeout
from pydantic import BaseModel, ValidationError

from analysis.records.files import JOURNAL
from conditions.errors import NumboothError, reason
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
def only_correction(out: Path) -> Iterator[None]:
    try:
        with locked(out / JOURNAL.strip("."), LOCK_WAIT_S):
            yield
    except Timeout:
        raise NumboothError(f"Another program is correcting {out}. Try again when it has finished.") from None


def carry_out(out: Path, work: Renaming | Deletion) -> None:
    """Inside `only_correction`."""
    try:
        replace_file(out / JOURNAL, _Journal(work=work).model_dump_json().encode("utf-8"))
        work.apply(out)
        delete(out / JOURNAL)
    except (OSError, NumboothError) as error:
        cause = f"{error.filename} cannot be changed: {reason(error)}." if isinstance(error, OSError) else str(error)
        raise NumboothError(
            f"{work.describe()} is not finished. {cause} Close any program that has the file open, then run "
            "`numbooth status` or open the start screen, which goes on with it."
        ) from None


def pending_in(out: Path) -> Renaming | Deletion | None:
    try:
        return _Journal.model_validate_json(read_bytes(out / JOURNAL)).work if (out / JOURNAL).exists() else None
    except ValidationError:
        raise NumboothError(f"{out / JOURNAL} is damaged. Delete it, and make the last correction again.") from None


def finish_pending(out: Path) -> list[str]:
    """Returns a note for the operator, if there was anything to finish."""
    if not (out / JOURNAL).exists():
        return []
    with only_correction(out):
        if not (work := pending_in(out)):
            return []
        carry_out(out, work)
    return [f"{work.describe()} had been interrupted, and is now finished."]


def settle_before_run(out: Path, participant: str) -> list[str]:
    """Someone else's correction that cannot be finished keeps nobody waiting."""
    try:
        return finish_pending(out)
    except NumboothError as error:
        if (work := pending_in(out)) and work.concerns(participant):
            raise
        return [str(error)]
