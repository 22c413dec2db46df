"""`numbooth demo`: a model participant in a real window, then a simulated cohort and its report."""

import itertools
from pathlib import Path

import analysis
from analysis.report.charts import heading
from analysis.report.formatting import number
from analysis.summary import first_run, score_file
from conditions.config.booth_file import BoothFile
from conditions.config.toml_files import TEMPLATES
from conditions.registry import SCRIPTS
from conditions.settings import load_look
from conditions.study.study_file import Study, load_study
from experiments.booth.station import open_station
from experiments.session.request import Request
from experiments.session.simulation import simulate_run
from experiments.study.visits import rehearse
from experiments.task import load_task

SEED = 3
COHORT = 12


def run_demo(out: Path) -> bool:
    folder = next(path for count in itertools.count(1) if not (path := out / f"demo-{count}").exists())
    print("A model participant does a short form of each task. All data are SIMULATED. Escape stops.", flush=True)
    with open_station(
        BoothFile(name="demo", windowed=True, allow_unsynced=True), load_look(), with_model=True
    ) as station:
        for name in SCRIPTS:
            outcome = simulate_run(load_task(name), Request("demo", folder / "window", protocol="demo"), SEED, station)
            if not outcome.complete:
                print(outcome.describe())
                return False
            scored = score_file(outcome.files.trials)
            run = first_run(scored)
            shown = [
                one
                for one in scored.scorer.scores
                if (one.main or (one.label and one.kind is str)) and run[one.name] is not None
            ]
            figures = ", ".join(f"{heading(one)} {number(run[one.name], one.name)}" for one in shown)
            print(f"\n{scored.scorer.title}: {figures}\n  {outcome.files.trials}", flush=True)

    print(f"\nSimulating a training study of {COHORT} model participants.", flush=True)
    runs = rehearse(Study(load_study(TEMPLATES / "demo.toml").file, folder), COHORT, folder / "cohort")
    analysis.analyze(folder / "cohort", folder / "results", progress=True)
    print(f"Its {runs} runs are in {folder / 'cohort'}, and their tables in {folder / 'results'}.")
    print(f"Open the report: {(folder / 'results' / 'report.html').resolve()}")
    return True
