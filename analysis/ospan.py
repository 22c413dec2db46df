"""Scoring operation span."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from rapidfuzz.distance import DamerauLevenshtein

from analysis.runs import Array, Runs, ratio
from analysis.scorer import Curve, Score, Scorer, counted_as, listed
from conditions.ospan.eprime import read_log
from conditions.ospan.row import BLANK, Row

SUM_CRITERION_PCT = 85


def aligned(presented: str, recalled: str) -> str:
    """The recall at the set's length: later entries dropped, unfilled places blank."""
    return re.sub(r"[-?]", BLANK, recalled.upper())[: len(presented)].ljust(len(presented), BLANK)


def in_place(presented: str, recalled: str) -> list[bool]:
    return [shown == given for shown, given in zip(presented.upper(), aligned(presented, recalled), strict=True)]


def _edit_score(presented: str, recalled: str) -> int:
    given = aligned(presented, recalled).replace(BLANK, "")
    return max(0, len(presented) - int(DamerauLevenshtein.distance(presented.upper(), given)))


def _recalls(trials: pd.DataFrame) -> list[tuple[str, str]]:
    """Presented and recalled letters for every row; both empty for a sum."""
    texts = (trials[name].astype(object).where(trials["kind"] == "recall") for name in ("presented", "recalled"))
    cleaned = ([cell if isinstance(cell, str) else "" for cell in cells] for cells in texts)
    return list(zip(*cleaned, strict=True))


class OperationSpan(Scorer):
    name = "ospan"
    title = "Operation span"
    row = Row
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
    importers = (read_log,)
    own_flags = ("low_sum_accuracy",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        test, recall = trials["phase"] != "practice", trials["kind"] == "recall"
        yield test & trials["set"].isna(), "set", "is empty"
        yield recall & trials["presented"].isna(), "presented", "is empty on a recall row"
        for name, pattern in (("presented", r"[^\W_]+"), ("recalled", r"[\w?-]+")):
            odd = [cell for cell in trials[name].dropna().unique() if not re.fullmatch(pattern, cell)]
            yield recall & trials[name].isin(odd), name, "must be letters with nothing between them, such as FK_T"
        yield (
            ~recall & trials["correct"].isna() & (trials["timed_out"] != 1),
            "correct",
            "is empty on a sum row",
        )

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        recall, recalls = (trials["kind"] == "recall").to_numpy(), _recalls(trials)
        size = np.array([len(presented) for presented, _ in recalls])
        right = np.array([sum(in_place(*pair)) for pair in recalls])
        return {
            "correct": np.where(recall, right == size, (trials["correct"] == 1) & (trials["timed_out"] != 1)),
            "_letters": size,
            "_in_place": right,
            "_edit": [_edit_score(*pair) for pair in recalls],
        }

    def _by_set(self, runs: Runs, values: Array, how: str) -> Array:
        """For each row, an aggregate over the rows of its set."""
        # Another program may number its sets within blocks, or leave the block off some rows.
        block = np.where(runs.count(np.isnan(runs["block"]))[runs.index] > 0, 0, runs["block"])
        spread: Array = pd.Series(values).groupby([runs.index, block, runs["set"]]).transform(how).to_numpy()
        return spread

    def counted(self, runs: Runs) -> Array:
        return self._by_set(runs, runs.has("kind", "recall"), "any").astype(bool)

    def chance(self, runs: Runs) -> Array:
        return np.where(self.speeded(runs), 0.5, np.nan)

    def not_done(self, runs: Runs) -> Array:
        """Not one letter was recalled in its place."""
        recall = runs.has("kind", "recall")
        not_done: Array = (runs.count(recall) > 0) & (runs.sum(runs["_in_place"], recall) == 0)
        return not_done

    def speeded(self, runs: Runs) -> Array:
        sums: Array = runs.has("kind", "sum") & self.counted(runs)
        return sums

    def score(self, runs: Runs) -> Mapping[str, Array]:
        recall, right = runs.has("kind", "recall"), runs["correct"] == 1
        sums, late, size = ~recall & self.counted(runs), runs["timed_out"] == 1, runs["_letters"]
        accuracy = runs.percent(right, sums)
        counts = {
            "letters_in_place": runs.sum(runs["_in_place"], recall),
            "letters_total": runs.sum(size, recall),
            "perfect_sets": runs.count(recall & right),
            "longest_perfect_set": runs.max(np.where(right, size, 0), recall),
            "absolute_score": runs.sum(size, recall & right),
            "edit_distance_score": runs.sum(runs["_edit"], recall),
        }
        sum_counts = {
            "sum_timeouts": runs.count(sums & late),
            "sum_errors": runs.count(sums & ~right & ~late),
            "low_sum_accuracy": accuracy < SUM_CRITERION_PCT,
        }
        return {
            **{name: np.where(runs.count(recall) > 0, value, np.nan) for name, value in counts.items()},
            **{name: np.where(runs.count(sums) > 0, value, np.nan) for name, value in sum_counts.items()},
            "partial_unit": runs.mean(ratio(runs["_in_place"], size), recall),
            "absolute_unit": runs.mean(1.0 * right, recall),
            "sum_accuracy_pct": accuracy,
            "deadline_ms": runs.last(runs["deadline_ms"]),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        letters = [
            (run, len(pair[0]), position, 100.0 * hit)
            for run, pair in zip(runs.index, _recalls(runs.trials), strict=True)
            for position, hit in enumerate(in_place(*pair), 1)
        ]
        keys = ["run_index", "set_size", "position"]
        return {"positions": pd.DataFrame(letters, columns=[*keys, "in_place_pct"]).groupby(keys).mean().reset_index()}

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """An item is the first, second or third set of a size, wherever it fell in the run."""
        size, placed, recall = runs["_letters"], runs["_in_place"], runs.has("kind", "recall")
        per_set = {
            "letters_in_place": placed,
            "absolute_score": size * runs["correct"],
            "partial_unit": ratio(placed, size),
            "edit_distance_score": runs["_edit"],
            "sum_accuracy_pct": self._by_set(runs, np.where(recall, np.nan, runs["correct"]), "mean"),
        }
        sets = pd.DataFrame({"run": runs.index, "size": size, **per_set})[recall]
        sets = sets.assign(nth=sets.groupby(["run", "size"]).cumcount())
        return {name: sets.pivot(index="run", columns=["size", "nth"], values=name) for name in per_set}

    def methods(self, settings: Mapping[str, Any]) -> str:
        limit = f"within {settings['limit_ms']} ms"
        if settings["personal_deadline"]:
            limit = (
                f"within a personal deadline (the mean plus {settings['deadline_sds']} SDs of their correct times on "
                f"{settings['sum_practice']} practice sums, at least {settings['min_deadline_ms']} ms)"
            )
        source = f"listed in {settings['conditions_file']}" if settings["conditions_file"] else "generated by Numbooth"
        form = (
            "The task follows Unsworth, Heitz, Schrock and Engle (2005), but departs from it in its sums and "
            "wording and in using the blocked form of later releases."
            if settings["two_screens"] and settings["personal_deadline"]
            else "This form is not comparable with published operation span scores."
        )
        return (
            f"Participants completed {counted_as(settings['blocks'], 'block')} of sets of "
            f"{listed(settings['set_sizes'])} items in "
            f"random order. In each item they {'solved' if settings['two_screens'] else 'verified'} a sum ({source}) "
            f"{limit}{', judged a proposed answer,' if settings['two_screens'] else ''} and saw a letter for "
            f"{settings['letter_ms']} ms; after each set they recalled the letters in order. A letter scored only in "
            f"its own position, and timeouts counted as sum errors. {form}"
        )


SCORER = OperationSpan()
