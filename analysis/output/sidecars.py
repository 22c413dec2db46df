"""JSON sidecars for event tables, which the BIDS export and `align` both write."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.records.run_format.meta import Meta, Segment
from analysis.records.run_format.versions import lab_column
from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.tables.table import unused_name

MISSING = "n/a"
_RESERVED = ("stim_file", "description", "ch_names", "hed_string")  # BIDS or MNE gives these a meaning of its own.
EXCLUDED = Column("excluded_by_lab", bool, "1 if the lab excluded the run, or all of this person's.")


def system_of(segment: Segment) -> str:
    """Give the operating system without its build, which can name a computer."""
    return segment.versions.get("system", MISSING).split("-")[0]


def without_reserved_names(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.rename(columns={name: unused_name(f"lab_{name}", trials.columns) for name in _RESERVED})


def sidecar(
    scorer: Scorer | None, meta: Meta | None, names: Iterable[str], own: Mapping[str, Column]
) -> dict[str, Any]:
    """A description of every named column: `own` ones first, the rest from the task's declaration."""
    declared = {column.name: column for column in (EXCLUDED, *(scorer.columns if scorer else ()))}
    described: dict[str, Any] = {"TaskName": scorer.name} if scorer else {}
    if meta and meta.segments:
        versions, booth = meta.segments[0].versions, meta.segments[0].booth
        described["StimulusPresentation"] = {
            "OperatingSystem": system_of(meta.segments[0]),
            "SoftwareName": "PsychoPy",
            "SoftwareVersion": versions["psychopy"],
            "Code": f"pkg:generic/numbooth@{versions['numbooth']}",  # It must be a URI, so this is a package URL.
            **({"Note": "Simulated with a model participant."} if meta.simulated else {}),
            "ScreenRefreshRate": meta.segments[0].refresh_hz,
            **({"ScreenDistance": booth["distance_cm"] / 100} if booth.get("distance_cm") else {}),
        }
    else:
        described["StimulusPresentation"] = {"SoftwareName": MISSING}
    for name in names:
        column = own.get(name) or declared.get(name) or declared.get(name.removeprefix("trial_")) or lab_column(name)
        unit = "s" if name in ("onset", "duration", "response_time") else column.unit
        described[name] = {"Description": column.about, **({"Units": unit} if unit else {})}
        if column.levels:
            described[name]["Levels"] = {level: level for level in column.levels}
    return described
