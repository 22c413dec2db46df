"""Scoring a questionnaire. Its rows say what each item is, so the data can be scored without its file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, counted_as, listed
from analysis.scoring.summary_columns import AFTER_THE_SCORES, BEFORE_THE_SCORES, STEP
from conditions.forms.questionnaire import SEPARATOR, Item, scales_of
from conditions.forms.rows import AnswerRow
from conditions.step_kinds import FORM_STEP
from conditions.tables.table import unused_name

KIND = "questionnaire"
WITHHELD = "(withheld)"  # In place of free text, which can name people.
ANSWERED_AT_LEAST_PCT = 80
ANSWERED = Score("answered", "Items that were answered, and not skipped.", int)
# The columns that every summary has, and those that group figures add.
_TAKEN = (
    *(column.name for column in (*BEFORE_THE_SCORES, ANSWERED, *AFTER_THE_SCORES, STEP)),
    *("step_in_arm", "visit_name", "visit_number", "task", "score", "value"),
)


class Questionnaire(Scorer):
    """With no items, it reads the rows of every questionnaire, which `read_trials` then tells apart."""

    row = AnswerRow
    step_kind = FORM_STEP

    def __init__(
        self, name: str = KIND, items: Sequence[Item] = (), *, free_text: bool = False, is_uniform: bool = True
    ) -> None:
        self.name, self.title, self._items = name, name.replace("_", " ").capitalize(), items
        self._is_uniform, taken = is_uniform, list(_TAKEN)

        def column(name: str, prefix: str) -> str:
            is_usable = name[0].isalpha() and name not in taken
            taken.append(name if is_usable else unused_name(f"{prefix}_{name}", taken))
            return taken[-1]

        self._means = {scale: column(scale, "scale") for scale in scales_of(items)}
        self._sums = {scale: column(f"{name}_sum", "scale") for scale, name in self._means.items()}
        self._answers = {item: column(item.name, "item") for item in items if free_text or item.type != "text"}
        self.scores = (*self._scale_scores(), ANSWERED, *(_answer_score(*pair) for pair in self._answers.items()))

    @property
    def saved_as(self) -> str:
        return KIND

    def _scale_scores(self) -> Iterator[Score]:
        for scale, own in scales_of(self._items).items():
            about = (
                f"Mean of the {counted_as(len(own), 'item')} of {scale}, after reversing. Empty if under "
                f"{ANSWERED_AT_LEAST_PCT}% were answered."
            )
            yield Score(self._means[scale], about, label=scale.replace("_", " ").capitalize(), main=True)
            yield Score(self._sums[scale], f"That mean times the number of items in {scale}.")

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        value, low, high = trials["value"], trials["item_min"], trials["item_max"]
        for name in ("questionnaire", "item"):
            is_name = trials[name].astype(object).fillna("").astype(str).map(lambda one: one.replace("_", "").isalnum())
            yield ~is_name.astype(bool), name, "a name has letters, digits and underscores"
        yield (value < low) | (value > high), "value", "it is outside item_min to item_max"
        yield (trials["reversed"] == 1) & (low + high).isna(), "reversed", "that needs an item_min and an item_max"

    def counted(self, runs: Runs) -> Array:
        """Each item's last answer."""
        rows = pd.DataFrame({"run": runs.index, "item": runs.trials["item"].to_numpy(), "trial": runs["trial"]})
        is_replaced = rows.sort_values("trial", kind="stable").duplicated(["run", "item"], keep="last")
        counted: Array = ~is_replaced.sort_index().to_numpy()
        return counted

    def score(self, runs: Runs) -> Mapping[str, Array]:
        runs, scores = runs.where(self.counted(runs)), {}
        keyed, planned = _keyed(runs), runs.max(runs["trials_planned"])
        for scale, own in scales_of(self._items).items():
            is_in = _is_in(runs, scale)
            # A run that stopped has no rows for its later items, and they must count as unanswered.
            size = np.where(runs.count() < planned, np.maximum(len(own), runs.count(is_in)), runs.count(is_in))
            is_enough = 100 * runs.count(is_in & ~np.isnan(keyed)) >= ANSWERED_AT_LEAST_PCT * size
            scores[self._means[scale]] = np.where(is_enough, runs.mean(keyed, is_in), np.nan)
            scores[self._sums[scale]] = scores[self._means[scale]] * size
        scores[ANSWERED.name] = runs.count(~np.isnan(runs["value"]) | ~runs.has("free_text", None))
        for item, name in self._answers.items():
            rows, source = runs.has("item", item.name), {"choice": "answer", "text": "free_text"}.get(item.type)
            scores[name] = np.full(runs.size, None if source else np.nan)
            scores[name][runs.index[rows]] = runs.trials[source or "value"].to_numpy()[rows]
        return scores

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Only those who answered all of a scale, so that alpha is of the whole of it."""
        runs = runs.where(self.counted(runs))
        rows = pd.DataFrame({"run": runs.index, "item": runs.trials["item"].to_numpy(), "value": _keyed(runs)})
        return {
            name: rows[_is_in(runs, scale)].pivot(index="run", columns="item", values="value").dropna()
            for scale, name in self._means.items()
        }

    def methods(self, settings: Mapping[str, Any]) -> str:
        source = f" ({settings['source'].rstrip('.')})" if settings.get("source") else ""
        sentences = [f"The questionnaire{source} had {counted_as(len(self._items), 'item')}, shown one at a time."]
        for scale, own in scales_of(self._items).items():
            ranges = {f"{item.low:g} to {item.high:g}" for item in own if None not in (item.low, item.high)}
            scored = f", scored {listed(sorted(ranges))}" if ranges else ""
            reversed_count = sum(item.is_reversed for item in own)
            turned = f", with {reversed_count} reversed" if reversed_count else ""
            label = scale.replace("_", " ")
            sentences.append(f"The scale {label} was the mean of {counted_as(len(own), 'item')}{scored}{turned}.")
        if self._means:
            sentences.append(f"A scale was scored where at least {ANSWERED_AT_LEAST_PCT}% of its items were answered.")
        if not self._is_uniform:
            sentences.append("Not every run had all of these items, and each was scored on those that it had.")
        return " ".join(sentences)


def _answer_score(item: Item, name: str) -> Score:
    kind = {"rating": int, "number": float}.get(item.type, str)
    about = f"The answer to: {item.text}" + (" As given, before reversing." if item.is_reversed else "")
    return Score(name, about, kind, is_answer=not item.scales)


def _keyed(runs: Runs) -> Array:
    return np.where(runs["reversed"] == 1, runs["item_min"] + runs["item_max"] - runs["value"], runs["value"])


def _is_in(runs: Runs, scale: str) -> Array:
    cells = runs.trials["scale"].astype(object)
    is_in: Array = cells.isin([one for one in cells.dropna().unique() if scale in one.split(SEPARATOR)]).to_numpy()
    return is_in
