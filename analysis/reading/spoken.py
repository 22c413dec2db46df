"""Laying reviews over the trials that were read. The run's own files stay as the booth wrote them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.reviews import Decision, as_answer, read_review
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.columns import Column
from conditions.errors import NumboothError


def with_reviews(scorer: Scorer, trials: pd.DataFrame, files: Array, problems: Problems) -> pd.DataFrame:
    """Return the trials with what their reviews decided. `files` has the path of each `_source`.

    Every copy of a run gets the review, beside whichever copy it lies. A run whose review cannot be used is unscored.
    """
    is_spoken = trials["unscored"].notna()
    if not is_spoken.any():
        return trials
    answer_column = scorer.answer_column
    assert answer_column
    trials = trials.astype({answer_column.name: object if answer_column.kind is str else float})
    spoken = trials[is_spoken]
    rows_by_trial = spoken.groupby(["run_id", "trial"], observed=True).groups

    decisions = []
    for source, rows in spoken.groupby("_source"):
        run_files = RunFiles.of(Path(files[source]))
        if not run_files:
            continue
        try:
            decisions += _checked_review(run_files.review, answer_column, rows_by_trial)
        except NumboothError as error:
            problems.add("error", run_files.review, f"{error} Its run is not scored until that is mended.")
            trials.loc[trials["run_id"].isin(rows["run_id"].dropna().unique()), "unscored"] = 1

    cells_by_row = {}
    # Where copies of a review disagree, the later decision counts.
    for decision in sorted(decisions, key=lambda decision: decision.reviewed_at or ""):
        for row in rows_by_trial[decision.run_id, decision.trial]:
            cells_by_row[row] = _cells_after(decision, answer_column, spoken.at[row, "expected_answer"])
    changes = pd.DataFrame.from_dict(cells_by_row, orient="index")
    for name, cells in changes.items():
        trials.loc[changes.index, name] = cells.astype(trials[name].dtype)
    return trials


def _checked_review(path: Path, answer_column: Column, spoken_trials: Mapping[Any, Any]) -> list[Decision]:
    review = read_review(path)
    for decision in review:
        if (decision.run_id, decision.trial) not in spoken_trials:
            raise NumboothError(f"It has a trial {decision.trial} of the run {decision.run_id}, which was not found.")
        if decision.response is not None:
            as_answer(decision.response, answer_column)
    return review


def _cells_after(decision: Decision, answer_column: Column, expected: object) -> dict[str, Any]:
    response = None if decision.response is None else as_answer(decision.response, answer_column)
    correct = np.nan
    if isinstance(expected, str):
        correct = float(response == (expected if answer_column.kind is str else pd.to_numeric(expected, "coerce")))
    has_time = response is not None and not decision.spoilt
    return {
        answer_column.name: response,
        "correct": correct,
        "rt_ms": decision.rt_ms if has_time else None,
        "spoilt": float(decision.spoilt),
        "unscored": 0.0,
        "reviewed": 1.0,
    }


def without_unscored_verdicts(trials: pd.DataFrame) -> pd.DataFrame:
    """Empty `correct` where nobody has entered the answer, and `rt_ms` where it is spoilt."""
    correct = trials["correct"].astype(float).mask(trials["unscored"] == 1)
    return trials.assign(correct=correct, rt_ms=trials["rt_ms"].mask(trials["spoilt"] == 1))
