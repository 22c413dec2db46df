"""The lab's own exclusions, which `numbooth participant exclude` logs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.corrections import FILE_NAME, Standing, standing_in
from analysis.reading.discovery import data_folders
from analysis.reading.problems import Problems
from analysis.summary import Scored
from conditions.study.ids import folded, lookalikes


def standing_around(paths: Sequence[Path], runs: pd.DataFrame) -> Standing:
    # A booth's folder may be named by itself, with the log in the folder that holds them all.
    above = (folder for path in paths for folder in path.resolve().parents)
    return standing_in(dict.fromkeys([*(folder.resolve() for folder in data_folders(paths, runs)), *above]))


def standing_of(paths: Sequence[Path], tasks: Mapping[str, Scored], problems: Problems) -> Standing:
    """A log that cannot be read stops the analysis, since every group figure could depend on it."""
    if not tasks:
        return Standing()
    runs = pd.concat([scored.summary[["participant", "run_id", "file"]] for scored in tasks.values()])
    standing = standing_around(paths, runs)
    stale = runs.assign(now=runs["run_id"].map(standing.renamed)).dropna(subset="now")
    for run in stale[stale["participant"] != stale["now"]].drop_duplicates("participant").itertuples():
        message = (
            f"{run.participant} was renamed to {run.now}, and this is a copy from before, so one person is counted as "
            "two. Move the old copies out of the data."
        )
        problems.add("error", run.file, message)
    present = {folded(one) for one in runs["participant"].unique()}
    for who in sorted(standing.excluded_people.keys() - present):
        hint = f" Is it meant for {like[0]}?" if (like := lookalikes(who, runs["participant"].unique())) else ""
        problems.add("warning" if hint else "note", FILE_NAME, f"It excludes {who}, who has no run here.{hint}")
    return standing


def with_exclusions(scored: Scored, standing: Standing) -> Scored:
    if not (standing.excluded_people or standing.excluded_runs):
        return scored
    summary = scored.summary.copy()
    reasons = np.array(list(map(standing.exclusion_of, summary["participant"], summary["run_id"])), dtype=object)
    summary.loc[pd.notna(reasons), "excluded"] = 1
    return replace(scored, summary=summary, reasons=reasons)
