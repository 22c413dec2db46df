"""Scoring dot comparison.

- The **Weber fraction** w says how finely numbers are told apart, and smaller is finer. It is the most likely w in
  P(correct) = Φ(|n₁ − n₂| / (w · √(n₁² + n₂²))), where Φ is the standard normal distribution function.
- The **weights** (`beta_number`, `beta_size`, `beta_spacing`) say how far number and two other cues sway the answers,
  by a probit regression (DeWind and colleagues, 2015). Size is area² / n, and Spacing is hull² / n.
- The **adjusted Weber fraction** comes from the weight of number alone, so the other two cues do not distort it.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis import guessing
from analysis.runs import Array, Runs, ratio
from analysis.scorer import (
    BREAKDOWN,
    USUAL_SCORES,
    Score,
    Scorer,
    accuracy_curve,
    bad_flashes,
    first_reason,
    listed,
    practice_methods,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from analysis.scoring.fits import Probit
from conditions.dots.row import Row

FLAT_SLOPE = 1e-9  # A slope this small is no slope, whatever rounding has made of it.


class Dots(Scorer):
    """Declares the scores of dot comparison, and works them out for all runs at once."""

    name = "dots"
    title = "Dot comparison"
    references = (
        "DeWind, N. K., Adams, G. K., Platt, M. L., & Brannon, E. M. (2015). Modeling the approximate number system"
        " to quantify the contribution of visual stimulus features. Cognition, 142, 247–265.",
        "Halberda, J., Mazzocco, M. M. M., & Feigenson, L. (2008). Individual differences in non-verbal number "
        "acuity correlate with maths achievement. Nature, 455(7213), 665–668.",
    )
    row = Row
    uses_every_column = False
    caution = (
        "A Weber fraction compares only within one set of stimuli: the same people get very different ones on two "
        "labs' pictures."
    )
    scores = (
        *USUAL_SCORES,
        Score(
            "weber_fraction",
            "The most likely w; smaller is finer. It compares only within one set of stimuli.",
            label="Weber fraction",
            main=True,
            interval=("weber_low", "weber_high"),
        ),
        Score("weber_low", "Lower end of its 95% profile-likelihood interval."),
        Score("weber_high", "Upper end; empty where a short run cannot rule out guessing."),
        Score("weber_note", "Why w is empty: no_trials, no_errors or not_above_chance.", str, "Why w is empty"),
        Score(
            "beta_number",
            "Probit weight of the log2 right-to-left ratio of number.",
            label="Weight of number",
            is_effect=True,
        ),
        Score("beta_size", "The same for Size, which is area² / n.", label="Weight of Size", is_effect=True),
        Score("beta_spacing", "The same for Spacing, which is hull² / n.", label="Weight of Spacing", is_effect=True),
        Score("beta_side", "The intercept; above 0 is a lean to the right."),
        Score("weber_adjusted", "1 / (√2 · beta_number).", label="Adjusted Weber fraction"),
        Score(
            "beta_note",
            "Why the weights or weber_adjusted are empty: no_areas, cues_confounded, answers_fully_predicted or "
            "not_above_chance.",
            str,
            "Why the adjusted w is empty",
        ),
        Score("largest_ratio", "The easiest ratio that was shown.", is_accuracy=True),
        Score("bad_flashes", "Exposures that dropped a frame or were repeated.", int),
        *EZ_SCORES,
    )
    detail_columns: ClassVar = {
        "ratios": (Score("ratio", "The ratio planned, or else the larger number over the smaller."), *BREAKDOWN)
    }
    curves = (
        accuracy_curve("Accuracy by ratio", "ratios", x="ratio", x_label="Ratio"),
        time_curve("Time by ratio", "ratios", x="ratio", x_label="Ratio"),
    )
    strata = ("ratio",)
    derived_strata = ("ratio",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse an area or a hull of 0."""
        for name in ("area_left", "area_right", "hull_left", "hull_right"):
            yield trials[name] == 0, name, "is 0, which no dots have. Leave it empty if it is not known"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Warn of trials with no response."""
        warning = "{} empty cell(s) count as wrong in accuracy, and stay out of the fits."
        yield trials["response"].isna(), "response", warning

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each trial's ratio, and whether the participant was right."""
        n_left = trials["n_left"].to_numpy()
        n_right = trials["n_right"].to_numpy()
        chose_more = np.where(n_right > n_left, trials["response"] == "R", trials["response"] == "L")
        ratio_shown = np.round(np.maximum(n_left, n_right) / np.minimum(n_left, n_right), 2)
        ratio_planned = trials["ratio_planned"].to_numpy(dtype=float)
        return {
            # Equal numbers, which some labs show, have no right answer.
            "correct": np.where(n_left == n_right, np.nan, chose_more),
            "ratio": np.where(np.isnan(ratio_planned), ratio_shown, ratio_planned),
        }

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out the scores that reliability needs, without the slow interval and weights."""
        slope = _weber_model(runs).fit()[0]
        return {**usual_scores(runs), "weber_fraction": _reciprocal(slope)}

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        answered = ~runs.has("response", None)
        may_have_guessed = self.guessed(runs) | self.not_done(runs)
        is_short_and_mostly_right = guessing.is_short_and_mostly_right(runs, self.chance(runs))
        return {
            **usual_scores(runs),
            **_weber_scores(runs, answered, may_have_guessed, is_short_and_mostly_right),
            **_cue_weights(runs, answered, may_have_guessed),
            **ez_scores(runs, answered),
            "largest_ratio": runs.max(runs["ratio"]),
            "bad_flashes": bad_flashes(runs),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break accuracy and time down by ratio."""
        has_right_answer = ~np.isnan(runs["correct"])
        return {"ratios": runs.where(has_right_answer).breakdown("ratio")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        if settings["conditions_file"]:
            return (
                f"After {practice_methods(settings)}, participants judged which of two arrays had more dots, for the "
                f"pairs listed in {settings['conditions_file']} (after Halberda, Mazzocco and Feigenson, 2008). After "
                f"{settings['fixation_ms']} ms of fixation, the arrays appeared side by side for "
                f"{settings['exposure_ms']} ms. Where the list gave no areas and hulls, {_describe_cues(settings)}"
            )
        ratios = listed(f"{value:g}" for value in settings["ratios"])
        return (
            f"After {practice_methods(settings)}, participants judged which of two arrays had more dots in "
            f"{settings['trials']} trials (after Halberda, Mazzocco and Feigenson, 2008). After "
            f"{settings['fixation_ms']} ms of fixation, arrays of {settings['fewest_dots']} to {settings['most_dots']} "
            f"dots appeared side by side for {settings['exposure_ms']} ms, at ratios near {ratios}. "
            f"{_describe_cues(settings)}"
        )


def _describe_cues(settings: Mapping[str, Any]) -> str:
    return (
        f"Size varied between the sides by up to a factor of {settings['size_ratio']:g} and Spacing by up to "
        f"{settings['spacing_ratio']:g}, independently of number (after DeWind and colleagues, 2015). The Weber "
        "fraction was fitted by maximum likelihood, and the weights of number, Size and Spacing by probit regression."
    )


def _reciprocal(slope: Array) -> Array:
    """Return 1 / slope, and NaN where the slope is flat or negative."""
    rising_slope = np.where(slope > FLAT_SLOPE, slope, 0)
    return ratio(np.ones(len(slope)), rising_slope)


def _weber_model(runs: Runs) -> Probit:
    """Set up the probit model of a right answer. Its only coefficient, the slope, is 1 / w."""
    n_left = runs["n_left"]
    n_right = runs["n_right"]
    discriminability = np.abs(n_left - n_right) / np.hypot(n_left, n_right)
    usable = ~runs.has("response", None) & (n_left != n_right)
    return Probit.of(runs, [discriminability], runs["correct"] == 1, usable)


def _weber_scores(
    runs: Runs, answered: Array, may_have_guessed: Array, is_short_and_mostly_right: Array
) -> dict[str, Array]:
    """Fit the Weber fraction and its interval. For a run that has none, note why."""
    model = _weber_model(runs)
    weber_fraction = _reciprocal(model.fit()[0])
    flattest_slope, steepest_slope = model.profile_interval(1 / weber_fraction)
    weber_low = _reciprocal(steepest_slope)
    weber_high = _reciprocal(flattest_slope)

    # Luck on the hard ratios can lift a guesser above chance, but then the fit's interval has no upper end.
    may_have_been_lucky = np.isnan(weber_high) & ~is_short_and_mostly_right
    has_no_fit = np.isnan(weber_fraction) | may_have_guessed | may_have_been_lucky
    why_no_fit = {
        "no_trials": runs.count(answered & ~np.isnan(runs["correct"])) == 0,
        "no_errors": runs.count(answered & (runs["correct"] == 0)) == 0,
        "not_above_chance": has_no_fit,
    }
    return {
        "weber_fraction": np.where(has_no_fit, np.nan, weber_fraction),
        "weber_low": np.where(has_no_fit, np.nan, weber_low),
        "weber_high": np.where(has_no_fit, np.nan, weber_high),
        "weber_note": first_reason(why_no_fit),
    }


def _cue_weights(runs: Runs, answered: Array, may_have_guessed: Array) -> dict[str, Array]:
    """Fit how far number, Size and Spacing each sway the answer to the right. For a run with no fit, note why."""
    # Each predictor is the log2 of a ratio, right over left. Size is area² / n, and Spacing is hull² / n.
    number = np.log2(runs["n_right"] / runs["n_left"])
    size = 2 * np.log2(runs["area_right"] / runs["area_left"]) - number
    spacing = 2 * np.log2(runs["hull_right"] / runs["hull_left"]) - number
    intercept = np.ones(len(number))

    model = Probit.of(runs, [number, size, spacing, intercept], runs.has("response", "R"), answered)
    beta_number, beta_size, beta_spacing, beta_side = model.fit()
    weber_adjusted = np.where(may_have_guessed, np.nan, _reciprocal(np.sqrt(2) * beta_number))
    why_no_fit = {
        "no_areas": runs.count(answered & ~np.isnan(size + spacing)) == 0,
        "cues_confounded": ~model.is_identified,
        "answers_fully_predicted": np.isnan(beta_number),
        "not_above_chance": np.isnan(weber_adjusted),
    }
    return {
        "beta_number": beta_number,
        "beta_size": beta_size,
        "beta_spacing": beta_spacing,
        "beta_side": beta_side,
        "weber_adjusted": weber_adjusted,
        "beta_note": first_reason(why_no_fit),
    }


SCORER = Dots()
