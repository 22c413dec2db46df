"""sourcedata/data: each run written afresh in Numbooth's own format, so that `analyze` can read the dataset."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.bids import allowed
from analysis.bids.dates import DateShift
from analysis.bids.runs import BidsRun
from analysis.output.sidecars import system_of
from analysis.output.writing import json_text, table_text
from analysis.records.location import DATA_IN_AN_EXPORT
from analysis.records.problems import Problems
from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.records.run_format.meta import Meta, Segment
from analysis.records.run_format.names import RunFiles, folder_of
from analysis.scoring.questionnaire import Questionnaire
from analysis.summary import typed_table
from conditions.errors import NumboothError
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.tables.reading import expected_headings, read_tables

SHARED_CONDITIONS_NAME = "conditions.csv"  # Stands in for the name that the lab gave its conditions file.


def source_files(run: BidsRun, dates: DateShift, problems: Problems) -> dict[str, str]:
    """Return a run's trials, events, conditions and meta.json, by their paths in the dataset."""
    paths = _source_paths(run)
    files = {paths.trials: _trials_text(run)}
    if run.events is not None:
        files[paths.events] = _events_text(run.events)
    if run.meta:
        conditions_sha256 = run.meta.conditions_sha256
        conditions_text = _conditions_text(run, run.meta, problems)
        if conditions_text:
            files[conditions_path(run)] = conditions_text
            conditions_sha256 = hashlib.sha256(conditions_text.encode("utf-8")).hexdigest()
        files[paths.meta] = json_text(_shared_meta(run, run.meta, dates, conditions_sha256))
    return {path.as_posix(): text for path, text in files.items()}


def conditions_path(run: BidsRun) -> Path:
    """Return the path in the dataset of a run's copy of its conditions file."""
    return _source_paths(run).conditions(SHARED_CONDITIONS_NAME)


def shared_list_text(path: Path, headings: Collection[str], is_questionnaire: bool) -> str:
    """Return the cells of a conditions file or a questionnaire that may leave, as CSV.

    A workbook's author and comments stay behind. `headings` are the names of the task's own columns.
    """
    known_names = expected_headings(QUESTIONNAIRE_COLUMNS) if is_questionnaire else tuple(headings)
    shared_tables = []
    for table in read_tables(path, known_names):
        columns = {name: table.texts(position) for position, name in enumerate(table.names) if name}
        if is_questionnaire:
            shared_names = [name for name in columns if name in known_names]
        else:
            shared_names = [name for name in columns if allowed.may_share_list_column(name)]
        shared_tables.append(pd.DataFrame(columns, dtype=object)[shared_names])
    return table_text(allowed.cells_without_paths(pd.concat(shared_tables)))


def _source_paths(run: BidsRun) -> RunFiles:
    folder = folder_of(DATA_IN_AN_EXPORT, run.label)
    return RunFiles(folder, run.label, session=run.session, task=run.scorer.saved_as, run=run.number)


def _trials_text(run: BidsRun) -> str:
    """Return the run's trials file, without the empty columns that scoring does not need."""
    trials = run.trials
    names = list(trials.columns)
    if not trials.empty:
        needed = [column.name for column in run.scorer.columns if column.role == "needed"]
        names = [name for name in names if name in needed or trials[name].notna().any()]
    # As in the booth's own files, a last column that is never empty shows whether a row is whole.
    if "simulated" in names:
        names.remove("simulated")
        names.append("simulated")
    return table_text(trials[names])


def _events_text(events: pd.DataFrame) -> str:
    shared_values = events["value"].where(events["event"].isin(allowed.EVENTS_WITH_A_VALUE))
    return table_text(typed_table(events.assign(value=shared_values), EVENT_COLUMNS))


def _conditions_text(run: BidsRun, meta: Meta, problems: Problems) -> str | None:
    """Return what may leave of the run's own copy of its conditions file, or None if there is none to read."""
    run_files = RunFiles.of(run.trials_file)
    if not run_files or not meta.conditions_file:
        return None
    copy_file = run_files.conditions(meta.conditions_file)
    if not copy_file.exists():
        return None
    is_questionnaire = isinstance(run.scorer, Questionnaire)
    try:
        return shared_list_text(copy_file, expected_headings(run.scorer.columns), is_questionnaire)
    except NumboothError as error:
        problems.add("warning", copy_file, f"{error} It is not in the dataset.")
        return None


def _shared_meta(run: BidsRun, meta: Meta, dates: DateShift, conditions_sha256: str | None) -> dict[str, Any]:
    copied = allowed.keep_only(meta.model_dump(mode="json"), allowed.RUN_KEYS)
    written_anew = {
        "participant": run.label,
        "run": run.number,
        "arm": run.arm,
        "started_at": dates.shifted(run.label, meta.started_at),
        "conditions_file": SHARED_CONDITIONS_NAME if meta.conditions_file else None,
        "lab_columns": [name for name in meta.lab_columns if name in run.trials.columns],
        "segments": [_shared_segment(segment, run.label, dates) for segment in meta.segments],
        "conditions_sha256": conditions_sha256,
    }
    return copied | written_anew


def _shared_segment(segment: Segment, label: str, dates: DateShift) -> dict[str, Any]:
    copied = allowed.keep_only(segment.model_dump(mode="json"), allowed.SEGMENT_KEYS)
    versions = allowed.keep_only(segment.versions, allowed.VERSION_KEYS)
    versions["system"] = system_of(segment)
    written_anew = {
        "versions": versions,
        "booth_name": "",
        "booth": allowed.keep_only(segment.booth, allowed.BOOTH_KEYS),
        "screen": allowed.keep_only(segment.screen, allowed.SCREEN_KEYS),
        "trigger_device": " and ".join(segment.trigger_kinds) or None,
        "task_files_sha256": _without_names(segment.task_files_sha256),
        "pictures": _without_names(segment.pictures),
        "sound": None if segment.sound is None else allowed.keep_only(segment.sound, allowed.SOUND_KEYS),
        "microphone": segment.microphone and allowed.keep_only(segment.microphone, allowed.SOUND_KEYS),
        "started_at": dates.shifted(label, segment.started_at),
    }
    return copied | written_anew


def _without_names(checksums: Mapping[str, str] | None) -> dict[str, str] | None:
    """Keep the checksums of some files, so that the same runs are pooled, and hide the files' names."""
    if not checksums:
        return None
    return {allowed.short_checksum(name): sha256 for name, sha256 in checksums.items()}
