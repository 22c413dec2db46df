"""Scoring task switching. What depends on the trial before is derived once, so split halves cannot break it."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import ACCURACY, BREAKDOWN, Score, Scorer, practice_methods, time_curve
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from conditions.switching.row import Row


class Switching(Scorer):
    name = "switching"
    title = "Task switching"
    row = Row
    scores = (
        Score("switch_cost_ms", "Mean time of switches minus that of repeats.", label="Switch cost", main=True),
        Score("mixing_cost_ms", "Mean time of repeats minus that of pure trials.", label="Mixing cost", main=True),
        Score("switch_cost_errors_pct", "Errors on switches minus errors on repeats.", label="Switch cost in errors"),
        ACCURACY,
        Score("mean_rt_ms", "Mean time of right answers that follow a right one.", label="Mean time", main=True),
        *EZ_SCORES,
    )
    detail_columns: ClassVar = {
        "transitions": (Score("transition", "pure, repeat or switch.", str, "Transition"), *BREAKDOWN)
    }
    tabulated = "transitions"
    curves = (time_curve("Time by transition", "transitions", x="transition", x_label="Transition"),)
    strata = ("transition", "rule")

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        rules, runs = trials["rule"].astype(object).str.casefold(), trials["run_index"]
        is_stray = (rules.groupby([runs, rules]).transform("size") == 1) & (
            rules.groupby(runs).transform("nunique") > 2
        )
        yield is_stray, "rule", "{} rule(s) stand just once in their run, and count as switches. Are they mistyped?"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        is_ours = (trials["cell"].notna() & trials["segment"].notna()).to_numpy()
        rows = pd.DataFrame(
            {
                "rule": pd.factorize(trials["rule"].astype(object).str.casefold())[0],
                "right": (trials["correct"] == 1).to_numpy(),
                # A mixed block of ours that was stopped in its first rule is known only by what was saved.
                "is_mixed": is_ours & trials["transition"].isin(["repeat", "switch"]).to_numpy(),
                "is_practice": (trials["phase"] == "practice").to_numpy(),
                **{name: trials[name].to_numpy() for name in ("run_index", "block", "trial")},
            }
        )
        blocks = rows.sort_values("trial", kind="stable").groupby(["run_index", "block", "is_practice"])
        before = blocks[["rule", "right"]].shift().sort_index()
        is_mixed = ((blocks["rule"].transform("nunique") > 1) | blocks["is_mixed"].transform("any")).sort_index()
        tests = [before["rule"].isna(), ~is_mixed, before["rule"] == rows["rule"]]
        # Ours say where a break, pause or rest came between two trials. That trial's time shows no transition.
        is_after_break = (trials["interrupted"] == 1) | (is_ours & trials["interval_ms"].isna())
        return {
            "correct": rows["right"].to_numpy(),
            "transition": np.select(tests, ["first", "pure", "repeat"], "switch").astype(object),
            "_timed": (rows["right"] & before["right"].eq(True)).to_numpy() & ~is_after_break.to_numpy(),
        }

    def in_mean_time(self, runs: Runs) -> Array:
        follows_a_right_answer: Array = runs["_timed"] == 1
        return follows_a_right_answer

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        timed, right = self.in_mean_time(runs), runs["correct"] == 1
        times = {
            name: runs.mean(runs["rt_ms"], timed & runs.has("transition", name))
            for name in ("pure", "repeat", "switch")
        }
        errors = {name: runs.percent(~right, runs.has("transition", name)) for name in ("repeat", "switch")}
        return {
            "switch_cost_ms": times["switch"] - times["repeat"],
            "mixing_cost_ms": times["repeat"] - times["pure"],
            "switch_cost_errors_pct": errors["switch"] - errors["repeat"],
            "accuracy_pct": runs.percent(right),
            "mean_rt_ms": runs.mean(runs["rt_ms"], timed),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        return {
            **self.main_scores(runs),
            **ez_scores(runs, answered=~np.isnan(runs["rt_ms"]) | ~runs.has("response", None)),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        runs = runs.where(~runs.has("transition", "first"))
        times = np.where(runs["_timed"] == 1, runs["rt_ms"], np.nan)
        return {"transitions": runs.breakdown("transition", mean_rt_ms=times)}

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        meanings = {"left": "odd or consonant", "right": "even or vowel"}
        return {meanings[side]: key for side, key in super().answer_keys(settings).items() if side in meanings}

    def methods(self, settings: Mapping[str, Any]) -> str:
        alone = f"{settings['pure_trials']} trials of each rule alone, and then " if settings["pure_trials"] else ""
        return (
            "A letter and a digit appeared in one cell of a 2 × 2 grid. Participants judged the digit as odd or even "
            "in the top row, and the letter as a consonant or vowel in the bottom row (after Rogers and Monsell, 1995, "
            f"and Miyake and colleagues, 2000). There were {alone}{settings['mixed_trials']} trials that went "
            f"clockwise, so that every second one was a switch. Each block began with {practice_methods(settings)}. "
            f"The next pair came {settings['interval_ms']} ms after an answer, and {settings['error_ms']} ms later "
            "after an error. Times are means of right answers that directly followed a right one in the same block."
        )


SCORER = Switching()
