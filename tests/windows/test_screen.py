"""What Windows does to the picture and the pointer."""

import json
import os
import subprocess
import time

from tests.experiments.booth.test_window_faults import QUICK
from tests.helpers import meta, only, sets, trials
from tests.windows.conftest import PYTHON

DESKTOP = r"HKCU\Control Panel\Desktop"
ONE_PAIR = [*QUICK, *sets(operations=["addition"])]


def test_at_150_percent_the_picture_has_the_screens_own_pixels(rig, registry):
    registry(DESKTOP, "LogPixels", 144)
    rig.run("arithmetic", *ONE_PAIR)
    rig.answer("t")
    rig.answer("f")
    assert rig.finish() == 0, rig.console
    (segment,) = meta()["segments"]
    assert [segment["screen"][name] for name in ("width_px", "height_px", "scaling_pct")] == [1024, 768, 150]
    assert segment["timing_caveats"] == []


# As a compatibility setting does, before any of our code runs.
UNAWARE = "import ctypes; ctypes.windll.shcore.SetProcessDpiAwareness(0); from experiments.cli import main; main()"


def test_the_check_fails_a_stretched_picture_in_a_window(rig, registry):
    registry(DESKTOP, "LogPixels", 144)
    rig.start("-c", UNAWARE, "check", "--windowed", "--allow-unsynced", program=rig.program[:3])
    rig.until(lambda: "Triggers" in rig.console, poll_s=0.1)
    rig.press_until_it_ends("space", "t", "f", "y", "n")
    findings = {one["name"]: one for one in json.loads(only("data", "check_*.json").read_bytes())["findings"]}
    assert (rig.finish(), findings["Display scaling"]["verdict"], findings["Windowed mode"]["verdict"]) == (
        1,
        "fail",
        "fail",
    )
    assert "150%" in findings["Display scaling"]["measured"]
    assert "Scale to 100%" in findings["Display scaling"]["remedy"]


def test_a_run_in_a_window_is_told_and_marked(rig):
    rig.run("arithmetic", "--windowed", *ONE_PAIR)
    rig.until(lambda: "a refresh or more after its time stamp" in rig.console, poll_s=0.1)
    time.sleep(1)
    rig.snap("windows-notice-windowed")
    assert rig.press_until_it_ends("space", "t") == 0, rig.console
    assert ([row["frame_locked"] for row in trials()], meta()["segments"][0]["timing_caveats"]) == (
        ["0", "0"],
        ["windowed"],
    )


NOTIFICATION = """
import sys, win32con, win32gui
ours = win32gui.FindWindow(None, "Numbooth")
window = win32gui.CreateWindow("static", "", win32con.WS_POPUP | win32con.WS_VISIBLE, 900, 0, 50, 50, 0, 0, 0, None)
win32gui.SetForegroundWindow(window)
sys.stdin.read()
win32gui.SetForegroundWindow(ours)
"""


def test_the_pointer_stays_hidden_when_the_focus_returns(rig):
    rig.run("arithmetic", *ONE_PAIR)
    rig.next_stimulus()
    rig.click(0.1, 0.3)
    rig.click(0, -0.372)
    rig.until(rig.pointer_shown)
    rig.press("q")
    rig.until(lambda: not rig.pointer_shown())
    other = subprocess.Popen(
        [*PYTHON, "-c", NOTIFICATION], stdin=subprocess.PIPE, env=os.environ | {"DISPLAY": rig.name}
    )
    rig.until(rig.on_page)
    other.communicate()
    time.sleep(0.5)
    rig.click(0, -0.372)  # Continue, by touch. The pointer is there already, so the mouse does not move.
    rig.until(rig.lit)
    time.sleep(0.2)
    assert not rig.pointer_shown()


TOUCH = """
import ctypes, sys
user32 = ctypes.WinDLL("user32")
ours = ctypes.c_void_p(user32.FindWindowW(None, "Numbooth"))
press_and_hold_is_off = user32.GetPropW(ours, "MicrosoftTabletPenServiceProperty") & 1
sys.exit(0 if press_and_hold_is_off else 1)
"""


def test_the_window_switches_press_and_hold_off(rig):
    rig.run("arithmetic", *ONE_PAIR)
    rig.until(rig.on_page, poll_s=0.1)
    asked = subprocess.run(
        [*PYTHON, "-c", TOUCH],
        env=os.environ | {"DISPLAY": rig.name},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    assert asked.returncode == 0, asked.stderr
