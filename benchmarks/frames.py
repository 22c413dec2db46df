"""Late frames and work per frame in each task, beside a loop that only flips, and in three with the live view open.
About seventeen minutes.

The X server reports the frames. Work is all the time from one swap's return until the next is asked for, PsychoPy's
share included. Rendering, which a graphics card would do, is left out.

An optional argument gives the seconds per program and round. A second table has number comparison with 500 photographs,
beside the same list in digits. The argument `photographs` gives only that one, in about four minutes.
"""

import contextlib
import itertools
import json
import signal
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import psutil
from PIL import Image
from Xlib import display
from Xlib.ext import damage

from benchmarks.common import PEERS, bench, show
from tests.helpers import TASKS, events, sets, write_csv
from tests.rig import Rig

PERIOD_S = 1 / 60
ROUNDS = 3
PHOTOGRAPHS = 500
ONLY_FLIPS = "a loop that only flips"
WATCHED = {f"{task}, with the live view": task for task in ("arithmetic", "dots", "subitizing")}
KEYS = ("space", "t", "y", "1", "Left", "j", "Return")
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


@contextlib.contextmanager
def live_view(rig: Rig) -> Iterator[None]:
    """Beneath the task's window, as on a booth with one screen."""
    desk = Rig(rig.name, rig.folder / "desk")
    desk.folder.mkdir()
    desk.refresh = None
    desk.start("watch", "--out", rig.folder / "data")
    try:
        desk.until(lambda: desk.window_titled("Live view"), poll_s=0.1)
        yield
        assert desk.process.poll() is None, desk.console
    finally:
        desk.close()


def measure(program: str, seconds: float, rng: Random, figures: dict[str, list[float]]) -> None:
    with bench() as (rig, box), live_view(rig) if program in WATCHED else contextlib.nullcontext():
        program = WATCHED.get(program, program)
        if program == ONLY_FLIPS:
            rig.start(0, box.path, program=(sys.executable, PEERS / "psychopy_loop.py"), RIG_FRAME_LOG="swaps.json")
            rig.until(rig.lit, poll_s=0.05)
        else:
            rig.run(program, "--trigger", f"serial:{box.path}", *HARDEST.get(program, []), RIG_FRAME_LOG="swaps.json")
            rig.until(rig.on_page, poll_s=0.05)
        times: list[float] = []
        watcher = threading.Thread(target=watch_frames, args=(rig.name, seconds, times))
        watcher.start()
        for key in itertools.takewhile(lambda _: watcher.is_alive(), itertools.cycle(KEYS)):
            rig.press(key, hold_s=0.05)
            time.sleep(rng.uniform(0.1, 0.3))
        rig.process.send_signal(signal.SIGINT)
        rig.finish()
        swaps, gaps, typing = json.loads((rig.folder / "swaps.json").read_bytes()), [], []
        if program != ONLY_FLIPS:
            log = events(rig.folder)
            origin_s = next(at for at, code in box.received if code) - float(log[0]["trigger_s"])
            spans = [(one["event"], origin_s + float(one["onset_s"]), float(one["duration_s"] or 0)) for one in log]
            # Between sequences the runtime builds and saves instead of flipping. Nothing is being timed there.
            gaps = [(start, start + length) for event, start, length in spans if event == "gap"]
            typing = [(start, start + 2 * PERIOD_S) for event, start, _ in spans if event == "entry"]
    for earlier, later in itertools.pairwise(times):
        if not within(later - PERIOD_S / 2, gaps):
            figures["late"].append(later - earlier > 1.5 * PERIOD_S)
    for (_, _, done_s), (asked_s, shown_s, _) in itertools.pairwise(swaps):
        if times[0] < done_s < times[-1] and not within(shown_s - PERIOD_S / 2, gaps):
            figures["typing" if within(done_s, typing) else "work"].append(1000 * (asked_s - done_s))


def within(time_s: float, spans: list[tuple[float, float]]) -> bool:
    return any(start < time_s < end for start, end in spans)


def write_photograph_lists(folder: Path) -> None:
    """Stand-ins for 12-megapixel photographs: one picture of coloured noise, under 500 names."""
    bands = [Image.effect_noise((1000, 750), 60).resize((4000, 3000), Image.Resampling.BICUBIC) for _ in "RGB"]
    Image.merge("RGB", bands).save(folder / "0.jpg", quality=85)
    for number in range(1, PHOTOGRAPHS):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")
    pairs = [{"reference": at % 9 + 1, "number": (at + 4) % 9 + 1} for at in range(0, PHOTOGRAPHS, 2)]
    write_csv(folder / "digits.csv", pairs)
    pictures = [
        {"reference_picture": f"{at}.jpg", "number_picture": f"{at + 1}.jpg"} for at in range(0, PHOTOGRAPHS, 2)
    ]
    write_csv(folder / "photographs.csv", [pair | names for pair, names in zip(pairs, pictures, strict=True)])


def measure_list(path: Path) -> list[object]:
    """Play a whole list. Late frames come from the display's own log of its refreshes."""
    quick = sets(practice_trials=0, fixation_ms=100, rest_every=0, countdown_s=0, picture_scale=5, show_results=False)
    with bench() as (rig, box):
        started_s = time.perf_counter()
        rig.run("symbolic", "--conditions", path, "--trigger", f"serial:{box.path}", *quick, RIG_FRAME_LOG="swaps.json")
        ready_s = rig.until(rig.on_page, poll_s=0.05) - started_s
        memory_mb = []
        for _ in range(PHOTOGRAPHS // 2):
            rig.answer("f", after_s=0.1)
            memory_mb.append(psutil.Process(rig.process.pid).memory_info().rss / 1e6)
        rig.finish()
        log, swaps = events(rig.folder), json.loads((rig.folder / "swaps.json").read_bytes())
    origin_s = next(at for at, code in box.received if code) - float(log[0]["trigger_s"])
    spans = [(one["event"], origin_s + float(one["onset_s"]), float(one["duration_s"] or 0)) for one in log]
    trials = [(start, start + length) for event, start, length in spans if event in ("fixation", "stimulus")]
    late = [
        later - earlier > 1.5 * PERIOD_S
        for (_, earlier, _), (_, later, _) in itertools.pairwise(swaps)
        if within(later - PERIOD_S / 2, trials)
    ]
    gap_ms = 1000 * float(np.median([length for event, _, length in spans if event == "gap"]))
    memory = ", ".join(f"{memory_mb[at]:.0f}" for at in (0, len(memory_mb) // 2, -1))
    return [path.stem, f"{sum(late)} of {len(late)}", gap_ms, ready_s, memory]


def photographs() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_photograph_lists(Path(folder))
        rows = [measure_list(Path(folder, name)) for name in ("digits.csv", "photographs.csv")]
    show(["", "late", "median gap (ms)", "to the first page (s)", "memory at start, middle and end (MB)"], rows)


def main(seconds: float) -> None:
    programs, rng = [ONLY_FLIPS, *TASKS, *WATCHED], Random(1)
    results: dict[str, dict[str, list[float]]] = {program: defaultdict(list) for program in programs}
    for _ in range(ROUNDS):
        for program in rng.sample(programs, len(programs)):
            measure(program, seconds, rng, results[program])
    baseline_ms, rows = np.percentile(results[ONLY_FLIPS]["work"], 99), []
    for program, found in results.items():
        median, slow, worst = np.percentile(found["work"], [50, 99, 100])
        late = f"{sum(found['late'])} of {len(found['late'])}"
        rows.append([program, late, median, slow, slow / baseline_ms, worst, max(found["typing"], default="")])
    show(["", "late", "work: median (ms)", "99th centile", "over the baseline's", "worst", "worst after typing"], rows)


if __name__ == "__main__":
    if sys.argv[1:] != ["photographs"]:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 11)
    photographs()
