"""`bids --eeg`: finding each run's recording by its triggers, and writing the run's stretch of it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.bids import edf
from analysis.bids.behaviour import trials_for_bids
from analysis.bids.dataset import Dataset
from analysis.bids.eeg_files import channels_not_found, write_eeg
from analysis.bids.pairing import holders_of
from analysis.bids.runs import BidsRun
from analysis.bids.stretches import stretch_of
from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.locating import Found, find_run
from analysis.eeg.recording import Recording, library, read_recording
from analysis.eeg.residuals import residual_plot
from analysis.output.sidecars import MISSING
from analysis.output.writing import json_text, table_text
from analysis.reading.progress import track
from analysis.records.location import is_an_export
from analysis.records.problems import Problems
from conditions.config.booth_file import BoothFile, EegSetup, load_booth
from conditions.errors import NumboothError, in_words

FORMATS = (".vhdr", ".bdf", ".edf", ".set", ".fif", ".fif.gz", ".xdf", ".xdfz", ".xdf.gz", ".cnt", ".gdf", ".mff")
HEADERS = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}
_NAMELESS_BOOTHS = (BoothFile().name, "simulated")


def recordings_in(folder: Path, problems: Problems) -> list[Recording]:
    """Read the triggers of every recording in a folder. An exported dataset inside it is passed over."""
    library("mne_bids")
    exports = [path for path in folder.rglob("*") if path.is_dir() and is_an_export(path)]
    paths = [path for path in sorted(folder.rglob("*")) if not path.name.startswith(".")]
    paths = [path for path in paths if not any(path.is_relative_to(export) for export in exports)]
    headed = {(path.parent, path.stem, path.suffix.lower()) for path in paths}
    for path in paths:
        if (header := HEADERS.get(path.suffix.lower())) and (path.parent, path.stem, header) not in headed:
            problems.add("warning", path, f"No {header} file of its name is beside it.")
    paths = [path for path in paths if path.name.lower().endswith(FORMATS)]
    if not paths:
        raise NumboothError(f"{folder} holds no recordings. They end in one of {', '.join(FORMATS)}.")
    recordings = []
    for path in track(paths, "Reading recordings"):
        try:
            recordings.append(read_recording(path))
        except NumboothError as error:
            problems.add("error", path, str(error))
    return recordings


class RecordingWriter:
    def __init__(self, dataset: Dataset, channel: str | None, study_folder: Path | None, problems: Problems) -> None:
        """`channel` is the photodiode's, and `study_folder` holds the lab's own tasks."""
        self._dataset, self._channel, self._problems = dataset, channel, problems
        self._booth = load_booth(None, study_folder)
        self._matches: list[str] = []
        self._remarks: list[str] = []
        self.scans: dict[str, BidsRun] = {}  # By the path of each recording in the dataset.

    @property
    def said(self) -> list[str]:
        """What the lab should be told."""
        return [f"Of these, {len(self._matches)} with EEG:", *self._matches, *dict.fromkeys(self._remarks)]

    def write_all(self, folder: Path, runs: Sequence[BidsRun], withheld: Sequence[BidsRun]) -> None:
        """Write the recordings of `runs`. The `withheld` runs are matched too, so that theirs go to nobody else."""
        recordings = recordings_in(folder, self._problems)
        events = {run: run.events.dropna(subset="trigger") for run in (*runs, *withheld) if run.events is not None}
        holders, doubtful = holders_of(events, recordings, self._problems)
        held = {one.path for own in holders.values() for one in own}
        unmatched = [one for one in recordings if one not in doubtful and one.path not in held]
        used = {one.path for run in withheld for one in holders[run]}
        for run in track([run for run in runs if run.scorer.step_kind.sends_triggers], "Writing recordings"):
            parts = find_run(events[run], holders[run]) if holders[run] else []
            if any(part.rests_on_presses for part in parts) and sum(len(one.aligned_events) for one in parts) < len(
                events[run]
            ):
                # A file with only the last few triggers of a run can be known only beside the rest.
                parts = find_run(events[run], [*holders[run], *unmatched])
            if parts:
                parts.sort(key=lambda part: part.aligned_events.index.min())
                used |= {part.recording.path for part in parts}
                self._write(run, events[run], parts)
            elif run in events and events[run]["trigger_s"].notna().any():
                self._problems.add("error", run.source, "No recording of this run was found.")
            else:
                self._problems.add("warning", run.source, "No recording of this run was found. It sent no triggers.")
        for recording in (one for one in recordings if one.path not in used and one not in doubtful):
            again = [run.stem for run in runs if recording.path in [one.path for one in holders[run]]]
            what = f"holds {again[0]}, which was taken from another file" if again else "matches no run"
            self._problems.add("error", recording.path, f"This recording {what}, and is not in the dataset.")

    def _write(self, run: BidsRun, events: pd.DataFrame, parts: Sequence[Found]) -> None:
        first, setup = parts[0].recording, self._setup_of(run)
        try:
            spans, as_edf = [stretch_of(part) for part in parts], None
            if len(parts) == 1 and first.path.suffix.lower() in edf.SUFFIXES:
                as_edf = edf.EdfRecording(first.path, first.hz)
                spans = [as_edf.whole_records(spans[0])]
            aligned = self._aligned(events, parts, spans)
            path, channels = write_eeg(run, aligned, as_edf, setup, self._dataset.draft)
        except NumboothError as error:
            self._problems.add("error", first.path, f"It holds {run.stem}, but was not written. {error}")
            return
        table, described = aligned.table(trials_for_bids(run), run.scorer, run.meta)
        self._dataset.write(
            {
                f"{run.folder}/eeg/{run.stem}_events.tsv": table_text(table, "\t", MISSING),
                f"{run.folder}/eeg/{run.stem}_events.json": json_text(described),
                f"sourcedata/alignment/{run.stem}_alignment.json": json_text(aligned.record()),
                f"sourcedata/alignment/{run.stem}_residuals.png": residual_plot(aligned, run.stem),
            }
        )
        self.scans[path] = run
        self._matches.append(f"{run.stem}: {', '.join(part.recording.path.name for part in parts)}")
        for trouble in aligned.troubles():
            self._problems.add("error", first.path, trouble)
        if lacking := [name for name in ("reference", "ground", "mains_hz") if not getattr(setup, name)]:
            self._remarks.append(f"Give {in_words(lacking)} under [eeg] in booth.toml, or the sidecars say n/a.")
        if unknown := channels_not_found(setup, channels):
            self._remarks.append(f"The booth file names {in_words(unknown)}, which {first.path.name} lacks.")

    def _aligned(self, events: pd.DataFrame, parts: Sequence[Found], spans: Sequence[range]) -> AlignedRun:
        """One recording that lacks the photodiode's channel is still written."""
        plain = AlignedRun.of(events, parts, None, spans)
        try:
            return AlignedRun.of(events, parts, self._channel, spans) if self._channel else plain
        except NumboothError as error:
            self._problems.add("error", parts[0].recording.path, f"Its onsets were not corrected. {error}")
            return plain

    def _setup_of(self, run: BidsRun) -> EegSetup:
        """What the booth file said when the run was made. What it left open comes from that booth's file today."""
        segment = run.meta.segments[-1] if run.meta and run.meta.segments else None
        is_this_booth = not segment or segment.booth_name in (self._booth.name, *_NAMELESS_BOOTHS)
        today = self._booth.eeg.model_dump() if is_this_booth else {}
        then = segment.booth.get("eeg", {}) if segment else {}
        values = today | {name: value for name, value in then.items() if value}
        return EegSetup(**values | {"not_eeg": today.get("not_eeg", {}) | then.get("not_eeg", {})})
