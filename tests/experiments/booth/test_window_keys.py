"""Keys as the window itself reports them, on a computer that stalls."""

import sys
import time

import pytest

X = pytest.importorskip("Xlib.X", reason="window tests need Linux with Xvfb")

# It prints what it hears with a text field open, and stalls before it deals with any press.
LISTENER = """
import time
from conditions.config.booth_file import BoothFile
from conditions.settings import load_look
from experiments.booth.adapters.opening import open_window
from experiments.booth.responses.forms import ENTER, Typing

display, events, _, _ = open_window(BoothFile(), load_look(), attended=False)
events.cue(0, object.__new__(Typing), None)
display.window.winHandle.push_handlers(on_key_press=lambda *key: time.sleep(0.01))
blank, name = display.build([]), ""
display.flip(blank)
print("ready", flush=True)
while name != "escape":
    display.flip(blank)
    for press in events.poll():
        name = "enter" if press.text == ENTER else press.text or press.names[0]
        print("held" if press.lingers else "typed" if press.text else "pressed", name, flush=True)
"""
REPEATING_S = 0.9  # Xvfb repeats a key after 0.66 s.


def listen(rig):
    rig.start("-c", LISTENER, program=[sys.executable])
    rig.until(lambda: "ready" in rig.console)


def heard(rig):
    rig.press("Escape")
    assert rig.finish() == 0, rig.console
    return rig.console.partition("ready\n")[2].splitlines()


def test_a_held_key_is_pressed_once_and_a_second_press_counts_however_soon(rig):
    listen(rig)
    rig.press("Return", "t", hold_s=REPEATING_S)
    rig.press("Left", hold_s=0.2)
    rig.press("Left")
    lines = heard(rig)
    pressed = [line.removeprefix("pressed ") for line in lines if line.startswith("pressed ")]
    assert pressed == ["return", "t", "left", "left", "escape"]
    assert lines.count("typed enter") == 1
    assert lines.count("typed t") > 1, "the system did repeat the key"
    assert "held t" in lines


def test_a_key_let_go_in_another_window_counts_when_it_is_next_pressed(rig):
    listen(rig)
    ours, notification = rig.window_titled("Numbooth"), rig.root.create_window(900, 0, 50, 50, 0, X.CopyFromParent)
    notification.map()
    rig.focus(ours)
    rig.key("Left", True)
    rig.until(lambda: "pressed left" in rig.console)
    rig.focus(notification)
    rig.key("Left", False)
    rig.focus(ours)
    time.sleep(0.1)
    rig.press("Left")
    assert heard(rig).count("pressed left") == 2


def test_a_key_counts_again_after_shift_came_up_before_it(rig):
    """It then comes up under another name, as digits often do on a French keyboard."""
    listen(rig)
    for _ in range(2):
        for name, down in (("Shift_L", True), ("1", True), ("Shift_L", False), ("1", False)):
            rig.key(name, down)
    assert heard(rig).count("pressed exclamation") == 2
