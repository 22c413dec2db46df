"""Writing a piece of an EDF or BDF recording, with a header that names nobody and no date."""

import math
from pathlib import Path

from analysis.eeg.recording import import_eeg_library
from conditions.errors import NumboothError

EDF_SUFFIXES = (".edf", ".bdf")


class EdfRecording:
    """Reads an EDF or BDF file, so that a piece of it can be written in the same format."""

    def __init__(self, path: Path, hz: float) -> None:
        edfio = import_eeg_library("edfio")
        if path.suffix.lower() == ".bdf":
            read_file = edfio.read_bdf
            self._file_class = edfio.Bdf
        else:
            read_file = edfio.read_edf
            self._file_class = edfio.Edf
        try:
            self._file = read_file(path, header_encoding="latin-1")
        except ValueError as error:
            raise NumboothError(f"Its header cannot be read: {error}") from None
        self._hz = hz
        self._samples_per_record = round(hz * self._file.data_record_duration)

    def widen_to_whole_records(self, samples: range) -> range:
        """Widen a range of samples to whole data records, which is all that these formats can hold."""
        first_record = samples.start // self._samples_per_record
        end_record = math.ceil(samples.stop / self._samples_per_record)
        return range(first_record * self._samples_per_record, end_record * self._samples_per_record)

    def write(self, path: Path, samples: range) -> None:
        """Write whole records, with the very numbers that the amplifier stored."""
        for signal in self._file.signals:
            # These two fields can hold any text.
            signal.transducer_type = ""
            signal.prefiltering = ""
        # The signals keep their own headers, since edfio would round a range that it was given anew.
        clean_file = self._file_class(self._file.signals, data_record_duration=self._file.data_record_duration)
        start_s = samples.start / self._hz
        stop_s = min(samples.stop / self._hz, clean_file.duration)
        clean_file.slice_between_seconds(start_s, stop_s)
        clean_file.write(path)
