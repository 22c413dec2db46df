"""Model participants, run through the real task scripts."""

import secrets
from collections.abc import Iterator
from dataclasses import replace

from analysis.reading.progress import track
from analysis.records.saved_runs import runs_of
from analysis.summary import rehearse_scoring
from conditions.errors import NumboothError, TaskMistake
from conditions.seeds import SEED_LIMIT, derive, stream
from conditions.study.lab_code import mistakes_named
from experiments.booth.equipment.station import Station
from experiments.booth.simulated.display import virtual_station
from experiments.session.claims import check_writable
from experiments.session.request import PreparedRun, Request, prepare
from experiments.session.runner import RunOutcome, perform, tell
from experiments.task import AnyTask, Person


def model_id(number: int) -> str:
    """Return the ID of a model participant, such as sim001."""
    return f"sim{number:03d}"


def seat_model(station: Station, prepared: PreparedRun, cohort_seed: int) -> None:
    """Make a model participant answer at a station.

    The same cohort seed and ID give the same model participant in every task and session.
    """
    meta = prepared.meta
    assert station.model and meta.simulated
    earlier_run_count = len(runs_of(prepared.data_folder, meta.participant, meta.task))
    if prepared.unfinished:
        earlier_run_count -= 1  # The run that is being resumed is among those saved.
    person = Person(
        ability=stream(cohort_seed, meta.participant).gauss(0, 1),
        traits=stream(cohort_seed, meta.participant, meta.task),
        noise=stream(meta.seed, "model", len(meta.segments)),
        experience=earlier_run_count,
    )
    with mistakes_named(prepared.task.model):
        station.model.responder = prepared.task.model(person)
        if not callable(station.model.responder):
            raise TaskMistake("The model must return the function that gives its replies.")


def simulate_run(
    task: AnyTask, request: Request, cohort_seed: int, station: Station | None = None, with_results: bool = True
) -> RunOutcome:
    """Carry out one run with a model participant, at a virtual station unless another is given.

    With `with_results`, the result screen is built and the scoring is rehearsed, to find their mistakes. Nobody sees
    them, so a large simulation does that only for its first participant.
    """
    earlier_run_count = len(runs_of(request.out, request.participant, task.name))
    seed = None if request.resume else derive(cohort_seed, request.participant, task.name, earlier_run_count)
    prepared = prepare(task, replace(request, simulated=True, seed=seed))
    check_writable(request.out)
    station = station or virtual_station()
    seat_model(station, prepared, cohort_seed)

    outcome = perform(prepared, station, with_results=with_results)
    if outcome.error:
        raise NumboothError(outcome.error)
    if with_results and outcome.complete and prepared.scorer.step_kind.measures_performance:
        conditions_name = request.conditions.name if request.conditions else None
        settings = prepared.meta.settings | {"conditions_file": conditions_name}
        rehearse_scoring(outcome.files.trials, prepared.scorer, settings)
    return outcome


def simulate(task: AnyTask, request: Request, count: int, sessions: int = 1) -> Iterator[RunOutcome]:
    """Run `count` model participants through some sessions of a task, and yield the outcome of each run.

    The request's seed is the cohort's seed, and its participant is ignored.
    """
    cohort_seed = secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed
    # One run is prepared ahead, so that the operator gets its notices once and not for every run.
    sample = prepare(task, replace(request, participant=model_id(1), simulated=True, seed=cohort_seed))
    for notice in (*sample.notices, *sample.remarks):
        tell(notice)
    for number in track(range(1, count + 1), "Simulating"):
        for session in range(1, sessions + 1):
            run_request = replace(request, participant=model_id(number), session=session)
            yield simulate_run(task, run_request, cohort_seed, with_results=number == 1)
