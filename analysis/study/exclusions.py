"""The lab's own exclusions, which `numbooth participant exclude` logs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.corrections import Standing, standing_in
from analysis.reading.discovery import data_folders
from analysis.summary import Scored


def standing_of(paths: Sequence[Path], tasks: Mapping[str, Scored]) -> Standing:
    """A log that cannot be read stops the analysis, since every group figure could depend on it."""
    if not tasks:
        return Standing()
    runs = pd.concat([scored.summary[["participant", "file"]] for scored in tasks.values()])
    return standing_in(data_folders(paths, runs))


def with_exclusions(scored: Scored, standing: Standing) -> Scored:
    if not (standing.excluded_people or standing.excluded_runs):
        return scored
    summary = scored.summary.copy()
    reasons = np.array(list(map(standing.exclusion_of, summary["participant"], summary["run_id"])), dtype=object)
    summary.loc[pd.notna(reasons), "excluded"] = 1
    return replace(scored, summary=summary, reasons=reasons)
