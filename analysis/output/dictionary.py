"""dictionary.csv: what each column of the results means, generated from the declared columns."""

from collections.abc import Iterable, Mapping

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.records.problems import PROBLEM_COLUMNS
from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.scorer import Score
from analysis.scoring.summary_columns import TRIAL_VERDICT, breakdown_columns, summary_columns
from conditions.columns import Column, unit_of

Columns = Iterable[Score | Column]

_KINDS_IN_WORDS = {str: "text", int: "whole number", float: "number", bool: "1 or 0"}
_DICTIONARY_COLUMNS = (
    Column("table", str, "The file, without .csv. A run's own are <task>_trials and events."),
    Column("column", str, "The column's name."),
    Column("type", str, "What kind of value it holds."),
    Column("unit", str, "Its unit, if it has one."),
    Column("values", str, "The values that it can have, if they are few."),
    Column("description", str, "What it means."),
)


def data_dictionary(tasks: Iterable[TaskCohort], other_tables: Mapping[str, Columns]) -> pd.DataFrame:
    """Make dictionary.csv. It describes a run's own files, each task's tables, the other tables, and itself."""
    columns_by_table: dict[str, Columns] = {"events": EVENT_COLUMNS}
    for task in tasks:
        columns_by_table |= _tables_of_task(task)
    columns_by_table |= other_tables
    columns_by_table["problems"] = PROBLEM_COLUMNS
    columns_by_table["dictionary"] = _DICTIONARY_COLUMNS

    rows = []
    for table, columns in columns_by_table.items():
        for column in columns:
            kind = _KINDS_IN_WORDS[column.kind]
            levels = column.levels if isinstance(column, Column) else ()
            rows.append((table, column.name, kind, unit_of(column.name), " ".join(levels), column.about))
    return pd.DataFrame(rows, columns=[column.name for column in _DICTIONARY_COLUMNS])


def _tables_of_task(task: TaskCohort) -> dict[str, Columns]:
    scorer = task.scorer
    # The task's columns, whether or not they were read, and then those of a lab's that were. Each stands once.
    trial_columns = dict.fromkeys((*scorer.columns, *task.scored.data.columns, *TRIAL_VERDICT))
    tables: dict[str, Columns] = {
        f"{scorer.name}_trials": trial_columns,
        f"{scorer.name}_summary": summary_columns(scorer),
    }
    for detail, columns in scorer.detail_columns.items():
        tables[f"{scorer.name}_{detail}"] = breakdown_columns(columns)
    return tables
