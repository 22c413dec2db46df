"""The Method section's paragraphs on what was excluded, and on how the rest was analysed."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version

from analysis.cohort.rules import Rules
from analysis.cohort.tally import runs_sentences, times_sentences
from analysis.report.flow import describe_losses
from analysis.report.formatting import describe_covariates
from analysis.report.headline import first_primary_contrast, has_unused_covariates, outcome_name
from analysis.scoring.trimming import LAPSE_OVER_MEDIANS, LAPSE_OVER_S
from analysis.statistics.contrasts import Comparison, Contrast
from analysis.statistics.sample import Sample
from conditions.config.code_identity import code_identity, describe_code
from conditions.errors import counted_as, in_words

# What is done about each of these flags, unless the analysis plan includes or excludes its runs.
_DEFAULT_RULES = {
    "incomplete": "Incomplete runs were left out.",
    "chance_accuracy": "Where a run could not be told from guessing, only its accuracy was used.",
    "not_done": "Where the task was not done at all, only the accuracy was used.",
    "lapse": (
        f"Times over {LAPSE_OVER_S} s and over {LAPSE_OVER_MEDIANS} times the run's median were left out as lapses."
    ),
}


def exclusions_paragraph(comparison: Comparison, flag_meanings: Mapping[str, str]) -> str:
    """State the rules for leaving out runs and times, and how many were left out."""
    sample = comparison.sample
    sentences = list(_rule_sentences(sample.plan.rules, flag_meanings))
    sentences += runs_sentences(sample.tasks, sample.simulated)
    about_times = " ".join(times_sentences(sample.tasks, sample.simulated))
    sentences.append(about_times or "No time was left out as a lapse or by trimming.")
    sentences += _lab_exclusion_sentences(sample)
    if (sample.runs["not_counted_because"] == "repeat").any():
        sentences.append(
            "Where a task was run more than once in a visit, the first complete run that was not excluded counted."
        )
    primary = first_primary_contrast(comparison)
    if primary:
        sentences.append(_primary_losses_sentence(comparison, primary))
    return " ".join(sentences)


def _rule_sentences(rules: Rules, flag_meanings: Mapping[str, str]) -> Iterator[str]:
    # Incomplete runs are left out by default, so excluding them is no further rule.
    excluded_flags = [flag for flag in rules.exclude if flag != "incomplete"]
    for flag, default_rule in _DEFAULT_RULES.items():
        if flag in rules.include:
            yield f"Runs counted in full even if {flag_meanings[flag]}."
        elif flag not in excluded_flags:
            yield default_rule
    if excluded_flags:
        reasons = [flag_meanings[flag] for flag in excluded_flags]
        yield f"A run was excluded if {', or if '.join(reasons)}."
    if rules.in_words:
        yield f"Times {rules.in_words} were left out of time scores."
    if "other_procedure" in rules.include:
        yield "Runs were pooled whatever their settings."
    elif rules.alike:
        yield f"Runs of {in_words(rules.alike)} were pooled whatever their settings."


def _lab_exclusion_sentences(sample: Sample) -> Iterator[str]:
    if sample.excluded_people:
        yield f"The lab excluded {counted_as(len(sample.excluded_people), 'participant')}."
    excluded_runs = sample.runs[sample.runs["not_counted_because"] == "excluded_by_lab"]
    single_runs = excluded_runs[~excluded_runs["participant"].isin(list(sample.excluded_people))]
    if len(single_runs):
        yield f"The lab excluded {counted_as(len(single_runs), 'run')}."


def _primary_losses_sentence(comparison: Comparison, primary: Contrast) -> str:
    phrases = []
    for arm in comparison.sample.arms:
        losses = describe_losses(comparison, primary, arm)
        if losses:
            phrases.append(f"from the {arm} arm, {in_words(losses)}")
    if not phrases:
        return "Everyone who was allocated is in the primary analysis."
    return f"Left out of the primary analysis were, {'; and '.join(phrases)}."


def analysis_paragraphs(comparison: Comparison) -> list[str]:
    """Describe the model, if any was fitted, and say whether the analysis followed its plan."""
    paragraphs = []
    if comparison.contrasts:
        paragraphs.append(" ".join(_model_sentences(comparison)))
    paragraphs.append(" ".join(_general_sentences(comparison)))
    return paragraphs


def _general_sentences(comparison: Comparison) -> Iterator[str]:
    yield f"The data were scored and analysed with {describe_code(code_identity())}."
    yield "Means have 95% t intervals, which for percentages are cut at 0 and 100, and correlations have Fisher's."
    if any(measure.level for measure in comparison.sample.measures):
        yield "Progress in adaptive tasks is described by the level reached."
    plan = comparison.sample.plan
    if plan.departures:
        yield f"The analysis departed from the study file's plan: {' '.join(plan.departures)}"
    elif has_unused_covariates(comparison):
        yield "The plan's covariates were not used, since no contrast was fitted."
    elif plan.is_written:
        yield "The analysis followed the plan in the study file."
    elif comparison.contrasts:
        yield "The study file had no analysis plan." if plan.study else "No analysis plan was found."


def _model_sentences(comparison: Comparison) -> Iterator[str]:
    sample = comparison.sample
    terms = [f"the score at {sample.baseline}", "the arm"]
    terms += describe_covariates(comparison.covariates)
    yield (
        f"Each arm was compared with the {sample.control} arm by analysis of covariance. At each later timepoint, a "
        f"score was regressed on {in_words(terms)} by least squares (statsmodels {version('statsmodels')}), over all "
        "arms and everyone with complete data; nothing was imputed. Tests were two-sided, with 95% t intervals. "
        "Hedges' g is the adjusted difference over the two arms' pooled baseline SD, corrected for small samples."
    )

    primary = first_primary_contrast(comparison)
    if primary:
        primary_count = len(comparison.with_role("primary"))
        uncorrected = f", whose {primary_count} contrasts were not corrected" if primary_count > 1 else ""
        yield f"The primary outcome was {outcome_name(primary)} at {primary.timepoint}{uncorrected}."
    secondary_count = _count_fitted(comparison, "secondary")
    if secondary_count:
        contrasts = counted_as(secondary_count, "secondary contrast")
        yield f"Holm's correction was applied over the {contrasts} (Holm, 1979)."
    exploratory_count = _count_fitted(comparison, "exploratory")
    if exploratory_count:
        yield f"No correction was applied to the {counted_as(exploratory_count, 'exploratory contrast')}."

    if comparison.unmet:
        yield f"The data gave no contrast for {in_words(comparison.unmet)}, which the plan names."
    refused_count = sum(contrast.effect is None for contrast in comparison.contrasts)
    if refused_count:
        yield f"The data could not support {counted_as(refused_count, 'further contrast')}."


def _count_fitted(comparison: Comparison, role: str) -> int:
    return sum(contrast.effect is not None for contrast in comparison.with_role(role))
