"""Scoring the number line.

Throughout, x is the target and y is the estimate, both counted from the start of a line of length U.

- The **percent absolute error** (`pae_pct`) is the mean of 100 · |y − x| / U.
- The **linear** and **logarithmic R²** say how well a straight line in x, or in ln x, predicts y.
- The **log weight** λ mixes those two shapes, from 0 for linear to 1 for logarithmic:
  y = a · ((1 − λ) · x + λ · (U / ln U) · ln x).
- The **power exponent** β is that of the one-cycle power model, y = U · x^β / (x^β + (U − x)^β). At 1 there is no bias.
  Below 1, the estimates are drawn towards the middle.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis import guessing
from analysis.runs import Array, Runs, ratio
from analysis.scorer import N_TRIALS, Curve, Score, Scorer, first_reason, practice_methods
from analysis.scoring.fits import line_fit
from conditions.numberline.row import Row

FEWEST_ESTIMATES = 4  # For any fit, and for calling a run a guess.
SHORT_RUN_R = 0.5  # A short run whose estimates follow their targets more closely is not taken for guessing.
CROWDED_OVER = 2 / 3  # With a greater share of its targets in one half of the line, a run gets no power exponent.

# These three are shares of the line's length.
ONE_PLACE_WITHIN = 0.02  # Estimates that span no more than this are all at one place.
TARGETS_APART_OVER = 0.1  # Targets that span more than this are not.
# A mark on paper can be a little past an end. Further from the middle, it is in another unit or a code for missing.
FAR_OFF_FROM_MIDDLE = 0.75

# The search for the power exponent
BETA_RANGE = (0.02, 20)
BETA_GRID_POINTS = 13
BETA_HALVINGS = 18


class NumberLine(Scorer):
    """Declares the scores of the number line, and works them out for all runs at once."""

    name = "numberline"
    title = "Number line"
    references = (
        "Siegler, R. S., & Opfer, J. E. (2003). The development of numerical estimation: Evidence for multiple "
        "representations of numerical quantity. Psychological Science, 14(3), 237–243.",
    )
    row = Row
    answer = "estimate"
    uses_every_column = False
    scores = (
        N_TRIALS,
        Score("pae_pct", "Mean absolute error, as a share of the line.", label="Absolute error", main=True),
        Score("r2_linear", "R² of estimate on target.", label="Linear R²", main=True),
        Score("linear_slope", "The slope of that line.", label="Linear slope"),
        Score("r2_log", "R² of estimate on ln target, both from the line's start.", label="Logarithmic R²"),
        Score("log_weight", "λ of the mixed model: 0 is linear, 1 logarithmic.", label="Log weight", main=True),
        Score("power_beta", "β of the one-cycle power model; 1 is unbiased.", label="Power exponent"),
        Score(
            "fit_note",
            "Why some fits are empty: too_few_estimates, several_lines, targets_crowd_one_half or no_finite_fit.",
            str,
            "Why a fit is empty",
        ),
    )
    detail_columns: ClassVar = {
        "tenths": (
            Score("tenth", "The tenth of the line in which the targets lie, from 1.", int),
            Score("trials", "Test trials.", int),
            Score("target_pct", "Their mean place on the line."),
            Score("estimate_pct", "The mean place of their estimates."),
            Score("bias_pct", "Estimate minus target."),
            Score("pae_pct", "Mean absolute error."),
        )
    }
    curves = (
        Curve(
            "Estimates",
            "tenths",
            x="tenth",
            y="estimate_pct",
            x_label="Target's tenth",
            y_label="Place on the line (%)",
        ),
        Curve("Bias", "tenths", x="tenth", y="bias_pct", x_label="Target's tenth", y_label="Points too far right"),
    )
    strata = ("tenth",)
    derived_strata = ("tenth",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse a line that does not rise, a target that is off its line, and an estimate that is far off it."""
        start = trials["line_min"].fillna(0)
        end = trials["line_max"]
        yield end <= start, "line_max", "is not above line_min"
        yield (trials["target"] < start) | (trials["target"] > end), "target", "is not on the line"

        from_middle = (trials["estimate"] - (start + end) / 2).abs()
        is_far_off = from_middle > FAR_OFF_FROM_MIDDLE * (end - start)
        yield is_far_off, "estimate", "is far off the line. Give it in the line's own numbers, or leave it empty"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Warn of estimates just off the line, and of a file whose estimates seem to be in another unit."""
        start = trials["line_min"].fillna(0)
        end = trials["line_max"]
        estimate = trials["estimate"]
        warning = "{} estimate(s) lie off the line, and were scored. If that is a code for missing, empty the cells."
        yield (estimate < start) | (estimate > end), "estimate", warning

        largest_in_file = trials[["estimate", "target"]].groupby(trials["_source"]).transform("max")
        are_all_small = 5 * largest_in_file["estimate"] < largest_in_file["target"]
        warning = "all {} estimates are under a fifth of the largest target. Are they in the line's own numbers?"
        yield estimate.notna() & (start >= 0) & are_all_small, "estimate", warning

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each line's length, the target x and the estimate y from its start, and the target's tenth."""
        start = trials["line_min"].fillna(0).to_numpy()
        length = trials["line_max"].to_numpy() - start
        x = trials["target"].to_numpy() - start
        y = trials["estimate"].to_numpy() - start
        tenth = np.minimum(10, 10 * x // length + 1)  # The right end belongs to the last tenth.
        return {"length": length, "x": x, "y": y, "tenth": tenth}

    def speeded(self, runs: Runs) -> Array:
        """Select no rows, since time does not matter in this task."""
        return ~runs.every_row

    def guessed(self, runs: Runs) -> Array:
        """Find the runs whose estimates do not rise with their targets, by a one-sided test of the correlation."""
        count = _count_estimates(runs)
        slope, r2 = line_fit(runs, runs["x"] / runs["length"], runs["y"] / runs["length"])
        r = np.sign(slope) * np.sqrt(r2)
        # The two floors keep t finite for a very short run, and for a perfect one.
        t = r * np.sqrt(np.maximum(count - 2, 1) / np.maximum(1 - r2, 1e-12))
        p = scipy.special.stdtr(count - 2, -t)  # The distribution function of Student's t.

        could_be_luck = (count >= FEWEST_ESTIMATES) & (p >= guessing.CHANCE_P)
        is_short_and_close = (count <= guessing.SHORT_UP_TO) & (r > SHORT_RUN_R)
        guessed: Array = could_be_luck & ~is_short_and_close & ~self.not_done(runs)
        return guessed

    def not_done(self, runs: Runs) -> Array:
        """Find the runs with no estimate, or with all estimates at one place although the targets were not."""
        count = _count_estimates(runs)
        has_no_estimate = (runs.count() > 0) & (count == 0)
        estimates_are_together = _share_spanned(runs, runs["y"]) <= ONE_PLACE_WITHIN
        targets_are_apart = _share_spanned(runs, runs["x"]) > TARGETS_APART_OVER
        is_at_one_place = estimates_are_together & targets_are_apart & (count >= FEWEST_ESTIMATES)
        not_done: Array = has_no_estimate | is_at_one_place
        return not_done

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out the scores that reliability needs, without the slow fit of the power model."""
        x = runs["x"]
        y = runs["y"]
        fitted = _rows_to_fit(runs)
        slope, r2 = line_fit(runs, x, y, fitted)
        return {
            "pae_pct": runs.mean(100 * np.abs(y - x) / runs["length"]),
            "r2_linear": r2,
            "linear_slope": slope,
            "log_weight": _log_weight(runs, fitted),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run. For a run that lacks a fit, note why."""
        fitted = _rows_to_fit(runs)
        is_crowded = _targets_crowd_one_half(runs, fitted)
        _, r2_log = line_fit(runs, _ln(runs["x"]), runs["y"], fitted)
        fits = {
            **self.main_scores(runs),
            "r2_log": r2_log,
            "power_beta": _power_beta(runs, fitted & ~is_crowded[runs.index]),
        }
        why_no_fit = {
            "too_few_estimates": _count_estimates(runs) < FEWEST_ESTIMATES,
            "several_lines": runs.count(fitted) == 0,
            "targets_crowd_one_half": is_crowded,
            "no_finite_fit": np.isnan(list(fits.values())).any(axis=0),
        }
        return {**fits, "n_trials": runs.count(), "fit_note": first_reason(why_no_fit)}

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break the estimates and their errors down by the tenth of the line in which the target lies."""
        estimated = runs.where(~np.isnan(runs["y"]))
        target_pct = 100 * estimated["x"] / estimated["length"]
        estimate_pct = 100 * estimated["y"] / estimated["length"]
        bias_pct = estimate_pct - target_pct
        tenths = estimated.breakdown(
            "tenth", target_pct=target_pct, estimate_pct=estimate_pct, bias_pct=bias_pct, pae_pct=np.abs(bias_pct)
        )
        return {"tenths": tenths}

    def level_values(self, runs: Runs) -> Mapping[Score, Array]:
        """Give each trial's error and bias, for `analyze --by` to average."""
        bias_pct = 100 * (runs["y"] - runs["x"]) / runs["length"]
        return {
            Score("pae_pct", "Mean absolute error.", label="Absolute error"): np.abs(bias_pct),
            Score("bias_pct", "Estimate minus target, as a share of the line.", label="Bias", is_effect=True): bias_pct,
        }

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """Say what each key does, for the report's Method section."""
        key_by_side = super().answer_keys(settings)
        return {f"to move the marker {side}": key for side, key in key_by_side.items()}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        practice = practice_methods(settings)
        if not settings["conditions_file"]:
            practice += " on the ends alone"
        return (
            f"After {practice}, participants placed {_describe_targets_and_line(settings)} with only its ends labelled "
            "(after Siegler and Opfer, 2003). There was no marker until they responded, no time limit and "
            "no feedback. The linear, logarithmic, mixed and one-cycle power models were fitted to single trials by "
            "least squares."
        )


def _describe_targets_and_line(settings: Mapping[str, Any]) -> str:
    if settings["conditions_file"]:
        return f"the numbers listed in {settings['conditions_file']} on a line"
    if settings["targets"]:
        targets = "the numbers " + ", ".join(str(target) for target in settings["targets"])
    else:
        targets = f"one number from each of {settings['stretches']} equal stretches"
    return f"{targets}, in random order, on a line from {settings['line_min']} to {settings['line_max']}"


def _count_estimates(runs: Runs) -> Array:
    return runs.count(~np.isnan(runs["y"]))


def _share_spanned(runs: Runs, places: Array) -> Array:
    """Return the share of the line between each run's lowest and highest place."""
    shares = places / runs["length"]
    highest = runs.max(shares)
    lowest = -runs.max(-shares)
    spanned: Array = highest - lowest
    return spanned


def _rows_to_fit(runs: Runs) -> Array:
    """Select the estimates of the runs that have enough of them, on one line. Different lengths share no curve."""
    can_be_fitted = (_count_estimates(runs) >= FEWEST_ESTIMATES) & ~runs.varies(runs["length"])
    rows: Array = ~np.isnan(runs["y"]) & can_be_fitted[runs.index]
    return rows


def _targets_crowd_one_half(runs: Runs, fitted: Array) -> Array:
    """Find the runs with too many targets in one half of the line for the power model, which spans both halves."""
    in_left_half = runs.count(fitted & (2 * runs["x"] < runs["length"]))
    in_right_half = runs.count(fitted & (2 * runs["x"] > runs["length"]))
    is_crowded: Array = np.maximum(in_left_half, in_right_half) > CROWDED_OVER * (in_left_half + in_right_half)
    return is_crowded


def _ln(values: Array) -> Array:
    """Take natural logarithms. A target at the line's very start has none, and gets NaN, so the fits leave it out."""
    logs: Array = np.log(np.where(values > 0, values, np.nan))
    return logs


def _log_weight(runs: Runs, fitted: Array) -> Array:
    """Fit λ in y = a · ((1 − λ) · x + λ · g), where g is the target's place on a logarithmic line.

    That is a regression of y on x and g, with no intercept and no negative weight, and λ is g's share of the two
    weights. Its equations are solved directly, since a library's fit would take only one run at a time.
    """
    x = runs["x"]
    y = runs["y"]
    length = np.where(runs["length"] > 1, runs["length"], np.nan)  # Its logarithm must be above 0.
    g = length / np.log(length) * _ln(x)
    rows = fitted & ~np.isnan(g)

    sum_xx = runs.sum(x * x, rows)
    sum_xg = runs.sum(x * g, rows)
    sum_gg = runs.sum(g * g, rows)
    sum_xy = runs.sum(x * y, rows)
    sum_gy = runs.sum(g * y, rows)
    # Cramer's rule, without the determinant that both weights share. If a weight is negative, the best fit has it at 0.
    weight_of_x = np.maximum(sum_gg * sum_xy - sum_xg * sum_gy, 0)
    weight_of_g = np.maximum(sum_xx * sum_gy - sum_xg * sum_xy, 0)

    both_vary = runs.varies(x, rows) & runs.varies(y, rows)
    return np.where(both_vary, ratio(weight_of_g, weight_of_x + weight_of_g), np.nan)


def _power_beta(runs: Runs, fitted: Array) -> Array:
    """Fit β by least squares. In shares of the line, the power model says that logit(estimate) = β · logit(target).

    The search takes the best ln β on a coarse grid, and then tries ever nearer neighbours on each side of the best.
    It does so for all runs at once, which a library's optimiser would not. A β at the edge of BETA_RANGE is no fit.
    """
    inner = runs.where(fitted & (runs["x"] > 0) & (runs["x"] < runs["length"]))  # The ends have no logit.
    target_logit = scipy.special.logit(inner["x"] / inner["length"])
    estimate_share = inner["y"] / inner["length"]

    def squared_error(log_beta: Array) -> Array:
        """Return each run's sum of squared errors, given each run's ln β."""
        beta_of_row = np.exp(log_beta)[inner.index]
        errors = scipy.special.expit(beta_of_row * target_logit) - estimate_share
        return np.bincount(inner.index, weights=errors**2, minlength=runs.size)

    def best_of(candidates: list[Array]) -> Array:
        """Return the best ln β for each run. Each candidate holds one ln β for each run."""
        best_candidate = np.argmin([squared_error(candidate) for candidate in candidates], axis=0)
        best: Array = np.array(candidates)[best_candidate, np.arange(runs.size)]
        return best

    lowest, highest = np.log(BETA_RANGE)
    grid, step = np.linspace(lowest, highest, BETA_GRID_POINTS, retstep=True)
    log_beta = best_of([np.full(runs.size, point) for point in grid])
    for _ in range(BETA_HALVINGS):
        step /= 2
        log_beta = best_of([log_beta, log_beta - step, log_beta + step])
    return np.where((lowest < log_beta) & (log_beta < highest), np.exp(log_beta), np.nan)


SCORER = NumberLine()
