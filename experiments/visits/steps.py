"""Turning a study's steps into requests for runs, and trying them all before anyone's time is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.config.booth_file import BoothFile
from conditions.config.toml_files import path_from
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from conditions.tables.disk_calls import scratch_folder
from experiments.session.request import PreparedRun, Request, check_for_booth, prepare
from experiments.task import AnyTask, load_task
from experiments.visits.schedule import Appointment, opening_left


@dataclass(frozen=True)
class DueStep:
    """Holds a step that a participant is about to do: its task, and the request for its run."""

    task: AnyTask
    request: Request


def step_names(study: Study) -> list[str]:
    """List the steps that any visit of any arm has, each once, in the order in which they first appear."""
    names: list[str] = []
    for arm in study.file.arms.values():
        for visit in arm.visits:
            names += visit.steps
    return list(dict.fromkeys(names))


def step_request(study: Study, name: str, participant: str, data_folder: Path) -> Request:
    """Return the request for a run of a step, with all that the study file says of it, but no arm or visit."""
    step = study.step(name)
    overrides = {"show_results": study.file.show_results} if step.kind.has_result_screen else {}
    overrides.update(step.settings)
    return Request(
        participant,
        data_folder,
        protocol=step.protocol,
        overrides=overrides,
        conditions=path_from(step.conditions, study.folder) if step.conditions else None,
        language=study.file.language,
        study_folder=study.folder,
        step=name,
    )


def try_every_step(study: Study, booth: BoothFile | None) -> list[PreparedRun]:
    """Prepare every step of the study for nobody, so that a mistake in the post-test is found on the first day.

    With a booth, also check that it can run each step.
    """
    tried_steps = []
    with scratch_folder() as nowhere:
        for name in step_names(study):
            try:
                task = load_task(study.step(name).task, study.folder)
                prepared = prepare(task, step_request(study, name, "trial", nowhere))
                if booth:
                    check_for_booth(prepared, booth)
            except NumboothError as error:
                raise NumboothError(f"Step {name}: {error}") from None
            tried_steps.append(prepared)
    return tried_steps


def notices_of(steps: Sequence[PreparedRun]) -> list[str]:
    """List the steps' notices, each once."""
    notices: list[str] = []
    for step in steps:
        notices += step.notices
    return list(dict.fromkeys(notices))


def remarks_of(steps: Sequence[PreparedRun]) -> list[str]:
    """List the steps' remarks, each once."""
    remarks: list[str] = []
    for step in steps:
        remarks += step.remarks
    return list(dict.fromkeys(remarks))


def steps_due(study: Study, appointment: Appointment, data_folder: Path, resume: bool) -> list[DueStep]:
    """List the steps that are left of a visit. With `resume`, an unfinished step goes on where it stopped."""
    entry = appointment.entry
    steps = []
    for name in appointment.steps:
        request = replace(
            step_request(study, name, entry.participant, data_folder),
            session=appointment.session,
            arm=entry.arm,
            timepoint=appointment.visit.timepoint,
            key_mapping=entry.key_mapping,
            resume=resume and name in appointment.unfinished,
        )
        steps.append(DueStep(load_task(study.step(name).task, study.folder), request))
    return steps


def opening_due(
    study: Study, data_folder: Path, participant: str, resume: bool, simulated: bool = False
) -> list[DueStep]:
    """List the steps that are left of the opening. They come before the allocation, and so have no arm."""
    opening = opening_left(study, data_folder, participant, simulated)
    steps = []
    for name in opening.steps:
        request = step_request(study, name, participant, data_folder)
        request = replace(request, resume=resume and name in opening.unfinished)
        steps.append(DueStep(load_task(study.step(name).task, study.folder), request))
    return steps
