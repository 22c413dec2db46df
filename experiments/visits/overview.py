"""The screen that ends a visit with its results side by side."""

from collections.abc import Sequence
from pathlib import Path

from analysis.records.problems import Problems
from analysis.records.saved_runs import saved_runs
from conditions.errors import NumboothError
from experiments.booth.card import side_by_side
from experiments.booth.equipment.station import Station
from experiments.booth.playing.stage import Stage
from experiments.session.kept_results import plain_card, results_by_step
from experiments.session.request import Prepared
from experiments.visits.schedule import Appointment

COLUMNS = 4


def overview_steps(due: Appointment, steps: Sequence[Prepared]) -> list[Prepared]:
    """Those of this visit, if it ends on an overview. Children are shown no scores."""
    by_name = {step.meta.step: step for step in steps}
    of_the_visit = [by_name[name] for name in due.visit.steps] if due.visit.overview else []
    shown = [step for step in of_the_visit if step.scorer.step_kind.measures_performance and step.scorer.has_results]
    return [] if any(step.run.settings.is_for_children for step in shown) else shown


def show_overview(station: Station, due: Appointment, steps: Sequence[Prepared], out: Path, *, simulated: bool) -> None:
    """From the files, since some steps may have been done before a break."""
    if not steps:
        return
    runs = saved_runs(out, due.entry.participant, None, simulated)
    of_this_visit = [files for files, meta in runs if meta.session == due.session and meta.status == "complete"]
    problems = Problems()
    results = results_by_step(of_this_visit, steps[0].study_folder, problems)
    if any(step.meta.step not in results for step in steps):
        raise NumboothError(" ".join(problem.message for problem in problems.errors))
    cards = [plain_card(step.task, step.run.text, results[step.meta.step].score) for step in steps]
    text = steps[0].run.text
    for start in range(0, len(cards), COLUMNS):
        elements = side_by_side(text("overview_title"), cards[start : start + COLUMNS], text("overview_note"))
        Stage(station, text).wait_on("results", elements)
