"""The scores: accuracy, the mean time of right answers, and the number of trials that ran out of time.

The result screen and `numbooth analyze` both use this file. To add a score, declare it in `scores`, and work it out in
`score`.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import BREAKDOWN, Curve, Score, Scorer, listed

from .design import NAME, Row


class Scoring(Scorer):
    """Declares the task's scores, and works them out for all runs at once."""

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
        """Work out `correct` afresh from the needed columns. It must agree with `expected` in procedure.py."""
        truth = np.where(trials["digit"] % 2 == 1, "odd", "even")
        return {"correct": trials["response"] == truth}

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Work out each score, with one value for each run.

        `runs` holds the test trials of all runs. `runs["name"]` is a column of numbers, and `runs.has` finds a value in
        a column of text. Its `percent`, `mean` and `count` turn a value for each trial into a value for each run.
        A time that `analyze` trims is NaN here, like the time of a trial with no answer.
        """
        is_right = runs["correct"] == 1
        timed_out = runs.has("response", None)
        return {
            "accuracy_pct": runs.percent(is_right),
            "mean_rt_ms": runs.mean(runs["rt_ms"], where=is_right),
            "timeouts": runs.count(timed_out),
        }

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Make the table that is declared above: accuracy and mean time for each run and digit."""
        return {"digits": runs.breakdown("digit")}

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Word the procedure for the report's Method section, from a run's saved settings."""
        return (
            f"Participants judged the digits {listed(settings['digits'])} as odd or even, "
            f"{settings['repeats']} times each, within {settings['limit_ms']} ms."
        )


SCORER = Scoring()
