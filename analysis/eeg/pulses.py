"""From what a file holds, as a trigger channel or as marker labels, to one code for each pulse.

A trigger cable has eight lines, each of which carries one bit of the code. A step is any change of the lines. A pulse
is one code that was sent, and may show as several steps.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.eeg.matching import Codes
from analysis.runs import Array

LINE_COUNT = 8
ALL_LINES = 0xFF
SETTLES_WITHIN_S = 0.0015  # Or one sample, if that is longer.
FALLS_WITHIN_S = 0.015
LONGEST_PULSE_S = 0.11
RESTING_SHARE = 0.35  # Where the return to rest is recorded, it is about every second step.
FEWEST_STEPS_TO_SHOW_REST = 4
MOST_STEPS = 200_000  # A channel with more holds a signal, and no codes.
# Such as 11, 11.0, condition 11, Trigger#11 and Stimulus/S 11. A 16-bit code may have been read as negative.
_LABEL = re.compile(r"(?P<kind>.*[^\d.])??(?P<code>(?:^-)?\d{1,9})(?:\.0+)?", re.ASCII)


@dataclass(frozen=True)
class Reading:
    """Holds the codes that one way of reading a file gives. Matching them shows which way is the right one."""

    codes: Codes
    is_high_byte: bool = False  # Whether the codes were taken from the amplifier's lines 9 to 16.

    @property
    def could_be_triggers(self) -> bool:
        """Say whether the codes are worth matching. One value in the high byte is just the state of other inputs."""
        fewest_values = 2 if self.is_high_byte else 1
        return len(set(self.codes.values)) >= fewest_values


def readings_of_channel(samples: Array, hz: float) -> list[Reading]:
    """Return the ways to read codes from a trigger channel: from its low byte, and from its high byte."""
    whole_numbers = np.nan_to_num(samples).round().astype(np.int64)
    readings = []
    for is_high_byte in (False, True):
        lines = _one_byte(whole_numbers, is_high_byte)
        step_samples = np.flatnonzero(np.diff(lines, prepend=0))
        if len(step_samples) <= MOST_STEPS:
            steps = Codes(step_samples / hz, lines[step_samples])
            readings.append(Reading(_steps_to_pulses(steps, hz), is_high_byte))
    return [reading for reading in readings if reading.could_be_triggers]


def readings_of_markers(times_s: Array, labels: Sequence[str], hz: float, *, came_over_wires: bool) -> list[Reading]:
    """Return the ways to read codes from a file's markers: each kind of marker alone, and the kinds together.

    Markers that came over wires are steps, which must be joined into pulses. Any other marker is a code as it stands.
    """
    markers_by_kind = _parse_markers(times_s, labels)
    marker_sets = list(markers_by_kind.values())
    if len(markers_by_kind) > 1:
        marker_sets.append(_merge_in_time_order(marker_sets))
    if "S" in markers_by_kind and "R" in markers_by_kind:
        marker_sets += _join_split_lines(markers_by_kind["S"], markers_by_kind["R"], hz)
        marker_sets += _join_split_lines(markers_by_kind["R"], markers_by_kind["S"], hz)

    readings = []
    for markers in marker_sets:
        for is_high_byte in (False, True):
            steps = Codes(markers.times_s, _one_byte(markers.values, is_high_byte))
            codes = _steps_to_pulses(steps, hz) if came_over_wires else steps.where(steps.values > 0)
            readings.append(Reading(codes, is_high_byte))
    return [reading for reading in readings if reading.could_be_triggers]


def _one_byte(values: Array, is_high_byte: bool) -> Array:
    """Return lines 1 to 8, or lines 9 to 16. BioSemi keeps the amplifier's state in still higher bits."""
    shift = LINE_COUNT if is_high_byte else 0
    return (values >> shift) & ALL_LINES


def _parse_markers(times_s: Array, labels: Sequence[str]) -> dict[str, Codes]:
    """Return the markers whose labels end in a number, by their kind. The kind of Stimulus/S 11 is S."""
    times_by_kind = defaultdict(list)
    values_by_kind = defaultdict(list)
    for time_s, label in zip(times_s, labels, strict=True):
        parsed = _LABEL.fullmatch(label.strip())
        if parsed:
            before_code = parsed["kind"] or ""
            kind = before_code.split("/")[-1].strip().upper()
            times_by_kind[kind].append(time_s)
            values_by_kind[kind].append(int(parsed["code"]))

    markers_by_kind = {}
    for kind in times_by_kind:
        markers = Codes(np.array(times_by_kind[kind], dtype=float), np.array(values_by_kind[kind], dtype=np.int64))
        markers_by_kind[kind] = _merge_in_time_order([markers])
    return markers_by_kind


def _merge_in_time_order(marker_sets: Sequence[Codes]) -> Codes:
    times_s = np.concatenate([markers.times_s for markers in marker_sets])
    values = np.concatenate([markers.values for markers in marker_sets])
    return Codes(times_s, values).where(np.argsort(times_s, kind="stable"))


def _join_split_lines(low: Codes, high: Codes, hz: float) -> list[Codes]:
    """Return each way to put whole codes together from two kinds of marker.

    BrainVision Recorder can give the lower lines to one kind of marker and the rest to another. The file does not say
    where it divided them, so each place above the lines that `low` uses is tried.
    """
    low_lines_used = int(low.values.max()).bit_length()
    if low_lines_used >= LINE_COUNT:
        return []
    joined = []
    for shift in [0, *range(low_lines_used, LINE_COUNT)]:
        both = _merge_in_time_order([low, Codes(high.times_s, high.values << shift)])
        # Markers that come at the same moment are the halves of one code.
        code_starts = np.flatnonzero(np.diff(both.times_s, prepend=-np.inf) > _settling_s(hz))
        joined.append(Codes(both.times_s[code_starts], np.bitwise_or.reduceat(both.values, code_starts)))
    return joined


def _settling_s(hz: float) -> float:
    """Return how long the lines may take to reach a new value."""
    just_over_one_sample_s = 1.01 / hz
    return max(just_over_one_sample_s, SETTLES_WITHIN_S)


def _resting_value(steps: Codes) -> int:
    """Return the value of the lines between pulses. It is 0, unless a line is stuck or all are inverted."""
    if len(steps.values) < FEWEST_STEPS_TO_SHOW_REST:
        return 0
    commonest = int(np.bincount(steps.values).argmax())
    is_commonest = steps.values == commonest
    if is_commonest.mean() < RESTING_SHARE:
        return 0

    # A return to rest ends a pulse, so it comes soon after the step before.
    gaps_before_s = np.diff(steps.times_s)[is_commonest[1:]]
    ends_pulses = len(gaps_before_s) > 0 and np.median(gaps_before_s) <= LONGEST_PULSE_S

    codes = steps.values[steps.values > 0]
    could_be_inverted = commonest == ALL_LINES
    could_be_stuck = ((codes & commonest) == commonest).all()  # Stuck lines are high in every code.
    if ends_pulses and (could_be_inverted or could_be_stuck):
        return commonest
    return 0


def _steps_to_pulses(steps: Codes, hz: float) -> Codes:
    """Return one code for each pulse.

    An edge can take a sample to settle. The pulse then has the time of its first step, and its full value.
    """
    resting_value = _resting_value(steps)
    settling_s = _settling_s(hz)
    gaps_before_s = np.diff(steps.times_s, prepend=-np.inf)
    gaps_after_s = np.diff(steps.times_s, append=np.inf)

    pulse_times_s: list[float] = []
    pulse_values: list[int] = []
    active_before = 0
    for time_s, value, gap_before_s, gap_after_s in zip(
        steps.times_s, steps.values.tolist(), gaps_before_s, gaps_after_s, strict=True
    ):
        active = 0 if value == 0 else value ^ resting_value  # The lines that are away from rest.

        # At the end of a pulse, some lines can return to rest before the others. That step is no new pulse.
        adds_no_line = (active & active_before) == active
        is_fleeting = gap_after_s <= settling_s and gap_before_s <= LONGEST_PULSE_S
        is_falling = adds_no_line and (gap_before_s <= FALLS_WITHIN_S or is_fleeting)

        if active and not is_falling:
            is_still_rising = active_before != 0 and gap_before_s <= settling_s
            if is_still_rising:
                pulse_values[-1] = value
            else:
                pulse_times_s.append(time_s)
                pulse_values.append(value)
        active_before = active
    return Codes(np.array(pulse_times_s, dtype=float), np.array(pulse_values, dtype=np.int64))
