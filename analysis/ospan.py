"""Scores operation span. Conway and colleagues (2005) compare the ways to score the letters.

A letter is "in place" if it was recalled in the position where it was shown. A set is "perfect" if all its letters are.

- `letters_in_place` counts the letters in place. `partial_unit` is their share of a set, averaged over the sets.
- `absolute_score` counts the letters of the perfect sets. `absolute_unit` is the share of sets that are perfect.
- `edit_distance_score` also gives credit for letters that are in order but shifted. A set scores its length, less the
  insertions, deletions, replacements and swaps that would mend the recall.
- `sum_accuracy_pct` is the share of sums that were right and in time. It shows whether the sums were neglected.

A set that was never recalled, because of a break, is not scored, and neither are its sums.
"""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from rapidfuzz.distance import DamerauLevenshtein

from analysis.runs import Array, Runs, ratio
from analysis.scorer import Curve, Score, Scorer, listed
from analysis.scoring.sequences import items_in
from conditions.errors import counted_as
from conditions.ospan.row import BLANK, Row

SUM_CRITERION_PCT = 85
# What the two columns of letters may hold. Only a recall can have blanks, which may be written as _, - or ?.
_LETTER_PATTERNS = {"presented": r"[^\W_]+", "recalled": r"[\w?-]*"}


def letters_in_place(presented: str, recalled: str) -> list[bool]:
    """Say for each presented letter whether it was recalled in its position."""
    entries = _fit_to_set(recalled, len(presented))
    return [letter == entry for letter, entry in zip(presented.upper(), entries, strict=True)]


def _edit_distance_score(presented: str, recalled: str) -> int:
    """Return the set's length less its Damerau-Levenshtein distance to the recall without blanks, or at least 0."""
    entries = _fit_to_set(recalled, len(presented)).replace(BLANK, "")
    distance = int(DamerauLevenshtein.distance(presented.upper(), entries))
    return max(0, len(presented) - distance)


def _fit_to_set(recalled: str, set_size: int) -> str:
    """Return a recall in capitals and at the set's length. Later entries are dropped, and unfilled places are blank."""
    entries = re.sub(r"[-?]", BLANK, recalled.upper())
    return entries[:set_size].ljust(set_size, BLANK)


@functools.lru_cache(maxsize=4096)
def _letters_in(cell: str) -> str:
    """Run a list of letters, such as ["F", "K"] or F K, together. Any other cell stays as it is."""
    items = items_in(cell)
    is_list_of_letters = items is not None and all(len(item) == 1 for item in items)
    return "".join(items or ()) if is_list_of_letters else cell


def _presented_and_recalled(trials: pd.DataFrame) -> list[tuple[str, str]]:
    """Return each row's presented and recalled letters. Both are empty for a sum."""
    is_recall = trials["kind"] == "recall"

    def letters_in(column: str) -> list[str]:
        cells = trials[column].astype(object).where(is_recall)
        return [_letters_in(cell) if isinstance(cell, str) else "" for cell in cells]

    return list(zip(letters_in("presented"), letters_in("recalled"), strict=True))


def _aggregate_by_set(runs: Runs, values: Array, aggregate: str) -> Array:
    """Give each row an aggregate, such as "mean" or "any", of the values of all the rows of its set."""
    # Another program may number its sets within blocks, so the block is part of the key, unless some row lacks it.
    run_lacks_a_block = runs.count(np.isnan(runs["block"])) > 0
    block = np.where(run_lacks_a_block[runs.index], 0, runs["block"])
    by_set = pd.Series(values).groupby([runs.index, block, runs["set"]])
    aggregates: Array = by_set.transform(aggregate).to_numpy()
    return aggregates


class OperationSpan(Scorer):
    """Scores the recall of the letters, and the accuracy of the sums."""

    name = "ospan"
    title = "Operation span"
    references = (
        "Unsworth, N., Heitz, R. P., Schrock, J. C., & Engle, R. W. (2005). An automated version of the operation "
        "span task. Behavior Research Methods, 37(3), 498–505.",
    )
    usual_trials: ClassVar = {"kind": ("recall",)}  # A mean over sums and recalls together would mean nothing.
    row = Row
    sequence_columns = ("presented", "recalled")
    uses_every_column = False
    scores = (
        Score("letters_in_place", "Letters recalled in their own position.", int, "Letters in place", main=True),
        Score("letters_total", "Letters presented.", int, "Letters presented"),
        Score("perfect_sets", "Sets recalled in full.", int, "Perfect sets"),
        Score("longest_perfect_set", "The largest perfect set; 0 if none.", int, "Longest perfect set"),
        Score("absolute_score", "Letters in perfect sets.", int, "Absolute score", main=True),
        Score(
            "partial_unit",
            "Mean share of letters in place per set.",
            label="Partial unit score",
            main=True,
            is_accuracy=True,
        ),
        Score("absolute_unit", "Share of sets that are perfect.", is_accuracy=True),
        Score(
            "edit_distance_score",
            "Set length minus Damerau-Levenshtein distance, not below 0, summed.",
            int,
            "Edit-distance score",
            main=True,
        ),
        Score(
            "sum_accuracy_pct",
            "Share of sums right and in time.",
            label="Sums right",
            main=True,
            cutoffs=(SUM_CRITERION_PCT,),
        ),
        Score("sum_timeouts", "Sums whose time ran out.", int),
        Score("sum_errors", "Wrong answers given in time.", int),
        Score("low_sum_accuracy", f"1 under {SUM_CRITERION_PCT}% of sums right.", bool),
        Score("deadline_ms", "The time allowed for a sum.", int),
    )
    detail_columns: ClassVar = {
        "positions": (
            Score("set_size", "Letters in the set.", int),
            Score("position", "Serial position, from 1.", int),
            Score("in_place_pct", "Share of sets with this letter in place."),
        )
    }
    curves = (
        Curve(
            "Serial position, by set size",
            detail="positions",
            x="position",
            y="in_place_pct",
            x_label="Position",
            y_label="In place (%)",
            series="set_size",
        ),
    )
    own_flags = ("low_sum_accuracy",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Find the rows that lack their set, their letters or their accuracy, or whose letters cannot be read."""
        is_test = trials["phase"] != "practice"
        is_recall = trials["kind"] == "recall"
        yield is_test & trials["set"].isna(), "set", "is empty"
        yield is_recall & trials["presented"].isna(), "presented", "is empty on a recall row"
        for column, pattern in _LETTER_PATTERNS.items():
            cells = trials[column].dropna().unique()
            unreadable = [cell for cell in cells if not re.fullmatch(pattern, _letters_in(cell))]
            is_unreadable = is_recall & trials[column].isin(unreadable)
            yield is_unreadable, column, "must be single letters, such as FK_T or [F, K, _, T]"
        may_have_blanks = [
            " " in cell and cell.replace(" ", "").isalpha() and len(cell) <= len(presented)
            for cell, (presented, _) in zip(map(str, trials["recalled"]), _presented_and_recalled(trials), strict=True)
        ]
        yield (
            pd.Series(may_have_blanks, index=trials.index),
            "recalled",
            "has a space that may stand for a blank. Write F_L for a blank, or else FL",
        )
        lacks_accuracy = ~is_recall & trials["correct"].isna() & (trials["timed_out"] != 1)
        yield lacks_accuracy, "correct", "is empty on a sum row"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Mark each row as right or wrong, and score each recall. A sum that ran out of time is wrong."""
        recalls = _presented_and_recalled(trials)
        set_size = np.array([len(presented) for presented, _ in recalls])
        in_place = np.array([sum(letters_in_place(presented, recalled)) for presented, recalled in recalls])
        is_recall = (trials["kind"] == "recall").to_numpy()
        is_right_sum = (trials["correct"] == 1) & (trials["timed_out"] != 1)
        return {
            "correct": np.where(is_recall, in_place == set_size, is_right_sum),
            # These three are working columns for the methods below. They are 0 for a sum.
            "_letters": set_size,
            "_in_place": in_place,
            "_edit": [_edit_distance_score(presented, recalled) for presented, recalled in recalls],
        }

    def counted(self, runs: Runs) -> Array:
        """Pick the rows of the sets that reached their recall."""
        return _aggregate_by_set(runs, runs.has("kind", "recall"), "any").astype(bool)

    def speeded(self, runs: Runs) -> Array:
        """Pick the sums of the sets that count. The time of a recall does not matter."""
        is_counted_sum: Array = runs.has("kind", "sum") & self.counted(runs)
        return is_counted_sum

    def chance(self, runs: Runs) -> Array:
        """Give each sum an even chance. Recalls play no part in the test for guessing."""
        return np.where(self.speeded(runs), 0.5, np.nan)

    def not_done(self, runs: Runs) -> Array:
        """Find the runs in which not one letter was recalled in its place."""
        is_recall = runs.has("kind", "recall")
        not_done: Array = (runs.count(is_recall) > 0) & (runs.sum(runs["_in_place"], is_recall) == 0)
        return not_done

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Score the letters and the sums of each run."""
        return self._letter_scores(runs) | self._sum_scores(runs)

    def _letter_scores(self, runs: Runs) -> dict[str, Array]:
        is_recall = runs.has("kind", "recall")
        is_perfect = is_recall & (runs["correct"] == 1)
        set_size = runs["_letters"]
        scores = {
            "letters_in_place": runs.sum(runs["_in_place"], is_recall),
            "letters_total": runs.sum(set_size, is_recall),
            "perfect_sets": runs.count(is_perfect),
            "longest_perfect_set": runs.max(np.where(is_perfect, set_size, 0), is_recall),
            "absolute_score": runs.sum(set_size, is_perfect),
            "edit_distance_score": runs.sum(runs["_edit"], is_recall),
            "partial_unit": runs.mean(ratio(runs["_in_place"], set_size), is_recall),
            "absolute_unit": runs.mean(is_perfect.astype(float), is_recall),
        }
        has_recalls = runs.count(is_recall) > 0  # Without any, a score is empty and not 0.
        return {name: np.where(has_recalls, values, np.nan) for name, values in scores.items()}

    def _sum_scores(self, runs: Runs) -> dict[str, Array]:
        is_sum = ~runs.has("kind", "recall") & self.counted(runs)
        is_right = runs["correct"] == 1
        timed_out = runs["timed_out"] == 1
        accuracy_pct = runs.percent(is_right, is_sum)
        has_sums = runs.count(is_sum) > 0
        return {
            "sum_timeouts": np.where(has_sums, runs.count(is_sum & timed_out), np.nan),
            "sum_errors": np.where(has_sums, runs.count(is_sum & ~is_right & ~timed_out), np.nan),
            "low_sum_accuracy": np.where(has_sums, accuracy_pct < SUM_CRITERION_PCT, np.nan),
            "sum_accuracy_pct": accuracy_pct,
            "deadline_ms": runs.last(runs["deadline_ms"]),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate the share of letters in place by set size and serial position."""
        letter_rows = []
        for run_index, (presented, recalled) in zip(runs.index, _presented_and_recalled(runs.trials), strict=True):
            for position, is_in_place in enumerate(letters_in_place(presented, recalled), start=1):
                letter_rows.append((run_index, len(presented), position, 100.0 * is_in_place))
        keys = ["run_index", "set_size", "position"]
        letters = pd.DataFrame(letter_rows, columns=[*keys, "in_place_pct"])
        return {"positions": letters.groupby(keys).mean().reset_index()}

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate each main score by run and item, for Cronbach's alpha.

        An item is the first, second or third set of a size, wherever it fell in the run.
        """
        is_recall = runs.has("kind", "recall")
        set_size = runs["_letters"]
        correct_on_sums = np.where(is_recall, np.nan, runs["correct"])
        set_scores = {
            "letters_in_place": runs["_in_place"],
            "absolute_score": set_size * runs["correct"],
            "partial_unit": ratio(runs["_in_place"], set_size),
            "edit_distance_score": runs["_edit"],
            "sum_accuracy_pct": _aggregate_by_set(runs, correct_on_sums, "mean"),
        }
        sets = pd.DataFrame({"run": runs.index, "size": set_size, **set_scores})[is_recall]
        sets = sets.assign(nth=sets.groupby(["run", "size"]).cumcount())
        return {name: sets.pivot(index="run", columns=["size", "nth"], values=name) for name in set_scores}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        source = f"listed in {settings['conditions_file']}" if settings["conditions_file"] else "generated by Numbooth"
        if settings["personal_deadline"]:
            limit = (
                f"a personal deadline (the mean plus {settings['deadline_sds']} SDs of their correct times on "
                f"{settings['sum_practice']} practice sums, at least {settings['min_deadline_ms']} ms)"
            )
        else:
            limit = f"{settings['limit_ms']} ms"

        if settings["two_screens"]:
            did_sum = f"solved a sum ({source}) within {limit}, judged a proposed answer,"
        else:
            did_sum = f"verified a sum ({source}) within {limit}"

        if settings["two_screens"] and settings["personal_deadline"]:
            comparison = (
                "The task follows Unsworth, Heitz, Schrock and Engle (2005), but departs from it in its sums and "
                "wording and in using the blocked form of later releases."
            )
        else:
            comparison = "This form is not comparable with published operation span scores."

        return (
            f"Participants completed {counted_as(settings['blocks'], 'block')} of sets of "
            f"{listed(settings['set_sizes'])} items in random order. In each item they {did_sum} and saw a letter for "
            f"{settings['letter_ms']} ms; after each set they recalled the letters in order. A letter scored only in "
            f"its own position, and timeouts counted as sum errors. {comparison}"
        )


SCORER = OperationSpan()
