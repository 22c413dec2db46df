"""Writing a stretch of an EDF or BDF recording, with a header that names nobody and no date."""

import math
from pathlib import Path

from analysis.eeg.recording import library
from conditions.errors import NumboothError

SUFFIXES = (".edf", ".bdf")


class EdfRecording:
    def __init__(self, path: Path, hz: float) -> None:
        self._edfio = library("edfio")
        self._is_bdf = path.suffix.lower() == ".bdf"
        read = self._edfio.read_bdf if self._is_bdf else self._edfio.read_edf
        try:
            self._file = read(path, header_encoding="latin-1")
        except ValueError as error:
            raise NumboothError(f"Its header cannot be read: {error}") from None
        self._hz = hz
        self._per_record = round(hz * self._file.data_record_duration)

    def whole_records(self, samples: range) -> range:
        """Widen a stretch to whole data records, which is all that these formats can hold."""
        size = self._per_record
        return range(samples.start // size * size, math.ceil(samples.stop / size) * size)

    def write(self, path: Path, samples: range) -> None:
        """Write whole records, with the very numbers that the amplifier stored."""
        for signal in self._file.signals:
            signal.transducer_type = signal.prefiltering = ""  # These can hold any text.
        kind = self._edfio.Bdf if self._is_bdf else self._edfio.Edf
        # The signals keep their own headers, since edfio would round a range that it was given anew.
        clean = kind(self._file.signals, data_record_duration=self._file.data_record_duration)
        clean.slice_between_seconds(samples.start / self._hz, min(samples.stop / self._hz, clean.duration))
        clean.write(path)
