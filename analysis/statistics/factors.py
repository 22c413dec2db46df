"""Factors: finding their columns, putting their levels in order, and naming both for a reader."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.validation import LAB_PREFIX
from analysis.scorer import Scorer
from analysis.scoring.summary_columns import CONTEXT, STEP, WHO
from conditions.study.analysis_plan import AnalysisPlan
from conditions.tables.lab_columns import tidy_name

SAME_THROUGHOUT_A_RUN = tuple(column.name for column in (*WHO, *CONTEXT, STEP))
# Words that have an order of their own, which is not the alphabet's.
_SCALES = (
    ("tiny", "small", "medium", "large", "huge"),
    ("none", "low", "medium", "high"),
    ("easy", "medium", "hard", "difficult"),
    ("short", "medium", "long"),
    ("close", "near", "far"),
    ("before", "pre", "after", "post", "followup"),
    ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    ("congruent", "neutral", "incongruent"),
)


@dataclass(frozen=True)
class Factor:
    """Describes a factor. Its levels are text, as the tables have them."""

    name: str
    label: str  # For use inside a sentence.
    levels: tuple[str, ...]  # In order.
    words: Mapping[str, str] = field(default_factory=dict)  # For the levels that a reader knows by another name.

    def word(self, level: str) -> str:
        """Return what the report calls a level."""
        return self.words.get(level, level)


def as_level(value: object) -> str:
    """Write a cell, or a value from the study file, as a level: 2.0 becomes "2", and true becomes "1"."""
    if isinstance(value, str):
        return value
    return f"{float(value):.12g}"  # type: ignore[arg-type]


def as_levels(cells: pd.Series) -> pd.Series:
    """Turn a column into levels. An empty cell becomes ""."""
    codes, values = pd.factorize(cells)
    level_of_code = np.array([*map(as_level, values), ""], dtype=object)  # An empty cell's code is -1: the last.
    return pd.Series(level_of_code[codes], cells.index, dtype=object)


def make_factor(
    name: str, levels: Iterable[str], plan: AnalysisPlan, *, scorer: Scorer | None = None, order: Sequence[str] = ()
) -> Factor:
    """Describe a factor that has these levels.

    The order and the names come from the plan's `levels`, or else from the scorer's column, or else from `order`.
    """
    label = name.removeprefix("lab_").replace("_", " ")
    words = {}
    for column in scorer.columns if scorer else ():
        if column.name == name:
            label = column.label or label
            order = ("0", "1") if column.kind is bool else column.levels
            usual_words = ("no", "yes") if column.kind is bool else order
            words = dict(zip(order, column.words or usual_words, strict=False))

    planned = {tidy_name(key): value for key, value in plan.levels.items()}.get(name, ())
    if isinstance(planned, dict):
        words |= planned
    present = set(levels) - {""}
    in_order = dict.fromkeys([*map(as_level, planned), *order, *_in_natural_order(present)])
    in_data = tuple(level for level in in_order if level in present)
    factor = Factor(name, label, in_data, words)
    are_words_distinct = len({factor.word(level) for level in in_data}) == len(in_data)
    return factor if are_words_distinct else Factor(name, label, in_data)


def _in_natural_order(levels: set[str]) -> list[str]:
    for scale in _SCALES:
        if all(level.casefold() in scale for level in levels):
            return sorted(levels, key=lambda level: (scale.index(level.casefold()), level))
    return sorted(levels, key=_numbers_first)


def _numbers_first(level: str) -> tuple[float, str, str]:
    """Return a sorting key that puts numbers by their size before words, and list2 before list10."""
    number = pd.to_numeric(level, errors="coerce")
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), level.casefold())
    return np.inf if np.isnan(number) else number, padded, level


def filled_columns(task: TaskCohort) -> dict[str, str]:
    """Return the columns that hold something: from each one's name in the results to its name in the trials."""
    trials = task.runs.trials
    names = {column.name: column.name for column in task.scorer.columns if column.name in trials}
    names |= {name.removeprefix(LAB_PREFIX): name for name in trials if name.startswith(LAB_PREFIX)}
    return {in_results: in_trials for in_results, in_trials in names.items() if trials[in_trials].notna().any()}


def columns_to_offer(tasks: Iterable[TaskCohort]) -> list[str]:
    """List the columns by which the trials of these tasks could be split."""
    names = []
    for task in tasks:
        names += [name for name in filled_columns(task) if name not in SAME_THROUGHOUT_A_RUN]
    return names


def column_meant(task: TaskCohort, name: str) -> str | None:
    """Return the column that a name means in a task, or None if the task has none.

    A lab's column is called lab_<name> where Numbooth has a column of the same name.
    """
    columns = filled_columns(task)
    for candidate in (name, f"lab_{name}"):
        if candidate in columns:
            return candidate
    return None
