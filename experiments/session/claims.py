"""Claiming room in the data folder, which is `out` in this module: whether it can take a run, and a live run's lock."""

import contextlib
import itertools
import json
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from analysis.records.run_format.names import RunFiles, folder_of
from analysis.records.saved_runs import runs_of
from conditions.errors import NumboothError, cause_of
from conditions.tables.disk_calls import delete, is_too_long
from conditions.tables.writing import draft_of
from experiments.booth.saving.disk import run_with_timeout

CHECKS = "checks"  # The folder, in the data folder, with the records of booth checks.
MIN_FREE_MB = 20
MIN_FREE_MB_FOR_VOICE = 200


def check_writable(out: Path, participant: str | None = None, task: str = "", records_voice: bool = False) -> int:
    """Refuse a data folder that cannot take a run. Otherwise return the free megabytes on its disk."""
    participant_folder = folder_of(out, participant or "")
    # The longest name that this participant is likely to need: that of a draft, in a run with high numbers.
    late_run = RunFiles(participant_folder.resolve(), participant or "", session=100, task=task, run=100)
    longest_path = late_run.recording(trial=100, segment=2) if records_voice else late_run.meta
    if is_too_long(draft_of(longest_path)):
        raise NumboothError(f"File names in {out} would pass the Windows path limit. Use a folder with a shorter path.")

    def write_probe_and_measure_free_mb() -> int:
        out.mkdir(parents=True, exist_ok=True)
        folder = participant_folder if participant and participant_folder.exists() else out
        probe = folder / f".probe-{secrets.token_hex(4)}"
        try:
            probe.write_bytes(b"probe")
        finally:
            delete(probe)
        return shutil.disk_usage(out).free // 10**6

    try:
        free_mb = run_with_timeout(write_probe_and_measure_free_mb)
    except OSError as error:
        raise NumboothError(
            f"The data folder {out} cannot be written: {cause_of(error)}. Choose another with --out."
        ) from None
    needed_mb = MIN_FREE_MB_FOR_VOICE if records_voice else MIN_FREE_MB
    if free_mb < needed_mb:
        raise NumboothError(f"The disk of {out} has {free_mb} MB free, and a run needs {needed_mb}. Free some space.")
    return free_mb


@contextlib.contextmanager
def locked(path: Path, wait_s: float = 0) -> Iterator[None]:
    """Hold the lock that goes with a file, or raise Timeout after `wait_s`. The system frees it if the process dies."""
    lock_path = path.with_name(f".{path.name}.lock")
    lock = FileLock(lock_path, timeout=wait_s, thread_local=False)

    def release() -> None:
        lock.release()
        # Processes that wait for a lock share its file, so only a lock that nobody waits for is tidied away.
        if not wait_s:
            lock_path.unlink()

    lock.acquire()
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            run_with_timeout(release)


@contextlib.contextmanager
def claim_new_run(out: Path, participant: str, session: int, task: str) -> Iterator[RunFiles]:
    """Yield the files of the next free run number, and hold that number against other processes."""
    numbers_used = [run.run for run in runs_of(out, participant, task) if run.session == session]
    folder = folder_of(out, participant)
    folder.mkdir(exist_ok=True)
    for number in itertools.count(max(numbers_used, default=0) + 1):
        files = RunFiles(folder, participant, session=session, task=task, run=number)
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locked(files.trials))
            except Timeout:
                continue  # Another process is beginning this run.
            if not any(path.exists() for path in files.all):
                yield files
                return


def last_check(out: Path) -> tuple[bool, str]:
    """Return whether the latest booth check passed, and its verdict and date in words."""
    try:
        latest_file = max((out / CHECKS).glob("check_*.json"))
        record = json.loads(latest_file.read_bytes())
        verdict = record["verdict"]
        date = record["checked_at"][: len("YYYY-MM-DD")]
    except (OSError, ValueError, KeyError):
        return False, "none yet"
    return verdict == "pass", f"{verdict}, on {date}"
