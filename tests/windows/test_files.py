"""Files that another process holds, and the launcher."""

import subprocess
import time
from pathlib import Path

import pytest

from experiments.scaffolding.new_study import launcher_for
from tests.experiments.booth.test_window_faults import QUICK
from tests.helpers import meta, only, read_csv, trials
from tests.windows.conftest import INSIDE, PYTHON, inside, stop_wine

HOLD = "import sys; file = open(sys.argv[1], 'rb'); print('held', flush=True); sys.stdin.read()"
STUDY = """
name = "Sums"
seed = 1
[steps.sums]
task = "arithmetic"
settings = { operations = ["addition"], problems_per_operation = 2, distances = [1], practice_problems = 0 }
[arms.only]
visits = [{ timepoint = "pre", steps = ["sums"] }]
"""


@pytest.fixture
def hold():
    """Opens a file in another Windows process, which then cannot be replaced. Returns what lets it go."""
    holders = []

    def start(path):
        holders.append(subprocess.Popen([*PYTHON, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holders[-1].stdout.readline().strip() == b"held"
        return holders[-1].stdin.close

    yield start
    for holder in holders:
        holder.kill()
        holder.wait()


def test_a_run_ends_well_while_a_scanner_holds_its_meta_file(rig, hold):
    rig.run("arithmetic", *QUICK)
    for _ in range(5):
        rig.answer("t")
    rig.next_stimulus()
    let_go = hold(only("data", "*_meta.json"))
    rig.press("t")
    rig.until(lambda: list(Path("data").rglob("*.draft")))
    time.sleep(0.5)
    assert meta()["status"] == "running"
    let_go()
    assert rig.finish() == 0, rig.console
    assert (meta()["status"], len(trials())) == ("complete", 6)


def test_a_result_that_stays_open_is_named_and_none_is_changed(rig, hold, cli):
    assert cli("simulate", "arithmetic", "--participants", 1)[0] == cli("analyze", "data", "--out", "out")[0] == 0
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    hold("out/wide.csv")
    rig.start("analyze", "data", "--out", "out", "--no-report")
    assert rig.finish() == 2
    assert "wide.csv cannot be written" in rig.console
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_the_launcher_opens_the_start_screen_from_an_awkward_path_and_a_visit_runs(rig):
    lab, python = rig.folder / "Étude A & B 100%x%", rig.folder / "Py & 5%x%"
    python.symlink_to("/python")
    inside("wine", python / "python.exe", "-m", "experiments", "init", lab.name)
    (lab / "study.toml").write_text(STUDY, encoding="utf-8")
    (lab / "booth.toml").write_text("photodiode = true\n", encoding="utf-8")
    assert "Py & 5%%x%%" in (lab / "Start Numbooth.bat").read_text(encoding="utf-8")
    stop_wine()
    rig.start("wine", "start", "/wait", "/b", "/unix", lab / "Start Numbooth.bat", program=[INSIDE])
    rig.until(lambda: rig.window_titled("Numbooth"), poll_s=0.1)
    rig.focus(rig.window_titled("Numbooth"))
    time.sleep(2)
    rig.press("0", "0", "7", hold_s=0.05)
    time.sleep(0.5)
    rig.snap("windows-start")
    rig.click_pixel(*rig.default_button(rig.window_titled("Numbooth")))
    rig.answer("t")
    rig.answer("f")
    rig.until(lambda: meta(lab)["status"] == "complete", poll_s=0.1)
    assert [(row["participant"], row["response"]) for row in trials(lab)] == [("007", "T"), ("007", "F")]
    assert read_csv(lab / "data" / "participants.tsv", "\t")[0]["participant_id"] == "sub-007"


def test_the_launcher_changes_to_its_own_folder(rig):
    """Unlike Windows', Wine's cmd expands a % in this folder's name twice, and ignores chcp for what the file holds."""
    lab, script = rig.folder / "Étude A & B", rig.folder / "Zoe & 5%x%.py"
    lab.mkdir()
    script.write_text("open('here', 'w').close()", encoding="utf-8")
    name, text = launcher_for("win32", r"Z:\python\python.exe", "Z:" + str(script).replace("/", "\\"))
    (lab / name).write_bytes(text.encode("utf-8"))
    rig.start(
        "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], shell=True)", f"{lab.name}\\{name}", program=PYTHON
    )
    assert (rig.finish(), (lab / "here").exists()) == (0, True), rig.console
