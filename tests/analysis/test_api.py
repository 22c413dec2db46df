"""The `analyze` command, its tables and the Python API."""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.output.writing import table_text
from experiments.booth.screens import Text
from experiments.booth.simulated.display import virtual_station
from tests.helpers import TASKS, SteppingDisplay, only, play, read_csv


def test_every_table_is_written_and_every_column_described(cohort, cohort_results, cli):
    shutil.copytree(cohort_results, "out")
    described = {(row["table"], row["column"]) for row in read_csv("out/dictionary.csv") if row["description"]}
    for path in Path("out").glob("*.csv"):
        header = path.read_text(encoding="utf-8").splitlines()[0].split(",")
        assert set(header) == {column for table, column in described if table == path.stem}, path.name
    for task in TASKS:
        assert list(read_csv(f"out/{task}_summary.csv")[0])[:4] == ["participant", "session", "run", "complete"]
        originals = [row for path in sorted(cohort.rglob(f"*{task}*trials.csv")) for row in read_csv(path)]
        assert [(row["trial"], row["correct"]) for row in read_csv(f"out/{task}_trials.csv")] == [
            (row["trial"], row["correct"]) for row in originals
        ]
    wide = read_csv("out/wide.csv")
    assert [row["ospan_letters_in_place"] for row in wide] == [
        row["letters_in_place"] for row in read_csv("out/ospan_summary.csv")
    ]
    assert {(row["task"], row["method"]) for row in read_csv("out/reliability.csv")} == {
        (task, "alpha" if task == "ospan" else "split_half") for task in set(TASKS) - {"digitspan", "corsi"}
    }
    first = [
        row
        for row in read_csv(only(cohort, "sub-sim001*relational*trials.csv"))
        if (row["phase"], row["category"]) == ("test", "equal")
    ]
    (equal,) = [
        row
        for row in read_csv("out/relational_categories.csv")
        if (row["participant"], row["category"]) == ("sim001", "equal")
    ]
    assert (int(equal["trials"]), float(equal["yes_rate"])) == (
        len(first),
        pytest.approx(np.mean([row["truth"] == "Y" for row in first]), abs=1e-6),
    )

    assert cli("analyze", only(cohort, "sub-sim001*relational*trials.csv"), "--out", "out", "--no-report")[0] == 0
    assert not {"report.html", "reliability.csv", "ospan_trials.csv"} & {path.name for path in Path("out").iterdir()}
    assert Path("out/relational_categories.csv").exists()


def test_results_never_replace_someone_elses_file(cohort, cli):
    Path("wide.csv").write_text("mine", encoding="utf-8")
    status, said = cli("analyze", only(cohort, "sub-sim001*ospan*trials.csv"), "--out", ".", "--no-report")
    assert (status, "not an earlier result" in said, Path("wide.csv").read_text(encoding="utf-8")) == (2, True, "mine")


def test_analysis_and_help_do_not_load_what_they_do_not_need(cohort):
    check = (
        "import sys; from experiments.cli import app; status = app({!r}, standalone_mode=False); "
        "sys.exit(status or {!r} in sys.modules)"
    )
    for arguments, module in (
        (["analyze", str(only(cohort, "sub-sim001*ospan*trials.csv")), "--out", "out"], "psychopy"),
        (["--help"], "numpy"),
    ):
        assert subprocess.run([sys.executable, "-c", check.format(arguments, module)], check=False).returncode == 0


@pytest.mark.parametrize(
    ("task", "shown"),
    [
        (
            "arithmetic",
            ["{mean_rt_ms:.0f} ms", "{size_effect_ms} ms", "{speed_ratio:.1f}× slower", "{addition_mean_rt_ms:.0f} ms"],
        ),
        ("ospan", ["{letters_in_place} of 25", "{sum_accuracy_pct:.0f}%"]),
        ("subitizing", ["{mean_rt_ms:.0f} ms", "{best_streak}", "{level} of 11"]),
        ("relational", ["{mean_rt_ms:.0f} ms", "{layer1_mean_rt_ms:.0f}", "{level} of 8"]),
        ("dots", ["{mean_rt_ms:.0f} ms"]),
        ("symbolic", ["{mean_rt_ms:.0f} ms"]),
        ("numberline", ["{pae_pct:.1f}%", "24"]),
    ],
)
def test_the_result_screen_equals_the_summary(task, shown):
    display = SteppingDisplay()
    path = play(task, station=virtual_station(display)).files.trials
    texts = [one.text for one in display.frames[-2][1] if isinstance(one, Text)]
    summary = analysis.load("data").summary(task).iloc[0]
    assert {one.format(**summary) for one in shown} <= set(texts)
    assert all(any(part in text for text in texts) for part in ("not a diagnosis", "SIMULATED"))
    assert not any(path.name in text for text in texts)


def test_the_public_api_is_frozen():
    assert analysis.__all__ == ["NumboothError", "Results", "analyze", "load"]
    public = {name for name in vars(analysis.Results) if not name.startswith("_")}
    assert public == {
        "tasks",
        "problems",
        "summary",
        "trials",
        "by",
        "wide",
        "groups",
        "reliability",
        "retest",
        "change",
        "contrasts",
        "cells",
        "effects",
        "follow_ups",
        "comparisons",
        "cases",
        "zero_tests",
        "people",
        "long",
        "correlations",
        "consent",
    }


def test_any_table_is_written_so_that_it_reads_back():
    rng, texts = Random(1), ["", "a,b", 'say "x"', "two\nlines", "tab\there", "é", "-3", "C:\\x", " a ", "a;b", None]
    numbers = [0.0, -1e-9, 3.0, 1e12, 0.1234564, 5e-5, np.inf, np.nan]
    for delimiter in ",\t":
        frame = pd.DataFrame(
            {
                "text, quoted": [rng.choice(texts) for _ in range(200)],
                "number": [rng.choice(numbers) for _ in range(200)],
                "count": pd.array([rng.choice([1, -7, None]) for _ in range(200)], "Int64"),
            }
        )
        ours = table_text(frame, delimiter, "n/a")
        theirs = frame.round(6).to_csv(sep=delimiter, na_rep="n/a", index=False)
        read = [pd.read_csv(io.StringIO(text), sep=delimiter) for text in (ours, theirs)]
        pd.testing.assert_frame_equal(*read, check_exact=True)
