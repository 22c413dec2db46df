"""Placing a segment's events in a recording, which may have begun late, ended early or been paused."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.eeg.matching import Codes, match
from analysis.eeg.recording import Recording
from analysis.runs import Array

ENOUGH_MATCHES = 24  # Far more than a recording of another run gives by chance.
MIN_MATCHED_SHARE = 0.7
# A longer row of unmatched codes at either end may lie beyond a pause, so the line is not extended over it.
LONGEST_EXTRAPOLATION = 7


@dataclass(frozen=True)
class Fit:
    segment: int
    sent: int
    matched: int
    offset_s: float
    drift_ppm: float
    jitter_sd_ms: float
    jitter_max_ms: float


def fit_stretches(
    events: pd.DataFrame, recording: Recording, unclaimed: Array, outer: tuple[bool, bool] = (True, True)
) -> list[tuple[Fit, pd.DataFrame]]:
    """Each stretch that one line explains, with its events placed. Takes its triggers out of `unclaimed`.

    `outer` says whether each end of `events` is an end of the segment, and not the edge of a pause.
    """
    free, went_out = np.flatnonzero(unclaimed), (events["trigger_status"] != "failed").to_numpy()
    recorded = Codes(recording.codes.times_s[free], recording.codes.values[free])
    sent = Codes(events["trigger_s"].fillna(events["onset_s"]).to_numpy(), events["trigger"].to_numpy(dtype=int))
    line = match(sent, recorded, 1 / recording.hz)
    matched = line.partner >= 0
    if line.count < max(3, min(ENOUGH_MATCHES, MIN_MATCHED_SHARE * went_out.sum())):
        return []
    start, end = np.flatnonzero(matched)[[0, -1]] + [0, 1]
    if line.count < MIN_MATCHED_SHARE * went_out[start:end].sum():
        return []
    unclaimed[free[line.partner[matched]]] = False
    start = 0 if outer[0] and went_out[:start].sum() <= LONGEST_EXTRAPOLATION else start
    end = len(events) if outer[1] and went_out[end:].sum() <= LONGEST_EXTRAPOLATION else end

    onsets = line.convert(events["onset_s"].to_numpy())
    seen_s = np.where(matched, recorded.times_s[line.partner], np.nan)
    errors_ms = 1000 * (seen_s - line.convert(sent.times_s))[matched]
    on_time = matched & (events["trigger_status"] != "deferred").to_numpy()
    samples = np.round(np.where(on_time, seen_s, onsets) * recording.hz)
    placed = events.assign(onset=np.maximum(onsets, 0), recorded=matched, sample=samples)
    inside = matched | ((onsets >= 0) & (onsets < recording.length_s))
    figures = (line.offset_s, 1e6 * (line.slope - 1), errors_ms.std(), np.abs(errors_ms).max())
    counts = (events["segment"].iloc[0], end - start, line.count)
    fit = Fit(*map(int, counts), *(round(float(figure), 4) for figure in figures))
    before = fit_stretches(events.iloc[:start], recording, unclaimed, (outer[0], False))
    after = fit_stretches(events.iloc[end:], recording, unclaimed, (False, outer[1]))
    return [*before, (fit, placed.iloc[start:end][inside[start:end]]), *after]
