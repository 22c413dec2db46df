"""The primary result in words, for the report and the terminal."""

from collections.abc import Iterator, Sequence

from analysis.cohort.tally import runs_sentences, times_sentences
from analysis.report.formatting import decimals_for, format_number, in_a_sentence, label_of, p_in_a_sentence
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.descriptives import numbers
from analysis.statistics.plan import Plan
from analysis.statistics.sample import Sample
from conditions.columns import unit_of
from conditions.errors import counted_as, in_words

_UNIT_OF_A_DIFFERENCE = {"%": " percentage points", "ms": " ms", "s": " s", "": ""}


def outcome_name(contrast: Contrast) -> str:
    """Name a contrast's score and its task, for use inside a sentence."""
    return f"{in_a_sentence(label_of(contrast.score))} ({in_a_sentence(contrast.measure.title)})"


def adjusted_for(comparison: Comparison) -> str:
    """Name what the contrasts are adjusted for, such as "age and the score at pre"."""
    return in_words([*comparison.covariates, f"the score at {comparison.sample.baseline}"])


def first_primary_contrast(comparison: Comparison) -> Contrast | None:
    """Return a contrast of the primary outcome, or None. If several arms have one, they all come from one model."""
    primary_contrasts = comparison.with_role("primary")
    return primary_contrasts[0] if primary_contrasts else None


def has_unused_covariates(comparison: Comparison) -> bool:
    """Say whether the analysis plan names covariates although neither arms nor groups are compared."""
    plan = comparison.sample.plan
    return bool(plan.written.covariates) and not comparison.contrasts and not plan.between


def primary_sentences(comparison: Comparison) -> list[str]:
    """Return a sentence for each contrast of the primary outcome, or else say why there is none."""
    if comparison.why_none:
        return [comparison.why_none]
    primary_contrasts = comparison.with_role("primary")
    if primary_contrasts:
        return [_describe_contrast(comparison, contrast) for contrast in primary_contrasts]
    outcome = comparison.sample.plan.written.primary
    if not outcome:
        return [
            "No primary outcome was named, so every contrast is secondary. To name one, give the study file an "
            "[analysis] table with a primary."
        ]
    if outcome in comparison.unmet:
        return [f"There is no contrast for the primary outcome, {outcome}: too few of its scores count."]
    return [f"The data give no single contrast for the primary outcome, {outcome}."]


def _describe_contrast(comparison: Comparison, contrast: Contrast) -> str:
    control = comparison.sample.control
    effect = contrast.effect
    subject = f"At {contrast.timepoint}, {outcome_name(contrast)}"
    if not effect:
        return f"{subject} could not be compared between {contrast.arm} and {control}. {contrast.note}"

    score_name = contrast.score.name
    decimals = decimals_for(score_name, numbers(contrast.measure.all_runs[score_name]))
    unit = _UNIT_OF_A_DIFFERENCE[unit_of(score_name)]
    if effect.ci_low <= 0 <= effect.ci_high:
        finding = f"did not differ significantly between the {contrast.arm} and {control} arms"
    else:
        size = format_number(abs(effect.estimate), decimals=decimals)
        direction = "higher" if effect.estimate > 0 else "lower"
        finding = f"was {size}{unit} {direction} in the {contrast.arm} arm than in the {control} arm"

    estimate = format_number(effect.estimate, decimals=decimals)
    low = format_number(effect.ci_low, decimals=decimals)
    high = format_number(effect.ci_high, decimals=decimals)
    figures = [
        f"difference {estimate}{unit}, 95% CI {low} to {high}",
        f"t({effect.df}) = {format_number(effect.t, decimals=2)}, {p_in_a_sentence(effect.p)}",
        f"Hedges' g = {format_number(effect.hedges_g, decimals=2)}",
        f"n = {len(contrast.scores_of(contrast.arm))} and {len(contrast.scores_of(control))}",
    ]
    sentence = f"{subject} {finding}, adjusted for {adjusted_for(comparison)} ({'; '.join(figures)})."
    return f"{sentence} {contrast.note}".strip()


def headlines(plan: Plan, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Yield the lines for the terminal: who counts, which analysis plan was followed, and the primary result."""
    for comparison in comparisons:
        for sentence in _who_counts(comparison.sample):
            yield _marked_if_simulated(sentence, comparison.sample)
    yield from _describe_plan(plan, comparisons)
    for comparison in comparisons:
        if len(comparison.sample.arms) > 1:
            for sentence in primary_sentences(comparison):
                yield _marked_if_simulated(sentence, comparison.sample)


def _marked_if_simulated(sentence: str, sample: Sample) -> str:
    return f"SIMULATED: {sentence}" if sample.simulated else sentence


def _who_counts(sample: Sample) -> Iterator[str]:
    """Say how many participants, runs and times count, and why the others do not."""
    everyone = sample.people.index
    left_out = sample.left_out(everyone)
    if left_out:
        counted = len(sample.counted(everyone))
        yield f"Of {counted_as(len(everyone), 'participant')}, {counted} counted. Left out: {'; '.join(left_out)}."
    yield from runs_sentences(sample.tasks, sample.simulated)
    yield from times_sentences(sample.tasks, sample.simulated)


def _describe_plan(plan: Plan, comparisons: Sequence[Comparison]) -> Iterator[str]:
    if any(has_unused_covariates(comparison) for comparison in comparisons):
        yield f"The covariates of the analysis plan in {plan.path} were not used, since no contrast was fitted."
    elif plan.is_written:
        yield f"Followed the analysis plan in {plan.path}."

    tasks_with_runs: set[str] = set()
    for comparison in comparisons:
        tasks_with_runs.update(measure.task for measure in comparison.sample.measures)
    primary = plan.written.primary
    if primary and primary.task not in tasks_with_runs:
        yield f"Its primary outcome needs {primary.task} runs, and these data have none."

    for departure in plan.departures:
        yield f"A departure from the plan: {departure}"
