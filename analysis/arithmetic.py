"""Scoring arithmetic verification.

Times are means of right answers. A trial that ran out of time counts as wrong.

- The **size effect** is the time for large problems minus the time for small ones. A small effect points to recall from
  memory, and a large one to calculating.
- The **split gradient** is the time to reject an answer that is off by 1, minus the time to reject one off by 5.
- A **band** is a word for where a score lies between the cut-offs below. The cut-offs are not norms.
- The **headline** sums up the two effects and the accuracy in one word.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.facts import problem_sizes, true_results
from analysis.runs import Array, Runs, ratio
from analysis.scorer import (
    ACCURACY,
    BREAKDOWN,
    MEAN_TIME,
    N_TRIALS,
    Score,
    Scorer,
    is_complete,
    listed,
    practice_methods,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from conditions.arithmetic.problem import Row
from conditions.errors import counted_as
from conditions.facts.operations import CALCULATE, DECIMALS

# The bands of an operation's accuracy
STRENGTH_FROM_PCT = 85
HARDER_FROM_PCT = 70
BANDED_OPERATIONS = ("addition", "subtraction", "multiplication")

# The bands of the size effect
SLOWER_FROM_MS = 150
LARGE_GAP_FROM_MS = 250
SIZE_CUTOFFS_MS = (SLOWER_FROM_MS, LARGE_GAP_FROM_MS)

# The bands of the split gradient
WEAK_OVER_MS = 0
USES_SIZE_OVER_MS = 50
SPLIT_CUTOFFS_MS = (WEAK_OVER_MS, USES_SIZE_OVER_MS)

SOLID_FROM_PCT = 75  # The accuracy that the headline `solid` needs.
TYPICAL_SPEED_RATIO = 1.2  # The result screen shows it beside the participant's own.

# The split gradient compares these two because both change the answer's parity, which an answer off by 2 keeps.
NEAR_OFF_BY = 1
FAR_OFF_BY = 5


def _declare_operation(operation: str) -> tuple[Score, ...]:
    """Declare the accuracy, the mean time and the band of one operation."""
    bands = f"strength from {STRENGTH_FROM_PCT}%, harder from {HARDER_FROM_PCT}%, else challenge."
    return (
        Score(
            f"{operation}_accuracy_pct",
            "Share of right answers.",
            label=operation.capitalize(),
            cutoffs=(HARDER_FROM_PCT, STRENGTH_FROM_PCT),
        ),
        Score(f"{operation}_mean_rt_ms", "Mean time of right answers."),
        Score(f"{operation}_band", bands, str),
    )


def _declare_effect(effect: str, about: str, label: str, cutoffs_ms: tuple[int, int]) -> tuple[Score, ...]:
    """Declare the four scores that `_effect_scores` works out."""
    low = Score(f"{effect}_low_ms", "Lower end of the effect's 95% Welch interval.")
    high = Score(f"{effect}_high_ms", "Upper end of the effect's 95% Welch interval.")
    spans = Score(f"{effect}_spans_cutoff", "1 if the interval holds a cut-off, so that the band is unsure.", bool)
    difference = Score(
        f"{effect}_ms",
        about,
        int,
        label,
        main=True,
        cutoffs=cutoffs_ms,
        interval=(low.name, high.name),
        unsure=spans.name,
        is_effect=True,
    )
    return difference, low, high, spans


class Arithmetic(Scorer):
    """Declares the scores of arithmetic verification, and works them out for all runs at once."""

    name = "arithmetic"
    title = "Arithmetic verification"
    row = Row
    uses_every_column = False
    scores = (
        N_TRIALS,
        replace(ACCURACY, cutoffs=(SOLID_FROM_PCT,)),
        MEAN_TIME,
        *_declare_operation("addition"),
        *_declare_operation("subtraction"),
        *_declare_operation("multiplication"),
        Score("small_rt_ms", "Mean time of right answers to small problems."),
        Score("large_rt_ms", "Mean time of right answers to large problems."),
        *_declare_effect("size_effect", "Large minus small.", "Size effect", SIZE_CUTOFFS_MS),
        Score(
            "size_band",
            f"large_gap from {LARGE_GAP_FROM_MS} ms, slower from {SLOWER_FROM_MS}, else steady.",
            str,
            "Size band",
        ),
        Score("speed_ratio", "Large over small."),
        *_declare_effect(
            "split_gradient",
            f"Time to reject answers off by {NEAR_OFF_BY}, minus off by {FAR_OFF_BY}.",
            "Split gradient",
            SPLIT_CUTOFFS_MS,
        ),
        Score(
            "split_band",
            f"uses_size over {USES_SIZE_OVER_MS} ms, weak over {WEAK_OVER_MS}, else absent.",
            str,
            "Split band",
        ),
        Score("headline", "solid, mixed or some_difficulty.", str, "Headline"),
        *EZ_SCORES,
        Score("division_accuracy_pct", "Share of right answers.", label="Division"),
        Score("division_mean_rt_ms", "Mean time of right answers."),
        Score("timeouts", "Test trials with no answer. They count as wrong.", int),
        Score("timeouts_pct", "Their share of the trials that had a deadline.", label="Timeouts"),
    )
    detail_columns: ClassVar = {
        "sizes": (
            Score("operation", "The operation.", str),
            Score("size", "small or large.", str),
            *BREAKDOWN,
        ),
        "distances": (Score("distance", "How far the answer was off; 0 is true."), *BREAKDOWN),
    }
    curves = (
        time_curve("Problem-size effect", "sizes", x="size", x_label="Problem size", series="operation"),
        time_curve("Split effect", "distances", x="distance", x_label="Answer off by (0 is true)"),
    )
    strata = ("size", "distance")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse a division by zero, and one that leaves a remainder where all three numbers are whole."""
        is_division = trials["operation"] == "division"
        all_are_whole = (trials[["operand1", "operand2", "shown"]] % 1 == 0).all(axis=1)
        has_remainder = all_are_whole & (trials["operand1"] % trials["operand2"] != 0)
        yield is_division & (has_remainder | (trials["operand2"] == 0)), "operand2", "does not divide operand1 exactly"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each problem's true answer, size and offset, and whether the participant was right."""
        answer = true_results(trials)
        offset = (trials["shown"].to_numpy() - answer).round(DECIMALS)
        is_true = offset == 0
        return {
            "correct": np.where(is_true, trials["response"] == "T", trials["response"] == "F"),
            "answer": answer,
            "is_true": is_true,
            "size": problem_sizes(trials, answer),
            "offset": offset,
            "distance": np.abs(offset),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        gets_bands = _gets_bands(runs)
        scores = usual_scores(runs)
        scores |= _operation_scores(runs, gets_bands)
        scores |= _size_scores(runs, gets_bands)
        scores |= _split_scores(runs, gets_bands)
        scores["headline"] = _headline(scores, gets_bands & is_complete(self, runs))

        timed_out = runs.has("response", None)
        scores["timeouts"] = runs.count(timed_out)
        scores["timeouts_pct"] = runs.percent(timed_out, runs["deadline_ms"] > 0)
        scores |= ez_scores(runs, answered=~timed_out)
        return scores

    def cutoffs_apply(self, summary: pd.DataFrame) -> bool:
        """Say whether any of these runs was given a band."""
        bands = [score.name for score in self.scores if score.kind is str]
        return bool(summary[bands].notna().any(axis=None))

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break accuracy and time down by operation and size, and by how far the answer was off."""
        return {"sizes": runs.breakdown("operation", "size"), "distances": runs.breakdown("distance")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        practice = practice_methods(settings, "practice_problems", "problem")
        problems = _describe_problems(settings)
        fixation_ms = _describe_fixation(settings)
        display = _describe_display(settings)
        terms = "operands (in division, divisor and quotient)" if "division" in settings["operations"] else "operands"
        return (
            f"After {practice}, participants verified {problems}. After {fixation_ms} ms of fixation, {display}. "
            f"Problems were small if their {terms} summed to {settings['small_max_sum']} or less. "
            "Mean times use correct responses. The size effect is large minus small, and the split gradient is the "
            f"time to reject answers off by {NEAR_OFF_BY} minus off by {FAR_OFF_BY}."
        )


def _gets_bands(runs: Runs) -> Array:
    """Find the runs that the cut-offs were set for: adults, whole equations, no division and no deadline."""
    in_parts = runs.has("protocol", "eeg") | (runs["sequential"] == 1)
    for_children = runs.has("protocol", "child") | (runs["for_children"] == 1)
    is_division = runs.has("operation", "division")
    has_deadline = runs["deadline_ms"] > 0
    gets_bands: Array = runs.count(in_parts | for_children | is_division | has_deadline) == 0
    return gets_bands


def _band(tests: Mapping[str, Array], otherwise: str, where: Array) -> Array:
    """Name each run's band: the first whose test it meets, or `otherwise`. A run outside `where` gets None."""
    bands = np.select(list(tests.values()), list(tests.keys()), otherwise).astype(object)
    bands[~where] = None
    return bands


def _operation_scores(runs: Runs, gets_bands: Array) -> dict[str, Array]:
    is_right = runs["correct"] == 1
    scores = {}
    for operation in CALCULATE:
        rows = runs.has("operation", operation)
        accuracy_pct = runs.percent(is_right, rows)
        scores[f"{operation}_accuracy_pct"] = accuracy_pct
        scores[f"{operation}_mean_rt_ms"] = runs.mean(runs["rt_ms"], is_right & rows)
        if operation in BANDED_OPERATIONS:
            tests = {"strength": accuracy_pct >= STRENGTH_FROM_PCT, "harder": accuracy_pct >= HARDER_FROM_PCT}
            scores[f"{operation}_band"] = _band(tests, "challenge", where=gets_bands & ~np.isnan(accuracy_pct))
    return scores


@dataclass(frozen=True)
class _MeanTime:
    """Holds each run's mean time in one condition."""

    mean_ms: Array
    squared_error: Array  # The square of the mean's standard error.
    count: Array  # Of the times in the mean.


def _mean_time_of_right_answers(runs: Runs, in_condition: Array) -> _MeanTime:
    rt_ms = runs["rt_ms"]
    rows = in_condition & (runs["correct"] == 1)
    mean_ms = runs.mean(rt_ms, rows)
    count = runs.count(rows & ~np.isnan(rt_ms))
    mean_square = runs.mean((rt_ms - mean_ms[runs.index]) ** 2, rows)
    return _MeanTime(mean_ms, squared_error=ratio(mean_square, count - 1), count=count)


def _size_scores(runs: Runs, gets_bands: Array) -> dict[str, Array]:
    small = _mean_time_of_right_answers(runs, runs.has("size", "small"))
    large = _mean_time_of_right_answers(runs, runs.has("size", "large"))
    scores = {
        "small_rt_ms": small.mean_ms,
        "large_rt_ms": large.mean_ms,
        "speed_ratio": ratio(large.mean_ms, small.mean_ms),
    }
    scores |= _effect_scores("size_effect", large, small, SIZE_CUTOFFS_MS, gets_bands)

    effect_ms = scores["size_effect_ms"]
    tests = {"large_gap": effect_ms >= LARGE_GAP_FROM_MS, "slower": effect_ms >= SLOWER_FROM_MS}
    scores["size_band"] = _band(tests, "steady", where=gets_bands & ~np.isnan(effect_ms))
    return scores


def _split_scores(runs: Runs, gets_bands: Array) -> dict[str, Array]:
    near = _mean_time_of_right_answers(runs, runs["distance"] == NEAR_OFF_BY)
    far = _mean_time_of_right_answers(runs, runs["distance"] == FAR_OFF_BY)
    scores = _effect_scores("split_gradient", near, far, SPLIT_CUTOFFS_MS, gets_bands)

    gradient_ms = scores["split_gradient_ms"]
    tests = {"uses_size": gradient_ms > USES_SIZE_OVER_MS, "absent": gradient_ms <= WEAK_OVER_MS}
    scores["split_band"] = _band(tests, "weak", where=gets_bands & ~np.isnan(gradient_ms))
    return scores


def _effect_scores(
    effect: str, slow: _MeanTime, fast: _MeanTime, cutoffs_ms: tuple[int, int], gets_bands: Array
) -> dict[str, Array]:
    """Work out a difference of mean times, the ends of its 95% interval, and whether a cut-off lies between them."""
    # Rounding first keeps a true half, such as 149.5, from falling short by a floating-point hair.
    difference_ms = np.round(slow.mean_ms - fast.mean_ms, 6)
    margin_ms = _welch_margin(slow, fast)
    low_ms = difference_ms - margin_ms
    high_ms = difference_ms + margin_ms
    spans_cutoff = np.any([(low_ms < cutoff) & (cutoff < high_ms) for cutoff in cutoffs_ms], axis=0)
    return {
        f"{effect}_ms": _round_half_away_from_zero(difference_ms),
        f"{effect}_low_ms": low_ms,
        f"{effect}_high_ms": high_ms,
        f"{effect}_spans_cutoff": np.where(gets_bands & ~np.isnan(margin_ms), spans_cutoff, np.nan),
    }


def _welch_margin(first: _MeanTime, second: _MeanTime) -> Array:
    """Return half the width of the 95% Welch interval of the difference between two means.

    SciPy gives this interval only from the single times, and here there are the means of all runs at once.
    """
    variance = first.squared_error + second.squared_error
    # The Welch–Satterthwaite equation
    first_term = ratio(first.squared_error**2, first.count - 1)
    second_term = ratio(second.squared_error**2, second.count - 1)
    degrees_of_freedom = ratio(variance**2, first_term + second_term)
    critical_t = scipy.special.stdtrit(degrees_of_freedom, 0.975)  # The quantile function of Student's t.
    return np.where(variance == 0, 0, critical_t * np.sqrt(variance))


def _round_half_away_from_zero(values: Array) -> Array:
    """Round to whole numbers as one does by hand. NumPy would round a half to the even number."""
    rounded: Array = np.sign(values) * np.floor(np.abs(values) + 0.5)
    return rounded


def _headline(scores: Mapping[str, Array], may_have_headline: Array) -> Array:
    """Sum up each run as `some_difficulty`, `solid` or `mixed`.

    One effect is enough to show some difficulty. The other two headlines need both effects.
    """
    size_effect_ms = scores["size_effect_ms"]
    gradient_ms = scores["split_gradient_ms"]
    is_accurate = scores["accuracy_pct"] >= SOLID_FROM_PCT
    has_difficulty = (size_effect_ms >= LARGE_GAP_FROM_MS) | (gradient_ms <= WEAK_OVER_MS)
    is_solid = is_accurate & (size_effect_ms < SLOWER_FROM_MS) & (gradient_ms > USES_SIZE_OVER_MS)

    has_both_effects = ~np.isnan(size_effect_ms) & ~np.isnan(gradient_ms)
    has_headline = may_have_headline & (has_difficulty | has_both_effects)
    return _band({"some_difficulty": has_difficulty, "solid": is_solid}, "mixed", where=has_headline)


def _describe_problems(settings: Mapping[str, Any]) -> str:
    if settings["conditions_file"]:
        return f"the equations listed in {settings['conditions_file']}"
    return (
        f"{counted_as(settings['blocks'], 'block')} of {settings['problems_per_operation']} equations each of "
        f"{listed(settings['operations'])}; half were true, and the rest off by {listed(settings['distances'])}"
    )


def _describe_fixation(settings: Mapping[str, Any]) -> str:
    shortest_ms = settings["fixation_ms"]
    if settings["fixation_jitter_ms"]:
        return f"{shortest_ms} to {shortest_ms + settings['fixation_jitter_ms']}"
    return str(shortest_ms)


def _describe_display(settings: Mapping[str, Any]) -> str:
    if settings["sequential"]:
        display = (
            f"the operands and operator appeared for {settings['part_ms']} ms each, with "
            f"{settings['part_blank_ms']} ms blanks, and the proposed answer stayed until the response"
        )
    else:
        display = "the equation stayed until the response"
    if settings.get("deadline_ms"):
        display += f", or for at most {settings['deadline_ms']} ms, after which the trial counted as an error"
    return display


SCORER = Arithmetic()
