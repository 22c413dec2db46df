"""`analyze --by`: each run's trials, accuracy and mean time at each level of a column."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.records.problems import Problems
from analysis.scorer import BREAKDOWN, Score
from analysis.scoring.summary_columns import breakdown_columns
from analysis.statistics.factors import (
    SAME_THROUGHOUT_A_RUN,
    Factor,
    as_levels,
    column_meant,
    columns_to_offer,
    filled_columns,
    make_factor,
)
from conditions.errors import NumboothError, did_you_mean
from conditions.study.analysis_plan import AnalysisPlan
from conditions.tables.lab_columns import tidy_name


@dataclass(frozen=True)
class Levels:
    """Holds one task's runs, split by the levels of one column."""

    task: TaskCohort
    factor: Factor
    rows: pd.DataFrame  # One for each `run_index` and `level`. A level is text, and "" for the trials that have none.
    measures: tuple[Score, ...]  # The other columns of `rows`.

    @property
    def name(self) -> str:
        """Return the column's name."""
        return self.factor.name

    @property
    def file_stem(self) -> str:
        """Return the name of the table's file, without .csv."""
        return f"{self.task.scorer.name}_by_{self.name}"

    @property
    def columns(self) -> tuple[Score, ...]:
        """Describe the columns of `table`."""
        return breakdown_columns([self._level_column, *self.measures])

    @property
    def counted_rows(self) -> pd.DataFrame:
        """Return the rows of the runs that count. Where a run's times do not count, they are empty."""
        rows = self.rows[self.rows["run_index"].isin(self.task.counted.index)]
        times_count = rows["run_index"].map(self.task.counted["times_count"]).astype(bool)
        time_columns = [measure.name for measure in self.measures if not measure.counts_for_a_guesser]
        return rows.assign(**{name: rows[name].where(times_count) for name in time_columns})

    def table(self) -> pd.DataFrame:
        """Make <task>_by_<column>.csv."""
        level = self.rows["level"].astype(object).where(self.rows["level"] != "", None)
        # The level gets its name last, since the runs that it is joined with may have a column of that name.
        rows = self.rows.drop(columns="level").assign(_level=level)
        table = self.task.with_run_columns(rows, [replace(self._level_column, name="_level"), *self.measures])
        return table.rename(columns={"_level": self._level_column.name})

    @property
    def _level_column(self) -> Score:
        is_taken = self.name in [measure.name for measure in self.measures]
        name = f"{self.name}_level" if is_taken else self.name
        return Score(name, "The level; empty for trials that have none.", str)


def levels_by(
    tasks: Collection[TaskCohort], names: Iterable[str], plan: AnalysisPlan, problems: Problems
) -> list[Levels]:
    """Split by each named column every task that has it. A column that no task has is refused."""
    all_levels = []
    for name in dict.fromkeys(map(tidy_name, names)):
        if name in SAME_THROUGHOUT_A_RUN:
            raise NumboothError(f"--by {name} would split nothing, since each run has one. The summaries list it.")
        levels_of_column = []
        for task in tasks:
            column = column_meant(task, name)
            if column is None:
                continue
            if f"lab_{column}" in filled_columns(task):
                message = f"--by {name} used Numbooth's column. For your own of that name, give --by lab_{name}."
                problems.add("warning", task.scorer.name, message)
            levels_of_column.append(_split(task, column, plan, problems))
        if tasks and not levels_of_column:
            hint = did_you_mean(name, columns_to_offer(tasks))
            raise NumboothError(f"No test trials have a column '{name}' to split by. {hint}")
        all_levels += levels_of_column
    return all_levels


def _split(task: TaskCohort, name: str, plan: AnalysisPlan, problems: Problems) -> Levels:
    is_unscored = task.scored.quality.flags["unscored"]
    runs = task.runs.where(task.scorer.scored(task.runs) & ~is_unscored[task.runs.index])
    cells = as_levels(runs.trials[filled_columns(task)[name]])
    factor = make_factor(name, cells.unique(), plan, scorer=task.scorer)
    level = pd.Categorical(cells, [*factor.levels, ""])
    if len({text.casefold() for text in level.categories}) < len(level.categories):
        message = f"Some levels of {name} differ only in letter case, and were kept apart."
        problems.add("warning", task.scorer.name, message)

    correct = runs["correct"]
    scorers_measures = task.scorer.level_values(runs)
    trials = pd.DataFrame(
        {
            "run_index": runs.index,
            "level": level,
            "accuracy_pct": 100 * correct,
            "mean_rt_ms": np.where(correct != 0, runs["rt_ms"], np.nan),  # With the trials that have no right answer.
            **{score.name: values for score, values in scorers_measures.items()},
        }
    )
    by_run_and_level = trials.groupby(["run_index", "level"], observed=True)
    rows = by_run_and_level.size().to_frame("trials").join(by_run_and_level.mean()).reset_index()
    return Levels(task, factor, rows, measures=(*BREAKDOWN, *scorers_measures))
