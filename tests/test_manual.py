"""The manual says what the product does."""

import re
from pathlib import Path

import pytest
from typer.main import get_group

from analysis.reading.column_map import MapFile
from analysis.scoring.loading import scorer_for
from conditions.config.booth_file import BoothFile
from conditions.registry import SCRIPTS
from conditions.study.analysis_plan import AnalysisPlan
from conditions.study.study_file import Sharing, Step, StudyFile, Visit
from docs import make_tables
from docs.task_tables import settings_of
from experiments.booth.triggers import CODES, runtime_codes
from experiments.booth.triggers.devices import DEVICES
from experiments.cli import app
from experiments.task import load_task
from tests.helpers import ROOT, blocks, edit, read_csv, settings
from tests.manual import DOCS, assert_printed, follow, page, run_lines, shown_result

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", [path for path in PAGES[1:] if blocks(path, "sh")], ids=lambda path: path.stem)
def test_a_pages_examples_run_and_print_what_it_shows(path, cli, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda limit: 7 % limit)  # Whether an effect is significant changes words.
    follow(path, cli)


def test_each_guide_opens_with_an_example_and_its_result():
    needs_a_booth = []
    for path in sorted((DOCS / "guides").glob("*.md")):
        opening = path.read_text(encoding="utf-8").partition("\n## ")[0]
        if path.stem != "worked-examples":
            assert "<!-- printed -->" in opening or "![" in opening, path.stem
            needs_a_booth += [] if "```sh" in opening else [path.stem]
    # The tests of packing, of align, of the booth check and of the first study run these.
    assert needs_a_booth == ["offline", "record-eeg", "response-boxes", "run-a-participant"]


def test_the_commands_that_need_a_booth_are_spelt_right_and_links_lead_somewhere(cli):
    for one in (*PAGES, ROOT / "CHANGELOG.md"):
        text = one.read_text(encoding="utf-8")
        for command, rest in re.findall(r"[`$] ?numbooth (\w[\w-]*)([^`\n]*)", text):
            own = rest.split()[:1] if command == "participant" else []
            assert cli(command, *own, "--help")[0] == 0
            assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", cli.stdout)), rest
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            path = one.parent / target if target else one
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
    text = page("triggers").read_text(encoding="utf-8")
    assert all(f"| `{device}` |" in text for device in DEVICES)
    for task, table in (("all", CODES), *((task, load_task(task).codes) for task in SCRIPTS)):
        ranges = re.findall(
            r"(\d+)(?: to (\d+))?", " , ".join(re.findall(rf"^\| {task} \| (.*?) \|", text, re.MULTILINE))
        )
        documented = {code for low, high in ranges for code in range(int(low), int(high or low) + 1)}
        assert documented == {code for name, code in table.items() if not name.startswith("practice/")}
    assert all(f"{runtime_codes(task, None)['task_start']} {task}" in text for task in SCRIPTS)


def test_the_first_study_with_a_real_visit(rig, cli):
    first_study = page("first-study")
    run_lines(blocks(first_study, "sh")[0], cli)
    assert set(blocks(first_study, "toml")[0].splitlines()) <= set(Path("study.toml").read_text("utf-8").splitlines())
    # Fewer trials, so that the test is quick.
    edit("study.toml", '"facts", "compare"', '"compare"')
    edit("study.toml", '"symbolic"\n', '"symbolic"\nsettings = { digits = [1, 3, 6, 9], repeats = 2 }\n')
    study = Path("study.toml").read_text(encoding="utf-8")
    edit("study.toml", study[study.index("[analysis]") :], "")
    Path("data").mkdir()
    Path("data/participants.csv").write_text(blocks(first_study, "csv")[0], encoding="utf-8")
    rig.folder = Path.cwd()
    rig.start(*blocks(page("run-a-participant"), "console")[0].split()[2:])
    rig.turn_page()
    assert rig.press_until_it_ends("f", "space") == 0, rig.console
    caption, headings, row = shown_result("run-a-participant").splitlines()
    assert_printed(
        "\n".join([caption, headings, row.partition(", Distance")[0], "At chance", "only accuracy counts"]), rig.console
    )

    run_lines(blocks(first_study, "console")[0], cli)
    (run,) = read_csv("results/symbolic_summary.csv")
    # The larger digit is on each side equally often.
    assert (run["participant"], run["n_trials"], run["accuracy_pct"], run["simulated"]) == ("001", "24", "50.0", "0")
    assert read_csv("results/people.csv")[0]["group"] == "control"


def test_the_trial_that_a_guide_shows_is_the_templates():
    code = " ".join((ROOT / "experiments/scaffolding/task_template/procedure.py").read_text(encoding="utf-8").split())
    assert all(line.strip() in code for line in blocks(page("change-a-task"), "py")[0].splitlines())


def test_the_generated_parts_are_up_to_date():
    for path, part in make_tables.generated_parts().items():
        assert path.read_text(encoding="utf-8") == make_tables.renewed(path, part), "Run: python -m docs.make_tables"


def test_the_references_name_every_setting():
    study_file = page("study-file").read_text(encoding="utf-8")
    for model in (StudyFile, Step, Visit, Sharing, AnalysisPlan):
        assert [name for name in model.model_fields if not re.search(rf"`\[?{name}\b", study_file)] == []
    booth_file = page("booth-file").read_text(encoding="utf-8")
    assert [name for name in BoothFile.model_fields if not re.search(rf"\b{name}( =|])", booth_file)] == []
    maps = page("maps").read_text(encoding="utf-8")
    assert [name for name in MapFile.model_fields if not re.search(rf"`\[*{name}\b", maps)] == []


@pytest.mark.parametrize("task", SCRIPTS)
def test_a_tasks_page_explains_every_setting_and_opens_with_its_main_scores(task):
    text = page(task).read_text(encoding="utf-8")
    listed = {name.strip("`") for name, _, _ in settings_of(task)}
    assert listed == set(settings(task).model_dump()) - {"look"}
    opening = text.partition("\n## ")[0]
    assert f"]({task}.png)" in opening
    main_scores = [score.name for score in scorer_for(task).scores if score.main and "layer" not in score.name]
    assert [name for name in main_scores if f"`{name}`" not in opening] == []
    assert f"](docs/tasks/{task}.md)" in (ROOT / "README.md").read_text(encoding="utf-8")
    assert f"]({task}.md)" in (DOCS / "tasks" / "index.md").read_text(encoding="utf-8")
