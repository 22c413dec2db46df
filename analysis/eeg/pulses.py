"""From what a file holds, as a trigger channel or as marker labels, to one code for each pulse."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.eeg.matching import Codes
from analysis.runs import Array

ALL_LINES = 0xFF
SETTLES_WITHIN_S = 0.0015  # Or one sample, if that is longer.
FALLS_WITHIN_S = 0.015
LONGEST_PULSE_S = 0.11
RESTING_SHARE = 0.35  # Where the return to rest is recorded, it is about every second change.
MOST_CHANGES = 200_000  # A channel with more holds a signal, and no codes.
# Such as 11, 11.0, condition 11, Trigger#11 and Stimulus/S 11. A 16-bit code may have been read as negative.
_LABEL = re.compile(r"(?P<kind>.*[^\d.])??(?P<code>(?:^-)?\d{1,9})(?:\.0+)?", re.ASCII)


@dataclass(frozen=True)
class Reading:
    """One way to take codes out of a file. Which is the right one shows when they are matched."""

    codes: Codes
    is_high_byte: bool = False


def from_channel(samples: Array, hz: float) -> Iterator[Reading]:
    whole = np.nan_to_num(samples).round().astype(np.int64)
    for shift in (0, 8):
        lines = (whole >> shift) & ALL_LINES  # BioSemi keeps the amplifier's state in still higher bits.
        if len(changes := np.flatnonzero(np.diff(lines, prepend=0))) <= MOST_CHANGES:
            yield from _reading(_pulses(Codes(changes / hz, lines[changes]), hz), shift)


def from_labels(times_s: Array, labels: Sequence[str], hz: float, is_sampled: bool = True) -> Iterator[Reading]:
    """`is_sampled` is False for markers that never went over wires."""
    by_kind: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for time_s, label in zip(times_s, labels, strict=True):
        if found := _LABEL.fullmatch(label.strip()):
            by_kind[(found["kind"] or "").rpartition("/")[2].strip().upper()].append((time_s, int(found["code"])))
    kinds = {kind: _in_order(markers) for kind, markers in by_kind.items()}
    ways = list(kinds.values())
    if len(kinds) > 1:
        ways.append(_in_order([marker for markers in by_kind.values() for marker in markers]))
    if "S" in kinds and "R" in kinds:
        ways += [*_joined(kinds["S"], kinds["R"], hz), *_joined(kinds["R"], kinds["S"], hz)]
    for way in ways:
        for shift in (0, 8):
            steps = Codes(way.times_s, (way.values >> shift) & ALL_LINES)
            yield from _reading(_pulses(steps, hz) if is_sampled else steps.where(steps.values > 0), shift)


def _in_order(markers: list[tuple[float, int]]) -> Codes:
    times_s, values = zip(*sorted(markers, key=lambda marker: marker[0]), strict=True)
    return Codes(np.array(times_s, dtype=float), np.array(values, dtype=np.int64))


def _reading(codes: Codes, shift: int) -> Iterator[Reading]:
    if len(set(codes.values)) > bool(shift):  # One value in the high byte is just the state of other inputs.
        yield Reading(codes, is_high_byte=bool(shift))


def _joined(low: Codes, high: Codes, hz: float) -> Iterator[Codes]:
    """BrainVision Recorder can give the lower lines to one kind of marker and the rest to another."""
    used = int(low.values.max()).bit_length()
    for shift in (0, *range(used, 8)) if used < 8 else ():
        parts = [*zip(low.times_s, low.values, strict=True), *zip(high.times_s, high.values << shift, strict=True)]
        both = _in_order(parts)
        starts = np.flatnonzero(np.diff(both.times_s, prepend=-np.inf) > _settling_s(hz))
        yield Codes(both.times_s[starts], np.bitwise_or.reduceat(both.values, starts))


def _settling_s(hz: float) -> float:
    return max(1.01 / hz, SETTLES_WITHIN_S)


def _resting_value(steps: Codes) -> int:
    """Not 0 where a line is stuck or all are inverted."""
    if len(steps.values) < 4:
        return 0
    value = int(np.bincount(steps.values).argmax())
    is_it, others = steps.values == value, steps.values[steps.values > 0]
    ends_pulses = np.median(np.diff(steps.times_s)[is_it[1:]]) <= LONGEST_PULSE_S if is_it[1:].any() else False
    is_possible = value == ALL_LINES or (others & value == value).all()
    return value if is_it.mean() >= RESTING_SHARE and ends_pulses and is_possible else 0


def _pulses(steps: Codes, hz: float) -> Codes:
    """An edge can take a sample to settle. The pulse then has the time of its first change, and its full value."""
    rest, settling_s = _resting_value(steps), _settling_s(hz)
    since_s, lasts_s = np.diff(steps.times_s, prepend=-np.inf), np.diff(steps.times_s, append=np.inf)
    times_s: list[float] = []
    values: list[int] = []
    before = 0  # The lines that were away from rest in the step before.
    for time_s, value, since, lasts in zip(steps.times_s, steps.values.tolist(), since_s, lasts_s, strict=True):
        active = value and value ^ rest
        is_part = before and active & before == active
        is_falling = is_part and (since <= FALLS_WITHIN_S or (lasts <= settling_s and since <= LONGEST_PULSE_S))
        if active and not is_falling:
            if before and since <= settling_s:
                values[-1] = value
            else:
                times_s.append(time_s)
                values.append(value)
        before = active
    return Codes(np.array(times_s, dtype=float), np.array(values, dtype=np.int64))
