"""The product as it is installed and documented."""

import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from experiments.booth.triggers import CODES
from experiments.booth.triggers.devices import DEVICES
from experiments.task import load_task
from tests.helpers import ROOT, TASKS, call, copy_project, only, sets, trials

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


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
