"""The full analysis of the training template with 200 participants, beside scoring alone. About two minutes."""

import os
import tempfile
from pathlib import Path

from benchmarks.batch import measured
from benchmarks.common import show
from conditions.study.study_file import load_study
from experiments.scaffolding.new_study import make_study_folder
from experiments.visits.rehearsal import rehearse
from tests.helpers import read_csv, write_csv

PARTICIPANTS = 200
SIMULATED = 20  # The rest are copies under other IDs.


def multiply(data: Path) -> None:
    roster = read_csv(data / "roster.tsv", "\t")
    for number in range(SIMULATED, PARTICIPANTS):
        original, name = roster[number % SIMULATED], f"sim{number + 1:03d}"
        old = original["participant_id"].removeprefix("sub-")
        (data / f"sub-{name}").mkdir()
        for path in (data / f"sub-{old}").glob("*_trials.csv"):
            run_id = read_csv(path)[0]["run_id"]
            for file in path.parent.glob(path.name.replace("trials.csv", "*")):
                text = file.read_text(encoding="utf-8").replace(old, name).replace(run_id, f"{run_id}{number}")
                (data / f"sub-{name}" / file.name.replace(old, name)).write_text(text, encoding="utf-8")
        roster.append(original | {"participant_id": f"sub-{name}"})
    write_csv(data / "roster.tsv", roster, "\t")
    os.sync()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study_folder = Path(scratch)
        make_study_folder(study_folder)
        rehearse(load_study(study_folder / "study.toml"), SIMULATED, study_folder / "data")
        multiply(study_folder / "data")
        command = ("-m", "experiments", "analyze", study_folder / "data", "--out", study_folder / "results")
        (scoring_s, _), (report_s, peak_mb) = measured(*command, "--no-report"), measured(*command)
        people = read_csv(study_folder / "results" / "people.csv")
        runs = sum(len(read_csv(path)) for path in (study_folder / "results").glob("*_summary.csv"))
    header = ["participants", "runs", "with the report (s)", "without (s)", "ratio", "peak (MB)"]
    show(header, [[len(people), runs, report_s, scoring_s, report_s / scoring_s, round(peak_mb)]])


if __name__ == "__main__":
    main()
