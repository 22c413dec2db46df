"""The findings as sentences in APA style, for the report and the terminal. Only the terminal's name a participant."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.report.formatting import (
    decimals_for,
    format_coefficient,
    format_df,
    format_number,
    in_a_sentence,
    label_of,
    p_in_a_sentence,
)
from analysis.scorer import Score
from analysis.statistics.anova import AnovaEffect
from analysis.statistics.correlations import Correlate, Correlation
from analysis.statistics.effects import Anova, MeasureAnova
from analysis.statistics.findings import Findings
from analysis.statistics.follow_ups import FollowUp, marginal_mean
from analysis.statistics.score_tests import Case, GroupComparison, VisitScore, ZeroTest
from analysis.statistics.t_tests import ALPHA, TTest
from conditions.columns import unit_of
from conditions.errors import counted_as, in_words

MOST_FOLLOW_UPS_IN_WORDS = 4  # For one effect. More are left to the table.
_UNIT_OF_A_VALUE = {"%": "%", "ms": " ms", "s": " s", "": ""}
_UNIT_OF_A_DIFFERENCE = {**_UNIT_OF_A_VALUE, "%": " percentage points"}


def _amount(value: float, score: Score, decimals: int, is_difference: bool = False) -> str:
    units = _UNIT_OF_A_DIFFERENCE if is_difference or score.is_effect else _UNIT_OF_A_VALUE
    return format_number(value, decimals=decimals) + units[unit_of(score.name)]


def _t_in_words(test: TTest) -> str:
    return f"t({format_df(test.df)}) = {format_number(test.t, decimals=2)}"


def _interval(low: float, high: float, decimals: int) -> str:
    return f"95% CI [{format_number(low, decimals=decimals)}, {format_number(high, decimals=decimals)}]"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def decimals_of(measure: MeasureAnova) -> int:
    """Return how many decimals the means of an analysed measure have."""
    assert measure.cell_means
    return decimals_for(measure.score.name, measure.cell_means.values.ravel())


# Analyses of variance.


def anova_title(anova: Anova, findings: Findings) -> str:
    """Name an analysis by its task, its factors and, if there are several, its visit."""
    run_set = anova.cells.run_set
    title = f"{run_set.title} by {in_words(factor.label for factor in anova.factors)}"
    if run_set.timepoint and len(findings.sample.timepoints) > 1:
        title += f", at {run_set.timepoint}"
    return title


def anovas_to_show(findings: Findings) -> list[Anova]:
    """Leave out an analysis of nothing but two groups, since the comparison of the groups answers that question."""
    return [
        anova
        for anova in findings.anovas
        if anova.cells.within or len(anova.groupings) > 1 or len(anova.groupings[0].factor.levels) > 2
    ]


def effect_name(measure: MeasureAnova, factors: Sequence[str]) -> str:
    """Name an effect by its factors, such as "problem size × group"."""
    return " × ".join(measure.factors[name].label for name in factors)


def anova_paragraphs(anova: Anova, measure: MeasureAnova) -> list[str]:
    """Report one measure's analysis: its design, each significant effect with its follow-ups, and then the rest."""
    if not measure.cell_means:
        return [f"{label_of(measure.score)} was not analysed. problems.csv says why."]
    opening = [_design_sentence(anova, measure), *_left_out_sentences(measure)]
    if measure.is_too_lenient:
        opening.append("A small group varied much more than the largest, so these p values may be too small.")
    paragraphs = [" ".join(opening)]
    the_rest = []
    for effect in measure.effects:
        if effect.p < ALPHA:
            paragraphs.append(" ".join([_effect_sentence(measure, effect), *_follow_up_sentences(measure, effect)]))
        else:
            the_rest.append(_effect_sentence(measure, effect))
    return [*paragraphs, " ".join(the_rest)] if the_rest else paragraphs


def _design_sentence(anova: Anova, measure: MeasureAnova) -> str:
    assert measure.cell_means
    parts = []
    for factor in measure.factors.values():
        levels = ", ".join(factor.word(level) for level in factor.levels)
        parts.append(f"{len(factor.levels)} ({factor.label}: {levels})")
    kind = "mixed"
    if not anova.groupings:
        kind = "repeated-measures"
    elif not anova.cells.within:
        kind = "between-subjects"
    limits = [
        f"{factor.label} was {' or '.join(factor.word(level) for level in factor.levels)}"
        for factor in anova.cells.only
    ]
    trials = f", on the trials whose {in_words(limits)}," if limits else ""
    count = len(measure.cell_means.values)
    return f"{label_of(measure.score)}{trials} was analysed in a {' × '.join(parts)} {kind} ANOVA (N = {count})."


def _left_out_sentences(measure: MeasureAnova) -> Iterator[str]:
    for participants, why in ((measure.with_empty_cell, "an empty cell"), (measure.without_group, "no group")):
        if participants:
            yield f"This leaves out {counted_as(len(participants), 'participant')} with {why}."


def _effect_sentence(measure: MeasureAnova, effect: AnovaEffect) -> str:
    name = effect_name(measure, effect.factors)
    subject = f"The main effect of {name}" if len(effect.factors) == 1 else f"The {name} interaction"
    if np.isnan(effect.f):
        return f"{subject} could not be tested, since it was the same in every participant."
    both_df = f"{format_df(effect.df1 * effect.epsilon)}, {format_df(effect.df2 * effect.epsilon)}"
    figures = [f"F({both_df}) = {format_number(effect.f, decimals=2)}", p_in_a_sentence(effect.p)]
    if round(effect.epsilon, 2) < 1:
        figures.append(f"ε = {format_coefficient(effect.epsilon)}")
    figures.append(f"ηp² = {format_coefficient(effect.partial_eta_squared)}")
    if effect.p >= ALPHA:
        return f"{subject} was not significant, {', '.join(figures)}."
    return f"{subject} was significant, {', '.join(figures)}{_two_means(measure, effect)}."


def _two_means(measure: MeasureAnova, effect: AnovaEffect) -> str:
    """Give the means of a main effect that has two levels, which show its direction. Any other effect gives ""."""
    assert measure.cell_means
    factor = measure.factors[effect.factors[0]]
    if len(effect.factors) > 1 or len(factor.levels) > 2:
        return ""
    means = []
    for level in factor.levels:
        mean = marginal_mean(measure.cell_means, {factor.name: level})
        means.append(f"{factor.word(level)}: M = {_amount(mean, measure.score, decimals_of(measure))}")
    return f" ({'; '.join(means)})"


def _follow_up_sentences(measure: MeasureAnova, effect: AnovaEffect) -> Iterator[str]:
    """Word the comparisons of an effect's first factor, if they are few and its two means have not said it all."""
    family = [
        comparison
        for comparison in measure.follow_ups
        if comparison.effect == effect.factors and comparison.factor == effect.factors[0]
    ]
    if not 1 < len(family) <= MOST_FOLLOW_UPS_IN_WORDS:
        return
    for comparison in family:
        test = comparison.test
        decimals = decimals_of(measure)
        difference = _amount(test.estimate, measure.score, decimals, is_difference=True)
        where = f"With {levels_in_words(measure, comparison.at)}, the" if comparison.at else "The"
        sentence = f"{where} difference ({pair_in_words(measure, comparison)}) was {difference}"
        if not np.isnan(test.t):
            sentence += f", {_interval(test.ci_low, test.ci_high, decimals)}, {_t_in_words(test)}"
            sentence += f", Holm-corrected {p_in_a_sentence(comparison.p_holm)}"
        yield f"{sentence}."


def pair_in_words(measure: MeasureAnova, comparison: FollowUp) -> str:
    """Name a comparison, such as "large minus small"."""
    factor = measure.factors[comparison.factor]
    return f"{factor.word(comparison.level)} minus {factor.word(comparison.reference)}"


def levels_in_words(measure: MeasureAnova, at: Mapping[str, str]) -> str:
    """Name a level of each of some factors, such as "equation true and group control"."""
    phrases = [f"{measure.factors[name].label} {measure.factors[name].word(level)}" for name, level in at.items()]
    return in_words(phrases) if phrases else ""


# Tests of whole runs' scores.


def _score_in_words(of: VisitScore, findings: Findings) -> str:
    visit = f" at {of.timepoint}" if len(findings.sample.timepoints) > 1 else ""
    return f"{in_a_sentence(label_of(of.score))} ({in_a_sentence(of.measure.title)}){visit}"


def _mean_and_sd(values: Sequence[float], of: VisitScore) -> str:
    decimals = decimals_for(of.score.name, of.values)
    mean = _amount(float(np.mean(values)), of.score, decimals)
    return f"M = {mean}, SD = {format_number(np.std(values, ddof=1), decimals=decimals)}, n = {len(values)}"


def groups_sentences(findings: Findings) -> list[str]:
    """Report each comparison of groups that is significant after Holm's correction, and count the others."""
    tested = [comparison for comparison in findings.comparisons if comparison.test]
    significant = [comparison for comparison in tested if comparison.p_holm < ALPHA]
    sentences = [_comparison_sentence(comparison, findings) for comparison in significant]
    if len(significant) < len(tested):
        others = counted_as(len(tested) - len(significant), "other comparison" if significant else "comparison")
        sentences.append(f"After Holm's correction, the groups did not differ significantly in the {others} of scores.")
    if len(tested) < len(findings.comparisons):
        untested = counted_as(len(findings.comparisons) - len(tested), "comparison")
        sentences.append(f"The data could not support {untested} of the groups. comparisons.csv says why.")
    return sentences


def _comparison_sentence(comparison: GroupComparison, findings: Findings) -> str:
    test = comparison.test
    assert test
    of = comparison.of
    word = comparison.factor.word
    group = f"{word(comparison.group)} ({_mean_and_sd(comparison.group_values, of)})"
    reference = f"{word(comparison.reference)} ({_mean_and_sd(comparison.reference_values, of)})"
    direction = "higher" if test.estimate > 0 else "lower"
    finding = f"was {direction} in the group {group} than in the group {reference}"
    if len(findings.covariates.columns):
        finding += f", adjusted for {in_words(findings.covariates.columns)}"
    figures = [
        _t_in_words(test),
        f"Holm-corrected {p_in_a_sentence(comparison.p_holm)}",
        f"g = {format_number(comparison.hedges_g, decimals=2)}",
    ]
    return f"{_capitalised(_score_in_words(of, findings))} {finding}, {', '.join(figures)}."


def case_sentence(case: Case, name: str, findings: Findings) -> str:
    """Report a case's test. `name` is what the participant is called."""
    subject = f"{name}'s {_score_in_words(case.of, findings)}"
    test = case.test
    if not test:
        return f"{subject} was not tested, because {case.why_none}."
    value = _amount(case.value, case.of.score, decimals_for(case.of.score.name, case.of.values))
    finding = "did not differ significantly from"
    if test.p < ALPHA:
        finding = "was significantly above" if test.t > 0 else "was significantly below"
    return (
        f"{subject}, {value}, {finding} that of the controls ({_mean_and_sd(case.controls, case.of)}), "
        f"t({test.df}) = {format_number(test.t, decimals=2)}, {p_in_a_sentence(test.p)}, "
        f"zcc = {format_number(test.z_cc, decimals=2)}. An estimated {test.below_pct:.1f}% of controls would score "
        f"lower, {_interval(test.below_low_pct, test.below_high_pct, 1)}."
    )


def zero_test_sentence(zero_test: ZeroTest, findings: Findings) -> str:
    """Report whether an effect differs from zero."""
    test = zero_test.test
    of = zero_test.of
    finding = "did not differ significantly from zero"
    if test.p < ALPHA:
        finding = "was above zero" if test.estimate > 0 else "was below zero"
    interval = _interval(test.ci_low, test.ci_high, decimals_for(of.score.name, of.values))
    return (
        f"The {_score_in_words(of, findings)} {finding} ({_mean_and_sd(zero_test.values, of)}), {interval}, "
        f"{_t_in_words(test)}, {p_in_a_sentence(test.p)}, d = {format_number(zero_test.cohens_d, decimals=2)}."
    )


def correlate_in_words(correlate: Correlate) -> str:
    """Name one side of a correlation, for use inside a sentence."""
    if not correlate.measure:
        return correlate.score.name.replace("_", " ")
    return f"{in_a_sentence(label_of(correlate.score))} ({in_a_sentence(correlate.measure.title)})"


def correlation_sentence(correlation: Correlation) -> str:
    """Report a planned correlation."""
    subject = _capitalised(f"{correlate_in_words(correlation.x)} and {correlate_in_words(correlation.y)}")
    figures = correlation.figures
    if "p" not in figures:
        return f"{subject} could not be correlated: too few participants have both, or one of them does not vary."
    finding = "were not significantly correlated"
    if figures["p"] < ALPHA:
        finding = "were positively correlated" if figures["r"] > 0 else "were negatively correlated"
    interval = f"95% CI [{format_coefficient(figures['ci_low'])}, {format_coefficient(figures['ci_high'])}]"
    r = f"r({figures['n'] - 2:g}) = {format_coefficient(figures['r'])}"
    return f"{subject} {finding}, {r}, {interval}, {p_in_a_sentence(figures['p'])}."


def findings_for_the_terminal(all_findings: Sequence[Findings]) -> Iterator[str]:
    """Yield a line for each answer to a question that was asked, and for each question that has none."""
    for findings in all_findings:
        mark = "SIMULATED: " if findings.sample.simulated else ""
        for line in _terminal_lines(findings):
            yield mark + line


def _terminal_lines(findings: Findings) -> Iterator[str]:
    for anova in anovas_to_show(findings):
        yield f"{anova_title(anova, findings)}:"
        for measure in anova.measures:
            if measure.why_none:
                yield f"  {label_of(measure.score)} was not analysed, because {measure.why_none}."
            else:
                yield from (f"  {paragraph}" for paragraph in anova_paragraphs(anova, measure))
    yield from groups_sentences(findings)
    for case in findings.cases:
        yield case_sentence(case, case.participant, findings)
    for correlation in findings.correlations:
        yield correlation_sentence(correlation)
    for item in findings.unanswered:
        yield item.message
