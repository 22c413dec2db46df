"""consent.csv."""

from collections.abc import Mapping

import pandas as pd

from analysis.reading.trials import TaskData
from analysis.records.problems import Problems
from analysis.scoring.unscored_forms import CONSENT, CONSENT_COLUMNS
from analysis.summary import typed


def consent_table(read: Mapping[str, TaskData]) -> pd.DataFrame:
    """Give one row for each decision on a consent form, each person's in the order they were made."""
    data = read.get(CONSENT.name)
    if not data or data.scorer is not CONSENT:  # A lab's own task may have that name.
        return typed({column.name: [] for column in CONSENT_COLUMNS}, CONSENT_COLUMNS)
    return typed(data.all_trials(), CONSENT_COLUMNS)


def warn_of_missing_consent(consents: pd.DataFrame, runs: pd.DataFrame, problems: Problems) -> None:
    """Name those in a study that begins with a consent form whose decision is not among the data."""
    if unasked := set(runs.dropna(subset="arm")["participant"]) - set(consents["participant"]):
        message = f"The study asks for consent, and these people's is not among the data: {', '.join(sorted(unasked))}."
        problems.add("warning", CONSENT.name, message)
