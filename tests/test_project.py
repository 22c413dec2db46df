"""The product as it is installed and documented."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import analysis
from conditions.errors import NumboothError
from experiments.booth.devices import DEVICES
from experiments.booth.triggers import CODES
from experiments.task import load_task
from tests.helpers import ROOT, TASKS, only, play, read_csv, sets, trials

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ("analysis", "conditions", "experiments")
FROZEN = ROOT / "tests" / "fixtures" / "format-1"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def copy_project(to):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, to / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, to)
    return to


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "numbooth" in "".join(blocks(page, "sh"))], ids=lambda page: page.name
)
def test_the_documented_commands_run(page, cli):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "numbooth":
            status, said = cli(*arguments)
            assert status == 0, (line, said)
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_commands_that_need_a_booth_are_spelt_right_and_links_lead_somewhere(cli):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for command, rest in re.findall(r"[`$] ?numbooth (\w+)([^`\n]*)", text):
            assert cli(command, "--help")[0] == 0
            assert all(flag in cli.stdout for flag in re.findall(r"--[\w-]+", rest)), rest
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            path = page.parent / target if target else page
            assert path.exists(), target
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text(encoding="utf-8").lower(), anchor


def test_the_eeg_page_has_every_device_and_code():
    page = (ROOT / "docs" / "eeg.md").read_text(encoding="utf-8")
    assert all(f"| `{device}` |" in page for device in DEVICES)
    for task, table in (("all", CODES), *((task, load_task(task).codes) for task in TASKS)):
        ranges = re.findall(
            r"(\d+)(?: to (\d+))?", " , ".join(re.findall(rf"^\| {task} \| (.*?) \|", page, re.MULTILINE))
        )
        documented = {code for low, high in ranges for code in range(int(low), int(high or low) + 1)}
        assert documented == {code for name, code in table.items() if not name.startswith("practice/")}


def test_the_demo(rig):
    rig.start("demo")
    assert rig.process.wait(240) == 0, rig.console
    assert "ERROR" not in rig.console
    test = [row for row in trials("demo-output/demo-1/window", "arithmetic_run-1") if row["phase"] == "test"]
    times = [float(row["rt_ms"]) for row in test if row["correct"] == "1"]
    assert (
        f"Accuracy (%) {100 * len(times) / len(test):.1f}, Mean time (ms) {sum(times) / len(times):.0f}," in rig.console
    )
    assert len(list(Path("demo-output/demo-1/window").rglob("*_trials.csv"))) == 4
    assert str(only("demo-output", "report.html").resolve()) in rig.console


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(rig, tmp_path, source):
    """The new environment borrows this one's libraries, but not its Numbooth."""
    project, environment = copy_project(tmp_path / "project"), tmp_path / "environment"
    pip = (sys.executable, "-m", "pip", "--quiet")
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path / "dist", project)
        package = only(tmp_path / "dist", "*.whl")
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m test"):
            call("git", *step.split(), cwd=project)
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
    quick = sets(operations=["addition"], problems_per_operation=2, distances=[1], practice_problems=0, countdown_s=0)
    rig.start(
        "run", "arithmetic", "--participant", "P1", "--allow-unsynced", "--photodiode", *quick, program=[numbooth]
    )
    rig.answer("t")
    rig.answer("f")
    rig.turn_page()
    assert rig.finish() == 0
    assert [row["response"] for row in trials()] == ["T", "F"]
    call(numbooth, *(("init", "lab") if source == "git" else ("analyze", "data", "--out", "results")))


def test_the_guide_to_adding_a_task(rig, tmp_path):
    example, project = ROOT / "docs" / "example", copy_project(tmp_path / "project")
    assert len((example / "experiments" / "number_comparison.py").read_text(encoding="utf-8").splitlines()) < 150
    for name in PACKAGES:
        shutil.copytree(example / name, project / name, dirs_exist_ok=True)
    with (project / "conditions" / "language" / "en.toml").open("ab") as english:
        english.write((example / "text.toml").read_bytes())
    registry, line = (
        project / "conditions" / "registry.py",
        re.search(r"Add `(.*)` to `SCRIPTS`", (example.parent / "contributing.md").read_text(encoding="utf-8"))[1],
    )
    registry.write_text(
        registry.read_text(encoding="utf-8").replace("SCRIPTS = {", "SCRIPTS = {" + line), encoding="utf-8"
    )

    def numbooth(*arguments):
        call(sys.executable, "-m", "experiments", *arguments, env=os.environ | {"PYTHONPATH": str(project)})

    numbooth("simulate", "comparison", "--participants", 20, "--seed", 1, "--out", "models")
    numbooth("analyze", "models", "--out", "results")
    # The model is 20 ms slower per step, and near pairs are on average three steps closer than far ones.
    assert pd.read_csv("results/comparison_summary.csv")["distance_effect_ms"].mean() == pytest.approx(60, abs=14)
    assert "Distance effect" in Path("results/report.html").read_text(encoding="utf-8")

    rig.run("comparison", "--protocol", "demo", *sets(distances=[1, 5], fixation_ms=100), PYTHONPATH=str(project))
    rig.answer("f")
    rig.next_stimulus()
    rig.snap("example-comparison")
    rig.press("Escape")
    assert rig.finish() == 1
    rig.run("comparison", "--resume", PYTHONPATH=str(project))
    for _ in range(3):
        rig.answer("j")
    rig.turn_page("example-results")
    assert rig.finish() == 0
    assert [row["response"] for row in trials()] == list("LRRR")


@pytest.mark.parametrize("task", TASKS)
def test_format_1_still_opens_whole(task, cli):
    """Each task has a finished run and one that was stopped, both simulated."""
    shutil.copytree(FROZEN, "data")
    results, frozen = (
        analysis.load("data"),
        [row for path in sorted(FROZEN.rglob(f"*{task}*_trials.csv")) for row in read_csv(path)],
    )
    assert results.problems.empty
    assert results.summary(task)["complete"].tolist() == [1, 0]
    for stored, read in zip(frozen, results.trials(task).to_dict("records"), strict=True):
        for name, cell in stored.items():
            assert (
                pd.isna(read[name])
                if not cell
                else read[name] == (cell if isinstance(read[name], str) else float(cell))
            ), name
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert play(task, participant="frozen", session=2, resume=True).complete
    assert analysis.load("data").summary(task)["complete"].tolist() == [1, 1]


def test_a_later_format_is_refused_rather_than_misread():
    files = play("subitizing").files
    files.meta.write_bytes(files.meta.read_bytes().replace(b'"format_version": 1', b'"format_version": 2'))
    with pytest.raises(NumboothError, match="format 2, from a later Numbooth"):
        play("subitizing")
