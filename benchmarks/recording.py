"""Frames and key timing while the microphone records, beside the same run without it. About five minutes.

Both are arithmetic verification, answered by key. In one, the microphone is open, and everything that it hears is kept
and searched for speech, as during a spoken answer. A third run is production with spoken answers, for its frames alone.

An optional argument gives the number of rounds.
"""

import contextlib
import itertools
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from random import Random

import numpy as np

from benchmarks.common import bench, show
from benchmarks.frames import PERIOD_S, watch_frames, within
from benchmarks.timing import HOLDS_MS, SUMMARIES, TRIALS, Figures, compare, watch_trial
from tests.helpers import events, sets, trials
from tests.rig import Rig, TriggerBox
from tests.sound_card import Room, SoundCard, sound_card
from tests.voices import NOISE_RMS, vowel

WITH_THE_MICROPHONE = """
from experiments.booth.responses.spoken import Spoken
from experiments.booth.voice.voice_input import VoiceInput
from experiments.cli import main
from experiments.session.request import PreparedRun
PreparedRun.uses_microphone = True
cue = VoiceInput.cue
VoiceInput.cue = lambda voice, onset_s, response, about: cue(voice, onset_s, Spoken(), about)
main()
"""
WATCHED_S = 15


def count_late_frames(figures: Figures, flips_s: list[float], rig: Rig, box: TriggerBox) -> None:
    """As in `frames`, the gaps between two sequences of screens are left out."""
    log = events(rig.folder)
    origin_s = next(at for at, code in box.received if code) - float(log[0]["trigger_s"])
    starts_and_lengths = [(float(one["onset_s"]), float(one["duration_s"])) for one in log if one["event"] == "gap"]
    gaps = [(origin_s + start, origin_s + start + length) for start, length in starts_and_lengths]
    for earlier, later in itertools.pairwise(flips_s):
        if not within(later - PERIOD_S / 2, gaps):
            figures["late"].append(later - earlier > 1.5 * PERIOD_S)


def by_key(figures: Figures, rng: Random, card: SoundCard, is_recording: bool, of_frames: bool) -> None:
    """Frames and keys get a run each, since watching the frames would delay the rig's own stamps."""
    with bench() as (rig, box):
        if is_recording:
            rig.program = (sys.executable, "-c", WITH_THE_MICROPHONE)
        quick = sets(operations=["addition", "subtraction"], practice_problems=0, fixation_ms=117, countdown_s=1)
        rig.run("arithmetic", "--trigger", f"serial:{box.path}", *quick, *sets(show_results=False), **card.environment)
        rig.turn_page()
        rig.turn_page()
        if of_frames:
            watch_while(figures, rig, box, lambda: rig.press("t"))
            return
        seen = [watch_trial(rig, HOLDS_MS[at % 3], rng) for at in range(TRIALS)]
        rig.finish()
        compare(figures, seen, [float(row["rt_ms"]) for row in trials(rig.folder)], box, range(20, 80))


def spoken(figures: Figures, card: SoundCard, room: Room) -> None:
    with bench() as (rig, box):
        quick = sets(practice_problems=0, countdown_s=1, experimenter_types=False)
        rig.run("production", "--protocol", "spoken", "--trigger", f"serial:{box.path}", *quick, **card.environment)
        rig.turn_page()
        rig.turn_page()
        word = vowel()
        watch_while(figures, rig, box, lambda: room.say(word) if rig.lit() else None)
        assert trials(rig.folder)


def watch_while(figures: Figures, rig: Rig, box: TriggerBox, answer: Callable[[], object]) -> None:
    flips_s: list[float] = []
    watcher = threading.Thread(target=watch_frames, args=(rig.name, WATCHED_S, flips_s))
    watcher.start()
    while watcher.is_alive():
        time.sleep(0.7)
        answer()
    rig.press("Escape")
    rig.finish()
    count_late_frames(figures, flips_s, rig, box)


def main(rounds: int) -> None:
    results: dict[str, Figures] = {name: defaultdict(list) for name in ("Without", "Recording", "Spoken answers")}
    rng = Random(1)
    with (
        tempfile.TemporaryDirectory() as home,
        sound_card(home) as card,
        contextlib.closing(Room(card, NOISE_RMS)) as room,
    ):
        card.close()  # Nothing here listens to it but Numbooth.
        for _ in range(rounds):
            for name, of_frames in itertools.product(rng.sample(["Without", "Recording"], 2), (True, False)):
                by_key(results[name], rng, card, is_recording=name == "Recording", of_frames=of_frames)
            spoken(results["Spoken answers"], card, room)

    def share(found: list[float]) -> str:
        return f"{sum(found)} of {len(found)}" if found else ""

    rows = [["late frames", *(share(figures["late"]) for figures in results.values())]]
    rows.append(
        [
            "presses lost",
            *(share([one for hold in HOLDS_MS for one in figures[f"lost {hold}"]]) for figures in results.values()),
        ]
    )
    for name, (label, summary) in itertools.product(
        ("rt error", "onset trigger", "response trigger"), SUMMARIES.items()
    ):
        rows.append(
            [
                f"{name}, {label} (ms)",
                *(summary(np.array(figures[name])) if figures[name] else "" for figures in results.values()),
            ]
        )
    show(["", *results], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
