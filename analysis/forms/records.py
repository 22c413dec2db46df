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


def who_declined(consents: pd.DataFrame) -> set[str]:
    """Those whose last word on some consent form was no. The rows are in the order of consent.csv."""
    latest = consents.drop_duplicates(["participant", "simulated", "step"], keep="last")
    return set(latest.loc[latest["consented"] == 0, "participant"])


def warn_of_missing_consent(consents: pd.DataFrame, runs: pd.DataFrame, is_asked: bool, problems: Problems) -> None:
    """`is_asked` says that the study begins with a consent form."""
    declined = who_declined(consents) & set(runs["participant"])
    for participant in sorted(declined):
        message = f"Participant {participant} has data, and declined a consent form. Check whether they may be used."
        problems.add("warning", CONSENT.name, message)
    if is_asked and (unasked := set(runs.dropna(subset="arm")["participant"]) - set(consents["participant"])):
        message = f"The study asks for consent, and these people's is not among the data: {', '.join(sorted(unasked))}."
        problems.add("warning", CONSENT.name, message)
