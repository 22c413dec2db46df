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


def play(rig, steps):
    """`+` is a key going down, `-` one coming up, and `hold` long enough for the system to repeat the last."""
    for step in steps.split():
        time.sleep(REPEATING_S) if step == "hold" else rig.key(step[1:], step[0] == "+")


def heard(rig):
    """All the lines, and the names of the keys that were pressed, but for Shift and the closing Escape."""
    rig.press("Escape")
    assert rig.finish() == 0, rig.console
    lines = rig.console.partition("ready\n")[2].splitlines()
    pressed = [line.removeprefix("pressed ") for line in lines if line.startswith("pressed ")]
    return lines, [name for name in pressed if name not in ("lshift", "escape")]


def test_a_held_key_is_pressed_once_and_a_second_press_counts_however_soon(rig):
    listen(rig)
    play(rig, "+Return hold -Return +t hold -t +t -t")
    lines, pressed = heard(rig)
    assert (pressed, lines.count("typed enter")) == (["return", "t", "t"], 1)
    assert lines.count("typed t") > 2, "the system did not repeat the key"
    assert "held t" in lines


def test_a_key_is_the_same_key_when_shift_changes_its_name(rig):
    """Digits need Shift on a French keyboard."""
    listen(rig)
    play(rig, "+Shift_L +5 -Shift_L hold -5 +Shift_L +5 -5 -Shift_L")
    play(rig, "+Shift_L +1 -Shift_L +Return -1 hold -Return +Shift_L +1 -1 -Shift_L")
    assert heard(rig)[1] == ["percent", "percent", "exclamation", "return", "exclamation"]


def test_a_key_held_while_the_focus_is_away_counts_again_only_if_it_was_let_go(rig):
    listen(rig)
    ours, notification = rig.window_titled("Numbooth"), rig.root.create_window(900, 0, 50, 50, 0, X.CopyFromParent)
    notification.map()
    rig.focus(ours)
    for key, away, after in (("f", "-f", "+f -f"), ("j", "", "hold -j")):
        rig.key(key, True)
        rig.until(lambda key=key: f"pressed {key}" in rig.console)
        rig.focus(notification)
        play(rig, away)
        rig.focus(ours)
        time.sleep(0.2)
        play(rig, after)
    lines, pressed = heard(rig)
    assert pressed == ["f", "f", "j"]
    assert lines.count("typed j") > 1, "the system did not repeat the key"
