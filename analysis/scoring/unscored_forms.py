"""Pages and consent. They are read like any run, and have no scores."""

from collections.abc import Mapping
from typing import Any

from analysis.runs import Array, Runs
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.forms.rows import ConsentRow, PageRow
from conditions.step_kinds import FORM_STEP
from conditions.trial import Stamp, Trial

_OF_THE_RUN = ("participant", "session", "run", "step")
CONSENT_COLUMNS = (
    *(column for column in columns_of(Stamp) if column.name in _OF_THE_RUN),
    *columns_of(ConsentRow)[len(columns_of(Trial)) :],
    *(column for column in columns_of(Stamp) if column.name == "simulated"),
)


class Record(Scorer):
    scores = ()
    step_kind = FORM_STEP

    def __init__(self, name: str, row: type[Trial]) -> None:
        self.name, self.title, self.row = name, name.capitalize(), row

    def score(self, runs: Runs) -> Mapping[str, Array]:
        return {}

    def methods(self, settings: Mapping[str, Any]) -> str:
        return ""


PAGE = Record("page", PageRow)
CONSENT = Record("consent", ConsentRow)
