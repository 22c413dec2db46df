"""The files that `align` and `bids --eeg` both write for an aligned run: its events, and the record of the fit."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.code_meanings import describe_code
from analysis.output.sidecars import MISSING, sidecar
from analysis.output.writing import json_text, table_text
from analysis.records.run_format.events import TRIGGER_STATUSES
from analysis.records.run_format.meta import Meta
from analysis.scorer import Scorer
from analysis.summary import typed_table
from conditions.columns import Column

COLUMNS = (
    Column("onset", float, "When it happened, from the recording's first sample."),
    Column("duration", float, "How long the screen was up; 0 for a press."),
    Column("sample", int, "The recorded trigger's sample, from 0; from the fit if it was deferred or missing."),
    Column("value", int, "The trigger code, as it was sent."),
    Column("trial_type", str, "The code's name in the task's table."),
    Column("event", str, "stimulus, response, or a plain name for another screen or press."),
    Column("recorded", bool, "1 if the recording has this trigger."),
    Column("trigger_status", str, "Whether the code went out on time.", levels=TRIGGER_STATUSES),
    Column("segment", int, "1, then one more after each resume."),
    Column("trial", int, "Trial number, from 1 through the whole run."),
)
COLUMNS_FOR_SEVERAL_FILES = (
    Column("recording", str, "The file that holds it. Onsets and samples count through the files, joined end to end."),
    Column("recording_sample", int, "The sample within that file, from 0."),
)
PHOTODIODE_COLUMNS = (
    Column("display_lag_ms", float, "From the onset to the light that the photodiode saw."),
    Column("corrected_onset", float, "A screen's onset plus its lag, or else the median lag. A press's is unchanged."),
    Column("corrected_sample", int, "The sample at the corrected onset."),
)


def events_files(
    run: AlignedRun, stem: str, trials: pd.DataFrame | None, scorer: Scorer | None, meta: Meta | None
) -> dict[str, str]:
    """Return a BIDS events table and its sidecar, by file name. Both names begin with `stem`.

    Each event has the columns of its trial, if `trials` are given.
    """
    columns = list(COLUMNS)
    if len(run.parts) > 1 and not run.is_cut:
        columns += COLUMNS_FOR_SEVERAL_FILES
    if run.lag:
        columns += PHOTODIODE_COLUMNS

    table = typed_table(_with_bids_columns(run.aligned_events, meta), columns)
    if trials is not None:
        table = _join_trials(table, trials)
    descriptions = sidecar(scorer, meta, table.columns, {column.name: column for column in columns})
    _add_code_meanings(descriptions, table)
    return {
        f"{stem}_events.tsv": table_text(table, "\t", MISSING),
        f"{stem}_events.json": json_text(descriptions),
    }


def _with_bids_columns(events: pd.DataFrame, meta: Meta | None) -> pd.DataFrame:
    code_names = {code: name for name, code in meta.trigger_codes.items()} if meta else {}
    return events.assign(
        duration=events["duration_s"].fillna(0),
        value=events["trigger"],
        trial_type=events["trigger"].map(code_names).fillna(events["event"]),
    )


def _join_trials(events: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    # A trial that a break interrupted has events in one segment and its row in the next, and they stay apart.
    keys = ["segment", "trial"]
    trials = trials.dropna(axis=1, how="all").dropna(subset="trial")
    # A task's column may have a name that BIDS reserves, such as `value`.
    new_names = {name: f"trial_{name}" for name in trials.columns if name in events.columns and name not in keys}
    return events.merge(trials.rename(columns=new_names), how="left", on=keys)


def _add_code_meanings(descriptions: dict[str, Any], table: pd.DataFrame) -> None:
    """Say in the sidecar what each code in the table marks, under its number and under its name."""
    meanings_by_value = {}
    meanings_by_name = {}
    codes = table.drop_duplicates(["value", "trial_type"]).sort_values("value")
    for value, name, event in zip(codes["value"], codes["trial_type"], codes["event"], strict=True):
        meaning = describe_code(name, event)
        meanings_by_value[str(value)] = meaning
        meanings_by_name[name] = meaning
    descriptions["value"]["Levels"] = meanings_by_value
    descriptions["trial_type"]["Levels"] = meanings_by_name


def alignment_json(run: AlignedRun) -> str:
    """Return the text of alignment.json, which says how well the run fitted its recordings."""
    record: dict[str, Any] = {}
    if run.is_cut:
        # This file is shared, and the name of a recording can hold a participant's name or a date.
        record["cut_from_the_recordings"] = [
            {"first_sample": samples.start, "samples": len(samples)} for samples in run.sample_ranges
        ]
    else:
        names = [part.recording.path.name for part in run.parts]
        record["recording"] = names[0]
        record["recordings"] = names
    record |= {
        "sampling_hz": run.hz,
        "simulated": run.is_simulated,
        "segments": [asdict(stretch.fit) for stretch in run.stretches],
        "faults": [asdict(fault) for fault in run.faults],
        "photodiode": asdict(run.lag) if run.lag else None,
        "not_in_recording": run.unaligned_count,
        "missing": _missing_triggers(run),
        "extra": [asdict(pulse) for pulse in run.extra_pulses],
    }
    return json_text(record)


def _missing_triggers(run: AlignedRun) -> list[dict[str, Any]]:
    """Return the onset, code and trial of each missing trigger. JSON has no NaN, so an empty cell is None."""
    columns = [column for column in COLUMNS if column.name in ("onset", "value", "trial")]
    missing = typed_table(run.missing_events.assign(value=run.missing_events["trigger"]), columns)
    return list(missing.astype(object).where(missing.notna(), None).to_dict("records"))
