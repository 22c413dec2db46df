"""Refusing a new name for a visit or a step that someone has done, since its runs would be split into two samples."""

from pathlib import Path

from analysis.records.saved_runs import ids_with_a_folder, saved_runs
from conditions.errors import NumboothError
from experiments.visits.design import Design


def refuse_new_names(before: Design, now: Design, data_folder: Path) -> None:
    """Stop an amendment that only gives another name to something that the runs in a data folder were saved under."""
    renamed_visits = _renamed_visits(before, now)
    renamed_steps = _renamed_steps(before, now)
    if not (renamed_visits or renamed_steps):
        return
    runs = []
    for participant in ids_with_a_folder(data_folder):
        runs += [meta for _, meta in saved_runs(data_folder, participant, None)]

    for old, new in renamed_visits:
        if any(meta.timepoint == old for meta in runs):
            raise NumboothError(
                f"The visit {old} is now called {new}, but runs were saved under its old name, and would not be "
                f"compared with later ones. Call it {old} again. To put another visit in its place, take {old} out in "
                f"one amendment, and add {new} in the next."
            )
    for old, new in renamed_steps:
        if any(meta.step == old for meta in runs):
            raise NumboothError(
                f"The step {new} has taken the place of {old}, with the same task and protocol. Runs were saved under "
                f"the old name, and would not be compared with later ones. Call it {old} again: its settings and its "
                "file can be amended under that name."
            )


def _renamed_visits(before: Design, now: Design) -> list[tuple[str, str]]:
    """List the old and the new timepoint, wherever a new one stands in the very place of one that has gone."""
    new_arms = [arm for arm in now.arms if arm not in before.arms]
    renamed = []
    for arm_before, visits_before in before.arms.items():
        timepoints_before = [visit.timepoint for visit in visits_before]
        # An arm that has gone may have been renamed at the same time, so it is compared with every new arm.
        arms_to_compare = [arm_before] if arm_before in now.arms else new_arms
        for arm_now in arms_to_compare:
            timepoints_now = [visit.timepoint for visit in now.arms[arm_now]]
            for old, new in zip(timepoints_before, timepoints_now, strict=False):
                if old not in timepoints_now and new not in timepoints_before:
                    renamed.append((old, new))
    return renamed


def _renamed_steps(before: Design, now: Design) -> list[tuple[str, str]]:
    """List the old and the new name, wherever a step has given way to one with the same task and protocol."""
    # A page has no scores to compare, so it may be renamed.
    lost_steps = {name: step for name, step in before.steps.items() if name not in now.steps and step.task != "page"}
    new_steps = {name: step for name, step in now.steps.items() if name not in before.steps}
    renamed = []
    for old, old_step in lost_steps.items():
        for new, new_step in new_steps.items():
            is_same_kind = old_step.task == new_step.task and old_step.protocol == new_step.protocol
            shared_timepoints = _timepoints_with(old, before) & _timepoints_with(new, now)
            if is_same_kind and shared_timepoints:
                renamed.append((old, new))
    return renamed


def _timepoints_with(step: str, design: Design) -> set[str]:
    timepoints: set[str] = set()
    for visits in design.arms.values():
        timepoints.update(visit.timepoint for visit in visits if step in visit.steps)
    return timepoints
