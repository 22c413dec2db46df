"""Warnings about trials that can be scored, but look wrong.

In each function, `files` has the path of each `_source`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.bad_cells import rows_by_source
from analysis.records.problems import Problems
from analysis.runs import Array
from analysis.scorer import Scorer


def warn_of_odd_times(scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems) -> None:
    """Warn of answers that have no reaction time."""
    needs_times = any(column.name == "rt_ms" and column.role == "needed" for column in scorer.columns)
    if not (scorer.step_kind.has_reaction_times and needs_times):
        return
    if scorer.answer in trials:
        is_untimed = (trials["rt_ms"].isna() & trials[scorer.answer].notna()).to_numpy()
        if scorer.takes_spoken_answers:
            is_untimed = is_untimed & (trials["spoilt"] != 1).to_numpy()
        template = "column rt_ms: {} answer(s) have no time, and count for accuracy only."
        _warn_once_per_file(trials, is_untimed, template, files, problems)


def warn_of_scorers_doubts(scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems) -> None:
    """Warn of the rows that the task's own `doubts` point to."""
    for is_doubtful, name, why in scorer.doubts(trials):
        _warn_once_per_file(trials, is_doubtful.to_numpy(dtype=bool), f"column {name}: {why}", files, problems)


def warn_of_differences(
    scorer: Scorer, trials: pd.DataFrame, derived: Mapping[str, Any], files: Array, problems: Problems
) -> None:
    """Warn where a file's cell differs from the value that the scorer derived for it.

    A file's `correct` that is not ours points to swapped keys in a map, or to a mistake in a task.
    """
    for column in scorer.columns:
        if column.role != "extra" or column.name not in trials or column.name not in derived:
            continue
        dtype = object if column.kind is str else float
        theirs = trials[column.name]
        ours = np.asarray(derived[column.name], dtype=dtype)
        differs = theirs.notna().to_numpy() & (theirs.to_numpy(dtype=dtype) != ours)
        template = f"column {column.name}: {{}} cell(s) differ from what scoring works out, which was used instead."
        _warn_once_per_file(trials, differs, template, files, problems)


def _warn_once_per_file(trials: pd.DataFrame, mask: Array, template: str, files: Array, problems: Problems) -> None:
    """Name each file's first row under the mask. The template goes on from there, with `{}` for the number of rows."""
    lines = trials["_row"].to_numpy()
    for source, rows in rows_by_source(np.flatnonzero(mask), trials["_source"].to_numpy()):
        first_line = int(lines[rows[0]])
        problems.add("warning", files[source], f"Row {first_line}, {template.format(len(rows))}", first_line)
