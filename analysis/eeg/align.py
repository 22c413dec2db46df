"""`numbooth align`: a run's events on an EEG recording's clock."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.eeg.aligned_files import alignment_json, events_files
from analysis.eeg.aligned_run import AlignedRun, align_run
from analysis.eeg.locating import RunPart, find_run
from analysis.eeg.recording import Recording, read_recording
from analysis.eeg.residuals import residual_plot
from analysis.output.sidecars import without_reserved_names
from analysis.output.writing import write_files
from analysis.reading.discovery import TABLE_SUFFIXES
from analysis.reading.events import read_events
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta, meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.summary import typed_table
from conditions.errors import NumboothError


def align_recording(
    recording_files: Sequence[Path],
    events_file: Path,
    out: Path,
    study_folder: Path | None = None,
    channel: str | None = None,
) -> tuple[list[str], bool]:
    """Write a run's aligned events into the folder `out`, with a record and a plot of the fit.

    `channel` names the photodiode's channel. Return the lines to print, and whether all was well.
    """
    problems = Problems()
    meta = meta_beside(events_file)
    events = read_events(events_file, problems).dropna(subset="trigger")
    recordings, read_errors = _read_recordings(recording_files)
    parts = find_run(events, recordings)
    if not parts:
        mismatches = [_describe_mismatch(recording, len(events), events_file) for recording in recordings]
        raise NumboothError(" ".join(mismatches + read_errors))
    run = align_run(events, parts, channel)

    run_files = RunFiles.of(events_file)
    stem = run_files.stem if run_files else events_file.stem.removesuffix("_events")
    task_data = _read_trials_beside(events_file, study_folder, problems)
    texts = _text_files(run, stem, task_data, meta)
    _refuse_to_overwrite(out, texts)
    write_files(out, {**texts, f"{stem}_residuals.png": residual_plot(run, stem)})

    troubles = run.troubles() + read_errors + _describe_unused(recordings, parts)
    troubles += [problem.message for problem in problems.errors]
    lines = _describe_alignment(run) + troubles
    if not meta:
        lines.append("The run's meta.json is not beside the events, so trial_type has no condition names.")
    table_file = out / f"{stem}_events.tsv"
    lines.append(f"Wrote {table_file}, with a plot of the residuals beside it.")
    return lines, not troubles


def _read_recordings(paths: Sequence[Path]) -> tuple[list[Recording], list[str]]:
    """Return the recordings that can be read, and a message for each that cannot."""
    recordings = []
    errors = []
    for path in paths:
        try:
            recordings.append(read_recording(path))
        except NumboothError as error:
            errors.append(str(error))
    return recordings, errors


def _read_trials_beside(events_file: Path, study_folder: Path | None, problems: Problems) -> TaskData | None:
    """Read the trials of the run that an events file belongs to. They may have been saved again in another format."""
    run_files = RunFiles.of(events_file)
    candidates = [run_files.trials.with_suffix(suffix) for suffix in TABLE_SUFFIXES] if run_files else []
    existing = [path for path in candidates if path.exists()]
    if not existing:
        problems.add("error", events_file, "The run's trials file is not beside it, so the table has no trial columns.")
        return None
    tasks = list(read_trials([existing[0]], usable_scorers(study_folder, problems), problems).values())
    return tasks[0] if tasks else None


def _text_files(run: AlignedRun, stem: str, task_data: TaskData | None, meta: Meta | None) -> dict[str, str]:
    trials = None
    scorer = None
    if task_data:
        trials = without_reserved_names(typed_table(task_data.with_lab_names(), task_data.columns))
        scorer = task_data.scorer
    files = events_files(run, stem, trials, scorer, meta)
    files[f"{stem}_alignment.json"] = alignment_json(run)
    return files


def _refuse_to_overwrite(out: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        path = out / name
        if path.exists() and path.read_bytes() != text.encode("utf-8"):
            raise NumboothError(f"{path} exists with other content, and nothing is overwritten. Choose another --out.")


def _describe_mismatch(recording: Recording, sent_count: int, events_file: Path) -> str:
    message = (
        f"{recording.path.name} is not a recording of this run: its {recording.trigger_count} triggers match the "
        f"{sent_count} in {events_file.name} in neither codes nor timing. {recording.describe_markers()}"
    )
    return message.strip()


def _describe_unused(recordings: Sequence[Recording], parts: Sequence[RunPart]) -> list[str]:
    used = [part.recording for part in parts]
    unused = [recording for recording in recordings if recording not in used]
    return [f"{recording.path.name} holds no further part of this run, and was not used." for recording in unused]


def _describe_alignment(run: AlignedRun) -> list[str]:
    """Return the lines that say how well the run fitted its recordings."""
    has_several_files = len(run.parts) > 1
    lines = []
    if run.is_simulated:
        lines.append("These are simulated data.")
    for part in run.parts:
        lines += _describe_fits(part, name_the_file=has_several_files)
    lines.append(
        f"Missing: {len(run.missing_events)}, placed by timing. Extra: {len(run.extra_pulses)}. Left out, as not in "
        f"the recording: {run.unaligned_count}."
    )
    if not any(part.rests_on_presses for part in run.parts):
        lines.append(
            "Few presses were matched, so the triggers may fit someone else's run too. Check whose recording it is."
        )
    if has_several_files:
        names = ", then ".join(part.recording.path.name for part in run.parts)
        lines.append(f"Onsets and samples count through {names}. Join the files in that order.")
    if run.lag:
        lag = run.lag
        lines.append(
            f"Display lag, from {lag.measured} stimuli: median {lag.median_ms:.1f} ms; jitter SD {lag.sd_ms:.2f} ms; "
            f"from {lag.min_ms:.1f} to {lag.max_ms:.1f} ms. See corrected_onset; rt_ms is left as it was."
        )
    return lines


def _describe_fits(part: RunPart, name_the_file: bool) -> list[str]:
    in_file = f" in {part.recording.path.name}" if name_the_file else ""
    fits = [stretch.fit for stretch in part.stretches]
    lines = []
    for fit in fits:
        lines.append(
            f"Segment {fit.segment}{in_file}: matched {fit.matched} of {fit.sent} triggers; clock drift "
            f"{fit.drift_ppm:+.1f} ppm; jitter SD {fit.jitter_sd_ms:.2f} ms, at most {fit.jitter_max_ms:.2f} ms."
        )
    segments = {fit.segment for fit in fits}
    if len(fits) > len(segments):
        lines.append("The recording has a gap, as when it is paused, so each stretch was fitted by itself.")
    return lines
