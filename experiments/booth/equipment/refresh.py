"""Measuring the refresh rate, and telling a real vertical sync from flips that are merely steady."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from conditions.config.booth_file import BoothFile
from experiments.booth.adapters.hardware import Display

PACED_HZ = 60
FASTEST_HZ = 400  # Faster flips are believed only where the booth file expects them.
RATE_TOLERANCE = 0.03
REGULAR_WITHIN = 0.2
REGULAR_SHARE = 0.8
PROBE_DELAY = 0.4  # Of a frame. A synced flip absorbs this much extra work; an unsynced one comes that much later.
SHORT_DELAYS = 5  # Odd, so that a median is one of them.
# A variable refresh absorbs those too, at its fastest rate. But after these longer ones it shows the picture at once,
# while a fixed one waits for its next refresh. They are a third of a frame apart, so whatever a flip itself costs,
# only one can land on the beat by luck.
LONG_DELAYS = (1.1, 1.433, 1.767)
ON_THE_BEAT = 0.15
ON_THE_BEAT_SHARE = 0.7  # So all three in a first try. On a busy machine, two could be luck.
STILL_ON_THE_BEAT_SHARE = 0.5  # Later probes are milder, since a false alarm would mark good data.
WARM_UP_FLIPS = 3
MEASURE_S = 0.3
ATTEMPTS = 5  # A busy moment can fail a good display.
ROUNDS_IN_DOUBT = 5  # Of the long delays, after a failed try. Otherwise one of so many tries might pass by luck.
PAUSE_S = 1.5
VARIABLE = "the refresh is variable"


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


def _stamps(display: Display, picture: Any, delays_s: Iterable[float]) -> list[float]:
    """The times of flips, each made after a delay."""
    stamps = []
    for delay_s in delays_s:
        if delay_s:
            display.wait(delay_s)
        stamps.append(display.flip(picture))
    return stamps


def _between(stamps: Iterable[float]) -> list[float]:
    return [later - earlier for earlier, later in itertools.pairwise(stamps)]


def flip_intervals(display: Display, picture: Any, count: int) -> list[float]:
    return _between(_stamps(display, picture, [0] * (count + 1)))


def regular_share(intervals: list[float], period_s: float) -> float:
    return sum(abs(interval / period_s - 1) <= REGULAR_WITHIN for interval in intervals) / len(intervals)


def _share_on_the_beat(stamps: Sequence[float], period_s: float) -> float:
    """Of these flips, those that are a whole number of refreshes apart."""
    frames = [interval / period_s for interval in _between(stamps)]
    return statistics.mean(abs(count - round(count)) <= ON_THE_BEAT for count in frames)


def measure(display: Display, picture: Any, expected_hz: float | None, patient: bool = False) -> Refresh:
    """The display's own rate; or, with the fault named, the rate at which it would be paced.

    `patient` pauses between tries, to outlast another program's start.
    """
    variable = None
    for attempt in range(ATTEMPTS):
        if patient and attempt > 1:
            display.wait(PAUSE_S)
        refresh = _measure_once(display, picture, expected_hz, rounds=ROUNDS_IN_DOUBT if attempt else 1)
        if refresh.frame_locked and not is_other_rate(refresh.hz, expected_hz):
            return refresh
        variable = refresh if refresh.fault == VARIABLE else variable
    # A busy moment in the last try must not hide the cause that an earlier one found.
    return variable if variable and refresh.fault else refresh


def _measure_once(display: Display, picture: Any, expected_hz: float | None, rounds: int) -> Refresh:
    rough = statistics.median(flip_intervals(display, picture, WARM_UP_FLIPS))
    if rough < 1 / max(FASTEST_HZ, (expected_hz or 0) * (1 + REGULAR_WITHIN)):
        return Refresh(1 / PACED_HZ, f"flips take only {1000 * rough:.1f} ms")
    plain = _stamps(display, picture, [0] * max(20, round(MEASURE_S / rough)))
    usual = statistics.median(_between(plain))
    if regular_share(_between(plain), usual) < REGULAR_SHARE:
        return Refresh(1 / PACED_HZ, "flips are too irregular for the refresh rate to be measured")
    probed = _stamps(display, picture, [0, PROBE_DELAY * usual] * SHORT_DELAYS)
    probe = _between([plain[-1], *probed])
    later = (statistics.median(probe[1::2]) - statistics.median(probe[::2])) / usual
    # On a slow machine the delay may cost a whole refresh, which shows a sync just as well.
    if PROBE_DELAY / 2 < later < 1 - REGULAR_WITHIN:
        return Refresh(1 / PACED_HZ, "flips do not wait for a refresh")
    delayed = _stamps(display, picture, [delay * usual for delay in LONG_DELAYS * rounds])
    if _share_on_the_beat([probed[-1], *delayed], usual) < ON_THE_BEAT_SHARE:
        return Refresh(1 / PACED_HZ, VARIABLE)
    return Refresh(_period_through([*plain, *probed, *delayed], usual))


def _period_through(stamps: Sequence[float], rough_s: float) -> float:
    """A line through the stamps is far more exact than any one interval. The latest fifth, which the system
    may have held up, are left out of it."""
    frames = list(itertools.accumulate((round(one / rough_s) for one in _between(stamps)), initial=0))
    slope = statistics.linear_regression(frames, stamps).slope
    prompt = sorted(zip(frames, stamps, strict=True), key=lambda point: point[1] - slope * point[0])
    return statistics.linear_regression(*zip(*prompt[: len(prompt) * 4 // 5], strict=True)).slope


def is_still_fixed(display: Display, picture: Any, period_s: float) -> bool:
    """A driver may switch variable refresh on, or the sync off, some time after the window has opened."""
    delays_s = [0, *(delay * period_s for delay in LONG_DELAYS * 2)]
    return any(
        _share_on_the_beat(_stamps(display, picture, delays_s), period_s) > STILL_ON_THE_BEAT_SHARE
        for _ in range(ATTEMPTS)
    )


def is_other_rate(hz: float, expected_hz: float | None) -> bool:
    return expected_hz is not None and abs(hz / expected_hz - 1) > RATE_TOLERANCE


def objection(refresh: Refresh, booth: BoothFile) -> str | None:
    """Why a run may not start on this display, with the way on."""
    if refresh.fault and not booth.allow_unsynced:
        return (
            f"The display has no usable vertical sync: {refresh.fault}. Switch vertical sync on and variable "
            f"refresh off in the graphics settings, or pass --allow-unsynced to pace it at {PACED_HZ} Hz in software."
        )
    if is_other_rate(refresh.hz, booth.refresh_hz):
        return (
            f"The display runs at {refresh.hz:.1f} Hz, and the booth file expects {booth.refresh_hz:g} Hz. Change "
            "the rate in the system's display settings, or refresh_hz in the booth file."
        )
    return None
