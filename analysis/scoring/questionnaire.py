"""Scoring a questionnaire. Its rows say what each item is, so the data can be scored without its file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, listed
from analysis.scoring.summary_columns import AFTER_THE_SCORES, BEFORE_THE_SCORES, WORKING_COLUMNS
from conditions.errors import counted_as
from conditions.forms.questionnaire import SEPARATOR, Item, scales_of
from conditions.forms.rows import AnswerRow
from conditions.step_kinds import FORM_STEP
from conditions.tables.table import unused_name

QUESTIONNAIRE_TASK = "questionnaire"  # The `task` that every questionnaire's runs are saved under.
WITHHELD = "(withheld)"  # In place of free text, which can name people.
ANSWERED_AT_LEAST_PCT = 80
ANSWERED = Score("answered", "Items that were answered, and not skipped.", int)
# The columns that every summary has, and those that the cohort and long.csv add.
_TAKEN_NAMES = (
    *(column.name for column in (*BEFORE_THE_SCORES, ANSWERED, *AFTER_THE_SCORES)),
    *WORKING_COLUMNS,
    "task",
    "score",
    "value",
)
# By type of item, the column of the rows that holds the answer as text. Other types have a number in `value`.
_TEXT_COLUMNS = {"choice": "answer", "text": "free_text"}


@dataclass(frozen=True)
class _Scale:
    """A scale, with the names of its two columns in the summary."""

    name: str
    items: Sequence[Item]
    mean_column: str
    sum_column: str


class Questionnaire(Scorer):
    """Scores one questionnaire: each scale's mean and sum, and the answer to each item.

    Made with no arguments, it only reads the rows of every questionnaire, which `read_trials` then tells apart.

    Args:
        name: The questionnaire's name.
        items: Its items.
        free_text: Whether typed answers, which can name people, get a column.
        is_uniform: Whether every run had all of these items.
    """

    row = AnswerRow
    step_kind = FORM_STEP

    def __init__(
        self,
        name: str = QUESTIONNAIRE_TASK,
        items: Sequence[Item] = (),
        *,
        free_text: bool = False,
        is_uniform: bool = True,
    ) -> None:
        self.name = name
        self.title = name.replace("_", " ").capitalize()
        self._items = items
        self._is_uniform = is_uniform

        # Where two columns would share a name, a scale's mean gets it first, then a sum, then an item.
        taken = set(_TAKEN_NAMES)
        items_by_scale = scales_of(items)
        mean_columns = {scale: _take_name(scale, "scale", taken) for scale in items_by_scale}
        self._scales = []
        for scale, mean_column in mean_columns.items():
            sum_column = _take_name(f"{mean_column}_sum", "scale", taken)
            self._scales.append(_Scale(scale, items_by_scale[scale], mean_column, sum_column))
        shown_items = [item for item in items if free_text or item.type != "text"]
        self._answer_columns = {item: _take_name(item.name, "item", taken) for item in shown_items}

        scale_scores: list[Score] = []
        for scale_with_columns in self._scales:
            scale_scores += _describe_scale(scale_with_columns)
        answer_scores = [_describe_answer(item, column) for item, column in self._answer_columns.items()]
        self.scores = (*scale_scores, ANSWERED, *answer_scores)

    @property
    def saved_as(self) -> str:
        return QUESTIONNAIRE_TASK

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        for column in ("questionnaire", "item"):
            names = trials[column].astype(object).fillna("").astype(str)
            is_name = names.map(lambda name: name.replace("_", "").isalnum()).astype(bool)
            yield ~is_name, column, "a name has letters, digits and underscores"
        is_out_of_range = (trials["value"] < trials["item_min"]) | (trials["value"] > trials["item_max"])
        yield is_out_of_range, "value", "it is outside item_min to item_max"
        lacks_range = trials["item_min"].isna() | trials["item_max"].isna()
        yield (trials["reversed"] == 1) & lacks_range, "reversed", "that needs an item_min and an item_max"

    def counted(self, runs: Runs) -> Array:
        """Return a mask of the rows that hold each item's last answer."""
        rows = pd.DataFrame({"run": runs.index, "item": runs.trials["item"].to_numpy(), "trial": runs["trial"]})
        is_replaced = rows.sort_values("trial", kind="stable").duplicated(["run", "item"], keep="last")
        counted: Array = ~is_replaced.sort_index().to_numpy()
        return counted

    def score(self, runs: Runs) -> Mapping[str, Array]:
        runs = runs.where(self.counted(runs))
        values = _values_after_reversing(runs)
        has_stopped_early = runs.count() < runs.max(runs["trials_planned"])
        scores = {}
        for scale in self._scales:
            is_in_scale = _is_in_scale(runs, scale.name)
            n_rows = runs.count(is_in_scale)
            # A run that stopped has no rows for its later items, and they must count as unanswered.
            n_items = np.where(has_stopped_early, np.maximum(len(scale.items), n_rows), n_rows)
            n_answered = runs.count(is_in_scale & ~np.isnan(values))
            has_enough = 100 * n_answered >= ANSWERED_AT_LEAST_PCT * n_items
            mean = np.where(has_enough, runs.mean(values, is_in_scale), np.nan)
            scores[scale.mean_column] = mean
            scores[scale.sum_column] = mean * n_items
        scores[ANSWERED.name] = runs.count(~np.isnan(runs["value"]) | ~runs.has("free_text", None))
        for item, column in self._answer_columns.items():
            scores[column] = _answers_to(item, runs)
        return scores

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Return each scale's answers, of only the runs that answered all of it, so that alpha is the whole scale's."""
        runs = runs.where(self.counted(runs))
        rows = pd.DataFrame(
            {"run": runs.index, "item": runs.trials["item"].to_numpy(), "value": _values_after_reversing(runs)}
        )
        tables = {}
        for scale in self._scales:
            rows_of_scale = rows[_is_in_scale(runs, scale.name)]
            tables[scale.mean_column] = rows_of_scale.pivot(index="run", columns="item", values="value").dropna()
        return tables

    def methods(self, settings: Mapping[str, Any]) -> str:
        source = f" ({settings['source'].rstrip('.')})" if settings.get("source") else ""
        sentences = [f"The questionnaire{source} had {counted_as(len(self._items), 'item')}, shown one at a time."]
        sentences += [_scale_in_words(scale) for scale in self._scales]
        if self._scales:
            sentences.append(f"A scale was scored where at least {ANSWERED_AT_LEAST_PCT}% of its items were answered.")
        if not self._is_uniform:
            sentences.append("Not every run had all of these items, and each was scored on those that it had.")
        return " ".join(sentences)


def _take_name(wanted: str, prefix: str, taken: set[str]) -> str:
    """Choose a column's name, and add it to `taken`. A name that is taken, or begins with no letter, gets a prefix."""
    is_usable = wanted[0].isalpha() and wanted not in taken
    name = wanted if is_usable else unused_name(f"{prefix}_{wanted}", taken)
    taken.add(name)
    return name


def _describe_scale(scale: _Scale) -> list[Score]:
    about_mean = (
        f"Mean of the {counted_as(len(scale.items), 'item')} of {scale.name}, after reversing. Empty if under "
        f"{ANSWERED_AT_LEAST_PCT}% were answered."
    )
    return [
        Score(scale.mean_column, about_mean, label=scale.name.replace("_", " ").capitalize(), main=True),
        Score(scale.sum_column, f"That mean times the number of items in {scale.name}."),
    ]


def _describe_answer(item: Item, column: str) -> Score:
    kind = {"rating": int, "number": float}.get(item.type, str)
    about = f"The answer to: {item.text}"
    if item.is_reversed:
        about += " As given, before reversing."
    return Score(column, about, kind, is_answer=not item.scales)


def _scale_in_words(scale: _Scale) -> str:
    text = f"The scale {scale.name.replace('_', ' ')} was the mean of {counted_as(len(scale.items), 'item')}"
    ranges = {f"{item.low:g} to {item.high:g}" for item in scale.items if None not in (item.low, item.high)}
    if ranges:
        text += f", scored {listed(sorted(ranges))}"
    n_reversed = sum(item.is_reversed for item in scale.items)
    if n_reversed:
        text += f", with {n_reversed} reversed"
    return f"{text}."


def _answers_to(item: Item, runs: Runs) -> Array:
    """Return each run's answer to an item, as it was given."""
    if item.type in _TEXT_COLUMNS:
        cells = runs.trials[_TEXT_COLUMNS[item.type]].to_numpy()
        answers = np.full(runs.size, None)
    else:
        cells = runs.trials["value"].to_numpy()
        answers = np.full(runs.size, np.nan)
    is_of_item = runs.has("item", item.name)
    answers[runs.index[is_of_item]] = cells[is_of_item]
    return answers


def _values_after_reversing(runs: Runs) -> Array:
    mirrored = runs["item_min"] + runs["item_max"] - runs["value"]
    return np.where(runs["reversed"] == 1, mirrored, runs["value"])


def _is_in_scale(runs: Runs, scale: str) -> Array:
    """Return a mask of the rows whose item is in a scale. A row's `scale` cell may name several."""
    cells = runs.trials["scale"].astype(object)
    cells_naming_it = [cell for cell in cells.dropna().unique() if scale in cell.split(SEPARATOR)]
    is_in_scale: Array = cells.isin(cells_naming_it).to_numpy()
    return is_in_scale
