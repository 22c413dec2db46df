"""Batch analysis beside a pandas loop, and the time for a full report. About four minutes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.common import PEERS, show
from tests.helpers import TASKS, read_csv, simulate

SIZES = (1000, 3000, 10_000)
DISTINCT = 50
REPORT_PARTICIPANTS = 200


def multiply(task: str, folder: Path, numbers: range) -> None:
    """Simulated runs, with all three files, copied under new IDs."""
    with tempfile.TemporaryDirectory() as scratch:
        originals = simulate(task, scratch, count=DISTINCT)
        run_ids = [read_csv(files.trials)[0]["run_id"] for files in originals]
        for number in numbers:
            files, run_id, name = originals[number % DISTINCT], run_ids[number % DISTINCT], f"copy{number:05d}"
            (folder / f"sub-{name}").mkdir(parents=True, exist_ok=True)
            for path in (files.trials, files.events, files.meta):
                data = path.read_bytes().replace(files.participant.encode(), name.encode())
                copy = folder / f"sub-{name}" / path.name.replace(files.participant, name)
                copy.write_bytes(data.replace(run_id.encode(), f"r{number:016x}".encode()))
    os.sync()


def measured(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole Python process, its start-up included."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, out, theirs, rows = Path(scratch, "data"), Path(scratch, "out"), Path(scratch, "theirs.csv"), []
        for done, size in zip((0, *SIZES), SIZES, strict=False):
            multiply("arithmetic", data, range(done, size))
            loop_s, _ = measured(PEERS / "pandas_loop.py", data, theirs)
            ours_s, peak_mb = measured("-m", "experiments", "analyze", data, "--out", out, "--no-report")
            expected = pd.read_csv(theirs)
            pd.testing.assert_frame_equal(
                pd.read_csv(out / "arithmetic_summary.csv")[expected.columns], expected, check_dtype=False, atol=0.51
            )
            rows.append([size, ours_s, loop_s, loop_s / ours_s, 1000 * ours_s / size, round(peak_mb)])
        show(["runs", "Numbooth (s)", "pandas loop (s)", "times faster", "ms per run", "peak (MB)"], rows)

        for task in TASKS:
            multiply(task, Path(scratch, "study"), range(REPORT_PARTICIPANTS))
        report_s, peak_mb = measured("-m", "experiments", "analyze", Path(scratch, "study"), "--out", out)
        show(
            ["full report, four tasks each", "seconds", "peak (MB)"],
            [[f"{REPORT_PARTICIPANTS} participants", report_s, round(peak_mb)]],
        )


if __name__ == "__main__":
    main()
