"""Presses, reaction times and triggers as the outside rig sees them, beside three peers. About eleven minutes.

Needs the `benchmark` extra. An optional argument gives the number of rounds.
"""

import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from random import Random

import numpy as np

from benchmarks.common import PEERS, bench, show
from tests.helpers import events, sets, trials
from tests.rig import Rig, TriggerBox

TRIALS = 60  # Per program and round.
HOLDS_MS = (2, 8, 50)
WATCH_S = 0.00005
LOST_AFTER_S = 0.15
RESPONSE_CODES = (201, 202)
SUMMARIES = {"median": np.median, "SD": np.std, "worst": lambda values: max(values, key=abs)}
# Numbooth, with each write to the port that SLOW_PORT names taking 10 ms, as behind a poor USB adapter.
WITH_A_SLOW_PORT = """
import os, time, serial
from experiments.cli import main
write = serial.Serial.write
def slowly(port, data):
    if port.port == os.environ["SLOW_PORT"]:
        time.sleep(0.01)
    return write(port, data)
serial.Serial.write = slowly
main()
"""
PAUSE_CODE = 253
Figures = dict[str, list[float]]


@dataclass
class Seen:
    onset_s: float
    key_s: float
    offset_s: float
    hold_ms: int
    lost: bool


def watch_trial(rig: Rig, hold_ms: int, rng: Random) -> Seen:
    onset_s = rig.until(rig.lit, WATCH_S)
    time.sleep(rng.uniform(0.06, 0.16))
    key_s = rig.key("t", True)
    time.sleep(0.002)
    # The key comes up on time while the screen is still being watched for the offset.
    released, offset_s = False, None
    while not released or (offset_s is None and time.perf_counter() < key_s + LOST_AFTER_S):
        if not released and time.perf_counter() >= key_s + hold_ms / 1000:
            released = bool(rig.key("t", False))
        if offset_s is None and not rig.lit():
            offset_s = time.perf_counter()
        time.sleep(WATCH_S)
    if offset_s is None:
        rig.press("t", hold_s=0.05)
        return Seen(onset_s, key_s, rig.until(lambda: not rig.lit()), hold_ms, lost=True)
    return Seen(onset_s, key_s, offset_s, hold_ms, lost=False)


def compare(figures: Figures, seen: list[Seen], times_ms: list[float], box: TriggerBox, onset_codes: range) -> None:
    onsets = [at for at, code in box.received if code in onset_codes]
    responses = [at for at, code in box.received if code in RESPONSE_CODES]
    for trial, rt_ms, onset_s, response_s in zip(seen, times_ms, onsets, responses, strict=True):
        figures[f"lost {trial.hold_ms}"].append(trial.lost)
        figures["onset trigger"].append(1000 * (onset_s - trial.onset_s))
        if not trial.lost:
            figures["rt error"].append(rt_ms - 1000 * (trial.key_s - trial.onset_s))
            figures["response trigger"].append(1000 * (response_s - trial.key_s))


def compare_stamps(figures: Figures, seen: list[Seen], rig: Rig, box: TriggerBox, onset_codes: range) -> None:
    """The two clocks are tied together by the run's first trigger alone."""
    log = events(rig.folder)
    origin_s = next(at for at, code in box.received if code) - float(log[0]["trigger_s"])
    stimuli = [event for event in log if event["trigger"] and int(event["trigger"]) in onset_codes]
    for trial, event in zip(seen, stimuli, strict=True):
        figures["onset stamp"].append(1000 * (origin_s + float(event["onset_s"]) - trial.onset_s))
        figures["duration"].append(1000 * (float(event["duration_s"]) - (trial.offset_s - trial.onset_s)))


def numbooth(figures: Figures, rng: Random, span: bool) -> None:
    with bench() as (rig, box):
        if span:
            quick = sets(
                set_sizes=[12],
                blocks=TRIALS // 12,
                combined_practice=[],
                letter_ms=50,
                blank_before_letter_ms=100,
                blank_after_letter_ms=50,
                set_pause_ms=200,
            )
        else:
            quick = sets(operations=["addition", "subtraction"], practice_problems=0, fixation_ms=117, countdown_s=1)
        rig.run("ospan" if span else "arithmetic", "--trigger", f"serial:{box.path}", *quick, *sets(show_results=False))
        rig.turn_page()
        rig.turn_page()
        seen = []
        for at in range(TRIALS):
            seen.append(watch_trial(rig, HOLDS_MS[at % 3], rng))
            if span:
                rig.until(rig.lit)
                rig.until(lambda: not rig.lit())
            if span and at % 12 == 11:
                time.sleep(0.3)
                rig.press("Return")
        rig.finish()
        codes = range(11, 13) if span else range(20, 80)
        compare_stamps(figures, seen, rig, box, codes)
        rows = trials(rig.folder)
        # A recall's response code is not one that the rig timed.
        responses = iter(row.get("kind") != "recall" for row in rows)
        box.received = [(at, code) for at, code in box.received if code not in RESPONSE_CODES or next(responses)]
        compare(figures, seen, [float(row["rt_ms"]) for row in rows if row.get("kind") != "recall"], box, codes)


def beside_a_second_output(figures: Figures, rng: Random, is_lost: bool) -> None:
    """The figures are of the working output. The other is slow throughout, or is unplugged half way."""
    with bench() as (rig, box):
        other = TriggerBox()
        if not is_lost:
            rig.program = (sys.executable, "-c", WITH_A_SLOW_PORT)
        quick = sets(operations=["addition", "subtraction"], practice_problems=0, fixation_ms=117, countdown_s=1)
        outputs = ("--trigger", f"serial:{other.path}", "--trigger", f"serial:{box.path}")
        rig.run("arithmetic", *outputs, *quick, *sets(show_results=False), SLOW_PORT=other.path)
        rig.turn_page()
        rig.turn_page()
        seen = []
        for at in range(TRIALS):
            is_unplugged_now = is_lost and at == TRIALS // 2
            if is_unplugged_now:
                time.sleep(0.04)  # The last trial's response code has gone out by then.
                other.unplug()
            seen.append(watch_trial(rig, HOLDS_MS[at % 3], rng))
            if is_unplugged_now:
                rig.until(lambda: PAUSE_CODE in box.codes)
                time.sleep(0.5)
                rig.press("c")  # The operator carries on without it.
        rig.finish()
        if not is_lost:
            other.unplug()
        compare_stamps(figures, seen, rig, box, range(20, 80))
        compare(figures, seen, [float(row["rt_ms"]) for row in trials(rig.folder)], box, range(20, 80))


def peer(figures: Figures, rng: Random, script: str) -> None:
    with bench() as (rig, box):
        rig.start(TRIALS, box.path, "times.json", program=(sys.executable, PEERS / script))
        rig.until(lambda: box.received, poll_s=0.005)
        seen = [watch_trial(rig, HOLDS_MS[at % 3], rng) for at in range(TRIALS)]
        rig.finish()
        compare(figures, seen, json.loads((rig.folder / "times.json").read_bytes()), box, range(1, 2))


def main(rounds: int) -> None:
    programs = {
        "Numbooth": lambda figures, rng: numbooth(figures, rng, span=False),
        "Numbooth, span bar moving": lambda figures, rng: numbooth(figures, rng, span=True),
        "Numbooth, beside a slow output": lambda figures, rng: beside_a_second_output(figures, rng, is_lost=False),
        "Numbooth, beside a lost output": lambda figures, rng: beside_a_second_output(figures, rng, is_lost=True),
        "PsychoPy loop": lambda figures, rng: peer(figures, rng, "psychopy_loop.py"),
        "Bare key thread": lambda figures, rng: peer(figures, rng, "key_thread_loop.py"),
        "Expyriment": lambda figures, rng: peer(figures, rng, "expyriment_loop.py"),
    }
    results: dict[str, Figures] = {name: defaultdict(list) for name in programs}
    rng = Random(1)
    for _ in range(rounds):
        for name in rng.sample(list(programs), len(programs)):
            programs[name](results[name], rng)

    def row(label: str, name: str, summary: object) -> list[object]:
        return [label, *(summary(np.array(found[name])) if found[name] else "" for found in results.values())]

    rows = [row(f"presses lost at {hold} ms", f"lost {hold}", lambda x: f"{x.sum()} of {len(x)}") for hold in HOLDS_MS]
    for name in ("rt error", "onset trigger", "response trigger"):
        rows += [row(f"{name}, {label} (ms)", name, summary) for label, summary in SUMMARIES.items()]
    rows += [
        row(f"{name} within 2 ms (%)", name, lambda x: 100 * np.mean(np.abs(x) <= 2))
        for name in ("onset stamp", "duration")
    ]
    show(["", *programs], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
