"""Scoring arithmetic verification."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array, Runs, ratio
from analysis.scorer import (
    ACCURACY,
    BREAKDOWN,
    MEAN_TIME,
    N_TRIALS,
    Score,
    Scorer,
    counted_as,
    is_complete,
    listed,
    practice_methods,
    time_curve,
    usual_scores,
)
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from conditions.arithmetic.problem import CALCULATE, SMALL_MAX_SUM, Row

STRENGTH_FROM_PCT = 85
HARDER_FROM_PCT = 70
SLOWER_FROM_MS = 150
LARGE_GAP_FROM_MS = 250
USES_SIZE_OVER_MS = 50
WEAK_OVER_MS = 0
SOLID_FROM_PCT = 75
TYPICAL_SPEED_RATIO = 1.2
# Both break parity, which an offset of 2 keeps.
NEAR, FAR = 1, 5
BANDED = ("addition", "subtraction", "multiplication")

SIZE_CUTOFFS = (SLOWER_FROM_MS, LARGE_GAP_FROM_MS)
SPLIT_CUTOFFS = (WEAK_OVER_MS, USES_SIZE_OVER_MS)


def _effect_scores(effect: str, about: str, label: str, cutoffs: tuple[int, int]) -> tuple[Score, ...]:
    low, high, spans = f"{effect}_low_ms", f"{effect}_high_ms", f"{effect}_spans_cutoff"
    return (
        Score(f"{effect}_ms", about, int, label, main=True, cutoffs=cutoffs, interval=(low, high), unsure=spans),
        Score(low, "Lower end of the effect's 95% Welch interval."),
        Score(high, "Upper end of the effect's 95% Welch interval."),
        Score(spans, "1 if the interval holds a cut-off, so that the band is unsure.", bool),
    )


def _operation_scores(name: str) -> tuple[Score, ...]:
    bands = f"strength from {STRENGTH_FROM_PCT}%, harder from {HARDER_FROM_PCT}%, else challenge."
    return (
        Score(
            f"{name}_accuracy_pct",
            "Share of right answers.",
            label=name.capitalize(),
            cutoffs=(HARDER_FROM_PCT, STRENGTH_FROM_PCT),
        ),
        Score(f"{name}_mean_rt_ms", "Mean time of right answers."),
        Score(f"{name}_band", bands, str),
    )


class Arithmetic(Scorer):
    name = "arithmetic"
    title = "Arithmetic verification"
    row = Row
    uses_every_column = False
    scores = (
        N_TRIALS,
        replace(ACCURACY, cutoffs=(SOLID_FROM_PCT,)),
        MEAN_TIME,
        *(score for name in BANDED for score in _operation_scores(name)),
        Score("small_rt_ms", "Mean time of right answers to small problems."),
        Score("large_rt_ms", "Mean time of right answers to large problems."),
        *_effect_scores("size_effect", "Large minus small.", "Size effect", SIZE_CUTOFFS),
        Score(
            "size_band",
            f"large_gap from {LARGE_GAP_FROM_MS} ms, slower from {SLOWER_FROM_MS}, else steady.",
            str,
            "Size band",
        ),
        Score("speed_ratio", "Large over small."),
        *_effect_scores(
            "split_gradient",
            f"Time to reject answers off by {NEAR}, minus off by {FAR}.",
            "Split gradient",
            SPLIT_CUTOFFS,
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
        "distances": (Score("distance", "How far the answer was off; 0 is true.", int), *BREAKDOWN),
    }
    curves = (
        time_curve("Problem-size effect", "sizes", x="size", x_label="Problem size", series="operation"),
        time_curve("Split effect", "distances", x="distance", x_label="Answer off by (0 is true)"),
    )
    strata = ("size", "distance")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        is_inexact = (trials["operation"] == "division") & (trials["operand1"] % trials["operand2"] != 0)
        yield is_inexact, "operand2", "does not divide operand1 exactly"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        a, b, shown = (trials[name].to_numpy() for name in ("operand1", "operand2", "shown"))
        kinds = [(trials["operation"] == name).to_numpy() for name in CALCULATE]
        answer = np.full(len(a), np.nan)
        for rows, calculate in zip(kinds, CALCULATE.values(), strict=True):
            answer[rows] = calculate(a[rows], b[rows])
        is_true = shown == answer
        first = np.where(trials["operation"] == "division", answer, a)
        large = first + b > trials["small_max_sum"].fillna(SMALL_MAX_SUM).to_numpy()
        return {
            "correct": np.where(is_true, trials["response"] == "T", trials["response"] == "F"),
            "answer": answer,
            "is_true": is_true,
            "size": pd.Categorical.from_codes(large.astype(int), ["small", "large"]),
            "offset": shown - answer,
            "distance": np.abs(shown - answer),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        right, rt_ms = runs["correct"] == 1, runs["rt_ms"]
        unanswered, is_limited = runs.has("response", None), runs["deadline_ms"] > 0
        # The cut-offs were set for adults, whole equations, three operations and no deadline.
        in_parts = runs.has("protocol", "eeg") | (runs["sequential"] == 1)
        for_children = runs.has("protocol", "child") | (runs["for_children"] == 1)
        banded = runs.count(in_parts | for_children | runs.has("operation", "division") | is_limited) == 0

        def band(value: Array, tests: dict[str, Array], otherwise: str) -> Array:
            names = np.select(list(tests.values()), list(tests), otherwise).astype(object)
            return np.where(banded & ~np.isnan(value), names, np.array(None))

        scores = usual_scores(runs)
        for name in CALCULATE:
            scores[f"{name}_accuracy_pct"] = runs.percent(right, runs.has("operation", name))
            scores[f"{name}_mean_rt_ms"] = runs.mean(rt_ms, right & runs.has("operation", name))
        for name in BANDED:
            share = scores[f"{name}_accuracy_pct"]
            tests = {"strength": share >= STRENGTH_FROM_PCT, "harder": share >= HARDER_FROM_PCT}
            scores[f"{name}_band"] = band(share, tests, "challenge")

        small, large = right & runs.has("size", "small"), right & runs.has("size", "large")
        near, far = right & (runs["distance"] == NEAR), right & (runs["distance"] == FAR)
        scores |= {"small_rt_ms": runs.mean(rt_ms, small), "large_rt_ms": runs.mean(rt_ms, large)}
        scores["speed_ratio"] = ratio(scores["large_rt_ms"], scores["small_rt_ms"])
        scores |= _effect("size_effect", runs, slow=large, fast=small, cutoffs=SIZE_CUTOFFS, banded=banded)
        scores |= _effect("split_gradient", runs, slow=near, fast=far, cutoffs=SPLIT_CUTOFFS, banded=banded)

        size, split = scores["size_effect_ms"], scores["split_gradient_ms"]
        large_gap, slower = size >= LARGE_GAP_FROM_MS, size >= SLOWER_FROM_MS
        uses_size, absent = split > USES_SIZE_OVER_MS, split <= WEAK_OVER_MS
        scores["size_band"] = band(size, {"large_gap": large_gap, "slower": slower}, "steady")
        scores["split_band"] = band(split, {"uses_size": uses_size, "absent": absent}, "weak")
        difficulty, solid = large_gap | absent, (scores["accuracy_pct"] >= SOLID_FROM_PCT) & ~slower & uses_size
        readable = is_complete(self, runs) & (difficulty | ~np.isnan(size + split))
        scores["headline"] = band(
            np.where(readable, 0, np.nan), {"some_difficulty": difficulty, "solid": solid}, "mixed"
        )
        scores |= {"timeouts": runs.count(unanswered), "timeouts_pct": runs.percent(unanswered, is_limited)}
        return scores | ez_scores(runs, answered=~unanswered)

    def cutoffs_apply(self, summary: pd.DataFrame) -> bool:
        bands = [score.name for score in self.scores if score.kind is str]
        return bool(summary[bands].notna().any(axis=None))

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"sizes": runs.breakdown("operation", "size"), "distances": runs.breakdown("distance")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        fixation = f"{settings['fixation_ms']}"
        if settings["fixation_jitter_ms"]:
            fixation += f" to {settings['fixation_ms'] + settings['fixation_jitter_ms']}"
        problems = (
            f"{counted_as(settings['blocks'], 'block')} of {settings['problems_per_operation']} equations each of "
            f"{listed(settings['operations'])}; half were true, and the rest off by {listed(settings['distances'])}"
        )
        if settings["conditions_file"]:
            problems = f"the equations listed in {settings['conditions_file']}"
        display = (
            f"the operands and operator appeared for {settings['part_ms']} ms each, with "
            f"{settings['part_blank_ms']} ms blanks, and the proposed answer stayed until the response"
            if settings["sequential"]
            else "the equation stayed until the response"
        )
        if settings.get("deadline_ms"):
            display += f", or for at most {settings['deadline_ms']} ms, after which the trial counted as an error"
        terms = "operands (in division, divisor and quotient)" if "division" in settings["operations"] else "operands"
        return (
            f"After {practice_methods(settings, 'practice_problems', 'problem')}, participants verified {problems}. "
            f"After {fixation} ms of fixation, {display}. Problems were small if their {terms} summed to "
            f"{settings['small_max_sum']} or less. Mean times use correct responses. The size effect is large "
            f"minus small, and the split gradient is the time to reject answers off by {NEAR} minus off by {FAR}."
        )


def _effect(
    name: str, runs: Runs, *, slow: Array, fast: Array, cutoffs: tuple[int, int], banded: Array
) -> dict[str, Array]:
    """A difference of mean times, rounded half away from zero, with its 95% Welch interval."""
    rt_ms, means, errors, freedoms = runs["rt_ms"], [], [], []
    for where in (slow, fast):
        mean, n = runs.mean(rt_ms, where), runs.count(where & ~np.isnan(rt_ms))
        means.append(mean)
        errors.append(ratio(runs.mean((rt_ms - mean[runs.index]) ** 2, where), n - 1))
        freedoms.append(ratio(errors[-1] ** 2, n - 1))
    # Rounding first keeps a true half, such as 149.5, from falling short by a floating-point hair.
    difference, variance = np.round(means[0] - means[1], 6), errors[0] + errors[1]
    margin = scipy.special.stdtrit(ratio(variance**2, freedoms[0] + freedoms[1]), 0.975) * np.sqrt(variance)
    margin = np.where(variance == 0, 0, margin)
    low, high = difference - margin, difference + margin
    spans = np.any([(low < cutoff) & (cutoff < high) for cutoff in cutoffs], axis=0)
    return {
        f"{name}_ms": np.sign(difference) * np.floor(np.abs(difference) + 0.5),
        f"{name}_low_ms": low,
        f"{name}_high_ms": high,
        f"{name}_spans_cutoff": np.where(banded & ~np.isnan(margin), spans, np.nan),
    }


SCORER = Arithmetic()
