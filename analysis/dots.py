"""Scoring dot comparison: the Weber fraction, and how far Size and Spacing sway the answers."""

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
    listed,
    practice_methods,
    reasons,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from analysis.scoring.fits import Probit
from conditions.dots.row import Row

CUES = ("area", "hull")
BETAS = ("beta_number", "beta_size", "beta_spacing", "beta_side")
FLAT = 1e-9  # A slope this small is no slope, whatever rounding has made of it.


class Dots(Scorer):
    name = "dots"
    title = "Dot comparison"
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
        Score("beta_number", "Probit weight of the log2 right-to-left ratio of number.", label="Weight of number"),
        Score("beta_size", "The same for Size, which is area² / n.", label="Weight of Size"),
        Score("beta_spacing", "The same for Spacing, which is hull² / n.", label="Weight of Spacing"),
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

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        for name in (f"{cue}_{side}" for cue in CUES for side in ("left", "right")):
            yield trials[name] == 0, name, "is 0, which no dots have. Leave it empty if it is not known"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        yield (
            trials["response"].isna(),
            "response",
            "{} empty cell(s) count as wrong in accuracy, and stay out of the fits.",
        )

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Equal numbers, which some labs show, have no right answer."""
        left, right = trials["n_left"].to_numpy(), trials["n_right"].to_numpy()
        correct = np.where(right > left, trials["response"] == "R", trials["response"] == "L")
        seen = np.round(np.maximum(left, right) / np.minimum(left, right), 2)
        planned = trials["ratio_planned"].to_numpy(dtype=float)
        return {
            "correct": np.where(left == right, np.nan, correct),
            "ratio": np.where(np.isnan(planned), seen, planned),
        }

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        return _main_scores(runs, _weber_model(runs))

    def score(self, runs: Runs) -> Mapping[str, Array]:
        model, answered = _weber_model(runs), ~runs.has("response", None)
        scores = _main_scores(runs, model)
        flattest, steepest = model.profile_interval(1 / scores["weber_fraction"])
        # Luck on the hard ratios can lift a guesser above chance, but then the fit's interval has no upper end.
        is_unbounded = np.isnan(_inverse(flattest)) & ~guessing.is_short_and_mostly_right(runs, self.chance(runs))
        may_have_guessed = self.guessed(runs) | self.not_done(runs)
        is_fitted = ~(np.isnan(scores["weber_fraction"]) | may_have_guessed | is_unbounded)
        why_not = {
            "no_trials": runs.count(answered & ~np.isnan(runs["correct"])) == 0,
            "no_errors": runs.count(answered & (runs["correct"] == 0)) == 0,
            "not_above_chance": ~is_fitted,
        }
        return {
            **scores,
            **_cue_weights(runs, answered, may_have_guessed),
            **ez_scores(runs, answered),
            "largest_ratio": runs.max(runs["ratio"]),
            "weber_fraction": np.where(is_fitted, scores["weber_fraction"], np.nan),
            "weber_low": np.where(is_fitted, _inverse(steepest), np.nan),
            "weber_high": np.where(is_fitted, _inverse(flattest), np.nan),
            "weber_note": reasons(why_not),
            "bad_flashes": bad_flashes(runs),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"ratios": runs.where(~np.isnan(runs["correct"])).breakdown("ratio")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        return (
            f"After {practice_methods(settings)}, participants judged which of two arrays had more dots in "
            f"{settings['trials']} trials (after Halberda, Mazzocco and Feigenson, 2008). After "
            f"{settings['fixation_ms']} ms of fixation, arrays of {settings['fewest_dots']} to {settings['most_dots']} "
            f"dots appeared side by side for {settings['exposure_ms']} ms, at ratios near "
            f"{listed(f'{one:g}' for one in settings['ratios'])}. Size varied between the sides by up to a factor of "
            f"{settings['size_ratio']:g} and Spacing by up to {settings['spacing_ratio']:g}, independently of number "
            "(after DeWind and colleagues, 2015). The Weber fraction was fitted by maximum likelihood, and the weights "
            "of number, Size and Spacing by probit regression."
        )


def _inverse(slope: Array) -> Array:
    return ratio(np.ones(len(slope)), np.where(slope > FLAT, slope, 0))


def _weber_model(runs: Runs) -> Probit:
    """Its one coefficient is 1 / w."""
    left, right = runs["n_left"], runs["n_right"]
    usable = ~runs.has("response", None) & (left != right)
    return Probit.of(runs, [np.abs(left - right) / np.hypot(left, right)], runs["correct"] == 1, usable)


def _main_scores(runs: Runs, model: Probit) -> dict[str, Array]:
    return {**usual_scores(runs), "weber_fraction": _inverse(model.fit()[0])}


def _cue_weights(runs: Runs, answered: Array, may_have_guessed: Array) -> dict[str, Array]:
    number = np.log2(runs["n_right"] / runs["n_left"])
    size, spacing = (2 * np.log2(runs[f"{cue}_right"] / runs[f"{cue}_left"]) - number for cue in CUES)
    model = Probit.of(runs, [number, size, spacing, np.ones(len(number))], runs.has("response", "R"), answered)
    betas = model.fit()
    adjusted = np.where(may_have_guessed, np.nan, _inverse(np.sqrt(2) * betas[0]))
    why_not = {
        "no_areas": runs.count(answered & ~np.isnan(size + spacing)) == 0,
        "cues_confounded": ~model.is_identified,
        "answers_fully_predicted": np.isnan(betas[0]),
        "not_above_chance": np.isnan(adjusted),
    }
    return {**dict(zip(BETAS, betas, strict=True)), "weber_adjusted": adjusted, "beta_note": reasons(why_not)}


SCORER = Dots()
