"""The start screen, a study and the booth check, driven by real key and mouse events."""

import json
import time

import psutil
import pytest
from PIL import Image

from tests.helpers import BRIEF_CHECK, meta, only, read_csv, saved_count, trials

STUDY = """
name = "Two tasks"
seed = 1
rest_s = 1
[steps.sums]
task = "arithmetic"
settings = { problems_per_operation = 2, distances = [1], practice_problems = 0, fixation_ms = 100, countdown_s = 0 }
[steps.dots]
task = "subitizing"
settings = { trials = 2, fixation_ms = 100, review = false, show_results = true }
[arms.only]
visits = [{ timepoint = "pre", steps = ["sums", "dots"], fixed_order = true }, { timepoint = "post", steps = ["dots"] }]
"""


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_an_assistant_runs_a_study_from_the_launcher_with_a_break_in_it(rig, cli):
    cli("init", "lab")
    lab = rig.folder / "lab"
    (lab / "study.toml").write_text(STUDY, encoding="utf-8")
    (lab / "booth.toml").write_text("name = 'room 2'\nrefresh_hz = 60\nphotodiode = true\n", encoding="utf-8")
    rig.start(program=[lab / "Start Numbooth.sh"])
    rig.until(lambda: rig.window_titled("Numbooth"), poll_s=0.1)
    desk = rig.window_titled("Numbooth")

    def default_button():
        return rig.default_button(desk)

    def press_default(name):
        rig.until(default_button, poll_s=0.1)
        time.sleep(0.3)
        rig.snap(name)
        rig.click_pixel(*default_button())
        rig.until(rig.on_page, poll_s=0.05)

    def back_at_the_desk():
        rig.until(lambda: not psutil.Process(rig.process.pid).children() and default_button(), poll_s=0.1)
        rig.focus(desk)

    rig.focus(desk)
    time.sleep(0.5)
    rig.press("0", "0", "7", "Tab", "Tab", "2", "3", "Tab", "f", "Tab", "l", "Tab", *"german", "Tab", "o", "k")
    press_default("start-new")
    rig.answer("t")
    rig.answer("t")
    rig.next_stimulus()
    rig.press("Escape")
    back_at_the_desk()

    press_default("start-resume")
    window = rig.root.query_tree().children[-1].id
    for _ in range(4):
        rig.answer("f")
    time.sleep(0.4)
    rig.snap("study-rest")
    for count in (7, 8):
        rig.answer("2")
        rig.until(lambda count=count: saved_count(lab) == count)
    assert rig.root.query_tree().children[-1].id == window
    rig.turn_page()
    back_at_the_desk()
    time.sleep(0.8)
    rig.snap("start-finished")

    assert [(row["response"], row["segment"]) for row in trials(lab, "arithmetic_run-1")] == list(
        zip("TTFFFF", "112222", strict=True)
    )
    assert {(row["participant"], row["arm"], row["timepoint"]) for row in trials(lab, "subitizing_run-1")} == {
        ("007", "only", "pre")
    }
    assert meta(lab, "subitizing_run-1")["segments"][0]["booth_name"] == "room 2"
    (person,) = read_csv(lab / "data" / "participants.tsv", "\t")
    assert list(person.values())[:5] == ["sub-007", "23", "female", "left", "german"]
    assert person["notes"].endswith(": ok")
    assert read_csv(lab / "data" / "roster.tsv", "\t")[0]["visits_done"] == "1"


def test_the_booth_check(rig, box):
    rig.refresh = "60 variable"
    rig.start("check", "--windowed", "--trigger", f"serial:{box.path}", program=BRIEF_CHECK)
    rig.until(lambda: "Triggers" in rig.console, poll_s=0.1)
    for key in ("space", "t", "f", "y", "n", "j", "Left", "Right"):
        time.sleep(0.5)
        rig.snap("check-keys")
        rig.press(key)
    assert rig.finish() == 1
    record = json.loads(only("data", "check_*.json").read_bytes())
    findings = {one["name"]: one for one in record["findings"]}
    assert {
        name: findings[name]["verdict"] for name in ("Refresh rate", "Keyboard timing", "Key test", "Triggers")
    } == {"Refresh rate": "fail", "Keyboard timing": "pass", "Key test": "pass", "Triggers": "pass"}
    assert [findings[name]["verdict"] for name in ("Variable refresh", "Windowed mode", "Display scaling")] == [
        "fail",
        "warn",
        "pass",
    ]
    assert {
        "Regularity",
        "Sleep",
        "Data folder",
        "Frames: arithmetic",
        "Frames: ospan",
        "Frames: subitizing",
        "Frames: relational",
    } <= set(findings)
    assert all(one["remedy"] for one in findings.values() if one["verdict"] != "pass")
    assert (record["verdict"], box.codes) == ("fail", [1, 2, 4, 8, 16, 32, 64, 128])
    with Image.open(only("data", "check_*.png")) as plot:
        assert len(plot.getcolors(10**6)) > 20
