"""What the BIDS export and `align` share: a run's other files, and JSON sidecars for event tables."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.files import Event, Meta, RunFiles, read_meta
from analysis.reading.any_table import whole_rows
from analysis.reading.problems import Problems
from analysis.scorer import Scorer
from conditions.columns import Column, columns_of
from conditions.errors import NumboothError
from conditions.tables.cells import convert
from conditions.tables.decoding import read_bytes

MISSING = "n/a"


def meta_beside(path: Path, run_id: object = None) -> Meta | None:
    """The meta.json of the run that a file is named after, where there is one."""
    files = RunFiles.of(path)
    meta = read_meta(files.meta) if files and files.meta.exists() else None
    return meta if meta and run_id in (None, meta.run_id) else None


def read_events(path: Path, problems: Problems) -> pd.DataFrame:
    columns = columns_of(Event)
    table = whole_rows(path, read_bytes(path), problems, [column.name for column in columns])
    if missing := [column.name for column in columns if column.role == "needed" and column.name not in table.header]:
        raise NumboothError(f"{path} is not a Numbooth events file: it lacks {', '.join(missing)}.")
    values, faults = convert(table, columns)
    if faults:
        raise NumboothError(f"{path} cannot be used. {faults[0].message}")
    frame = pd.DataFrame(values).reindex(columns=[column.name for column in columns])
    return frame.astype({one.name: object if one.kind is str else float for one in columns}).fillna({"segment": 1})


def sidecar(
    scorer: Scorer | None, meta: Meta | None, names: Iterable[str], own: Mapping[str, Column]
) -> dict[str, Any]:
    """A description of every named column: `own` ones first, the rest from the task's declaration."""
    declared = {column.name: column for column in (scorer.columns if scorer else ())}
    described: dict[str, Any] = {"TaskName": scorer.name} if scorer else {}
    if meta and meta.segments:
        versions, booth = meta.segments[0].versions, meta.segments[0].booth
        described["StimulusPresentation"] = {
            "OperatingSystem": versions["system"],
            "SoftwareName": "PsychoPy",
            "SoftwareVersion": versions["psychopy"],
            "Code": f"Numbooth {versions['numbooth']}"
            + (", simulated with a model participant" if meta.simulated else ""),
            "ScreenRefreshRate": meta.segments[0].refresh_hz,
            **({"ScreenDistance": booth["distance_cm"] / 100} if booth.get("distance_cm") else {}),
        }
    else:
        described["StimulusPresentation"] = {"SoftwareName": MISSING}
    for name in names:
        column = own.get(name) or declared.get(name) or declared[name.removeprefix("trial_")]
        unit = "s" if name in ("onset", "duration", "response_time") else column.unit
        described[name] = {"Description": column.about, **({"Units": unit} if unit else {})}
        if column.levels:
            described[name]["Levels"] = {level: level for level in column.levels}
    return described
