"""One run's behavioural table in a BIDS dataset."""

import numpy as np
import pandas as pd

from analysis.bids.runs import BidsRun
from analysis.output.sidecars import MISSING, sidecar, without_reserved_names
from analysis.output.writing import json_text, table_text
from analysis.records.run_format.meta import Meta, moment_of
from conditions.columns import Column

_LEADING = {
    "onset": Column("onset", float, "The flip that opened the response window, from the start of the run."),
    "duration": Column("duration", float, "How long that screen was up."),
    "response_time": Column("response_time", float, "From the onset to the first press."),
}
_IN_THE_NAME = ["participant", "session", "run", "task"]


def trials_for_bids(run: BidsRun) -> pd.DataFrame:
    """Give a run's rows without what its file's name says, and with a mark if the lab excluded it."""
    trials = without_reserved_names(run.trials.drop(columns=_IN_THE_NAME))
    return trials.assign(excluded_by_lab=1) if run.is_excluded else trials


def behaviour_files(run: BidsRun) -> dict[str, str]:
    """Give a run's table and its sidecar, by their paths in the dataset. The table comes first."""
    trials = trials_for_bids(run)
    leading = {
        "onset": _onsets(trials, run.meta),
        "duration": _durations(trials, run.events),
        "response_time": trials["rt_ms"] / 1000,
    }
    table, suffix = pd.concat([pd.DataFrame(leading), trials.dropna(axis=1, how="all")], axis=1), "events"
    if table["onset"].isna().any():
        table, suffix = table.drop(columns=["onset", "duration"]), "beh"
    stem = f"{run.folder}/beh/{run.stem}_{suffix}"
    return {
        f"{stem}.tsv": table_text(table, "\t", MISSING),
        f"{stem}.json": json_text(sidecar(run.scorer, run.meta, table.columns, _LEADING)),
    }


def _onsets(trials: pd.DataFrame, meta: Meta | None) -> pd.Series:
    """Segments laid on one time line, by their start times or failing that end to end."""
    segments, onsets = trials["segment"].fillna(1), trials["onset_s"].copy()
    starts = {one.segment: moment_of(one.started_at) for one in meta.segments} if meta else {}
    end_s = 0.0
    for segment in sorted(segments.unique()):
        rows = (segments == segment).to_numpy(dtype=bool)
        elapsed_s = (starts[segment] - starts[1]).total_seconds() if segment in starts else 0
        onsets[rows] += max(end_s, elapsed_s)
        end_s = max(end_s, onsets[rows].max())
    return onsets


def _durations(trials: pd.DataFrame, events: pd.DataFrame | None) -> list[float]:
    if events is None:
        return [np.nan] * len(trials)
    events = events.dropna(subset="duration_s")
    lasted = dict(
        zip(zip(events["segment"], events["onset_s"].round(4), strict=True), events["duration_s"], strict=True)
    )
    return [lasted.get(key, np.nan) for key in zip(trials["segment"], trials["onset_s"].round(4), strict=True)]
