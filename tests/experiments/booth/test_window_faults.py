"""What goes wrong in labs, in a real window."""

import signal
import sys
import time

import pytest

import analysis
from tests.helpers import ROOT, events, meta, saved_count, sets, trials

X = pytest.importorskip("Xlib.X", reason="window tests need Linux with Xvfb")
x_event = pytest.importorskip("Xlib.protocol.event")

QUICK = sets(
    problems_per_operation=2, distances=[1], practice_problems=0, fixation_ms=100, countdown_s=0, show_results=False
)


def close_window(rig):
    window, atom = rig.window_titled("Numbooth"), rig.root.display.get_atom
    message = (32, [atom("WM_DELETE_WINDOW"), X.CurrentTime, 0, 0, 0])
    window.send_event(x_event.ClientMessage(window=window, client_type=atom("WM_PROTOCOLS"), data=message))
    rig.lit()  # Sends it.


ENDINGS = {
    "escape": lambda rig: rig.press("Escape"),
    "ctrl-c": lambda rig: rig.process.send_signal(signal.SIGINT),
    "closed window": close_window,
    "kill -9": lambda rig: rig.process.kill(),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_ending_in_trial_4_leaves_three_rows_that_can_be_scored(rig, box, cli, ending):
    rig.run("arithmetic", "--trigger", f"serial:{box.path}", *QUICK)
    for _ in range(3):
        rig.answer("t")
    rig.next_stimulus()
    if ending == "escape":
        status, said = cli("run", "arithmetic", "--participant", "P1", "--resume")
        assert (status, "in another window" in said) == (2, True)
    time.sleep(0.1)
    ENDINGS[ending](rig)
    killed = ending == "kill -9"
    assert rig.finish() == (-9 if killed else 1)
    assert "Traceback" not in rig.console
    assert meta()["status"] == ("running" if killed else "aborted")
    summary = analysis.load("data").summary("arithmetic")
    assert (summary["n_trials"][0], summary["complete"][0]) == (3, 0)
    box.unplug()
    assert box.data[-1] == 0
    assert killed or box.codes == [int(event["trigger"]) for event in events() if event["trigger"]]


def test_held_keys_two_keys_lost_focus_and_the_pause_key(rig):
    rig.run("arithmetic", *QUICK)
    rig.next_stimulus()
    time.sleep(0.03)
    rig.key("t", True)
    time.sleep(1.5)  # Long enough to repeat.
    assert (saved_count(), rig.lit()) == (1, True)
    rig.key("t", False)
    rig.answer("f", "t", hold_s=0.001)

    rig.next_stimulus()
    ours, notification = rig.window_titled("Numbooth"), rig.root.create_window(900, 0, 50, 50, 0, X.CopyFromParent)
    notification.map()
    rig.press("q")
    time.sleep(0.2)
    rig.focus(notification)
    rig.press(*"password", hold_s=0.001)  # Sooner than the task can know that the focus has gone.
    rig.until(rig.on_page)
    rig.snap("pause-focus")
    rig.press("t", "space", "Escape")  # Typed into the other window.
    time.sleep(0.3)
    assert (saved_count(), rig.on_page()) == (2, True)
    rig.focus(ours)
    rig.answer("f")

    rig.answer("F9", "t")
    rig.turn_page("pause-operator")
    rig.answer("t")
    rig.answer("t")
    assert rig.finish() == 0
    assert [(row["response"], row["interrupted"]) for row in trials()] == list(zip("TFFTTT", "001010", strict=True))
    assert [event["value"] for event in events() if event["event"] == "uncounted"] == ["t", "q"]


def test_an_unplugged_port_pauses_and_can_be_plugged_in_again(rig, make_box):
    first, second, link = make_box(), make_box(), rig.folder / "port"
    link.symlink_to(first.path)
    rig.run("arithmetic", "--trigger", f"serial:{link}", *QUICK)
    rig.answer("t")
    rig.next_stimulus()
    time.sleep(0.1)
    first.unplug()
    rig.press("t")
    rig.until(lambda: rig.on_page() and saved_count() == 2)
    rig.press("space")
    time.sleep(0.5)
    rig.snap("pause-port")
    assert not rig.lit()
    link.unlink()
    link.symlink_to(second.path)
    rig.press("space")
    for _ in range(4):
        rig.answer("f")
    assert rig.finish() == 0
    second.unplug()
    coded = [event for event in events() if event["trigger"]]
    outside_pauses = [event for event in coded if event["event"] not in ("pause", "pause_end")]
    assert [event["trigger_status"] == "failed" for event in outside_pauses] == [False] * 5 + [True] + [False] * 9
    assert first.codes + second.codes == [
        int(event["trigger"]) for event in coded if event["trigger_status"] != "failed"
    ]
    assert len(trials()) == 6


def test_without_psychtoolbox_the_operator_is_told_and_the_data_say_so(rig):
    (rig.folder / "broken").mkdir()
    (rig.folder / "broken" / "psychtoolbox.py").write_text("raise ImportError('not here')", encoding="utf-8")
    rig.run("arithmetic", *QUICK, PYTHONPATH=str(rig.folder / "broken"))
    rig.until(rig.on_page)
    assert "Hardware keyboard timing is unavailable" in rig.console
    assert saved_count() == 0
    rig.turn_page("notice-no-hardware-timing")
    for key in "tftftf":
        rig.answer(key, hold_s=0.002)
    assert rig.finish() == 0
    assert [(row["response"], row["response_device"], row["hardware_timed"]) for row in trials()] == [
        (key, "window", "0") for key in "TFTFTF"
    ]
    assert meta()["segments"][0]["keyboard_backend"] == "window"


def test_a_script_with_no_participant_asks_in_a_dialog(rig):
    rig.start("--photodiode", program=(sys.executable, ROOT / "experiments" / "operation_span.py"))
    rig.until(lambda: rig.window_titled("Numbooth: ospan"), poll_s=0.1)
    rig.focus(rig.window_titled("Numbooth: ospan"))
    time.sleep(0.3)
    rig.press("equal", "Return")
    time.sleep(0.2)
    rig.snap("dialog")
    rig.press("BackSpace", "a", "7", "Return")
    rig.until(rig.on_page)
    rig.press("Escape")
    assert rig.finish() == 1
    assert meta()["participant"] == "a7"


TEXTURES_SCRIPT = """
import gc, pyglet
from conditions.config.booth_file import BoothFile
from conditions.settings import load_look
from experiments.booth.screens import Text
from experiments.booth.equipment.station import open_station
gc.disable()
with open_station(BoothFile(), load_look()) as station:
    for number in range(600):
        station.display.build([Text(str(number))])
    print(sum(bool(pyglet.gl.glIsTexture(name)) for name in range(1, 2000)))
"""


def test_textures_are_freed_without_the_garbage_collector(rig):
    rig.start("-c", TEXTURES_SCRIPT, program=[sys.executable])
    assert rig.finish() == 0, rig.console
    # One for each of the 160 cached elements, and a few of the window's own.
    assert 160 <= int(rig.console) < 160 + 20


def test_without_psychtoolbox_a_held_key_still_counts_once(rig):
    (rig.folder / "broken").mkdir()
    (rig.folder / "broken" / "psychtoolbox.py").write_text("raise ImportError('not here')", encoding="utf-8")
    rig.run("arithmetic", *QUICK, PYTHONPATH=str(rig.folder / "broken"))
    rig.next_stimulus()
    time.sleep(0.05)
    rig.press("t", hold_s=1.5)
    rig.press("Escape")
    assert (rig.finish(), saved_count()) == (1, 1)
