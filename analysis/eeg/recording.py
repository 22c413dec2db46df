"""Reading the trigger codes out of an EEG file."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.eeg.matching import Codes
from conditions.errors import NumboothError

_MARKER = re.compile(r"(?:Stimulus/)?[Ss]? *(\d+)")
TRIGGER_LINES = 0xFF  # BioSemi keeps the amplifier's state in the higher bits.


@dataclass(frozen=True)
class Recording:
    codes: Codes  # From the first sample.
    hz: float
    length_s: float


def read_recording(path: Path) -> Recording:
    try:
        import mne
    except ImportError:
        raise NumboothError("Reading EEG files needs MNE. Install Numbooth's eeg extra.") from None
    try:
        with mne.use_log_level("ERROR"):
            raw, events = mne.io.read_raw(path), np.empty((0, 3), dtype=int)
            if "stim" in raw.get_channel_types():
                events = mne.find_events(
                    raw, consecutive=True, shortest_event=1, mask=TRIGGER_LINES, initial_event=True
                )
            markers = {
                text: int(found[1]) for text in set(raw.annotations.description) if (found := _MARKER.fullmatch(text))
            }
            if markers and not len(events):
                events = mne.events_from_annotations(raw, markers, regexp=None)[0]
    except Exception as error:  # Each of MNE's readers fails in its own way.
        hint = " For BrainVision, name the .vhdr file." if path.suffix.lower() in (".eeg", ".vmrk") else ""
        raise NumboothError(f"MNE cannot read {path}: {' '.join(str(error).split()).rstrip('.')}.{hint}") from None
    if not len(events):
        raise NumboothError(f"{path} holds no triggers. Is its marker file beside it, and was the cable in?")
    hz = float(raw.info["sfreq"])
    return Recording(Codes((events[:, 0] - raw.first_samp) / hz, events[:, 2]), hz, raw.n_times / hz)
