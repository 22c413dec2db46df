"""Scoring the number line: the error, and the shape of the estimates."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis import guessing
from analysis.runs import Array, Runs, ratio
from analysis.scorer import N_TRIALS, Curve, Score, Scorer, practice_methods, reasons
from analysis.scoring.fits import line_fit
from conditions.numberline.row import Row

FEWEST_ESTIMATES = 4
ONE_PLACE_WITHIN = 0.02  # Estimates that span no more than this share of the line are all at one place.
SHORT_RUN_R = 0.5  # A short run whose estimates follow their targets more closely is not taken for guessing.
CROWDED_OVER = 2 / 3  # The share of the targets in one half of the line.
BETA_RANGE = (0.02, 20)
BETA_GRID = 13
BETA_ROUNDS = 18


class NumberLine(Scorer):
    name = "numberline"
    title = "Number line"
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

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        start, end = trials["line_min"].fillna(0), trials["line_max"]
        yield end <= start, "line_max", "is not above line_min"
        yield (trials["target"] < start) | (trials["target"] > end), "target", "is not on the line"
        # A mark on paper can be a little past an end. Further than this, it is in another unit or a code for missing.
        outside = (trials["estimate"] - (start + end) / 2).abs() > 0.75 * (end - start)
        yield outside, "estimate", "is far off the line. Give it in the line's own numbers, or leave it empty"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        start, end, estimate = trials["line_min"].fillna(0), trials["line_max"], trials["estimate"]
        why = "{} estimate(s) lie off the line, and were scored. If that is a code for missing, empty the cells."
        yield (estimate < start) | (estimate > end), "estimate", why
        largest = trials[["estimate", "target"]].groupby(trials["_source"]).transform("max")
        why = "all {} estimates are under a fifth of the largest target. Are they in the line's own numbers?"
        yield estimate.notna() & (start >= 0) & (5 * largest["estimate"] < largest["target"]), "estimate", why

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        start = trials["line_min"].fillna(0).to_numpy()
        length, x = trials["line_max"].to_numpy() - start, trials["target"].to_numpy() - start
        return {
            "length": length,
            "x": x,
            "y": trials["estimate"].to_numpy() - start,
            "tenth": np.minimum(10, 10 * x // length + 1),
        }

    def speeded(self, runs: Runs) -> Array:
        return ~runs.every_row

    def guessed(self, runs: Runs) -> Array:
        """The estimates do not rise with their targets, by a one-sided test of the correlation."""
        estimates = runs.count(~np.isnan(runs["y"]))
        slope, r2 = line_fit(runs, runs["x"] / runs["length"], runs["y"] / runs["length"])
        r = np.sign(slope) * np.sqrt(r2)
        t = r * np.sqrt(np.maximum(estimates - 2, 1) / np.maximum(1 - r2, 1e-12))
        could_be_luck = scipy.special.stdtr(estimates - 2, -t) >= guessing.CHANCE_P
        is_short_and_close = (estimates <= guessing.SHORT_UP_TO) & (r > SHORT_RUN_R)
        guessed: Array = (estimates >= FEWEST_ESTIMATES) & could_be_luck & ~is_short_and_close & ~self.not_done(runs)
        return guessed

    def not_done(self, runs: Runs) -> Array:
        """There is no estimate, or all are at one place although the targets were not."""

        def spread(places: Array) -> Array:
            shares = places / runs["length"]
            found: Array = runs.max(shares) + runs.max(-shares)
            return found

        estimates = runs.count(~np.isnan(runs["y"]))
        at_one_place = (spread(runs["y"]) <= ONE_PLACE_WITHIN) & (spread(runs["x"]) > 5 * ONE_PLACE_WITHIN)
        not_done: Array = (at_one_place & (estimates >= FEWEST_ESTIMATES)) | ((runs.count() > 0) & (estimates == 0))
        return not_done

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        x, y, fitted = runs["x"], runs["y"], _fitted_rows(runs)
        slope, r2 = line_fit(runs, x, y, fitted)
        return {
            "pae_pct": runs.mean(100 * np.abs(y - x) / runs["length"]),
            "r2_linear": r2,
            "linear_slope": slope,
            "log_weight": _log_weight(runs, fitted),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        x, fitted = runs["x"], _fitted_rows(runs)
        left, right = (runs.count(fitted & half) for half in (2 * x < runs["length"], 2 * x > runs["length"]))
        is_crowded = np.maximum(left, right) > CROWDED_OVER * (left + right)
        scores = {
            **self.main_scores(runs),
            "r2_log": line_fit(runs, _ln(x), runs["y"], fitted)[1],
            "power_beta": _power_beta(runs, fitted & ~is_crowded[runs.index]),
        }
        why_not = {
            "too_few_estimates": runs.count(~np.isnan(runs["y"])) < FEWEST_ESTIMATES,
            "several_lines": runs.count(fitted) == 0,
            "targets_crowd_one_half": is_crowded,
            "no_finite_fit": np.isnan(list(scores.values())).any(axis=0),
        }
        return scores | {"n_trials": runs.count(), "fit_note": reasons(why_not)}

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        placed = runs.where(~np.isnan(runs["y"]))
        target, estimate = (100 * placed[name] / placed["length"] for name in "xy")
        errors = {"bias_pct": estimate - target, "pae_pct": np.abs(estimate - target)}
        return {"tenths": placed.breakdown("tenth", target_pct=target, estimate_pct=estimate, **errors)}

    def level_values(self, runs: Runs) -> Mapping[Score, Array]:
        bias = 100 * (runs["y"] - runs["x"]) / runs["length"]
        return {
            Score("pae_pct", "Mean absolute error.", label="Absolute error"): np.abs(bias),
            Score("bias_pct", "Estimate minus target, as a share of the line.", label="Bias"): bias,
        }

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        return {f"to move the marker {side}": key for side, key in super().answer_keys(settings).items()}

    def methods(self, settings: Mapping[str, Any]) -> str:
        targets = f"one number from each of {settings['stretches']} equal stretches"
        if settings["targets"]:
            targets = f"the numbers {', '.join(map(str, settings['targets']))}"
        line = f", in random order, on a line from {settings['line_min']} to {settings['line_max']}"
        practice = f"{practice_methods(settings)} on the ends alone"
        if settings["conditions_file"]:
            targets, line = f"the numbers listed in {settings['conditions_file']}", " on a line"
            practice = practice_methods(settings)
        return (
            f"After {practice}, participants placed {targets}{line} with only its ends labelled "
            "(after Siegler and Opfer, 2003). There was no marker until they responded, no time limit and "
            "no feedback. The linear, logarithmic, mixed and one-cycle power models were fitted to single trials by "
            "least squares."
        )


def _ln(values: Array) -> Array:
    """A target at the line's very start has no logarithm, and stays out of those fits."""
    logs: Array = np.log(np.where(values > 0, values, np.nan))
    return logs


def _fitted_rows(runs: Runs) -> Array:
    """Estimates on lines of different lengths share no curve."""
    placed = ~np.isnan(runs["y"])
    can_be_fitted = (runs.count(placed) >= FEWEST_ESTIMATES) & ~runs.varies(runs["length"])
    rows: Array = placed & can_be_fitted[runs.index]
    return rows


def _log_weight(runs: Runs, fitted: Array) -> Array:
    """y = a((1 − λ)x + λg) is a sum of x and g with two weights, of which neither may be negative."""
    x, y, length = runs["x"], runs["y"], np.where(runs["length"] > 1, runs["length"], np.nan)
    g = length / np.log(length) * _ln(x)
    kept = fitted & ~np.isnan(g)
    xx, xg, gg, xy, gy = (runs.sum(one * other, kept) for one, other in ((x, x), (x, g), (g, g), (x, y), (g, y)))
    # Cramer's rule, without the determinant that the two share. Where one is negative, the best fit lacks that term.
    linear, logarithmic = np.maximum(gg * xy - xg * gy, 0), np.maximum(xx * gy - xg * xy, 0)
    return np.where(runs.varies(x, kept) & runs.varies(y, kept), ratio(logarithmic, linear + logarithmic), np.nan)


def _power_beta(runs: Runs, fitted: Array) -> Array:
    """The model is the logistic of β times the target's logit. The best of a coarse grid is narrowed by halves."""
    rows = runs.where(fitted & (runs["x"] > 0) & (runs["x"] < runs["length"]))
    logit, share = scipy.special.logit(rows["x"] / rows["length"]), rows["y"] / rows["length"]

    def best_of(log_betas: Array) -> Array:
        misses = (scipy.special.expit(np.exp(one)[rows.index] * logit) - share for one in log_betas)
        errors = [np.bincount(rows.index, weights=miss**2, minlength=runs.size) for miss in misses]
        best: Array = log_betas[np.argmin(errors, axis=0), np.arange(runs.size)]
        return best

    lowest, highest = np.log(BETA_RANGE)
    grid, step = np.linspace(lowest, highest, BETA_GRID, retstep=True)
    found = best_of(np.repeat(grid[:, None], runs.size, axis=1))
    for _ in range(BETA_ROUNDS):
        step /= 2
        found = best_of(np.array([found, found - step, found + step]))
    return np.where((lowest < found) & (found < highest), np.exp(found), np.nan)


SCORER = NumberLine()
