"""Rows that a map drops, in a task where a trial's meaning depends on the trials before it.

A dropped trial is not scored, but it still came before the next one. So the scorer is shown it while it derives its
columns. A dropped row that was some other screen, such as a fixation cross, must leave no gap in the trial numbers.
"""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.identity import IDENTITY, NUMBER_WHERE_EMPTY
from analysis.runs import Array
from analysis.scorer import Scorer
from conditions.tables.table import Table


class Dropped(enum.IntEnum):
    """What a row was, as far as the rule that dropped it shows."""

    NOT = 0
    TRIAL = 1  # It was dropped for its answer or its time.
    TRIAL_OR_PRACTICE = 2  # It was dropped for something else, and rows like it have answers.
    OTHER_SCREEN = 3  # No row like it has an answer, or such a row comes with every trial.


@dataclass(frozen=True)
class DroppedRows:
    """Holds the rows that a map dropped, in our columns."""

    table: Table
    kinds: Array  # A `Dropped` for each row.


def answer_names(scorer: Scorer) -> tuple[str, ...]:
    """Name the columns that hold what the participant did."""
    return ("rt_ms", "correct", scorer.answer)


def stimulus_names(scorer: Scorer) -> list[str]:
    """Name the columns that every trial has, whatever the participant did."""
    needed = [column for column in scorer.columns if column.role == "needed" and not column.may_be_empty]
    return [column.name for column in needed if column.name not in answer_names(scorer)]


def with_dropped_trials(scorer: Scorer, trials: pd.DataFrame, dropped: pd.DataFrame) -> pd.DataFrame:
    """Return the trials in file order, with their runs' dropped trials. The column `_dropped` tells them apart."""
    keys = ["_source", *IDENTITY]
    runs = trials[[*keys, "run_index"]].drop_duplicates(keys)
    as_objects = dict.fromkeys(keys, object)
    dropped = dropped.fillna(NUMBER_WHERE_EMPTY).astype(as_objects).merge(runs.astype(as_objects), on=keys)
    rows = pd.concat([trials.assign(_dropped=Dropped.NOT), dropped], ignore_index=True)
    rows = rows.sort_values(["_source", "_row"], ignore_index=True)

    is_kept = rows["_dropped"] == Dropped.NOT
    is_trial = rows[stimulus_names(scorer)].notna().all(axis=1) & (rows["_dropped"] != Dropped.OTHER_SCREEN)
    is_trial &= ~_comes_before_its_block(rows, is_kept) & ~_has_number_of_a_kept_trial(rows, is_kept)
    is_trial |= is_kept
    rows["trial"] -= _screens_numbered_so_far(rows, is_trial)
    return rows[is_trial].reset_index(drop=True)


def _blocks_of(rows: pd.DataFrame) -> list[pd.Series]:
    return [rows[name] for name in ("run_index", "block") if name in rows]


def _comes_before_its_block(rows: pd.DataFrame, is_kept: pd.Series) -> pd.Series:
    """Find the rows that may be practice: dropped ones that no kept row of their block precedes."""
    follows_kept_row = is_kept.groupby(_blocks_of(rows), dropna=False).cummax()
    return (rows["_dropped"] == Dropped.TRIAL_OR_PRACTICE) & ~follows_kept_row


def _has_number_of_a_kept_trial(rows: pd.DataFrame, is_kept: pd.Series) -> pd.Series:
    """Find the rows that are another part of a kept trial, such as its feedback."""
    channel = [rows["channel"].astype(object)] if "channel" in rows else []
    same_trial = is_kept.groupby([*_blocks_of(rows), *channel, rows["trial"]], dropna=False)
    return rows["trial"].notna() & same_trial.transform("any")


def _screens_numbered_so_far(rows: pd.DataFrame, is_trial: pd.Series) -> pd.Series:
    """Count, for each row, the trial numbers that other screens have used up in its run."""
    by_run = rows["trial"].where(is_trial).groupby(rows["run_index"])
    lies_between_trials = (by_run.ffill() < rows["trial"]) & (rows["trial"] < by_run.bfill())
    is_new_number = rows["trial"] != rows["trial"].groupby(rows["run_index"]).shift()
    return (lies_between_trials & is_new_number).groupby(rows["run_index"]).cumsum()


def of_kept_trials(derived: Mapping[str, Any], rows: pd.DataFrame) -> dict[str, Array]:
    """Take the dropped trials out of the columns that a scorer derived from `with_dropped_trials`."""
    is_kept = (rows["_dropped"] == Dropped.NOT).to_numpy()
    return {name: np.asarray(values)[is_kept] for name, values in derived.items()}
