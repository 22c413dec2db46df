"""The Method section's sentences on the analyses of variance, the groups, the cases and the tests against zero."""

from collections.abc import Iterator

from analysis.report.formatting import describe_covariates
from analysis.statistics.findings import Findings
from analysis.statistics.natural_groups import planned_references
from conditions.errors import counted_as, in_words


def findings_paragraph(findings: Findings) -> str:
    """Describe each kind of test that was made. The paragraph is empty if none was."""
    sentences = [*_anova_sentences(findings), *_group_sentences(findings), *_case_sentences(findings)]
    if findings.zero_tests:
        sentences.append("Scores that are differences or slopes were tested against zero by one-sample t tests.")
    if findings.correlations:
        sentences.append("Correlations are Pearson's, over all participants.")
    if sentences:
        sentences.append("These tests were two-sided at .05, and uncorrected except where a correction is named.")
    return " ".join(sentences)


def _anova_sentences(findings: Findings) -> Iterator[str]:
    analysed = []
    for anova in findings.anovas:
        analysed += [measure for measure in anova.measures if measure.cell_means]
    if not analysed:
        return
    yield (
        "Each participant's cell means went into analyses of variance with type III sums of squares and no covariates. "
        "Times were chosen as for the task's own mean time, which as a rule takes those of right answers. A "
        "participant with an empty cell was left out of that analysis."
    )
    if any(measure.cell_means and measure.cell_means.within for measure in analysed):
        yield (
            "For effects within participants that had more than one degree of freedom, both degrees of freedom were "
            "corrected for departures from sphericity (Greenhouse and Geisser, 1959). Plots of cell means show "
            "within-subject intervals (Cousineau, 2005; Morey, 2008)."
        )
    if any(measure.follow_ups for measure in analysed):
        yield (
            "Significant effects were followed up by comparing each factor's levels in pairs, for an interaction at "
            "every level of its other factors. Groups had equal weight, and each factor's comparisons were corrected "
            "together (Holm, 1979)."
        )


def _group_sentences(findings: Findings) -> Iterator[str]:
    count = sum(comparison.test is not None for comparison in findings.comparisons)
    if not count:
        return
    if len(findings.covariates.columns):
        how = f"the group's coefficient in a linear model with {in_words(describe_covariates(findings.covariates))}"
    else:
        how = "t tests for unequal variances (Welch, 1947)"
    yield (
        f"The groups were compared on every main score by {how}, with a correction over the "
        f"{counted_as(count, 'comparison')} (Holm, 1979). Hedges' g is the difference over the two groups' pooled SD, "
        "corrected for small samples."
    )


def _case_sentences(findings: Findings) -> Iterator[str]:
    if not any(case.test for case in findings.cases):
        return
    references = [f"{name} was {group}" for name, group in planned_references(findings.sample).items()]
    controls = f"those whose {in_words(references)}" if references else "all other participants"
    yield (
        f"Each single case was compared with {controls}, apart from any other case, by a modified t test (Crawford and "
        "Howell, 1998), with an interval for the share of controls who would score lower (Crawford and Garthwaite, "
        "2002)."
    )
