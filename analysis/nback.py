"""Scoring n-back."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array, Runs
from analysis.scorer import Curve, Score, Scorer, counted_as, listed
from conditions.nback.row import Row

DETECTION = (
    Score("hits", "Targets that were pressed for.", int),
    Score("misses", "Targets that were not.", int),
    Score("false_alarms", "Other trials that were pressed for.", int),
    Score("correct_rejections", "Other trials that were not.", int),
    Score(
        "d_prime",
        "z(H) − z(F), with each rate as (count + 0.5) / (trials + 1).",
        label="d′",
        main=True,
        is_accuracy=True,
    ),
    Score("criterion", "−(z(H) + z(F)) / 2. Above 0 is reluctant to press.", label="Criterion"),
    Score("mean_rt_ms", "Mean time of hits.", label="Mean time", main=True),
)


def _strands(trials: pd.DataFrame) -> list[Array]:
    """What the rows of one channel of one block share."""
    named = (trials[name].astype(object).fillna("").to_numpy() for name in ("phase", "channel"))
    return [trials["run_index"].to_numpy(), trials["block"].to_numpy(), *named]


class NBack(Scorer):
    name = "nback"
    title = "N-back"
    row = Row
    answer = "pressed"
    scores = (
        *DETECTION,
        Score("lure_false_alarms_pct", "Share of lures that were pressed for.", label="Lures pressed"),
        Score("mean_n", "Mean n over the blocks.", is_accuracy=True),
        Score("max_n", "The highest.", int),
        Score(
            "level",
            "mean_n, where n adapted.",
            label="Mean n",
            main=True,
            across_days=True,
            has_reliability=False,
            is_level=True,
        ),
    )
    detail_columns: ClassVar = {
        "levels": (
            Score("channel", "What was to be matched.", str, "Channel"),
            Score("n", "How far back.", int, "n"),
            Score("trials", "Scored trials.", int, "Trials"),
            *DETECTION,
        )
    }
    curves = (
        Curve("d′ by n", detail="levels", x="n", y="d_prime", x_label="n", y_label="d′", series="channel"),
        Curve("Time by n", detail="levels", x="n", y="mean_rt_ms", x_label="n", y_label="Hits (ms)", series="channel"),
    )
    strata = ("block", "channel", "target")

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        varies = trials["n"].groupby(_strands(trials)).transform("nunique") > 1
        yield varies, "n", "{} row(s) are in a block with more than one n. If those are several blocks, number them."

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        strand = trials["n"].groupby(_strands(trials), sort=False).ngroup().to_numpy()
        order = np.lexsort((trials["trial"].to_numpy(), strand))  # Rows with no trial number keep their order.
        items = pd.factorize(trials["item"].astype(object).str.casefold())[0][order]
        place, n = pd.Series(order).groupby(strand[order]).cumcount().to_numpy(), trials["n"].to_numpy(dtype=int)[order]

        def matches(back: Array) -> Array:
            is_inside = (back > 0) & (back <= place)
            found: Array = is_inside & (items == items[np.where(is_inside, np.arange(len(items)) - back, 0)])
            return found

        unsorted, is_target, is_late_enough = np.argsort(order), matches(n), (place >= n)
        is_lure = is_late_enough & ~is_target & (matches(n - 1) | matches(n + 1))
        target, scored = is_target[unsorted], is_late_enough[unsorted]
        # In the dual task, a break can come between the two rows of a block's last trial.
        sizes = pd.Series(np.bincount(strand)[strand]).groupby(_strands(trials)[:3]).transform("min").to_numpy()
        return {
            "target": target,
            "lure": is_lure[unsorted],
            "correct": np.where(scored, (trials["pressed"].to_numpy() == 1) == target, np.nan),
            "_scored": scored & ~(sizes < trials["block_trials"].to_numpy()),
        }

    def counted(self, runs: Runs) -> Array:
        counted: Array = runs["_scored"] == 1
        return counted

    def counted_so_far(self, runs: Runs) -> Array:
        is_latest = runs["block"] == runs.max(runs["block"])[runs.index]
        so_far: Array = self.counted(runs) | (is_latest & ~np.isnan(runs["correct"]))
        return so_far

    def chance(self, runs: Runs) -> Array:
        """That of someone who presses as often, but at random. Never pressing is then no better than chance."""
        counted = self.counted_so_far(runs)
        pressing = runs.mean(runs["pressed"], counted)[runs.index]
        return np.where(counted, np.where(runs["target"] == 1, pressing, 1 - pressing), np.nan)

    def scored(self, runs: Runs) -> Array:
        return self.counted(runs)

    def in_mean_time(self, runs: Runs) -> Array:
        hits: Array = self.counted(runs) & (runs["target"] == 1) & (runs["pressed"] == 1)
        return hits

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        counted, target, pressed = self.counted(runs), runs["target"] == 1, runs["pressed"] == 1
        hits, alarms = runs.count(counted & target & pressed), runs.count(counted & ~target & pressed)
        targets, others = runs.count(counted & target), runs.count(counted & ~target)
        z_hits, z_alarms = (scipy.special.ndtri((k + 0.5) / (of + 1)) for k, of in ((hits, targets), (alarms, others)))
        counts = {"hits": hits, "misses": targets - hits, "false_alarms": alarms, "correct_rejections": others - alarms}
        has_both = (targets > 0) & (others > 0)
        return {
            **{name: np.where(targets + others > 0, count, np.nan) for name, count in counts.items()},
            "d_prime": np.where(has_both, z_hits - z_alarms, np.nan),
            "criterion": np.where(has_both, -(z_hits + z_alarms) / 2, np.nan),
            "mean_rt_ms": runs.mean(runs["rt_ms"], self.in_mean_time(runs)),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        counted = self.counted(runs)
        blocks = pd.DataFrame({"run": runs.index, "block": runs["block"], "n": runs["n"], "counted": counted})
        once = counted & ~blocks.duplicated().to_numpy()
        mean_n = runs.mean(runs["n"], once)
        return {
            **self.main_scores(runs),
            "lure_false_alarms_pct": runs.percent(runs["pressed"] == 1, counted & (runs["lure"] == 1)),
            "mean_n": mean_n,
            "max_n": runs.max(runs["n"], counted),
            "level": np.where(runs.max(runs["adaptive"]) == 1, mean_n, np.nan),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        runs = runs.where(self.counted(runs))
        channel = runs.trials["channel"].astype(object).fillna("letter").to_numpy()
        cells = pd.DataFrame({"run_index": runs.index, "channel": channel, "n": runs["n"].astype(int)})
        groups = cells.groupby(list(cells))
        table = groups.size().rename("trials").reset_index()
        return {"levels": table.assign(**self.main_scores(runs.regrouped(groups.ngroup().to_numpy(), len(table))))}

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return ("levels",) if settings.get("adaptive") else ()

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        named = super().answer_keys(settings)
        return {name: key for name, key in named.items() if name != "position" or settings.get("dual")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        items = f"saw one of {len(settings['letters'])} letters for {settings['item_ms']} ms"
        if settings["dual"]:
            items = (
                f"saw a square in one of 8 places for {settings['item_ms']} ms and heard one of "
                f"{len(settings['letters'])} letters"
            )
        blocks = f"There were {counted_as(len(settings['levels']), 'block')}, at n = {listed(settings['levels'])}."
        if settings["adaptive"]:
            each, both = (" in each channel", " in both together") if settings["dual"] else ("", "")
            carried = ", and was carried over to the next run" if settings["carry_over"] else ""
            blocks = (
                f"Over {counted_as(settings['blocks'], 'block')}, n began at {settings['levels'][0]}, rose after a "
                f"block with fewer than {settings['rise_below_errors']} errors{each}, fell after one with more than "
                f"{settings['fall_above_errors']}{both}{carried}."
            )
        shared = (
            f" in each channel, of which {settings['shared_targets']} targets coincided" if settings["dual"] else ""
        )
        return (
            f"Every {settings['item_every_ms']} ms, participants {items}, and pressed a key for a match with the item "
            f"n back (after Jaeggi and colleagues, 2008). A block had {settings['scored_trials']} + n trials, with "
            f"{settings['targets']} targets and {counted_as(settings['lures'], 'lure')} at n ± 1{shared}. {blocks} The "
            "first n trials and any interrupted block were not scored. d′ was pooled over the blocks, with each rate "
            "as (count + 0.5) / (trials + 1)."
        )


SCORER = NBack()
