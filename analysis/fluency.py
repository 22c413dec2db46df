"""Scoring mental arithmetic.

Only *whole* rounds are scored: those that ran until the time was up. The problem that was on screen then is left out.

- **Right answers a minute** are counted over the time that the rounds allowed.
- **Attempted** is the number of problems that were answered, and **accuracy** is the share of those that were right.
- **Mean time** runs from a problem's onset to the first key of a right answer.

Each score is given for the whole run, and again for each operation.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis import guessing
from analysis.runs import Array, Runs, ratio
from analysis.scorer import Curve, Score, Scorer, listed
from analysis.scoring.sequences import run_keys
from conditions.errors import counted_as
from conditions.fluency.row import OPERATIONS, Row

CHANCE_OF_LUCKY_GUESS = 0.1  # The easiest problems have about ten different answers.
SECONDS_PER_MINUTE = 60
MS_PER_MINUTE = 60_000
_WHAT_IS_NOT_SCORED = "The problem on screen at the end was not scored, and an interrupted round was replaced."

CORRECT_PER_MIN = Score(
    "correct_per_min",
    "Right answers over the time allowed. It needs limit_s.",
    label="Right answers a minute",
    main=True,
    is_accuracy=True,
)
ATTEMPTED = Score("attempted", "Problems that were answered.", int, "Answered")
ACCURACY = Score("accuracy_pct", "Share of those that were right.", label="Accuracy", main=True)
MEAN_TIME = Score("mean_rt_ms", "Mean time to the first key of a right answer.", label="Mean time")
OVERALL_SCORES = (CORRECT_PER_MIN, ATTEMPTED, ACCURACY, MEAN_TIME)


def _declare_scores_by_operation() -> list[Score]:
    """Declare each overall score again for each operation. These are in the summary table, but not in the report."""
    scores = []
    for operation in OPERATIONS:
        for score in OVERALL_SCORES:
            name = f"{operation}_{score.name}"
            scores.append(replace(score, name=name, about=f"The same for {operation}.", label="", main=False))
    return scores


class Fluency(Scorer):
    """Declares the scores of mental arithmetic, and works them out for all runs at once."""

    name = "fluency"
    title = "Mental arithmetic"
    row = Row
    uses_every_column = False
    counted_as_words = "Rounds"
    scores = (*OVERALL_SCORES, *_declare_scores_by_operation())
    detail_columns: ClassVar = {
        "operations": (
            Score("operation", "The operation.", str, "Operation"),
            replace(ATTEMPTED, name="trials"),
            replace(CORRECT_PER_MIN, main=False),
            replace(ACCURACY, main=False),
            MEAN_TIME,
        )
    }
    tabulated = "operations"
    curves = (
        Curve(
            "Right answers by operation",
            detail="operations",
            x="operation",
            y="correct_per_min",
            x_label="Operation",
            y_label="Right answers a minute",
        ),
    )
    strata = ("block", "operation")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Refuse a division by zero, and a round whose rows give different time limits."""
        yield (trials["operation"] == "division") & (trials["operand2"] == 0), "operand2", "is 0 in a division"
        limits_s = _test_limits_s(trials)
        first_limit_s = limits_s.groupby([*run_keys(trials), trials["block"]], dropna=False).transform("first")
        why = "differs from the start of its round. Number the rounds in a column called block"
        yield limits_s.notna() & (limits_s != first_limit_s), "limit_s", why

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each problem's answer, whether the participant gave it, and two facts about the problem's round."""
        answer = _right_answers(trials)
        response = trials["response"].to_numpy(dtype=float)
        is_right = np.isclose(response, answer, rtol=0, atol=1e-9)  # Other labs' problems may have fractions.
        # Other programs' data do not say where a round ended, and all their rounds count.
        ends_round = trials["ends_block"].fillna(1)
        return {
            "answer": answer,
            "correct": np.where(np.isnan(response), np.nan, is_right),
            "_whole": _by_round(ends_round, trials).transform("max").to_numpy() == 1,
            "_limit_s": _by_round(_test_limits_s(trials), trials).transform("max"),
        }

    def counted(self, runs: Runs) -> Array:
        """Select the last row of each whole round, since this task plans rounds and not trials."""
        ends_round: Array = runs["ends_block"] == 1
        return ends_round

    def scored(self, runs: Runs) -> Array:
        """Select the problems that were answered in a whole round."""
        is_scored: Array = _in_whole_round(runs) & ~np.isnan(runs["correct"])
        return is_scored

    def guessed(self, runs: Runs) -> Array:
        """Find the runs with no more right answers than typing at random would give."""
        chance = np.where(self.scored(runs), CHANCE_OF_LUCKY_GUESS, np.nan)
        guessed: Array = guessing.is_like_guessing(runs, chance) & ~self.not_done(runs)
        return guessed

    def not_done(self, runs: Runs) -> Array:
        """Find the runs in which a whole round went by, and nothing was right."""
        has_whole_round = runs.count(_in_whole_round(runs)) > 0
        has_right_answer = runs.count(self.in_mean_time(runs)) > 0
        not_done: Array = has_whole_round & ~has_right_answer
        return not_done

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        scores = self._score_rows(runs, runs.every_row)
        for operation in OPERATIONS:
            for name, values in self._score_rows(runs, runs.has("operation", operation)).items():
                scores[f"{operation}_{name}"] = values
        return scores

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out the main scores of the half runs that reliability compares.

        Each half is given the time that its own problems took. By count alone, two halves would always agree.
        """
        answered = self.scored(runs)
        is_right = runs["correct"] == 1
        taken_ms = np.where(np.isnan(runs["submit_ms"]), runs["rt_ms"], runs["submit_ms"])
        has_time = answered & ~np.isnan(taken_ms)
        return {
            "correct_per_min": ratio(runs.count(has_time & is_right), runs.sum(taken_ms, has_time), MS_PER_MINUTE),
            "accuracy_pct": runs.percent(is_right, answered),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate the scores with a row for each run and each operation that it had."""
        tables = []
        for operation in OPERATIONS:
            scores = self._score_rows(runs, runs.has("operation", operation))
            tables.append(pd.DataFrame({"run_index": range(runs.size), "operation": operation, **scores}))
        table = pd.concat(tables).dropna(subset="attempted").rename(columns={"attempted": "trials"})
        return {"operations": table.sort_values("run_index", kind="stable", ignore_index=True)}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        practice = counted_as(settings["practice_problems"], "practice problem")
        if settings["conditions_file"]:
            return (
                f"After {practice}, participants typed the answers to as many of the problems listed in "
                f"{settings['conditions_file']} as they could in {settings['limit_s']} s, for "
                f"{counted_as(settings['rounds'], 'round')} of each block. {_WHAT_IS_NOT_SCORED}"
            )
        rounds = counted_as(settings["rounds"], "round")
        operations = listed(settings["operations"])
        if settings["mixed"]:
            rounds += f" in which {operations} took turns"
        else:
            rounds += f" each of {operations}"
        return (
            f"After {practice}, participants typed the answers to as many problems as they could in "
            f"{settings['limit_s']} s, for {rounds}. Problems rose through five tiers of difficulty, one every "
            f"{settings['problems_per_tier']} problems, from small single digits to two-digit numbers. "
            f"{_WHAT_IS_NOT_SCORED}"
        )

    def _score_rows(self, runs: Runs, rows: Array) -> dict[str, Array]:
        """Work out OVERALL_SCORES from some rows. Their time allowed is that of every whole round that has one."""
        answered = self.scored(runs) & rows
        is_right = runs["correct"] == 1
        one_per_round = _first_in_each_round(runs, rows & _in_whole_round(runs))
        allowed_s = runs.sum(runs["_limit_s"], one_per_round)
        has_a_round = runs.count(one_per_round) > 0
        return {
            "correct_per_min": ratio(runs.count(answered & is_right), allowed_s, SECONDS_PER_MINUTE),
            "attempted": np.where(has_a_round, runs.count(answered), np.nan),
            "accuracy_pct": runs.percent(is_right, answered),
            "mean_rt_ms": runs.mean(runs["rt_ms"], answered & is_right),
        }


def _right_answers(trials: pd.DataFrame) -> Array:
    first = trials["operand1"].to_numpy(dtype=float)
    second = trials["operand2"].to_numpy(dtype=float)
    results = {
        "addition": first + second,
        "subtraction": first - second,
        "multiplication": first * second,
        "division": ratio(first, second),
    }
    has_operation = [(trials["operation"] == operation).to_numpy() for operation in results]
    return np.select(has_operation, list(results.values()))


def _test_limits_s(trials: pd.DataFrame) -> pd.Series:
    """Return the column `limit_s`, emptied in practice rows."""
    return trials["limit_s"].where(trials["phase"] != "practice")


def _by_round(values: pd.Series, trials: pd.DataFrame) -> Any:
    """Group a column by run and round. A run's rows that have no block number make one round."""
    return values.groupby([trials["run_index"].to_numpy(), trials["block"].fillna(-1).to_numpy()])


def _in_whole_round(runs: Runs) -> Array:
    rows: Array = runs["_whole"] == 1
    return rows


def _first_in_each_round(runs: Runs, rows: Array) -> Array:
    """Of the selected rows, keep only the first in each round."""
    table = pd.DataFrame({"run": runs.index, "block": runs["block"], "is_selected": rows})
    first_rows: Array = rows & ~table.duplicated().to_numpy()
    return first_rows


SCORER = Fluency()
