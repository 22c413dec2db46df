"""Voice onsets as saved by a real run, beside a threshold key that hears the same sound. About seven minutes.

The argument is a folder of WAV files with `onsets.csv` (file, onset_ms). Each word is played into the microphone over
noise 40 dB down. A third come after a click, and a third over mains hum. A second process sees when each problem
appears, and finds the word in its own recording of the microphone.

The threshold key works as PsychoPy's sound sensor does: on each frame it takes the level of the last 30 ms, and stamps
that moment. It is given the best of several thresholds, which a lab could not know in advance.
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import bench, show
from tests.helpers import saved_count, sets, trials, write_csv
from tests.sound_card import Room, SoundCard, sound_card
from tests.voices import LOUDEST_RMS, NOISE_RMS, RATE_HZ, click, hum, room, spoken_digits

KINDS = ("noise alone", "after a click", "over hum")
THRESHOLDS_DB = (-35, -30, -25, -18, -15, -12, -6)  # From the voice at its loudest.
FRAME_S = 1 / 60
SENSED_S = 0.03
WATCH_S = 0.0002


def threshold_key_ms(card: SoundCard, seen_s: float) -> list[float]:
    """Return the time that each threshold gives, or infinity where it never fires."""
    samples, time_of = card.so_far()
    at_stimulus = len(samples) - round((time_of(len(samples)) - seen_s) * RATE_HZ)
    polls = np.arange(at_stimulus, len(samples), round(FRAME_S * RATE_HZ))
    levels = np.array([samples[poll - round(SENSED_S * RATE_HZ) : poll].std() for poll in polls])
    times_ms = []
    for threshold_db in THRESHOLDS_DB:
        fired = polls[levels > LOUDEST_RMS * 10 ** (threshold_db / 20)]
        times_ms.append(1000 * (fired[0] - at_stimulus) / RATE_HZ if len(fired) else np.inf)
    return times_ms


def main(folder: Path) -> None:
    rng = np.random.default_rng(1)
    words = spoken_digits(folder)
    kinds = np.resize(KINDS, len(words))
    true_ms, keys_ms = [], []
    with (
        bench() as (rig, _),
        tempfile.TemporaryDirectory() as home,
        sound_card(home) as card,
        contextlib.closing(Room(card, NOISE_RMS)) as noisy_room,
    ):
        write_csv(rig.folder / "list.csv", [{"operation": "addition", "operand1": 3, "operand2": 4}] * len(words))
        quick = sets(practice_problems=0, countdown_s=0, experimenter_types=False, fixation_ms=1000)
        rig.run("production", "--protocol", "spoken", "--conditions", "list.csv", *quick, **card.environment)
        rig.turn_page()
        rig.turn_page()
        for at, ((_, word, listed_ms), kind) in enumerate(zip(words, kinds, strict=True)):
            noisy_room.hum = hum(RATE_HZ) * (kind == "over hum")
            sounds = [(350, word)]
            if kind == "after a click":
                sounds.append((350 + listed_ms - rng.uniform(60, 300), click(rng)))
            played = room(rng, 0.7 + len(word) / RATE_HZ, *sounds, noise_rms=0)
            seen_s = rig.until(rig.lit, WATCH_S)
            noisy_room.say(played)
            rig.until(lambda at=at: saved_count(rig.folder) > at, poll_s=0.02)
            true_ms.append(1000 * (noisy_room.time_of(word, seen_s) - seen_s) + listed_ms)
            keys_ms.append(threshold_key_ms(card, seen_s))
            card.forget()
        time.sleep(2)
        rows = trials(rig.folder)

    key_errors_ms = np.array(keys_ms) - np.array(true_ms)[:, None]
    best = np.median(np.abs(key_errors_ms), axis=0).argmin()
    errors_ms = {
        "Numbooth, saved": np.array([float(row["rt_ms"] or "inf") for row in rows]) - true_ms,
        "Numbooth, live": np.array([float(row["live_rt_ms"] or "inf") for row in rows]) - true_ms,
        f"Threshold key at {THRESHOLDS_DB[best]} dB": key_errors_ms[:, best],
    }
    table = []
    for kind in ("all", *KINDS):
        chosen = [errors[(kinds == kind) | (kind == "all")] for errors in errors_ms.values()]
        table.append([f"{kind}: within 20 ms", *(f"{np.sum(np.abs(one) <= 20)} of {len(one)}" for one in chosen)])
        table.append([f"{kind}: median size of the error (ms)", *(np.median(np.abs(one)) for one in chosen)])
    table.append(["all: median error (ms)", *(np.median(errors) for errors in errors_ms.values())])
    show(["", *errors_ms], table)
    for (name, _, _), error_ms, row in zip(words, errors_ms["Numbooth, saved"], rows, strict=True):
        if abs(error_ms) > 20:
            print(f"{name}: {error_ms:.0f} ms off, doubtful {row['onset_doubtful']}")
    print("Marked as doubtful:", sum(row["onset_doubtful"] == "1" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
