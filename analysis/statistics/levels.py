"""`analyze --by`: each run's trials, accuracy and mean time at each level of a column."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.validation import LAB_PREFIX
from analysis.records.problems import Problems
from analysis.scorer import BREAKDOWN, Score
from analysis.scoring.summary_columns import CONTEXT, STEP, WHO, breakdown_columns
from conditions.errors import NumboothError, did_you_mean
from conditions.tables.lab_columns import tidy_name

_SAME_THROUGHOUT_A_RUN = tuple(column.name for column in (*WHO, *CONTEXT, STEP))


@dataclass(frozen=True)
class Levels:
    """Holds one task's runs, split by the levels of one column."""

    task: TaskCohort
    name: str  # The column's.
    rows: pd.DataFrame  # One for each `run_index` and `level`. A level is text, and "" for the trials that have none.
    measures: tuple[Score, ...]  # The other columns of `rows`.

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


def levels_by(tasks: Collection[TaskCohort], names: Iterable[str], problems: Problems) -> list[Levels]:
    """Split by each named column every task that has it. A column that no task has is refused."""
    all_levels = []
    for name in dict.fromkeys(map(tidy_name, names)):
        if name in _SAME_THROUGHOUT_A_RUN:
            raise NumboothError(f"--by {name} would split nothing, since each run has one. The summaries list it.")
        levels_of_column = []
        for task in tasks:
            column = _column_meant(task, name, problems)
            if column is not None:
                levels_of_column.append(_split(task, column, problems))
        if tasks and not levels_of_column:
            hint = did_you_mean(name, _columns_to_offer(tasks))
            raise NumboothError(f"No test trials have a column '{name}' to split by. {hint}")
        all_levels += levels_of_column
    return all_levels


def _filled_columns(task: TaskCohort) -> dict[str, str]:
    """Return the columns that hold something: from each one's name in the results to its name in the trials."""
    trials = task.runs.trials
    names = {column.name: column.name for column in task.scorer.columns if column.name in trials}
    names |= {name.removeprefix(LAB_PREFIX): name for name in trials if name.startswith(LAB_PREFIX)}
    return {in_results: in_trials for in_results, in_trials in names.items() if trials[in_trials].notna().any()}


def _columns_to_offer(tasks: Iterable[TaskCohort]) -> list[str]:
    names = []
    for task in tasks:
        names += [name for name in _filled_columns(task) if name not in _SAME_THROUGHOUT_A_RUN]
    return names


def _column_meant(task: TaskCohort, name: str, problems: Problems) -> str | None:
    """Return the column that `--by name` means in a task, or None if the task has none.

    A lab's column is called lab_<name> where Numbooth has a column of the same name.
    """
    columns = _filled_columns(task)
    if name not in columns and f"lab_{name}" in columns:
        name = f"lab_{name}"
    if name not in columns:
        return None
    if f"lab_{name}" in columns:
        message = f"--by {name} used Numbooth's column. For your own of that name, give --by lab_{name}."
        problems.add("warning", task.scorer.name, message)
    return name


def _split(task: TaskCohort, name: str, problems: Problems) -> Levels:
    runs = task.runs.where(task.scorer.scored(task.runs))
    level = _as_levels(runs.trials[_filled_columns(task)[name]])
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
    cells = trials.groupby(["run_index", "level"], observed=True)
    rows = cells.size().to_frame("trials").join(cells.mean()).reset_index()
    return Levels(task, name, rows, measures=(*BREAKDOWN, *scorers_measures))


def _as_levels(cells: pd.Series) -> pd.Categorical:
    """Turn a column into text. The categories are in order: numbers, then words, then "" for the empty cells."""
    codes, values = pd.factorize(cells)
    texts = [value if isinstance(value, str) else f"{float(value):.12g}" for value in values]
    order = [*sorted(set(texts), key=_numbers_first), ""]
    text_of_code = np.array([*texts, ""], dtype=object)  # An empty cell's code is -1, which picks the last.
    return pd.Categorical(text_of_code[codes], order)


def _numbers_first(text: str) -> tuple[float, str]:
    """Return a sorting key that puts numbers by their size before words."""
    number = pd.to_numeric(text, errors="coerce")
    if np.isnan(number):
        return np.inf, text
    return number, text
