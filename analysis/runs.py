"""The test trials of many runs, and ways to reduce them to one value for each run.

Scorers are written against `Runs`, so one run on a result screen and ten thousand in a batch go through the same code.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conditions.columns import Column
from conditions.errors import TaskMistake, did_you_mean

# A NumPy array. In a scorer it has either one value for each row or one value for each run.
Array = NDArray[Any]


def ratio(top: Array, bottom: Array, scale: float = 1) -> Array:
    """Return `scale * top / bottom`, with NaN wherever `bottom` is 0."""
    quotient = np.full(np.shape(top), np.nan)
    np.divide(scale * top, bottom, out=quotient, where=bottom != 0)
    return quotient


@dataclass(frozen=True)
class Runs:
    """Holds the test trials of one or more runs of a task, in one table. Practice rows are not among them.

    `runs["name"]` and `runs.has(...)` give one value for each row. Comparing those gives a mask: True or False for each
    row. `count`, `percent`, `mean`, `sum`, `max` and `last` then give one value for each run.

    Attributes:
        trials: The test rows of all the runs. Each run's rows are in the order in which they were done.
        index: For each row, the number of its run, from 0. `per_run[runs.index]` gives each row its run's value.
        size: How many runs there are. A run may have no rows.
        declared: The columns of a lab's task by name, for catching mistakes in its scorer. Empty for our tasks.

    Example:
        def score(self, runs):
            is_right = runs["correct"] == 1
            return {"accuracy_pct": runs.percent(is_right), "mean_rt_ms": runs.mean(runs["rt_ms"], where=is_right)}
    """

    trials: pd.DataFrame
    index: Array
    size: int
    declared: Mapping[str, Column] = field(default_factory=dict)
    _cache: dict[object, Array] = field(default_factory=dict)  # What `runs[name]` and `has` have returned.

    # One value for each row.

    def __getitem__(self, name: str) -> Array:
        """Return a column of numbers, with NaN for an empty cell. Yes and no are 1 and 0.

        Args:
            name: The column. For a column of text, use `has`.

        Example:
            is_slow = runs["rt_ms"] > 1000
        """
        if name not in self._cache:
            if name in self.declared and self.declared[name].kind is str:
                raise TaskMistake(f"The column {name} is text. Use runs.has('{name}', value), or compare it in derive.")
            self._cache[name] = self.trials[name].to_numpy(dtype=float)
        return self._cache[name]

    def has(self, name: str, value: object) -> Array:
        """Return a mask of the rows that have a value in a column.

        Args:
            name: The column.
            value: The value to look for. None finds the empty cells.

        Example:
            is_red = runs.has("ink", "red")
            timed_out = runs.has("response", None)
        """
        if (name, value) not in self._cache:
            levels = self.declared[name].levels if name in self.declared else ()
            if levels and value is not None and value not in levels:
                raise TaskMistake(f"The column {name} has no level {value!r}. {did_you_mean(str(value), levels)}")
            cells = self.trials[name]
            has_value = cells.isna() if value is None else cells == value
            self._cache[name, value] = has_value.to_numpy(dtype=bool)
        return self._cache[name, value]

    @property
    def every_row(self) -> Array:
        """Return a mask that is True for every row.

        Example:
            total_ms = runs.sum(runs["rt_ms"], where=runs.every_row)
        """
        return np.ones(len(self.index), dtype=bool)

    # One value for each run.

    def count(self, where: Array | None = None) -> Array:
        """Count each run's rows.

        Args:
            where: A mask of the rows to count. By default, all are counted.

        Example:
            errors = runs.count(runs["correct"] == 0)
        """
        run_of_row = self.index if where is None else self.index[where]
        return np.bincount(run_of_row, minlength=self.size)

    def sum(self, values: Array, where: Array) -> Array:
        """Add up each run's values. A run with no such rows gets 0, and one with a NaN among them gets NaN.

        Args:
            values: A number for each row.
            where: A mask of the rows to add up.

        Example:
            points_won = runs.sum(runs["points"], where=runs["correct"] == 1)
        """
        return np.bincount(self.index[where], weights=values[where], minlength=self.size)

    def mean(self, values: Array, where: Array | bool = True) -> Array:
        """Return the mean of each run's values, leaving NaN out. A run with no value gets NaN.

        Args:
            values: A number for each row.
            where: A mask of the rows to average. By default, all are averaged.

        Example:
            mean_rt_ms = runs.mean(runs["rt_ms"], where=runs["correct"] == 1)
        """
        rows = np.flatnonzero(where & ~np.isnan(values))  # Picking rows by number is faster than by mask.
        return ratio(self.sum(values, rows), self.count(rows))

    def percent(self, hits: Array, where: Array | bool = True) -> Array:
        """Return the share of each run's rows that are hits, from 0 to 100. A run with no such rows gets NaN.

        Args:
            hits: A mask of the rows that are hits.
            where: A mask of the rows that the share is taken of. By default, it is taken of all.

        Example:
            red_accuracy_pct = runs.percent(runs["correct"] == 1, where=runs.has("ink", "red"))
        """
        is_taken = np.broadcast_to(where, hits.shape)
        return ratio(self.count(hits & is_taken), self.count(is_taken), 100)

    def max(self, values: Array, where: Array | bool = True) -> Array:
        """Return the largest of each run's values, leaving NaN out. A run with no value gets NaN.

        Args:
            values: A number for each row.
            where: A mask of the rows to look at. By default, all are looked at.

        Example:
            span = runs.max(runs["length"], where=runs["correct"] == 1)
            fastest_ms = -runs.max(-runs["rt_ms"])
        """
        is_taken = where & ~np.isnan(values)
        largest = np.full(self.size, np.nan)
        np.fmax.at(largest, self.index[is_taken], values[is_taken])
        return largest

    def varies(self, values: Array, where: Array | bool = True) -> Array:
        """Return whether each run has at least two different values, leaving NaN out.

        Args:
            values: A number for each row.
            where: A mask of the rows to look at. By default, all are looked at.

        Example:
            was_adaptive = runs.varies(runs["exposure_ms"])
        """
        largest = self.max(values, where)
        smallest = -self.max(-values, where)
        return largest > smallest

    def last(self, values: Array) -> Array:
        """Return each run's last value that is not NaN. A run with no value gets NaN.

        Args:
            values: A number for each row.

        Example:
            level_reached = runs.last(runs["level"])
        """
        row_numbers = np.arange(len(values), dtype=float)
        last_row = self.max(row_numbers, where=~np.isnan(values))
        has_value = ~np.isnan(last_row)
        last_values = np.full(self.size, np.nan)
        last_values[has_value] = np.asarray(values)[last_row[has_value].astype(int)]
        return last_values

    def longest_streak(self, hits: Array) -> Array:
        """Return each run's largest number of hits in a row.

        Args:
            hits: A mask of the rows that are hits.

        Example:
            best_streak = runs.longest_streak(runs["correct"] == 1)
        """
        run_by_run = np.argsort(self.index, kind="stable")
        is_hit = hits[run_by_run]
        starts_a_run = np.diff(self.index[run_by_run], prepend=-1) != 0
        # A new streak begins with each miss and with each run.
        streak_of_row = np.cumsum(~is_hit | starts_a_run)
        hits_in_streak = np.bincount(streak_of_row, weights=is_hit)
        length_of_rows_streak = np.empty(len(hits))
        length_of_rows_streak[run_by_run] = hits_in_streak[streak_of_row]
        return self.max(length_of_rows_streak)

    # A table by condition.

    def breakdown(self, *by: str, **means: Array) -> pd.DataFrame:
        """Make a table with a row for each run and condition, as `Scorer.details` returns it.

        Its columns are `run_index`, those of `by`, those of BREAKDOWN (`trials`, `accuracy_pct` and the `mean_rt_ms`
        of right answers), and those of `means`.

        Args:
            by: The columns whose values make a condition.
            means: More columns of the table. Each is given as a number for each row, and is averaged.

        Example:
            by_ink = runs.breakdown("ink", timeouts_pct=100.0 * runs.has("response", None))
        """
        is_right = self["correct"] == 1
        measures = {
            "accuracy_pct": 100.0 * is_right,
            "mean_rt_ms": np.where(is_right, self["rt_ms"], np.nan),
            **means,
        }
        rows = self.trials[list(by)].assign(run_index=self.index, **measures)
        conditions = rows.groupby(["run_index", *by], observed=True)
        counts = conditions.size().to_frame("trials")
        return counts.join(conditions[list(measures)].mean()).reset_index()

    # Other runs, made from these.

    def where(self, kept: Array) -> "Runs":
        """Return the same runs with only some of their rows.

        Args:
            kept: A mask of the rows to keep.

        Example:
            answered = runs.where(~runs.has("response", None))
        """
        return self._with_rows(self.trials[kept], self.index[kept], self.size)

    def only(self, chosen: Array) -> "Runs":
        """Return only some of the runs, numbered afresh from 0.

        Args:
            chosen: The numbers of the runs to keep, in rising order.

        Example:
            long_runs = runs.only(np.flatnonzero(runs.count() >= 100))
        """
        is_kept = np.isin(self.index, chosen)
        new_index = np.searchsorted(chosen, self.index[is_kept])
        trials = self.trials[is_kept].assign(run_index=new_index)
        return self._with_rows(trials, new_index, len(chosen))

    def without_times(self, left_out: Array) -> "Runs":
        """Return the same runs with `rt_ms` emptied in some rows. Those rows still count towards accuracy.

        Args:
            left_out: A mask of the rows whose time is emptied.

        Example:
            trimmed = runs.without_times(runs["rt_ms"] < 200)
        """
        if not left_out.any():
            return self
        trials = self.trials.assign(rt_ms=np.where(left_out, np.nan, self["rt_ms"]))
        return self._with_rows(trials, self.index, self.size)

    def regrouped(self, index: Array, size: int) -> "Runs":
        """Return the same rows in other groups, so that `mean` and the others give one value for each group.

        Args:
            index: For each row, the number of its group, from 0.
            size: How many groups there are.

        Example:
            odd_and_even = runs.regrouped(2 * runs.index + (runs["trial"] % 2 == 0), 2 * runs.size)
        """
        return replace(self, index=index, size=size)

    def repeated(self, times: int) -> "Runs":
        """Return the same runs with several copies of their rows. Reliability scores many random splits at once so.

        Args:
            times: How many copies of the whole table follow each other.

        Example:
            doubled_counts = runs.repeated(2).count()
        """
        if times == 1:
            return self
        rows = np.tile(np.arange(len(self.index)), times)
        trials = self.trials.iloc[rows].reset_index(drop=True)
        return self._with_rows(trials, self.index[rows], self.size)

    def _with_rows(self, trials: pd.DataFrame, index: Array, size: int) -> "Runs":
        """Return runs with other rows, and so with nothing cached."""
        return Runs(trials, index, size, self.declared)
