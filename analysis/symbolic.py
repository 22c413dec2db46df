"""Scoring number comparison. Each effect is a least-squares slope, from correct answers only.

- The **distance slope** is the change in time for each step that the two numbers lie apart. It is usually negative.
- The **ratio slope** is the change in time with ln(larger / (larger − smaller)). It is usually positive.
- The **SNARC slope** (spatial–numerical association of response codes) is the change, for each step up in number, in
  the right hand's mean time minus the left hand's. It is negative if large numbers favour the right hand.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import (
    BREAKDOWN,
    USUAL_SCORES,
    Curve,
    Score,
    Scorer,
    listed,
    practice_methods,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from analysis.scoring.fits import line_fit
from conditions.errors import counted_as
from conditions.symbolic.row import Row

FEWEST_SNARC_NUMBERS = 4


class Symbolic(Scorer):
    """Declares the scores of number comparison, and works them out for all runs at once."""

    name = "symbolic"
    title = "Number comparison"
    references = (
        "Moyer, R. S., & Landauer, T. K. (1967). Time required for judgements of numerical inequality. Nature, "
        "215(5109), 1519–1520.",
    )
    row = Row
    uses_every_column = False
    scores = (
        *USUAL_SCORES,
        Score(
            "distance_slope_ms",
            "Slope of single correct times on the larger number minus the smaller.",
            label="Distance slope",
            is_effect=True,
            main=True,
        ),
        Score("ratio_slope_ms", "The same on ln(larger / (larger − smaller)).", label="Ratio slope", is_effect=True),
        Score(
            "snarc_slope_ms",
            f"Slope of right-hand minus left-hand mean time on the number. It needs one reference, and "
            f"{FEWEST_SNARC_NUMBERS} numbers answered with both hands.",
            label="SNARC slope",
            is_effect=True,
            main=True,
        ),
        *EZ_SCORES,
    )
    detail_columns: ClassVar = {
        "distances": (Score("distance", "The larger number minus the smaller."), *BREAKDOWN),
        "hands": (
            Score("number", "The number that was judged against the reference."),
            Score("hand_difference_ms", "Mean correct time with the right hand, minus that with the left."),
        ),
    }
    curves = (
        time_curve("Distance effect", "distances", x="distance", x_label="Distance"),
        Curve(
            "SNARC effect", "hands", x="number", y="hand_difference_ms", x_label="Number", y_label="Right − left (ms)"
        ),
    )
    strata = ("distance", "is_larger", "hand")
    derived_strata = ("is_larger",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse a trial whose two numbers are equal."""
        yield trials["number"] == trials["reference"], "number", "equals the reference, so neither is the larger"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Warn of trials with no response."""
        yield trials["response"].isna(), "response", "{} empty cell(s) count as wrong in accuracy."

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each trial's distance, which number was the larger, and whether the participant was right."""
        number = trials["number"].to_numpy()
        reference = trials["reference"].to_numpy()
        is_larger = number > reference
        return {
            "correct": np.where(is_larger, trials["response"] == "larger", trials["response"] == "smaller"),
            # Rounding makes 0.3 − 0.2 the same distance as 0.2 − 0.1.
            "distance": np.abs(number - reference).round(9),
            "is_larger": is_larger,
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        is_correct = runs["correct"] == 1
        distance_slope_ms, _ = line_fit(runs, runs["distance"], runs["rt_ms"], is_correct)
        ratio_slope_ms, _ = line_fit(runs, _nearness(runs), runs["rt_ms"], is_correct)
        return {
            **usual_scores(runs),
            "distance_slope_ms": distance_slope_ms,
            "ratio_slope_ms": ratio_slope_ms,
            "snarc_slope_ms": _snarc_slope_ms(runs),
            **ez_scores(runs, answered=~runs.has("response", None)),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break accuracy and time down by distance, and the difference between the hands by number."""
        return {"distances": runs.breakdown("distance"), "hands": _hand_differences(runs)}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        if settings["against_reference"]:
            return _describe_single_numbers(settings)
        return _describe_pairs(settings)


def _nearness(runs: Runs) -> Array:
    """Return each trial's ln(larger / distance), which grows as the ratio of its two numbers nears 1."""
    larger = np.maximum(runs["number"], runs["reference"])
    has_ratio = larger >= runs["distance"]  # It has none if the smaller number is negative.
    nearness: Array = np.log(np.where(has_ratio, larger, np.nan) / runs["distance"])
    return nearness


def _snarc_slope_ms(runs: Runs) -> Array:
    table = _hand_differences(runs)
    # The same runs, with a row for each number in place of a row for each trial.
    by_number = Runs(table, table["run_index"].to_numpy(), runs.size)
    slope_ms, _ = line_fit(by_number, by_number["number"], by_number["hand_difference_ms"])
    return np.where(by_number.count() >= FEWEST_SNARC_NUMBERS, slope_ms, np.nan)


def _hand_differences(runs: Runs) -> pd.DataFrame:
    """Tabulate the right hand's mean time minus the left hand's, by run and number.

    A run needs a single reference throughout, and a number needs a correct answer from each hand.
    """
    has_one_reference = ~runs.varies(runs["reference"])
    usable = (runs["correct"] == 1) & has_one_reference[runs.index]
    trials = pd.DataFrame(
        {
            "run_index": runs.index,
            "number": runs["number"],
            "left_ms": np.where(runs.has("hand", "L"), runs["rt_ms"], np.nan),
            "right_ms": np.where(runs.has("hand", "R"), runs["rt_ms"], np.nan),
        }
    )
    means = trials[usable].groupby(["run_index", "number"]).mean()
    difference_ms = means["right_ms"] - means["left_ms"]
    return difference_ms.dropna().rename("hand_difference_ms").reset_index()


def _describe_single_numbers(settings: Mapping[str, Any]) -> str:
    if settings["conditions_file"]:
        numbers = f"listed in {settings['conditions_file']}"
        blocks = "in blocks with alternating keys"
    else:
        numbers = listed(settings["digits"])
        blocks = f"{counted_as(settings['repeats'], 'time')} each in each of two blocks with opposite keys"
    side_of_smaller = "left" if settings["key_mapping"] == "standard" else "right"
    return (
        f"Participants judged the numbers {numbers} as smaller or larger than {settings['reference']}, {blocks}; "
        f"in the first, smaller was on the {side_of_smaller}. Each block began with {practice_methods(settings)}. "
        f"After {settings['fixation_ms']} ms of fixation the number stayed until the response. "
        "The SNARC slope is that of the right hand's mean correct time minus the left's, on the number."
    )


def _describe_pairs(settings: Mapping[str, Any]) -> str:
    if settings["conditions_file"]:
        pairs = f"Each pair listed in {settings['conditions_file']} came"
    else:
        how_often = counted_as(settings["repeats"], "time")
        if settings["both_orders"]:
            how_often += " in each order"
        pairs = f"Each pair of {listed(settings['digits'])} came {how_often},"
    return (
        f"After {practice_methods(settings)}, participants chose the larger of two numbers (after Moyer and "
        f"Landauer, 1967). {pairs} after {settings['fixation_ms']} ms of fixation, and stayed until the response. "
        "Slopes are least-squares fits to single correct times."
    )


SCORER = Symbolic()
