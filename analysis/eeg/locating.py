"""Finding a run in its recordings: by its codes, by codes that a known fault has changed, or by timing alone."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.eeg import evidence
from analysis.eeg.clock_fit import (
    MATCHES_BEYOND_DOUBT,
    PulsePool,
    Stretch,
    aligned_events_of,
    fit_stretches,
    sent_times_s,
)
from analysis.eeg.matching import BASE_TOLERANCE_S
from analysis.eeg.pulses import Reading
from analysis.eeg.recording import Recording
from analysis.eeg.wiring import FAULTY_WIRINGS, HIGH_BYTE_FAULT, INTACT_WIRING, Fault, Wiring, faults_by_line
from analysis.runs import Array

LEAST_SHARE_PRESENT = 0.3  # Of the sent codes, whose values a reading must hold to be worth matching.
MOST_FAULTS_TRIED = 6
FEWEST_BY_TIMING = 12
# A run's timing is regular if this share of the gaps between its codes come again after a fixed number of codes.
REGULAR_FROM_SHARE = 0.85
LONGEST_PERIOD = 12  # In codes.


@dataclass(frozen=True)
class RunPart:
    """Describes the part of a run that one recording holds."""

    recording: Recording
    reading: Reading
    wiring: Wiring
    stretches: Sequence[Stretch]
    is_unclaimed: Array  # For each of the reading's codes, whether it was matched with no event of this run.
    faults: Sequence[Fault] = ()

    @property
    def aligned_events(self) -> pd.DataFrame:
        """Return the events of all its stretches, on the recording's clock."""
        return aligned_events_of(self.stretches)

    @property
    def matched(self) -> int:
        """Count the pulses that were matched with an event."""
        return int((~self.is_unclaimed).sum())

    @property
    def matched_times_s(self) -> Array:
        """Return the times of the pulses that were matched with an event."""
        times_s: Array = self.reading.codes.times_s[~self.is_unclaimed]
        return times_s

    @property
    def explained(self) -> int:
        """Count the events that were matched, or whose codes could not arrive through this wiring."""
        could_not_arrive = sum(int((stretch.aligned_events["expected"] == 0).sum()) for stretch in self.stretches)
        return self.matched + could_not_arrive

    @property
    def rests_on_presses(self) -> bool:
        """Say whether so many of the participant's presses were matched that the recording must be theirs."""
        return evidence.rests_on_presses(self.stretches)


@dataclass(frozen=True)
class _Guess:
    """Names a reading of the file and a wiring that together might explain the run."""

    reading: Reading
    wiring: Wiring
    share_present: float  # Of the codes that would arrive through the wiring, the share whose values the reading has.


def find_run(events: pd.DataFrame, recordings: Sequence[Recording]) -> list[RunPart]:
    """Return the parts of a run that the recordings hold, in the order of the recordings.

    No event is aligned twice, so a recording that adds nothing has no part.
    """
    parts = {}
    is_sought = pd.Series(True, events.index)
    for recording in sorted(recordings, key=lambda recording: recording.trigger_count, reverse=True):
        if not is_sought.any():
            break
        part = find_in_recording(recording, events, is_sought)
        if part:
            parts[recording] = part
            is_sought[part.aligned_events.index] = False
    return [parts[recording] for recording in recordings if recording in parts]


def find_in_recording(recording: Recording, events: pd.DataFrame, is_sought: pd.Series | bool = True) -> RunPart | None:
    """Return the part of a run that one recording holds, or None. `is_sought` marks the events to look for."""
    events = events.assign(is_sought=is_sought)
    best = _find_by_codes(recording, events)

    is_complete = best is not None and best.explained >= events["is_sought"].sum()
    if not is_complete and _has_irregular_timing(events):
        readings = [best.reading] if best else recording.readings
        for reading in readings:
            best = _find_by_timing(recording, reading, events, best) or best
    if best is None:
        return None

    faults = []
    if best.reading.is_high_byte:
        faults.append(HIGH_BYTE_FAULT)
    if best.wiring.fault:
        faults.append(best.wiring.fault)
    return replace(best, faults=[*faults, *best.faults])


def _find_by_codes(recording: Recording, events: pd.DataFrame) -> RunPart | None:
    """Try the likely readings and wirings, and return the part that explains the most events."""
    sent_codes = events.loc[events["is_sought"], "trigger"].to_numpy(dtype=int)
    best = None
    for guess in _guesses_worth_trying(recording, sent_codes):
        part = _try_to_match(recording, guess.reading, guess.wiring, events)
        if part and (best is None or _explains_more(part, best)):
            best = part
        if best and best.explained == len(sent_codes):
            break
    return best


def _explains_more(part: RunPart, rival: RunPart) -> bool:
    if part.wiring.fault and not rival.wiring.fault:
        return part.explained > rival.explained + 1  # One odd code is no proof of a fault.
    return part.explained > rival.explained


def _guesses_worth_trying(recording: Recording, sent_codes: Array) -> Iterator[_Guess]:
    """Yield the guesses with intact wiring first. A fault is tried only if the values in the file fit it better."""
    intact_guesses = _best_first([_make_guess(reading, INTACT_WIRING, sent_codes) for reading in recording.readings])
    for guess in intact_guesses:
        if guess.share_present >= LEAST_SHARE_PRESENT:
            yield guess

    faulty_guesses = []
    for intact_guess in intact_guesses:
        for wiring in FAULTY_WIRINGS:
            guess = _make_guess(intact_guess.reading, wiring, sent_codes)
            if guess.share_present > max(intact_guess.share_present, LEAST_SHARE_PRESENT):
                faulty_guesses.append(guess)
    yield from _best_first(faulty_guesses)[:MOST_FAULTS_TRIED]


def _make_guess(reading: Reading, wiring: Wiring, sent_codes: Array) -> _Guess:
    expected = wiring.expected_codes(sent_codes)
    if not expected.any():
        return _Guess(reading, wiring, share_present=0)
    is_present = np.isin(expected[expected > 0], reading.codes.values)
    return _Guess(reading, wiring, share_present=float(is_present.mean()))


def _best_first(guesses: Sequence[_Guess]) -> list[_Guess]:
    return sorted(guesses, key=lambda guess: guess.share_present, reverse=True)


def _try_to_match(
    recording: Recording, reading: Reading, wiring: Wiring, events: pd.DataFrame, *, by_timing: bool = False
) -> RunPart | None:
    """Match the sought events with one reading, as they would arrive through one wiring.

    With `by_timing`, all codes are taken to be alike.
    """
    expected = wiring.expected_codes(events["trigger"].to_numpy(dtype=int))
    expected = np.where(events["trigger_status"] == "failed", 0, expected)
    recorded = reading.codes
    if by_timing:
        expected = np.where(expected > 0, 1, 0)
        recorded = recorded.all_alike()

    pulses = PulsePool(recorded, recording.hz, recording.length_s)
    stretches = []
    # Each segment has a clock of its own.
    for _, segment_events in events.assign(expected=expected).groupby("segment"):
        stretches += _fit_sought_events(segment_events, pulses)
    if not stretches:
        return None

    part = RunPart(recording, reading, wiring, stretches, pulses.is_unclaimed)
    if part.rests_on_presses:
        return part
    sought_events = events[events["is_sought"] & (expected > 0)]
    if evidence.is_contradicted(stretches, sought_events, part.is_unclaimed, reading.codes.values):
        return None
    return part


def _fit_sought_events(segment_events: pd.DataFrame, pulses: PulsePool) -> list[Stretch]:
    """Fit each unbroken row of sought events by itself. The events between them lie in another recording."""
    stretches = []
    start = 0
    for is_sought, group in itertools.groupby(segment_events["is_sought"]):
        end = start + len(list(group))
        if is_sought:
            stretches += fit_stretches(
                segment_events.iloc[start:end],
                pulses,
                starts_segment=start == 0,
                ends_segment=end == len(segment_events),
            )
        start = end
    return stretches


def _has_irregular_timing(events: pd.DataFrame) -> bool:
    """Say whether timing alone can identify the run.

    Where every trial is timed alike, timing cannot tell one trial from the next, nor one run from another.
    """
    gaps_s = np.diff(sent_times_s(events))
    longest_period = min(LONGEST_PERIOD, len(gaps_s) // 2)
    for period in range(1, longest_period + 1):
        is_repeated = np.abs(gaps_s[period:] - gaps_s[:-period]) <= BASE_TOLERANCE_S
        if is_repeated.mean() >= REGULAR_FROM_SHARE:
            return False
    return True


def _find_by_timing(
    recording: Recording, reading: Reading, events: pd.DataFrame, best_so_far: RunPart | None
) -> RunPart | None:
    """Match by timing alone, and judge each trigger line by what arrived. Return None unless more events match."""
    wiring = best_so_far.wiring if best_so_far else INTACT_WIRING
    if wiring.fault and wiring.fault.kind in ("dead", "stuck"):
        wiring = INTACT_WIRING  # The line may be one of several that are faulty, so it is judged afresh with them.
    part = _try_to_match(recording, reading, wiring, events, by_timing=True)
    if part is None:
        return None

    needed = min(MATCHES_BEYOND_DOUBT, events["is_sought"].sum() / 2, len(reading.codes.values) / 2)
    if part.matched < max(FEWEST_BY_TIMING, needed):
        return None
    if best_so_far and part.matched <= best_so_far.matched:
        return None

    matched_events = part.aligned_events.query("recorded")
    expected = wiring.expected_codes(matched_events["trigger"].to_numpy(dtype=int))
    arrived = reading.codes.values[matched_events["pulse"]]
    return replace(part, faults=faults_by_line(expected, arrived))
