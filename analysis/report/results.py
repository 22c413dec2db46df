"""The results with which the report opens: a part for each question, with its sentences, plots and tables."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from analysis.report import charts, sentences
from analysis.report.finding_plots import plot_cell_means, plot_correlation
from analysis.report.formatting import (
    Table,
    blank_repeated_first_cells,
    column_label,
    decimals_for,
    format_df,
    format_number,
    format_p,
    heading,
    with_interval,
)
from analysis.report.style import Chart, arm_looks
from analysis.statistics.effects import Anova, MeasureAnova
from analysis.statistics.findings import Findings
from analysis.statistics.sample import Measure
from analysis.statistics.score_tests import GroupComparison
from analysis.statistics.t_tests import ALPHA, TTest

MOST_ROWS = 40  # Of a table of cells or follow-ups. A longer one is left to its CSV file.
MOST_GROUP_PLOTS = 6


@dataclass(frozen=True)
class ResultPart:
    """Holds the answer to one question."""

    title: str
    paragraphs: Sequence[str]
    plots: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    note: str = ""


def result_parts(findings: Findings) -> list[ResultPart]:
    """Return the parts that have something to say. None names a participant."""
    parts = [_anova_part(anova, findings) for anova in sentences.anovas_to_show(findings)]
    parts += [_groups_part(findings), *_case_parts(findings), _correlations_part(findings), _zero_part(findings)]
    questions = dict.fromkeys(item.question for item in findings.unanswered)
    parts.append(
        ResultPart("Not answered", [f"{question} was not made. problems.csv says why." for question in questions])
    )
    return [part for part in parts if part.paragraphs]


def _anova_part(anova: Anova, findings: Findings) -> ResultPart:
    analysed = [measure for measure in anova.measures if measure.cell_means]
    plots = [plot_cell_means(measure, findings.sample.simulated) for measure in analysed]
    tables = [_cell_means_table(measure) for measure in analysed] + [_follow_ups_table(measure) for measure in analysed]
    paragraphs = []
    for measure in anova.measures:
        paragraphs += sentences.anova_paragraphs(anova, measure)
    note = ""
    if anova.cells.within and any(plots):
        note = (
            "Pale lines join each participant's means. Bars are 95% within-subject intervals (Cousineau and Morey). "
            "They are for comparing the cells of one group, and not for comparing groups."
        )
    return ResultPart(
        title=sentences.anova_title(anova, findings),
        paragraphs=paragraphs,
        plots=[plot for plot in plots if plot],
        tables=[table for table in tables if table.rows],
        note=note,
    )


def _cell_means_table(measure: MeasureAnova) -> Table:
    """Give each cell a row, and each group a column."""
    cells = measure.cell_means
    assert cells
    within = [measure.factors[name] for name in cells.within]
    between = [measure.factors[name] for name in cells.between]
    caption = f"{heading(measure.score)}: mean (SD) over participants"
    if cells.values.shape[1] > MOST_ROWS:
        return Table(caption, [""], [["The cells are too many to show. They are in cells.csv."]])

    header = [column_label(factor.label) for factor in within]
    for levels, size in zip(itertools.product(*cells.between.values()), cells.group_sizes, strict=True):
        name = ", ".join(factor.word(level) for factor, level in zip(between, levels, strict=True))
        header.append(f"{name or 'Everyone'} (n = {size})")
    decimals = sentences.decimals_of(measure)
    rows = []
    for cell, levels in enumerate(itertools.product(*cells.within.values())):
        row = [factor.word(level) for factor, level in zip(within, levels, strict=True)]
        for group in range(len(cells.group_sizes)):
            values = cells.values[cells.group_of_row == group, cell]
            mean = format_number(values.mean(), decimals=decimals)
            row.append(f"{mean} ({format_number(values.std(ddof=1), decimals=decimals)})")
        rows.append(row)
    return Table(caption, header, blank_repeated_first_cells(rows), text_columns=len(within))


def _test_cells(test: TTest, decimals: int) -> list[str]:
    """Return the cells under "[95% interval]", "t" and "df"."""
    return [with_interval(asdict(test), "estimate", decimals), format_number(test.t, decimals=2), format_df(test.df)]


def _follow_ups_table(measure: MeasureAnova) -> Table:
    caption = f"{heading(measure.score)}: comparisons that follow up the significant effects"
    if len(measure.follow_ups) > MOST_ROWS:
        return Table(caption, [""], [[f"The {len(measure.follow_ups)} comparisons are in follow_ups.csv."]])
    rows = []
    for comparison in measure.follow_ups:
        rows.append(
            [
                column_label(sentences.effect_name(measure, comparison.effect)),
                sentences.pair_in_words(measure, comparison),
                sentences.levels_in_words(measure, comparison.at),
                *_test_cells(comparison.test, sentences.decimals_of(measure)),
                format_p(comparison.p_holm),
            ]
        )
    header = ["Effect", "Comparison", "With", "Difference [95% interval]", "t", "df", "Holm's p"]
    return Table(caption, header, blank_repeated_first_cells(rows), text_columns=3)


def _groups_part(findings: Findings) -> ResultPart:
    """Word and plot the significant comparisons. The table has every comparison that has a test."""
    tested = [comparison for comparison in findings.comparisons if comparison.test]
    significant = [comparison for comparison in tested if comparison.p_holm < ALPHA]
    each_score_once = {(comparison.of, comparison.factor.name): comparison for comparison in significant}
    plots = [_groups_plot(comparison, findings) for comparison in list(each_score_once.values())[:MOST_GROUP_PLOTS]]
    tables = [_comparisons_table(tested, findings)] if tested else []
    return ResultPart("Groups", sentences.groups_sentences(findings), plots, tables)


def _groups_plot(comparison: GroupComparison, findings: Findings) -> Chart:
    factor = comparison.factor
    (reference,) = (grouping.reference for grouping in findings.groupings if grouping.factor is factor)
    values_by_group = {}
    for other in findings.comparisons:
        if other.test and other.of is comparison.of and other.factor is factor:
            values_by_group[factor.word(other.reference)] = other.reference_values
            values_by_group[factor.word(other.group)] = other.group_values
    tables = {name: pd.DataFrame({comparison.of.measure.title: values}) for name, values in values_by_group.items()}
    looks = arm_looks(list(tables), control=factor.word(reference) if reference else None)
    return charts.plot_participants(comparison.of.score, tables, looks, findings.sample.simulated)


def _comparisons_table(tested: Sequence[GroupComparison], findings: Findings) -> Table:
    rows = []
    for comparison in tested:
        assert comparison.test
        of = comparison.of
        word = comparison.factor.word
        rows.append(
            [
                f"{of.measure.title}, at {of.timepoint}" if len(findings.sample.timepoints) > 1 else of.measure.title,
                heading(of.score),
                f"{word(comparison.group)} minus {word(comparison.reference)}",
                f"{len(comparison.group_values)} / {len(comparison.reference_values)}",
                *_test_cells(comparison.test, decimals_for(of.score.name, of.values)),
                format_number(comparison.hedges_g, decimals=2),
                format_p(comparison.test.p),
                format_p(comparison.p_holm),
            ]
        )
    header = ["Task", "Score", "Groups", "n", "Difference [95% interval]", "t", "df", "Hedges' g", "p", "Holm's p"]
    return Table("The groups on every main score", header, blank_repeated_first_cells(rows), text_columns=3)


def _case_parts(findings: Findings) -> Iterator[ResultPart]:
    participants = list(dict.fromkeys(case.participant for case in findings.cases))
    for number, participant in enumerate(participants, start=1):
        name = f"Case {number}" if len(participants) > 1 else "The case"
        theirs = [case for case in findings.cases if case.participant == participant]
        note = "The cases are in the order of cases.csv, which has their IDs." if len(participants) > 1 else ""
        yield ResultPart(name, [sentences.case_sentence(case, name, findings) for case in theirs], note=note)


def _correlations_part(findings: Findings) -> ResultPart:
    with_r = [correlation for correlation in findings.correlations if "p" in correlation.figures]
    return ResultPart(
        "Planned correlations",
        [sentences.correlation_sentence(correlation) for correlation in findings.correlations],
        [plot_correlation(correlation, findings.sample.simulated) for correlation in with_r],
    )


def _zero_part(findings: Findings) -> ResultPart:
    """Word the main scores' tests at the first visit. In a trial, the contrasts are the question instead."""
    sample = findings.sample
    paragraphs = []
    for zero_test in findings.zero_tests if len(sample.arms) < 2 else ():
        if zero_test.of.score.main and zero_test.of.timepoint == sample.baseline and not zero_test.factor:
            paragraphs.append(sentences.zero_test_sentence(zero_test, findings))
    return ResultPart("Effects against zero", paragraphs)


def zero_tests_table(findings: Findings, measure: Measure, timepoints: Sequence[str]) -> Table:
    """Return the table for a task's section, of its effects at some timepoints."""
    rows = []
    for zero_test in findings.zero_tests:
        of = zero_test.of
        if of.measure is not measure or of.timepoint not in timepoints:
            continue
        group = zero_test.factor.word(zero_test.group or "") if zero_test.factor else "everyone"
        rows.append(
            [
                heading(of.score),
                f"{group}, at {of.timepoint}" if len(timepoints) > 1 else group,
                len(zero_test.values),
                *_test_cells(zero_test.test, decimals_for(of.score.name, of.values)),
                format_number(zero_test.cohens_d, decimals=2),
                format_p(zero_test.test.p),
            ]
        )
    header = ["Score", "In", "n", "Mean [95% interval]", "t", "df", "Cohen's d", "p"]
    return Table("Effects against zero", header, blank_repeated_first_cells(rows), text_columns=2)
