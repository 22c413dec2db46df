"""The manual says what the product does."""

import os
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_group

from conditions.registry import SCRIPTS
from docs import make_tables
from experiments.booth.triggers import CODES, runtime_codes
from experiments.booth.triggers.devices import DEVICES
from experiments.cli import app
from experiments.task import load_task
from tests.helpers import ROOT, blocks, edit, read_csv, settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKTHROUGH = ROOT / "docs" / "walkthrough.md"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def run_lines(lines, cli):
    for line in lines.splitlines():
        program, *arguments = shlex.split(line.removeprefix("$"), comments=True)
        if program == "numbooth":
            status, said = cli(*arguments)
            assert status == 0, (line, said)
        elif program == "cd":
            os.chdir(arguments[0])


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "numbooth" in "".join(blocks(page, "sh")) and page != WALKTHROUGH],
    ids=lambda page: page.name,
)
def test_the_documented_commands_run(page, cli):
    if page.name == "other-data.md":
        Path("old").mkdir()
        Path("old/07.csv").write_text(blocks(page, "csv")[0], encoding="utf-8")
        Path("map.toml").write_text(blocks(page, "toml")[0], encoding="utf-8")
    run_lines("".join(blocks(page, "sh")), cli)
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_commands_that_need_a_booth_are_spelt_right_and_links_lead_somewhere(cli):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for command, rest in re.findall(r"[`$] ?numbooth (\w[\w-]*)([^`\n]*)", text):
            own = rest.split()[:1] if command == "participant" else []
            assert cli(command, *own, "--help")[0] == 0
            assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", cli.stdout)), rest
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            path = page.parent / target if target else page
            assert path.exists(), target
            assert not anchor or anchor in anchors_of(path), anchor


def test_help_has_every_command_once_under_who_uses_it(cli):
    assert cli("--help")[0] == 0
    groups = {
        heading: re.findall(r"^  (\S+)", lines, re.MULTILINE)
        for heading, lines in re.findall(r"^For (.*):\n((?:  .*\n)+)", cli.stdout, re.MULTILINE)
    }
    assert sorted(name for names in groups.values() for name in names) == sorted(get_group(app).commands)
    assert "run" in groups["the operator, in the booth"]
    assert "analyze" in groups["the analyst"]


def test_the_eeg_page_has_every_device_and_code():
    page = (ROOT / "docs" / "eeg.md").read_text(encoding="utf-8")
    assert all(f"| `{device}` |" in page for device in DEVICES)
    for task, table in (("all", CODES), *((task, load_task(task).codes) for task in SCRIPTS)):
        ranges = re.findall(
            r"(\d+)(?: to (\d+))?", " , ".join(re.findall(rf"^\| {task} \| (.*?) \|", page, re.MULTILINE))
        )
        documented = {code for low, high in ranges for code in range(int(low), int(high or low) + 1)}
        assert documented == {code for name, code in table.items() if not name.startswith("practice/")}
    assert all(f"{runtime_codes(task, None)['task_start']} {task}" in page for task in SCRIPTS)


def test_the_walkthrough_from_an_empty_folder_to_a_report(rig, cli):
    (begin, rehearse), (in_the_booth, finish) = blocks(WALKTHROUGH, "sh"), blocks(WALKTHROUGH, "console")
    run_lines(begin, cli)
    assert set(blocks(WALKTHROUGH, "text")[0].splitlines()) <= set(Path("study.toml").read_text("utf-8").splitlines())
    # Fewer trials, so that the test is quick.
    edit("study.toml", '"arithmetic"\n', '"arithmetic"\nsettings = { problems_per_operation = 8, distances = [1] }\n')
    run_lines(rehearse, cli)
    effects = {(row["effect"], row["simulated"]) for row in read_csv("rehearsal/effects.csv")}
    assert ("size:is_true:group", "1") in effects

    edit("study.toml", '"facts", "compare"', '"compare"')
    edit("study.toml", '"symbolic"\n', '"symbolic"\nsettings = { digits = [1, 3, 6, 9], repeats = 2 }\n')
    edit("study.toml", "correlations =", "# correlations =")
    Path("data").mkdir()
    Path("data/participants.tsv").write_text(blocks(WALKTHROUGH, "tsv")[0], encoding="utf-8")
    rig.folder = Path.cwd()
    rig.start(*in_the_booth.split()[2:])
    rig.turn_page()
    assert rig.press_until_it_ends("f", "space") == 0, rig.console
    run_lines(finish, cli)
    (run,) = read_csv("results/symbolic_summary.csv")
    # The larger digit is on each side equally often.
    assert (run["participant"], run["n_trials"], run["accuracy_pct"], run["simulated"]) == ("001", "24", "50.0", "0")
    assert "Arithmetic facts" in Path("results/report.html").read_text(encoding="utf-8")


def test_the_walkthroughs_trial_gives_its_contrast(cli):
    Path("study.toml").write_text(blocks(WALKTHROUGH, "toml")[0], encoding="utf-8")
    run_lines(blocks(WALKTHROUGH, "sh")[1], cli)
    (primary,) = [row for row in read_csv("rehearsal/contrasts.csv") if row["primary"] == "1"]
    assert (primary["score"], primary["n_arm"], primary["n_control"]) == ("mean_rt_ms", "4", "4")


@pytest.mark.parametrize("task", SCRIPTS)
def test_a_tasks_page_is_up_to_date_and_explains_every_setting(task):
    page = (make_tables.PAGES / f"{task}.md").read_text(encoding="utf-8")
    assert page == make_tables.renewed(task), "Run: python -m docs.make_tables"
    listed = {name.strip("`") for name, _, _ in make_tables.settings_of(task)}
    assert listed == set(settings(task).model_dump()) - {"look"}
    assert f"]({task}.png)" in page
    assert f"](docs/tasks/{task}.md)" in (ROOT / "README.md").read_text(encoding="utf-8")
