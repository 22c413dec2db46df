"""Writing a stretch of an EDF or BDF recording, with a header that names nobody and no date."""

import math
from pathlib import Path
from typing import Any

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
        self._per_record = round(hz * self._file.data_record_duration)

    def whole_records(self, samples: range) -> range:
        """Widen a stretch to whole data records, which is all that these formats can hold."""
        size = self._per_record
        return range(samples.start // size * size, math.ceil(samples.stop / size) * size)

    def write(self, path: Path, samples: range) -> None:
        """Write whole records, with the very numbers that the amplifier stored."""
        signals = [self._cut(signal, samples) for signal in self._file.signals]
        kind = self._edfio.Bdf if self._is_bdf else self._edfio.Edf
        kind(signals, data_record_duration=self._file.data_record_duration).write(path)

    def _cut(self, signal: Any, samples: range) -> Any:
        # A channel may have a rate of its own.
        start, stop = (
            end // self._per_record * signal.samples_per_data_record for end in (samples.start, samples.stop)
        )
        return type(signal).from_digital(
            signal.digital[start:stop],
            signal.sampling_frequency,
            label=signal.label,
            physical_dimension=signal.physical_dimension.replace("\N{MICRO SIGN}", "u"),
            physical_range=tuple(signal.physical_range),
            digital_range=tuple(signal.digital_range),
        )
