"""Whole runs of the Windows build, with real keys and a COM port."""

import time

import pytest

import analysis
from tests.experiments.booth.test_window_faults import QUICK
from tests.experiments.test_window_tasks import NUMPAD, NUMPAD_ENTER, assert_port_matches_events
from tests.helpers import TASKS, meta, saved_count, sets, settings, trials

NUM_LOCK = 77


@pytest.mark.parametrize("task", TASKS)
def test_each_demo(rig, com5, task):
    rig.run(task, "--protocol", "demo", "--trigger", "serial:COM5")
    rig.turn_page(f"windows-{task}")
    keys = [*(key if len(key) == 1 else key.title() for key in settings(task).answer_keys), "1", "Return", "space"]
    assert rig.press_until_it_ends(*keys) == 0, rig.console
    (segment,) = meta()["segments"]
    assert segment["versions"]["system"].startswith("Windows")
    assert (segment["keyboard_backend"], segment["frame_locked"], segment["timing_caveats"]) == ("ptb", True, [])
    answered = [row for row in trials() if row["response_key"]]
    assert len(answered) > len(trials()) / 2
    assert {(row["response_device"], row["hardware_timed"]) for row in answered} == {("keyboard", "1")}
    assert {row["response_key"] for row in answered} <= {key.lower() for key in keys}
    assert analysis.load("data").summary(task)["complete"].tolist() == [1]
    assert_port_matches_events(com5)


def test_arrows_are_no_digits_and_the_numpad_is_whatever_num_lock_says(rig):
    rig.run("subitizing", *sets(trials=3, fixation_ms=100, feedback_ms=0, review=False, show_results=False))
    for at, keys in enumerate((["7"], [NUMPAD["2"]], [NUM_LOCK, NUMPAD["4"]])):
        rig.next_stimulus()
        time.sleep(0.05)
        rig.press("Down", "Left", "Right", "Up", "Home", "End", "Prior", "Next", "Insert", NUMPAD_ENTER, *keys)
        rig.until(lambda at=at: saved_count() == at + 1)
    assert rig.finish() == 0, rig.console
    assert [row["response"] for row in trials()] == ["7", "2", "4"]


def test_a_kill_and_a_resume(rig, com5):
    rig.run("arithmetic", "--trigger", "serial:COM5", *QUICK)
    for _ in range(3):
        rig.answer("t")
    rig.next_stimulus()
    rig.process.kill()
    rig.finish()
    assert (saved_count(), meta()["status"]) == (3, "running")
    rig.run("arithmetic", "--trigger", "serial:COM5", "--resume")
    for _ in range(3):
        rig.answer("f")
    assert rig.finish() == 0, rig.console
    assert [(row["response"], row["segment"]) for row in trials()] == list(zip("TTTFFF", "111222", strict=True))
