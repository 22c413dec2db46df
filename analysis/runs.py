"""Sums and means for many runs at once. Scorers are written against this, so one run and ten thousand
go through the same code."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from conditions.columns import Column
from conditions.errors import TaskMistake, nearest

Array = NDArray[Any]


def ratio(top: Array, bottom: Array, scale: float = 1) -> Array:
    """NaN where there is nothing to divide by."""
    quotient: Array = np.divide(scale * top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)
    return quotient


@dataclass(frozen=True)
class Runs:
    trials: pd.DataFrame  # Test rows only, in the order they were run.
    index: Array  # Each row's run, from 0.
    size: int
    _cache: dict[object, Array] = field(default_factory=dict)
    declared: Mapping[str, Column] = field(default_factory=dict)  # Given for a lab's task, to catch its mistakes.

    def __getitem__(self, name: str) -> Array:
        """A numeric column, NaN where empty."""
        if name not in self._cache:
            if name in self.declared and self.declared[name].kind is str:
                raise TaskMistake(f"The column {name} is text. Use runs.has('{name}', value), or compare it in derive.")
            self._cache[name] = self.trials[name].to_numpy(dtype=float)
        return self._cache[name]

    def has(self, name: str, value: object) -> Array:
        """Which rows have this value in a column; with None, which are empty."""
        if (name, value) not in self._cache:
            levels = self.declared[name].levels if name in self.declared else ()
            if levels and value not in (*levels, None):
                raise TaskMistake(f"The column {name} has no level {value!r}. {nearest(str(value), levels)}")
            found = self.trials[name].isna() if value is None else self.trials[name] == value
            self._cache[name, value] = found.to_numpy(dtype=bool)
        return self._cache[name, value]

    @property
    def every_row(self) -> Array:
        return np.ones(len(self.index), dtype=bool)

    def regrouped(self, index: Array, size: int) -> "Runs":
        return replace(self, index=index, size=size)

    def repeated(self, times: int) -> "Runs":
        """With all the rows again, so many times over."""
        if times == 1:
            return self
        rows = np.tile(np.arange(len(self.index)), times)
        return replace(self, trials=self.trials.iloc[rows].reset_index(drop=True), index=self.index[rows], _cache={})

    def where(self, kept: Array) -> "Runs":
        """The same runs with only some of their rows."""
        return replace(self, trials=self.trials[kept], index=self.index[kept], _cache={})

    def only(self, chosen: Array) -> "Runs":
        """Only some runs, given by their numbers in rising order. They are numbered afresh from 0."""
        rows = np.isin(self.index, chosen)
        index = np.searchsorted(chosen, self.index[rows])
        return replace(self, trials=self.trials[rows].assign(run_index=index), index=index, size=len(chosen), _cache={})

    def without_times(self, left_out: Array) -> "Runs":
        """The same runs with the times of some rows emptied. Accuracy still counts those rows."""
        if not left_out.any():
            return self
        return replace(self, trials=self.trials.assign(rt_ms=np.where(left_out, np.nan, self["rt_ms"])), _cache={})

    def count(self, where: Array | None = None) -> Array:
        return np.bincount(self.index if where is None else self.index[where], minlength=self.size)

    def sum(self, values: Array, where: Array) -> Array:
        return np.bincount(self.index[where], weights=values[where], minlength=self.size)

    def mean(self, values: Array, where: Array | bool = True) -> Array:
        rows = np.flatnonzero(where & ~np.isnan(values))  # Picking by place is faster than by mask.
        return ratio(self.sum(values, rows), self.count(rows))

    def percent(self, hits: Array, where: Array | bool = True) -> Array:
        kept = np.broadcast_to(where, hits.shape)
        return ratio(self.count(hits & kept), self.count(kept), 100)

    def max(self, values: Array, where: Array | bool = True) -> Array:
        kept, largest = where & ~np.isnan(values), np.full(self.size, np.nan)
        np.fmax.at(largest, self.index[kept], values[kept])
        return largest

    def varies(self, values: Array, where: Array | bool = True) -> Array:
        """Whether a run has more than one value."""
        varies: Array = self.max(values, where) > -self.max(-values, where)
        return varies

    def last(self, values: Array) -> Array:
        """Each run's last value that is not empty."""
        rows = self.max(np.arange(len(values), dtype=float), ~np.isnan(values))
        found: Array = np.append(values, np.nan)[np.nan_to_num(rows, nan=-1).astype(int)]
        return found

    def longest_streak(self, hits: Array) -> Array:
        order = np.argsort(self.index, kind="stable")
        streaks = np.cumsum(~hits[order] | (np.diff(self.index[order], prepend=-1) != 0))
        lengths = np.empty(len(hits))
        lengths[order] = np.bincount(streaks, weights=hits[order])[streaks]
        return self.max(lengths)

    def breakdown(self, *by: str, **means: Array) -> pd.DataFrame:
        """Trials, accuracy and mean correct time for each run and each value of some columns."""
        right = self["correct"] == 1
        measures = {
            "accuracy_pct": 100.0 * right,
            "mean_rt_ms": np.where(right, self["rt_ms"], np.nan),
            **means,
        }
        frame = self.trials[list(by)].assign(run_index=self.index, **measures)
        groups = frame.groupby(["run_index", *by], observed=True)
        return groups.size().to_frame("trials").join(groups[list(measures)].mean()).reset_index()
