"""A study folder that the first release made goes on where it stopped."""

import shutil
import time
from pathlib import Path

import pytest

import analysis
from tests.experiments.form_scripts.lab import visit
from tests.helpers import meta, read_csv
from tests.release.frozen import RELEASE


@pytest.fixture
def folder():
    return shutil.copytree(RELEASE / "study", Path(), dirs_exist_ok=True)


def test_the_half_finished_visit_goes_on(folder, rig):
    before = {path: path.read_bytes() for path in Path("data").rglob("*.csv")}
    rig.refresh = None
    rig.start("study", "study.toml", "--participant", "007", "--allow-unsynced")
    deadline = time.perf_counter() + 120
    while rig.process.poll() is None and time.perf_counter() < deadline:
        rig.press("space", "t", "Return")
        time.sleep(0.1)
    assert rig.finish() == 0, rig.console
    assert "visit 1 of 12 (pre)" in rig.console
    assert {path: path.read_bytes()[: len(data)] for path, data in before.items()} == before
    assert set(Path("data").rglob("*.csv")) == set(before)
    assert [segment["segment"] for segment in meta("data", "ospan_run-1")["segments"]] == [1, 2]
    (then,) = read_csv(RELEASE / "study" / "data" / "roster.tsv", "\t")
    assert read_csv("data/roster.tsv", "\t") == [then | {"visits_done": "1"}]
    results = analysis.load("data")
    assert [results.summary(task)["complete"].tolist() for task in results.tasks] == [[1], [1], [1]]
    assert results.problems.query("severity != 'note'").empty


def test_the_whole_study_can_be_rehearsed_in_both_languages(folder, cli):
    study = Path("study.toml").read_text(encoding="utf-8").replace("repeat = 10", "repeat = 1")
    for language in ("en", "de"):
        Path("study.toml").write_text(study.replace('"en"', f'"{language}"'), encoding="utf-8")
        assert cli("study", "study.toml", "--simulate", 1, "--out", language) == (0, "")
        assert meta(language, "ses-2_task-relational_run-1")["language"] == language


def test_a_study_that_version_2_holds_to_its_design_goes_on_unchanged(cli, monkeypatch):
    shutil.copytree(RELEASE.with_name("release-2") / "study", Path(), dirs_exist_ok=True)
    assert visit(monkeypatch, "p1")[1].caption == "p1, visit 2 (post)"
    summary = analysis.load("data").summary("feelings")
    assert summary[["participant", "arm", "unease", "run_counts"]].to_numpy().tolist() == [
        ["p1", "control", 4.5, 1],
        ["p1", "control", 4.5, 1],
        ["p2", "control", 4.5, 1],
        ["p3", "active", 4.5, 0],
    ]
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert [row["participant_id"] for row in read_csv("bids/participants.tsv", "\t")] == ["sub-p1"]
