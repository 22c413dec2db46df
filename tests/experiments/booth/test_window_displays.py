"""Displays and drivers that would spoil the time stamps, through the stand-ins in tests/display."""

import statistics
import time
from pathlib import Path

import pytest

import analysis
from tests.experiments.booth.test_window_faults import QUICK
from tests.helpers import events, meta, sets, trials


@pytest.mark.parametrize(("refresh", "cause"), [(None, "flips"), ("60 variable", "the refresh is variable")])
def test_a_display_with_no_fixed_refresh_is_refused_and_leaves_no_run(rig, refresh, cause):
    rig.refresh = refresh
    rig.run("arithmetic")
    assert rig.finish() == 2
    assert f"no usable vertical sync: {cause}" in rig.console
    assert "--allow-unsynced" in rig.console
    assert len(rig.console.splitlines()) == 1
    assert not list((rig.folder / "data").iterdir())


def test_allowed_it_is_paced_and_the_data_say_so(rig):
    rig.refresh = None
    rig.run("arithmetic", "--allow-unsynced", *QUICK)
    for _ in range(6):
        rig.answer("t")
    assert rig.finish() == 0
    assert "at 60 Hz by the clock" in rig.console
    assert {row["frame_locked"] for row in trials()} == {"0"}
    assert meta()["segments"][0]["timing_caveats"] == ["no_sync"]
    assert min(float(one["duration_s"]) for one in events() if one["event"] == "fixation") > 0.08


@pytest.mark.parametrize("refresh", ["60 busy", "75 silent", "60 queued"])
def test_triggers_follow_the_pixels_on_an_awkward_but_sound_display(rig, box, refresh):
    rig.refresh = refresh
    rig.run("arithmetic", "--trigger", f"serial:{box.path}", *QUICK, *sets(problems_per_operation=4))
    seen = []
    for _ in range(12):
        seen.append(rig.next_stimulus())
        time.sleep(0.04)
        rig.press("t")
        rig.until(lambda: not rig.lit())
    assert rig.finish() == 0, rig.console
    box.unplug()
    assert {row["frame_locked"] for row in trials()} == {"1"}
    assert meta()["segments"][0]["refresh_hz"] == pytest.approx(int(refresh[:2]), abs=0.2)
    sent = [at for at, code in box.received if 0 < code < 200]
    # The fault would be a whole frame. The benchmark has the real figure.
    assert abs(statistics.median(a - b for a, b in zip(sent, seen, strict=True))) < 0.008


def test_variable_refresh_that_sets_in_later_is_told_and_marked(rig):
    rig.refresh = "60 later"
    rig.run("arithmetic", *QUICK, *sets(practice_problems=1))
    rig.answer("t")
    Path("variable").touch()
    rig.turn_page()
    rig.turn_page("notice-sync-lost")
    for _ in range(5):
        rig.answer("t")
    assert meta()["segments"][0]["timing_caveats"] == ["sync_lost"]  # Already, in case of a kill.
    rig.answer("t")
    assert rig.finish() == 0
    assert "stopped keeping a fixed refresh" in rig.console
    assert "notice" in [event["event"] for event in events()]
    assert [row["frame_locked"] for row in trials()] == list("1000000")
    assert meta()["segments"][0]["timing_caveats"] == ["sync_lost"]
    assert "no_hardware_timing" in analysis.analyze("data", "out").summary("arithmetic")["flags"][0]
    assert "In 1 run the display stopped keeping a fixed refresh" in Path("out/report.html").read_text(encoding="utf-8")


def test_so_is_one_that_sets_in_during_the_last_block(rig):
    rig.refresh = "60 later"
    rig.run("arithmetic", *QUICK)
    for _ in range(6):
        rig.answer("t")
        Path("variable").touch()
    assert (rig.finish(), meta()["segments"][0]["timing_caveats"]) == (0, ["sync_lost"])
    assert "stopped keeping a fixed refresh" in rig.console
