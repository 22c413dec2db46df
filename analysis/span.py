"""The scorer that digit span and block span share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import Curve, Score, Scorer
from conditions.span.row import DIRECTIONS, SEPARATOR, Row

_ITEMS = re.compile(rf"\w+( *{re.escape(SEPARATOR)} *\w+)*")


def items_of(cell: object) -> list[str]:
    return [item.strip().casefold() for item in cell.split(SEPARATOR)] if isinstance(cell, str) else []


def _unseparated(cells: pd.Series, at_least: int) -> list[str]:
    return [cell for cell in cells.dropna().unique() if len(cell) >= at_least and SEPARATOR not in cell]


def span_scores(main: str) -> tuple[Score, ...]:
    """`main` names the one of each direction's four that is the task's usual score."""
    kinds = {
        "correct": ("Right trials", int, "right trials"),
        "longest": ("The longest right sequence, or 0", int, "longest"),
        "mean_span": (
            "If any was right: the shortest length − 0.5, plus the share right at each",
            float,
            "mean span",
        ),
        "total_score": ("The longest times the right trials", int, "total score"),
    }
    return tuple(
        Score(
            f"{way}_{name}",
            f"{about}, {way}.",
            kind,
            f"{way.capitalize()} {label}",
            main=name == main,
            is_accuracy=name == "correct",
        )
        for way in DIRECTIONS
        for name, (about, kind, label) in kinds.items()
    )


class Span(Scorer):
    row = Row
    uses_every_column = False
    answer = "recalled"
    detail_columns: ClassVar = {
        "lengths": (
            Score("direction", "forward or backward.", str, "Direction"),
            Score("length", "Items in the sequence.", int, "Length"),
            Score("trials", "Test trials.", int, "Trials"),
            Score("accuracy_pct", "Share of sequences that were wholly right.", label="Accuracy"),
        )
    }
    curves = (
        Curve(
            "Sequences right, of those who reached a length",
            detail="lengths",
            x="length",
            y="accuracy_pct",
            x_label="Length",
            y_label="Right (%)",
            series="direction",
        ),
    )
    strata = ("direction", "length")
    caution = (
        "Which lengths someone gets depends on their earlier answers, so the halves of a run are not independent, and "
        "split-half reliability is too high. Go by the test-retest correlation where there is one."
    )

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        for name in ("presented", "recalled"):
            odd = [cell for cell in trials[name].dropna().unique() if not _ITEMS.fullmatch(cell)]
            yield trials[name].isin(odd), name, f"must be items with {SEPARATOR} between them, such as 4|7|2"
            yield trials[name].isin(_unseparated(trials[name], 3)), name, f"needs {SEPARATOR} between its items"

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        for name in ("presented", "recalled"):
            is_odd = trials[name].isin(_unseparated(trials[name], 2)) & trials["ends_direction"].isna()
            yield is_odd, name, f"{{}} cell(s) such as 47 were taken as one item. If they are two, write 4{SEPARATOR}7."

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        presented, recalled = (list(map(items_of, trials[name].tolist())) for name in ("presented", "recalled"))
        is_backward = (trials["direction"] == "backward").tolist()
        wanted = [items[::-1] if backward else items for items, backward in zip(presented, is_backward, strict=True)]
        return {
            "correct": np.array([one == other for one, other in zip(wanted, recalled, strict=True)], dtype=bool),
            "length": np.array(list(map(len, presented))),
        }

    def speeded(self, runs: Runs) -> Array:
        return ~runs.every_row

    def score(self, runs: Runs) -> Mapping[str, Array]:
        scores = self._by_formula(runs)
        for way in DIRECTIONS:
            # With nothing right, the formula gives a span that comes from the settings alone.
            scores[f"{way}_mean_span"] = np.where(scores[f"{way}_correct"] > 0, scores[f"{way}_mean_span"], np.nan)
        return scores

    def _by_formula(self, runs: Runs) -> dict[str, Array]:
        length, right, scores = runs["length"], runs["correct"] == 1, dict[str, Array]()
        for way in DIRECTIONS:
            own = runs.has("direction", way)
            # Each trial's part in the share right at its length.
            at_length = pd.Series(own).groupby([runs.index, length]).transform("sum").to_numpy()
            shares = runs.sum(right / np.maximum(at_length, 1), own)
            longest, count = runs.max(np.where(right, length, 0), own), runs.count(own & right)
            scores |= {
                f"{way}_correct": np.where(runs.count(own) > 0, count, np.nan),
                f"{way}_longest": longest,
                f"{way}_mean_span": -runs.max(-length, own) - 0.5 + shares,
                f"{way}_total_score": longest * count,
            }
        return scores

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Half of a staircase lacks some of the lengths that were climbed through, and those count as right."""
        scores, length = self._by_formula(runs), runs["length"]
        for way in DIRECTIONS:
            own, longest = runs.has("direction", way), scores[f"{way}_longest"]
            is_first = ~pd.DataFrame({"run": runs.index, "length": length, "own": own}).duplicated().to_numpy()
            present = runs.count(own & is_first & (length <= longest[runs.index]))
            lacking = np.where(longest > 0, longest + runs.max(-length, own) + 1 - present, 0)
            scores[f"{way}_mean_span"] = scores[f"{way}_mean_span"] + lacking
        return scores

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"lengths": runs.breakdown("direction", "length").drop(columns="mean_rt_ms")}


def order_and_pace(settings: Mapping[str, Any]) -> str:
    return f"one every {settings['item_every_ms']} ms, and gave them back {' and then '.join(settings['directions'])}"
