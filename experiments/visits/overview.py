"""The screen that ends a visit with its results side by side."""

from collections.abc import Sequence
from pathlib import Path

from analysis.records.problems import Problems
from analysis.records.saved_runs import saved_runs
from conditions.errors import NumboothError
from experiments.booth.card import side_by_side
from experiments.booth.equipment.station import Station
from experiments.booth.playing.stage import Stage
from experiments.session.participant_results import plain_card, results_by_step
from experiments.session.request import PreparedRun
from experiments.visits.schedule import Appointment

CARDS_PER_SCREEN = 4


def overview_steps(appointment: Appointment, all_steps: Sequence[PreparedRun]) -> list[PreparedRun]:
    """List the steps whose results a visit's overview shows. The list is empty if the visit has no overview."""
    if not appointment.visit.overview:
        return []
    step_by_name = {step.meta.step: step for step in all_steps}
    steps = [step_by_name[name] for name in appointment.visit.steps]
    scored_steps = [step for step in steps if step.scorer.step_kind.measures_performance and step.scorer.has_results]
    if any(step.run.settings.is_for_children for step in scored_steps):
        return []  # Children are shown no scores.
    return scored_steps


def show_overview(
    station: Station, appointment: Appointment, steps: Sequence[PreparedRun], data_folder: Path, *, simulated: bool
) -> None:
    """Show the participant their results in `steps`, if there are any.

    The results are read from the files, since some steps may have been done before a break.
    """
    if not steps:
        return
    runs = saved_runs(data_folder, appointment.entry.participant, None, simulated)
    complete_runs = [files for files, meta in runs if meta.session == appointment.session and meta.status == "complete"]
    problems = Problems()
    result_by_step = results_by_step(complete_runs, steps[0].study_folder, problems)
    if any(step.meta.step not in result_by_step for step in steps):
        raise NumboothError(" ".join(problem.message for problem in problems.errors))

    cards = [plain_card(step.task, step.run.text, result_by_step[step.meta.step].score) for step in steps]
    text = steps[0].run.text
    for start in range(0, len(cards), CARDS_PER_SCREEN):
        cards_on_screen = cards[start : start + CARDS_PER_SCREEN]
        elements = side_by_side(text("overview_title"), cards_on_screen, text("overview_note"))
        Stage(station, text).show_until_continue("results", elements)
