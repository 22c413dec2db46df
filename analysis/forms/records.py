"""Pages and consent. They are read like any run, and have no scores."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.reading.problems import Problems
from analysis.runs import Array, Runs
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.forms.rows import ConsentRow, PageRow
from conditions.trial import Stamp, Trial

_OF_THE_RUN = ("participant", "session", "run", "step")
CONSENT_COLUMNS = (
    *(column for column in columns_of(Stamp) if column.name in _OF_THE_RUN),
    *columns_of(ConsentRow)[len(columns_of(Trial)) :],
    *(column for column in columns_of(Stamp) if column.name == "simulated"),
)


class Record(Scorer):
    scores = ()
    is_timed = False

    def __init__(self, name: str, row: type[Trial]) -> None:
        self.name, self.title, self.row = name, name.capitalize(), row

    def score(self, runs: Runs) -> Mapping[str, Array]:
        return {}

    def methods(self, settings: Mapping[str, Any]) -> str:
        return ""


PAGE = Record("page", PageRow)
CONSENT = Record("consent", ConsentRow)


def warn_of_missing_consent(consents: pd.DataFrame, runs: pd.DataFrame, problems: Problems) -> None:
    """Name those in a study that begins with a consent form whose decision is not among the data."""
    if unasked := set(runs.dropna(subset="arm")["participant"]) - set(consents["participant"]):
        message = f"The study asks for consent, and these people's is not among the data: {', '.join(sorted(unasked))}."
        problems.add("warning", CONSENT.name, message)
