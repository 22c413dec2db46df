"""Reaction times from emulated response boxes, beside stamping each press on arrival. Ten minutes for each box.

Each box is behind 16 ms of buffering, and its clock is 100 ppm fast. It lives in this process, which also sees when
each stimulus appears. The baseline is the moment at which the emulator hands a press's bytes over, which is the
earliest that any program could stamp them.

An optional argument gives the minutes, and any further ones the boxes.
"""

import sys
import time
from random import Random

import numpy as np

from benchmarks.common import bench, show
from tests.helpers import events, sets, trials
from tests.response_boxes import Cedrus, SrBox

BOXES = {"cedrus": Cedrus, "srbox": SrBox}
WATCH_S = 0.00005
HOLDS_S = (0.008, 0.02, 0.05)
LOST_AFTER_S = 0.5


def measure(name: str, minutes: float) -> dict[str, object]:
    rng = Random(1)
    presses = []  # When each stimulus was seen, its button went down, and its bytes were handed over.
    lost = 0
    with bench() as (rig, trigger_box):
        box = BOXES[name](rig.folder / "box")
        (rig.folder / "booth.toml").write_text("left_key = '1'\nright_key = '2'\n", encoding="utf-8")
        ports = ("--responses", f"{name}:{box.path}", "--trigger", f"serial:{trigger_box.path}")
        rig.run("arithmetic", "--booth", "booth.toml", *ports, *sets(blocks=20, practice_problems=0, countdown_s=1))
        rig.turn_page()
        rig.turn_page()
        end_s = time.perf_counter() + 60 * minutes
        while time.perf_counter() < end_s:
            seen_s = rig.until(rig.lit, WATCH_S)
            time.sleep(rng.uniform(0.2, 0.6))
            down_s = box.press(rng.choice((1, 2)), rng.choice(HOLDS_S))
            time.sleep(0.1)
            presses.append((seen_s, down_s, next(at for at in box.handed_over_s if at >= down_s)))
            box.handed_over_s.clear()
            rig.until(lambda down_s=down_s: not rig.lit() or time.perf_counter() > down_s + LOST_AFTER_S)
            if rig.lit():
                lost += 1
                rig.press("1")
                rig.until(lambda: not rig.lit())
        rig.press("Escape")
        rig.finish()
        box.unplug()
        rows = trials(rig.folder)
        origin_s = next(at for at, code in trigger_box.received if code) - float(events(rig.folder)[0]["trigger_s"])

    seen_s, down_s, arrived_s = np.array(presses).T
    saved_ms = np.array([float(row["rt_ms"]) for row in rows])
    pressed_s = origin_s + np.array([float(row["onset_s"]) for row in rows]) + saved_ms / 1000
    errors_ms = {
        "reaction time error": saved_ms - 1000 * (down_s - seen_s),
        "the press's time alone": 1000 * (pressed_s - down_s),
        "baseline, stamped on arrival": 1000 * (arrived_s - down_s),
    }
    figures: dict[str, object] = {"presses lost": f"{lost} of {len(presses)}"}
    for label, errors in errors_ms.items():
        figures[f"{label}: median (SD, worst), ms"] = (
            f"{np.median(errors):.2f} ({errors.std():.2f}, {max(errors, key=abs):.1f})"
        )
        figures[f"{label}: under 1 ms"] = f"{np.mean(np.abs(errors) < 1):.1%}"
    minutes_in = (down_s - down_s[0]) / 60
    figures["drift of the error, ms in ten minutes"] = (
        10 * np.polyfit(minutes_in, errors_ms["reaction time error"], 1)[0]
    )
    return figures


def main(minutes: float, names: list[str]) -> None:
    results = [measure(name, minutes) for name in names]
    show(["", *names], [[label, *(figures[label] for figures in results)] for label in results[0]])


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10, sys.argv[2:] or list(BOXES))
