"""`numbooth demo`: a model participant in a real window, then a simulated cohort and its report."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import analysis
from analysis.summary import first_run, score_file
from conditions.config.booth_file import BoothFile
from conditions.config.toml_files import TEMPLATES
from conditions.registry import DEMO_TASKS, SCRIPTS, known_task
from conditions.settings import load_look
from conditions.study.study_file import Arm, Study, StudyFile, Visit, load_study
from experiments.booth.equipment.station import open_station
from experiments.session.kept_results import Result
from experiments.session.request import Request
from experiments.session.simulation import simulate_run
from experiments.task import load_task
from experiments.visits.rehearsal import rehearse

SEED = 3
COHORT = 12


def _cohort(tasks: Sequence[str]) -> StudyFile:
    """One visit with the tasks that were named, or else a small training study."""
    if not tasks:
        return load_study(TEMPLATES / "demo.toml").file
    return StudyFile(
        name="Demo", seed=SEED, arms={"everyone": Arm(visits=(Visit(timepoint="once", steps=tuple(tasks)),))}
    )


def run_demo(out: Path, tasks: Sequence[str] = ()) -> bool:
    tasks = [known_task(name) for name in dict.fromkeys(tasks)]
    folder = next(path for count in itertools.count(1) if not (path := out / f"demo-{count}").exists())
    print("A model participant does a short form of some tasks. All data are SIMULATED. Escape stops.", flush=True)
    with open_station(
        BoothFile(name="demo", windowed=True, allow_unsynced=True), load_look(), with_model=True
    ) as station:
        for name in tasks or DEMO_TASKS:
            request = Request("demo", folder / "window", protocol="demo", overrides={"suggest_next": False})
            outcome = simulate_run(load_task(name), request, SEED, station)
            if not outcome.complete:
                print(outcome.describe())
                return False
            scored = score_file(outcome.files.trials)
            figures = Result(scored.scorer, first_run(scored)).main_figures
            print(f"\n{scored.scorer.title}: {figures}\n  {outcome.files.trials}", flush=True)

    print(f"\nSimulating a study of {COHORT} model participants.", flush=True)
    runs = rehearse(Study(_cohort(tasks), folder), COHORT, folder / "cohort")
    analysis.analyze(folder / "cohort", folder / "results", progress=True)
    print(f"Its {runs} runs are in {folder / 'cohort'}, and their tables in {folder / 'results'}.")
    print(f"Open the report: {(folder / 'results' / 'report.html').resolve()}")
    if not tasks:
        print(f"For the other tasks: numbooth demo {' '.join(name for name in SCRIPTS if name not in DEMO_TASKS)}")
    return True
