"""What formats 3 and 4 stored of every task, and of a study with forms and corrections, opens, scores and goes on."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import analysis
from experiments.session.spoken_review import find_spoken_answers
from tests.helpers import TASKS, play, read_csv
from tests.release.frozen import FORMAT_1, assert_every_cell_is_read

FROZEN = FORMAT_1.with_name("format-3-all")


@pytest.mark.parametrize("task", [task for task in TASKS if task != "production"])
def test_its_cells_and_scores_are_kept_and_its_stopped_run_goes_on(task):
    Path("runs/sub-frozen").mkdir(parents=True)
    for path in FROZEN.glob(f"runs/sub-frozen/*_task-{task}_*"):
        shutil.copy(path, "runs/sub-frozen")
    results = analysis.load("runs")
    assert results.problems.query("severity != 'note'").empty
    assert_every_cell_is_read(Path("runs"), results, task)
    then = pd.read_csv(FROZEN / "results" / f"{task}_summary.csv").query("participant == 'frozen'")
    numbers = then.select_dtypes("number")
    now = results.summary(task)[list(numbers)].astype(float)
    pd.testing.assert_frame_equal(now, numbers, check_dtype=False, rtol=0, atol=2e-6)

    (stopped,) = Path("runs").rglob("*_ses-2_*_trials.csv")
    before = stopped.read_bytes()
    assert play(task, participant="frozen", session=2, out="runs", resume=True).complete
    assert stopped.read_bytes().startswith(before)
    assert analysis.load("runs").summary(task)["complete"].tolist() == [1, 1]


def test_a_stored_n_back_run_is_training_history():
    """Its blocks were at n = 1 and 2, with one error each, so the next is at 3."""
    shutil.copytree(FROZEN / "runs" / "sub-trained", "data/sub-trained")
    next_day = play("nback", participant="trained", session=2, protocol="dual", overrides={"blocks": 1})
    assert {row["n"] for row in read_csv(next_day.files.trials)} == {"3"}


def test_the_study_keeps_its_forms_and_corrections_and_takes_the_next_person(cli):
    shutil.copytree(FROZEN / "study", ".", dirs_exist_ok=True)
    results = analysis.load("data")
    assert results.problems.query("severity != 'note'").empty
    assert_every_cell_is_read(Path("data"), analysis.load("data", free_text=True), "everyday_numbers", "questionnaire")
    assert results.consent()["participant"].tolist() == ["sim002", "sim010"]
    assert results.summary("arithmetic")[["participant", "excluded"]].to_numpy().tolist() == [
        ["sim002", 1],
        ["sim010", 0],
    ]
    assert cli("study", "study.toml", "--simulate", 1, "--out", "data")[0] == cli("status", "study.toml")[0] == 0
    assert "4 allocated, 3 finished" in cli.stdout


def test_format_4s_spoken_answers_keep_their_review_and_their_stopped_run_goes_on():
    """The review left one answer of five wrong, spoilt one time, and put the other three at 700, 800 and 1200 ms."""
    shutil.copytree(FORMAT_1.with_name("format-4"), "data")
    results = analysis.load("data")
    assert results.problems.query("severity != 'note'").empty
    reviewed, _, typed = results.summary("production").to_dict("records")
    assert (reviewed["accuracy_pct"], reviewed["mean_rt_ms"]) == (pytest.approx(400 / 6), 900)
    assert (reviewed["timeouts"], typed["n_trials"], typed["remembered_pct"] > 0) == (1, 6, True)

    assert play("production", participant="frozen", session=2, resume=True).complete
    left = [answer for answer in find_spoken_answers([Path("data")], None, None).answers if not answer.is_entered]
    assert [answer.recording.name.endswith("_segment-2.wav") for answer in left] == [False] * 2 + [True] * 4
