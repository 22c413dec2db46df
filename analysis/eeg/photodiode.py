"""The true onset of each stimulus, from a photodiode over the patch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.eeg.recording import Recording, open_raw
from analysis.runs import Array
from conditions.errors import NumboothError, did_you_mean

LIT_EVENTS = ("stimulus", "question")
# Times around the flip. The dark baseline lasts from the first to the second, and the light is sought until the third.
DARK_FROM_S = -0.1
SEARCH_FROM_S = -0.03
SEARCH_UNTIL_S = 0.25
# Before a flip, the light of the screen before needs time to go, and then the baseline must be dark.
SHORTEST_DARKNESS_S = SEARCH_UNTIL_S / 2 - DARK_FROM_S
LEAST_STEP_IN_SDS = 6
LEAST_SHARE_SEEN = 0.5


@dataclass(frozen=True)
class DisplayLag:
    """Sums up how long after their onsets the stimuli appeared. The names of the fields are keys of alignment.json."""

    channel: str
    stimuli: int
    measured: int
    median_ms: float
    sd_ms: float
    min_ms: float
    max_ms: float


def lights_patch_after_darkness(events: pd.DataFrame) -> pd.Series:
    """Mark the events that turn the patch white after it has been dark for long enough."""
    lit_events = events[events["event"].isin(LIT_EVENTS)]
    ends_s = lit_events["onset_s"] + lit_events["duration_s"].fillna(0)
    dark_since_s = ends_s.groupby(lit_events["segment"]).shift()
    is_too_soon = lit_events["onset_s"] - dark_since_s < SHORTEST_DARKNESS_S
    return (~is_too_soon).reindex(events.index, fill_value=False)


def measure_lags_ms(recording: Recording, channel: str, onsets_s: Array) -> Array:
    """Return the time from each onset to the light, or NaN where no light was seen.

    The light comes at the first sample past half of the signal's usual step, which may go up or down.
    """
    signal = _read_channel(recording, channel)
    no_lags = np.full(len(onsets_s), np.nan)
    if len(onsets_s) == 0:
        return no_lags

    # `samples` and `traces` have a row for each onset, and a column for each offset from it.
    offsets = np.arange(round(DARK_FROM_S * recording.hz), round(SEARCH_UNTIL_S * recording.hz) + 1)
    is_baseline = offsets < SEARCH_FROM_S * recording.hz
    onset_samples = np.round(onsets_s * recording.hz).astype(int)
    samples = onset_samples[:, None] + offsets
    traces = signal[samples.clip(0, len(signal) - 1)]
    # Each trace is taken against its own baseline, since an amplifier lets the level drift.
    traces = traces - np.median(traces[:, is_baseline], axis=1, keepdims=True)

    usual_trace = np.median(traces, axis=0)
    usual_step = usual_trace[np.abs(usual_trace).argmax()]
    noise_sd = np.median(traces[:, is_baseline].std(axis=1))
    shows_patch = abs(usual_step) > LEAST_STEP_IN_SDS * noise_sd
    if not shows_patch:
        return no_lags

    is_bright = traces / usual_step >= 0.5
    first_bright = is_bright.argmax(axis=1)
    light_times_s = (onset_samples + offsets[first_bright]) / recording.hz
    is_seen = is_bright.any(axis=1) & ~is_baseline[first_bright]
    return np.where(is_seen, 1000 * (light_times_s - onsets_s), np.nan)


def _read_channel(recording: Recording, channel: str) -> Array:
    """Return the samples of a channel. If no channel has exactly this name, its letter case is ignored."""
    with open_raw(recording.path) as raw:
        names = [name for name in raw.ch_names if name.casefold() == channel.casefold()]
        if not names:
            raise NumboothError(
                f"{recording.path.name} has no channel '{channel}'. {did_you_mean(channel, raw.ch_names)}"
            )
        name = channel if channel in names else names[0]
        signal: Array = raw.get_data([raw.ch_names.index(name)])[0]
    return signal


def summarise_lags(channel: str, lags_ms: Array) -> DisplayLag | None:
    """Sum up the lags of a run's stimuli. Return None if the channel does not show the patch."""
    measured_ms = lags_ms[~np.isnan(lags_ms)]
    if len(measured_ms) < max(2, LEAST_SHARE_SEEN * len(lags_ms)):
        return None
    return DisplayLag(
        channel=channel,
        stimuli=len(lags_ms),
        measured=len(measured_ms),
        median_ms=round(float(np.median(measured_ms)), 2),
        sd_ms=round(float(measured_ms.std(ddof=1)), 2),
        min_ms=round(float(measured_ms.min()), 2),
        max_ms=round(float(measured_ms.max()), 2),
    )
