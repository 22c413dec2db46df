"""Runs that ended properly with no trial at all, as a lab's own baseline may. Their meta.json describes them."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.identity import RUN_COLUMNS, WHERE_EMPTY
from analysis.records.run_format.meta import Meta, meta_beside
from analysis.scorer import Scorer
from conditions.errors import NumboothError


def finished_without_trials(trials_file: Path) -> Meta | None:
    """Give the meta.json of a trials file with no rows, if the run was meant to have none."""
    with contextlib.suppress(NumboothError):
        if (meta := meta_beside(trials_file)) and meta.status == "complete" and meta.trials_saved == 0:
            return meta
    return None


def table_of_runs(metas: Mapping[Path, Meta]) -> pd.DataFrame:
    """Make these runs' rows for `TaskData.runs`. A run that is in two files comes once."""
    rows = [meta.model_dump(include=set(RUN_COLUMNS)) | {"file": str(path)} for path, meta in metas.items()]
    runs = pd.DataFrame(rows, columns=[*RUN_COLUMNS, "file"], dtype=object).drop_duplicates("run_id")
    return runs.where(runs.notna(), np.nan).astype(dict.fromkeys(WHERE_EMPTY, float))


def no_trials(scorer: Scorer) -> pd.DataFrame:
    """Make a table of trials that has a task's columns, and no rows."""
    kinds: dict[str, type] = {column.name: object if column.kind is str else float for column in scorer.columns}
    kinds |= dict.fromkeys(("run_index", "_source", "_row", "_state"), int)
    return pd.DataFrame(columns=list(kinds)).astype(kinds)
