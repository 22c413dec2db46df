"""Warnings about trials that can be scored, but look wrong."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.validation import by_source
from analysis.records.problems import Problems
from analysis.runs import Array
from analysis.scorer import Scorer

LOOKS_LIKE_SECONDS = 20


def _warn(trials: pd.DataFrame, mask: Array, what: str, files: Array, problems: Problems) -> None:
    """`what` begins with the column, and has a place for the number of rows."""
    lines = trials["_row"].to_numpy()
    for source, rows in by_source(trials["_source"].to_numpy(), np.flatnonzero(mask)):
        problems.add("warning", files[source], f"Row {lines[rows[0]]}, {what.format(len(rows))}", int(lines[rows[0]]))


def warn_of_odd_times(scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems) -> None:
    if not (
        scorer.step_kind.has_reaction_times
        and any(one.name == "rt_ms" and one.role == "needed" for one in scorer.columns)
    ):
        return
    if scorer.answer in trials:
        untimed = (trials["rt_ms"].isna() & trials[scorer.answer].notna()).to_numpy()
        _warn(trials, untimed, "column rt_ms: {} answer(s) have no time, and count for accuracy only.", files, problems)
    means = trials["rt_ms"].groupby(trials["_source"]).mean()
    for source, mean in means[means < LOOKS_LIKE_SECONDS].items():
        message = (
            f"The mean of rt_ms is {mean:.3g}. If these are seconds, the scores are wrong: "
            'give --map a file with seconds = ["rt_ms"].'
        )
        problems.add("warning", files[source], message)


def warn_of_scorers_doubts(scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems) -> None:
    for mask, name, why in scorer.doubts(trials):
        _warn(trials, mask.to_numpy(dtype=bool), f"column {name}: {why}", files, problems)


def warn_of_differences(
    scorer: Scorer, *, given: pd.DataFrame, derived: Mapping[str, Any], files: Array, problems: Problems
) -> None:
    """A file's `correct` that is not ours points to swapped keys in a map, or to a mistake in a task."""
    for column in scorer.columns:
        if column.role != "extra" or column.name not in given or column.name not in derived:
            continue
        theirs, ours = given[column.name], derived[column.name]
        kind = object if column.kind is str else float
        differs = theirs.notna().to_numpy() & (theirs.to_numpy(dtype=kind) != np.asarray(ours, dtype=kind))
        what = f"column {column.name}: {{}} cell(s) differ from what scoring works out, which was used instead."
        _warn(given, differs, what, files, problems)
