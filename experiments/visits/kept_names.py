"""Refusing a new name for a visit or a step that someone has done. Its runs would be in two samples."""

from collections.abc import Iterator
from pathlib import Path

from analysis.records.saved_runs import ids_with_a_folder, saved_runs
from conditions.errors import NumboothError
from experiments.visits.design import Design


def refuse_new_names(before: Design, now: Design, out: Path) -> None:
    """Stop an amendment that only gives another name to something that the runs in a data folder were saved under."""
    visits, steps = list(_renamed_visits(before, now)), list(_renamed_steps(before, now))
    if not (visits or steps):
        return
    metas = [meta for participant in ids_with_a_folder(out) for _, meta in saved_runs(out, participant, None)]
    for old, new in visits:
        if any(meta.timepoint == old for meta in metas):
            raise NumboothError(
                f"The visit {old} is now called {new}, but runs were saved under its old name, and would not be "
                f"compared with later ones. Call it {old} again. To put another visit in its place, take {old} out in "
                f"one amendment, and add {new} in the next."
            )
    for old, new in steps:
        if any(meta.step == old for meta in metas):
            raise NumboothError(
                f"The step {new} has taken the place of {old}, with the same task and protocol. Runs were saved under "
                f"the old name, and would not be compared with later ones. Call it {old} again: its settings and its "
                "file can be amended under that name."
            )


def _renamed_visits(before: Design, now: Design) -> Iterator[tuple[str, str]]:
    for arm in before.arms:
        # An arm that was renamed at the same time is compared with every new arm.
        arms_now = [arm] if arm in now.arms else [one for one in now.arms if one not in before.arms]
        names_before = [visit.timepoint for visit in before.arms[arm]]
        for names_now in ([visit.timepoint for visit in now.arms[one]] for one in arms_now):
            for old, new in zip(names_before, names_now, strict=False):
                if old not in names_now and new not in names_before:
                    yield old, new


def _renamed_steps(before: Design, now: Design) -> Iterator[tuple[str, str]]:
    for old in (name for name in before.steps if name not in now.steps):
        for new in (name for name in now.steps if name not in before.steps):
            was, step = before.steps[old], now.steps[new]
            is_same_kind = (was.task, was.protocol) == (step.task, step.protocol) and was.task != "page"
            if is_same_kind and _timepoints_with(old, before) & _timepoints_with(new, now):
                yield old, new


def _timepoints_with(step: str, design: Design) -> set[str]:
    return {visit.timepoint for visits in design.arms.values() for visit in visits if step in visit.steps}
