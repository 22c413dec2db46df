"""consent.csv."""

from collections.abc import Mapping

import pandas as pd

from analysis.forms.records import CONSENT, CONSENT_COLUMNS
from analysis.reading.trials import TaskData
from analysis.statistics.groups import table_of
from analysis.statistics.quality import Rules
from analysis.summary import score_task


def consent_table(read: Mapping[str, TaskData]) -> pd.DataFrame:
    data = read.get(CONSENT.name)
    if not data or data.scorer is not CONSENT:  # A lab's own task may have that name.
        return table_of([], CONSENT_COLUMNS)
    return score_task(data, Rules()).all_trials()[[column.name for column in CONSENT_COLUMNS]]
