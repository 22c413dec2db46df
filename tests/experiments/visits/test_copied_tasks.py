"""`new-task --from`: a copy of each of our tasks does what the original does."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import analysis
from conditions.registry import SCRIPTS
from conditions.seeds import stream
from conditions.settings import protocol_names
from experiments.booth.simulated.display import virtual_station
from tests.helpers import ROOT, call, edit, events, meta, play, stop_after, trials, tries

OF_THE_RUN = ["task", "run_id", "started_at", "file"]


@pytest.fixture(autouse=True)
def study_folder(cli):
    assert cli("init", ".")[0] == 0


def without_names(rows):
    return [{name: cell for name, cell in row.items() if name not in OF_THE_RUN} for row in rows]


@pytest.mark.parametrize("task", SCRIPTS)
def test_a_copy_runs_resumes_simulates_and_scores_as_the_original(task, cli, monkeypatch):
    assert cli("new-task", "mine", "--from", task)[0] == 0
    assert protocol_names("mine", Path()) == protocol_names(task, Path())
    # A model participant's traits depend on the task's name, and here they must not.
    same_traits = lambda seed, *labels: stream(seed, *(task if label == "mine" else label for label in labels))  # noqa: E731
    monkeypatch.setattr("experiments.session.simulation.stream", same_traits)
    for protocol in tries(["standard"], protocol_names(task, Path())):
        for name in (task, "mine"):
            run = {"out": f"{protocol}/{name}", "study_folder": Path()}
            assert not play(
                name, protocol=protocol, station=stop_after(virtual_station(), 1, run["out"]), **run
            ).complete
            assert play(name, resume=True, station=virtual_station(), **run).describe().startswith("Complete")
        original, copy = f"{protocol}/{task}", f"{protocol}/mine"
        assert without_names(trials(copy)) == without_names(trials(original))
        sent = [
            [(one["onset_s"], one["trigger"]) for one in events(folder) if one["event"] != "task_start"]
            for folder in (original, copy)
        ]
        assert sent[0] == sent[1]
        results = analysis.load(protocol)
        assert results.problems.query("severity != 'note'").empty
        summaries = [results.summary(name).drop(columns=OF_THE_RUN, errors="ignore") for name in (task, "mine")]
        pd.testing.assert_frame_equal(*summaries)
    assert cli("simulate", "mine", "--participants", 2, "--protocol", "demo", "--language", "de") == (0, "")
    assert cli("analyze", "data", "--out", "out", *tries(["--no-report"], []))[0] == 0


def test_every_copy_is_clean_code_that_points_to_its_own_files(cli):
    for task in SCRIPTS:
        assert cli("new-task", f"my{task}", "--from", task)[0] == 0
    call(sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F", "tasks")
    assert "drawn in `design.py`, and scored in `scoring.py`" in Path("tasks/mydots/procedure.py").read_text("utf-8")


def test_a_copy_has_the_study_folders_settings_and_text_and_takes_a_conditions_file(cli):
    edit("conditions/symbolic/settings.toml", "fixation_ms = 500", "fixation_ms = 321")
    Path("conditions/language/fr.toml").write_text('[symbolic]\ntitle = "Lequel ?"\n', encoding="utf-8")
    assert cli("new-task", "mine", "--from", "symbolic")[0] == 0
    assert "fixation_ms = 321" in Path("tasks/mine/settings.toml").read_text(encoding="utf-8")
    assert "# the cross before each trial" in Path("tasks/mine/settings.toml").read_text(encoding="utf-8")
    assert Path("tasks/mine/fr.toml").read_text(encoding="utf-8").strip() == 'title = "Lequel ?"'
    assert play("mine", study_folder=Path(), conditions=ROOT / "conditions/symbolic/fingers/pairs.csv").complete
    assert (meta()["settings"]["fixation_ms"], len(meta()["segments"][0]["pictures"])) == (321, 10)


def test_a_mistake_in_a_copy_is_named_with_its_file_and_line(cli):
    cli("new-task", "mine", "--from", "digitspan")
    edit("tasks/mine/span_procedure.py", "booth.record(", "booth.recrod(")
    lines = Path("tasks/mine/span_procedure.py").read_text(encoding="utf-8").splitlines()
    number = next(at for at, line in enumerate(lines, 1) if "recrod" in line)
    status, said = cli("simulate", "mine", "--participants", 1)
    assert (status, f"span_procedure.py, line {number}: AttributeError" in said) == (2, True)


def test_what_cannot_be_copied_is_refused_and_leaves_nothing(cli):
    assert cli("new-task", "mine", "--from", "arithmetik") == (
        2,
        "There is no task 'arithmetik'. Did you mean 'arithmetic'?\n",
    )
    assert not Path("tasks/mine").exists()
    cli("new-task", "mine")
    status, said = cli("new-task", "second", "--from", "mine")
    assert (status, "Copy its folder" in said) == (2, True)


def test_a_handout_tells_a_copy_from_its_original(cli):
    assert cli("new-task", "words", "--from", "symbolic")[0] == 0
    for task in ("symbolic", "words"):
        assert cli("simulate", task, "--participants", 1, "--protocol", "battery", "--out", task)[0] == 0
    assert cli("handout", "symbolic", "words", "--participant", "sim001", "--out", "page.html")[0] == 0
    original, copy = re.findall("<h2>(.*)</h2>", Path("page.html").read_text(encoding="utf-8"))
    assert copy == f"{original} (words)"
