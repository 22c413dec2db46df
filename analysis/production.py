"""Scoring arithmetic production.

Times are means of right answers. A trial with no answer counts as wrong.

- The **size effect** is the time for large problems minus the time for small ones.
- A wrong number is a **table error** if it is in the times table of one of a product's operands, as in 7 × 8 = 48.
  Otherwise it is an **operation error** if another operation would give it, as in 3 × 4 = 7.
- A **strategy's share** is taken of the trials for which the participant named a strategy.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.facts import problem_sizes, true_results
from analysis.runs import Array, Runs, ratio
from analysis.scorer import (
    ACCURACY,
    BREAKDOWN,
    MEAN_TIME,
    N_TRIALS,
    Score,
    Scorer,
    listed,
    practice_methods,
    spoken_methods,
    time_curve,
)
from conditions.errors import counted_as
from conditions.facts.operations import DECIMALS, SYMBOLS
from conditions.production.problem import ERROR_KINDS, STRATEGIES, Row

CHANCE_OF_LUCKY_GUESS = 0.1  # The easiest problems have about ten different answers.
TIMES_TABLE = range(1, 11)

SIZE_EFFECT = Score("size_effect_ms", "Large minus small.", label="Size effect", main=True, is_effect=True)
OVERALL_SCORES = (ACCURACY, MEAN_TIME, SIZE_EFFECT)


def _declare_scores_by_operation() -> list[Score]:
    """Declare each overall score again for each operation. These are in the summary table, but not in the report."""
    scores = []
    for operation in SYMBOLS:
        for score in OVERALL_SCORES:
            name = f"{operation}_{score.name}"
            about = f"The same for {operation}."
            scores.append(replace(score, name=name, about=about, label="", main=False, is_effect=False))
    return scores


class Production(Scorer):
    """Declares the scores of arithmetic production, and works them out for all runs at once."""

    name = "production"
    title = "Arithmetic production"
    row = Row
    uses_every_column = False
    scores = (
        N_TRIALS,
        *OVERALL_SCORES,
        *_declare_scores_by_operation(),
        Score("table_errors", "Wrong products from an operand's own times table.", int, "Table errors"),
        Score("operation_errors", "Wrong answers that another operation would give.", int, "Operation errors"),
        Score("other_errors", "All other wrong numbers.", int, "Other errors"),
        Score("timeouts", "Test trials with no answer. They count as wrong.", int),
        Score("remembered_pct", "Share of strategies: remembered.", label="Remembered"),
        Score("counted_pct", "Share of strategies: counted.", label="Counted"),
        Score("derived_pct", "Share of strategies: worked out from another fact.", label="Derived"),
        Score("other_pct", "Share of strategies: any other.", label="Other strategy"),
    )
    detail_columns: ClassVar = {
        "sizes": (Score("operation", "The operation.", str), Score("size", "small or large.", str), *BREAKDOWN)
    }
    curves = (time_curve("Problem-size effect", "sizes", x="size", x_label="Problem size", series="operation"),)
    strata = ("operation", "size")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse a division by zero."""
        yield (trials["operation"] == "division") & (trials["operand2"] == 0), "operand2", "is 0 in a division"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each problem's true answer and size, whether the participant gave it, and the kind of any error."""
        answer = true_results(trials)
        response = trials["response"].to_numpy(dtype=float).round(DECIMALS)
        error_kinds = _error_kinds(trials, response).astype(object)
        error_kinds[np.isnan(response) | (response == answer)] = None
        return {
            "correct": response == answer,
            "answer": answer,
            "size": problem_sizes(trials, answer),
            "error_kind": error_kinds,
        }

    def chance(self, runs: Runs) -> Array:
        """Give every row the chance of typing the right number at random."""
        return np.full(len(runs.index), CHANCE_OF_LUCKY_GUESS)

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        scores = {"n_trials": runs.count(), **self.main_scores(runs)}
        for operation in SYMBOLS:
            for name, values in _overall_scores(runs, runs.has("operation", operation)).items():
                scores[f"{operation}_{name}"] = values
        for kind in ERROR_KINDS:
            scores[f"{kind}_errors"] = runs.count(runs.has("error_kind", kind))
        scores["timeouts"] = runs.count(runs.has("response", None))
        has_strategy = ~runs.has("strategy", None)
        for strategy in STRATEGIES:
            scores[f"{strategy}_pct"] = runs.percent(runs.has("strategy", strategy), where=has_strategy)
        return scores

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out accuracy, mean time and the size effect."""
        return _overall_scores(runs, runs.every_row)

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break accuracy and time down by operation and size."""
        return {"sizes": runs.breakdown("operation", "size")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        practice = practice_methods(settings, "practice_problems", "problem")
        fixation_ms = str(settings["fixation_ms"])
        if settings["fixation_jitter_ms"]:
            fixation_ms += f" to {settings['fixation_ms'] + settings['fixation_jitter_ms']}"
        limit = f", or for at most {settings['deadline_ms']} ms" if settings["deadline_ms"] else ""
        sentences = [
            f"After {practice}, participants solved {_describe_problems(settings)}.",
            f"After {fixation_ms} ms of fixation, the problem stayed until the answer{limit}.",
            spoken_methods(settings) if settings["spoken"] else "Answers were typed, and timed to the first key.",
        ]
        if settings["strategies"]:
            sentences.append(
                "After each answer, participants said whether they had remembered it, counted, worked it out from "
                "another fact, or done something else."
            )
        terms = "operands (in division, divisor and quotient)" if "division" in settings["operations"] else "operands"
        sentences.append(
            f"Problems were small if their {terms} summed to {settings['small_max_sum']} or less. Mean times use "
            "correct responses, a trial with no answer counted as an error, and the size effect is large minus small."
        )
        return " ".join(sentences)


def _overall_scores(runs: Runs, rows: Array) -> dict[str, Array]:
    """Work out OVERALL_SCORES from some of the rows."""
    is_right = runs["correct"] == 1
    small_ms = runs.mean(runs["rt_ms"], rows & is_right & runs.has("size", "small"))
    large_ms = runs.mean(runs["rt_ms"], rows & is_right & runs.has("size", "large"))
    return {
        "accuracy_pct": runs.percent(is_right, rows),
        "mean_rt_ms": runs.mean(runs["rt_ms"], rows & is_right),
        "size_effect_ms": large_ms - small_ms,
    }


def _error_kinds(trials: pd.DataFrame, response: Array) -> Array:
    """Name the kind of error that each response would be, if it were wrong."""
    operand1 = trials["operand1"].to_numpy(dtype=float)
    operand2 = trials["operand2"].to_numpy(dtype=float)
    is_in_a_table = np.isin(ratio(response, operand1), TIMES_TABLE) | np.isin(ratio(response, operand2), TIMES_TABLE)
    is_table_error = is_in_a_table & (trials["operation"] == "multiplication").to_numpy()
    results = [operand1 + operand2, operand1 - operand2, operand1 * operand2, ratio(operand1, operand2)]
    is_operation_error = np.any(np.round(results, DECIMALS) == response, axis=0)
    return np.select([is_table_error, is_operation_error], ["table", "operation"], "other")


def _describe_problems(settings: Mapping[str, Any]) -> str:
    if settings["conditions_file"]:
        return f"the problems listed in {settings['conditions_file']}"
    return (
        f"{counted_as(settings['blocks'], 'block')} of {settings['problems_per_operation']} problems each of "
        f"{listed(settings['operations'])}, of which half were small"
    )


SCORER = Production()
