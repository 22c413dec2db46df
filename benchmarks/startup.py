"""Start-up beside a bare PsychoPy script, simulation speed, and memory over a long run. About five minutes."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import PEERS, bench, show
from tests.helpers import TASKS, saved_count, sets, simulate

REPEATS = 15
USUAL_TRIALS = 60


def until_window(bare: bool) -> float:
    with bench() as (rig, box):
        began = time.perf_counter()
        if bare:
            rig.start(0, box.path, program=(sys.executable, PEERS / "psychopy_loop.py"))
        else:
            rig.run("arithmetic", "--trigger", f"serial:{box.path}")
        return rig.until(rig.lit if bare else rig.on_page, poll_s=0.01) - began


def until_exit(*arguments: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def runs_per_second(task: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        simulate(task, Path(out) / "warm-up")
        began = time.perf_counter()
        return len(simulate(task, out, count=50)) / (time.perf_counter() - began)


def memory_mb() -> list[float]:
    """After each usual run's worth of subitizing trials, every one of which has a picture of its own."""
    quick = sets(
        trials=10 * USUAL_TRIALS + 5,
        fixation_ms=20,
        exposure_ms=70,
        mask_ms=20,
        feedback_ms=0,
        review=False,
        adaptive=False,
    )
    with bench() as (rig, _):
        rig.run("subitizing", *quick)
        rig.turn_page()
        sizes = []
        for lap in range(1, 11):
            while saved_count(rig.folder) < lap * USUAL_TRIALS:
                rig.press("1", hold_s=0.03)
            sizes.append(psutil.Process(rig.process.pid).memory_info().rss / 10**6)
        return sizes


def main() -> None:
    commands = (["-c", ""], ["-m", "experiments", "--help"])
    samples = [
        (until_window(True), until_window(False), *(until_exit(*one) for one in commands)) for _ in range(REPEATS)
    ]
    bare, ours, python, usage = (statistics.median(column) for column in zip(*samples, strict=True))
    show(
        ["", "Numbooth (s)", "baseline (s)", "ratio"],
        [
            ["first screen, against bare PsychoPy", ours, bare, ours / bare],
            ["--help, against bare Python", usage, python, usage / python],
        ],
    )
    show(["task", "simulated runs a second"], [[task, runs_per_second(task)] for task in TASKS])
    sizes = memory_mb()
    show(
        ["trials", "memory (MB)", "ratio to the first"],
        [[(lap + 1) * USUAL_TRIALS, size, size / sizes[0]] for lap, size in enumerate(sizes)],
    )


if __name__ == "__main__":
    main()
