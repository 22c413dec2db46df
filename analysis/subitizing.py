"""Scores the subitizing mode of Eucalculia.

Small quantities are seen at a glance, and larger ones are counted. So the time to answer rises slowly at first, and
then steeply. In an assessment, two joined straight segments are fitted to the median correct time for each value.

- `subitizing_range` is the value at which the two segments meet, the "bend".
- `subitizing_slope_ms` and `counting_slope_ms` are the time that each item adds, below and above the bend.
- `mean_exposure_ms` is how long the flashes were on average. It falls as training goes on.
- Accuracy, time, the level and the best streak are in `analysis/eucalculia.py`.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.eucalculia import SHARED_SCORES, describe_flashes, shared_scores, starting_settings, streaks
from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Score, Scorer, accuracy_curve, practice_methods, spoken_methods, time_curve
from conditions.subitizing.row import Row

FIT_UP_TO = 8  # The top value of an assessment stays out of the fit as well, because people guess it.
MIN_CORRECT_PER_VALUE = 3  # A value with fewer right answers has no median.
MIN_VALUES = 6  # A run with fewer medians is not fitted.
BEND_P = 0.05  # The bend must beat a straight line at this level.
BEND_STEP = 0.02  # The distance between the bends that are tried.
LINE_PARAMETERS = 2  # An intercept and a slope.
BEND_PARAMETERS = 2  # Where the bend is, and how much steeper the second segment is.
MIN_RESIDUAL = 1e-6  # So that a perfect fit does not divide by zero.


class Subitizing(Scorer):
    """Scores accuracy and time, how far training has come, and in an assessment the subitizing range."""

    name = "subitizing"
    title = "Subitizing"
    row = Row
    depends_on_order = True
    uses_every_column = False
    scores = (
        *SHARED_SCORES,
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
        """Compare each response with the value that was shown."""
        is_right = trials["response"] == trials["value"]
        return {"correct": is_right, "_streak": streaks(trials, is_right)}

    def chance(self, runs: Runs) -> Array:
        """Give one in the number of values that could come. Data without `max_value` go by the run's largest value."""
        largest_shown = runs.max(runs["value"])[runs.index]
        alternatives: Array = np.where(np.isnan(runs["max_value"]), largest_shown, runs["max_value"])
        return 1 / np.maximum(alternatives, 2)

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Score each run, and fit the two segments to each assessment."""
        bend, slope_below_ms, slope_above_ms = fit_two_segments(_median_times_ms(runs))
        return shared_scores(runs) | {
            "mean_exposure_ms": runs.mean(runs["exposure_ms"]),
            "subitizing_range": bend,
            "subitizing_slope_ms": slope_below_ms,
            "counting_slope_ms": slope_above_ms,
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate accuracy and time by value."""
        return {"values": runs.breakdown("value")}

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Name the settings that only say where training begins."""
        return starting_settings(settings)

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        max_value = settings["levels"][settings["start_level"] - 1]
        if settings["trials_per_value"]:
            trials = f"{settings['trials_per_value']} trials for each value from 1 to {max_value}"
        else:
            trials = f"{settings['trials']} trials a run"
        if settings.get("practice_trials"):
            trials += f", after {practice_methods(settings)}"

        verb = "said" if settings.get("spoken") else "entered"
        text = f"Participants {verb} how many items they saw, in {trials}. {describe_flashes(settings)}"
        if settings.get("spoken"):
            text += f" The time limit was {settings['spoken_limit_ms']} ms. {spoken_methods(settings)}"
        if not settings["training"]:
            text += (
                " The subitizing range is the bend of a continuous two-segment fit to the median correct times "
                f"for values 1 to {min(FIT_UP_TO, max_value - 1)}."
            )
        return text


def _median_times_ms(runs: Runs) -> Array:
    """Return the median correct times, with a row for each run and a column for each value from 1 to FIT_UP_TO.

    Training runs get none, because their times depend on the adapted exposure.
    """
    value = runs["value"]
    has_correct_time = (runs["correct"] == 1) & ~np.isnan(runs["rt_ms"])
    is_fitted_value = (value >= 1) & (value <= FIT_UP_TO) & (value != runs["max_value"])
    is_usable = has_correct_time & is_fitted_value & ~_is_training(runs)[runs.index]

    # The cells of the table are numbered row after row.
    cell_numbers = runs.index[is_usable] * FIT_UP_TO + value[is_usable].astype(int) - 1
    times_by_cell = pd.Series(runs["rt_ms"][is_usable]).groupby(cell_numbers)
    medians = times_by_cell.median()[times_by_cell.size() >= MIN_CORRECT_PER_VALUE]
    table = np.full(runs.size * FIT_UP_TO, np.nan)
    table[medians.index.to_numpy(dtype=int)] = medians.to_numpy()
    return table.reshape(runs.size, FIT_UP_TO)


def _is_training(runs: Runs) -> Array:
    """Say whether each run was training. Data without the column `training` are judged by protocol and exposure."""
    training_column = runs.max(runs["training"])
    is_assessment = runs.count(runs.has("protocol", "assessment")) > 0
    is_standard = runs.count(runs.has("protocol", "standard")) > 0
    looks_like_training = ~is_assessment & (is_standard | runs.varies(runs["exposure_ms"]))
    return np.where(np.isnan(training_column), looks_like_training, training_column == 1)


def fit_two_segments(medians_ms: Array) -> Array:
    """Fit two joined segments by least squares to each run's times, which are a row with values 1, 2, ... as columns.

    Returns three rows, with a column for each run: the bend, the slope below it, and the slope above it. They are NaN
    where a run has too few values, where the second segment is not steeper and rising, or where one line does as well.
    """
    fits = np.full((3, len(medians_ms)), np.nan)
    # Reliability asks for hundreds of fits for each run, so all runs that have the same values are fitted at once.
    patterns, pattern_of_run = np.unique(~np.isnan(medians_ms), axis=0, return_inverse=True)
    for pattern_index, has_value in enumerate(patterns):
        if has_value.sum() >= MIN_VALUES:
            has_pattern = pattern_of_run.ravel() == pattern_index
            values = np.flatnonzero(has_value) + 1.0
            times_ms = medians_ms[has_pattern][:, has_value].T
            fits[:, has_pattern] = _fit_runs_with_same_values(values, times_ms)
    return fits


def _fit_runs_with_same_values(values: Array, times_ms: Array) -> Array:
    """Do the work of `fit_two_segments` for times that have a row for each of `values`, and a column for each run.

    The model is: time = intercept + slope × value + extra slope × hinge. The hinge is 0 up to the bend, and
    value − bend after it. Every bend on a fine grid is tried, and each run gets the bend that explains most.
    """
    # Each segment rests on at least two values.
    bends = np.arange(values[1], values[-2] + BEND_STEP / 2, BEND_STEP)
    hinges = np.maximum(values[:, None] - bends, 0)  # Values by bends.

    # Take the best straight line out of the times, and out of each hinge. Regressing what is left of the times on what
    # is left of a hinge gives the same extra slope as the whole model does (the Frisch-Waugh-Lovell theorem).
    line = np.column_stack([np.ones_like(values), values])
    fit_line = np.linalg.pinv(line)  # fit_line @ y gives the intercept and the slope of y.
    time_residuals = times_ms - line @ fit_line @ times_ms
    hinge_residuals = hinges - line @ fit_line @ hinges
    cross_products = hinge_residuals.T @ time_residuals  # Bends by runs, as are the next two.
    extra_slopes = cross_products / (hinge_residuals**2).sum(axis=0)[:, None]
    explained_by_bend = extra_slopes * cross_products  # Sums of squares.

    best_bend = explained_by_bend.argmax(axis=0)
    each_run = np.arange(times_ms.shape[1])
    extra_slope = extra_slopes[best_bend, each_run]
    explained = explained_by_bend[best_bend, each_run]
    _, slope_below = fit_line @ (times_ms - extra_slope * hinges[:, best_bend])
    slope_above = slope_below + extra_slope

    # An F test compares the two segments with one straight line.
    unexplained = np.maximum((time_residuals**2).sum(axis=0) - explained, MIN_RESIDUAL)
    residual_df = len(values) - LINE_PARAMETERS - BEND_PARAMETERS
    f_ratio = (explained / BEND_PARAMETERS) / (unexplained / residual_df)
    p_value = scipy.special.fdtrc(BEND_PARAMETERS, residual_df, f_ratio)  # The upper tail of the F distribution.

    is_supported = (extra_slope > 0) & (slope_above > 0) & (p_value < BEND_P)
    return np.where(is_supported, [bends[best_bend].round(2), slope_below, slope_above], np.nan)


SCORER = Subitizing()
