"""Runs that ended properly with no trial at all, as a lab's own baseline may. Their meta.json describes them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.identity import NUMBER_WHERE_EMPTY, RUN_COLUMNS
from analysis.records.run_format.meta import Meta, meta_beside
from analysis.scorer import Scorer
from conditions.errors import NumboothError


def meta_of_empty_run(trials_file: Path) -> Meta | None:
    """Return the meta.json of a trials file with no rows, if the run was meant to have none."""
    try:
        meta = meta_beside(trials_file)
    except NumboothError:
        return None
    if meta and meta.status == "complete" and meta.trials_saved == 0:
        return meta
    return None


def table_of_empty_runs(meta_by_file: Mapping[Path, Meta]) -> pd.DataFrame:
    """Make these runs' rows for `TaskData.runs`. A run that is in two files comes once."""
    rows = [meta.model_dump(include=set(RUN_COLUMNS)) | {"file": str(path)} for path, meta in meta_by_file.items()]
    runs = pd.DataFrame(rows, columns=[*RUN_COLUMNS, "file"], dtype=object).drop_duplicates("run_id")
    runs = runs.where(runs.notna(), np.nan)  # As for other runs, an empty cell is NaN and not None.
    return runs.astype(dict.fromkeys(NUMBER_WHERE_EMPTY, float))


def empty_trials_table(scorer: Scorer) -> pd.DataFrame:
    """Make a table of trials that has a task's columns, and no rows."""
    dtypes: dict[str, type] = {column.name: object if column.kind is str else float for column in scorer.columns}
    dtypes |= dict.fromkeys(("run_index", "_source", "_row", "_state"), int)
    return pd.DataFrame(columns=list(dtypes)).astype(dtypes)
