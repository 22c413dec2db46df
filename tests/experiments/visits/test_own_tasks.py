"""A lab's own tasks: where they are loaded from, and what their mistakes look like."""

import ast
import importlib
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import analysis
from conditions.registry import SCRIPTS
from conditions.study.lab_code import MAY_IMPORT
from experiments.booth.simulated.display import virtual_station
from experiments.operator_screens.start_options import StartOptions
from experiments.scaffolding.task_copy import copied_files
from experiments.session.request import Request, prepare
from experiments.task import load_task
from tests.helpers import ROOT, call, edit, meta, only, play, read_csv, stop_after, trials

TASK = Path("tasks", "parity")


@pytest.fixture(autouse=True)
def lab(cli, tmp_path, monkeypatch):
    assert cli("init", "lab")[0] == 0
    monkeypatch.chdir(tmp_path / "lab")
    assert cli("new-task", "parity")[0] == 0
    return tmp_path / "lab"


def line_of(file, text):
    return next(at for at, line in enumerate((TASK / file).read_text(encoding="utf-8").splitlines(), 1) if text in line)


@pytest.mark.parametrize(
    ("name", "said"),
    [("parity", "nothing is overwritten"), ("ospan", "already has"), ("My_task", "lower-case"), ("../x", "lower-case")],
)
def test_a_name_that_cannot_be_used_is_refused(cli, name, said):
    status, message = cli("new-task", name)
    assert (status, said in message, [path.name for path in Path("tasks").iterdir()]) == (2, True, ["parity"])


def test_new_task_needs_a_study_folder(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    status, said = cli("new-task", "parity")
    assert (status, "numbooth init" in said) == (2, True)


def test_it_is_a_step_of_a_study_and_a_choice_on_the_start_screen(cli):
    visits = '[{ timepoint = "pre", steps = ["parity"] }, { timepoint = "post", steps = ["parity"] }]'
    Path("study.toml").write_text(f'name = "x"\nseed = 1\n[arms.all]\nvisits = {visits}\n', encoding="utf-8")
    assert cli("study", "study.toml", "--simulate", 4) == (0, "")
    assert analysis.load("simulated-data").change()[["task", "n"]].to_numpy().tolist() == [["parity", 4]] * 2
    options = StartOptions(Path())
    (choice,) = [one for one in options.choices if one.label == "Only parity (demo)"]
    assert options.outlook("P1", choice, 1).start[:2] == ["run", "parity"]


def test_the_booth_check_times_it_and_names_a_broken_one(rig, cli, lab):
    assert cli("new-task", "broken")[0] == 0
    edit("tasks/broken/design.py", "def make_plan", "def make plan")
    rig.folder = lab
    rig.start("check")
    rig.until(lambda: "Triggers" in rig.console, poll_s=0.1)
    rig.press_until_it_ends("space", "t", "f", "y", "n", "j", "Left", "Right")
    findings = {one["name"]: one for one in json.loads(only("data", "check_*.json").read_bytes())["findings"]}
    assert {findings[name]["verdict"] for name in ("Refresh rate", "Variable refresh", "Windowed mode")} == {"pass"}
    assert len(findings["Frames: parity"]["intervals_ms"]) == pytest.approx(120, abs=5)  # 2 s at the measured rate.
    assert (findings["Frames: broken"]["verdict"], rig.finish()) == ("fail", 1)
    assert re.search(r"design.py, line \d+", findings["Frames: broken"]["remedy"])
    assert findings["Key test"]["measured"] == "Space, T, F, Y, N, J, Left arrow, Right arrow arrived"


# The file, the edit, some text of the line that is to be named, and some of the message.
MISTAKES = [
    ("scoring.py", "settings['digits']", "settings['digit']", "settings['digit']", "KeyError"),
    ("procedure.py", "def parity(digit: int) -> str:", "def parity(digit)", "def parity", "expected ':'"),
    ("procedure.py", "ms=settings.fixation_ms", "ms=settings.fixation", "settings.fixation", "AttributeError"),
    ("procedure.py", 'text("test_body")', 'text("test_bod")', "test_bod", "Did you mean 'test_body'"),
    ("procedure.py", ", how=how", "", 'text("instructions"', "{how}, which was given no value"),
    ("procedure.py", "booth.code(truth)", 'booth.code("od")', "booth.code", "Did you mean 'odd'"),
    ("procedure.py", "booth.code(truth)", "300", "booth.ask(", "not in the task's codes"),
    ("procedure.py", "CODES = with_practice", "CODES = dict", "booth.code", "no twin for practice"),
    ("procedure.py", '"even": 12', '"even": 11', "TASK =", "are both 11"),
    ("procedure.py", '"even": 12', '"even": 150', "TASK =", "run from 1 to 99"),
    ("procedure.py", "Text(str(digit),", "Text(digit,", "booth.ask(", "Use str()"),
    ("procedure.py", "Text(str(digit),", 'Text("四",', "booth.ask(", "lacks the character '四'"),
    ("procedure.py", "Text(str(digit),", 'Text("1", colour="rihgt",', "booth.ask(", "Did you mean 'right'"),
    ("procedure.py", "Row(digit=digit,", "Row(digit=digit / 2,", "booth.record", "digit is of type int"),
    ("procedure.py", "response=answer.value", 'response="yes"', "booth.record", "levels are odd, even"),
    (
        "procedure.py",
        "booth.record(Row(digit=digit, response=answer.value), answer)",
        "Row(digit=1, response=None)",
        "def procedure",
        "never passed it to booth.record",
    ),
    (
        "procedure.py",
        "Reply(parity(digit + 1 if slips else digit)",
        'Reply("yes"',
        "booth.ask(",
        "options are odd, even",
    ),
    ("procedure.py", "    return reply\n", "", "def model", "must return the function"),
    ("procedure.py", "    return make_plan", "    make_plan", "def plan_run", "trials_planned"),
    ("procedure.py", "    return Card", "    Card", "def results", "AttributeError"),
    (
        "procedure.py",
        "booth.layout import FIXATION,",
        "booth.playing.stage import FIXATION,",
        "playing.stage",
        "is internal",
    ),
    ("procedure.py", "from collections.abc import Sequence", "from psychopy import event", "import event", "owns the"),
    ("procedure.py", "from collections.abc import Sequence", "import psychopy.visual", "visual", "Import it inside"),
    ("procedure.py", "ms=settings.fixation_ms", "ms=500, frames=2", "frames=2", "either ms or frames"),
    ("procedure.py", "ms=settings.fixation_ms", "frames=2.5", "frames=2.5", "frames is a whole number"),
    ("procedure.py", "from .design", "from design", "from design", "with a dot"),
    ("design.py", 'digit: int = column("The digit shown.", "needed")', "digit: int", "digit: int", "column("),
    ("design.py", "digit: int =", "digit: list[int] =", "digit: list", "str, int, float or bool"),
    ("design.py", "digit: int =", "session: int =", "session: int", "of its own"),
    ("design.py", "@dataclass(frozen=True, kw_only=True)\n", "", "class Row", "needs @dataclass"),
    (
        "procedure.py",
        "expected=truth",
        "expected=truth.upper()",
        "def derive",
        "disagrees with what procedure.py saved",
    ),
    ("procedure.py", "key=settings.even_key", "key=settings.odd_key", "booth.ask(", "Two options have the key 'f'"),
    ("procedure.py", "response=answer.value", "response=(1, 2)", "booth.record", "Join a sequence"),
    ("design.py", 'stream(seed, "test")', '__import__("random")', "def plan_run", "a resumed run would get another"),
    ("scoring.py", '"response", None', '"response", "od"', "runs.has(", "Did you mean 'odd'"),
    ("scoring.py", 'runs["correct"]', 'runs["response"]', 'runs["response"]', "is text. Use runs.has"),
    ("scoring.py", 'y="mean_rt_ms"', 'y="rt"', "curves =", "has no column 'rt'"),
    ("scoring.py", 'Score("digit", "The digit shown.", int)', '"digit"', "detail_columns", "each column is a Score"),
    ("scoring.py", "    strata =", "    chance = 0.5\n    strata =", "chance =", "is a method"),
    ("scoring.py", "name = NAME", 'name = "other"', 'name = "other"', "that of the task's folder"),
    ("scoring.py", 'strata = ("digit",)', 'strata = ("digits",)', "strata =", "Did you mean 'digit'"),
    ("scoring.py", '"timeouts": runs', '"timeout": runs', "def score", "must give 'timeouts'"),
    ("scoring.py", 'runs["correct"]', 'runs["corect"]', "corect", "KeyError: 'corect'"),
    ("scoring.py", 'trials["digit"]', 'trials["number"]', '["number"]', "KeyError: 'number'"),
]


@pytest.mark.parametrize(("file", "old", "new", "on_line", "said"), MISTAKES, ids=[one[-1] for one in MISTAKES])
def test_a_mistake_is_named_with_its_file_and_line(cli, lab, file, old, new, on_line, said):
    edit(TASK / file, old, new)
    status, message = cli("simulate", "parity", "--participants", 1)
    assert (status, len(message.splitlines())) == (2, 1)
    named = {"def derive": "scoring.py", "def plan_run": "procedure.py"}.get(on_line, file)
    assert f"{lab / TASK / named}, line {line_of(named, on_line)}: " in message
    assert said in message


def test_a_mistake_in_mid_run_keeps_the_rows_and_the_mended_task_goes_on():
    slip = "    return booth.record"
    edit(TASK / "procedure.py", slip, "    1 / (7 - len(booth._saved))\n" + slip)
    outcome = play("parity", study_folder=Path())
    assert (outcome.complete, len(trials()), "ZeroDivisionError" in outcome.describe()) == (False, 7, True)
    edit(TASK / "procedure.py", "    1 / (7 - len(booth._saved))\n", "")
    request = Request("P1", Path("data"), study_folder=Path(), resume=True, simulated=True)
    assert "code of parity has changed" in prepare(load_task("parity", Path()), request).notices[0]
    assert play("parity", study_folder=Path(), resume=True).complete
    assert len({segment["task_code_sha256"] for segment in meta()["segments"]}) == 2


def test_a_resume_with_other_columns_is_refused(cli):
    play("parity", study_folder=Path(), station=stop_after(virtual_station(), 3))
    edit(TASK / "design.py", "    digit: int =", '    note: str | None = column("x", default=None)\n    digit: int =')
    with pytest.raises(analysis.NumboothError, match="columns have changed"):
        play("parity", study_folder=Path(), resume=True)


def test_a_broken_scorer_keeps_only_its_own_task_out(cli):
    play("parity", study_folder=Path())
    play("ospan")
    edit(TASK / "scoring.py", 'runs["correct"]', 'runs["corect"]')
    status, said = cli("analyze", "data", "--out", "out")
    assert (status, f"scoring.py, line {line_of('scoring.py', 'corect')}" in said) == (1, True)
    assert [path.name for path in Path("out").glob("*_summary.csv")] == ["ospan_summary.csv"]


def test_a_task_with_no_response_column_and_no_right_answer(cli):
    edit(TASK / "design.py", "response:", "rating:")
    edit(TASK / "procedure.py", "response=answer", "rating=answer")
    edit(TASK / "procedure.py", "expected=truth", "expected=None")
    edit(TASK / "scoring.py", '"response", None', '"rating", None')
    edit(TASK / "scoring.py", '{"correct": trials["response"] == truth}', "{}")
    assert cli("simulate", "parity", "--participants", 1) == (0, "")
    assert {row["correct"] for row in trials()} == {""}
    assert cli("analyze", "data", "--out", "out", "--no-report") == (0, "")
    assert [(row["flags"], row["hardware_timed_pct"]) for row in read_csv("out/parity_summary.csv")] == [("", "100.0")]


def test_holding_back_can_be_the_right_answer(cli):
    """Go on odd digits only. The two text columns that scoring compares hold different values."""
    edit(TASK / "procedure.py", "booth import Booth", "booth import NO_ANSWER, Booth")
    edit(TASK / "procedure.py", "expected=truth", "expected=truth if digit % 2 else NO_ANSWER")
    edit(TASK / "procedure.py", "parity(digit + 1 if slips else digit)", '"odd" if digit in (1, 2) else None')
    edit(TASK / "procedure.py", "Row(digit=digit,", "Row(digit=digit, truth=truth,")
    edit(TASK / "design.py", "    digit: int =", '    truth: str = column("The parity.", "needed")\n    digit: int =')
    derived = '(trials["response"] == trials["truth"]) | (trials["response"].isna() & (truth == "even"))'
    edit(TASK / "scoring.py", 'trials["response"] == truth', derived)
    assert cli("simulate", "parity", "--participants", 1) == (0, "")
    assert {row["digit"] for row in trials() if row["correct"] == "1"} == set("1468")
    for trimming in ({}, {"max_rt_ms": 300}):
        assert analysis.load("data", **trimming).summary("parity")["timeouts"].tolist() == [6 * 6]


def test_code_comes_from_the_study_folder_and_never_from_the_data(cli, lab, monkeypatch):
    play("parity", study_folder=Path())
    trap = f"import pathlib; pathlib.Path({str(lab / 'ran')!r}).touch()"
    shutil.copytree("data", lab.parent / "received")
    for folder in (lab / "data", lab.parent / "received"):
        (folder / TASK).mkdir(parents=True)
        for path in (folder / TASK / "procedure.py", folder / TASK / "scoring.py", folder / "analysis.py"):
            path.write_text(trap, encoding="utf-8")
    shutil.copy("study.toml", lab.parent / "received")

    monkeypatch.chdir(lab / "data")
    assert "1 parity" in call(sys.executable, "-m", "experiments", "analyze", ".", "--out", lab / "out", "--no-report")
    monkeypatch.chdir(lab.parent)
    status, said = cli("analyze", "received", "--out", "out")
    assert (status, "no task 'parity' here" in said, "--study" in said) == (1, True, True)
    assert cli("analyze", "received", "--out", "out", "--study", "lab/study.toml")[0] == 0
    assert cli("bids", "received", "--out", "bids", "--study", "lab/study.toml")[0] == 0
    assert not (lab / "ran").exists()


def test_a_labs_task_is_not_displaced_by_a_later_one_of_ours_with_its_name():
    TASK.rename("tasks/ospan")
    shutil.rmtree("conditions")  # The folder is older than our task, and has no copy of its settings and text.
    play("ospan", study_folder=Path())
    assert "digit" in trials()[0]
    assert "timeouts" in analysis.load("data").summary("ospan")


def test_the_guide_lists_exactly_what_may_be_imported():
    section = (
        (ROOT / "docs/reference/task-code.md").read_text(encoding="utf-8").partition("## What a task may import")[2]
    )
    rows = re.findall(r"^\| `([\w.]+)` \|(.*)\|$", section, re.MULTILINE)
    assert [module for module, _ in rows] == list(MAY_IMPORT)
    for module, names in rows:
        call_names = re.findall(r"`(\w+)`", names)
        assert call_names
        assert all(hasattr(importlib.import_module(module), name) for name in call_names), module


def test_our_tasks_import_only_names_that_the_guide_lists():
    section = (
        (ROOT / "docs/reference/task-code.md").read_text(encoding="utf-8").partition("## What a task may import")[2]
    )
    listed = dict(re.findall(r"^\| `([\w.]+)` \|(.*)\|$", section, re.MULTILINE))
    used = set()
    for task in SCRIPTS:
        for name, code in copied_files(task, "copy", Path()).items():
            for node in ast.walk(ast.parse(code)) if name.endswith(".py") else ():
                if isinstance(node, ast.ImportFrom) and node.module in listed and not node.level:
                    used |= {(node.module, alias.name) for alias in node.names}
                elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "guessing":
                    used.add(("analysis.guessing", node.attr))
    assert len(used) > 80
    assert [(module, name) for module, name in used if f"`{name}`" not in listed[module]] == []
