"""`numbooth study`: one visit's tasks in one window."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.output.progress import track
from analysis.reading.problems import Problems
from analysis.reading.roster import FILE_NAME, read_roster
from analysis.reading.trials import usable_scorers
from analysis.study.plan import check_control, check_plan
from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from conditions.study.ids import valid_id
from conditions.study.study_file import Study
from conditions.tables.disk_calls import scratch_folder
from experiments.booth.simulated.display import virtual_station
from experiments.booth.stage import Stage
from experiments.booth.station import open_station
from experiments.booth.timing.frame_loop import Stopped
from experiments.session.request import Prepared, Request, check_for_booth, id_notes, prepare
from experiments.session.run_command import announce
from experiments.session.runner import perform, tell
from experiments.session.simulation import model_id, simulate_run
from experiments.study.overview import overview_steps, show_overview
from experiments.study.roster import enrol
from experiments.study.schedule import Appointment, next_appointment, step_request
from experiments.task import AnyTask, load_task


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


def _tell_of_the_plan(study: Study) -> None:
    """A mistake in it stops no visit."""
    try:
        check_plan(study, usable_scorers(study.folder, Problems()))
        check_control(study)
    except NumboothError as error:
        tell(f"The study file's analysis plan cannot be followed. {error}")


def _notices(steps: Sequence[Prepared]) -> list[str]:
    return list(dict.fromkeys(notice for step in steps for notice in step.notices))


def remarks_of(steps: Sequence[Prepared]) -> list[str]:
    return list(dict.fromkeys(remark for step in steps for remark in step.remarks))


def _requests(study: Study, due: Appointment, out: Path, resume: bool) -> Iterator[tuple[AnyTask, Request]]:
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


def run_visit(study: Study, participant: str, session: int | None, out: Path, booth: BoothFile, resume: bool) -> bool:
    """True if the visit was completed."""
    participant, steps = valid_id(participant), try_every_step(study, booth)
    due = next_appointment(study, out, participant, session)
    if due:
        for task, request in _requests(study, due, out, resume):
            check_for_booth(prepare(task, request), booth)
    else:
        for note in id_notes(out, participant, session or 1, None):
            tell(note)
    briefing = remarks_of([step for step in steps if not due or step.meta.step in due.steps])
    for remark in briefing:
        tell(remark)
    with open_station(booth, steps[0].run.settings.look) as station:
        # Only now, so that a booth that refuses to start uses up no place in the roster.
        enrol(study, out, participant)
        due = next_appointment(study, out, participant, session)
        assert due
        tell(f"Participant {due.entry.participant}, {due.describe()}.")
        station.warnings += [*due.warnings, *_notices(steps)]
        announce(station)
        overview = overview_steps(due, steps)
        for place, (task, request) in enumerate(_requests(study, due, out, resume)):
            try:
                # Prepared afresh, since an earlier step may have added to this one's history.
                prepared = prepare(task, request)
                station.warnings += [notice for notice in prepared.notices if notice not in _notices(steps)]
                for note in (*prepared.remarks, *prepared.run.notes):
                    if note not in briefing:
                        tell(note)
                if place:
                    Stage(station, prepared.run.text).rest(study.file.rest_s)
                outcome = perform(prepared, station, thank=place == len(due.steps) - 1 and not overview)
            except (Stopped, NumboothError) as error:
                if not place and isinstance(error, NumboothError):
                    raise
                tell(f"{error} The visit ended before {request.step}, and goes on from there next time.".strip())
                return False
            tell(f"{task.name}: {outcome.describe()}")
            if not outcome.complete:
                return False
        enrol(study, out, participant, visits_done=due.session)
        try:
            show_overview(station, due, overview, out)
        except Stopped:
            pass  # The visit is over and saved.
        except NumboothError as error:
            tell(f"The visit is complete, but its results could not be shown. {error}")
            return False
    return True


def rehearse(study: Study, count: int, out: Path) -> int:
    """Take model participants through every visit. Returns the number of runs."""
    steps = try_every_step(study, None)
    _tell_of_the_plan(study)
    for notice in dict.fromkeys([*_notices(steps), *remarks_of(steps)]):
        tell(notice)
    known = {entry.participant for entry in read_roster(out).values()}
    numbers = [int(digits) for one in known if (digits := one[3:]).isdecimal() and model_id(int(digits)) == one]
    if len(numbers) < len(known):
        raise NumboothError(
            f"{out / FILE_NAME} holds real participants, and models would take their places. Use another --out."
        )
    runs, first = 0, max(numbers, default=0) + 1
    for number in track(range(first, first + count), "Simulating"):
        entry = enrol(study, out, model_id(number))
        for _ in study.visits(entry.arm):
            due = next_appointment(study, out, entry.participant, simulated=True)
            assert due
            for task, request in _requests(study, due, out, resume=False):
                simulate_run(task, request, study.file.seed)
                runs += 1
            show_overview(virtual_station(), due, overview_steps(due, steps), out)
        enrol(study, out, entry.participant, visits_done=len(study.visits(entry.arm)))
    return runs
