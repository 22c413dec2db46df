"""The data dictionary, generated from the declared columns."""

from collections.abc import Collection, Iterable

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.records.problems import PROBLEM_COLUMNS
from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.scorer import Score
from analysis.scoring.summary_columns import TRIAL_VERDICT, breakdown_columns, summary_columns
from analysis.scoring.unscored_forms import CONSENT_COLUMNS
from analysis.statistics.contrasts import CONTRAST_COLUMNS
from analysis.statistics.exports import CORRELATION_COLUMNS, LONG_COLUMNS
from analysis.statistics.groups import CHANGE_COLUMNS, GROUP_COLUMNS, RETEST_COLUMNS
from analysis.statistics.levels import Levels
from analysis.statistics.reliability import RELIABILITY_COLUMNS
from analysis.statistics.wide import wide_columns
from conditions.columns import Column, unit_of

_TYPES = {str: "text", int: "whole number", float: "number", bool: "1 or 0"}
COLUMNS = (
    Column("table", str, "The file, without .csv. A run's own are <task>_trials and events."),
    Column("column", str, "The column's name."),
    Column("type", str, "What kind of value it holds."),
    Column("unit", str, "Its unit, if it has one."),
    Column("values", str, "The values that it can have, if they are few."),
    Column("description", str, "What it means."),
)


def data_dictionary(
    tasks: Collection[TaskCohort],
    levels: Iterable[Levels] = (),
    people: Iterable[Score] = (),
    with_consent: bool = False,
) -> pd.DataFrame:
    tables: dict[str, Iterable[Score | Column]] = {"events": EVENT_COLUMNS}
    for task in tasks:
        scorer = task.scorer
        tables[f"{scorer.name}_trials"] = dict.fromkeys((*scorer.columns, *task.scored.data.columns, *TRIAL_VERDICT))
        tables[f"{scorer.name}_summary"] = summary_columns(scorer)
        for name, columns in scorer.detail_columns.items():
            tables[f"{scorer.name}_{name}"] = breakdown_columns(columns)
    tables |= {one.file_stem: one.columns for one in levels}
    tables |= {
        "groups": GROUP_COLUMNS,
        "reliability": RELIABILITY_COLUMNS,
        "retest": RETEST_COLUMNS,
        "change": CHANGE_COLUMNS,
        "contrasts": CONTRAST_COLUMNS,
        "people": people,
        "long": LONG_COLUMNS,
        "correlations": CORRELATION_COLUMNS,
        "wide": wide_columns(tasks),
        "consent": CONSENT_COLUMNS if with_consent else (),
        "problems": PROBLEM_COLUMNS,
        "dictionary": COLUMNS,
    }
    rows = [
        (
            table,
            column.name,
            _TYPES[column.kind],
            unit_of(column.name),
            " ".join(getattr(column, "levels", ())),
            column.about,
        )
        for table, columns in tables.items()
        for column in columns
    ]
    return pd.DataFrame(rows, columns=[column.name for column in COLUMNS])
