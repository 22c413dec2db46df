"""Measuring the refresh rate, and telling a real vertical sync from flips that are merely steady."""

import itertools
import statistics
from dataclasses import dataclass
from typing import Any

from conditions.config.booth_file import BoothFile
from experiments.booth.hardware import Display

PACED_HZ = 60
FASTEST_HZ = 400  # Faster flips are believed only where the booth file expects them.
RATE_TOLERANCE = 0.03
REGULAR_WITHIN = 0.2
REGULAR_SHARE = 0.8
PROBE_DELAY = 0.4  # Of a frame. A synced flip absorbs this much extra work; an unsynced one comes that much later.
WARM_UP_FLIPS = 15
MEASURE_S = 1.0


@dataclass(frozen=True)
class Refresh:
    period_s: float
    fault: str | None = None  # Why the display does not count as synced.

    @property
    def hz(self) -> float:
        return 1 / self.period_s

    @property
    def frame_locked(self) -> bool:
        return self.fault is None


def flip_intervals(display: Display, picture: Any, count: int, delay_s: float = 0) -> list[float]:
    """Times between flips. Every second one is preceded by the delay."""
    stamps = [display.flip(picture)]
    for index in range(count):
        if delay_s and index % 2:
            display.wait(delay_s)
        stamps.append(display.flip(picture))
    return [later - earlier for earlier, later in itertools.pairwise(stamps)]


def regular_share(intervals: list[float], period_s: float) -> float:
    return sum(abs(interval / period_s - 1) <= REGULAR_WITHIN for interval in intervals) / len(intervals)


def measure(display: Display, picture: Any, expected_hz: float | None) -> Refresh:
    """The display's own rate; or, with the fault named, the rate at which it would be paced."""
    rough = statistics.median(flip_intervals(display, picture, WARM_UP_FLIPS))
    if rough < 1 / max(FASTEST_HZ, (expected_hz or 0) * (1 + REGULAR_WITHIN)):
        return Refresh(1 / PACED_HZ, f"flips take only {1000 * rough:.1f} ms")
    probe = flip_intervals(display, picture, 16, PROBE_DELAY * rough)
    if statistics.median(probe[1::2]) - statistics.median(probe[::2]) > PROBE_DELAY * rough / 2:
        return Refresh(1 / PACED_HZ, "flips do not wait for a refresh")
    intervals = flip_intervals(display, picture, max(20, round(MEASURE_S / rough)))
    usual = statistics.median(intervals)
    if regular_share(intervals, usual) < REGULAR_SHARE:
        return Refresh(1 / PACED_HZ, "flips are too irregular for the refresh rate to be measured")
    # A line through all the stamps is far more exact than any one interval.
    frames, times = [0], [0.0]
    for interval in intervals:
        times.append(times[-1] + interval)
        frames.append(frames[-1] + round(interval / usual))
    return Refresh(statistics.linear_regression(frames, times).slope)


def is_other_rate(hz: float, booth: BoothFile) -> bool:
    return booth.refresh_hz is not None and abs(hz / booth.refresh_hz - 1) > RATE_TOLERANCE


def objection(refresh: Refresh, booth: BoothFile) -> str | None:
    """Why a run may not start on this display, with the way on."""
    if refresh.fault and not booth.allow_unsynced:
        return (
            f"The display has no usable vertical sync: {refresh.fault}. Switch vertical sync on and variable "
            f"refresh off in the graphics settings, or pass --allow-unsynced to pace it at {PACED_HZ} Hz in software."
        )
    if is_other_rate(refresh.hz, booth):
        return (
            f"The display runs at {refresh.hz:.1f} Hz, and the booth file expects {booth.refresh_hz:g} Hz. Change "
            "the rate in the system's display settings, or refresh_hz in the booth file."
        )
    return None
