"""Scoring the relational mode."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.eucalculia import SCORES, flash_methods, shared_scores, starting_settings
from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Score, Scorer, accuracy_curve, listed, time_curve
from conditions.relational.row import Row
from conditions.tables.numerals import readings

LAYERS = range(4)
_WORDS = {"Y": "Y", "YES": "Y", "TRUE": "Y", "N": "N", "NO": "N", "FALSE": "N"}


def _answers(cells: pd.Series) -> pd.Series:
    """Y, N or a whole number as text, however it was spelled; empty where it is none of them."""

    def plain(cell: str) -> str | None:
        whole = [value for value in readings(cell) if value.is_integer()]
        return str(int(min(whole))) if whole else _WORDS.get(cell.upper())

    return cells.astype(object).map({cell: plain(cell) for cell in cells.dropna().unique()})


class Relational(Scorer):
    name = "relational"
    title = "Relational training"
    row = Row
    uses_every_column = False
    scores = (
        *SCORES,
        Score("exposure_ms", "The exposure of the last pair.", int, "Exposure", across_days=True),
        *(
            score
            for layer in LAYERS
            for score in (
                Score(
                    f"layer{layer}_accuracy_pct",
                    "Share of right answers.",
                    label=f"Layer {layer} accuracy",
                    main=True,
                ),
                Score(f"layer{layer}_mean_rt_ms", "Mean time of right answers."),
            )
        ),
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
        yield trials["layer"] > LAYERS[-1], "layer", f"is above {LAYERS[-1]}"
        for name in ("truth", "response"):
            answers, given = _answers(trials[name]), trials[name].notna()
            yield given & (trials["layer"] != 1) & ~answers.isin(["Y", "N"]), name, "is neither Y nor N"
            yield (
                given & (trials["layer"] == 1) & (answers.isna() | answers.isin(["Y", "N"])),
                name,
                "is not a number",
            )

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        truth, response = _answers(trials["truth"]), _answers(trials["response"])
        return {
            "truth": truth,
            "response": response,
            "correct": truth.astype(object) == response.astype(object),
        }

    def counted(self, runs: Runs) -> Array:
        """A cycle abandoned at a break never reached its deepest layer. Its trials are still scored."""
        top = pd.Series((runs["layer"] == runs["depth"]) | np.isnan(runs["depth"] + runs["cycle"]))
        finished: Array = top.groupby([runs.index, np.nan_to_num(runs["cycle"])]).transform("any").to_numpy(dtype=bool)
        return finished

    def chance(self, runs: Runs) -> Array:
        return np.where(self.speeded(runs), 0.5, np.nan)

    def speeded(self, runs: Runs) -> Array:
        yes_or_no: Array = runs["layer"] != 1
        return yes_or_no

    def score(self, runs: Runs) -> Mapping[str, Array]:
        right, scores = runs["correct"] == 1, shared_scores(runs)
        scores["exposure_ms"] = runs.last(runs["exposure_ms"])
        for layer in LAYERS:
            scores[f"layer{layer}_accuracy_pct"] = runs.percent(right, runs["layer"] == layer)
            scores[f"layer{layer}_mean_rt_ms"] = runs.mean(runs["rt_ms"], right & (runs["layer"] == layer))
        return scores

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        yes = np.where(runs["layer"] == 1, np.nan, runs.has("truth", "Y"))
        return {
            "categories": runs.breakdown("layer", "category", yes_rate=yes, fallback_rate=runs["fallback"]),
            "layers": runs.breakdown("layer"),
        }

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return starting_settings(settings)

    def methods(self, settings: Mapping[str, Any]) -> str:
        text = (
            f"Participants answered questions on flashed pairs of quantities, in nested cycles up to layer "
            f"{settings['depth']} and at least {settings['trials']} trials a run. {flash_methods(settings)}"
        )
        if settings["training"] and settings["adaptive"]:
            text += (
                f" The level rose at {settings['level_up_pct']:g}% right and a mean correct time of at most "
                f"{settings['level_up_rt_ms']} ms over {settings['window_trials']} layer-0 trials "
                f"({settings['window_growth']} more per level)."
            )
        return text + (f" Not asked: {listed(settings['categories_off'])}." if settings["categories_off"] else "")


SCORER = Relational()
