"""LabRecorder's XDF, which MNE does not read: its EEG stream, with the marker streams as annotations."""

from pathlib import Path
from typing import Any

import numpy as np

from analysis.runs import Array
from conditions.errors import NumboothError

OUR_SOURCE_PREFIX = "numbooth-"
VOLTS_PER_UNIT = {"microvolts": 1e-6, "uv": 1e-6, "μv": 1e-6, "millivolts": 1e-3, "mv": 1e-3, "volts": 1, "v": 1}
USUAL_UNIT = "microvolts"  # As XDF's description of EEG prefers.
TRIGGER_TYPES = ("trigger", "trig", "stim", "marker", "markers")
VOLTAGE_TYPES = ("eeg", "eog", "ecg", "emg")


def read_xdf(path: Path, mne: Any, pyxdf: Any) -> Any:
    """Read an XDF file as an MNE Raw. The caller imports the two libraries, since they are optional."""
    all_streams, _ = pyxdf.load_xdf(path)
    streams = [stream for stream in all_streams if len(stream["time_stamps"])]
    eeg_stream = _find_eeg_stream(streams, path)
    raw = _stream_as_raw(eeg_stream, mne)
    for marker_stream in _find_marker_streams(streams):
        _add_markers(raw, marker_stream, eeg_stream["time_stamps"])
    return raw


def _find_eeg_stream(streams: list[Any], path: Path) -> Any:
    """Return the only stream of the type EEG, or failing that the only stream of regularly sampled numbers."""
    signal_streams = [
        stream for stream in streams if _nominal_hz(stream) and _text(stream["info"], "channel_format") != "string"
    ]
    eeg_streams = [stream for stream in signal_streams if _text(stream["info"], "type").upper() == "EEG"]
    candidates = eeg_streams or signal_streams
    if len(candidates) != 1:
        names = ", ".join(_text(stream["info"], "name") for stream in streams) or "none"
        raise NumboothError(f"{path} must hold one EEG stream, and has {len(candidates)}. Its streams are: {names}.")
    return candidates[0]


def _find_marker_streams(streams: list[Any]) -> list[Any]:
    """Return Numbooth's marker streams, or failing that all marker streams."""
    marker_streams = [stream for stream in streams if not _nominal_hz(stream)]
    ours = [stream for stream in marker_streams if _text(stream["info"], "source_id").startswith(OUR_SOURCE_PREFIX)]
    return ours or marker_streams


def _add_markers(raw: Any, marker_stream: Any, sample_stamps_s: Array) -> None:
    """Annotate the Raw with the markers that lie within one sample of recorded EEG.

    The samples' own time stamps are used, since a stream may have gaps and never runs at exactly its nominal rate.
    """
    hz = raw.info["sfreq"]
    marker_stamps_s = marker_stream["time_stamps"]
    next_samples = np.searchsorted(sample_stamps_s, marker_stamps_s).clip(1, len(sample_stamps_s) - 1)
    to_next_s = np.abs(sample_stamps_s[next_samples] - marker_stamps_s)
    to_previous_s = np.abs(marker_stamps_s - sample_stamps_s[next_samples - 1])
    is_recorded = np.minimum(to_next_s, to_previous_s) <= 1 / hz

    labels = np.array([str(sample[0]) for sample in marker_stream["time_series"]])
    onsets_s = np.interp(marker_stamps_s, sample_stamps_s, np.arange(len(sample_stamps_s))) / hz
    durations_s = np.zeros(is_recorded.sum())
    raw.annotations.append(onsets_s[is_recorded], durations_s, labels[is_recorded])


def _stream_as_raw(stream: Any, mne: Any) -> Any:
    """Return a stream as an MNE Raw, with its voltages in volts."""
    samples = np.asarray(stream["time_series"], dtype=float).T
    names = []
    kinds = []
    for index, channel in enumerate(_channel_descriptions(stream, len(samples))):
        names.append(_text(channel, "label") or f"ch{index + 1}")
        kind = _text(channel, "type").lower() or "eeg"
        unit = _text(channel, "unit").casefold() or USUAL_UNIT
        if kind in TRIGGER_TYPES:
            kinds.append("stim")
        elif unit in VOLTS_PER_UNIT:
            samples[index] *= VOLTS_PER_UNIT[unit]
            kinds.append(kind if kind in VOLTAGE_TYPES else "misc")
        else:
            kinds.append("misc")  # In a unit that we do not know, it must not pass for volts.
    return mne.io.RawArray(samples, mne.create_info(names, _nominal_hz(stream), kinds))


def _channel_descriptions(stream: Any, channel_count: int) -> list[Any]:
    """Return the XML element of each channel. Unless the stream describes every channel, all are empty."""
    description = _first_child(stream["info"], "desc")
    listing = _first_child(description, "channels") or {}
    channels = listing.get("channel") or []
    if len(channels) != channel_count:
        return [{}] * channel_count
    return list(channels)


def _nominal_hz(stream: Any) -> float:
    """Return the sampling rate that a stream declares, which is 0 for a stream of markers."""
    return float(_text(stream["info"], "nominal_srate") or 0)


def _first_child(element: Any, name: str) -> Any:
    """Return an XML element's first child of this name, or None. pyxdf gives the children of each name as a list."""
    if isinstance(element, dict) and element.get(name):
        return element[name][0]
    return None


def _text(element: Any, name: str) -> str:
    """Return the text of an XML element's child, which is empty if there is no such child."""
    child = _first_child(element, name)
    return child if isinstance(child, str) else ""
