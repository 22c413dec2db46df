"""consent.csv: the decisions that participants made on consent forms."""

from collections.abc import Mapping

import pandas as pd

from analysis.reading.trials import TaskData
from analysis.records.problems import Problems
from analysis.scoring.unscored_forms import CONSENT, CONSENT_COLUMNS
from analysis.summary import typed_table


def consent_table(read: Mapping[str, TaskData]) -> pd.DataFrame:
    """Return one row for each decision on a consent form, each participant's in the order they were made."""
    data = read.get(CONSENT.name)
    if not data or data.scorer is not CONSENT:  # A lab's own task may have that name.
        return typed_table({column.name: [] for column in CONSENT_COLUMNS}, CONSENT_COLUMNS)
    return typed_table(data.all_trials(), CONSENT_COLUMNS)


def warn_of_missing_consent(consents: pd.DataFrame, runs: pd.DataFrame, problems: Problems) -> None:
    """Warn of the participants who are in an arm, but whose decision on a consent form is not among the data."""
    in_an_arm = set(runs.dropna(subset="arm")["participant"])
    lacking = sorted(in_an_arm - set(consents["participant"]))
    if lacking:
        message = f"The study asks for consent, and these people's is not among the data: {', '.join(lacking)}."
        problems.add("warning", CONSENT.name, message)
