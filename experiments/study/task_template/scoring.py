"""What it means. The result screen and `numbooth analyze` both use this."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, listed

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
    strata = ("digit",)  # For reliability, both halves of a run get the same digits.

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Columns that are worked out afresh from the needed ones. Keep `correct` in step with procedure.py."""
        truth = np.where(trials["digit"] % 2 == 1, "odd", "even")
        return {"correct": trials["response"] == truth}

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """`runs["name"]` is a column over the test trials of all runs. Its means and counts give one value per run."""
        right = runs["correct"] == 1
        return {
            "accuracy_pct": runs.percent(right),
            "mean_rt_ms": runs.mean(runs["rt_ms"], where=right),
            "timeouts": runs.count(np.isnan(runs["rt_ms"])),
        }

    def methods(self, settings: Mapping[str, Any]) -> str:
        """For the report's methods paragraph."""
        return (
            f"Participants judged the digits {listed(settings['digits'])} as odd or even, "
            f"{settings['repeats']} times each, within {settings['limit_ms']} ms."
        )


SCORER = Scoring()
