"""Scoring mental arithmetic."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis import guessing
from analysis.runs import Array, Runs, ratio
from analysis.scorer import Curve, Score, Scorer, counted_as, listed
from conditions.fluency.row import OPERATIONS, Row

LUCKY_SHARE = 0.1  # Of typed guesses. The easiest problems have about ten different answers.
OVERALL = (
    Score(
        "correct_per_min",
        "Right answers over the time allowed. It needs limit_s.",
        label="Right answers a minute",
        main=True,
        is_accuracy=True,
    ),
    Score("attempted", "Problems that were answered.", int, "Answered"),
    Score("accuracy_pct", "Share of those that were right.", label="Accuracy", main=True),
    Score("mean_rt_ms", "Mean time to the first key of a right answer.", label="Mean time"),
)


def _rounds(trials: pd.DataFrame) -> list[Array]:
    return [trials["run_index"].to_numpy(), trials["block"].fillna(-1).to_numpy()]


class Fluency(Scorer):
    name = "fluency"
    title = "Mental arithmetic"
    row = Row
    uses_every_column = False
    counted_as_words = "Rounds"
    scores = (
        *OVERALL,
        *(
            replace(score, name=f"{name}_{score.name}", about=f"The same for {name}.", label="", main=False)
            for name in OPERATIONS
            for score in OVERALL
        ),
    )
    detail_columns: ClassVar = {
        "operations": (
            Score("operation", "The operation.", str, "Operation"),
            replace(OVERALL[1], name="trials"),
            *(replace(score, main=False) for score in OVERALL if score.kind is float),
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
        yield (trials["operation"] == "division") & (trials["operand2"] == 0), "operand2", "is 0 in a division"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        limits = trials["limit_s"].where(trials["phase"] != "practice")
        why = "{} row(s) are in a round with two limits. The longer was used; number the rounds in a block column."
        yield limits.groupby(_rounds(trials)).transform("nunique") > 1, "limit_s", why

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        first, second, response = (trials[name].to_numpy(dtype=float) for name in ("operand1", "operand2", "response"))
        results = (first + second, first - second, first * second, ratio(first, second))
        answer = np.select([(trials["operation"] == name).to_numpy() for name in OPERATIONS], results)
        # Other programs' data do not say where a round ended, and all their rounds count.
        rounds = _rounds(trials)
        is_whole = trials["ends_block"].fillna(1).groupby(rounds).transform("max").to_numpy() == 1
        return {
            "answer": answer,
            "correct": np.where(np.isnan(response), np.nan, np.isclose(response, answer, rtol=0, atol=1e-9)),
            "_whole": is_whole,
            "_limit_s": trials["limit_s"].where(trials["phase"] != "practice").groupby(rounds).transform("max"),
        }

    def counted(self, runs: Runs) -> Array:
        counted: Array = runs["ends_block"] == 1
        return counted

    def scored(self, runs: Runs) -> Array:
        is_scored: Array = (runs["_whole"] == 1) & ~np.isnan(runs["correct"])
        return is_scored

    def guessed(self, runs: Runs) -> Array:
        by_luck = guessing.is_like_guessing(runs, np.where(self.scored(runs), LUCKY_SHARE, np.nan))
        guessed: Array = by_luck & ~self.not_done(runs)
        return guessed

    def not_done(self, runs: Runs) -> Array:
        """A whole round went by, and nothing was right."""
        not_done: Array = (runs.count(runs["_whole"] == 1) > 0) & (runs.count(self.in_mean_time(runs)) == 0)
        return not_done

    def _figures(self, runs: Runs, own: Array) -> dict[str, Array]:
        """Of some rows. Their time is that of every whole round that has one of them."""
        answered, right = self.scored(runs) & own, runs["correct"] == 1
        rounds = pd.DataFrame({"run": runs.index, "block": runs["block"], "own": own & (runs["_whole"] == 1)})
        once = rounds["own"].to_numpy() & ~rounds.duplicated().to_numpy()
        return {
            "correct_per_min": ratio(runs.count(answered & right), runs.sum(runs["_limit_s"], once), 60),
            "attempted": np.where(runs.count(once) > 0, runs.count(answered), np.nan),
            "accuracy_pct": runs.percent(right, answered),
            "mean_rt_ms": runs.mean(runs["rt_ms"], answered & right),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        scores = self._figures(runs, runs.every_row)
        for operation in OPERATIONS:
            own = self._figures(runs, runs.has("operation", operation))
            scores |= {f"{operation}_{name}": values for name, values in own.items()}
        return scores

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Each half is given the time that its own problems took. By count alone, two halves would always agree."""
        answered, right = self.scored(runs), runs["correct"] == 1
        taken_ms = np.where(np.isnan(runs["submit_ms"]), runs["rt_ms"], runs["submit_ms"])
        timed = answered & ~np.isnan(taken_ms)
        return {
            "correct_per_min": ratio(runs.count(timed & right), runs.sum(taken_ms, timed), 60_000),
            "accuracy_pct": runs.percent(right, answered),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        parts = [
            pd.DataFrame(
                {"run_index": range(runs.size), "operation": name, **self._figures(runs, runs.has("operation", name))}
            )
            for name in OPERATIONS
        ]
        table = pd.concat(parts).dropna(subset="attempted").rename(columns={"attempted": "trials"})
        return {"operations": table.sort_values("run_index", kind="stable").reset_index(drop=True)}

    def methods(self, settings: Mapping[str, Any]) -> str:
        rounds, operations = counted_as(settings["rounds"], "round"), listed(settings["operations"])
        which = f"{rounds} in which {operations} took turns" if settings["mixed"] else f"{rounds} each of {operations}"
        return (
            f"After {counted_as(settings['practice_problems'], 'practice problem')}, participants typed the answers to "
            f"as many problems as they could in {settings['limit_s']} s, for {which}. Problems rose through five tiers "
            f"of difficulty, one every {settings['problems_per_tier']} problems, from small single digits to two-digit "
            "numbers. The problem on screen at the end was not scored, and an interrupted round was replaced."
        )


SCORER = Fluency()
