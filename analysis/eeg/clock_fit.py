"""Placing a segment's events in a recording, which may have begun late, ended early or been paused."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.eeg.matching import LONGEST_EXTRAPOLATION, Codes, match
from analysis.runs import Array

ENOUGH_MATCHES = 24  # Far more than a recording of another run gives by chance.
BEYOND_DOUBT = 100
MIN_MATCHED_SHARE = 0.7


@dataclass(frozen=True)
class Fit:
    segment: int
    sent: int
    matched: int
    offset_s: float
    drift_ppm: float
    jitter_sd_ms: float
    jitter_max_ms: float


Stretch = tuple[Fit, pd.DataFrame]


@dataclass(frozen=True)
class Pulses:
    """A recording's codes, and which of them no event has been matched with yet."""

    codes: Codes
    hz: float
    length_s: float
    unclaimed: Array


def sent_times_s(events: pd.DataFrame) -> Array:
    times_s: Array = events["trigger_s"].fillna(events["onset_s"]).to_numpy()
    return times_s


def fit_stretches(
    events: pd.DataFrame,
    pulses: Pulses,
    outer: tuple[bool, bool] = (True, True),
    within_s: tuple[float, float] = (-math.inf, math.inf),
) -> list[Stretch]:
    """Each stretch that one line explains, with its events placed. Takes its pulses out of `unclaimed`.

    The column `expected` has the code that each event should have left, or 0 for none. `outer` says whether each end of
    `events` is an end of the segment, and not the edge of a pause.
    """
    times_s, is_due = pulses.codes.times_s, events["expected"].to_numpy() > 0
    free = np.flatnonzero(pulses.unclaimed & (within_s[0] < times_s) & (times_s < within_s[1]))
    sent = Codes(sent_times_s(events), events["expected"].to_numpy(dtype=int))
    line, partner = match(sent.where(is_due), pulses.codes.where(free), 1 / pulses.hz), np.full(len(events), -1)
    partner[np.flatnonzero(is_due)[line.partner >= 0]] = free[line.partner[line.partner >= 0]]
    matched = partner >= 0
    if not _is_convincing(matched[is_due], events["event"][is_due], len(free), is_whole=all(outer)):
        return []
    pulses.unclaimed[partner[matched]] = False
    start, end = np.flatnonzero(matched)[[0, -1]] + [0, 1]
    seen_s = np.where(matched, times_s[partner], np.nan)
    before = fit_stretches(events.iloc[:start], pulses, (outer[0], False), (within_s[0], seen_s[start]))
    after = fit_stretches(events.iloc[end:], pulses, (False, outer[1]), (seen_s[end - 1], within_s[1]))
    start = 0 if outer[0] and not before and is_due[:start].sum() <= LONGEST_EXTRAPOLATION else start
    end = len(events) if outer[1] and not after and is_due[end:].sum() <= LONGEST_EXTRAPOLATION else end

    onsets, errors_ms = line.convert(events["onset_s"].to_numpy()), 1000 * (seen_s - line.convert(sent.times_s))
    on_time = matched & (events["trigger_status"] != "deferred").to_numpy()
    placed = events.assign(
        onset=np.maximum(onsets, 0),
        recorded=matched,
        sample=np.round(np.where(on_time, seen_s, onsets) * pulses.hz),
        pulse=partner,
        residual_ms=errors_ms,
    )
    inside = matched | ((onsets >= 0) & (onsets < pulses.length_s))
    figures = (line.offset_s, 1e6 * (line.slope - 1), np.nanstd(errors_ms), np.nanmax(np.abs(errors_ms)))
    counts = (events["segment"].iloc[0], inside[start:end].sum(), line.count)
    fit = Fit(*map(int, counts), *(round(float(figure), 4) for figure in figures))
    return [*before, (fit, placed.iloc[start:end][inside[start:end]]), *after]


def _is_convincing(matched: Array, kinds: pd.Series, candidates: int, is_whole: bool) -> bool:
    count = int(matched.sum())
    if count < max(3, min(ENOUGH_MATCHES, MIN_MATCHED_SHARE * len(matched))):
        return False
    # A few codes are found in any recording of the task. They count only where there is little else to choose from.
    if count < ENOUGH_MATCHES and not is_whole and count < MIN_MATCHED_SHARE * candidates:
        return False
    start, end = np.flatnonzero(matched)[[0, -1]] + [0, 1]
    if count < MIN_MATCHED_SHARE * (end - start):
        return False
    # Screens at fixed intervals match in another run too, but not together with the person's answers.
    by_kind = pd.Series(matched[start:end]).groupby(kinds.to_numpy()[start:end]).agg(["size", "mean"])
    return count >= BEYOND_DOUBT or not ((by_kind["size"] >= 4) & (by_kind["mean"] < 0.5)).any()
