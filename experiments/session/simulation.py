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
from experiments.session.request import Prepared, Request, prepare
from experiments.session.runner import Outcome, perform, tell
from experiments.task import AnyTask, Person


def model_id(number: int) -> str:
    return f"sim{number:03d}"


def seat_model(station: Station, prepared: Prepared, cohort_seed: int) -> None:
    """One cohort seed and ID are the same person in every task and session."""
    meta = prepared.meta
    assert station.model and meta.simulated
    runs = len(runs_of(prepared.out, meta.participant, meta.task))
    person = Person(
        ability=stream(cohort_seed, meta.participant).gauss(0, 1),
        traits=stream(cohort_seed, meta.participant, meta.task),
        noise=stream(meta.seed, "model", len(meta.segments)),
        experience=runs - 1 if prepared.unfinished else runs,
    )
    with mistakes_named(prepared.task.model):
        station.model.responder = prepared.task.model(person)
        if not callable(station.model.responder):
            raise TaskMistake("The model must return the function that gives its replies.")


def simulate_run(
    task: AnyTask, request: Request, cohort_seed: int, station: Station | None = None, with_results: bool = True
) -> Outcome:
    """Nobody sees a simulation's result screens. A lab's own are always built, to find their mistakes."""
    earlier = len(runs_of(request.out, request.participant, task.name))
    seed = None if request.resume else derive(cohort_seed, request.participant, task.name, earlier)
    prepared = prepare(task, replace(request, simulated=True, seed=seed))
    check_writable(request.out)
    station = station or virtual_station()
    seat_model(station, prepared, cohort_seed)
    outcome = perform(prepared, station, with_results=with_results or prepared.code_sha256 is not None)
    if outcome.error:
        raise NumboothError(outcome.error)
    if prepared.code_sha256 and outcome.complete:
        settings = prepared.meta.settings | {"conditions_file": request.conditions and request.conditions.name}
        rehearse_scoring(outcome.files.trials, prepared.scorer, settings)
    return outcome


def simulate(task: AnyTask, request: Request, count: int, sessions: int = 1) -> Iterator[Outcome]:
    """`request.seed` is the cohort's; its participant is ignored."""
    seed = secrets.randbelow(SEED_LIMIT) if request.seed is None else request.seed
    sample = prepare(task, replace(request, participant=model_id(1), simulated=True, seed=seed))
    for notice in (*sample.notices, *sample.remarks):
        tell(notice)
    for number in track(range(1, count + 1), "Simulating"):
        for session in range(1, sessions + 1):
            own = replace(request, participant=model_id(number), session=session)
            yield simulate_run(task, own, seed, with_results=number == 1)
