"""`bids --eeg`: finding each run's recording by its triggers, and writing the run's samples of it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.bids.behaviour import trials_for_bids
from analysis.bids.cutting import samples_to_share
from analysis.bids.dataset import Dataset
from analysis.bids.edf import EDF_SUFFIXES, EdfRecording
from analysis.bids.eeg_files import channels_not_found, write_eeg
from analysis.bids.pairing import Pairing, pair_recordings
from analysis.bids.runs import BidsRun
from analysis.eeg.aligned_files import alignment_json, events_files
from analysis.eeg.aligned_run import AlignedRun, align_run
from analysis.eeg.locating import RunPart, find_run
from analysis.eeg.recording import XDF_SUFFIXES, Recording, import_eeg_library, read_recording
from analysis.eeg.residuals import residual_plot
from analysis.reading.progress import track
from analysis.records.location import is_an_export
from analysis.records.problems import Problems
from conditions.config.booth_file import BoothFile, EegSetup, load_booth
from conditions.errors import NumboothError, in_words

RECORDING_SUFFIXES = (".vhdr", ".bdf", ".edf", ".set", ".fif", ".fif.gz", *XDF_SUFFIXES, ".cnt", ".gdf", ".mff")
# The files that can be read only through a header file, each with that header's suffix.
HEADER_SUFFIXES = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}
_NAMELESS_BOOTHS = (BoothFile().name, "simulated")


def read_recordings(folder: Path, problems: Problems) -> list[Recording]:
    """Read the triggers of every recording under a folder. An exported dataset inside it is passed over."""
    import_eeg_library("mne_bids")  # If it is missing, say so before the slow work.
    paths = _paths_outside_exports(folder)
    _warn_of_missing_headers(paths, problems)
    recording_files = [path for path in paths if path.name.lower().endswith(RECORDING_SUFFIXES)]
    if not recording_files:
        raise NumboothError(f"{folder} holds no recordings. They end in one of {', '.join(RECORDING_SUFFIXES)}.")
    recordings = []
    for path in track(recording_files, "Reading recordings"):
        try:
            recordings.append(read_recording(path))
        except NumboothError as error:
            problems.add("error", path, str(error))
    return recordings


def _paths_outside_exports(folder: Path) -> list[Path]:
    all_paths = sorted(folder.rglob("*"))
    exports = [path for path in all_paths if path.is_dir() and is_an_export(path)]
    paths = []
    for path in all_paths:
        is_in_an_export = any(path.is_relative_to(export) for export in exports)
        if not path.name.startswith(".") and not is_in_an_export:
            paths.append(path)
    return paths


def _warn_of_missing_headers(paths: Sequence[Path], problems: Problems) -> None:
    present = {(path.parent, path.stem, path.suffix.lower()) for path in paths}
    for path in paths:
        header_suffix = HEADER_SUFFIXES.get(path.suffix.lower())
        if header_suffix and (path.parent, path.stem, header_suffix) not in present:
            problems.add("warning", path, f"No {header_suffix} file of its name is beside it.")


def _find_all_parts(events: pd.DataFrame, paired: Sequence[Recording], unpaired: Sequence[Recording]) -> list[RunPart]:
    """Find a run in the recordings that were paired with it, and return its parts in the order of its events."""
    parts = find_run(events, paired)
    aligned_count = sum(len(part.aligned_events) for part in parts)
    if aligned_count < len(events) and any(part.rests_on_presses for part in parts):
        # A file with only the last few triggers of a run can be known only beside the rest.
        parts = find_run(events, [*paired, *unpaired])
    return sorted(parts, key=lambda part: part.aligned_events.index.min())


class RecordingWriter:
    """Adds the runs' EEG to the draft of a dataset, and gathers what the lab should be told."""

    def __init__(
        self, dataset: Dataset, photodiode_channel: str | None, study_folder: Path | None, problems: Problems
    ) -> None:
        """Read today's booth file, which is sought from `study_folder`."""
        self._dataset = dataset
        self._photodiode_channel = photodiode_channel
        self._problems = problems
        self._booth = load_booth(None, study_folder)
        self._sources: list[str] = []  # A line for each run that was written, which names its recordings.
        self._remarks: list[str] = []
        self.scans: dict[str, BidsRun] = {}  # By the path of each recording in the dataset.

    def summary_lines(self) -> list[str]:
        """Return the lines that tell the lab which recording went with which run."""
        return [f"Of these, {len(self._sources)} with EEG:", *self._sources, *dict.fromkeys(self._remarks)]

    def write_all(self, folder: Path, shared_runs: Sequence[BidsRun], withheld_runs: Sequence[BidsRun]) -> None:
        """Write the shared runs' EEG from the recordings under `folder`.

        The withheld runs are paired with their recordings too, so that those recordings go to nobody else.
        """
        recordings = read_recordings(folder, self._problems)
        all_runs = [*shared_runs, *withheld_runs]
        events_by_run = {run: run.events.dropna(subset="trigger") for run in all_runs if run.events is not None}
        pairing = pair_recordings(events_by_run, recordings, self._problems)
        undoubted = [recording for recording in recordings if recording not in pairing.doubtful]
        paired_paths = pairing.paths_of(all_runs)
        unpaired = [recording for recording in undoubted if recording.path not in paired_paths]

        paths_accounted_for = pairing.paths_of(withheld_runs)
        runs_with_triggers = [run for run in shared_runs if run.scorer.step_kind.sends_triggers]
        for run in track(runs_with_triggers, "Writing recordings"):
            paired = pairing.recordings_of(run)
            parts = _find_all_parts(events_by_run[run], paired, unpaired) if paired else []
            if parts:
                paths_accounted_for.update(part.recording.path for part in parts)
                self._write_run(run, events_by_run[run], parts)
            else:
                self._report_run_without_recording(run, events_by_run.get(run))

        for recording in undoubted:
            if recording.path not in paths_accounted_for:
                self._report_unused_recording(recording, shared_runs, pairing)

    def _report_run_without_recording(self, run: BidsRun, events: pd.DataFrame | None) -> None:
        if events is not None and events["trigger_s"].notna().any():
            self._problems.add("error", run.trials_file, "No recording of this run was found.")
        else:
            self._problems.add(
                "warning", run.trials_file, "No recording of this run was found. It had no trigger device."
            )

    def _report_unused_recording(self, recording: Recording, shared_runs: Sequence[BidsRun], pairing: Pairing) -> None:
        runs_held = [run for run in shared_runs if recording.path in pairing.paths_of([run])]
        why = f"holds {runs_held[0].stem}, which was taken from another file" if runs_held else "matches no run"
        self._problems.add("error", recording.path, f"This recording {why}, and is not in the dataset.")

    def _write_run(self, run: BidsRun, events: pd.DataFrame, parts: Sequence[RunPart]) -> None:
        """Write one run's samples and aligned events. A failure is reported, and the export goes on."""
        first_recording = parts[0].recording
        setup = self._eeg_setup_of(run)
        try:
            sample_ranges = [samples_to_share(part) for part in parts]
            edf = None
            if len(parts) == 1 and first_recording.path.suffix.lower() in EDF_SUFFIXES:
                edf = EdfRecording(first_recording.path, first_recording.hz)
                sample_ranges = [edf.widen_to_whole_records(sample_ranges[0])]
            aligned = self._align(events, parts, sample_ranges)
            written = write_eeg(run, aligned, edf, setup, self._dataset.draft)
        except NumboothError as error:
            self._problems.add("error", first_recording.path, f"It holds {run.stem}, but was not written. {error}")
            return
        self._write_alignment(run, aligned)

        self.scans[written.path] = run
        self._sources.append(f"{run.stem}: {', '.join(part.recording.path.name for part in parts)}")
        for trouble in aligned.troubles():
            self._problems.add("error", first_recording.path, trouble)
        self._remark_on_setup(setup, written.channels, first_recording.path)

    def _align(self, events: pd.DataFrame, parts: Sequence[RunPart], sample_ranges: Sequence[range]) -> AlignedRun:
        """Align a run. If its recording lacks the photodiode's channel, report that and correct no onset."""
        uncorrected = align_run(events, parts, None, sample_ranges)
        if not self._photodiode_channel:
            return uncorrected
        try:
            return align_run(events, parts, self._photodiode_channel, sample_ranges)
        except NumboothError as error:
            self._problems.add("error", parts[0].recording.path, f"Its onsets were not corrected. {error}")
            return uncorrected

    def _write_alignment(self, run: BidsRun, aligned: AlignedRun) -> None:
        events_stem = f"{run.folder}/eeg/{run.stem}"
        self._dataset.add_to_draft(events_files(aligned, events_stem, trials_for_bids(run), run.scorer, run.meta))
        self._dataset.add_to_draft(
            {
                f"sourcedata/alignment/{run.stem}_alignment.json": alignment_json(aligned),
                f"sourcedata/alignment/{run.stem}_residuals.png": residual_plot(aligned, run.stem),
            }
        )

    def _remark_on_setup(self, setup: EegSetup, channels: Sequence[str], recording_file: Path) -> None:
        unset = [name for name in ("reference", "ground", "mains_hz") if not getattr(setup, name)]
        if unset:
            self._remarks.append(
                f"Give {in_words(unset)} under [eeg] in booth.toml, or the dataset will say n/a for them."
            )
        absent = channels_not_found(setup, channels)
        if absent:
            self._remarks.append(f"The booth file names {in_words(absent)}, which {recording_file.name} lacks.")

    def _eeg_setup_of(self, run: BidsRun) -> EegSetup:
        """Return what the booth file said of the EEG when the run was made.

        What it left open comes from today's booth file, unless that is the file of another booth.
        """
        saved = {}
        today = self._booth.eeg.model_dump()
        if run.meta and run.meta.segments:
            last_segment = run.meta.segments[-1]
            saved = last_segment.booth.get("eeg", {})
            if last_segment.booth_name not in (self._booth.name, *_NAMELESS_BOOTHS):
                today = {}
        values = today | {name: value for name, value in saved.items() if value}
        values["not_eeg"] = today.get("not_eeg", {}) | saved.get("not_eeg", {})
        return EegSetup(**values)
