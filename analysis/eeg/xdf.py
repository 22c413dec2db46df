"""LabRecorder's XDF, which MNE does not read: its EEG stream, with the marker streams as annotations."""

from pathlib import Path
from typing import Any

import numpy as np

from conditions.errors import NumboothError

OUR_SOURCE = "numbooth-"
VOLTS = {"microvolts": 1e-6, "uv": 1e-6, "μv": 1e-6, "millivolts": 1e-3, "mv": 1e-3, "volts": 1, "v": 1}
USUAL_UNIT = "microvolts"  # As XDF's description of EEG prefers.
TRIGGER_TYPES = ("trigger", "trig", "stim", "marker", "markers")


def _text(node: Any, *names: str) -> str:
    """pyxdf gives each XML element as a list."""
    for name in names:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node if isinstance(node, str) else ""


def _rate(stream: Any) -> float:
    return float(_text(stream["info"], "nominal_srate") or 0)


def read_xdf(path: Path, mne: Any, pyxdf: Any) -> Any:
    streams = [stream for stream in pyxdf.load_xdf(path)[0] if len(stream["time_stamps"])]
    signals = [one for one in streams if _rate(one) and _text(one["info"], "channel_format") != "string"]
    signals = [one for one in signals if _text(one["info"], "type").upper() == "EEG"] or signals
    if len(signals) != 1:
        names = ", ".join(_text(one["info"], "name") for one in streams) or "none"
        raise NumboothError(f"{path} must hold one EEG stream, and has {len(signals)}. Its streams are: {names}.")
    raw, stamps = _raw(signals[0], mne), signals[0]["time_stamps"]
    markers = [one for one in streams if not _rate(one)]
    markers = [one for one in markers if _text(one["info"], "source_id").startswith(OUR_SOURCE)] or markers
    for stream in markers:
        # By the samples' own stamps, since the stream may have gaps and never runs at exactly its nominal rate.
        times = stream["time_stamps"]
        after = np.searchsorted(stamps, times).clip(1, len(stamps) - 1)
        inside = np.minimum(np.abs(stamps[after] - times), np.abs(times - stamps[after - 1])) <= 1 / raw.info["sfreq"]
        labels = np.array([str(sample[0]) for sample in stream["time_series"]])
        onsets = np.interp(times, stamps, np.arange(len(stamps))) / raw.info["sfreq"]
        raw.annotations.append(onsets[inside], np.zeros(inside.sum()), labels[inside])
    return raw


def _raw(stream: Any, mne: Any) -> Any:
    samples = np.asarray(stream["time_series"], dtype=float).T
    listing = ((stream["info"].get("desc") or [None])[0] or {}).get("channels") or [None]
    channels = (listing[0] or {}).get("channel") or []
    if len(channels) != len(samples):
        channels = [{}] * len(samples)
    kinds = []
    for row, channel in zip(samples, channels, strict=True):
        kind, scale = (
            (_text(channel, "type") or "eeg").lower(),
            VOLTS.get(_text(channel, "unit").casefold() or USUAL_UNIT),
        )
        if kind in TRIGGER_TYPES:
            kinds.append("stim")
        elif scale:
            row *= scale
            kinds.append(kind if kind in ("eeg", "eog", "ecg", "emg") else "misc")
        else:
            kinds.append("misc")  # In a unit that we do not know, it must not pass for volts.
    names = [_text(channel, "label") or f"ch{at}" for at, channel in enumerate(channels, 1)]
    return mne.io.RawArray(samples, mne.create_info(names, _rate(stream), kinds))
