"""The true onset of each stimulus, from a photodiode over the patch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.eeg.recording import Recording, opened
from analysis.runs import Array
from conditions.errors import NumboothError, nearest

LIT = ("stimulus", "question")
DARK_FROM_S, SEARCH_FROM_S, SEARCH_UNTIL_S = -0.1, -0.03, 0.25  # Around the flip.
LEAST_STEP_IN_SDS = 6
LEAST_SHARE_SEEN = 0.5


@dataclass(frozen=True)
class Lag:
    channel: str
    stimuli: int
    measured: int
    median_ms: float
    sd_ms: float
    min_ms: float
    max_ms: float


def follows_darkness(events: pd.DataFrame) -> pd.Series:
    """Which events turn the patch white after it has been dark for long enough."""
    lit = events[events["event"].isin(LIT)]
    dark_since_s = (lit["onset_s"] + lit["duration_s"].fillna(0)).groupby(lit["segment"]).shift()
    is_soon = lit["onset_s"] - dark_since_s < SEARCH_UNTIL_S / 2 - DARK_FROM_S
    return (~is_soon).reindex(events.index, fill_value=False)


def lags_ms(recording: Recording, channel: str, onsets_s: Array) -> Array:
    """From each onset to the first sample past half of the usual step, of either sign. NaN where there is none."""
    with opened(recording.path) as raw:
        same = [at for at, name in enumerate(raw.ch_names) if name.casefold() == channel.casefold()]
        if not same:
            raise NumboothError(f"{recording.path.name} has no channel '{channel}'. {nearest(channel, raw.ch_names)}")
        signal = raw.get_data([raw.ch_names.index(channel) if channel in raw.ch_names else same[0]])[0]
    offsets = np.arange(round(DARK_FROM_S * recording.hz), round(SEARCH_UNTIL_S * recording.hz) + 1)
    samples = np.round(onsets_s * recording.hz).astype(int)[:, None] + offsets
    is_dark, lags = offsets < SEARCH_FROM_S * recording.hz, np.full(len(onsets_s), np.nan)
    if not len(samples):
        return lags
    # Each against its own baseline, since an amplifier lets the level drift.
    traces = signal[samples.clip(0, len(signal) - 1)]
    traces = traces - np.median(traces[:, is_dark], axis=1, keepdims=True)
    usual = np.median(traces, axis=0)
    step = usual[np.abs(usual).argmax()]
    if not abs(step) > LEAST_STEP_IN_SDS * np.median(traces[:, is_dark].std(axis=1)):
        return lags
    is_bright = traces / step >= 0.5
    first = is_bright.argmax(axis=1)
    edges_s = samples[np.arange(len(samples)), first] / recording.hz
    return np.where(is_bright.any(axis=1) & ~is_dark[first], 1000 * (edges_s - onsets_s), lags)


def summary_of(channel: str, lags: Array) -> Lag | None:
    """None if the channel does not show the patch."""
    seen = lags[~np.isnan(lags)]
    if len(seen) < max(2, LEAST_SHARE_SEEN * len(lags)):
        return None
    figures = (np.median(seen), seen.std(ddof=1), seen.min(), seen.max())
    return Lag(channel, len(lags), len(seen), *(round(float(figure), 2) for figure in figures))
