"""Escape, lost focus, taps and failures at the worst possible moment."""

import errno
import os
import sys
from pathlib import Path

import pytest

from conditions.errors import NumboothError
from conditions.ospan.design import Set
from conditions.ospan.sums import Sum
from experiments.booth.model_input import Reply
from experiments.booth.responses.protocol import Press
from experiments.booth.saving import recorder
from experiments.booth.screens import Text
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.session.request import Request, prepare
from experiments.task import load_task
from tests.helpers import (
    ROOT,
    SteppingDisplay,
    VirtualPort,
    call,
    events,
    meta,
    play,
    read_csv,
    saved_count,
    stop_after,
    trials,
    write_csv,
)

SIX = {"problems_per_operation": 2, "distances": [1], "practice_problems": 0}
ONE_SET = {"set_sizes": [2], "combined_practice": []}


def with_presses(station, presses_for):
    """Replace the model's presses, in the windows for which `presses_for` gives (delay, key or place) pairs."""
    cue = station.model.cue

    def cue_instead(onset_s, response, about):
        cue(onset_s, response, about)
        if (presses := presses_for(about)) is not None:
            station.model._due.clear()
            for delay_s, what in presses:
                place = None if isinstance(what, str) else what
                station.model._due.append(
                    Press(onset_s + delay_s, ("click" if place else what,), "mouse", False, place)
                )

    station.model.cue = cue_instead
    return station


def test_a_key_during_the_flash_counts_and_a_tap_on_the_hidden_pad_does_not():
    presses = [(0.3, (0, -0.39)), (0.5, "5")]
    play(
        "subitizing", station=with_presses(virtual_station(), lambda flash: flash and presses), overrides={"trials": 2}
    )
    assert {(row["response"], row["rt_ms"]) for row in trials()} == {("5", "500.00")}


def test_a_double_click_on_solved_does_not_judge_the_sum():
    def presses(about):
        if isinstance(about, Sum):
            return [(0.07, (-0.1, -0.41)), (0.9, "f")]
        return [(1, (-0.1, -0.41))] if hasattr(about, "sum") else None

    play("ospan", station=with_presses(virtual_station(), presses), overrides=ONE_SET | {"two_screens": True})
    assert [row["response"] for row in trials()] == ["F", "F", ""]


def test_lost_focus_during_its_letter_gives_a_timed_out_sum_no_second_try():
    def steal(display, picture):
        if not saved_count() and any(isinstance(one, Text) and len(one.text) == 1 for one in picture):
            display.lost_focus = True

    station = with_presses(
        virtual_station(SteppingDisplay(on_flip=steal)), lambda about: [] if hasattr(about, "sum") else None
    )
    play("ospan", station=station, overrides=ONE_SET)
    assert (trials()[0]["timed_out"], trials()[0]["interrupted"]) == ("1", "1")
    assert sum(event["event"] == "stimulus" for event in events()) == 4


@pytest.mark.parametrize("after_ms", [-1, 2, 12, 20, 30])
def test_around_escape_a_response_has_both_its_code_and_its_row_or_neither(after_ms):
    presses = sorted([(0.505, "escape"), (0.505 + after_ms / 1000, "t")])
    play("arithmetic", station=with_presses(virtual_station(), lambda problem: problem and presses), overrides=SIX)
    assert sum(event["event"] == "response" for event in events()) == len(trials()) == (after_ms < 10)


def test_the_recall_code_agrees_with_the_row_when_entries_run_over():
    play("ospan", lambda about: Reply(about.letters + "_" if isinstance(about, Set) else "T", 500), overrides=ONE_SET)
    assert (trials()[-1]["correct"], [event["trigger"] for event in events() if event["event"] == "response"][-1]) == (
        "1",
        "201",
    )


def test_a_port_lost_in_the_last_trial_is_reported():
    play("arithmetic", overrides=SIX, out="rehearsal")
    display, last_s = VirtualDisplay(), float(trials("rehearsal")[-1]["onset_s"])
    outcome = play("arithmetic", station=virtual_station(display, VirtualPort(display, last_s + 0.4)), overrides=SIX)
    assert outcome.complete
    assert "trigger port failed (unplugged)" in outcome.describe()


def test_a_disk_that_fails_on_the_last_row_leaves_the_run_open_and_keeps_the_row(tmp_path, monkeypatch):
    sync, struck, station = recorder.os.fsync, [], virtual_station()
    station.durable = True
    monkeypatch.setattr(Path, "home", lambda: tmp_path)

    def strike_once(descriptor):
        if saved_count() == 6 and not struck:
            struck.append(True)
            raise OSError(errno.EIO, "")
        sync(descriptor)

    monkeypatch.setattr(recorder.os, "fsync", strike_once)
    outcome = play("arithmetic", station=station, overrides=SIX)
    assert (outcome.complete, meta()["status"], len(trials())) == (False, "aborted", 5)
    assert [row["trial"] for row in trials(next(tmp_path.glob("numbooth-rescue-*")))] == list("123456")


# From the third row on, no call that touches the data folder ever returns, and nobody presses Escape.
HUNG_SHARE = """
import os, pathlib, sys, threading
from experiments.booth.saving import disk
from experiments.booth.simulated.display import virtual_station
from tests.helpers import play

disk.GIVE_UP_S, pathlib.Path.home, hung, sync = 1, pathlib.Path.cwd, [], os.fsync

def hang_at_row_3(descriptor):
    if not hung and sum(path.read_bytes().count(b"\\n") for path in pathlib.Path("data").rglob("*_trials.csv")) > 3:
        hung.append(True)
        threading.Event().wait()
    sync(descriptor)

def hang_on_the_share(event, arguments):
    touches = event in ("open", "os.remove", "os.rename", "os.scandir")
    if hung and touches and "data" in pathlib.Path(str(arguments[0])).parts:
        threading.Event().wait()

os.fsync = hang_at_row_3
sys.addaudithook(hang_on_the_share)
station = virtual_station()
station.durable = True
print(play("arithmetic", station=station).describe())
"""


def test_a_disk_that_hangs_for_good_stops_the_run_and_lets_the_process_exit(tmp_path):
    said = call(sys.executable, "-c", HUNG_SHARE, env=os.environ | {"PYTHONPATH": str(ROOT)}, timeout=90)
    (rescue,) = tmp_path.glob("numbooth-rescue-*")
    assert "no answer for 1 s" in said
    assert str(rescue) in said
    assert [row["trial"] for row in trials(rescue)] == list("123")
    assert (meta()["status"], meta(rescue)["status"]) == ("running", "aborted")


def test_a_last_row_that_lacks_only_its_line_end_is_kept():
    path = play("arithmetic", station=stop_after(virtual_station(), 3), overrides=SIX).files.trials
    path.write_bytes(path.read_bytes()[:-1])
    play("arithmetic", resume=True)
    assert [(row["trial"], row["segment"]) for row in trials()] == list(zip("123456", "111222", strict=True))
    assert not list(path.parent.glob("*.torn"))


def next_plan(task):
    return prepare(load_task(task), Request("P1", Path("data"), simulated=True)).plan


def test_history_is_replayed_in_trial_order_and_refused_if_rows_are_gone():
    path = play("relational").files.trials
    rows, before = read_csv(path), next_plan("relational")
    write_csv(path, sorted(rows, key=lambda row: row["correct"]))
    assert (next_plan("relational").level, next_plan("relational").window) == (before.level, before.window)
    for kept in (rows[:19], rows[1:]):
        write_csv(path, kept)
        with pytest.raises(NumboothError, match="lost or doubled"):
            next_plan("relational")


def test_a_fixed_run_moves_nobody_up():
    play("subitizing", overrides={"adaptive": False, "start_level": 9, "trials": 2})
    assert next_plan("subitizing").level == 1


def test_a_resume_keeps_its_history_though_the_clock_was_set_back():
    first = play("subitizing").files
    first.meta.write_bytes(first.meta.read_bytes().replace(b'"started_at": "20', b'"started_at": "21'))
    play("subitizing", session=2, station=stop_after(virtual_station(), 61))
    levels = [int(row["level"]) for row in read_csv(play("subitizing", session=2, resume=True).files.trials)]
    assert 1 < levels[0] == levels[1]
