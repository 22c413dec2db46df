"""Opening an EEG file, and finding the trigger codes in it."""

import contextlib
import importlib
import importlib.util
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.eeg.matching import Codes
from analysis.eeg.pulses import Reading, readings_of_channel, readings_of_markers
from analysis.eeg.xdf import read_xdf
from conditions.errors import NumboothError

MOST_LABELS_NAMED = 8
XDF_SUFFIXES = (".xdf", ".xdfz", ".xdf.gz")
# By suffix: the files for which MNE needs a package that it does not install, and that package.
EXTRA_READERS = {
    ".mff": ("EGI's files", "mffpy"),
    ".cnt": ("ANT's files", "antio"),
    ".set": ("files saved as MATLAB 7.3", "pymatreader"),
}


@dataclass(frozen=True, eq=False)
class Recording:
    """Holds the trigger codes of an EEG file, without its signals."""

    path: Path
    readings: Sequence[Reading]  # Times are from the first sample.
    labels: Sequence[str]  # Of its markers, the commonest first.
    hz: float
    samples: int
    whole: "Recording | None" = None  # The recording that `between` took this one from.

    @property
    def length_s(self) -> float:
        return self.samples / self.hz

    @property
    def trigger_count(self) -> int:
        """Count the codes of the reading that has the most."""
        return max(len(reading.codes.values) for reading in self.readings)

    def between(self, start_s: float, end_s: float) -> "Recording":
        """Return the same recording with only the codes between two times."""
        readings = []
        for reading in self.readings:
            is_inside = (start_s < reading.codes.times_s) & (reading.codes.times_s < end_s)
            readings.append(replace(reading, codes=reading.codes.where(is_inside)))
        return replace(self, readings=readings, whole=self)

    def all_codes_of(self, reading: Reading) -> Codes:
        """Return the codes of one of its readings in the whole file, with any that `between` left out."""
        if self.whole:
            for narrowed, complete in zip(self.readings, self.whole.readings, strict=True):
                if narrowed is reading:
                    return complete.codes
        return reading.codes

    def describe_markers(self) -> str:
        """Return a sentence that names its markers, for when it cannot be matched. It is empty if there are none."""
        if not self.labels:
            return ""
        named = ", ".join(f"'{label}'" for label in self.labels[:MOST_LABELS_NAMED])
        if len(self.labels) > MOST_LABELS_NAMED:
            named += " and others"
        return f"Its markers are {named}."


def import_eeg_library(name: str) -> Any:
    """Import a library of the optional eeg extra, or say how to install it."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise NumboothError(
            f'Working with EEG files needs {name}. Start the command with run.py, or run: pip install ".[eeg]"'
        ) from None


def is_xdf(path: Path) -> bool:
    """Say whether a file is named like a recording by LabRecorder."""
    return path.name.lower().endswith(XDF_SUFFIXES)


@contextlib.contextmanager
def open_raw(path: Path) -> Iterator[Any]:
    """Open an EEG file as an MNE Raw.

    MNE reads the samples only when they are used, so a failure inside the `with` block is blamed on the file too.
    """
    mne = import_eeg_library("mne")
    if not path.exists():
        raise NumboothError(f"There is no recording {path}.")
    try:
        with mne.use_log_level("ERROR"):
            if is_xdf(path):
                yield read_xdf(path, mne, import_eeg_library("pyxdf"))
            else:
                yield mne.io.read_raw(path)
    except NumboothError:
        raise
    except Exception as error:  # Each of MNE's readers fails in its own way.
        cause = " ".join(str(error).split()).rstrip(".")
        raise NumboothError(f"MNE cannot read {path}: {cause}.{_advice_on_unreadable(path)}") from None


def _advice_on_unreadable(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in EXTRA_READERS:
        files, package = EXTRA_READERS[suffix]
        if not importlib.util.find_spec(package):
            return f" For {files}, install the package {package}: pip install {package}"
    if suffix in (".eeg", ".vmrk"):
        return " For BrainVision, name the .vhdr file."
    return ""


def read_recording(path: Path) -> Recording:
    """Read the trigger codes from an EEG file's trigger channels and markers. Refuse a file that has none."""
    with open_raw(path) as raw:
        hz = float(raw.info["sfreq"])
        readings = []
        trigger_channels = [index for index, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
        if trigger_channels:
            for samples in raw.get_data(trigger_channels):
                readings += readings_of_channel(samples, hz)

        labels = [str(label) for label in raw.annotations.description]
        marker_times_s = raw.annotations.onset - raw.first_time
        readings += readings_of_markers(marker_times_s, labels, hz, came_over_wires=not is_xdf(path))
        commonest_first = [label for label, _ in Counter(labels).most_common()]
        recording = Recording(path, readings, commonest_first, hz, raw.n_times)
    if not readings:
        hint = recording.describe_markers() or "Is its marker file beside it, and was the cable in?"
        raise NumboothError(f"{path} holds no trigger codes. {hint}")
    return recording
