"""contrasts.csv: each arm against the control, at every timepoint after the baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.records.problems import Problems
from analysis.scorer import Score
from analysis.statistics import groups
from analysis.statistics.ancova import FEWEST_PER_ARM, Effect, Unsupported, compare_arms
from analysis.statistics.covariates import covariates_of
from analysis.statistics.sample import Measure, Sample
from conditions.errors import counted_as, in_words
from conditions.study.analysis_plan import AnalysisPlan, Outcome

TASK, PROTOCOL, SIMULATED, _ = groups.KEYS
CONTRAST_COLUMNS = (
    TASK,
    PROTOCOL,
    groups.STEP,
    Score("score", "The summary column.", str),
    Score("timepoint", "The later timepoint.", str),
    Score("arm", "The arm that is compared with the control.", str),
    Score("control", "The control arm.", str),
    Score("n_arm", "The arm's people in the model.", int),
    Score("n_control", "The control's people in the model.", int),
    Score("change_arm", "Their mean change from the baseline, unadjusted."),
    Score("change_control", "The same for the control."),
    Score("estimate", "Arm minus control, adjusted for the baseline and any covariates. Empty if refused."),
    *groups.INTERVAL,
    Score("p", "Two-sided, from the t distribution."),
    Score("p_holm", "Holm's correction over the secondary contrasts; empty for the others."),
    Score("hedges_g", "The estimate over the two arms' pooled baseline SD, corrected for small samples."),
    Score("primary", "1 for the plan's primary outcome.", bool),
    Score("t", "The estimate over its standard error."),
    Score("df", "Residual degrees of freedom.", int),
    Score("lost_arm", "The arm's people who are not in the model.", int),
    Score("lost_control", "The same for the control.", int),
    Score("baseline", "The timepoint that is adjusted for.", str),
    Score("covariates", "The covariates, separated by spaces.", str),
    SIMULATED,
    Score("note", "Why the model was refused, or what to beware of.", str),
)


@dataclass(frozen=True, eq=False)
class Contrast:
    measure: Measure
    score: Score
    timepoint: str
    arm: str
    scores: pd.DataFrame  # By participant, for everyone in the model: arm, before and after.
    effect: Effect | None
    note: str
    role: str = "secondary"  # Or primary, or exploratory.
    p_holm: float = np.nan

    def is_of(self, outcome: Outcome) -> bool:
        is_then = outcome.timepoint in (None, self.timepoint) and outcome.arm in (None, self.arm)
        return outcome.score == self.score.name and is_then and self.measure.is_of(outcome)

    def of(self, arm: str | None) -> pd.DataFrame:
        return self.scores[self.scores["arm"] == arm]

    def change(self, arm: str | None) -> float:
        return float((self.of(arm)["after"] - self.of(arm)["before"]).mean())


@dataclass(frozen=True)
class Comparison:
    sample: Sample
    contrasts: Sequence[Contrast] = ()
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    why_none: str = ""
    unmet: Sequence[Outcome] = ()  # Those of the plan's that have no contrast.

    def with_role(self, role: str) -> list[Contrast]:
        return [contrast for contrast in self.contrasts if contrast.role == role]

    def rows(self) -> Iterator[dict[str, Any]]:
        sample, control = self.sample, self.sample.control
        for one in self.contrasts:
            row = {
                "task": one.measure.task,
                "protocol": one.measure.protocol,
                "step": groups.common_step(one.measure.at(sample.baseline), one.measure.at(one.timepoint)),
                "score": one.score.name,
                "timepoint": one.timepoint,
                "arm": one.arm,
                "control": control,
                "p_holm": one.p_holm,
                "primary": one.role == "primary",
                "baseline": sample.baseline,
                "covariates": " ".join(self.covariates) or None,
                "simulated": sample.simulated,
                "note": one.note or None,
            }
            for side, arm in (("arm", one.arm), ("control", control or "")):
                row[f"n_{side}"], row[f"change_{side}"] = len(one.of(arm)), one.change(arm)
                row[f"lost_{side}"] = sample.allocated(arm) - len(one.of(arm))
            yield row | (asdict(one.effect) if one.effect else {})


def compare(sample: Sample, problems: Problems) -> Comparison:
    if why_none := _why_none(sample):
        if sample.plan.written.covariates:
            problems.add("warning", sample.plan.path or "contrasts", f"The plan's covariates were not used. {why_none}")
        return Comparison(sample, why_none=why_none)
    if why_none := _arm_that_the_study_lacks(sample):
        problems.add("error", sample.plan.path or "contrasts", why_none)
        return Comparison(sample, why_none=why_none)
    try:
        covariates = covariates_of(sample)
    except Unsupported as refusal:
        message = f"The arms were not compared, because {str(refusal).removesuffix('.')}"
        problems.add("error", sample.plan.path or "contrasts", message if message.endswith("?") else f"{message}.")
        # The message can name a participant, and this sentence goes into the report.
        why_none = "The arms were not compared, because a covariate cannot be used. problems.csv says why."
        return Comparison(sample, why_none=why_none)
    contrasts = [one for measure in sample.measures for one in _contrasts_of(sample, measure, covariates)]
    unmet = [one for one in sample.plan.written.outcomes if not any(contrast.is_of(one) for contrast in contrasts)]
    for outcome in unmet:
        message = f"The data give no contrast for the plan's outcome {outcome}: the scores that it needs are not there."
        problems.add("warning", sample.plan.path or "contrasts", message)
    if not contrasts:
        why_none = f"No task has scores from the control and another arm, both at {sample.baseline} and later."
        return Comparison(sample, covariates=covariates, why_none=why_none)
    contrasts = _corrected(_with_one_primary_measure(contrasts, sample, problems))
    _report(sample, contrasts, covariates, problems)
    return Comparison(sample, contrasts, covariates, unmet=unmet)


def _why_none(sample: Sample) -> str:
    if len(sample.arms) < 2:
        return "There are no contrasts, since the data have fewer than two arms."
    if not sample.control:
        return (
            f"There are no contrasts, since none of the arms {in_words(sample.arms)} is known to be the control. Give "
            '--control ARM, or write control = "ARM" under [analysis] in the study file.'
        )
    if sample.baseline not in sample.timepoints:
        return f"There are no contrasts, since no run is from the baseline, {sample.baseline}."
    return "" if sample.later else f"There are no contrasts yet, since no run is later than {sample.baseline}."


def _arm_that_the_study_lacks(sample: Sample) -> str:
    """An arm that was renamed without an amendment would be compared as two."""
    if not sample.study:
        return ""
    closed = [arm for one in sample.identities.records.amendments for arm in (one.arms_closed or "").split()]
    for arm in sample.members["arm"].dropna().unique():
        if arm not in (*sample.study.file.arms, *closed):
            return (
                f"The arms were not compared, because some people are in the arm {arm}, which the study file does not "
                f"have. Log what became of it: `numbooth study STUDY_FILE --amend REASON --same-arm {arm}=NEW` if it "
                "was renamed, and the same without --same-arm if it was closed."
            )
    return ""


def _contrasts_of(sample: Sample, measure: Measure, covariates: pd.DataFrame) -> Iterator[Contrast]:
    arms = sample.people.loc[covariates.notna().all(axis=1), "arm"].dropna()
    for score in sample.outcomes(measure):
        before = measure.values(score.name, sample.baseline)
        for timepoint in sample.later:
            if len(before) and len(after := measure.values(score.name, timepoint)):
                scores = pd.concat({"arm": arms, "before": before, "after": after}, axis=1, join="inner")
                yield from _of_one_model(sample, measure, score, timepoint, scores=scores, covariates=covariates)


def _of_one_model(
    sample: Sample, measure: Measure, score: Score, timepoint: str, *, scores: pd.DataFrame, covariates: pd.DataFrame
) -> Iterator[Contrast]:
    assert sample.control
    counts = {arm: int((scores["arm"] == arm).sum()) for arm in sample.arms}
    effects, note = {}, _cautions(sample, measure, score, timepoint, scores.index)
    if counts[sample.control] >= FEWEST_PER_ARM:
        try:
            effects = compare_arms(scores, covariates.loc[scores.index], sample.control)
        except Unsupported as error:
            note = f"Refused: {error}."
    for arm in (arm for arm in sample.arms if arm != sample.control):
        contrast = Contrast(measure, score, timepoint, arm, scores=scores, effect=effects.get(arm), note=note)
        contrast = replace(contrast, role=_role(sample.plan.written, contrast))
        smaller = min((arm, sample.control), key=counts.__getitem__)
        if counts[smaller] >= FEWEST_PER_ARM:
            yield contrast
        elif counts[smaller] or all(sample.is_due(measure, one, timepoint) for one in (arm, sample.control)):
            why = f"Refused: {smaller} has {counts[smaller]} with both scores, and needs {FEWEST_PER_ARM}."
            yield replace(contrast, effect=None, note=why)


def _role(plan: AnalysisPlan, contrast: Contrast) -> str:
    if plan.primary and contrast.is_of(plan.primary):
        return "primary"
    return "secondary" if plan.secondary is None or any(map(contrast.is_of, plan.secondary)) else "exploratory"


def _cautions(sample: Sample, measure: Measure, score: Score, timepoint: str, people: pd.Index) -> str:
    cautions = []
    if partial := sum(
        int((measure.at(one).loc[people, "complete"] == 0).sum()) for one in (sample.baseline, timepoint)
    ):
        cautions.append(f"It counts {counted_as(partial, 'incomplete run')}, as was asked for with 'include'.")
    if not score.across_days and measure.level:
        cautions.append("The task adapts its difficulty, so this score is not like for like.")
    return " ".join(cautions)


def _with_one_primary_measure(contrasts: list[Contrast], sample: Sample, problems: Problems) -> list[Contrast]:
    """A primary outcome that fits two steps, protocols or timepoints would let the better result be chosen."""
    fitting = {f"{one.measure.title} at {one.timepoint}" for one in contrasts if one.role == "primary"}
    if len(fitting) < 2:
        return contrasts
    message = (
        f"The primary outcome fits {'; and '.join(sorted(fitting))}, so none is marked as primary. "
        "Give it a step, protocol or timepoint."
    )
    problems.add("error", sample.plan.path or "contrasts", message)
    return [replace(one, role="secondary") if one.role == "primary" else one for one in contrasts]


def _corrected(contrasts: list[Contrast]) -> list[Contrast]:
    from statsmodels.stats.multitest import multipletests

    family = {one: one.effect.p for one in contrasts if one.role == "secondary" and one.effect}
    holm = dict(zip(family, multipletests(list(family.values()), method="holm")[1], strict=True)) if family else {}
    return [replace(one, p_holm=holm.get(one, np.nan)) for one in contrasts]


def _report(sample: Sample, contrasts: Sequence[Contrast], covariates: pd.DataFrame, problems: Problems) -> None:
    notes = defaultdict(list)
    for one in contrasts:
        if one.note:
            notes[one.measure.task, one.note].append(one)
    for (task, note), own in notes.items():
        which = in_words(dict.fromkeys(one.timepoint for one in own))
        scores = ", ".join(dict.fromkeys(one.score.name for one in own))
        problems.add("warning", task, f"The contrasts of {scores} at {which}: {note}")
    for name, values in covariates.loc[sample.members.index].items():
        if lacking := list(values.index[values.isna()]):
            message = f"The covariate {name} is missing for {groups.named(lacking)}, who are in no contrast."
            problems.add("warning", sample.plan.path or "contrasts", message)
