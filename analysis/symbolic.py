"""Scoring number comparison: the distance, ratio and SNARC effects."""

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
    counted_as,
    listed,
    practice_methods,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from analysis.scoring.fits import line_fit
from conditions.symbolic.row import Row

FEWEST_SNARC_NUMBERS = 4


class Symbolic(Scorer):
    name = "symbolic"
    title = "Number comparison"
    row = Row
    uses_every_column = False
    scores = (
        *USUAL_SCORES,
        Score(
            "distance_slope_ms",
            "Slope of single correct times on the larger number minus the smaller.",
            label="Distance slope",
            main=True,
        ),
        Score("ratio_slope_ms", "The same on ln(larger / (larger − smaller)).", label="Ratio slope"),
        Score(
            "snarc_slope_ms",
            f"Slope of right-hand minus left-hand mean time on the number. It needs one reference, and "
            f"{FEWEST_SNARC_NUMBERS} numbers answered with both hands.",
            label="SNARC slope",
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

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        yield trials["number"] == trials["reference"], "number", "equals the reference, so neither is the larger"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        yield trials["response"].isna(), "response", "{} empty cell(s) count as wrong in accuracy."

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        number, reference = trials["number"].to_numpy(), trials["reference"].to_numpy()
        return {
            "correct": np.where(number > reference, trials["response"] == "larger", trials["response"] == "smaller"),
            "distance": np.abs(number - reference).round(9),
            "is_larger": number > reference,
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        right, rt_ms, distance = runs["correct"] == 1, runs["rt_ms"], runs["distance"]
        larger = np.maximum(runs["number"], runs["reference"])
        nearness = np.log(np.where(larger >= distance, larger, np.nan) / distance)  # Negative numbers have no ratio.
        hands = _hand_differences(runs)
        by_number = Runs(hands, hands["run_index"].to_numpy(), runs.size)
        snarc, _ = line_fit(by_number, by_number["number"], by_number["hand_difference_ms"])
        return {
            **usual_scores(runs),
            "distance_slope_ms": line_fit(runs, distance, rt_ms, right)[0],
            "ratio_slope_ms": line_fit(runs, nearness, rt_ms, right)[0],
            "snarc_slope_ms": np.where(by_number.count() >= FEWEST_SNARC_NUMBERS, snarc, np.nan),
            **ez_scores(runs, answered=~runs.has("response", None)),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"distances": runs.breakdown("distance"), "hands": _hand_differences(runs)}

    def methods(self, settings: Mapping[str, Any]) -> str:
        numbers, times = listed(settings["digits"]), counted_as(settings["repeats"], "time")
        source, keys = settings["conditions_file"], "each in each of two blocks with opposite keys"
        if source:
            numbers, times, keys = f"listed in {source}", "in", "blocks with alternating keys"
        if settings["against_reference"]:
            first = "left" if settings["key_mapping"] == "standard" else "right"
            return (
                f"Participants judged the numbers {numbers} as smaller or larger than {settings['reference']}, {times} "
                f"{keys}; in the first, smaller was on the {first}. Each block "
                f"began with {practice_methods(settings)}. After {settings['fixation_ms']} ms of fixation the number "
                "stayed until the response. The SNARC slope is that of the right hand's mean correct time minus the "
                "left's, on the number."
            )
        if settings["both_orders"]:
            times += " in each order"
        pairs = f"Each pair {numbers} came" if source else f"Each pair of {numbers} came {times},"
        return (
            f"After {practice_methods(settings)}, participants chose the larger of two numbers (after Moyer and "
            f"Landauer, 1967). {pairs} "
            f"after {settings['fixation_ms']} ms of fixation, and stayed until the response. Slopes are least-squares "
            "fits to single correct times."
        )


def _hand_differences(runs: Runs) -> pd.DataFrame:
    """For each run that has one reference, and each number that it answered rightly with both hands."""
    usable = (runs["correct"] == 1) & ~runs.varies(runs["reference"])[runs.index]
    times = {hand: np.where(runs.has("hand", hand), runs["rt_ms"], np.nan) for hand in "LR"}
    table = pd.DataFrame({"run_index": runs.index, "number": runs["number"], **times})[usable]
    means = table.groupby(["run_index", "number"]).mean()
    return (means["R"] - means["L"]).dropna().rename("hand_difference_ms").reset_index()


SCORER = Symbolic()
