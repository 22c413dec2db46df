"""The product as it is installed."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from conditions.config.code_identity import checksum_of
from tests.helpers import ROOT, call, commit_all, copy_project, edit, meta, only, read_csv, trials


def test_the_demo(rig):
    rig.start("demo")
    assert rig.process.wait(240) == 0, rig.console
    assert "ERROR" not in rig.console
    test = [row for row in trials("demo-output/demo-1/window", "arithmetic_run-1") if row["phase"] == "test"]
    times = [float(row["rt_ms"]) for row in test if row["correct"] == "1"]
    assert (
        f"Accuracy (%) {100 * len(times) / len(test):.1f}, Mean time (ms) {sum(times) / len(times):.0f}," in rig.console
    )
    assert len(list(Path("demo-output/demo-1/window").rglob("*_trials.csv"))) == 5
    assert "For the other tasks: numbooth demo relational symbolic" in rig.console
    assert str(only("demo-output", "report.html").resolve()) in rig.console


def test_the_demo_shows_the_tasks_that_are_named(rig, cli):
    assert cli("demo", "dost") == (2, "There is no task 'dost'. Did you mean 'dots'?\n")
    rig.start("demo", "symbolic")
    assert rig.process.wait(240) == 0, rig.console
    assert {row["task"] for row in trials("demo-output/demo-1/window")} == {"symbolic"}
    assert len(read_csv("demo-output/demo-1/results/symbolic_summary.csv")) == 12


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(rig, tmp_path, source):
    """The new environment borrows this one's libraries, but not its Numbooth."""
    project, environment = copy_project(tmp_path / "project"), tmp_path / "environment"
    commit = commit_all(project)
    pip = (sys.executable, "-m", "pip", "--quiet")
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path / "dist", project)
        package = only(tmp_path / "dist", "*.whl")
    else:
        package = f"git+{project.as_uri()}"
    call(sys.executable, "-m", "venv", "--without-pip", environment)
    (only(environment / "lib", "site-packages") / "libraries.pth").write_text(
        sysconfig.get_path("purelib"), encoding="utf-8"
    )
    python = environment / "bin" / "python"
    call(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", package)
    shutil.rmtree(project)
    assert call(python, "-c", "import conditions; print(conditions.__file__)").startswith(str(environment))

    numbooth = environment / "bin" / "numbooth"
    rig.start("demo", "symbolic", program=[numbooth])
    assert rig.process.wait(240) == 0, rig.console
    versions = meta("demo-output/demo-1/window")["segments"][0]["versions"]
    assert (versions["numbooth_commit"], versions["numbooth_checksum"]) == (commit[:12], checksum_of(ROOT))
    call(numbooth, "analyze", "demo-output/demo-1/window", "--out", "demo-results")
    assert f"analysed with Numbooth {versions['numbooth']} (commit {commit[:12]}," in Path(
        "demo-results/report.html"
    ).read_text(encoding="utf-8")
    shutil.rmtree("demo-output")
    if source == "git":
        return

    call(numbooth, "init", ".")
    # A student turns the template into another task: is the digit more than 5?
    call(numbooth, "new-task", "magnitude")
    edit("tasks/magnitude/procedure.py", "digit % 2", "digit < 5")
    edit("tasks/magnitude/scoring.py", 'trials["digit"] % 2 == 1', 'trials["digit"] < 5')
    for name in ("procedure.py", "scoring.py", "design.py"):
        edit(f"tasks/magnitude/{name}", '"odd"', '"less"')
        edit(f"tasks/magnitude/{name}", '"even"', '"more"')
    edit("tasks/magnitude/en.toml", 'odd = "Odd"\neven = "Even"', 'less = "Under 5"\nmore = "Over 5"')
    edit("tasks/magnitude/settings.toml", "[1, 2, 3, 4, 6, 7, 8, 9]", "[2, 3, 4, 9]")
    arguments = ("--participant", "P1", "--protocol", "demo", "--photodiode")
    rig.start("run", "magnitude", *arguments, program=[numbooth])
    rig.turn_page("own-task-instructions")
    rig.next_stimulus()
    rig.snap("own-task-stimulus")
    rig.click(-0.2, -0.39)
    rig.until(lambda: not rig.lit())
    for _ in range(3):
        rig.answer("f")
    rig.turn_page("own-task-results")
    assert rig.finish() == 0, rig.console
    assert sorted((row["digit"], row["response"], row["correct"]) for row in trials()) == [
        (digit, "less", correct) for digit, correct in zip("2349", "1110", strict=True)
    ]
    call(numbooth, "analyze", "data", "--out", "results")
    assert read_csv("results/magnitude_summary.csv")[0]["accuracy_pct"] == "75.0"
