"""`numbooth study --simulate`: model participants go through every step of every visit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analysis.reading.progress import track
from analysis.reading.trials import usable_scorers
from analysis.records.data_folder import DataFolder
from analysis.records.files import ROSTER
from analysis.records.problems import Problems
from analysis.statistics.plan import check_control, check_plan
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from conditions.tables.lab_columns import tidy_name
from experiments.booth.simulated.display import virtual_station
from experiments.session.request import PreparedRun
from experiments.session.runner import tell
from experiments.session.simulation import model_id, simulate_run
from experiments.visits.model_details import model_details
from experiments.visits.overview import overview_steps, show_overview
from experiments.visits.roster import details_of, enrol, save_details
from experiments.visits.schedule import next_appointment
from experiments.visits.steps import DueStep, notices_of, opening_due, remarks_of, steps_due, try_every_step
from experiments.visits.strata import stratum_of


def rehearse(study: Study, count: int, out: Path) -> int:
    """Take `count` model participants through every visit, saving in `out`, and return the number of runs."""
    tried_steps = try_every_step(study, None)
    _warn_of_a_faulty_analysis_plan(study)
    for note in dict.fromkeys([*notices_of(tried_steps), *remarks_of(tried_steps)]):
        tell(note)

    first_number = _last_model_number(out) + 1
    rehearsal = _Rehearsal(study, out, tried_steps)
    for number in track(range(first_number, first_number + count), "Simulating"):
        rehearsal.simulate_participant(number)
    return len(rehearsal.steps_run)


def _warn_of_a_faulty_analysis_plan(study: Study) -> None:
    """Tell the user of a mistake in the analysis plan. It is only a warning, since it stops no visit."""
    try:
        check_plan(study, usable_scorers(study.folder, Problems()))
        check_control(study)
    except NumboothError as error:
        tell(f"The study file's analysis plan cannot be followed. {error}")


def _last_model_number(data_folder: Path) -> int:
    """Return the highest number of a model participant in the roster, or 0. Refuse a roster with real participants."""
    last_number = 0
    for entry in DataFolder(data_folder).roster.values():
        if entry.is_anonymous:
            continue
        digits = entry.participant.removeprefix("sim")
        is_model = digits.isdecimal() and model_id(int(digits)) == entry.participant
        if not is_model:
            raise NumboothError(
                f"{data_folder / ROSTER} holds real participants, and simulated ones would take their places. "
                "Use another --out."
            )
        last_number = max(last_number, int(digits))
    return last_number


@dataclass
class _Rehearsal:
    study: Study
    data_folder: Path
    tried_steps: Sequence[PreparedRun]
    steps_run: list[str | None] = field(default_factory=list)  # The step of each run so far.

    def simulate_participant(self, model_number: int) -> None:
        """Take one model participant through the opening, the allocation and all their visits."""
        participant = model_id(model_number)
        already_given = {tidy_name(heading) for heading in details_of(self.data_folder, participant)}
        details = model_details(self.study, model_number)
        details = {name: value for name, value in details.items() if name not in already_given}
        if details:
            save_details(self.data_folder, participant, details)
        self._simulate(opening_due(self.study, self.data_folder, participant, resume=False, simulated=True))
        stratum = stratum_of(self.study, self.data_folder, participant, typed={})
        entry = enrol(self.study, self.data_folder, participant, stratum=stratum)
        visits = self.study.visits(entry.arm)
        for number, visit in enumerate(visits, 1):
            if number == 1 and visit.steps == self.study.opening():
                continue  # The opening was the whole of the first visit.
            appointment = next_appointment(self.study, self.data_folder, entry.participant, simulated=True)
            assert appointment
            self._simulate(steps_due(self.study, appointment, self.data_folder, resume=False))
            overview = overview_steps(appointment, self.tried_steps)
            show_overview(virtual_station(), appointment, overview, self.data_folder, simulated=True)
        enrol(self.study, self.data_folder, entry.participant, visits_done=len(visits))

    def _simulate(self, steps: Sequence[DueStep]) -> None:
        for step in steps:
            # Nobody sees a model's result screen, so one for each step is enough to show that it works.
            is_first_run_of_step = step.request.step not in self.steps_run
            simulate_run(step.task, step.request, self.study.file.seed, with_results=is_first_run_of_step)
            self.steps_run.append(step.request.step)
