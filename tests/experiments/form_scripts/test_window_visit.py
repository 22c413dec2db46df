"""A whole visit from the start screen, by real key and mouse events, with the live view beside it."""

import time

import psutil
import pytest
from PIL import Image

from tests.experiments.form_scripts.lab import STUDY, make_lab
from tests.helpers import events, only, read_csv, saved_count, trials

BUTTON, ALERT = (0x32, 0x3A, 0x46), (0xB3, 0x26, 0x1E)
NEXT, BACK = (0.4, -0.425), (-0.4, -0.425)


def on_form(rig):
    """Next is there, if only faintly, on every screen of a form."""
    return rig.colour(0.53, -0.39) != (0x20, 0x25, 0x2D) and rig.colour(0.6, -0.39) == (0x20, 0x25, 0x2D)


def turn(rig, name, *acts):
    """Keys by name and clicks by place. The last leaves the screen."""
    rig.until(lambda: on_form(rig))
    for at, act in enumerate(acts, 1):
        time.sleep(0.12)
        if at == len(acts) and name:
            time.sleep(0.3)
            rig.snap(name)
        rig.click(*act) if isinstance(act, tuple) else rig.press(act)
    rig.until(lambda: not on_form(rig))


@pytest.fixture
def desk(rig, cli):
    cli("init", "lab")
    make_lab("lab", STUDY.replace('"count"] },', '"count"], fixed_order = true },'))
    (rig.folder / "lab" / "booth.toml").write_text("name = 'room 2'\nphotodiode = true\n", encoding="utf-8")
    rig.start(program=[rig.folder / "lab" / "Start Numbooth.sh"])
    rig.until(lambda: rig.window_titled("Numbooth"), poll_s=0.1)
    window = rig.window_titled("Numbooth")
    rig.focus(window)
    time.sleep(0.5)
    return window


def start(rig, desk):
    rig.until(lambda: rig.default_button(desk), poll_s=0.1)
    rig.click_pixel(*rig.default_button(desk))
    rig.until(lambda: rig.colour(0.53, -0.39) == BUTTON, poll_s=0.05)


def back_at(rig, desk):
    rig.until(lambda: not psutil.Process(rig.process.pid).children() and rig.default_button(desk), poll_s=0.1)
    rig.focus(desk)
    time.sleep(0.8)


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_consent_a_questionnaire_and_two_tasks(rig, desk):
    from Xlib import X  # Only on Linux.

    rig.press("p", "1", "Tab", "Tab", "2", "3")
    start(rig, desk)
    turn(rig, "form-page", "space")
    turn(rig, "form-consent-text", NEXT)
    turn(rig, None, "1", "Return")
    turn(rig, "form-consent-unticked", "1", "Return", "Prior")  # Agreeing does not work yet.
    assert not list(rig.folder.rglob("*.tsv"))
    turn(rig, "form-consent-ticks", (0, 0.05), "Return")
    turn(rig, "form-consent-decision", "1", "Return")

    for _ in range(3):
        rig.answer("t")
    live = rig.window_titled("Live view")
    place = live.get_geometry()

    def look_at_live_view(name, is_ready):
        """On a second screen it would be in sight all along."""
        live.configure(stack_mode=X.Above)
        rig.until(is_ready, poll_s=0.1)
        rig.click_pixel(place.x + 300, place.y + 40)
        time.sleep(1.3)
        rig.snap(name)
        live.configure(stack_mode=X.Below)

    def alerts():
        return ALERT in (rig.pixel(place.x + 34, place.y + down) for down in range(90, 200, 10))

    rig.next_stimulus()
    look_at_live_view("live-view", lambda: not rig.lit() or not alerts())
    rig.press("F9")
    rig.answer("f")
    rig.until(rig.on_page)
    look_at_live_view("live-view-paused", alerts)
    rig.answer("f")
    rig.answer("f")

    turn(rig, "form-rating", "Return", "2", "Right", "Return")  # Next waits for an answer.
    turn(rig, None, BACK)
    turn(rig, None, (0.2, 0.02), NEXT)
    turn(rig, "form-rating-labels", "1", "space")
    turn(rig, "form-choice", "Down", "Down", "Return")
    turn(rig, "form-number", "7", "0", "Return", "BackSpace", "comma", (0, -0.13), "Return")  # 70 is too many.
    rig.until(lambda: on_form(rig))
    rig.key("Shift_L", True)
    rig.press("h")
    rig.key("Shift_L", False)
    turn(rig, "form-text", "i", "space", "x", "BackSpace", (-0.45, -0.107), "Return")
    turn(rig, "form-last", "Return")
    for count in (1, 2):
        rig.answer("2")
        rig.until(lambda count=count: saved_count("lab", "subitizing_run-1") == count)
    back_at(rig, desk)
    rig.press("j", "Return")  # A participant's last presses start nothing.
    time.sleep(1)
    rig.snap("start-after-visit")
    assert not rig.window_titled("Live view")

    (consent,) = trials("lab", "consent_run-1")
    assert (consent["consented"], consent["ticked"], consent["text_version"]) == ("1", "1|2", "2.1")
    assert [(row["item"], row["value"], row["answer"], row["free_text"]) for row in trials("lab", "naire_run-1")] == [
        ("tense", "3.000000", "", ""),
        ("tense", "4.000000", "", ""),
        ("calm", "1.000000", "Never", ""),
        ("hand", "2.000000", "Right", ""),
        ("sleep", "7.500000", "", ""),
        ("remarks", "", "", "Hi q"),
    ]
    assert {row["value"] for row in events("lab", "naire_run-1")} == {""}
    # The one pause is the operator's: clicking on the live view took no focus.
    assert [row["interrupted"] for row in trials("lab", "arithmetic_run-1")] == list("000010")
    assert read_csv(only("lab", "participants.tsv"), "\t")[0]["age"] == "23"
    assert read_csv(only("lab", "roster.tsv"), "\t")[0]["visits_done"] == "1"

    for keys, title, name in (("t", "Study status", "study-status"), ("o", "Correct", "correct")):
        rig.key("Alt_L", True)
        rig.press(keys)
        rig.key("Alt_L", False)
        rig.until(lambda title=title: rig.window_titled(title), poll_s=0.1)
        rig.focus(rig.window_titled(title))
        time.sleep(1.5)
        if name == "correct":
            rig.press("Tab", "Tab", "p", "2", "Tab", *"typo")
            time.sleep(0.3)
        rig.snap(name)
        rig.press("Return" if name == "correct" else "Escape")
        rig.until(lambda title=title: not rig.window_titled(title), poll_s=0.1)
        rig.focus(desk)
        time.sleep(0.5)
    rig.snap("start-corrected")
    assert [path.name for path in (rig.folder / "lab" / "data").glob("sub-*")] == ["sub-p2"]


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_declining_after_a_picture_leaves_only_that(rig, desk):
    Image.new("RGB", (300, 200), (200, 30, 90)).save("lab/map.png")
    study = rig.folder / "lab" / "study.toml"
    study.write_text(study.read_text(encoding="utf-8").replace("welcome.txt", "map.png"), encoding="utf-8")
    rig.press("p", "1", "Tab", "Tab", "2", "3")
    start(rig, desk)
    assert rig.colour(0.55, 0.06) == (200, 30, 90)
    for acts in (["space"], ["space"], ["3", "space"], [(0, -0.13), NEXT]):
        turn(rig, None, *acts)
    time.sleep(0.3)
    rig.snap("form-declined")
    back_at(rig, desk)
    rig.snap("start-declined")
    saved = sorted(path.name.partition("_task-")[2] for path in (rig.folder / "lab/data").rglob("*") if path.is_file())
    assert saved == [f"consent_run-1_{end}" for end in ("conditions.txt", "events.csv", "meta.json", "trials.csv")]
    assert [(row["consented"], row["ticked"]) for row in trials("lab")] == [("0", "")]
