"""Late frames in each task beside a loop that only flips, as the X server reports them. About eight minutes.

An optional argument gives the seconds per program and round.
"""

import itertools
import sys
import threading
import time
from collections import Counter
from random import Random

import numpy as np
from Xlib import display
from Xlib.ext import damage

from benchmarks.common import PEERS, bench, show
from tests.helpers import TASKS, events, sets

PERIOD_S = 1 / 60
ROUNDS = 3
ONLY_FLIPS = "a loop that only flips"
HARDEST = {"subitizing": sets(start_level=11), "relational": sets(start_level=8, tutorial=False)}


def watch_frames(name: str, seconds: float, times: list[float]) -> None:
    """Each flip redraws the window, which the DAMAGE extension reports."""
    server = display.Display(name)
    server.damage_query_version()
    server.screen().root.damage_create(damage.DamageReportRawRectangles)
    server.flush()
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        area = getattr(server.next_event(), "area", None)  # Every client also hears of keyboard changes.
        now = time.perf_counter()
        if area and area.width > 100 and (not times or now - times[-1] > PERIOD_S / 4):
            times.append(now)
    server.close()


def measure(program: str, seconds: float, rng: Random) -> Counter[str]:
    with bench() as (rig, box):
        if program == ONLY_FLIPS:
            rig.start(0, box.path, program=(sys.executable, PEERS / "psychopy_loop.py"))
            rig.until(rig.lit, poll_s=0.05)
        else:
            rig.run(program, "--trigger", f"serial:{box.path}", *HARDEST.get(program, []))
            rig.until(rig.on_page, poll_s=0.05)
        times: list[float] = []
        watcher = threading.Thread(target=watch_frames, args=(rig.name, seconds, times))
        watcher.start()
        for key in itertools.takewhile(
            lambda _: watcher.is_alive(), itertools.cycle(("space", "t", "y", "1", "Return"))
        ):
            rig.press(key, hold_s=0.05)
            time.sleep(rng.uniform(0.1, 0.3))
        gaps = []
        if program != ONLY_FLIPS:
            rig.press("Escape")
            rig.finish()
            log = events(rig.folder)
            origin_s = next(at for at, code in box.received if code) - float(log[0]["trigger_s"])
            # Between sequences the runtime builds and saves instead of flipping. Nothing is being timed there.
            gaps = [
                (origin_s + float(one["onset_s"]), float(one["duration_s"])) for one in log if one["event"] == "gap"
            ]
    counts: Counter[str] = Counter()
    for earlier, later in itertools.pairwise(times):
        if not any(start < later - PERIOD_S / 2 < start + length for start, length in gaps):
            counts.update(frames=1, late=int(later - earlier > 1.5 * PERIOD_S))
    return counts


def main(seconds: float) -> None:
    programs, rng = [ONLY_FLIPS, *TASKS], Random(1)
    totals = {program: Counter[str]() for program in programs}
    for _ in range(ROUNDS):
        for program in rng.sample(programs, len(programs)):
            totals[program] += measure(program, seconds, rng)
    rates = {program: float(np.divide(1000 * found["late"], found["frames"])) for program, found in totals.items()}
    rows = [
        [name, totals[name]["frames"], totals[name]["late"], rates[name], rates[name] - rates[ONLY_FLIPS]]
        for name in programs
    ]
    show(["", "frames", "late", "per thousand", "over the baseline"], rows)


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 30)
