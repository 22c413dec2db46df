"""How long each `standard` protocol lasts for a model participant, who reads a page in a second and never rests."""

import statistics
import tempfile

from benchmarks.common import show
from tests.helpers import TASKS, read_csv, simulate

PARTICIPANTS = 20


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for task in TASKS:
            runs = simulate(task, folder, count=PARTICIPANTS)
            minutes = [float(read_csv(files.events)[-1]["onset_s"]) / 60 for files in runs]
            rows.append([task, statistics.median(minutes), min(minutes), max(minutes)])
    show(["task", "minutes: median", "shortest", "longest"], rows)


if __name__ == "__main__":
    main()
