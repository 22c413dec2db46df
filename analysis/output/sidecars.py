"""JSON sidecars for event tables, which the BIDS export and `align` both write."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.records.run_format.meta import Meta, Segment
from analysis.records.run_format.versions import lab_column
from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.tables.table import unused_name

MISSING = "n/a"  # How BIDS writes an empty cell.
EXCLUDED = Column("excluded_by_lab", bool, "1 if the lab excluded the run, or all of this person's.")
_RESERVED = ("stim_file", "description", "ch_names", "hed_string")  # BIDS or MNE gives these a meaning of its own.
_IN_SECONDS = ("onset", "duration", "response_time")  # BIDS fixes these names, so they do not end in their unit.


def system_of(segment: Segment) -> str:
    """Return the operating system without its build, which can name a computer."""
    return segment.versions.get("system", MISSING).split("-")[0]


def without_reserved_names(trials: pd.DataFrame) -> pd.DataFrame:
    """Rename each column whose name BIDS or MNE reserves, to lab_<name>."""
    return trials.rename(columns={name: unused_name(f"lab_{name}", trials.columns) for name in _RESERVED})


def sidecar(
    scorer: Scorer | None, meta: Meta | None, names: Iterable[str], added_columns: Mapping[str, Column]
) -> dict[str, Any]:
    """Describe an event table: how its run was presented, and each of the named columns.

    A column is looked up in `added_columns` first, and then among the task's. Any other is a lab's carried column.
    """
    content: dict[str, Any] = {}
    task_columns = {EXCLUDED.name: EXCLUDED}
    if scorer:
        content["TaskName"] = scorer.name
        task_columns |= {column.name: column for column in scorer.columns}
    content["StimulusPresentation"] = _describe_presentation(meta)
    for name in names:
        column = (
            added_columns.get(name)
            or task_columns.get(name)
            or task_columns.get(name.removeprefix("trial_"))
            or lab_column(name)
        )
        content[name] = _describe_column(name, column)
    return content


def _describe_presentation(meta: Meta | None) -> dict[str, Any]:
    if not meta or not meta.segments:
        return {"SoftwareName": MISSING}
    segment = meta.segments[0]
    description: dict[str, Any] = {
        "OperatingSystem": system_of(segment),
        "SoftwareName": "PsychoPy",
        "SoftwareVersion": segment.versions["psychopy"],
        "Code": f"pkg:generic/numbooth@{segment.versions['numbooth']}",  # It must be a URI, so this is a package URL.
    }
    if meta.simulated:
        description["Note"] = "Simulated. No person took part."
    description["ScreenRefreshRate"] = segment.refresh_hz
    if segment.booth.get("distance_cm"):
        description["ScreenDistance"] = segment.booth["distance_cm"] / 100  # In metres.
    return description


def _describe_column(name: str, column: Column) -> dict[str, Any]:
    description: dict[str, Any] = {"Description": column.about}
    unit = "s" if name in _IN_SECONDS else column.unit
    if unit:
        description["Units"] = unit
    if column.levels:
        description["Levels"] = {level: level for level in column.levels}
    return description
