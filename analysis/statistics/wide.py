"""wide.csv: one row for each participant and session, with every task's scores side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.scorer import Score
from analysis.scoring.summary_columns import CONTEXT, NOT_COUNTED_BECAUSE, WHO, summary_columns

_KEYS = ["participant", "session", "simulated"]
_LABELS = ["arm", "timepoint"]


def _blocks(tasks: Iterable[TaskCohort]) -> Iterator[tuple[str, list[Score], pd.DataFrame]]:
    """Each group of columns: its prefix, its scores, and the runs that fill it."""
    for task in tasks:
        own = [score.name for score in task.scorer.scores]
        names = ["complete", *own, "flags", "excluded", NOT_COUNTED_BECAUSE.name]
        scores = [score for score in summary_columns(task.scorer) if score.name in names]
        # People take means of these columns, so a run that does not count has its reason and no scores.
        every = task.every.assign(**task.counted[own].reindex(task.every.index))
        every["protocol"] = every["protocol"].fillna("standard")
        every["arm"] = every["arm"].mask(every[NOT_COUNTED_BECAUSE.name] == "shared_id")
        for protocol, runs in every.groupby("protocol"):
            prefix = task.scorer.name + ("" if protocol == "standard" else f"_{protocol}")
            yield f"{prefix}_", scores, _one_per_session(runs)
            for step, of_step in runs[runs["step_in_any_arm"] != ""].groupby("step_in_any_arm"):
                yield f"{prefix}_step_{step}_", scores, _one_per_session(of_step)


def _one_per_session(runs: pd.DataFrame) -> pd.DataFrame:
    """The first that counts, or else the first."""
    counting_first = runs.sort_values("run_counts", ascending=False, kind="stable")
    return counting_first.drop_duplicates(_KEYS).sort_index()


def wide_columns(tasks: Iterable[TaskCohort]) -> list[Score]:
    """Describe the table's columns, for the data dictionary."""
    named = {score.name: score for score in (*WHO, *CONTEXT)}
    columns = [named[name] for name in (*_KEYS, *_LABELS)]
    for prefix, scores, _ in _blocks(tasks):
        columns += [replace(score, name=prefix + score.name) for score in scores]
    return columns


def wide_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make the table. Its columns are <task>_<score>, or <task>_<protocol>_<score>.

    Where a visit has two like steps, those hold whichever came first, and <task>_step_<step>_<score> hold each.
    """
    blocks, labels = [], []
    for prefix, scores, runs in _blocks(tasks):
        labels.append(runs[[*_KEYS, *_LABELS]])
        blocks.append(runs.set_index(_KEYS)[[score.name for score in scores]].add_prefix(prefix))
    if not blocks:
        return pd.DataFrame(columns=[*_KEYS, *_LABELS])
    return pd.concat([pd.concat(labels).groupby(_KEYS).first(), *blocks], axis=1).copy().sort_index().reset_index()
