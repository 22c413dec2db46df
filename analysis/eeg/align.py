"""`numbooth align`: a run's events on an EEG recording's clock."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.locating import find_run
from analysis.eeg.recording import Recording, read_recording
from analysis.eeg.residuals import residual_plot
from analysis.output.sidecars import MISSING, without_reserved_names
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading.discovery import TABLE_SUFFIXES
from analysis.reading.events import read_events
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.records.run_format.meta import meta_beside
from analysis.records.run_format.names import RunFiles
from analysis.summary import typed
from conditions.errors import NumboothError


def align_recording(
    recording_files: Sequence[Path],
    events_file: Path,
    out: Path,
    study_folder: Path | None = None,
    channel: str | None = None,
) -> tuple[list[str], bool]:
    """Write the table. Returns the report's lines, and whether all was well. `channel` is the photodiode's."""
    problems, meta, named = Problems(), meta_beside(events_file), RunFiles.of(events_file)
    events = read_events(events_file, problems).dropna(subset="trigger")
    recordings, unusable = _recordings(recording_files)
    parts = find_run(events, recordings)
    if not parts:
        raise NumboothError(
            " ".join([*(_not_this_run(one, len(events), events_file) for one in recordings), *unusable])
        )
    used = [part.recording for part in parts]
    unusable += [
        f"{one.path.name} holds no further part of this run, and was not used." for one in recordings if one not in used
    ]
    run, data = AlignedRun.of(events, parts, channel), _trials_beside(events_file, study_folder, problems)
    trials = without_reserved_names(typed(data.with_lab_names(), data.columns)) if data else None
    table, described = run.table(trials, data.scorer if data else None, meta)

    stem = named.stem if named else events_file.stem.removesuffix("_events")
    files = {
        f"{stem}_events.tsv": table_text(table, "\t", MISSING),
        f"{stem}_events.json": json_text(described),
        f"{stem}_alignment.json": json_text(run.record()),
    }
    for name, content in files.items():
        if (out / name).exists() and (out / name).read_bytes() != content.encode("utf-8"):
            raise NumboothError(
                f"{out / name} exists with other content, and nothing is overwritten. Choose another --out."
            )
    write_files(out, {**files, f"{stem}_residuals.png": residual_plot(run, stem)})

    troubles = [*run.troubles(), *unusable, *(problem.message for problem in problems.errors)]
    lines = [*_figures(run), *troubles]
    if not meta:
        lines.append("The run's meta.json is not beside the events, so trial_type has no condition names.")
    return [*lines, f"Wrote {out / f'{stem}_events.tsv'}, with a plot of the residuals beside it."], not troubles


def _recordings(paths: Sequence[Path]) -> tuple[list[Recording], list[str]]:
    """Those that can be read, and what is wrong with the others."""
    recordings, unusable = [], []
    for path in paths:
        try:
            recordings.append(read_recording(path))
        except NumboothError as error:
            unusable.append(str(error))
    return recordings, unusable


def _not_this_run(recording: Recording, sent: int, events_file: Path) -> str:
    count = max(len(reading.codes.values) for reading in recording.readings)
    return (
        f"{recording.path.name} is not a recording of this run: its {count} triggers match the {sent} in "
        f"{events_file.name} in neither codes nor timing. {recording.contents}"
    ).strip()


def _trials_beside(events_file: Path, study_folder: Path | None, problems: Problems) -> TaskData | None:
    named = RunFiles.of(events_file)
    beside = [path for suffix in TABLE_SUFFIXES if named and (path := named.trials.with_suffix(suffix)).exists()]
    if not beside:
        problems.add("error", events_file, "The run's trials file is not beside it, so the table has no trial columns.")
        return None
    return next(iter(read_trials(beside[:1], usable_scorers(study_folder, problems), problems).values()), None)


def _figures(run: AlignedRun) -> Iterator[str]:
    if run.aligned_events["simulated"].any():
        yield "These are simulated data."
    for part in run.parts:
        where = f" in {part.recording.path.name}" if len(run.parts) > 1 else ""
        for fit, _ in part.stretches:
            yield (
                f"Segment {fit.segment}{where}: matched {fit.matched} of {fit.sent} triggers; clock drift "
                f"{fit.drift_ppm:+.1f} ppm; jitter SD {fit.jitter_sd_ms:.2f} ms, at most {fit.jitter_max_ms:.2f} ms."
            )
        if len(part.stretches) > len({fit.segment for fit, _ in part.stretches}):
            yield "The recording has a gap, as when it is paused, so each stretch was fitted by itself."
    yield (
        f"Missing: {len(run.missing)}, placed by the fit. Extra: {len(run.extra)}. Left out, as not in the recording: "
        f"{run.left_out}."
    )
    if not any(part.rests_on_presses for part in run.parts):
        yield "Few presses were matched, so the triggers may fit someone else's run too. Check whose recording it is."
    if len(run.parts) > 1:
        names = ", then ".join(part.recording.path.name for part in run.parts)
        yield f"Onsets and samples count through {names}. Join the files in that order."
    if lag := run.lag:
        yield (
            f"Display lag, from {lag.measured} stimuli: median {lag.median_ms:.1f} ms; jitter SD {lag.sd_ms:.2f} ms; "
            f"from {lag.min_ms:.1f} to {lag.max_ms:.1f} ms. See corrected_onset; rt_ms is left as it was."
        )
