"""Finding a run in its recordings: by its codes, by codes that a known fault has changed, or by timing alone."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.eeg import evidence
from analysis.eeg.clock_fit import BEYOND_DOUBT, Pulses, Stretch, fit_stretches, sent_times_s
from analysis.eeg.matching import BASE_TOLERANCE_S
from analysis.eeg.pulses import Reading
from analysis.eeg.recording import Recording
from analysis.eeg.wiring import FAULTY, HIGH_BYTE, SOUND, Fault, Wiring, faults_seen
from analysis.runs import Array

LEAST_SHARE_PRESENT = 0.3  # Of the sent codes, whose values a reading must hold to be worth matching.
MOST_FAULTS_TRIED = 6
FEWEST_BY_TIMING = 12
REGULAR_FROM_SHARE = 0.85
LONGEST_PERIOD = 12  # In codes.


@dataclass(frozen=True)
class Found:
    """The part of a run that one recording holds."""

    recording: Recording
    reading: Reading
    wiring: Wiring
    stretches: Sequence[Stretch]
    unclaimed: Array  # The reading's codes that are no part of it.
    faults: Sequence[Fault] = ()

    @property
    def aligned_events(self) -> pd.DataFrame:
        return pd.concat([rows for _, rows in self.stretches])

    @property
    def matched(self) -> int:
        return int((~self.unclaimed).sum())

    @property
    def rests_on_presses(self) -> bool:
        return evidence.rests_on_presses(self.stretches)

    @property
    def explained(self) -> int:
        """The events that were matched, or that the wiring says could not arrive."""
        return self.matched + sum(int((rows["expected"] == 0).sum()) for _, rows in self.stretches)


def find_run(events: pd.DataFrame, recordings: Sequence[Recording]) -> list[Found]:
    """In the order given. No event is placed twice, so a recording that adds nothing is not among them."""
    found, is_left = {}, pd.Series(True, events.index)
    for recording in sorted(recordings, key=lambda one: -max(len(way.codes.values) for way in one.readings)):
        if is_left.any() and (part := find_in(recording, events, is_left)):
            found[recording] = part
            is_left[part.aligned_events.index] = False
    return [found[recording] for recording in recordings if recording in found]


def find_in(recording: Recording, events: pd.DataFrame, is_left: pd.Series | None = None) -> Found | None:
    events = events.assign(is_left=True if is_left is None else is_left)
    codes, best = events.loc[events["is_left"], "trigger"].to_numpy(dtype=int), None
    for reading, wiring in _worth_trying(recording, codes):
        found = _attempt(recording, reading, wiring, events)
        # One odd code is no proof of a fault.
        if found and (not best or found.explained > best.explained + bool(wiring.fault and not best.wiring.fault)):
            best = found
        if best and best.explained == len(codes):
            break
    if (not best or best.explained < len(codes)) and _has_own_rhythm(events):
        for reading in [best.reading] if best else recording.readings:
            best = _by_timing(recording, reading, events, best) or best
    if not best:
        return None
    known = [HIGH_BYTE if best.reading.is_high_byte else None, best.wiring.fault]
    return replace(best, faults=[*filter(None, known), *best.faults])


def _worth_trying(recording: Recording, codes: Array) -> Iterator[tuple[Reading, Wiring]]:
    """Sound wiring first. A fault is tried only if the values in the file fit it better."""

    def share(reading: Reading, wiring: Wiring) -> float:
        expected = wiring.expected(codes)
        return float(np.isin(expected[expected > 0], reading.codes.values).mean()) if expected.any() else 0

    sound = sorted(((share(one, SOUND), one) for one in recording.readings), key=lambda pair: -pair[0])
    yield from ((reading, SOUND) for own, reading in sound if own >= LEAST_SHARE_PRESENT)
    faulty = [
        (better, reading, wiring)
        for own, reading in sound
        for wiring in FAULTY
        if (better := share(reading, wiring)) > max(own, LEAST_SHARE_PRESENT)
    ]
    for _, reading, wiring in sorted(faulty, key=lambda one: -one[0])[:MOST_FAULTS_TRIED]:
        yield reading, wiring


def _attempt(
    recording: Recording, reading: Reading, wiring: Wiring, events: pd.DataFrame, by_timing: bool = False
) -> Found | None:
    codes = reading.codes.blank() if by_timing else reading.codes
    pulses = Pulses(codes, recording.hz, recording.length_s, np.ones(len(codes.values), dtype=bool))
    expected = np.where(events["trigger_status"] == "failed", 0, wiring.expected(events["trigger"].to_numpy(dtype=int)))
    stretches = []
    # Each segment has a clock of its own.
    for _, rows in events.assign(expected=np.sign(expected) if by_timing else expected).groupby("segment"):
        start = 0
        for is_left, group in itertools.groupby(rows["is_left"]):
            end = start + len(list(group))
            if is_left:
                stretches += fit_stretches(rows.iloc[start:end], pulses, outer=(start == 0, end == len(rows)))
            start = end
    if not stretches:
        return None
    found = Found(recording, reading, wiring, stretches, pulses.unclaimed)
    sought = events[events["is_left"] & (expected > 0)]
    if not found.rests_on_presses and evidence.is_contradicted(
        stretches, sought, found.unclaimed, reading.codes.values
    ):
        return None
    return found


def _has_own_rhythm(events: pd.DataFrame) -> bool:
    """Where every trial is timed alike, timing cannot tell one trial from the next, nor one run from another."""
    gaps_s = np.diff(sent_times_s(events))
    periods = range(1, min(LONGEST_PERIOD, len(gaps_s) // 2) + 1)
    return all((np.abs(gaps_s[by:] - gaps_s[:-by]) <= BASE_TOLERANCE_S).mean() < REGULAR_FROM_SHARE for by in periods)


def _by_timing(recording: Recording, reading: Reading, events: pd.DataFrame, best: Found | None) -> Found | None:
    """None unless it places more than `best` does. A fault of one line is then judged afresh, as one of several."""
    wiring = best.wiring if best and best.wiring.fault and best.wiring.fault.kind not in ("dead", "stuck") else SOUND
    found = _attempt(recording, reading, wiring, events, by_timing=True)
    needed = min(BEYOND_DOUBT, events["is_left"].sum() / 2, len(reading.codes.values) / 2)
    if not found or found.matched < max(FEWEST_BY_TIMING, needed, best.matched + 1 if best else 0):
        return None
    pairs = found.aligned_events.query("recorded")
    sent = wiring.expected(pairs["trigger"].to_numpy(dtype=int))
    return replace(found, faults=list(faults_seen(sent, reading.codes.values[pairs["pulse"]])))
