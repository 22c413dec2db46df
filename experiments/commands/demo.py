"""`numbooth demo`: a model participant in a real window, then a simulated cohort and its report."""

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
from experiments.session.participant_results import Result
from experiments.session.request import Request
from experiments.session.simulation import simulate_run
from experiments.task import load_task
from experiments.visits.rehearsal import rehearse

SEED = 3
COHORT_SIZE = 12


def run_demo(out: Path, tasks: Sequence[str] = ()) -> bool:
    """Show these tasks, or else the usual few, and write a report inside `out`. Return False if it was stopped."""
    tasks = [known_task(name) for name in dict.fromkeys(tasks)]
    folder = _unused_demo_folder(out)
    print("A simulated participant does a short form of some tasks. All data are SIMULATED. Escape stops.", flush=True)
    if not _show_model_participant(tasks or DEMO_TASKS, folder / "window"):
        return False

    print(f"\nSimulating a study of {COHORT_SIZE} participants.", flush=True)
    data_folder = folder / "cohort"
    results_folder = folder / "results"
    run_count = rehearse(Study(_demo_study_file(tasks), folder), COHORT_SIZE, data_folder)
    analysis.analyze(data_folder, results_folder, progress=True)
    print(f"Its {run_count} runs are in {data_folder}, and their tables in {results_folder}.")
    print(f"Open the report: {(results_folder / 'report.html').resolve()}")
    if not tasks:
        other_tasks = [name for name in SCRIPTS if name not in DEMO_TASKS]
        print(f"For the other tasks: numbooth demo {' '.join(other_tasks)}")
    return True


def _unused_demo_folder(out: Path) -> Path:
    number = 1
    while (out / f"demo-{number}").exists():
        number += 1
    return out / f"demo-{number}"


def _show_model_participant(tasks: Sequence[str], data_folder: Path) -> bool:
    """Let a model participant do each task in a real window, and print its scores. Return False if it was stopped."""
    booth = BoothFile(name="demo", windowed=True, allow_unsynced=True)
    with open_station(booth, load_look(), with_model=True) as station:
        for name in tasks:
            request = Request("demo", data_folder, protocol="demo", overrides={"suggest_next": False})
            outcome = simulate_run(load_task(name), request, SEED, station)
            if not outcome.complete:
                print(outcome.describe())
                return False
            scored = score_file(outcome.files.trials)
            figures = Result(scored.scorer, first_run(scored)).main_figures
            print(f"\n{scored.scorer.title}: {figures}\n  {outcome.files.trials}", flush=True)
    return True


def _demo_study_file(tasks: Sequence[str]) -> StudyFile:
    """Return a study of one visit with the tasks that were named, or else a small training study."""
    if not tasks:
        return load_study(TEMPLATES / "demo.toml").file
    visit = Visit(timepoint="once", steps=tuple(tasks))
    return StudyFile(name="Demo", seed=SEED, arms={"everyone": Arm(visits=(visit,))})
