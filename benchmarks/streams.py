"""From outside: whether a dual n-back block's onsets drift, and how far each letter is from its square.

The rig watches the photodiode patch, and listens to PulseAudio's null sink. The baseline is the schedule that a
loop would keep if it counted flips, which falls behind with every late frame. About four minutes.
"""

import sys
import time

import numpy as np

from benchmarks.common import bench, show
from tests.helpers import events, sets, trials
from tests.sound_card import sound_card

EVERY_S, TRIALS = 3, 22


def block(seed: int) -> list[object]:
    with bench() as (rig, box), sound_card(rig.folder) as card:
        one_block = sets(blocks=1, levels=[2], practice_trials=0, show_results=False)
        rig.run(
            "nback",
            "--protocol",
            "dual",
            "--seed",
            seed,
            "--trigger",
            f"serial:{box.path}",
            *one_block,
            **card.environment,
        )
        rig.turn_page()
        rig.turn_page()
        seen = []
        for _ in range(TRIALS):
            seen.append(rig.until(rig.lit, poll_s=0.0005))
            rig.until(lambda: not rig.lit())
            rig.press("f", "j")
            time.sleep(EVERY_S - 1)
        assert rig.finish() == 0, rig.console
        heard, log, rows = card.heard("CHKLQRST"), events(rig.folder), trials(rig.folder)
    off_ms = 1000 * (np.array(seen) - seen[0] - EVERY_S * np.arange(TRIALS))
    nearest = [min(heard, key=lambda one, seen_s=seen_s: abs(one[0] - seen_s)) for seen_s in seen]
    right = sum(name == row["item"] for (_, name, _), row in zip(nearest, rows[1::2], strict=True))
    apart_ms = 1000 * (np.array([time_s for time_s, _, _ in nearest]) - seen)
    saved = [[float(one["onset_s"]) for one in log if one["event"].startswith(name)] for name in ("sound", "stimulus")]
    print(f"Block {seed}, letter minus square (ms):", *(f"{one:.1f}" for one in apart_ms), flush=True)
    return [
        seed,
        float(np.polyfit(range(TRIALS), off_ms, 1)[0] * (TRIALS - 1)),
        float(np.abs(off_ms - np.median(off_ms)).max()),
        1000 / 60 * sum(int(row["dropped_frames"]) for row in rows[::2]),
        f"{right} of {TRIALS}",
        f"{np.median(apart_ms):.1f} ({apart_ms.min():.1f} to {apart_ms.max():.1f})",
        float(1000 * np.abs(np.subtract(*saved)).max()),
    ]


def main(blocks: int) -> None:
    header = [
        "block",
        "drift (ms)",
        "worst onset",
        "drift if flips were counted",
        "letters heard",
        "letter minus square",
    ]
    show([*header, "worst in events.csv"], [block(seed) for seed in range(1, blocks + 1)])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
