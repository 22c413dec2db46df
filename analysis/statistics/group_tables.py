"""groups.csv, retest.csv and change.csv. Arms and sessions are kept apart in them, as is all of NEVER_POOLED."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.runs import Array
from analysis.scorer import Score
from analysis.scoring.summary_columns import ARM, PROTOCOL, SESSION, SIMULATED, TIMEPOINT
from analysis.statistics.descriptives import correlation_interval, mean_interval, numbers
from analysis.statistics.grouping import (
    NEVER_POOLED,
    common_step,
    compared_sessions,
    counted_runs,
    labelled_score_names,
    main_score_names,
    main_sessions,
    split_by,
    training_level,
)
from analysis.statistics.table_columns import COMMON_STEP, INTERVAL, SCORE, TASK, N, Row, table_of

_GROUP = (TASK, PROTOCOL, SIMULATED, ARM)
_TWO_SESSIONS = (
    Score("first_session", "The earlier session.", int),
    Score("second_session", "The later session.", int),
    Score("first_timepoint", "The earlier visit's name.", str),
    Score("second_timepoint", "The later visit's name.", str),
)
GROUP_COLUMNS = (
    *_GROUP,
    SESSION,
    TIMEPOINT,
    SCORE,
    N,
    Score("mean", "The mean."),
    Score("sd", "The sample SD."),
    *INTERVAL,
    COMMON_STEP,
)
RETEST_COLUMNS = (
    *_GROUP,
    *_TWO_SESSIONS,
    SCORE,
    N,
    Score("r", "Pearson's r between the sessions."),
    *INTERVAL,
    COMMON_STEP,
)
CHANGE_COLUMNS = (
    *_GROUP,
    *_TWO_SESSIONS,
    SCORE,
    N,
    Score("pre", "Mean in the earlier session."),
    Score("post", "Mean in the later session."),
    Score("change", "Mean of post minus pre."),
    *INTERVAL,
    COMMON_STEP,
    Score("comparable", "0 where the task adapted its difficulty: read the change in level instead.", bool),
)


@dataclass(frozen=True)
class _PairedScores:
    """One score in two sessions, of the participants who have it in both."""

    labels: Row  # The cells that say which score, sessions and step these are.
    first: Array
    second: Array


def groups_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make groups.csv: the mean of each labelled score, for each arm and session."""
    rows = []
    for task in tasks:
        for keys, runs in split_by(counted_runs(task), [*NEVER_POOLED, "arm", "session", "timepoint"]):
            group = {"task": task.scorer.name, **keys, "step": common_step(runs)}
            for name in labelled_score_names(task):
                if runs[name].notna().any():
                    rows.append({**group, "score": name, **mean_interval(numbers(runs[name]))})
    return table_of(rows, GROUP_COLUMNS)


def retest_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make retest.csv: the correlation of each main score between each arm's first two main sessions."""
    rows = []
    for task in tasks:
        for keys, runs in split_by(counted_runs(task), [*NEVER_POOLED, "arm"]):
            sessions = main_sessions(runs, prefer_later=False)
            if len(sessions) < 2:
                continue
            for paired in _paired_scores(runs, sessions[0], sessions[1], main_score_names(task)):
                figures = correlation_interval(paired.first, paired.second)
                if not np.isnan(figures["r"]):
                    rows.append({"task": task.scorer.name, **keys, **paired.labels, **figures})
    return table_of(rows, RETEST_COLUMNS)


def change_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make change.csv: each arm's change from its first session to its last, and to the named visits between."""
    rows = []
    for task in tasks:
        for keys, runs in split_by(counted_runs(task), NEVER_POOLED):
            level = training_level(task, runs)
            for arm, runs_of_arm in runs.groupby("arm"):
                for change in _changes_of_arm(task, runs_of_arm, level):
                    rows.append({"task": task.scorer.name, **keys, "arm": arm, **change})
    return table_of(rows, CHANGE_COLUMNS)


def _changes_of_arm(task: TaskCohort, runs: pd.DataFrame, level: Score | None) -> Iterator[Mapping[str, Any]]:
    first, *later = compared_sessions(task, runs)
    if not later:
        return
    last = later[-1]
    if level:
        # The difficulty adapted, so only the level that was reached can be compared across days.
        for paired in _paired_scores(runs, first, last, main_score_names(task)):
            yield _change(paired, comparable=False)
        for paired in _paired_scores(runs, first, last, [level.name]):
            yield _change(paired, comparable=True)
        return
    for session in later:
        is_named_visit = runs.loc[runs["session"] == session, "timepoint"].notna().any()
        if is_named_visit or session == last:
            for paired in _paired_scores(runs, first, session, main_score_names(task)):
                yield _change(paired, comparable=True)


def _change(paired: _PairedScores, comparable: bool) -> Row:
    change = mean_interval(paired.second - paired.first)
    return {
        **paired.labels,
        "n": change["n"],
        "pre": paired.first.mean(),
        "post": paired.second.mean(),
        "change": change["mean"],
        "ci_low": change["ci_low"],
        "ci_high": change["ci_high"],
        "comparable": comparable,
    }


def _paired_scores(
    runs: pd.DataFrame, first_session: int, second_session: int, score_names: Iterable[str]
) -> Iterator[_PairedScores]:
    """Pair each score across two sessions. A score that nobody has in both is passed over."""
    first = runs[runs["session"] == first_session].set_index("participant")
    second = runs[runs["session"] == second_session].set_index("participant")
    first, second = first.align(second, join="inner", axis=0)
    for name in score_names:
        has_both = (first[name].notna() & second[name].notna()).to_numpy()
        if has_both.any():
            labels = {
                "score": name,
                "first_session": first_session,
                "second_session": second_session,
                "first_timepoint": first["timepoint"].iloc[0],
                "second_timepoint": second["timepoint"].iloc[0],
                "step": common_step(first, second),
            }
            yield _PairedScores(labels, numbers(first[name])[has_both], numbers(second[name])[has_both])
