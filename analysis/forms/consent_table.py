"""consent.csv."""

from collections.abc import Mapping

import pandas as pd

from analysis.forms.records import CONSENT, CONSENT_COLUMNS
from analysis.reading.trials import TaskData
from analysis.summary import typed


def consent_table(read: Mapping[str, TaskData]) -> pd.DataFrame:
    """Give one row for each decision on a consent form, each person's in the order they were made."""
    data = read.get(CONSENT.name)
    if not data or data.scorer is not CONSENT:  # A lab's own task may have that name.
        return typed({column.name: [] for column in CONSENT_COLUMNS}, CONSENT_COLUMNS)
    return typed(data.all_trials(), CONSENT_COLUMNS)
