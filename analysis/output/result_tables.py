"""The list of the tables in a results folder."""

from dataclasses import dataclass

import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.output.dictionary import Columns, data_dictionary
from analysis.scoring.unscored_forms import CONSENT_COLUMNS
from analysis.statistics import findings_tables
from analysis.statistics.contrasts_table import CONTRAST_COLUMNS, contrasts_table
from analysis.statistics.correlations import CORRELATION_COLUMNS, correlations_table
from analysis.statistics.exports import LONG_COLUMNS, long_table, people_table
from analysis.statistics.group_tables import (
    CHANGE_COLUMNS,
    GROUP_COLUMNS,
    RETEST_COLUMNS,
    change_table,
    groups_table,
    retest_table,
)
from analysis.statistics.pipeline import Pipeline
from analysis.statistics.reliability import RELIABILITY_COLUMNS
from analysis.statistics.wide import wide_columns, wide_table


@dataclass(frozen=True)
class _Table:
    columns: Columns  # For the dictionary.
    rows: pd.DataFrame | None  # None for a table that the dictionary describes, but that is not written this time.


def result_tables(pipeline: Pipeline, *, with_slow_tables: bool) -> dict[str, pd.DataFrame]:
    """Make the tables, by their file names without .csv. problems.csv is not among them, since the report adds to it.

    The slow tables are reliability.csv, and each task's trials and most of its detail tables.
    """
    statistics = _tables_of_statistics(pipeline, with_slow_tables)
    tables = {name: table.rows for name, table in statistics.items() if table.rows is not None}
    tables["dictionary"] = data_dictionary(pipeline.tasks, {name: table.columns for name, table in statistics.items()})
    for task in pipeline.tasks:
        tables |= _tables_of_task(task, with_slow_tables)
    return tables


def _tables_of_statistics(pipeline: Pipeline, with_slow_tables: bool) -> dict[str, _Table]:
    """Make the tables that no scorer declares, in the order in which the dictionary describes them."""
    tasks = pipeline.tasks
    reliability = pipeline.reliability if with_slow_tables else None
    people = people_table(pipeline.samples)
    tables = {levels.file_stem: _Table(levels.columns, levels.table()) for levels in pipeline.levels}
    tables |= {
        "groups": _Table(GROUP_COLUMNS, groups_table(tasks)),
        "reliability": _Table(RELIABILITY_COLUMNS, reliability),
        "retest": _Table(RETEST_COLUMNS, retest_table(tasks)),
        "change": _Table(CHANGE_COLUMNS, change_table(tasks)),
        "contrasts": _Table(CONTRAST_COLUMNS, contrasts_table(pipeline.comparisons)),
        "people": _Table(people.columns, people.rows),
        "long": _Table(LONG_COLUMNS, long_table(pipeline.samples)),
        "correlations": _Table(CORRELATION_COLUMNS, correlations_table(pipeline.samples, reliability)),
        "wide": _Table(wide_columns(tasks), wide_table(tasks)),
    }
    tables |= _tables_of_findings(pipeline)
    consents = pipeline.cohort.identities.consents
    if len(consents):
        tables["consent"] = _Table(CONSENT_COLUMNS, consents)
    return tables


def _tables_of_findings(pipeline: Pipeline) -> dict[str, _Table]:
    """Make the tables of the questions that were asked. Effects are tested against zero unasked."""
    findings = pipeline.findings
    plan = pipeline.plan
    tables = {"zero_tests": _Table(findings_tables.ZERO_TEST_COLUMNS, findings_tables.zero_tests_table(findings))}
    if plan.designs:
        tables["cells"] = _Table(findings_tables.cell_columns(findings), findings_tables.cells_table(findings))
        tables["effects"] = _Table(findings_tables.EFFECT_COLUMNS, findings_tables.effects_table(findings))
        tables["follow_ups"] = _Table(findings_tables.FOLLOW_UP_COLUMNS, findings_tables.follow_ups_table(findings))
    if plan.between:
        tables["comparisons"] = _Table(findings_tables.COMPARISON_COLUMNS, findings_tables.comparisons_table(findings))
    if plan.cases:
        tables["cases"] = _Table(findings_tables.CASE_COLUMNS, findings_tables.cases_table(findings))
    return tables


def _tables_of_task(task: TaskCohort, with_slow_tables: bool) -> dict[str, pd.DataFrame]:
    scorer = task.scorer
    tables = {f"{scorer.name}_summary": task.summary}
    for detail, columns in scorer.detail_columns.items():
        if with_slow_tables or detail == scorer.tabulated:
            tables[f"{scorer.name}_{detail}"] = task.with_run_columns(task.scored.details[detail], columns)
    if with_slow_tables:
        tables[f"{scorer.name}_trials"] = task.all_trials()
    return tables
