"""`numbooth power`: how many people the plan's primary contrast needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import api
from analysis.cohort.rules import Rules
from analysis.reading.trials import usable_scorers
from analysis.records.problems import Problems
from analysis.statistics.ancova import FEWEST_PER_ARM, compare_arms
from analysis.statistics.plan import check_control, plan_for
from analysis.statistics.power import Design
from analysis.statistics.sample import Sample
from conditions.errors import NumboothError, counted_as
from conditions.study.analysis_plan import Outcome
from conditions.study.study_file import load_study

FEWEST_IN_A_PILOT = 8
LARGEST_EFFECT = 5


@dataclass(frozen=True)
class Pilot:
    scores: pd.DataFrame  # arm, before and after
    control: str | None
    source: str

    @property
    def within_arms(self) -> pd.DataFrame:
        both = self.scores[["before", "after"]]
        return both - both.groupby(self.scores["arm"]).transform("mean")

    @property
    def correlation(self) -> float:
        return float(self.within_arms.corr().iloc[0, 1])

    @property
    def sd_ratio(self) -> float:
        return float(self.within_arms["after"].std() / self.within_arms["before"].std())

    def correlation_interval(self) -> tuple[float, float]:
        margin = 1.959964 / np.sqrt(max(1, len(self.scores) - self.scores["arm"].nunique() - 2))
        low, high = np.tanh(np.arctanh(self.correlation) + np.array([-margin, margin]))
        return low, high

    def effect(self, arm: str | None) -> tuple[float, str]:
        """Of the named arm, or else the smallest, with a sentence about it."""
        counts = self.scores["arm"].value_counts()
        usable = [name for name in counts.index if counts[name] >= FEWEST_PER_ARM]
        others = [name for name in usable if name != self.control and arm in (None, name)]
        if not self.control or self.control not in usable or not others:
            raise NumboothError(
                f"The pilot gives no effect size, which needs {FEWEST_PER_ARM} people in the control and in another "
                "arm. Give --effect."
            )
        try:
            effects = compare_arms(self.scores, self.scores[[]], self.control)
        except NumboothError as error:
            raise NumboothError(f"The pilot gives no effect size, because {error}. Give --effect.") from None
        name = min(others, key=lambda name: abs(effects[name].hedges_g))
        one = effects[name]
        low, high = (end * one.hedges_g / one.estimate for end in (one.ci_low, one.ci_high))
        return one.hedges_g, (
            f"The effect is the pilot's Hedges' g for {name}, whose 95% interval is about {low:.2f} to {high:.2f}. "
            "A pilot's effect is rough: it is safer to give the smallest effect that matters, with --effect."
        )


def sample_size(
    study_file: Path | None,
    *,
    effect: float | None,
    correlation: float | None,
    pilot_paths: Sequence[Path],
    power: float,
    alpha: float,
    dropout_pct: float,
    covariate_terms: int | None,
) -> list[str]:
    """The lines to print."""
    _check_ranges(effect=effect, correlation=correlation, power=power, alpha=alpha, dropout_pct=dropout_pct)
    design, primary, lines = Design(effect=0, correlation=0, alpha=alpha), None, []
    if study_file:
        study = load_study(study_file)
        written = plan_for(study, study_file, Rules(), usable_scorers(study.folder, Problems())).written
        if len(study.file.arms) < 2:
            raise NumboothError(f"{study_file} has one arm, so there is no contrast to find a sample size for.")
        try:
            check_control(study)
        except NumboothError as error:
            raise NumboothError(f"The analysis plan in {study_file} cannot be followed. {error}") from None
        primary = written.primary
        design = replace(design, arms=len(study.file.arms), covariate_terms=len(written.covariates))
    if covariate_terms is not None:
        design = replace(design, covariate_terms=covariate_terms)
    elif design.covariate_terms:
        lines.append(
            "Each covariate is counted as one term. One with k categories has k − 1, which matters in a small study: "
            "give the total with --covariate-terms."
        )
    if pilot_paths and effect is not None and correlation is not None:
        raise NumboothError("With both --effect and --correlation, --pilot would not be used. Leave one of them out.")
    if pilot_paths:
        pilot = _read_pilot(pilot_paths, study_file, primary)
        lines.append(pilot.source)
        if correlation is None:
            correlation, design = pilot.correlation, replace(design, sd_ratio=pilot.sd_ratio)
            low, high = pilot.correlation_interval()
            lines.append(
                f"The correlation is the pilot's (95% interval {low:.2f} to {high:.2f}), and so is the later SD, "
                f"{pilot.sd_ratio:.2f} times the baseline's."
            )
        if effect is None:
            effect, about = pilot.effect(primary.arm if primary else None)
            lines.append(about)
    if effect is None or correlation is None:
        raise NumboothError(
            "Give --effect, the difference between arms in baseline SDs, and --correlation, that of the baseline with "
            "the later score. Or let --pilot name data from people that supply them."
        )
    design = replace(design, effect=effect, correlation=correlation)
    return [*_answer(design, primary, power, dropout_pct), *lines, *_if_wrong(design, power)]


def _check_ranges(
    *, effect: float | None, correlation: float | None, power: float, alpha: float, dropout_pct: float
) -> None:
    if effect is not None and not 0 < abs(effect) <= LARGEST_EFFECT:
        raise NumboothError(
            f"--effect cannot be {effect:g}. It is in baseline SDs, such as 0.5, and at most {LARGEST_EFFECT}: divide "
            "a difference in the score's own unit by its SD."
        )
    if correlation is not None and not -1 < correlation < 1:
        raise NumboothError(f"--correlation must be between −1 and 1, not {correlation:g}.")
    if not 0 < alpha < 0.5:
        raise NumboothError(f"--alpha must be between 0 and 0.5, such as 0.05, not {alpha:g}.")
    if not 0.5 <= power < 1:
        raise NumboothError(f"--power must be at least 0.5 and under 1, such as 0.8, not {power:g}.")
    if not (dropout_pct == 0 or 1 <= dropout_pct <= 90):
        raise NumboothError(f"--dropout-pct is a percentage from 1 to 90, such as 15, not {dropout_pct:g}.")


def _read_pilot(paths: Sequence[Path], study_file: Path | None, primary: Outcome | None) -> Pilot:
    if not primary:
        raise NumboothError("--pilot needs a study file whose [analysis] names the primary outcome.")
    results = api.load(paths, study=study_file)
    if errors := results._problems.errors:
        raise NumboothError(f"Some of the pilot data cannot be used. {errors[0].file}: {errors[0].message}")
    sample = next((sample for sample in results._samples if not sample.simulated), None)
    if not sample:
        raise NumboothError(
            "These data are simulated. Our model participants' effects and correlations were made up, so no sample "
            "size may rest on them. Use a pilot with people, or give --effect and --correlation."
        )
    return _pilot_of(sample, primary)


def _pilot_of(sample: Sample, primary: Outcome) -> Pilot:
    outcome = primary if sample.study else primary.model_copy(update={"step": None})
    measures = [one for one in sample.measures if one.is_of(outcome) and one.runs["visit_name"].nunique() > 1]
    if len(measures) != 1:
        found = "; ".join(one.title for one in measures) or "none"
        raise NumboothError(f"The pilot needs one kind of {primary.task} run that people did twice. It has: {found}.")
    (measure,) = measures
    times = [name for name in sample.timepoints if len(measure.at(name))]
    first = sample.baseline if sample.baseline in times[:-1] else times[0]
    later = times[times.index(first) + 1 :]
    second = primary.timepoint if primary.timepoint in later else later[0]
    assert second
    values = {"before": measure.values(primary.score, first), "after": measure.values(primary.score, second)}
    scores = pd.concat({"arm": sample.people["arm"].fillna("no arm"), **values}, axis=1, join="inner")
    source = f"The pilot has {len(scores)} people with {primary.score} at {first} and {second}."
    pilot = Pilot(scores, sample.control, source)
    if len(scores) < FEWEST_IN_A_PILOT:
        raise NumboothError(f"{source} It needs {FEWEST_IN_A_PILOT}.")
    if not abs(pilot.correlation) < 1 - 1e-9:
        raise NumboothError(f"{source} They do not vary enough to give a correlation.")
    return pilot


def _answer(design: Design, primary: Outcome | None, power: float, dropout_pct: float) -> list[str]:
    per_arm = design.people_per_arm(power)
    what = "a contrast with the control"
    if primary:
        what = f"the primary contrast ({primary})"
    adjusted = "the baseline"
    if design.covariate_terms:
        adjusted += f" and {counted_as(design.covariate_terms, 'covariate term')}"
    lines = [
        f"{per_arm} people per arm, {per_arm * design.arms} in {design.arms} arms, give {what} a power of "
        f"{design.power(per_arm):.1%}.",
        f"That is for an effect of {abs(design.effect):.2f} baseline SDs, a correlation of {design.correlation:.2f} "
        f"between the baseline and the later score, and a two-sided test at {design.alpha:g}, adjusted for {adjusted}.",
    ]
    if dropout_pct:
        enrolled = math.ceil(round(per_arm / (1 - dropout_pct / 100), 9))
        lines.append(f"If {dropout_pct:g}% drop out, enrol {enrolled} per arm, {enrolled * design.arms} in all.")
    return lines


def _if_wrong(design: Design, power: float) -> list[str]:
    per_arm = design.people_per_arm(power)
    smaller = replace(design, effect=0.75 * design.effect)
    weaker = replace(design, correlation=math.copysign(max(0, abs(design.correlation) - 0.2), design.correlation))
    lines = [f"If the effect is only {abs(smaller.effect):.2f}, the power is {smaller.power(per_arm):.0%}."]
    if design.correlation:
        lines.append(f"If the correlation is only {weaker.correlation:.2f}, it is {weaker.power(per_arm):.0%}.")
    return [" ".join(lines)]
