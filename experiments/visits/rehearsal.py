"""`numbooth study --simulate`: model participants go through every step of every visit."""

from pathlib import Path

from analysis.reading.progress import track
from analysis.reading.trials import usable_scorers
from analysis.records.data_folder import DataFolder
from analysis.records.files import ROSTER
from analysis.records.problems import Problems
from analysis.statistics.plan import check_control, check_plan
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.booth.simulated.display import virtual_station
from experiments.session.runner import tell
from experiments.session.simulation import model_id, simulate_run
from experiments.visits.overview import overview_steps, show_overview
from experiments.visits.roster import enrol
from experiments.visits.schedule import next_appointment
from experiments.visits.steps import notices_of, opening_due, remarks_of, steps_due, try_every_step


def _tell_of_the_plan(study: Study) -> None:
    """A mistake in it stops no visit."""
    try:
        check_plan(study, usable_scorers(study.folder, Problems()))
        check_control(study)
    except NumboothError as error:
        tell(f"The study file's analysis plan cannot be followed. {error}")


def rehearse(study: Study, count: int, out: Path) -> int:
    """Take model participants through every visit. Returns the number of runs."""
    steps = try_every_step(study, None)
    _tell_of_the_plan(study)
    for notice in dict.fromkeys([*notices_of(steps), *remarks_of(steps)]):
        tell(notice)
    known = {entry.participant for entry in DataFolder(out).roster.values() if not entry.is_anonymous}
    numbers = [int(digits) for one in known if (digits := one[3:]).isdecimal() and model_id(int(digits)) == one]
    if len(numbers) < len(known):
        raise NumboothError(
            f"{out / ROSTER} holds real participants, and models would take their places. Use another --out."
        )
    done, first = list[str | None](), max(numbers, default=0) + 1
    for number in track(range(first, first + count), "Simulating"):
        for task, request in opening_due(study, out, model_id(number), resume=False, simulated=True):
            simulate_run(task, request, study.file.seed, with_results=request.step not in done)
            done.append(request.step)
        entry = enrol(study, out, model_id(number))
        for session, visit in enumerate(study.visits(entry.arm), 1):
            if session == 1 and visit.steps == study.opening():
                continue
            due = next_appointment(study, out, entry.participant, simulated=True)
            assert due
            for task, request in steps_due(study, due, out, resume=False):
                simulate_run(task, request, study.file.seed, with_results=request.step not in done)
                done.append(request.step)
            show_overview(virtual_station(), due, overview_steps(due, steps), out, simulated=True)
        enrol(study, out, entry.participant, visits_done=len(study.visits(entry.arm)))
    return len(done)
