"""wide.csv: one row for each participant and session, with every task's scores side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.scorer import Score
from analysis.scoring.summary_columns import ARM, PARTICIPANT, SESSION, SIMULATED, TIMEPOINT, summary_columns

_LEADING_COLUMNS = (PARTICIPANT, SESSION, SIMULATED, ARM, TIMEPOINT)
_LEADING_NAMES = [column.name for column in _LEADING_COLUMNS]
_ROW_KEYS = ["participant", "session", "simulated"]


@dataclass(frozen=True)
class _Block:
    """The columns that one protocol of a task, or one step, adds to the table."""

    prefix: str
    columns: Sequence[Score]  # Under their names in the summary.
    runs: pd.DataFrame  # One for each participant and session.


def wide_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make wide.csv. Its columns are <task>_<score>, or <task>_<protocol>_<score>.

    Where a visit has two like steps, those hold whichever came first, and <task>_step_<step>_<score> hold each.
    """
    labels = []
    scores = []
    for block in _blocks(tasks):
        labels.append(block.runs[_LEADING_NAMES])
        names = [column.name for column in block.columns]
        scores.append(block.runs.set_index(_ROW_KEYS)[names].add_prefix(block.prefix))
    if not scores:
        return pd.DataFrame(columns=_LEADING_NAMES)
    arm_and_timepoint = pd.concat(labels).groupby(_ROW_KEYS).first()
    # Without the copy, pandas warns that a table of so many parts is fragmented.
    table = pd.concat([arm_and_timepoint, *scores], axis=1).copy()
    return table.sort_index().reset_index()


def wide_columns(tasks: Iterable[TaskCohort]) -> list[Score]:
    """Describe the columns of wide.csv, for the data dictionary."""
    columns = list(_LEADING_COLUMNS)
    for block in _blocks(tasks):
        columns += [replace(column, name=block.prefix + column.name) for column in block.columns]
    return columns


def _blocks(tasks: Iterable[TaskCohort]) -> Iterator[_Block]:
    for task in tasks:
        score_names = [score.name for score in task.scorer.scores]
        shown = ["complete", *score_names, "flags", "excluded", "not_counted_because"]
        columns = [column for column in summary_columns(task.scorer) if column.name in shown]

        # People take means of these columns, so a run that does not count has its reason and no scores.
        counted_scores = task.counted[score_names].reindex(task.all_runs.index)
        runs = task.all_runs.assign(**counted_scores)
        runs["protocol"] = runs["protocol"].fillna("standard")
        runs["arm"] = runs["arm"].mask(runs["not_counted_because"] == "shared_id")

        for protocol, runs_of_protocol in runs.groupby("protocol"):
            prefix = f"{task.scorer.name}_" if protocol == "standard" else f"{task.scorer.name}_{protocol}_"
            yield _Block(prefix, columns, _one_run_per_session(runs_of_protocol))
            of_paired_steps = runs_of_protocol[runs_of_protocol["step_in_any_arm"] != ""]
            for step, runs_of_step in of_paired_steps.groupby("step_in_any_arm"):
                yield _Block(f"{prefix}step_{step}_", columns, _one_run_per_session(runs_of_step))


def _one_run_per_session(runs: pd.DataFrame) -> pd.DataFrame:
    """Keep each participant's first run of a session that counts, or else their first."""
    counting_first = runs.sort_values("run_counts", ascending=False, kind="stable")
    return counting_first.drop_duplicates(_ROW_KEYS).sort_index()
