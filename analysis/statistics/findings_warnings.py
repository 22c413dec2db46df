"""The warnings about the findings, for problems.csv. They may name participants."""

from collections.abc import Iterator

from analysis.statistics.factors import as_level, columns_to_offer
from analysis.statistics.findings import Findings
from analysis.statistics.grouping import ids_in_words
from conditions.errors import did_you_mean, in_words
from conditions.tables.lab_columns import tidy_name


def warnings_about(findings: Findings) -> Iterator[str]:
    """Yield a sentence for each test that was not made, for whoever was left out, and for settings that did nothing."""
    yield from _about_anovas(findings)
    yield from _about_comparisons(findings)
    yield from _about_controls(findings)
    yield from _about_planned_levels(findings)


def _about_anovas(findings: Findings) -> Iterator[str]:
    for anova in findings.anovas:
        run_set = anova.cells.run_set
        by = in_words(factor.name for factor in anova.factors)
        visit = f" at {run_set.timepoint}" if run_set.timepoint else ""
        for measure in anova.measures:
            subject = f"The analysis of {run_set.task.scorer.name} {measure.score.name} by {by}{visit}"
            if measure.why_none:
                yield f"{subject} was not made, because {measure.why_none}."
            if measure.with_empty_cell:
                yield (
                    f"{subject} leaves out {ids_in_words(measure.with_empty_cell)}, for an empty cell. A cell is also "
                    "empty where the run's times do not count."
                )
            if measure.without_group:
                yield f"{subject} leaves out {ids_in_words(measure.without_group)}, for lack of a group."


def _about_comparisons(findings: Findings) -> Iterator[str]:
    for comparison in findings.comparisons:
        if comparison.why_none:
            yield f"Some {comparison.of.measure.task} scores were not compared, because {comparison.why_none}."
    for name, values in findings.covariates.reindex(findings.sample.members.index).items():
        if values.isna().any():
            lacking = ids_in_words(list(values.index[values.isna()]))
            yield f"The covariate {name} is missing for {lacking}, who are in no comparison of groups."


def _about_controls(findings: Findings) -> Iterator[str]:
    if not findings.cases or findings.sample.plan.written.reference:
        return
    for grouping in findings.groupings:
        name = grouping.factor.name
        yield (
            f"A case was compared with everyone else, whatever their {name}. For one group alone, put "
            f'reference = {{ {name} = "{grouping.reference or "GROUP"}" }} in the plan.'
        )


def _about_planned_levels(findings: Findings) -> Iterator[str]:
    sample = findings.sample
    factors = [grouping.factor for grouping in findings.groupings]
    for anova in findings.anovas:
        factors += anova.cells.within
    for heading, planned in sample.plan.written.levels.items():
        name = tidy_name(heading)
        present: list[str] = []
        for factor in factors:
            if factor.name == name:
                present += factor.levels
        if present:
            for level in map(as_level, planned):
                if level not in present:
                    yield f"The plan's levels have '{level}', but no {name} is that. {did_you_mean(level, present)}"
            continue
        known = [*sample.people.columns, *columns_to_offer(sample.tasks), "step", "timepoint"]
        if name not in known:
            yield f"The plan gives the levels of {name}, but the data have no such column. {did_you_mean(name, known)}"
