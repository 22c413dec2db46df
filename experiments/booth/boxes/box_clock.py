"""Putting a response box's own times on our clock.

A reading pairs a time on the box's clock with a time on ours. Ours is always off in one known direction: a question
leaves before the box reads its clock, and a byte arrives after the box has sent it. So of the readings in each half
second, the one that is furthest in the other direction is nearly exact. The latest of those give the difference between
the clocks, and the last minute's give the rate at which it drifts.
"""

import itertools
import statistics
from collections import deque
from typing import NamedTuple

PERIOD_S = 0.5  # One reading is kept of each such period.
PERIODS_FOR_DRIFT = 120
FEWEST_PERIODS_FOR_DRIFT = 5
PERIODS_FOR_DIFFERENCE = 3  # Few, so that a lost byte is soon made good. Their median ignores one bad reading.


class _Reading(NamedTuple):
    box_s: float
    difference_s: float  # Our time minus the box's.


class BoxClock:
    """Learns from readings how a box's clock runs against ours."""

    def __init__(self, our_times_are_late: bool) -> None:
        self._choose_better = min if our_times_are_late else max
        self._kept: deque[_Reading] = deque(maxlen=PERIODS_FOR_DRIFT)
        self._best: _Reading | None = None  # Of the period that is under way.
        self._period_ends_s = 0.0
        self._drift = 0.0  # The seconds that our clock gains in each of the box's.

    @property
    def is_set(self) -> bool:
        """Say whether there has been any reading."""
        return self._best is not None

    def add_reading(self, box_s: float, our_s: float) -> None:
        """Note that the box's clock showed `box_s` at about `our_s`."""
        reading = _Reading(box_s, our_s - box_s)
        if self._best and box_s < self._period_ends_s:
            self._best = self._choose_better(self._best, reading, key=lambda one: self._difference_at(box_s, one))
            return
        if self._best:
            self._kept.append(self._best)
            self._measure_drift()
        self._best = reading
        self._period_ends_s = box_s + PERIOD_S

    def our_time(self, box_s: float) -> float:
        """Return the time on our clock at which the box's showed `box_s`."""
        assert self._best
        latest = list(self._kept)[-PERIODS_FOR_DIFFERENCE:] or [self._best]
        return box_s + statistics.median(self._difference_at(box_s, reading) for reading in latest)

    def _difference_at(self, box_s: float, reading: _Reading) -> float:
        return reading.difference_s + self._drift * (box_s - reading.box_s)

    def _measure_drift(self) -> None:
        """Take the median of the rates between neighbours, which a sudden step in the difference does not move."""
        if len(self._kept) >= FEWEST_PERIODS_FOR_DRIFT:
            self._drift = statistics.median(
                (later.difference_s - earlier.difference_s) / (later.box_s - earlier.box_s)
                for earlier, later in itertools.pairwise(self._kept)
            )
