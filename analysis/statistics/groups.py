"""Figures across participants.

Simulated and real runs, protocols, arms, sessions and a visit's like steps are never pooled.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.cohort.task_cohort import TaskCohort
from analysis.runs import Array
from analysis.scorer import Score
from analysis.scoring.summary_columns import CONTEXT, WHO
from analysis.summary import typed
from conditions.columns import Column

COHORT = ["protocol", "simulated", "step_in_arm"]
MIN_FOR_CORRELATION = 4
MOST_IDS_NAMED = 20

_NAMED = {score.name: score for score in (*WHO, *CONTEXT)}
KEYS = (Score("task", "The task.", str), *(_NAMED[name] for name in ("protocol", "simulated", "arm")))
SESSION = (_NAMED["session"], _NAMED["timepoint"])
SCORE_AND_N = (Score("score", "The summary column.", str), Score("n", "Participants.", int))
_TWO_SESSIONS = (
    Score("first_session", "The earlier session.", int),
    Score("second_session", "The later session.", int),
    Score("first_timepoint", "The earlier visit's name.", str),
    Score("second_timepoint", "The later visit's name.", str),
)
STEP = Score("step", "The study's step, where all the runs are of one.", str)
INTERVAL = (
    Score("ci_low", "Lower end of the 95% interval."),
    Score("ci_high", "Upper end of the 95% interval."),
)
GROUP_COLUMNS = (
    *KEYS,
    *SESSION,
    *SCORE_AND_N,
    Score("mean", "The mean."),
    Score("sd", "The sample SD."),
    *INTERVAL,
    STEP,
)
RETEST_COLUMNS = (
    *KEYS,
    *_TWO_SESSIONS,
    *SCORE_AND_N,
    Score("r", "Pearson's r between the sessions."),
    *INTERVAL,
    STEP,
)
CHANGE_COLUMNS = (
    *KEYS,
    *_TWO_SESSIONS,
    *SCORE_AND_N,
    Score("pre", "Mean in the earlier session."),
    Score("post", "Mean in the later session."),
    Score("change", "Mean of post minus pre."),
    *INTERVAL,
    STEP,
    Score("comparable", "0 where the task adapted its difficulty: read the change in level instead.", bool),
)


def table_of(rows: Iterable[Mapping[str, Any]], columns: Sequence[Score | Column]) -> pd.DataFrame:
    rows = list(rows)
    values = {column.name: np.array([row.get(column.name) for row in rows], dtype=object) for column in columns}
    return typed({name: np.where(pd.isna(cells), np.nan, cells) for name, cells in values.items()}, columns)


def common_step(*parts: pd.DataFrame) -> str | None:
    steps = pd.concat([part["_step"] for part in parts]).unique()
    return steps[0] if len(steps) == 1 and isinstance(steps[0], str) else None


def main_sessions(runs: pd.DataFrame, latest: bool = True) -> list[int]:
    """Those that at least half of these people have, in order. Early in a study, the two that most have."""
    counts = runs.groupby("session")["participant"].nunique()
    ranked = counts.sort_index(ascending=not latest).sort_values(ascending=False, kind="stable")
    enough = int((2 * counts >= runs["participant"].nunique()).sum())
    return sorted(ranked.index[: max(2, enough)])


def compared_sessions(task: TaskCohort, runs: pd.DataFrame) -> list[int]:
    """The main ones, from the plan's baseline on."""
    at_baseline = runs.loc[runs["visit_name"] == task.baseline, "session"]
    return main_sessions(runs[runs["session"] >= at_baseline.min()] if len(at_baseline) else runs)


def split_by(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for values, part in frame.groupby(keys, dropna=False):
        yield {key: None if pd.isna(value) else value for key, value in zip(keys, values, strict=True)}, part


def included(task: TaskCohort) -> pd.DataFrame:
    """Give the runs that count. Visits are known by name, so `session` is here the visit's number in its arm."""
    return task.counted.assign(session=task.counted["visit_number"])


def labelled_scores(task: TaskCohort) -> list[str]:
    return [score.name for score in task.scorer.scores if score.label and score.kind is not str]


def main_scores(task: TaskCohort) -> list[str]:
    return [score.name for score in task.scorer.scores if score.main]


def training_level(task: TaskCohort, runs: pd.DataFrame) -> Score | None:
    """The task's level, if the difficulty moved between anyone's runs. Times and accuracy then show no progress."""
    level = next((score for score in task.scorer.scores if score.is_level), None)
    if not level or runs[level.name].isna().all():
        return None
    difficulty = [score.name for score in task.scorer.scores if score.across_days or score.is_level]
    return level if (runs.groupby("participant")[difficulty].nunique() > 1).any(axis=None) else None


def named(ids: Sequence[str]) -> str:
    return ", ".join(ids[:MOST_IDS_NAMED]) + (", and more" if len(ids) > MOST_IDS_NAMED else "")


def numbers(values: pd.Series) -> Array:
    found: Array = values.to_numpy(dtype=float, na_value=np.nan)
    return found


def mean_interval(values: Array) -> dict[str, float]:
    values = values[~np.isnan(values)]
    n = len(values)
    mean, sd = float(values.mean()) if n else np.nan, float(values.std(ddof=1)) if n > 1 else np.nan
    margin = float(scipy.special.stdtrit(n - 1, 0.975) * sd / np.sqrt(n)) if n > 1 else np.nan
    return {"n": n, "mean": mean, "sd": sd, "ci_low": mean - margin, "ci_high": mean + margin}


def correlation(first: Array, second: Array) -> float:
    both = ~np.isnan(first + second)
    if both.sum() < MIN_FOR_CORRELATION or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return np.nan
    return float(np.corrcoef(first[both], second[both])[0, 1])


def correlation_interval(first: Array, second: Array) -> dict[str, float]:
    """With Fisher's interval."""
    n, r = int((~np.isnan(first + second)).sum()), correlation(first, second)
    if np.isnan(r):
        return {"n": n, "r": r}
    z, margin = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), 1.959964 / np.sqrt(n - 3)
    return {"n": n, "r": r, "ci_low": np.tanh(z - margin), "ci_high": np.tanh(z + margin)}


def group_means(task: TaskCohort) -> Iterator[dict[str, Any]]:
    for keys, group in split_by(included(task), [*COHORT, "arm", "session", "timepoint"]):
        keys["step"] = common_step(group)
        for name in labelled_scores(task):
            if group[name].notna().any():
                yield {
                    "task": task.scorer.name,
                    **keys,
                    "score": name,
                    **mean_interval(numbers(group[name])),
                }


def _paired(
    task: TaskCohort, keys: Mapping[str, Any], arm: pd.DataFrame, sessions: Sequence[int], names: Iterable[str]
) -> Iterator[tuple[dict[str, Any], Array, Array]]:
    """Scores of those who did both of two sessions."""
    early, late = (arm[arm["session"] == session].set_index("participant") for session in sessions)
    early, late = early.align(late, join="inner", axis=0)
    for name in names:
        both = (early[name].notna() & late[name].notna()).to_numpy()
        if both.any():
            pairs = itertools.product((("first", early), ("second", late)), ("session", "timepoint"))
            when = {f"{which}_{key}": part[key].iloc[0] for (which, part), key in pairs}
            row = {"task": task.scorer.name, **keys, **when, "score": name, "step": common_step(early, late)}
            yield row, numbers(early[name])[both], numbers(late[name])[both]


def retest(task: TaskCohort) -> Iterator[dict[str, Any]]:
    for keys, arm in split_by(included(task), [*COHORT, "arm"]):
        if len(sessions := main_sessions(arm, latest=False)) > 1:
            for row, first, second in _paired(task, keys, arm, sessions[:2], main_scores(task)):
                if not np.isnan((found := correlation_interval(first, second))["r"]):
                    yield row | found


def change_by_arm(tasks: Iterable[TaskCohort]) -> list[dict[str, Any]]:
    """Give each arm's change from its first session to its last, and to the named visits between."""
    rows: list[dict[str, Any]] = []
    for task in tasks:
        for cohort_keys, cohort in split_by(included(task), COHORT):
            level = training_level(task, cohort)
            for arm_name, arm in cohort.groupby("arm"):
                rows += _changes_of_arm(task, cohort_keys | {"arm": arm_name}, arm, level)
    return rows


def _changes_of_arm(
    task: TaskCohort, keys: Mapping[str, Any], arm: pd.DataFrame, level: Score | None
) -> Iterator[dict[str, Any]]:
    first, *later = compared_sessions(task, arm)
    if not later:
        return
    last = later[-1]
    if level:
        # The difficulty adapted, so only the level that was reached can be compared across days.
        yield from _changes(task, keys, arm, (first, last), main_scores(task), comparable=False)
        yield from _changes(task, keys, arm, (first, last), [level.name], comparable=True)
        return
    for session in later:
        is_named_visit = arm.loc[arm["session"] == session, "timepoint"].notna().any()
        if is_named_visit or session == last:
            yield from _changes(task, keys, arm, (first, session), main_scores(task), comparable=True)


def _changes(
    task: TaskCohort,
    keys: Mapping[str, Any],
    arm: pd.DataFrame,
    sessions: Sequence[int],
    names: Iterable[str],
    comparable: bool,
) -> Iterator[dict[str, Any]]:
    for row, pre, post in _paired(task, keys, arm, sessions, names):
        change = mean_interval(post - pre)
        yield (
            row | change | {"pre": pre.mean(), "post": post.mean(), "change": change["mean"], "comparable": comparable}
        )
