"""Claiming room in the data folder: whether it can take another run, and the lock on a live one."""

import contextlib
import json
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from analysis.records.run_format.names import RunFiles, folder_of
from analysis.records.saved_runs import runs_of
from conditions.errors import NumboothError, reason
from conditions.tables.disk_calls import delete, is_too_long
from conditions.tables.writing import draft_of
from experiments.booth.saving.disk import within_patience

CHECKS = "checks"  # The folder with the records of booth checks.
MIN_FREE_MB = 20


def check_writable(out: Path, participant: str | None = None, task: str = "") -> int:
    """Refuse a folder that cannot take a run. Returns its free megabytes."""
    own = folder_of(out, participant or "")
    late_run = RunFiles(own.resolve(), participant or "", session=100, task=task, run=100)
    if is_too_long(draft_of(late_run.meta)):
        raise NumboothError(f"File names in {out} would pass the Windows path limit. Use a folder with a shorter path.")

    def probe() -> int:
        out.mkdir(parents=True, exist_ok=True)
        path = (own if participant and own.exists() else out) / f".probe-{secrets.token_hex(4)}"
        try:
            path.write_bytes(b"probe")
        finally:
            delete(path)
        return shutil.disk_usage(out).free // 10**6

    try:
        free_mb = within_patience(probe)
    except OSError as error:
        raise NumboothError(
            f"The data folder {out} cannot be written: {reason(error)}. Choose another with --out."
        ) from None
    if free_mb < MIN_FREE_MB:
        raise NumboothError(f"The disk of {out} has {free_mb} MB free, and a run needs {MIN_FREE_MB}. Free some space.")
    return free_mb


@contextlib.contextmanager
def locked(path: Path, wait_s: float = 0) -> Iterator[None]:
    """Hold the lock that goes with a file, or raise Timeout. The system frees it if the process dies."""
    lock_path = path.with_name(f".{path.name}.lock")
    lock = FileLock(lock_path, timeout=wait_s, thread_local=False)

    def release() -> None:
        lock.release()
        # Those who wait for a lock share its file, so only one that nobody waits for is tidied away.
        if not wait_s:
            lock_path.unlink()

    lock.acquire()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            within_patience(release)


@contextlib.contextmanager
def claim_new_run(out: Path, participant: str, session: int, task: str) -> Iterator[RunFiles]:
    """The next free run number, held against other processes."""
    number = max((run.run for run in runs_of(out, participant, task) if run.session == session), default=0)
    folder = folder_of(out, participant)
    folder.mkdir(exist_ok=True)
    while True:
        number += 1
        files = RunFiles(folder, participant, session=session, task=task, run=number)
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locked(files.trials))
            except Timeout:
                continue
            if not any(path.exists() for path in files.all):
                yield files
                return


def last_check(out: Path) -> tuple[bool, str]:
    """Whether it passed, and in words."""
    try:
        last = json.loads(max((out / CHECKS).glob("check_*.json")).read_bytes())
        return last["verdict"] == "pass", f"{last['verdict']}, on {last['checked_at'][:10]}"
    except (OSError, ValueError, KeyError):
        return False, "none yet"
