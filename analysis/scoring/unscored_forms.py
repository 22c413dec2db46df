"""Pages and consent. They are read like any run, and have no scores."""

from collections.abc import Mapping
from typing import Any

from analysis.runs import Array, Runs
from analysis.scorer import Scorer
from conditions.columns import columns_of
from conditions.forms.rows import ConsentRow, PageRow
from conditions.step_kinds import FORM_STEP
from conditions.trial import Stamp, Trial

_STAMP = {column.name: column for column in columns_of(Stamp)}
_DECISION_COLUMNS = columns_of(ConsentRow)[len(columns_of(Trial)) :]  # Without those that every row inherits.
CONSENT_COLUMNS = (
    _STAMP["participant"],
    _STAMP["session"],
    _STAMP["run"],
    _STAMP["step"],
    *_DECISION_COLUMNS,
    _STAMP["simulated"],
)


class UnscoredForm(Scorer):
    """Stands in for a scorer, so that the rows of a page or a consent form can be read."""

    scores = ()
    step_kind = FORM_STEP

    def __init__(self, name: str, row: type[Trial]) -> None:
        self.name = name
        self.title = name.capitalize()
        self.row = row

    def score(self, runs: Runs) -> Mapping[str, Array]:
        return {}

    def methods(self, settings: Mapping[str, Any]) -> str:
        return ""


PAGE = UnscoredForm("page", PageRow)
CONSENT = UnscoredForm("consent", ConsentRow)
