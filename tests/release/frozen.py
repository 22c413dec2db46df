"""Comparing today's output with what the first release wrote."""

import hashlib
import json
import shutil

import pandas as pd

from tests.helpers import ROOT, read_csv

FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
RELEASE = ROOT / "tests" / "fixtures" / "release-1"
SEEDS = json.loads((RELEASE / "seeds.json").read_bytes())


def with_the_releases_text():
    """The relational rows quote their questions, whose wording is not part of the format."""
    shutil.copytree(RELEASE / "study" / "conditions" / "language", "conditions/language", dirs_exist_ok=True)


def assert_same_cells(paths, frozen):
    """Only the release's columns count. Presses that count for nothing, and a task's start, had no rows then."""
    rows = [row for path in paths for row in read_csv(path) if row.get("event") not in ("uncounted", "task_start")]
    cells = [[row[name] for name in frozen["columns"].split()] for row in rows]
    assert hashlib.sha256(json.dumps(cells).encode()).hexdigest() == frozen["sha256"], paths[0].name


def assert_same_simulation(folder, case):
    """`folder` holds the case's runs in data, and their scores in out."""
    for kind, pattern in (
        ("trials", "data/*/*_trials.csv"),
        ("events", "data/*/*_events.csv"),
        ("summary", "out/*_summary.csv"),
    ):
        assert_same_cells(sorted(folder.glob(pattern)), case[kind])


def assert_every_cell_is_read(folder, results, task, saved_as=None):
    stored = [row for path in sorted(folder.rglob(f"*{saved_as or task}*_trials.csv")) for row in read_csv(path)]
    for cells, read in zip(stored, results.trials(task).to_dict("records"), strict=True):
        for name, cell in cells.items():
            if not cell:
                assert pd.isna(read[name]), name
            else:
                assert read[name] == (cell if isinstance(read[name], str) else float(cell)), name
