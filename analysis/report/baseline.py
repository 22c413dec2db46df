"""The sample at the baseline: the participants' details, their first scores, and how those scores correlate."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.records.participants import DETAILS
from analysis.report.flow import participants_by_arm
from analysis.report.formatting import (
    DASH,
    Table,
    blank_repeated_first_cells,
    column_label,
    decimals_for,
    format_coefficient,
    format_number,
    heading,
    label_of,
)
from analysis.statistics.contrasts import Comparison
from analysis.statistics.correlations import baseline_scores, reliability_of
from analysis.statistics.descriptives import MIN_FOR_CORRELATION, correlation, numbers
from analysis.statistics.findings import Findings
from analysis.statistics.people import impossible_numbers, slips_among_numbers
from analysis.statistics.sample import Sample

MOST_CATEGORIES = 8
MOST_CORRELATED = 16
OTHER_CATEGORY = "another"
_ONE_OR_TWO_WORDS = r"[^\s,;(]+( [^\s,;(]+)?"


def details_to_describe(comparison: Comparison) -> dict[str, pd.Series]:
    """Return the details that describe a sample, such as age, each by participant.

    A lab's other columns could identify participants, so they are left out unless they are covariates.
    """
    members = comparison.sample.members
    details = {name: members[name] for name in DETAILS if name in members}
    if "age" in details and pd.api.types.is_float_dtype(details["age"]):
        impossible_ages = impossible_numbers("age", details["age"])
        details["age"] = details["age"].mask(members.index.isin(impossible_ages.index))
    for name, values in comparison.covariates.items():
        if name in members:
            details[name] = values[members.index]
    return {name: values for name, values in details.items() if _can_be_described(values)}


def _can_be_described(values: pd.Series) -> bool:
    """Say whether a detail has any value, and is either numbers or categories, and not numbers with slips."""
    if values.isna().all():
        return False
    return pd.api.types.is_float_dtype(values) or not slips_among_numbers(values)


def as_categories(values: pd.Series) -> pd.Series:
    """Return a detail with one spelling for those that differ only in letter case.

    A longer text that only one participant has is a remark about them, and is not shown.
    """
    respelt = values.groupby(values.str.casefold()).transform("first").reindex(values.index)
    is_short = respelt.str.fullmatch(_ONE_OR_TWO_WORDS, na=True)
    is_repeated = respelt.duplicated(keep=False)
    return respelt.mask(~is_short & ~is_repeated, OTHER_CATEGORY)


def natural_groups(findings: Findings) -> dict[str, pd.Index]:
    """Return the participants in each group of the first factor between people. A study with arms has none.

    A group of one is left out, since its name may be a remark about that person.
    """
    if len(findings.sample.arms) > 1 or not findings.groupings:
        return {}
    factor = findings.groupings[0].factor
    group_of = findings.groupings[0].group_of
    groups = {factor.word(level): group_of.index[group_of == level] for level in factor.levels}
    return {name: members for name, members in groups.items() if len(members) > 1}


def baseline_table(comparison: Comparison, findings: Findings) -> Table:
    """Describe each arm or group at the baseline, by its participants' details and main scores."""
    sample = comparison.sample
    counted_by_arm = {arm: sample.counted(members) for arm, members in participants_by_arm(sample).items()}
    columns = counted_by_arm | natural_groups(findings)
    groups = list(columns.values())

    rows: list[list[object]] = [["Participants", "", *(str(len(members)) for members in groups)]]
    for name, values in details_to_describe(comparison).items():
        if pd.api.types.is_float_dtype(values):
            rows.append([column_label(name), "", *_means_and_sds(name, values, groups)])
        else:
            rows += _category_rows(name, values, groups)

    score_rows = []
    for measure, score, values in baseline_scores(sample):
        score_rows.append([measure.title, heading(score), *_means_and_sds(score.name, values, groups)])
    rows += blank_repeated_first_cells(score_rows)
    return Table(f"At {sample.baseline}: counts, or mean (SD)", ["", "", *columns], rows, text_columns=2)


def _means_and_sds(name: str, values: pd.Series, groups: Iterable[pd.Index]) -> list[str]:
    """Return a cell for each group, such as "24.1 (3.2)", with the count if some participants have no value."""
    decimals = decimals_for(name, values)
    cells = []
    for members in groups:
        known = values.reindex(members).dropna()
        cell = format_number(known.mean(), decimals=decimals)
        if len(known) > 1:
            cell += f" ({format_number(known.std(), decimals=decimals)})"
        if 0 < len(known) < len(members):
            cell += f", n = {len(known)}"
        cells.append(cell)
    return cells


def _category_rows(name: str, values: pd.Series, groups: list[pd.Index]) -> list[list[object]]:
    """Return a row of counts for each of a detail's commonest categories, and for the rest together."""
    categories = as_categories(values)
    commonest = categories.value_counts().index[:MOST_CATEGORIES]
    is_rare = categories.notna() & ~categories.isin(commonest)
    categories = categories.mask(is_rare, OTHER_CATEGORY).fillna("not given")
    rows = []
    for category in dict.fromkeys([*commonest, *categories]):
        counts = [str((categories.reindex(members) == category).sum()) for members in groups]
        rows.append([column_label(name), category, *counts])
    return blank_repeated_first_cells(rows)


def correlation_table(sample: Sample, reliability: pd.DataFrame) -> Table:
    """Return the correlations between the main scores at the baseline, with their reliabilities on the diagonal."""
    scores = [
        (measure, score, values)
        for measure, score, values in baseline_scores(sample)
        if len(values) >= MIN_FOR_CORRELATION
    ]
    caption = f"Pearson's r at {sample.baseline}, over {'all arms' if len(sample.arms) > 1 else 'everyone'}"
    if len(scores) > MOST_CORRELATED:
        return Table(caption, [""], [[f"The {len(scores)} main scores are too many to show. See correlations.csv."]])

    columns = [numbers(values.reindex(sample.people.index)) for _, _, values in scores]
    rows = []
    for index, (measure, score, _) in enumerate(scores):
        cells = [format_coefficient(correlation(columns[index], earlier)) for earlier in columns[:index]]
        score_reliability = reliability_of(reliability, sample, measure, score)
        cells.append(DASH if np.isnan(score_reliability) else f"({format_coefficient(score_reliability)})")
        above_diagonal = [""] * (len(scores) - len(cells))
        rows.append([measure.title, f"{index + 1}. {label_of(score)}", *cells, *above_diagonal])
    if len(rows) < 2:
        rows = []  # One score has nothing to correlate with, and a table without rows is not shown.

    header = ["", "", *(str(index + 1) for index in range(len(scores)))]
    note = (
        "Each score's reliability is in brackets; a score that is unreliable cannot correlate highly with anything. "
        "correlations.csv has the intervals, counts and p values, and the participants' numeric details too."
    )
    return Table(caption, header, blank_repeated_first_cells(rows), text_columns=2, note=note)
