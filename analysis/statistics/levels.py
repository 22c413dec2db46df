"""`analyze --by`: each run's trials, accuracy and mean time at each level of a column."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.validation import LAB
from analysis.records.problems import Problems
from analysis.scorer import BREAKDOWN, Score
from analysis.scoring.summary_columns import CONTEXT, STEP, WHO, breakdown_columns
from conditions.errors import NumboothError, nearest
from conditions.tables.lab_columns import tidy_name

ALREADY_APART = tuple(column.name for column in (*WHO, *CONTEXT, STEP))


@dataclass(frozen=True)
class Levels:
    task: TaskCohort
    name: str
    rows: pd.DataFrame  # By `run_index` and `level`, which is text, and empty for the trials that have none.
    measures: tuple[Score, ...]

    @property
    def file_stem(self) -> str:
        return f"{self.task.scorer.name}_by_{self.name}"

    @property
    def columns(self) -> tuple[Score, ...]:
        return breakdown_columns([self._level, *self.measures])

    @property
    def counted_rows(self) -> pd.DataFrame:
        """The rows of the runs that count. Where a run's times do not, they are empty."""
        rows = self.rows[self.rows["run_index"].isin(self.task.counted.index)]
        times_count = rows["run_index"].map(self.task.counted["times_count"]).astype(bool)
        times = [measure.name for measure in self.measures if not measure.counts_for_a_guesser]
        return rows.assign(**{name: rows[name].where(times_count) for name in times})

    def table(self) -> pd.DataFrame:
        level = self.rows["level"].astype(object).where(self.rows["level"] != "", None)
        rows = self.rows.drop(columns="level").assign(_level=level)
        table = self.task.labelled(rows, [replace(self._level, name="_level"), *self.measures])
        return table.rename(columns={"_level": self._level.name})

    @property
    def _level(self) -> Score:
        is_taken = self.name in [measure.name for measure in self.measures]
        name = f"{self.name}_level" if is_taken else self.name
        return Score(name, "The level; empty for trials that have none.", str)


def levels_by(tasks: Collection[TaskCohort], names: Iterable[str], problems: Problems) -> list[Levels]:
    """For each task that has the column."""
    found = []
    for name in dict.fromkeys(map(tidy_name, names)):
        if name in ALREADY_APART:
            raise NumboothError(f"--by {name} would split nothing, since each run has one. The summaries list it.")
        own = [levels for task in tasks if (levels := _levels(task, name, problems))]
        if tasks and not own:
            known = [one for task in tasks for one in _sources(task) if one not in ALREADY_APART]
            raise NumboothError(f"No test trials have a column '{name}' to split by. {nearest(name, known)}")
        found += own
    return found


def _sources(task: TaskCohort) -> dict[str, str]:
    """The columns that hold something, from their names in the results to those in the trials."""
    trials = task.runs.trials
    sources = {column.name: column.name for column in task.scorer.columns if column.name in trials}
    sources |= {name.removeprefix(LAB): name for name in trials if name.startswith(LAB)}
    return {name: source for name, source in sources.items() if trials[source].notna().any()}


def _levels(task: TaskCohort, name: str, problems: Problems) -> Levels | None:
    sources, runs = _sources(task), task.runs
    if name not in sources and f"lab_{name}" in sources:
        name = f"lab_{name}"
    if name not in sources:
        return None
    if f"lab_{name}" in sources:
        message = f"--by {name} used Numbooth's column. For your own of that name, give --by lab_{name}."
        problems.add("warning", task.scorer.name, message)
    runs = runs.where(task.scorer.scored(runs))
    codes, values = pd.factorize(runs.trials[sources[name]])
    texts = [value if isinstance(value, str) else f"{float(value):.12g}" for value in values]
    order = [*sorted(set(texts), key=_numbers_first), ""]
    if len({text.casefold() for text in order}) < len(order):
        message = f"Some levels of {name} differ only in letter case, and were kept apart."
        problems.add("warning", task.scorer.name, message)
    correct, more = runs["correct"], task.scorer.level_values(runs)
    frame = pd.DataFrame(
        {
            "run_index": runs.index,
            "level": pd.Categorical(np.array([*texts, ""], dtype=object)[codes], order),
            "accuracy_pct": 100 * correct,
            "mean_rt_ms": np.where(correct != 0, runs["rt_ms"], np.nan),  # All times, where nothing is wrong.
            **{score.name: values for score, values in more.items()},
        }
    )
    groups = frame.groupby(["run_index", "level"], observed=True)
    return Levels(task, name, groups.size().to_frame("trials").join(groups.mean()).reset_index(), (*BREAKDOWN, *more))


def _numbers_first(text: str) -> tuple[float, str]:
    number = pd.to_numeric(text, errors="coerce")
    return (np.inf if np.isnan(number) else number), text
