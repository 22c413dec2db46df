"""Comparing each arm with the control, on each outcome, at every timepoint after the baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.records.problems import Problems
from analysis.scorer import Score
from analysis.statistics.ancova import FEWEST_PER_ARM, Effect, Unsupported, compare_arms
from analysis.statistics.covariates import covariates_of
from analysis.statistics.grouping import ids_in_words
from analysis.statistics.sample import Measure, Sample
from analysis.statistics.t_tests import holm
from conditions.errors import counted_as, in_words
from conditions.study.analysis_plan import AnalysisPlan, Outcome


@dataclass(frozen=True, eq=False)
class Contrast:
    """Holds one arm's comparison with the control, on one score at one timepoint."""

    measure: Measure
    score: Score
    timepoint: str
    arm: str
    scores: pd.DataFrame  # By participant, for everyone in the model: arm, before and after.
    effect: Effect | None  # None if the model was refused.
    note: str  # Why the model was refused, or what to beware of.
    role: str = "secondary"  # Or primary, or exploratory.
    p_holm: float = np.nan  # Only a secondary contrast has one.

    def is_of(self, outcome: Outcome) -> bool:
        """Tell whether an outcome in the analysis plan means this contrast."""
        return (
            outcome.score == self.score.name
            and outcome.timepoint in (None, self.timepoint)
            and outcome.arm in (None, self.arm)
            and self.measure.is_of(outcome)
        )

    def scores_of(self, arm: str | None) -> pd.DataFrame:
        """Return one arm's rows of `scores`."""
        return self.scores[self.scores["arm"] == arm]

    def change(self, arm: str | None) -> float:
        """Return one arm's mean change from the baseline, unadjusted."""
        scores = self.scores_of(arm)
        return float((scores["after"] - scores["before"]).mean())


@dataclass(frozen=True)
class Comparison:
    """Holds all the contrasts of one sample, or the reason why it has none."""

    sample: Sample
    contrasts: Sequence[Contrast] = ()
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)  # By participant.
    why_none: str = ""  # A sentence for the report, if there are no contrasts.
    unmet: Sequence[Outcome] = ()  # The analysis plan's outcomes that have no contrast.

    def with_role(self, role: str) -> list[Contrast]:
        """Return the contrasts that are "primary", "secondary" or "exploratory"."""
        return [contrast for contrast in self.contrasts if contrast.role == role]


def compare(sample: Sample, problems: Problems) -> Comparison:
    """Work out all of a sample's contrasts. `problems` is told of those that the data cannot give."""
    plan_file = _plan_file(sample)
    why_none = _why_nothing_to_compare(sample)
    if why_none:
        if sample.plan.written.covariates and not sample.plan.between:
            problems.add("warning", plan_file, f"The plan's covariates were not used. {why_none}")
        return Comparison(sample, why_none=why_none)

    why_none = _refusal_of_unknown_arm(sample)
    if why_none:
        problems.add("error", plan_file, why_none)
        return Comparison(sample, why_none=why_none)

    try:
        covariates = covariates_of(sample)
    except Unsupported as refusal:
        message = f"The arms were not compared, because {str(refusal).removesuffix('.')}"
        problems.add("error", plan_file, message if message.endswith("?") else f"{message}.")
        # The message can name a participant, and this sentence goes into the report.
        why_none = "The arms were not compared, because a covariate cannot be used. problems.csv says why."
        return Comparison(sample, why_none=why_none)

    contrasts: list[Contrast] = []
    for measure in sample.measures:
        contrasts += _contrasts_of_measure(sample, measure, covariates)
    unmet = _unmet_outcomes(sample, contrasts, problems)
    if not contrasts:
        why_none = f"No task has scores from the control and another arm, both at {sample.baseline} and later."
        return Comparison(sample, covariates=covariates, why_none=why_none)

    contrasts = _without_ambiguous_primary(contrasts, sample, problems)
    contrasts = _with_holms_correction(contrasts)
    _warn_of_notes(contrasts, problems)
    _warn_of_missing_covariates(sample, covariates, problems)
    return Comparison(sample, contrasts, covariates, unmet=unmet)


def _plan_file(sample: Sample) -> Path | str:
    """Return what problems.csv names as the file, for a problem with the contrasts."""
    return sample.plan.path or "contrasts"


def _why_nothing_to_compare(sample: Sample) -> str:
    """Say what the data lack for any contrast. The text is empty if they lack nothing."""
    if len(sample.arms) < 2:
        return "There are no contrasts, since the data have fewer than two arms."
    if not sample.control:
        return (
            f"There are no contrasts, since none of the arms {in_words(sample.arms)} is known to be the control. Give "
            '--control ARM, or write control = "ARM" under [analysis] in the study file.'
        )
    if sample.baseline not in sample.timepoints:
        return f"There are no contrasts, since no run is from the baseline, {sample.baseline}."
    if not sample.later:
        return f"There are no contrasts yet, since no run is later than {sample.baseline}."
    return ""


def _refusal_of_unknown_arm(sample: Sample) -> str:
    """Word the refusal of an arm that neither the study file nor an amendment has. It is empty if there is none.

    An arm that was renamed without an amendment would otherwise be compared as two.
    """
    if not sample.study:
        return ""
    known_arms = set(sample.study.file.arms)
    for amendment in sample.identities.records.amendments:
        known_arms.update((amendment.arms_closed or "").split())
    for arm in sample.members["arm"].dropna().unique():
        if arm not in known_arms:
            return (
                f"The arms were not compared, because some people are in the arm {arm}, which the study file does not "
                f"have. Log what became of it: `numbooth study STUDY_FILE --amend REASON --same-arm {arm}=NEW` if it "
                "was renamed, and the same without --same-arm if it was closed."
            )
    return ""


def _contrasts_of_measure(sample: Sample, measure: Measure, covariates: pd.DataFrame) -> Iterator[Contrast]:
    """Fit one model for each outcome and later timepoint, over everyone who has both scores and every covariate."""
    has_every_covariate = covariates.notna().all(axis=1)
    arms = sample.people.loc[has_every_covariate, "arm"].dropna()
    for score in sample.outcomes(measure):
        before = measure.values(score.name, sample.baseline)
        if before.empty:
            continue
        for timepoint in sample.later:
            after = measure.values(score.name, timepoint)
            if after.empty:
                continue
            scores = pd.concat({"arm": arms, "before": before, "after": after}, axis=1, join="inner")
            yield from _contrasts_of_model(sample, measure, score, timepoint, scores=scores, covariates=covariates)


def _contrasts_of_model(
    sample: Sample, measure: Measure, score: Score, timepoint: str, *, scores: pd.DataFrame, covariates: pd.DataFrame
) -> Iterator[Contrast]:
    """Fit one model over all arms, and yield each other arm's contrast with the control."""
    control = sample.control
    assert control
    n_by_arm = {arm: int((scores["arm"] == arm).sum()) for arm in sample.arms}
    effects = {}
    note = _cautions(sample, measure, score, timepoint, scores.index)
    if n_by_arm[control] >= FEWEST_PER_ARM:
        try:
            effects = compare_arms(scores, covariates.loc[scores.index], control)
        except Unsupported as refusal:
            note = f"Refused: {refusal}."

    for arm in sample.arms:
        if arm == control:
            continue
        contrast = Contrast(measure, score, timepoint, arm, scores=scores, effect=effects.get(arm), note=note)
        contrast = replace(contrast, role=_role(sample.plan.written, contrast))
        smaller_arm = arm if n_by_arm[arm] <= n_by_arm[control] else control
        n_smaller = n_by_arm[smaller_arm]
        if n_smaller >= FEWEST_PER_ARM:
            yield contrast
        elif n_smaller or (sample.is_due(measure, arm, timepoint) and sample.is_due(measure, control, timepoint)):
            # An arm that has no such scores, and was never meant to, gets no contrast at all.
            too_few = f"Refused: {smaller_arm} has {n_smaller} with both scores, and needs {FEWEST_PER_ARM}."
            yield replace(contrast, effect=None, note=too_few)


def _role(plan: AnalysisPlan, contrast: Contrast) -> str:
    if plan.primary and contrast.is_of(plan.primary):
        return "primary"
    if plan.secondary is None or any(contrast.is_of(outcome) for outcome in plan.secondary):
        return "secondary"
    return "exploratory"


def _cautions(sample: Sample, measure: Measure, score: Score, timepoint: str, participants: pd.Index) -> str:
    """Say what to beware of in a model over these participants. The text is empty if there is nothing."""
    cautions = []
    n_incomplete = 0
    for visit_name in (sample.baseline, timepoint):
        n_incomplete += int((measure.runs_at(visit_name).loc[participants, "complete"] == 0).sum())
    if n_incomplete:
        cautions.append(f"It counts {counted_as(n_incomplete, 'incomplete run')}, as was asked for with 'include'.")
    if not score.across_days and measure.level:
        cautions.append("The task adapts its difficulty, so this score does not compare trials that were equally hard.")
    return " ".join(cautions)


def _unmet_outcomes(sample: Sample, contrasts: Sequence[Contrast], problems: Problems) -> list[Outcome]:
    """Return the analysis plan's outcomes that have no contrast, and warn of each."""
    unmet = []
    for outcome in sample.plan.written.outcomes:
        if not any(contrast.is_of(outcome) for contrast in contrasts):
            unmet.append(outcome)
            message = (
                f"The data give no contrast for the plan's outcome {outcome}: the scores that it needs are not there."
            )
            problems.add("warning", _plan_file(sample), message)
    return unmet


def _without_ambiguous_primary(contrasts: list[Contrast], sample: Sample, problems: Problems) -> list[Contrast]:
    """Make the primary contrasts secondary if the primary outcome fits two steps, protocols or timepoints.

    Otherwise the better result could be chosen.
    """
    primary = [contrast for contrast in contrasts if contrast.role == "primary"]
    fitting = {f"{contrast.measure.title} at {contrast.timepoint}" for contrast in primary}
    if len(fitting) < 2:
        return contrasts
    message = (
        f"The primary outcome fits {'; and '.join(sorted(fitting))}, so none is marked as primary. "
        "Give it a step, protocol or timepoint."
    )
    problems.add("error", _plan_file(sample), message)
    return [replace(contrast, role="secondary") if contrast in primary else contrast for contrast in contrasts]


def _with_holms_correction(contrasts: list[Contrast]) -> list[Contrast]:
    """Give each secondary contrast that was fitted its `p_holm`."""
    p_values = {
        contrast: contrast.effect.p for contrast in contrasts if contrast.role == "secondary" and contrast.effect
    }
    if not p_values:
        return contrasts
    corrected = holm(list(p_values.values()))
    p_holm = dict(zip(p_values, corrected, strict=True))
    return [replace(contrast, p_holm=p_holm.get(contrast, np.nan)) for contrast in contrasts]


def _warn_of_notes(contrasts: Sequence[Contrast], problems: Problems) -> None:
    """Warn of each task's refusals and cautions, once for all the contrasts that share a note."""
    sharing_a_note = defaultdict(list)
    for contrast in contrasts:
        if contrast.note:
            sharing_a_note[contrast.measure.task, contrast.note].append(contrast)
    for (task, note), noted in sharing_a_note.items():
        timepoints = in_words(dict.fromkeys(contrast.timepoint for contrast in noted))
        scores = ", ".join(dict.fromkeys(contrast.score.name for contrast in noted))
        problems.add("warning", task, f"The contrasts of {scores} at {timepoints}: {note}")


def _warn_of_missing_covariates(sample: Sample, covariates: pd.DataFrame, problems: Problems) -> None:
    for name, values in covariates.loc[sample.members.index].items():
        lacking = list(values.index[values.isna()])
        if lacking:
            message = f"The covariate {name} is missing for {ids_in_words(lacking)}, who are in no contrast."
            problems.add("warning", _plan_file(sample), message)
