"""Opening an EEG file, and finding the trigger codes in it."""

import contextlib
import importlib
import importlib.util
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.eeg.pulses import Reading, from_channel, from_labels
from analysis.eeg.xdf import read_xdf
from conditions.errors import NumboothError

MOST_LABELS_NAMED = 8
# What MNE needs for some files of these kinds, and does not install.
READERS = {
    ".mff": ("EGI's files", "mffpy"),
    ".cnt": ("ANT's files", "antio"),
    ".set": ("files saved as MATLAB 7.3", "pymatreader"),
}


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    readings: Sequence[Reading]  # Times are from the first sample.
    labels: Sequence[str]  # Of its markers, the commonest first.
    hz: float
    samples: int
    whole: "Recording | None" = None  # If this one has only the codes of one stretch of it.

    def between(self, start_s: float, end_s: float) -> "Recording":
        """Give the same recording with only the codes between two times."""
        readings = []
        for reading in self.readings:
            is_inside = (start_s < reading.codes.times_s) & (reading.codes.times_s < end_s)
            readings.append(replace(reading, codes=reading.codes.where(is_inside)))
        return replace(self, readings=readings, whole=self)

    @property
    def length_s(self) -> float:
        return self.samples / self.hz

    @property
    def contents(self) -> str:
        """A sentence for when it cannot be matched."""
        labels = [f"'{label}'" for label in self.labels[:MOST_LABELS_NAMED]]
        more = " and others" if len(self.labels) > MOST_LABELS_NAMED else ""
        return f"Its markers are {', '.join(labels)}{more}." if labels else ""


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise NumboothError(f"Working with EEG files needs {name}. Install Numbooth's eeg extra.") from None


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Any]:
    """As an MNE Raw. Its samples are read later, so a failure inside the block is the file's too."""
    mne = library("mne")
    if not path.exists():
        raise NumboothError(f"There is no recording {path}.")
    try:
        with mne.use_log_level("ERROR"):
            yield read_xdf(path, mne, library("pyxdf")) if is_xdf(path) else mne.io.read_raw(path)
    except NumboothError:
        raise
    except Exception as error:  # Each of MNE's readers fails in its own way.
        hint = " For BrainVision, name the .vhdr file." if path.suffix.lower() in (".eeg", ".vmrk") else ""
        kind, package = READERS.get(path.suffix.lower(), ("", "mne"))
        if not importlib.util.find_spec(package):
            hint = f" For {kind}, install the package {package}: pip install {package}"
        raise NumboothError(f"MNE cannot read {path}: {' '.join(str(error).split()).rstrip('.')}.{hint}") from None


def is_xdf(path: Path) -> bool:
    return path.name.lower().endswith((".xdf", ".xdfz", ".xdf.gz"))


def read_recording(path: Path) -> Recording:
    with opened(path) as raw:
        hz, labels = float(raw.info["sfreq"]), [str(label) for label in raw.annotations.description]
        channels = [at for at, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
        readings = [one for row in (raw.get_data(channels) if channels else ()) for one in from_channel(row, hz)]
        readings += from_labels(raw.annotations.onset - raw.first_time, labels, hz, is_sampled=not is_xdf(path))
        recording = Recording(path, readings, [label for label, _ in Counter(labels).most_common()], hz, raw.n_times)
    if not readings:
        hint = recording.contents or "Is its marker file beside it, and was the cable in?"
        raise NumboothError(f"{path} holds no trigger codes. {hint}")
    return recording
