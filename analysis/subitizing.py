"""Scoring subitizing, with the fit that finds the subitizing range."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.eucalculia import SCORES, flash_methods, shared_scores, starting_settings
from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Score, Scorer, accuracy_curve, practice_methods, time_curve
from conditions.subitizing.row import Row

FIT_UP_TO = 8  # The top value of an assessment stays out as well, because people guess it.
MIN_CORRECT_PER_VALUE = 3
MIN_VALUES = 6
BEND_P = 0.05  # The bend must beat a straight line at this level.
BEND_STEP = 0.02


class Subitizing(Scorer):
    name = "subitizing"
    title = "Subitizing"
    row = Row
    uses_every_column = False
    scores = (
        *SCORES,
        Score("mean_exposure_ms", "Mean exposure asked for.", label="Mean exposure", across_days=True),
        Score(
            "subitizing_range",
            "Where the two-segment fit bends. Assessments only.",
            label="Subitizing range",
            main=True,
        ),
        Score("subitizing_slope_ms", "Time per item below the bend.", label="Subitizing slope"),
        Score("counting_slope_ms", "Time per item above the bend.", label="Counting slope"),
    )
    detail_columns: ClassVar = {"values": (Score("value", "The quantity shown.", int), *BREAKDOWN)}
    curves = (
        time_curve("Time by numerosity", "values", x="value", x_label="Quantity"),
        accuracy_curve("Accuracy by numerosity", "values", x="value", x_label="Quantity"),
    )
    strata = ("value",)

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        return {"correct": trials["response"] == trials["value"]}

    def chance(self, runs: Runs) -> Array:
        alternatives: Array = np.where(
            np.isnan(runs["max_value"]), runs.max(runs["value"])[runs.index], runs["max_value"]
        )
        return 1 / np.maximum(alternatives, 2)

    def score(self, runs: Runs) -> Mapping[str, Array]:
        value, rt_ms = runs["value"], runs["rt_ms"]
        usable = (runs["correct"] == 1) & ~np.isnan(rt_ms) & (value >= 1) & (value <= FIT_UP_TO)
        usable &= (value != runs["max_value"]) & ~_is_training(runs)[runs.index]
        cells = pd.Series(rt_ms[usable]).groupby(runs.index[usable] * FIT_UP_TO + value[usable].astype(int) - 1)
        found = cells.median()[cells.size() >= MIN_CORRECT_PER_VALUE]
        medians = np.full(runs.size * FIT_UP_TO, np.nan)
        medians[found.index.to_numpy(dtype=int)] = found.to_numpy()
        bend, below, above = fit_two_segments(medians.reshape(runs.size, FIT_UP_TO))
        return shared_scores(runs) | {
            "mean_exposure_ms": runs.mean(runs["exposure_ms"]),
            "subitizing_range": bend,
            "subitizing_slope_ms": below,
            "counting_slope_ms": above,
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"values": runs.breakdown("value")}

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return starting_settings(settings)

    def methods(self, settings: Mapping[str, Any]) -> str:
        each, top = settings["trials_per_value"], settings["levels"][settings["start_level"] - 1]
        trials = f"{each} trials for each value from 1 to {top}" if each else f"{settings['trials']} trials a run"
        if settings.get("practice_trials"):
            trials += f", after {practice_methods(settings)}"
        fit = (
            ""
            if settings["training"]
            else f" The subitizing range is the bend of a continuous two-segment fit to the median correct times "
            f"for values 1 to {min(FIT_UP_TO, top - 1)}."
        )
        return f"Participants entered how many items they saw, in {trials}. {flash_methods(settings)}{fit}"


def _is_training(runs: Runs) -> Array:
    """Training times depend on the adapted exposure. Data that do not say are judged by protocol and exposure."""
    said = runs.max(runs["training"])
    assessment = runs.count(runs.has("protocol", "assessment")) > 0
    standard = runs.count(runs.has("protocol", "standard")) > 0
    adapted = runs.varies(runs["exposure_ms"])
    return np.where(np.isnan(said), ~assessment & (standard | adapted), said == 1)


def fit_two_segments(medians: Array) -> Array:
    """For each row of times at values 1, 2, ...: the bend and both slopes of a continuous least-squares fit.

    NaN where there are too few values, the second segment is not steeper, or one line does as well.
    """
    fits = np.full((3, len(medians)), np.nan)
    patterns, pattern_of = np.unique(~np.isnan(medians), axis=0, return_inverse=True)
    for at, present in enumerate(patterns):
        if present.sum() < MIN_VALUES:
            continue
        rows, x = pattern_of.ravel() == at, np.flatnonzero(present) + 1.0
        y, line = medians[rows][:, present].T, np.column_stack([np.ones_like(x), x])
        # Each segment rests on at least two values.
        bends = np.arange(x[1], x[-2] + BEND_STEP / 2, BEND_STEP)
        hinges, project = np.maximum(x[:, None] - bends, 0), np.linalg.pinv(line)
        y_left, hinges_left = y - line @ project @ y, hinges - line @ project @ hinges
        gains = hinges_left.T @ y_left / (hinges_left**2).sum(axis=0)[:, None]
        explained = gains * (hinges_left.T @ y_left)
        best, each = explained.argmax(axis=0), np.arange(y.shape[1])
        gain, gained, freedom = gains[best, each], explained[best, each], len(x) - 4
        residual = np.maximum((y_left**2).sum(axis=0) - gained, 1e-6)
        below = (project @ (y - gain * hinges[:, best]))[1]
        supported = (
            (gain > 0)
            & (below + gain > 0)
            & (scipy.special.fdtrc(2, freedom, gained / 2 / (residual / freedom)) < BEND_P)
        )
        fits[:, rows] = np.where(supported, [bends[best].round(2), below, below + gain], np.nan)
    return fits


SCORER = Subitizing()
