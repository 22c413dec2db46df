"""Batch analysis beside a pandas loop, and the same runs saved in other ways. About six minutes."""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import pandas as pd

from benchmarks.common import PEERS, show
from tests.helpers import read_csv, simulate, write_csv

SIZES = (1000, 10_000)
DISTINCT = 50
REPEATS = 5
Rows = list[list[str]]


def multiply(task: str, folder: Path, numbers: range) -> None:
    """Simulated runs, with all three files, copied under new IDs. Each copy's times are its own, as real ones are."""
    with tempfile.TemporaryDirectory() as scratch:
        originals = [(files, read_csv(files.trials)) for files in simulate(task, scratch, count=DISTINCT)]
        for number in numbers:
            (files, rows), name, rng = originals[number % DISTINCT], f"copy{number:05d}", Random(number)
            own, run_id = folder / f"sub-{name}", f"r{number:016x}"
            own.mkdir(parents=True, exist_ok=True)
            for path in (files.events, files.meta):
                data = path.read_bytes().replace(files.participant.encode(), name.encode())
                copy = own / path.name.replace(files.participant, name)
                copy.write_bytes(data.replace(rows[0]["run_id"].encode(), run_id.encode()))
            changed = [
                row
                | {"participant": name, "run_id": run_id}
                | {"rt_ms": row["rt_ms"] and f"{float(row['rt_ms']) + rng.uniform(0, 50):.2f}"}
                for row in rows
            ]
            copy = write_csv(own / files.trials.name.replace(files.participant, name), changed)
            copy.write_bytes(copy.read_bytes().replace(b"\r\n", b"\n"))
    os.sync()


def each_file(change: Callable[[Rows], Rows], **dialect: str) -> Callable[[Path, Path], None]:
    def save(data: Path, folder: Path) -> None:
        shutil.copytree(data, folder, copy_function=os.link)
        for path in list(folder.rglob("*_trials.csv")):
            rows = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))
            path.unlink()
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, **dialect).writerows(change(rows))

    return save


def combined(data: Path, folder: Path) -> None:
    folder.mkdir()
    with (folder / "all.csv").open("wb") as file:
        for at, path in enumerate(sorted(data.rglob("*_trials.csv"))):
            file.write(path.read_bytes().partition(b"\n")[2] if at else path.read_bytes())


SAVED_AS = {
    "Windows line ends": each_file(lambda rows: rows),
    "semicolons and decimal commas": each_file(
        lambda rows: [[cell if "T" in cell else cell.replace(".", ",") for cell in row] for row in rows], delimiter=";"
    ),
    "columns reversed, and two more": each_file(
        lambda rows: [
            ["site", "item", *rows[0][::-1]],
            *(["north", f"i{at}", *row[::-1]] for at, row in enumerate(rows[1:])),
        ]
    ),
    "one combined file": combined,
}


def measured(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole Python process, its start-up included."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def scored(data: Path, out: Path, expected: pd.DataFrame) -> tuple[float, float]:
    """The median seconds and the peak megabytes, once the scores are seen to be the loop's."""
    times = [measured("-m", "experiments", "analyze", data, "--out", out, "--no-report") for _ in range(REPEATS)]
    ours = pd.read_csv(out / "arithmetic_summary.csv")[expected.columns]
    pd.testing.assert_frame_equal(ours, expected, check_dtype=False, atol=0.51)
    return statistics.median(seconds for seconds, _ in times), max(peak_mb for _, peak_mb in times)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, out, theirs, rows = Path(scratch, "data"), Path(scratch, "out"), Path(scratch, "theirs.csv"), []
        for done, size in zip((0, *SIZES), SIZES, strict=False):
            multiply("arithmetic", data, range(done, size))
            loop_s, _ = measured(PEERS / "pandas_loop.py", data, theirs)
            ours_s, peak_mb = scored(data, out, pd.read_csv(theirs))
            rows.append([size, ours_s, loop_s, loop_s / ours_s, round(peak_mb)])
        show(["runs", "Numbooth (s)", "pandas loop (s)", "times faster", "peak (MB)"], rows)

        rows, resaved = [], Path(scratch, "resaved")
        for form, save in SAVED_AS.items():
            save(data, resaved)
            os.sync()
            seconds, peak_mb = scored(resaved, out, pd.read_csv(theirs))
            rows.append([form, seconds, seconds / ours_s, round(peak_mb)])
            shutil.rmtree(resaved)
        show([f"{SIZES[-1]} runs saved as", "Numbooth (s)", "over our own files", "peak (MB)"], rows)


if __name__ == "__main__":
    main()
