"""Scoring 1,000 runs of each task, fits included, beside 1,000 runs of arithmetic. About four minutes."""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import analysis
from benchmarks.batch import REPEATS, measured, multiply
from benchmarks.common import show
from tests.helpers import TASKS

RUNS = 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for task in TASKS:
            multiply(task, Path(scratch, task), range(RUNS))
        whole, inside = defaultdict(list), defaultdict(list)
        for _ in range(REPEATS):
            for task in TASKS:
                data, out = Path(scratch, task), Path(scratch, "out")
                whole[task].append(measured("-m", "experiments", "analyze", data, "--out", out, "--no-report")[0])
                began = time.perf_counter()
                assert len(analysis.analyze(data, out, report=False).summary(task)) == RUNS
                inside[task].append(time.perf_counter() - began)
    rows = []
    for task in TASKS:
        rows.append([task])
        for times in (whole, inside):
            seconds = statistics.median(times[task])
            rows[-1] += [seconds, seconds / statistics.median(times["arithmetic"])]
    show(["", "whole process (s)", "over arithmetic", "without start-up (s)", "over arithmetic"], rows)


if __name__ == "__main__":
    main()
