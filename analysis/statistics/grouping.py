"""Sorting the runs that count into the groups that are averaged, and choosing the sessions that are compared."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.scorer import Score

# Runs that differ in one of these are never pooled: protocols, real and simulated runs, and a visit's like steps.
NEVER_POOLED = ["protocol", "simulated", "step_in_arm"]
MOST_IDS_NAMED = 20


def counted_runs(task: TaskCohort) -> pd.DataFrame:
    """Return the runs that count. Visits are known by name, so `session` is here the visit's number in its arm."""
    return task.counted.assign(session=task.counted["visit_number"])


def split_by(runs: pd.DataFrame, columns: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Yield each group's values of some columns, and its rows. Empty cells make a group too, with the value None."""
    for values, group in runs.groupby(columns, dropna=False):
        keys = {name: None if pd.isna(value) else value for name, value in zip(columns, values, strict=True)}
        yield keys, group


def common_step(*tables_of_runs: pd.DataFrame) -> str | None:
    """Return the step that all of these runs are of, or None if there is no such step."""
    steps = pd.concat([runs["_step"] for runs in tables_of_runs]).unique()
    if len(steps) == 1 and isinstance(steps[0], str):
        return steps[0]
    return None


def main_sessions(runs: pd.DataFrame, prefer_later: bool = True) -> list[int]:
    """Return the sessions that at least half of these participants have, in order.

    Early in a study, where fewer than two sessions have so many, return the two that most participants have.
    `prefer_later` settles a tie between sessions.
    """
    participants_by_session = runs.groupby("session")["participant"].nunique()
    in_order_of_preference = participants_by_session.sort_index(ascending=not prefer_later)
    fullest_first = in_order_of_preference.sort_values(ascending=False, kind="stable")
    n_with_half = int((2 * participants_by_session >= runs["participant"].nunique()).sum())
    return sorted(fullest_first.index[: max(2, n_with_half)])


def compared_sessions(task: TaskCohort, runs: pd.DataFrame) -> list[int]:
    """Return the main sessions of these runs, from the analysis plan's baseline on."""
    baseline_sessions = runs.loc[runs["visit_name"] == task.baseline, "session"]
    if len(baseline_sessions):
        runs = runs[runs["session"] >= baseline_sessions.min()]
    return main_sessions(runs)


def labelled_score_names(task: TaskCohort) -> list[str]:
    """Name the scores that get group means: the numbers that the report shows."""
    return [score.name for score in task.scorer.scores if score.label and score.kind is not str]


def main_score_names(task: TaskCohort) -> list[str]:
    """Name the scores that get change and retest figures."""
    return [score.name for score in task.scorer.scores if score.main]


def training_level(task: TaskCohort, runs: pd.DataFrame) -> Score | None:
    """Return the task's level if the difficulty moved between any participant's runs, and otherwise None.

    Where the difficulty moved, times and accuracy do not show progress.
    """
    levels = [score for score in task.scorer.scores if score.is_level]
    if not levels or runs[levels[0].name].isna().all():
        return None
    difficulty_columns = [score.name for score in task.scorer.scores if score.across_days or score.is_level]
    has_moved = runs.groupby("participant")[difficulty_columns].nunique() > 1
    return levels[0] if has_moved.any(axis=None) else None


def ids_in_words(ids: Sequence[str]) -> str:
    """List some IDs for a message, cutting a long list short."""
    text = ", ".join(ids[:MOST_IDS_NAMED])
    return f"{text}, and more" if len(ids) > MOST_IDS_NAMED else text
