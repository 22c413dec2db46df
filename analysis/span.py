"""Scores digit span and block span.

A trial is right only if the whole sequence is. Each direction, forward and backward, has four scores:

- `correct` is the number of right trials.
- `longest` is the length of the longest right sequence, or 0.
- `mean_span` estimates the length at which half of the sequences are right. It is the shortest length that was
  presented, less 0.5, plus the share of right trials at each length (Woods and colleagues, 2011).
- `total_score` is `longest` times `correct` (Kessels and colleagues, 2000).
"""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import Curve, Score, Scorer
from analysis.scoring.sequences import items_in
from conditions.span.row import DIRECTIONS, SEPARATOR, Row

_SEQUENCE_COLUMNS = ("presented", "recalled")
_WHOLE_NUMBER_WITH_DECIMALS = re.compile(r"(\d+)\.0")  # As pandas writes a column of numbers that has gaps.


def declare_span_scores(main: str) -> tuple[Score, ...]:
    """Declare the four scores of each direction. `main` names the task's usual score, such as "mean_span".

    None has a split-half reliability. The lengths that someone gets depend on their earlier answers, so the halves of
    a run are not independent, and would agree too well.
    """
    scores = []
    for direction in DIRECTIONS:
        title = direction.capitalize()
        scores += [
            Score(
                f"{direction}_correct",
                f"Right trials, {direction}.",
                int,
                label=f"{title} right trials",
                main=main == "correct",
                has_reliability=False,
                is_accuracy=True,
            ),
            Score(
                f"{direction}_longest",
                f"The longest right sequence, or 0, {direction}.",
                int,
                label=f"{title} longest",
                main=main == "longest",
                has_reliability=False,
                is_accuracy=False,
            ),
            Score(
                f"{direction}_mean_span",
                f"If any was right: the shortest length − 0.5, plus the share right at each, {direction}.",
                label=f"{title} mean span",
                main=main == "mean_span",
                has_reliability=False,
                is_accuracy=False,
            ),
            Score(
                f"{direction}_total_score",
                f"The longest times the right trials, {direction}.",
                int,
                label=f"{title} total score",
                main=main == "total_score",
                has_reliability=False,
                is_accuracy=False,
            ),
        ]
    return tuple(scores)


class Span(Scorer):
    """Scores a span task. Each task adds its name, its main score and its Method section."""

    row = Row
    uses_every_column = False
    answer = "recalled"
    sequence_columns = _SEQUENCE_COLUMNS
    items_may_repeat = True  # Within one sequence.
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

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Find the sequences that cannot be split into items, or could be split in two ways."""
        uses_separators = _uses_separators(trials)
        for column in _SEQUENCE_COLUMNS:
            cells = trials[column]
            unreadable = [cell for cell in cells.dropna().unique() if _listed_items(cell) is None]
            yield cells.isin(unreadable), column, f"must be items with {SEPARATOR} between them, such as 4|7|2"
            is_stray = uses_separators & _lacks_separator(cells, min_characters=3)
            yield is_stray, column, f"needs {SEPARATOR} between its items, as other rows have"
        if not self.items_may_repeat:
            presented = trials["presented"]
            with_repeats = [cell for cell in presented.dropna().unique() if _repeats_a_character(cell)]
            why = "repeats a digit, so its items may have two. Write characters_per_item = 1 or 2 in the map"
            yield ~uses_separators & presented.isin(with_repeats), "presented", why
        yield (
            _recalls_unknown_item(trials, uses_separators),
            "recalled",
            "has an item that was never presented. Write only the items, as in 4|7|2",
        )
        why = "would be right with a 0 in front, which a spreadsheet may have removed. Use the original file"
        yield _may_have_lost_a_zero(trials, uses_separators), "recalled", why

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Find each sequence's length, and whether it was given back whole and in the order asked for."""
        uses_separators = _uses_separators(trials).tolist()
        presented = list(map(_split_items, trials["presented"].tolist(), uses_separators))
        recalled = list(map(_split_items, trials["recalled"].tolist(), uses_separators))
        is_backward = (trials["direction"] == "backward").tolist()
        correct = []
        for presented_items, recalled_items, backward in zip(presented, recalled, is_backward, strict=True):
            expected_items = presented_items[::-1] if backward else presented_items
            correct.append(recalled_items == expected_items)
        return {
            "correct": np.array(correct, dtype=bool),
            "length": np.array([len(items) for items in presented]),
        }

    def speeded(self, runs: Runs) -> Array:
        """Pick no rows, since the time of a recall does not matter."""
        return ~runs.every_row

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Score each direction of each run."""
        scores: dict[str, Array] = {}
        for direction in DIRECTIONS:
            scores |= _score_direction(runs, direction)
            # With nothing right, the formula gives a mean span that comes from the settings alone.
            has_any_right = scores[f"{direction}_correct"] > 0
            scores[f"{direction}_mean_span"] = np.where(has_any_right, scores[f"{direction}_mean_span"], np.nan)
        return scores

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Score halves of runs, for reliability.

        Half of a staircase lacks some of the lengths that were climbed through, and those count as right.
        """
        scores: dict[str, Array] = {}
        for direction in DIRECTIONS:
            scores |= _score_direction(runs, direction)
            missing_lengths = _count_missing_lengths(runs, direction, scores[f"{direction}_longest"])
            scores[f"{direction}_mean_span"] = scores[f"{direction}_mean_span"] + missing_lengths
        return scores

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate accuracy by direction and length."""
        return {"lengths": runs.breakdown("direction", "length").drop(columns="mean_rt_ms")}


def describe_pace_and_directions(settings: Mapping[str, Any]) -> str:
    """Word the part of the Method section's first sentence that both tasks share."""
    directions = " and then ".join(settings["directions"])
    return f"one every {settings['item_every_ms']} ms, and gave them back {directions}"


@functools.lru_cache(maxsize=4096)
def _listed_items(cell: str) -> list[str] | None:
    number = _WHOLE_NUMBER_WITH_DECIMALS.fullmatch(cell)
    return items_in(number[1] if number else cell.casefold())


def _is_bare(cell: str) -> bool:
    """Say whether a cell is one run of characters, such as 418, with neither separators nor brackets."""
    return cell.isalnum() or bool(_WHOLE_NUMBER_WITH_DECIMALS.fullmatch(cell))


def _uses_separators(trials: pd.DataFrame) -> pd.Series:
    """Say for each row whether its participant's sequences have separators. If none has, each character is an item."""
    presented = trials["presented"]
    separated = [cell for cell in presented.dropna().unique() if not _is_bare(cell)]
    is_separated = presented.isin(separated) | trials["ends_direction"].notna()
    return is_separated.groupby(trials["participant"].astype(object), dropna=False).transform("any")


def _split_items(cell: object, uses_separators: bool) -> list[str]:
    if not isinstance(cell, str):  # An empty cell.
        return []
    items = _listed_items(cell) or []
    if _is_bare(cell) and not uses_separators:
        return list(items[0])
    return items


def _lacks_separator(cells: pd.Series, min_characters: int) -> pd.Series:
    bare = [cell for cell in cells.dropna().unique() if _is_bare(cell)]
    return cells.isin([cell for cell in bare if len(_split_items(cell, uses_separators=False)) >= min_characters])


def _recalls_unknown_item(trials: pd.DataFrame, uses_separators: pd.Series) -> pd.Series:
    """Find another program's recalls with an item of several characters that no sequence has, such as 47 or return."""
    is_unknown = pd.Series(False, index=trials.index)
    theirs = trials[trials["ends_direction"].isna()]
    known_items = set()
    for row, cell in theirs["presented"].items():
        known_items.update(_split_items(cell, uses_separators[row]))
    for row, cell in theirs["recalled"].items():
        items = _split_items(cell, uses_separators[row])
        is_unknown[row] = any(len(item) > 1 and item not in known_items for item in items)
    return is_unknown


def _may_have_lost_a_zero(trials: pd.DataFrame, uses_separators: pd.Series) -> pd.Series:
    """Find the trials that a leading zero would make right, where no cell shows that such zeros were kept."""
    may_have_lost = pd.Series(False, index=trials.index)
    bare = trials.loc[~uses_separators, ["direction", *_SEQUENCE_COLUMNS]].dropna().astype(str)
    if any(bare[column].str.startswith("0").any() for column in _SEQUENCE_COLUMNS):
        return may_have_lost
    for row, direction, presented, recalled in bare.itertuples():
        if direction == "backward":
            may_have_lost[row] = presented[::-1] == f"0{recalled}" or recalled[::-1] == f"0{presented}"
    return may_have_lost


def _repeats_a_character(cell: str) -> bool:
    characters = _split_items(cell, uses_separators=False)
    return len(set(characters)) < len(characters)


def _score_direction(runs: Runs, direction: str) -> dict[str, Array]:
    in_direction = runs.has("direction", direction)
    is_right = runs["correct"] == 1
    right_trials = runs.count(in_direction & is_right)
    longest = runs.max(np.where(is_right, runs["length"], 0), in_direction)

    # A right trial adds 1 / the number of trials at its length. Over a run, that sums the share right at each length.
    by_length = pd.Series(in_direction).groupby([runs.index, runs["length"]])
    trials_at_length = by_length.transform("sum").to_numpy()
    sum_of_shares = runs.sum(is_right / np.maximum(trials_at_length, 1), in_direction)

    return {
        f"{direction}_correct": np.where(runs.count(in_direction) > 0, right_trials, np.nan),
        f"{direction}_longest": longest,
        f"{direction}_mean_span": _shortest_length(runs, in_direction) - 0.5 + sum_of_shares,
        f"{direction}_total_score": longest * right_trials,
    }


def _count_missing_lengths(runs: Runs, direction: str, longest: Array) -> Array:
    """Count the lengths that have no trial, from each run's shortest sequence up to its longest right one."""
    in_direction = runs.has("direction", direction)
    rows = pd.DataFrame({"run": runs.index, "length": runs["length"], "in_direction": in_direction})
    is_first_at_length = ~rows.duplicated().to_numpy()
    lengths_present = runs.count(in_direction & is_first_at_length & (runs["length"] <= longest[runs.index]))
    lengths_in_range = longest - _shortest_length(runs, in_direction) + 1
    return np.where(longest > 0, lengths_in_range - lengths_present, 0)


def _shortest_length(runs: Runs, in_direction: Array) -> Array:
    return -runs.max(-runs["length"], in_direction)  # Runs has no min.
