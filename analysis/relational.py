"""Scores the relational mode of Eucalculia.

- `layer0_accuracy_pct` to `layer3_accuracy_pct` are the share of right answers at each layer of questions, and
  `layer0_mean_rt_ms` to `layer3_mean_rt_ms` are the mean time of those right answers.
- `exposure_ms` is how long the run's last pair was flashed. It falls as training goes on.
- Overall accuracy and time, the level and the best streak are in `analysis/eucalculia.py`.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.eucalculia import SHARED_SCORES, describe_flashes, shared_scores, starting_settings, streaks
from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Score, Scorer, accuracy_curve, listed, time_curve
from conditions.relational.row import Row
from conditions.tables import possible_numbers

LAYERS = range(4)
NUMBER_LAYER = 1  # Its answers are numbers. Those of the other layers are yes or no.
_YES_AND_NO_SPELLINGS = {"Y": "Y", "YES": "Y", "TRUE": "Y", "N": "N", "NO": "N", "FALSE": "N"}


def _standard_answer(cell: str) -> str | None:
    """Return Y, N or a whole number as text, however it was spelled. Return None if the cell is none of these."""
    whole_numbers = [number for number in possible_numbers(cell) if number.is_integer()]
    if whole_numbers:
        return str(int(min(whole_numbers)))  # 4.000 can be read as 4 or as 4000.
    return _YES_AND_NO_SPELLINGS.get(cell.upper())


def _standard_answers(cells: pd.Series) -> pd.Series:
    by_spelling = {cell: _standard_answer(cell) for cell in cells.dropna().unique()}
    return cells.astype(object).map(by_spelling)


def _declare_layer_scores() -> list[Score]:
    scores = []
    for layer in LAYERS:
        label = f"Layer {layer} accuracy"
        scores.append(Score(f"layer{layer}_accuracy_pct", "Share of right answers.", label=label, main=True))
        scores.append(Score(f"layer{layer}_mean_rt_ms", "Mean time of right answers."))
    return scores


class Relational(Scorer):
    """Scores accuracy and time at each layer, and how far training has come."""

    name = "relational"
    title = "Relational training"
    row = Row
    depends_on_order = True
    uses_every_column = False
    scores = (
        *SHARED_SCORES,
        Score("exposure_ms", "The exposure of the last pair.", int, "Exposure", across_days=True),
        *_declare_layer_scores(),
    )
    detail_columns: ClassVar = {
        "categories": (
            Score("layer", "The question's layer.", int, "Layer"),
            Score("category", "The kind of question.", str, "Category"),
            *BREAKDOWN,
            Score("yes_rate", "Share of questions whose right answer was yes, from 0 to 1.", label="Yes rate"),
            Score(
                "fallback_rate",
                "Share that fell back on a wording with the other answer.",
                label="Fallback rate",
            ),
        ),
        "layers": (Score("layer", "The question's layer.", int), *BREAKDOWN),
    }
    tabulated = "categories"
    curves = (
        accuracy_curve("Accuracy by layer", "layers", x="layer", x_label="Layer"),
        time_curve("Time by layer", "layers", x="layer", x_label="Layer"),
    )
    strata = ("layer",)

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Find the rows whose layer does not exist, or whose answers are of the wrong kind for their layer."""
        yield trials["layer"] > LAYERS[-1], "layer", f"is above {LAYERS[-1]}"
        needs_number = trials["layer"] == NUMBER_LAYER
        needs_yes_or_no = trials["layer"] != NUMBER_LAYER
        for column in ("truth", "response"):
            is_filled = trials[column].notna()
            answers = _standard_answers(trials[column])
            is_yes_or_no = answers.isin(["Y", "N"])
            is_number = answers.notna() & ~is_yes_or_no
            yield is_filled & needs_yes_or_no & ~is_yes_or_no, column, "is neither Y nor N"
            yield is_filled & needs_number & ~is_number, column, "is not a number"

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Spell the answers in one way, and compare each response with the truth."""
        truth = _standard_answers(trials["truth"])
        response = _standard_answers(trials["response"])
        is_right = pd.Series(truth.astype(object) == response.astype(object))
        return {
            "truth": truth,
            "response": response,
            "correct": is_right.to_numpy(),
            "_streak": streaks(trials, is_right),
        }

    def counted(self, runs: Runs) -> Array:
        """Pick the rows of the cycles that reached their deepest layer, or of data that do not say.

        A cycle that was abandoned at a break does not count towards the plan, but its trials are still scored.
        """
        is_deepest = runs["layer"] == runs["depth"]
        lacks_cycle = np.isnan(runs["depth"]) | np.isnan(runs["cycle"])
        by_cycle = pd.Series(is_deepest | lacks_cycle).groupby([runs.index, np.nan_to_num(runs["cycle"])])
        in_finished_cycle: Array = by_cycle.transform("any").to_numpy(dtype=bool)
        return in_finished_cycle

    def speeded(self, runs: Runs) -> Array:
        """Pick the yes-or-no questions."""
        is_yes_or_no: Array = runs["layer"] != NUMBER_LAYER
        return is_yes_or_no

    def chance(self, runs: Runs) -> Array:
        """Give each yes-or-no question an even chance. Typed numbers play no part in the test for guessing."""
        return np.where(self.speeded(runs), 0.5, np.nan)

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Score each run as a whole, and at each layer."""
        is_right = runs["correct"] == 1
        scores = shared_scores(runs)
        scores["exposure_ms"] = runs.last(runs["exposure_ms"])
        for layer in LAYERS:
            in_layer = runs["layer"] == layer
            scores[f"layer{layer}_accuracy_pct"] = runs.percent(is_right, in_layer)
            scores[f"layer{layer}_mean_rt_ms"] = runs.mean(runs["rt_ms"], is_right & in_layer)
        return scores

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Tabulate accuracy and time by category and by layer. The categories also show how balanced they were."""
        truth_is_yes = np.where(runs["layer"] == NUMBER_LAYER, np.nan, runs.has("truth", "Y"))
        return {
            "categories": runs.breakdown("layer", "category", yes_rate=truth_is_yes, fallback_rate=runs["fallback"]),
            "layers": runs.breakdown("layer"),
        }

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Name the settings that only say where training begins."""
        return starting_settings(settings)

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        text = (
            "Participants answered questions on flashed pairs of quantities, in nested cycles up to layer "
            f"{settings['depth']} and at least {settings['trials']} trials a run. {describe_flashes(settings)}"
        )
        if settings["training"] and settings["adaptive"]:
            text += (
                f" The level rose at {settings['level_up_pct']:g}% right and a mean correct time of at most "
                f"{settings['level_up_rt_ms']} ms over {settings['window_trials']} layer-0 trials "
                f"({settings['window_growth']} more per level)."
            )
        if settings["categories_off"]:
            text += f" Not asked: {listed(settings['categories_off'])}."
        return text


SCORER = Relational()
