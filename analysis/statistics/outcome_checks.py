"""Checking that the study's schedule can give a contrast for each outcome in its analysis plan."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.cohort import timepoints
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.analysis_plan import AnalysisPlan, Outcome
from conditions.study.study_file import Study, Visit


@dataclass(frozen=True, order=True)
class Variant:
    """Names one way in which a study gives a task. Only the runs of one variant are compared with each other."""

    protocol: str
    step_in_any_arm: str  # The step's name, if some visit has two like steps. Otherwise "".


# For one arm and task: the name of the step that gives each variant, by the visit's name and the variant.
Schedule = Mapping[tuple[str, Variant], str]


def schedule_of(study: Study, arm: str, task: str) -> Schedule:
    """Return when the study file has an arm do a task, and in which variants."""
    paired_steps = _paired_steps(study, task)
    schedule = {}
    for visit_name, visit in zip(timepoints.visits_of_arm(study, arm), study.visits(arm), strict=True):
        for step, protocol in _protocols_by_step(study, visit, task).items():
            variant = Variant(protocol, step if step in paired_steps else "")
            schedule[visit_name, variant] = step
    return schedule


def _protocols_by_step(study: Study, visit: Visit, task: str) -> dict[str, str]:
    """Return the protocol of each of a visit's steps that gives this task."""
    return {name: study.step(name).protocol for name in visit.steps if study.step(name).scored_as == task}


def _paired_steps(study: Study, task: str) -> set[str]:
    """Return the steps of a task that share a visit, in any arm, with another step of the same protocol."""
    paired = set()
    for arm in study.file.arms.values():
        for visit in arm.visits:
            protocols = _protocols_by_step(study, visit, task)
            n_steps_with = Counter(protocols.values())
            paired |= {step for step, protocol in protocols.items() if n_steps_with[protocol] > 1}
    return paired


def check_is_known(name: str | None, known: Sequence[str], kind: str) -> None:
    """Refuse a name in the analysis plan that the study does not have. None is a name that was left out."""
    if name is not None and name not in known:
        raise NumboothError(f"The study has no {kind} '{name}'. {did_you_mean(name, known)}")


def check_outcome(study: Study, written: AnalysisPlan, outcome: Outcome) -> None:
    """Refuse an outcome that the schedule gives no contrast for, and a primary outcome that it gives several for."""
    visits = timepoints.visits_of_study(study)
    control = written.control_arm
    check_is_known(outcome.timepoint, visits, "timepoint")
    check_is_known(outcome.arm, list(study.file.arms), "arm")
    if outcome.arm == control:
        raise NumboothError(f"An outcome's arm is compared with the control, so it cannot be {outcome.arm}.")

    schedules = {arm: schedule_of(study, arm, outcome.task) for arm in study.file.arms}
    steps: list[str] = []
    for schedule in schedules.values():
        steps += schedule.values()
    check_is_known(outcome.step, steps, f"{outcome.task} step")

    baseline = written.baseline or visits[0]
    later_visits = [name for name in visits[visits.index(baseline) + 1 :] if outcome.timepoint in (None, name)]
    other_arms = [arm for arm in schedules if arm != control and outcome.arm in (None, arm)]
    possible_contrasts = []
    for visit_name in later_visits:
        for variant in _variants_meant(outcome, schedules):
            arms_with_both = [
                arm
                for arm, schedule in schedules.items()
                if (baseline, variant) in schedule and (visit_name, variant) in schedule
            ]
            # A study without its control arm is passed, since --control can name one later.
            control_has_both = control in arms_with_both or control not in schedules
            if control_has_both and any(arm in arms_with_both for arm in other_arms):
                possible_contrasts.append(f"{variant.step_in_any_arm or variant.protocol} at {visit_name}")

    if other_arms and not possible_contrasts:
        raise NumboothError(
            f"The outcome {outcome} cannot be compared: the control and {outcome.arm or 'another arm'} must both do it "
            f"at the baseline, {baseline}, and {'then' if outcome.timepoint else 'later'}, with one protocol."
        )
    if outcome is written.primary and len(possible_contrasts) > 1:
        raise NumboothError(
            f"The primary outcome fits {in_words(possible_contrasts)}. Give it a timepoint, protocol or step that "
            "picks one."
        )


def _variants_meant(outcome: Outcome, schedules: Mapping[str, Schedule]) -> list[Variant]:
    """Return the variants that fit an outcome's protocol and step."""
    variants = set()
    for schedule in schedules.values():
        for (_, variant), step in schedule.items():
            if outcome.protocol in (None, variant.protocol) and outcome.step in (None, step):
                variants.add(variant)
    return sorted(variants)
