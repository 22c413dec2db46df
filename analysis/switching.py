"""Scoring task switching.

A trial's *transition* is `first` if it begins a block or the trial before it is missing. Otherwise it is `pure` if its
block has only one rule. In a mixed block, it is `repeat` if the trial before had the same rule, and otherwise
`switch`.

- The **switch cost** is the mean time of switches minus that of repeats. It is also given in errors.
- The **mixing cost** is the mean time of repeats minus that of pure trials: the price of keeping two rules in mind.

Times are those of right answers that directly follow a right one, with no pause in between.

`Scorer`, in `analysis/scorer.py`, explains each attribute and method. The EZ scores are those of EZ-diffusion, a model
that is fitted to accuracy and times.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import ACCURACY, BREAKDOWN, Score, Scorer, practice_methods, time_curve
from analysis.scoring.diffusion import EZ_SCORES, ez_scores
from analysis.scoring.sequences import GAP_WARNING, lacks_trial_number, run_keys, trials_missing_before
from conditions.switching.row import Row


class Switching(Scorer):
    """Declares the scores of task switching, and works them out for all runs at once."""

    name = "switching"
    title = "Task switching"
    references = (
        "Miyake, A., Friedman, N. P., Emerson, M. J., Witzki, A. H., Howerter, A., & Wager, T. D. (2000). The unity"
        " and diversity of executive functions and their contributions to complex “frontal lobe” tasks: A latent "
        "variable analysis. Cognitive Psychology, 41(1), 49–100.",
        "Rogers, R. D., & Monsell, S. (1995). Costs of a predictable switch between simple cognitive tasks. Journal"
        " of Experimental Psychology: General, 124(2), 207–231.",
    )
    usual_trials: ClassVar = {"transition": ("pure", "repeat", "switch")}  # A block's first trial is none of these.
    row = Row
    depends_on_order = True
    scores = (
        Score(
            "switch_cost_ms",
            "Mean time of switches minus that of repeats.",
            label="Switch cost",
            is_effect=True,
            main=True,
        ),
        Score(
            "mixing_cost_ms",
            "Mean time of repeats minus that of pure trials.",
            label="Mixing cost",
            is_effect=True,
            main=True,
        ),
        Score(
            "switch_cost_errors_pct",
            "Errors on switches minus errors on repeats.",
            label="Switch cost in errors",
            is_effect=True,
        ),
        ACCURACY,
        Score("mean_rt_ms", "Mean time of right answers that follow a right one.", label="Mean time", main=True),
        *EZ_SCORES,
    )
    detail_columns: ClassVar = {
        "transitions": (Score("transition", "pure, repeat or switch.", str, "Transition"), *BREAKDOWN)
    }
    tabulated = "transitions"  # The table that the report prints.
    curves = (time_curve("Time by transition", "transitions", x="transition", x_label="Transition"),)
    strata = ("transition", "rule")  # Split halves are balanced on these.

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Find trials that cannot be put in order, and a third rule that comes only once, as a typing slip would."""
        yield lacks_trial_number(trials)
        rules = _rules_in_lower_case(trials)
        trials_with_rule = rules.groupby([*run_keys(trials), rules], dropna=False).transform("size")
        rules_in_run = rules.groupby(run_keys(trials), dropna=False).transform("nunique")
        is_stray = (trials_with_rule == 1) & (rules_in_run > 2)
        # The rows, the column, and what is wrong with the cell.
        yield is_stray, "rule", "has a rule that no other trial of its run has. Correct it if it is mistyped"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Warn of missing trials."""
        yield pd.Series(_follows_gap(trials)), "trial", GAP_WARNING

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out each trial's transition, and whether its time counts.

        Both depend on the trial before. They are derived here, while the run is whole, because the split halves that
        reliability scores no longer have that trial.
        """
        # Other programs' data can be scored too. Rows that have both of these columns are taken for Numbooth's own.
        is_from_numbooth = (trials["cell"].notna() & trials["segment"].notna()).to_numpy()
        rows = pd.DataFrame(
            {
                "run_index": trials["run_index"].to_numpy(),
                "block": trials["block"].to_numpy(),
                "is_practice": (trials["phase"] == "practice").to_numpy(),
                "trial": trials["trial"].to_numpy(),
                "rule": pd.factorize(_rules_in_lower_case(trials))[0],  # A number for each rule.
                "is_right": (trials["correct"] == 1).to_numpy(),
                "saved_as_mixed": is_from_numbooth & trials["transition"].isin(["repeat", "switch"]).to_numpy(),
            }
        )
        # The blocks are in trial order. `sort_index` puts what comes from them back into the order of `trials`.
        blocks = rows.sort_values("trial", kind="stable").groupby(["run_index", "block", "is_practice"])
        previous = blocks[["rule", "is_right"]].shift().sort_index()
        previous.loc[_follows_gap(trials)] = np.nan
        has_several_rules = blocks["rule"].transform("nunique").sort_index() > 1
        # A mixed block that was stopped before its first switch has one rule. Only its saved transitions show it mixed.
        was_saved_as_mixed = blocks["saved_as_mixed"].transform("any").sort_index()

        is_first = previous["rule"].isna()
        is_pure = ~(has_several_rules | was_saved_as_mixed)
        is_repeat = previous["rule"] == rows["rule"]
        transition = np.select([is_first, is_pure, is_repeat], ["first", "pure", "repeat"], default="switch")

        is_right = rows["is_right"].to_numpy()
        follows_right_answer = previous["is_right"].eq(True).to_numpy()
        # Numbooth leaves `interval_ms` empty after a break, pause or rest. With that long to prepare, the trial's time
        # says nothing about switching.
        follows_break = (trials["interrupted"] == 1) | (is_from_numbooth & trials["interval_ms"].isna())
        return {
            "correct": is_right,
            "transition": transition.astype(object),
            # Whether the time counts. `in_mean_time` reads this working column.
            "_timed": is_right & follows_right_answer & ~follows_break.to_numpy(),
        }

    def in_mean_time(self, runs: Runs) -> Array:
        """Select the right answers that directly follow a right one."""
        time_counts: Array = runs["_timed"] == 1
        return time_counts

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out the costs, the accuracy and the mean time, with one value for each run.

        Reliability calls this on hundreds of split halves, so it leaves out the EZ scores, which it does not need.
        """
        rt_ms = runs["rt_ms"]
        time_counts = self.in_mean_time(runs)
        is_right = runs["correct"] == 1
        is_repeat = runs.has("transition", "repeat")
        is_switch = runs.has("transition", "switch")

        pure_ms = runs.mean(rt_ms, time_counts & runs.has("transition", "pure"))
        repeat_ms = runs.mean(rt_ms, time_counts & is_repeat)
        switch_ms = runs.mean(rt_ms, time_counts & is_switch)
        return {
            "switch_cost_ms": switch_ms - repeat_ms,
            "mixing_cost_ms": repeat_ms - pure_ms,
            "switch_cost_errors_pct": runs.percent(~is_right, is_switch) - runs.percent(~is_right, is_repeat),
            "accuracy_pct": runs.percent(is_right),
            "mean_rt_ms": runs.mean(rt_ms, time_counts),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out every score, with one value for each run."""
        # Other programs' data may have a time and no response, or the other way round.
        answered = ~np.isnan(runs["rt_ms"]) | ~runs.has("response", None)
        return {**self.main_scores(runs), **ez_scores(runs, answered)}

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Break accuracy and time down by transition."""
        later_trials = runs.where(~runs.has("transition", "first"))
        rt_ms = np.where(self.in_mean_time(later_trials), later_trials["rt_ms"], np.nan)
        return {"transitions": later_trials.breakdown("transition", mean_rt_ms=rt_ms)}

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """Say what each key means, for the report's Method section."""
        meanings = {"left": "odd or consonant", "right": "even or vowel"}
        key_by_side = super().answer_keys(settings)
        return {meanings[side]: key for side, key in key_by_side.items() if side in meanings}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section."""
        blocks = f"{settings['mixed_trials']} trials that went clockwise"
        if settings["pure_trials"]:
            blocks = f"{settings['pure_trials']} trials of each rule alone, and then {blocks}"
        return (
            "A letter and a digit appeared in one cell of a 2 × 2 grid. Participants judged the digit as odd or even "
            "in the top row, and the letter as a consonant or vowel in the bottom row (after Rogers and Monsell, 1995, "
            f"and Miyake and colleagues, 2000). There were {blocks}, so that every second one was a switch. "
            f"Each block began with {practice_methods(settings)}. "
            f"The next pair came {settings['interval_ms']} ms after an answer, and {settings['error_ms']} ms later "
            "after an error. Times are means of right answers that directly followed a right one in the same block."
        )


def _follows_gap(trials: pd.DataFrame) -> Array:
    follows_gap: Array = trials_missing_before(trials, [trials["block"]]) > 0
    return follows_gap


def _rules_in_lower_case(trials: pd.DataFrame) -> pd.Series:
    return trials["rule"].astype(object).str.casefold()


SCORER = Switching()
