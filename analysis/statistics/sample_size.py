"""`numbooth power`: how many participants the analysis plan's primary contrast needs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from analysis.cohort.rules import Rules
from analysis.reading.trials import usable_scorers
from analysis.records.problems import Problems
from analysis.statistics.pilot import Pilot, PilotEffect, read_pilot
from analysis.statistics.plan import build_plan, check_control
from analysis.statistics.power import Design
from conditions.errors import NumboothError, counted_as
from conditions.study.analysis_plan import AnalysisPlan, Outcome
from conditions.study.study_file import Study, load_study

LARGEST_EFFECT = 5  # In baseline SDs.
# The power is also given for an effect of this share, and for a correlation that is this much weaker.
SMALLER_EFFECT_SHARE = 0.75
WEAKER_CORRELATION_BY = 0.2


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
    """Work out the sample size, and return the lines to print. The arguments are the options of `numbooth power`."""
    check_ranges(effect=effect, correlation=correlation, power=power, alpha=alpha, dropout_pct=dropout_pct)
    remarks = []

    n_arms = 2
    plan = AnalysisPlan()
    if study_file:
        study = load_study(study_file)
        plan = _checked_plan(study, study_file)
        n_arms = len(study.file.arms)
    if covariate_terms is None:
        covariate_terms = len(plan.covariates)
        if covariate_terms:
            remarks.append(
                "Each covariate is counted as one term. One with k categories has k − 1, which matters in a small "
                "study: give the total with --covariate-terms."
            )

    sd_ratio = 1.0
    if pilot_paths:
        if effect is not None and correlation is not None:
            raise NumboothError(
                "With both --effect and --correlation, --pilot would not be used. Leave one of them out."
            )
        pilot = read_pilot(pilot_paths, study_file, plan.primary)
        remarks.append(pilot.description)
        if correlation is None:
            correlation = pilot.correlation
            sd_ratio = pilot.sd_ratio
            remarks.append(_pilots_correlation_in_words(pilot))
        if effect is None:
            pilots_effect = pilot.effect(plan.primary.arm if plan.primary else None)
            effect = pilots_effect.hedges_g
            remarks.append(_pilots_effect_in_words(pilots_effect))
    if effect is None or correlation is None:
        raise NumboothError(
            "Give --effect, the difference between arms in baseline SDs, and --correlation, that of the baseline with "
            "the later score. Or let --pilot name data from people that supply them."
        )

    design = Design(
        effect=effect,
        correlation=correlation,
        sd_ratio=sd_ratio,
        arms=n_arms,
        covariate_terms=covariate_terms,
        alpha=alpha,
    )
    per_arm = design.people_per_arm(power)
    answer = _answer_in_words(design, per_arm, plan.primary, dropout_pct)
    return [*answer, *remarks, _power_if_too_hopeful(design, per_arm)]


def check_ranges(
    *, effect: float | None, correlation: float | None, power: float, alpha: float, dropout_pct: float
) -> None:
    """Refuse an option of `numbooth power` that is out of its range."""
    if effect is not None and not 0 < abs(effect) <= LARGEST_EFFECT:
        raise NumboothError(
            f"--effect cannot be {effect:g}. It is in SDs, such as 0.5, and at most {LARGEST_EFFECT}: divide "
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


def _checked_plan(study: Study, study_file: Path) -> AnalysisPlan:
    """Return the study's analysis plan, and refuse a study that has no contrast."""
    plan = build_plan(study, study_file, Rules(), usable_scorers(study.folder, Problems()))
    if len(study.file.arms) < 2:
        raise NumboothError(
            f"{study_file} has one arm, so there is no contrast to find a sample size for. Say which test you plan, "
            "with --design paired, groups or correlation."
        )
    try:
        check_control(study)
    except NumboothError as error:
        raise NumboothError(f"The analysis plan in {study_file} cannot be followed. {error}") from None
    return plan.written


def _pilots_correlation_in_words(pilot: Pilot) -> str:
    low, high = pilot.correlation_interval()
    return (
        f"The correlation is the pilot's (95% interval {low:.2f} to {high:.2f}), and so is the later SD, "
        f"{pilot.sd_ratio:.2f} times the baseline's."
    )


def _pilots_effect_in_words(effect: PilotEffect) -> str:
    return (
        f"The effect is the pilot's Hedges' g for {effect.arm}, whose 95% interval is about {effect.ci_low:.2f} to "
        f"{effect.ci_high:.2f}. A pilot's effect is rough: it is safer to give the smallest effect that matters, with "
        "--effect."
    )


def _answer_in_words(design: Design, per_arm: int, primary: Outcome | None, dropout_pct: float) -> list[str]:
    contrast = f"the primary contrast ({primary})" if primary else "a contrast with the control"
    adjusted = "the baseline"
    if design.covariate_terms:
        adjusted += f" and {counted_as(design.covariate_terms, 'covariate term')}"
    lines = [
        f"{per_arm} people per arm, {per_arm * design.arms} in {design.arms} arms, give {contrast} a power of "
        f"{design.power(per_arm):.1%}.",
        f"That is for an effect of {abs(design.effect):.2f} baseline SDs, a correlation of {design.correlation:.2f} "
        f"between the baseline and the later score, and a two-sided test at {design.alpha:g}, adjusted for {adjusted}.",
    ]
    if dropout_pct:
        enrolled = enrolment_for(per_arm, dropout_pct)
        lines.append(f"If {dropout_pct:g}% drop out, enrol {enrolled} per arm, {enrolled * design.arms} in all.")
    return lines


def enrolment_for(count: int, dropout_pct: float) -> int:
    """Return how many must begin for `count` to be left."""
    share_staying = 1 - dropout_pct / 100
    return math.ceil(round(count / share_staying, 9))  # So that 30.000000000000004 is not 31.


def _power_if_too_hopeful(design: Design, per_arm: int) -> str:
    """Say what the power is if the effect is smaller than was assumed, or the correlation weaker."""
    smaller = replace(design, effect=SMALLER_EFFECT_SHARE * design.effect)
    text = f"If the effect is only {abs(smaller.effect):.2f}, the power is {smaller.power(per_arm):.0%}."
    if design.correlation:
        size = max(0, abs(design.correlation) - WEAKER_CORRELATION_BY)
        weaker = replace(design, correlation=math.copysign(size, design.correlation))
        text += f" If the correlation is only {weaker.correlation:.2f}, it is {weaker.power(per_arm):.0%}."
    return text
