"""Scoring number comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from conditions.comparison import Row

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, listed

NEAR_UP_TO = 2


class Comparison(Scorer):
    name = "comparison"
    title = "Number comparison"
    row = Row
    scores = (
        Score("accuracy_pct", "Share of right answers.", label="Accuracy", main=True),
        Score("distance_effect_ms", "Mean correct time, near minus far.", label="Distance effect", main=True),
    )
    strata = ("distance",)

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        difference = trials["left_digit"] - trials["right_digit"]
        correct = np.where(difference > 0, trials["response"] == "L", trials["response"] == "R")
        return {"correct": correct, "distance": difference.abs()}

    def score(self, runs: Runs) -> Mapping[str, Array]:
        right, near, rt_ms = runs["correct"] == 1, runs["distance"] <= NEAR_UP_TO, runs["rt_ms"]
        effect = runs.mean(rt_ms, right & near) - runs.mean(rt_ms, right & ~near)
        return {"accuracy_pct": runs.percent(right), "distance_effect_ms": effect}

    def methods(self, settings: Mapping[str, Any]) -> str:
        return f"Participants chose the larger of two digits, {listed(settings['distances'])} apart."


SCORER = Comparison()
