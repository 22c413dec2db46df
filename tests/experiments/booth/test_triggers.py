"""The trigger line."""

import itertools
from random import Random

import pytest

from conditions.errors import NumboothError
from experiments.booth.equipment.listener import Question
from experiments.booth.model_input import Reply
from experiments.booth.screens import prompt, timed
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.experiments.booth.bench import SHORT, TRUE_FALSE, Bench, assert_separate_pulses
from tests.helpers import VirtualPort, events, meta, play, trials


def test_a_response_trigger_does_not_wait_for_the_blocked_flip():
    bench = Bench((0.2013, "t"))
    bench.ask(prompt("stimulus", trigger=200))
    assert bench.port.writes[2] == (pytest.approx(0.202), 201)


def test_a_keys_code_is_worked_out_before_the_press_and_a_failure_there_waits_for_its_key():
    def play_with(key):
        bench, asked_at = Bench((0.2, key)), []

        def code(response):
            asked_at.append(bench.display.now())
            return {"T": 201}[response.value]

        bench.stage.play([prompt("stimulus")], Question(TRUE_FALSE, code=code))
        return bench.statuses(), asked_at

    assert play_with("t") == ([(201, "sent")], [0, 0])
    with pytest.raises(KeyError):
        play_with("f")


def test_a_response_1_ms_after_an_onset_is_deferred_with_its_true_time():
    bench = Bench((1 / 60 + 0.001, "t"))
    found = bench.ask(prompt("stimulus", trigger=201), timed("feedback", ms=100, trigger=201))
    assert bench.statuses() == [(201, "sent"), (201, "deferred"), (201, "sent")]
    assert found.counted[0][1].onset_s == 1 / 60 + 0.001
    assert_separate_pulses(bench.port.writes)


def test_a_scheduled_onset_wins_over_a_response_that_would_crowd_it():
    bench = Bench((31 / 60 - 0.008, "t"))
    bench.ask(timed("stimulus", ms=500, trigger=1, listen=True), timed("mask", ms=200, trigger=2))
    assert bench.statuses() == [(1, "sent"), (2, "sent"), (201, "deferred")]
    assert bench.port.writes[2] == (pytest.approx(31 / 60), 2)
    assert_separate_pulses(bench.port.writes)


@pytest.mark.parametrize("hz", [60, 240])
def test_pulses_never_merge_and_onsets_keep_their_flips_whenever_the_press_comes(hz):
    rng = Random(hz)
    for _ in range(300):
        bench = Bench((rng.uniform(0.02, 0.33), "t"), hz=hz)
        bench.ask(
            timed("a", ms=100, trigger=5, listen=True),
            timed("b", ms=100, trigger=5),
            prompt("c", limit_ms=100, trigger=5),
            timed("d", ms=50, trigger=5),
        )
        assert all(event.trigger_s == event.onset_s for event in bench.stage.loop.events if event.trigger == 5)
        assert_separate_pulses(bench.port.writes)


def test_a_lost_port_pauses_marks_its_codes_and_loses_no_trial():
    display, tries = VirtualDisplay(), []
    station = virtual_station(display, VirtualPort(display, lost_at_s=12))

    def reopen():
        tries.append(display.now())
        if len(tries) < 3:
            raise NumboothError("Still unplugged.")
        return VirtualPort(display)

    station.reopen_port = reopen
    assert play("arithmetic", station=station, overrides=SHORT).complete
    log = events()
    failed = [event for event in log if event["trigger_status"] == "failed"]
    assert len({event["trial"] for event in failed if event["event"] not in ("pause", "pause_end")}) == 1
    assert sum(event["event"] == "pause" for event in log) == 3
    assert [row["trial"] for row in trials() if row["interrupted"] == "1"] == [str(int(failed[0]["trial"]) + 1)]
    assert len(trials()) == 18


def test_a_crash_keeps_the_finished_trials_and_idles_the_lines():
    display, count = VirtualDisplay(), itertools.count(1)
    port = VirtualPort(display)
    with pytest.raises(ZeroDivisionError):
        play(
            "arithmetic",
            lambda problem: Reply("T", 500 + 1 / (4 - next(count))),
            station=virtual_station(display, port),
        )
    assert (len(trials()), meta()["status"]) == (3, "aborted")
    assert [code for _, code in port.writes[-2:]] == [252, 0]
    assert [code for _, code in port.writes if code] == [
        int(event["trigger"]) for event in events() if event["trigger"]
    ]
