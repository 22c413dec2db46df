"""One run's behavioural table in a BIDS dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.bids.runs import BidsRun
from analysis.output.sidecars import MISSING, sidecar, without_reserved_names
from analysis.output.writing import json_text, table_text
from analysis.records.run_format.meta import Meta, moment_of
from conditions.columns import Column

_BIDS_COLUMNS = {
    "onset": Column("onset", float, "The flip that opened the response window, from the start of the run."),
    "duration": Column("duration", float, "How long that screen was up."),
    "response_time": Column("response_time", float, "From the onset to the first press."),
}
_COLUMNS_IN_THE_FILE_NAME = ["participant", "session", "run", "task"]
_ONSET_DECIMALS = 4  # A trial and an event are of the same screen if their onsets in seconds agree this far.


@dataclass(frozen=True)
class BehaviourFiles:
    """Holds a run's behavioural table and its sidecar."""

    table_path: str
    texts: dict[str, str]  # Of both files, by their paths in the dataset.


def trials_for_bids(run: BidsRun) -> pd.DataFrame:
    """Return a run's trials without what the file's name says, and with a mark if the lab excluded the run."""
    trials = without_reserved_names(run.trials.drop(columns=_COLUMNS_IN_THE_FILE_NAME))
    if run.is_excluded:
        return trials.assign(excluded_by_lab=1)
    return trials


def behaviour_files(run: BidsRun) -> BehaviourFiles:
    """Return a run's trials as a BIDS events table, or as a beh table if some trial has no onset."""
    trials = trials_for_bids(run)
    bids_columns = pd.DataFrame(
        {
            "onset": _onsets_s(trials, run.meta),
            "duration": _durations_s(trials, run.events),
            "response_time": trials["rt_ms"] / 1000,
        }
    )
    table = pd.concat([bids_columns, trials.dropna(axis=1, how="all")], axis=1)
    suffix = "events"
    if table["onset"].isna().any():
        table = table.drop(columns=["onset", "duration"])
        suffix = "beh"
    stem = f"{run.folder}/beh/{run.stem}_{suffix}"
    table_path = f"{stem}.tsv"
    texts = {
        table_path: table_text(table, "\t", MISSING),
        f"{stem}.json": json_text(sidecar(run.scorer, run.meta, table.columns, _BIDS_COLUMNS)),
    }
    return BehaviourFiles(table_path, texts)


def _onsets_s(trials: pd.DataFrame, meta: Meta | None) -> pd.Series:
    """Return each trial's onset from the start of the run.

    Each segment has a clock of its own. Segments are laid on one time line by their start times, or else end to end.
    """
    segment_numbers = trials["segment"].fillna(1)
    started_at = {segment.segment: moment_of(segment.started_at) for segment in meta.segments} if meta else {}
    onsets_s = trials["onset_s"].copy()
    latest_onset_s = 0.0
    for number in sorted(segment_numbers.unique()):
        is_in_segment = (segment_numbers == number).to_numpy(dtype=bool)
        since_run_began_s = (started_at[number] - started_at[1]).total_seconds() if number in started_at else 0
        onsets_s[is_in_segment] += max(latest_onset_s, since_run_began_s)
        latest_onset_s = max(latest_onset_s, onsets_s[is_in_segment].max())
    return onsets_s


def _durations_s(trials: pd.DataFrame, events: pd.DataFrame | None) -> list[float]:
    """Return how long the screen at each trial's onset was up, or NaN where the events do not say."""
    if events is None:
        return [np.nan] * len(trials)
    screens = events.dropna(subset="duration_s")
    duration_by_onset = dict(zip(_segments_and_onsets(screens), screens["duration_s"], strict=True))
    return [duration_by_onset.get(onset, np.nan) for onset in _segments_and_onsets(trials)]


def _segments_and_onsets(table: pd.DataFrame) -> list[tuple[float, float]]:
    return list(zip(table["segment"], table["onset_s"].round(_ONSET_DECIMALS), strict=True))
