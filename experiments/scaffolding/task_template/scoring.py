"""What it means. The result screen and `numbooth analyze` both use this."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Curve, Score, Scorer, listed

from .design import NAME, Row


class Scoring(Scorer):
    name = NAME
    title = "Parity judgement"
    row = Row
    # A score with a label is shown in the report. A main one also gets plots, reliability and change over visits.
    scores = (
        Score("accuracy_pct", "Share of right answers.", label="Accuracy", main=True),
        Score("mean_rt_ms", "Mean time of right answers.", label="Mean time", main=True),
        Score("timeouts", "Trials with no answer.", int),
    )
    # A table with a row per run and digit, and a plot of it in the report.
    detail_columns: ClassVar = {"digits": (Score("digit", "The digit shown.", int), *BREAKDOWN)}
    curves = (Curve("Time by digit", "digits", x="digit", y="mean_rt_ms", x_label="Digit", y_label="Mean time (ms)"),)
    strata = ("digit",)  # For reliability, both halves of a run get the same digits.

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Columns that are worked out afresh from the needed ones. Keep `correct` in step with procedure.py."""
        truth = np.where(trials["digit"] % 2 == 1, "odd", "even")
        return {"correct": trials["response"] == truth}

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """`runs["name"]` is a column of numbers over the test trials of all runs; `runs.has` tests one of text.

        Means and counts give one value per run. A time that `analyze` trims is NaN here, like one that never came.
        """
        right = runs["correct"] == 1
        return {
            "accuracy_pct": runs.percent(right),
            "mean_rt_ms": runs.mean(runs["rt_ms"], where=right),
            "timeouts": runs.count(runs.has("response", None)),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {"digits": runs.breakdown("digit")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """For the report's methods paragraph."""
        return (
            f"Participants judged the digits {listed(settings['digits'])} as odd or even, "
            f"{settings['repeats']} times each, within {settings['limit_ms']} ms."
        )


SCORER = Scoring()
