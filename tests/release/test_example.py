"""The first release's example task works with its code unchanged."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.helpers import PACKAGES, call, copy_project, sets, trials, tries
from tests.release.frozen import RELEASE, SEEDS, assert_same_simulation


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, example = copy_project(tmp_path_factory.mktemp("project")), RELEASE / "example"
    for name in PACKAGES:
        shutil.copytree(example / name, folder / name, dirs_exist_ok=True)
    # The changelog's step: the task's text moves to its own folder, without the heading.
    text = (example / "text.toml").read_text(encoding="utf-8").replace("[comparison]", "")
    (folder / "conditions" / "comparison" / "en.toml").write_text(text, encoding="utf-8")
    registry = folder / "conditions" / "registry.py"
    listed = registry.read_text(encoding="utf-8").replace(
        "SCRIPTS = {", 'SCRIPTS = {"comparison": "number_comparison",'
    )
    registry.write_text(listed, encoding="utf-8")
    return folder


def numbooth(project, *arguments):
    return call(sys.executable, "-m", "experiments", *arguments, env=os.environ | {"PYTHONPATH": str(project)})


@pytest.mark.parametrize("case", [case for case in SEEDS if "comparison" in case["command"]][: tries(1, 2)])
def test_it_gives_the_same_trials_and_scores(project, case, tmp_path):
    numbooth(project, *case["command"].split())
    numbooth(project, "analyze", "data", "--out", "out")
    assert_same_simulation(tmp_path, case)
    assert "Distance effect" in Path("out/report.html").read_text(encoding="utf-8")


def test_it_runs_and_resumes_in_a_real_window(rig, project):
    rig.run("comparison", "--protocol", "demo", *sets(distances=[1, 5], fixation_ms=100), PYTHONPATH=str(project))
    rig.answer("f")
    rig.next_stimulus()
    rig.press("Escape")
    assert rig.finish() == 1
    rig.run("comparison", "--resume", PYTHONPATH=str(project))
    for _ in range(3):
        rig.answer("j")
    rig.turn_page()
    assert rig.finish() == 0
    assert [row["response"] for row in trials()] == list("LRRR")


def test_it_takes_the_booths_button_box(rig, project):
    Path("booth.toml").write_text('left_key = "1"\nright_key = "2"\n', encoding="utf-8")
    rig.run("comparison", "--protocol", "demo", *sets(distances=[1], show_results=False), PYTHONPATH=str(project))
    rig.answer("2")
    rig.answer("1")
    assert rig.finish() == 0
    assert [row["response"] for row in trials()] == list("RL")
