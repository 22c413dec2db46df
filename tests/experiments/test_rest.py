"""Rest, and a lab's own task that has no trials at all."""

from pathlib import Path

import numpy as np
import pytest

import analysis
from conditions.speech.sounds import make_tone
from experiments.booth.simulated.display import virtual_station
from tests.helpers import (
    SteppingDisplay,
    VirtualPort,
    assert_valid_bids,
    edit,
    events,
    play,
    read_csv,
    stop_after,
    trials,
)


def test_blocks_last_their_time_between_their_codes_and_a_tone_ends_closed_eyes():
    display = SteppingDisplay()
    port = VirtualPort(display)
    assert play("rest", station=virtual_station(display, port), overrides={"block_s": 5}).complete
    sent = [(time_s, code) for time_s, code in port.writes if code]
    assert [code for _, code in sent] == [250, 233, 91, 93, 92, 93, 91, 93, 92, 93, 251]
    assert [sent[at + 1][0] - sent[at][0] for at in (2, 4, 6, 8)] == pytest.approx([5] * 4, abs=0.001)
    tones = [float(event["onset_s"]) for event in events() if event["event"] == "sound"]
    assert tones == pytest.approx([sent[5][0], sent[9][0]], abs=0.02)
    assert [(row["eyes"], float(row["rested_s"])) for row in trials()] == [("open", 5), ("closed", 5)] * 2


def test_the_tone_has_its_pitch_and_no_click():
    samples = make_tone(660, 600).samples
    assert np.abs(np.fft.rfft(samples, 48_000)).argmax() == 660
    assert max(abs(samples[0]), abs(samples[-1])) < 0.05 * np.abs(samples).max()


def test_a_block_that_loses_the_focus_is_given_again_and_the_pause_is_marked():
    def lose_focus_once(display, picture):
        if 6 < display.time_s < 6.02:
            display.lost_focus = True

    play(
        "rest",
        station=virtual_station(SteppingDisplay(on_flip=lose_focus_once)),
        overrides={"block_s": 5, "eyes": ["open"]},
    )
    assert [event["trigger"] for event in events() if event["trigger"]] == "250 233 91 253 254 91 93 251".split()  # noqa: SIM905
    assert [row["rested_s"] for row in trials()] == [trials()[0]["rested_s"]]


def test_it_resumes_and_is_a_proper_run_that_no_participant_is_shown(cli):
    assert not play("rest", station=stop_after(virtual_station(), 1)).complete
    assert play("rest", resume=True).complete
    play("dots", protocol="demo", overrides={"show_results": False})
    assert cli("analyze", "data", "--out", "out") == cli("bids", "data", "--out", "bids") == (0, "")
    (run,) = read_csv("out/rest_summary.csv")
    assert [run[name] for name in ("eyes_open_s", "eyes_closed_s", "flags", "run_counts")] == [
        "120.0",
        "120.0",
        "",
        "1",
    ]
    assert read_csv("out/problems.csv") == []
    assert "rested for 4 blocks of 60 s" in Path("out/report.html").read_text(encoding="utf-8")
    assert cli("handout", "data", "--participant", "P1", "--out", "page.html")[0] == 2


def test_a_labs_task_with_no_trials_is_a_proper_run(cli):
    assert cli("init", ".")[0] == cli("new-task", "film")[0] == 0
    script = Path("tasks/film/procedure.py")
    edit(
        script,
        "TASK = Task(",
        "def procedure(booth, run, plan):\n    booth.show(timed('film', ms=5000))\n\n\nTASK = Task(",
    )
    edit(script, "TASK = Task(", "class Nothing:\n    trials_planned = 0\n\n\nTASK = Task(")
    script.write_text(
        script.read_text(encoding="utf-8")
        + "\nimport dataclasses\n"
        + "TASK = dataclasses.replace(TASK, plan=lambda run: Nothing(), heaviest=lambda *_: [])\n",
        encoding="utf-8",
    )
    assert cli("simulate", "film", "--participants", 2, "--set", "show_results=false") == (0, "")
    assert cli("analyze", "data", "--out", "out") == cli("bids", "data", "--out", "bids") == (0, "")
    summary = analysis.load("data").summary("film")
    assert summary[["participant", "complete", "run_counts"]].to_numpy().tolist() == [
        ["sim001", 1, 1],
        ["sim002", 1, 1],
    ]
    assert_valid_bids("bids")
