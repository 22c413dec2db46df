"""Measuring the refresh rate, and telling a real vertical sync from flips that are merely steady.

A flip is "on the beat" if it comes a whole number of refreshes after the flip before.
"""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from conditions.config.booth_file import BoothFile
from experiments.booth.adapters.hardware import Display

PACED_HZ = 60  # A display with no sync is paced at this rate, in software.
FASTEST_HZ = 400  # Faster flips are believed only where the booth file expects them.
RATE_TOLERANCE = 0.03  # The share by which the rate may differ from the booth file's.

# Plain flips, which give the rate.
WARM_UP_FLIPS = 3
MEASURE_S = 0.3
FEWEST_PLAIN_FLIPS = 20
REGULAR_WITHIN = 0.2  # Of a frame.
REGULAR_SHARE = 0.8

# Flips after a short delay. A synced flip absorbs the delay, and an unsynced flip comes that much later.
SHORT_DELAY_FRAMES = 0.4
SHORT_DELAY_COUNT = 5  # Odd, so that a median is one of them.

# Flips after a long delay. A variable refresh absorbs the short delays too, at its fastest rate. But after these it
# shows the picture at once, while a fixed refresh waits for its next beat. They are a third of a frame apart, so
# whatever a flip itself costs, only one of them can land on the beat by luck.
LONG_DELAYS_FRAMES = (1.1, 1.433, 1.767)
ON_THE_BEAT_WITHIN = 0.15  # Of a frame.
ON_THE_BEAT_SHARE = 0.7  # So all three in a first try. On a busy machine, two could be luck.
STILL_ON_THE_BEAT_SHARE = 0.5  # Later probes are milder, since a false alarm would mark good data.

ATTEMPTS = 5  # A busy moment can fail a good display.
ROUNDS_IN_DOUBT = 5  # Of the long delays, after a failed try. Otherwise one of so many tries might pass by luck.
PAUSE_BETWEEN_ATTEMPTS_S = 1.5
VARIABLE_REFRESH = "the refresh is variable"


@dataclass(frozen=True)
class Refresh:
    """A display's measured refresh, or if it has a fault the rate at which it is paced."""

    period_s: float
    fault: str | None = None  # Why the display does not count as synced.

    @property
    def hz(self) -> float:
        return 1 / self.period_s

    @property
    def frame_locked(self) -> bool:
        """Say whether flips wait for a fixed refresh."""
        return self.fault is None


def measure_refresh(display: Display, picture: Any, expected_hz: float | None, patient: bool = False) -> Refresh:
    """Measure the display's refresh, trying again if it has a fault or an unexpected rate.

    With `patient`, the later tries come after a pause, so as to outlast another program's start.
    """
    found_variable = False
    for attempt in range(ATTEMPTS):
        if patient and attempt > 1:
            display.wait(PAUSE_BETWEEN_ATTEMPTS_S)
        rounds = 1 if attempt == 0 else ROUNDS_IN_DOUBT
        refresh = _measure_once(display, picture, expected_hz, rounds)
        if refresh.frame_locked and not is_other_rate(refresh.hz, expected_hz):
            return refresh
        if refresh.fault == VARIABLE_REFRESH:
            found_variable = True
    if refresh.fault and found_variable:
        # A busy moment in the last try must not hide the cause that an earlier try found.
        return _unsynced(VARIABLE_REFRESH)
    return refresh


def is_still_fixed(display: Display, picture: Any, period_s: float) -> bool:
    """Test again whether flips wait for a fixed refresh.

    A driver may switch variable refresh on, or the sync off, some time after the window has opened.
    """
    long_delays_s = [frames * period_s for frames in LONG_DELAYS_FRAMES * 2]
    for _ in range(ATTEMPTS):
        flips_s = _flip_after_each(display, picture, [0, *long_delays_s])
        if _share_on_the_beat(flips_s, period_s) > STILL_ON_THE_BEAT_SHARE:
            return True
    return False


def flip_intervals(display: Display, picture: Any, count: int) -> list[float]:
    """Flip without delay, and return this many intervals between flips, in seconds."""
    return _intervals(_flip_after_each(display, picture, [0] * (count + 1)))


def regular_share(intervals_s: list[float], period_s: float) -> float:
    """Return the share of these intervals that are about one refresh long."""
    regular_count = sum(abs(interval_s / period_s - 1) <= REGULAR_WITHIN for interval_s in intervals_s)
    return regular_count / len(intervals_s)


def is_other_rate(hz: float, expected_hz: float | None) -> bool:
    """Say whether a rate differs from the expected rate, if there is one."""
    return expected_hz is not None and abs(hz / expected_hz - 1) > RATE_TOLERANCE


def why_display_is_refused(refresh: Refresh, booth: BoothFile) -> str | None:
    """Return why a run may not start on this display and what to do about it, or None if it may."""
    if refresh.fault and not booth.allow_unsynced:
        return (
            f"The display has no usable vertical sync: {refresh.fault}. Switch vertical sync on and variable "
            f"refresh off in the graphics settings, or add --allow-unsynced to run with rough timing."
        )
    if is_other_rate(refresh.hz, booth.refresh_hz):
        return (
            f"The display runs at {refresh.hz:.1f} Hz, and the booth file expects {booth.refresh_hz:g} Hz. Change "
            "the rate in the system's display settings, or refresh_hz in the booth file."
        )
    return None


def _measure_once(display: Display, picture: Any, expected_hz: float | None, rounds: int) -> Refresh:
    """Make plain flips, then flips after short delays, then so many rounds of flips after long delays."""
    rough_period_s = statistics.median(flip_intervals(display, picture, WARM_UP_FLIPS))
    believable_hz = max(FASTEST_HZ, (expected_hz or 0) * (1 + REGULAR_WITHIN))
    if rough_period_s < 1 / believable_hz:
        return _unsynced(f"flips take only {1000 * rough_period_s:.1f} ms")

    plain_count = max(FEWEST_PLAIN_FLIPS, round(MEASURE_S / rough_period_s))
    plain_flips_s = _flip_after_each(display, picture, [0] * plain_count)
    plain_intervals_s = _intervals(plain_flips_s)
    period_s = statistics.median(plain_intervals_s)
    if regular_share(plain_intervals_s, period_s) < REGULAR_SHARE:
        return _unsynced("its pictures come too irregularly for the refresh rate to be measured")

    # Flips with no delay and with a short delay take turns.
    short_flips_s = _flip_after_each(display, picture, [0, SHORT_DELAY_FRAMES * period_s] * SHORT_DELAY_COUNT)
    short_intervals_s = _intervals([plain_flips_s[-1], *short_flips_s])
    delayed_interval_s = statistics.median(short_intervals_s[1::2])
    undelayed_interval_s = statistics.median(short_intervals_s[::2])
    frames_later = (delayed_interval_s - undelayed_interval_s) / period_s
    # On a slow machine the delay may cost a whole refresh, which shows a sync just as well.
    if SHORT_DELAY_FRAMES / 2 < frames_later < 1 - REGULAR_WITHIN:
        return _unsynced("it shows pictures without waiting for a refresh")

    long_flips_s = _flip_after_each(display, picture, [frames * period_s for frames in LONG_DELAYS_FRAMES * rounds])
    if _share_on_the_beat([short_flips_s[-1], *long_flips_s], period_s) < ON_THE_BEAT_SHARE:
        return _unsynced(VARIABLE_REFRESH)
    return Refresh(_fit_period([*plain_flips_s, *short_flips_s, *long_flips_s], period_s))


def _unsynced(fault: str) -> Refresh:
    return Refresh(1 / PACED_HZ, fault)


def _flip_after_each(display: Display, picture: Any, delays_s: Iterable[float]) -> list[float]:
    """Make one flip after each of these delays, and return the flips' times."""
    flips_s = []
    for delay_s in delays_s:
        if delay_s:
            display.wait(delay_s)
        flips_s.append(display.flip(picture))
    return flips_s


def _intervals(flips_s: Iterable[float]) -> list[float]:
    return [later_s - earlier_s for earlier_s, later_s in itertools.pairwise(flips_s)]


def _share_on_the_beat(flips_s: Sequence[float], period_s: float) -> float:
    frames_apart = [interval_s / period_s for interval_s in _intervals(flips_s)]
    return statistics.mean(abs(frames - round(frames)) <= ON_THE_BEAT_WITHIN for frames in frames_apart)


def _fit_period(flips_s: Sequence[float], rough_period_s: float) -> float:
    """Return the slope of a line through the flips' times, which is far more exact than any one interval.

    The fifth of the flips that lie latest against a first line are left out, since the system may have held them up.
    """
    frames_apart = [round(interval_s / rough_period_s) for interval_s in _intervals(flips_s)]
    frame_numbers = list(itertools.accumulate(frames_apart, initial=0))
    first_slope = statistics.linear_regression(frame_numbers, flips_s).slope

    def lateness_s(index: int) -> float:
        return flips_s[index] - first_slope * frame_numbers[index]

    by_lateness = sorted(range(len(flips_s)), key=lateness_s)
    kept = by_lateness[: len(by_lateness) * 4 // 5]
    kept_frame_numbers = [frame_numbers[index] for index in kept]
    kept_flips_s = [flips_s[index] for index in kept]
    return statistics.linear_regression(kept_frame_numbers, kept_flips_s).slope
