"""Keeping corrections and visits out of each other's way."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import Timeout

from analysis.records.saved_runs import runs_of
from conditions.errors import NumboothError
from experiments.booth.saving.live_note import private_name
from experiments.session.claims import check_writable, locked


@contextlib.contextmanager
def reserved(out: Path, participant: str) -> Iterator[None]:
    """Hold a participant's lock in the data folder `out`, for the length of a visit or of a correction.

    If another process holds the lock, refuse at once.
    """
    check_writable(out)
    # The lock file can outlast a crash, so it is named after a hash of the ID.
    lock_name = f"visit-{private_name(participant)}"
    # With a stack, only taking the lock is inside the `try`. A Timeout from the caller's block passes through.
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(out / lock_name))
        except Timeout:
            raise NumboothError(
                f"{participant} has a visit or a correction going on in another window. Wait until it has ended."
            ) from None
        yield


def refuse_if_running(data_folder: Path, participant: str) -> None:
    """Refuse while one of a participant's runs is live. A run outside a visit locks only its own files."""
    for files in runs_of(data_folder, participant):
        try:
            with locked(files.trials):
                pass  # Getting the lock shows that no process is writing this run.
        except Timeout:
            raise NumboothError(f"{files.stem} is still being run in another window. End it there first.") from None
