"""The runtime's own work per frame, against the 4.2 ms of a 240 Hz frame. About two minutes.

It is the time from one flip's return until the next frame has been handed to OpenGL. Rendering, which a
graphics card would do, and frames that follow the building of a screen are left out.
"""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import SCREEN, show
from conditions.config.booth_file import BoothFile
from conditions.settings import load_look
from experiments.booth.station import Station, open_station
from experiments.session.request import Request
from experiments.session.simulation import simulate_run
from experiments.task import load_task
from tests.helpers import TASKS
from tests.rig import xvfb

BUDGET_MS = 1000 / 240


def instrument(station: Station, work_ms: list[float]) -> None:
    import pyglet

    display, finish, since = station.display, pyglet.gl.glFinish, []
    flip, build = display.window.flip, display.build

    def timed_finish() -> None:
        if since:
            work_ms.append(1000 * (time.perf_counter() - since.pop()))
        finish()

    def timed_flip(**options: bool) -> float:
        stamp = flip(**options)
        since[:] = [time.perf_counter()]
        return stamp

    pyglet.gl.glFinish, display.window.flip = timed_finish, timed_flip
    display.build = lambda elements: since.clear() or build(elements)


def measure() -> None:
    rows, work_ms = [], []
    booth = BoothFile(allow_unsynced=True, photodiode=True)
    with tempfile.TemporaryDirectory() as out, open_station(booth, load_look(), with_model=True) as station:
        instrument(station, work_ms)
        for task in TASKS:
            work_ms.clear()
            simulate_run(
                load_task(task),
                Request("bench", Path(out), protocol="demo", overrides={"show_results": False}),
                1,
                station,
            )
            median, slow = np.percentile(work_ms, [50, 99])
            rows.append([task, len(work_ms), median, slow, slow / BUDGET_MS])
    show(["task", "frames", "median (ms)", "99th centile (ms)", "99th centile / 240 Hz frame"], rows)


if __name__ == "__main__":
    # In a process of its own, which ends before its X server does.
    with xvfb(SCREEN) as name:
        os.environ["DISPLAY"] = name
        child = multiprocessing.get_context("spawn").Process(target=measure)
        child.start()
        child.join()
