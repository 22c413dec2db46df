"""Scores n-back by signal detection.

A target is an item that matches the item n back. A lure is no target, but matches the item n − 1 or n + 1 back. A press
for a target is a hit, and a press for any other item is a false alarm.

- `d_prime` says how well targets were told from other items: z(hit rate) − z(false alarm rate).
- `criterion` says how reluctant the participant was to press: −(z(hit rate) + z(false alarm rate)) / 2.
- `mean_rt_ms` is the mean time of the hits, and `lure_false_alarms_pct` is the share of lures that were pressed for.
- `mean_n` and `max_n` are taken over the blocks. `level` is `mean_n` in a run where n adapted, and otherwise empty.

The scores pool all blocks and channels. The first n trials of a block are not scored, and nor is an interrupted block.
Where a file lacks a trial, the one n later is not scored either.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array, Runs
from analysis.scorer import Curve, Score, Scorer, listed
from analysis.scoring.sequences import GAP_WARNING, lacks_trial_number, run_keys, trials_missing_before
from conditions.errors import counted_as
from conditions.nback.row import Row

DETECTION_SCORES = (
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


class NBack(Scorer):
    """Scores how well matches were detected, and how far back the participant could go."""

    name = "nback"
    title = "N-back"
    references = (
        "Jaeggi, S. M., Buschkuehl, M., Jonides, J., & Perrig, W. J. (2008). Improving fluid intelligence with "
        "training on working memory. Proceedings of the National Academy of Sciences, 105(19), 6829–6833.",
    )
    row = Row
    answer = "pressed"
    depends_on_order = True
    scores = (
        *DETECTION_SCORES,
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
            *DETECTION_SCORES,
        )
    }
    curves = (
        Curve("d′ by n", detail="levels", x="n", y="d_prime", x_label="n", y_label="d′", series="channel"),
        Curve("Time by n", detail="levels", x="n", y="mean_rt_ms", x_label="n", y_label="Hits (ms)", series="channel"),
    )
    strata = ("block", "channel", "target")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Find trials that cannot be put in order, and blocks in which n changes."""
        yield lacks_trial_number(trials)
        block = [*run_keys(trials), *(trials[name].astype(object) for name in ("block", "phase", "channel"))]
        n_differs = trials["n"] != trials["n"].groupby(block, dropna=False).transform("first")
        yield n_differs, "n", "differs from the start of its block. If those are two blocks, give each its own number"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Warn of missing trials."""
        yield pd.Series(_missing_before(trials) > 0), "trial", GAP_WARNING

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Find the targets and lures from the items themselves, and mark each press as right or wrong."""
        sequence = trials["n"].groupby(_sequence_keys(trials), sort=False).ngroup().to_numpy()
        matches = _find_matches(trials, sequence)
        is_right = (trials["pressed"].to_numpy() == 1) == matches.is_target
        return {
            "target": matches.is_target,
            "lure": matches.is_lure,
            "correct": np.where(matches.has_item_n_back, is_right, np.nan),
            "_scored": matches.has_item_n_back & ~_is_in_interrupted_block(trials, sequence),
        }

    def counted(self, runs: Runs) -> Array:
        """Pick the rows of whole blocks, without each block's first n trials."""
        is_scored: Array = runs["_scored"] == 1
        return is_scored

    def scored(self, runs: Runs) -> Array:
        """Pick the same rows as `counted`."""
        return self.counted(runs)

    def counted_so_far(self, runs: Runs) -> Array:
        """Pick the rows that count, and those of the latest block that will count once it is finished."""
        in_latest_block = runs["block"] == runs.max(runs["block"])[runs.index]
        will_count = in_latest_block & ~np.isnan(runs["correct"])
        counted_so_far: Array = self.counted(runs) | will_count
        return counted_so_far

    def chance(self, runs: Runs) -> Array:
        """Give the chance of a participant who presses as often, but at random.

        Never pressing is then no better than chance, although it is right on most trials.
        """
        is_counted = self.counted_so_far(runs)
        press_rate = runs.mean(runs["pressed"], is_counted)[runs.index]
        chance = np.where(runs["target"] == 1, press_rate, 1 - press_rate)
        return np.where(is_counted, chance, np.nan)

    def in_mean_time(self, runs: Runs) -> Array:
        """Pick the hits."""
        is_hit: Array = self.counted(runs) & (runs["target"] == 1) & (runs["pressed"] == 1)
        return is_hit

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Work out each of DETECTION_SCORES for each run."""
        is_counted = self.counted(runs)
        is_target = is_counted & (runs["target"] == 1)
        is_non_target = is_counted & ~is_target
        was_pressed = runs["pressed"] == 1

        targets = runs.count(is_target)
        non_targets = runs.count(is_non_target)
        hits = runs.count(is_target & was_pressed)
        false_alarms = runs.count(is_non_target & was_pressed)
        z_hits = _z_of_rate(hits, targets)
        z_false_alarms = _z_of_rate(false_alarms, non_targets)

        has_trials = targets + non_targets > 0
        has_both_kinds = (targets > 0) & (non_targets > 0)
        return {
            "hits": np.where(has_trials, hits, np.nan),
            "misses": np.where(has_trials, targets - hits, np.nan),
            "false_alarms": np.where(has_trials, false_alarms, np.nan),
            "correct_rejections": np.where(has_trials, non_targets - false_alarms, np.nan),
            "d_prime": np.where(has_both_kinds, z_hits - z_false_alarms, np.nan),
            "criterion": np.where(has_both_kinds, -(z_hits + z_false_alarms) / 2, np.nan),
            "mean_rt_ms": runs.mean(runs["rt_ms"], self.in_mean_time(runs)),
        }

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Add the scores for lures and for n to the main scores."""
        is_counted = self.counted(runs)
        # Each block enters the mean of n once, by its first row that counts.
        rows = pd.DataFrame({"run": runs.index, "block": runs["block"], "n": runs["n"], "counted": is_counted})
        is_first_in_block = is_counted & ~rows.duplicated().to_numpy()
        mean_n = runs.mean(runs["n"], is_first_in_block)
        was_adaptive = runs.max(runs["adaptive"]) == 1
        return {
            **self.main_scores(runs),
            "lure_false_alarms_pct": runs.percent(runs["pressed"] == 1, is_counted & (runs["lure"] == 1)),
            "mean_n": mean_n,
            "max_n": runs.max(runs["n"], is_counted),
            "level": np.where(was_adaptive, mean_n, np.nan),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate DETECTION_SCORES by channel and n."""
        runs = runs.where(self.counted(runs))
        channel = runs.trials["channel"].astype(object).fillna("letter").to_numpy()
        rows = pd.DataFrame({"run_index": runs.index, "channel": channel, "n": runs["n"].astype(int)})
        cells = rows.groupby(["run_index", "channel", "n"])
        table = cells.size().rename("trials").reset_index()
        cells_as_runs = runs.regrouped(cells.ngroup().to_numpy(), len(table))
        return {"levels": table.assign(**self.main_scores(cells_as_runs))}

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Name `levels` where n adapts, since it then only says where training begins."""
        return ("levels",) if settings.get("adaptive") else ()

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """Give the keys for the Method section. Only the dual task has a key for the position."""
        keys = dict(super().answer_keys(settings))
        if not settings.get("dual"):
            keys.pop("position", None)
        return keys

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        letter_count = len(settings["letters"])
        if settings["dual"]:
            items = (
                f"saw a square in one of 8 places for {settings['item_ms']} ms and heard one of {letter_count} letters"
            )
            per_channel = f" in each channel, of which {settings['shared_targets']} targets coincided"
        else:
            items = f"saw one of {letter_count} letters for {settings['item_ms']} ms"
            per_channel = ""
        return (
            f"Every {settings['item_every_ms']} ms, participants {items}, and pressed a key for a match with the item "
            f"n back (after Jaeggi and colleagues, 2008). A block had {settings['scored_trials']} + n trials, with "
            f"{settings['targets']} targets and {counted_as(settings['lures'], 'lure')} at n ± 1{per_channel}. "
            f"{_describe_blocks(settings)} The first n trials and any interrupted block were not scored. d′ was pooled "
            "over the blocks, with each rate as (count + 0.5) / (trials + 1)."
        )


def _describe_blocks(settings: Mapping[str, Any]) -> str:
    if not settings["adaptive"]:
        return f"There were {counted_as(len(settings['levels']), 'block')}, at n = {listed(settings['levels'])}."
    in_each = " in each channel" if settings["dual"] else ""
    in_both = " in both together" if settings["dual"] else ""
    carried_over = ", and was carried over to the next run" if settings["carry_over"] else ""
    return (
        f"Over {counted_as(settings['blocks'], 'block')}, n began at {settings['levels'][0]}, rose after a "
        f"block with fewer than {settings['rise_below_errors']} errors{in_each}, fell after one with more than "
        f"{settings['fall_above_errors']}{in_both}{carried_over}."
    )


def _z_of_rate(presses: Array, trials: Array) -> Array:
    """Return the z score of a rate. The rate is (presses + 0.5) / (trials + 1), so that z is never infinite."""
    z_scores: Array = scipy.special.ndtri((presses + 0.5) / (trials + 1))
    return z_scores


def _block_keys(trials: pd.DataFrame) -> list[Array]:
    """Return the keys that group the rows into blocks."""
    phase = trials["phase"].astype(object).fillna("")
    return [trials["run_index"].to_numpy(), trials["block"].to_numpy(), phase.to_numpy()]


def _sequence_keys(trials: pd.DataFrame) -> list[Array]:
    """Return the keys that group the rows into sequences. A sequence is one channel of one block."""
    channel = trials["channel"].astype(object).fillna("")
    return [*_block_keys(trials), channel.to_numpy()]


def _missing_before(trials: pd.DataFrame) -> Array:
    """Count the trials of its sequence that are missing just before each row."""
    *block_keys, channel = _sequence_keys(trials)
    skipped_numbers = trials_missing_before(trials, [trials["block"], channel])
    # In the dual task, a trial's two rows may share a number. If they have one each, every trial uses up two.
    rows = pd.DataFrame({"trial": trials["trial"].to_numpy(), "channel": channel})
    by_block = rows.groupby(block_keys)
    is_numbered_by_row = by_block["trial"].transform("nunique") == by_block["trial"].transform("size")
    numbers_per_trial = np.where(is_numbered_by_row, by_block["channel"].transform("nunique"), 1)
    missing: Array = skipped_numbers // numbers_per_trial
    return missing


@dataclass(frozen=True)
class _Matches:
    """Holds a yes or no for each row."""

    has_item_n_back: Array
    is_target: Array
    is_lure: Array


def _find_matches(trials: pd.DataFrame, sequence: Array) -> _Matches:
    """Compare each item with the earlier items of its sequence. `sequence` numbers the sequence of each row."""
    # Sort the rows by sequence and then by trial, and give each a place that leaves room for missing trials. All runs
    # can then be compared at once. Rows with no trial number keep their order.
    order = np.lexsort((trials["trial"].to_numpy(), sequence))
    item_codes, _ = pd.factorize(trials["item"].astype(object).str.casefold())
    items = item_codes[order]
    n = trials["n"].to_numpy(dtype=int)[order]
    places = np.cumsum(1 + _missing_before(trials)[order])
    sorted_sequence = sequence[order]

    def row_before(steps_back: Array) -> tuple[Array, Array]:
        """Return the row so many trials back, and whether the sequence has such a row."""
        row = np.searchsorted(places, places - steps_back)
        exists = (steps_back > 0) & (places[row] == places - steps_back) & (sorted_sequence[row] == sorted_sequence)
        return row, exists

    def matches_item(steps_back: Array) -> Array:
        row, exists = row_before(steps_back)
        is_match: Array = exists & (items == items[row])
        return is_match

    _, has_item_n_back = row_before(n)
    is_target = matches_item(n)
    is_lure = has_item_n_back & ~is_target & (matches_item(n - 1) | matches_item(n + 1))

    original_order = np.argsort(order)
    return _Matches(has_item_n_back[original_order], is_target[original_order], is_lure[original_order])


def _is_in_interrupted_block(trials: pd.DataFrame, sequence: Array) -> Array:
    """Find the rows of the blocks that have fewer trials than `block_trials`."""
    sequence_length = pd.Series(np.bincount(sequence)[sequence])
    # In the dual task, a break can come between the two rows of a block's last trial, so the shorter channel decides.
    block_length = sequence_length.groupby(_block_keys(trials)).transform("min").to_numpy()
    is_interrupted: Array = block_length < trials["block_trials"].to_numpy()
    return is_interrupted


SCORER = NBack()
