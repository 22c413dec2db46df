"""A visit's steps as requests, and trying them all before anyone's time is spent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from conditions.tables.disk_calls import scratch_folder
from experiments.session.request import Prepared, Request, check_for_booth, prepare
from experiments.task import AnyTask, load_task
from experiments.visits.schedule import Appointment, opening_left, step_request

Step = tuple[AnyTask, Request]


def try_every_step(study: Study, booth: BoothFile | None) -> list[Prepared]:
    """A mistake in the post-test should be found on the first day. Returns the steps, prepared for nobody."""
    tried = []
    with scratch_folder() as nowhere:
        for name in dict.fromkeys(
            name for arm in study.file.arms.values() for visit in arm.visits for name in visit.steps
        ):
            try:
                tried.append(
                    prepare(
                        load_task(study.step(name).task, study.folder),
                        step_request(study, name, "trial", nowhere),
                    )
                )
                if booth:
                    check_for_booth(tried[-1], booth)
            except NumboothError as error:
                raise NumboothError(f"Step {name}: {error}") from None
    return tried


def notices_of(steps: Sequence[Prepared]) -> list[str]:
    return list(dict.fromkeys(notice for step in steps for notice in step.notices))


def remarks_of(steps: Sequence[Prepared]) -> list[str]:
    return list(dict.fromkeys(remark for step in steps for remark in step.remarks))


def steps_due(study: Study, due: Appointment, out: Path, resume: bool) -> Iterator[Step]:
    entry = due.entry
    for name in due.steps:
        request = replace(
            step_request(study, name, entry.participant, out),
            session=due.session,
            arm=entry.arm,
            timepoint=due.visit.timepoint,
            key_mapping=entry.key_mapping,
            resume=resume and name in due.unfinished,
        )
        yield load_task(study.step(name).task, study.folder), request


def opening_due(study: Study, out: Path, participant: str, resume: bool, simulated: bool = False) -> Iterator[Step]:
    """What comes before the allocation, and so has no arm."""
    steps, unfinished = opening_left(study, out, participant, simulated)
    for name in steps:
        request = replace(step_request(study, name, participant, out), resume=resume and name in unfinished)
        yield load_task(study.step(name).task, study.folder), request
