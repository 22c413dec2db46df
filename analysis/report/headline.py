"""The primary result in words, for the report and the terminal."""

from collections.abc import Iterator, Sequence

from analysis.cohort.tally import runs_sentences, times_sentences
from analysis.report.formatting import decimals_for, in_a_sentence, label_of, number, p_value
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.groups import numbers
from analysis.statistics.plan import Plan
from analysis.statistics.sample import Sample
from conditions.columns import unit_of
from conditions.errors import counted_as, in_words

_UNITS = {"%": " percentage points", "ms": " ms", "s": " s", "": ""}


def outcome_name(contrast: Contrast) -> str:
    return f"{in_a_sentence(label_of(contrast.score))} ({in_a_sentence(contrast.measure.title)})"


def adjustment(comparison: Comparison) -> str:
    return in_words([*comparison.covariates, f"the score at {comparison.sample.baseline}"])


def sentence(comparison: Comparison, contrast: Contrast) -> str:
    sample, effect = comparison.sample, contrast.effect
    what = f"At {contrast.timepoint}, {outcome_name(contrast)}"
    if not effect:
        return f"{what} could not be compared between {contrast.arm} and {sample.control}. {contrast.note}"
    name = contrast.score.name
    decimals, unit = decimals_for(name, numbers(contrast.measure.every[name])), _UNITS[unit_of(name)]
    size, estimate, low, high = (
        number(value, decimals=decimals)
        for value in (abs(effect.estimate), effect.estimate, effect.ci_low, effect.ci_high)
    )
    finding = f"did not differ significantly between the {contrast.arm} and {sample.control} arms"
    if not effect.ci_low <= 0 <= effect.ci_high:
        direction = "higher" if effect.estimate > 0 else "lower"
        finding = f"was {size}{unit} {direction} in the {contrast.arm} arm than in the {sample.control} arm"
    p = p_value(effect.p)
    figures = [
        f"difference {estimate}{unit}, 95% CI {low} to {high}",
        f"t({effect.df}) = {number(effect.t, decimals=2)}, p {p if p[0] in '<>' else f'= {p}'}",
        f"Hedges' g = {number(effect.hedges_g, decimals=2)}",
        f"n = {len(contrast.of(contrast.arm))} and {len(contrast.of(sample.control))}",
    ]
    return f"{what} {finding}, adjusted for {adjustment(comparison)} ({'; '.join(figures)}). {contrast.note}".strip()


def primary_sentences(comparison: Comparison) -> list[str]:
    """Or why there is no primary result."""
    if comparison.why_none:
        return [comparison.why_none]
    if primary := comparison.with_role("primary"):
        return [sentence(comparison, contrast) for contrast in primary]
    if outcome := comparison.sample.plan.written.primary:
        if outcome in comparison.unmet:
            return [f"There is no contrast for the primary outcome, {outcome}: too few of its scores count."]
        return [f"The data give no single contrast for the primary outcome, {outcome}."]
    return [
        "No primary outcome was named, so every contrast is secondary. To name one, give the study file an [analysis] "
        "table with a primary."
    ]


def who_counts(sample: Sample) -> Iterator[str]:
    """Say how many people, runs and times count, and why the others do not."""
    everyone = sample.people.index
    if left_out := sample.left_out(everyone):
        counted = len(sample.counted(everyone))
        yield f"Of {counted_as(len(everyone), 'participant')}, {counted} counted. Left out: {'; '.join(left_out)}."
    yield from runs_sentences(sample.tasks, sample.simulated)
    yield from times_sentences(sample.tasks, sample.simulated)


def has_unused_covariates(comparison: Comparison) -> bool:
    return bool(comparison.sample.plan.written.covariates) and not comparison.contrasts


def headlines(plan: Plan, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Give the lines for the terminal."""
    for sample in (comparison.sample for comparison in comparisons):
        for text in who_counts(sample):
            yield f"SIMULATED: {text}" if sample.simulated else text
    if any(map(has_unused_covariates, comparisons)):
        yield f"The covariates of the analysis plan in {plan.path} were not used, since no contrast was fitted."
    elif plan.is_written:
        yield f"Followed the analysis plan in {plan.path}."
    primary, tasks = plan.written.primary, {measure.task for one in comparisons for measure in one.sample.measures}
    if primary and primary.task not in tasks:
        yield f"Its primary outcome needs {primary.task} runs, and these data have none."
    for departure in plan.departures:
        yield f"A departure from the plan: {departure}"
    for comparison in (one for one in comparisons if len(one.sample.arms) > 1):
        for text in primary_sentences(comparison):
            yield f"SIMULATED: {text}" if comparison.sample.simulated else text
