"""sourcedata/data: each run written afresh in Numbooth's own format, so that `analyze` can read the dataset."""

import hashlib
from collections.abc import Collection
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
from analysis.summary import typed
from conditions.errors import NumboothError
from conditions.forms.questionnaire import COLUMNS as QUESTIONNAIRE_COLUMNS
from conditions.tables.reading import names_of, read_tables

LIST_NAME = "conditions.csv"


def source_files(run: BidsRun, dates: DateShift, problems: Problems) -> dict[str, str]:
    """Give a run's trials, events, conditions and meta.json, by their paths in the dataset."""
    named = source_names(run)
    needed = [column.name for column in run.scorer.columns if column.role == "needed"]
    filled = [name for name in run.trials if name in needed or run.trials[name].notna().any() or run.trials.empty]
    # As in the booth's own files, a last column that is never empty shows whether a row is whole.
    files = {named.trials: table_text(run.trials[sorted(filled, key=lambda name: name == "simulated")])}
    if run.events is not None:
        values = run.events["value"].where(run.events["event"].isin(allowed.EVENTS_WITH_A_VALUE))
        files[named.events] = table_text(typed(run.events.assign(value=values), EVENT_COLUMNS))
    if run.meta:
        sha256 = run.meta.conditions_sha256
        if conditions := _conditions(run, run.meta, problems):
            files[named.conditions(LIST_NAME)] = conditions
            sha256 = hashlib.sha256(conditions.encode("utf-8")).hexdigest()
        files[named.meta] = json_text(_meta(run, run.meta, dates) | {"conditions_sha256": sha256})
    return {path.as_posix(): text for path, text in files.items()}


def source_names(run: BidsRun) -> RunFiles:
    """Name a run's files under sourcedata."""
    folder = folder_of(DATA_IN_AN_EXPORT, run.label)
    return RunFiles(folder, run.label, session=run.session, task=run.scorer.saved_as, run=run.number)


def shared_list(path: Path, headings: Collection[str], is_questionnaire: bool) -> str:
    """Give the cells of a conditions file or a questionnaire as CSV. A workbook's author and comments stay behind."""
    known = names_of(QUESTIONNAIRE_COLUMNS) if is_questionnaire else tuple(headings)
    frames = []
    for table in read_tables(path, known):
        columns = {name: table.texts(at) for at, name in enumerate(table.names) if name}
        kept = [name for name in columns if (name in known if is_questionnaire else allowed.is_list_column(name))]
        frames.append(pd.DataFrame(columns, dtype=object)[kept])
    return table_text(allowed.cells_without_paths(pd.concat(frames)))


def _conditions(run: BidsRun, meta: Meta, problems: Problems) -> str | None:
    named = RunFiles.of(run.source)
    if not (named and meta.conditions_file and (copy := named.conditions(meta.conditions_file)).exists()):
        return None
    try:
        return shared_list(copy, names_of(run.scorer.columns), is_questionnaire=isinstance(run.scorer, Questionnaire))
    except NumboothError as error:
        problems.add("warning", copy, f"{error} It is not in the dataset.")
        return None


def _meta(run: BidsRun, meta: Meta, dates: DateShift) -> dict[str, Any]:
    return allowed.only(meta.model_dump(mode="json"), allowed.RUN) | {
        "participant": run.label,
        "run": run.number,
        "arm": run.arm,
        "started_at": dates.shifted(run.label, meta.started_at),
        "conditions_file": meta.conditions_file and LIST_NAME,
        "lab_columns": [name for name in meta.lab_columns if name in run.trials],
        "segments": [_segment(one) | {"started_at": dates.shifted(run.label, one.started_at)} for one in meta.segments],
    }


def _segment(segment: Segment) -> dict[str, Any]:
    # The checksums of a task's files are kept, so that the same runs are pooled. Their names are not.
    task_files = {_checksum(name): sha256 for name, sha256 in (segment.task_files_sha256 or {}).items()}
    return allowed.only(segment.model_dump(mode="json"), allowed.SEGMENT) | {
        "versions": allowed.only(segment.versions, allowed.VERSIONS) | {"system": system_of(segment)},
        "booth_name": "",
        "booth": allowed.only(segment.booth, allowed.BOOTH),
        "screen": allowed.only(segment.screen, allowed.SCREEN),
        "trigger_device": " and ".join(segment.trigger_kinds) or None,
        "task_files_sha256": task_files or None,
        "sound": segment.sound and allowed.only(segment.sound, allowed.SOUND),
    }


def _checksum(name: str) -> str:
    return hashlib.sha256(name.encode("utf-8")).hexdigest()[:8]
