"""Streams, voiding, the time limit and sound, on the virtual display."""

import itertools
import math
import time
from collections import Counter
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import analysis
from conditions.errors import NumboothError
from conditions.speech.sounds import load_sound
from experiments.booth.equipment.refresh import Refresh
from experiments.booth.model_input import Reply
from experiments.booth.responses.protocol import Press
from experiments.booth.saving import recorder
from experiments.booth.screens import Text, TimeBar, timed
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.booth.simulated.speaker import VirtualSpeaker
from experiments.support.nback import Detector
from tests.experiments.booth.bench import Bench, assert_separate_pulses
from tests.helpers import (
    ROOT,
    SteppingDisplay,
    VirtualPort,
    events,
    meta,
    play,
    read_csv,
    saved_count,
    stop_after,
    trials,
    tries,
)

ONE_BLOCK = {"levels": [2], "practice_trials": 0, "blocks": 1, "show_results": False}


def onsets(name="stimulus"):
    return np.array([float(event["onset_s"]) for event in events() if event["event"] == name])


@pytest.mark.parametrize("hz", tries([60], [60, 144]))
def test_every_onset_is_on_its_planned_frame_though_a_write_takes_a_second(monkeypatch, hz):
    """The disk's seconds are the display's: a write returns only once so much simulated time has passed."""
    display, flush, start = SteppingDisplay(hz), recorder._GrowingFile.flush, recorder.Recorder._start
    disk, kept = SimpleNamespace(job=None, busy_until_s=0), []

    def started(own, job):
        start(own, job)
        disk.job = own._latest

    def slowly(file, *arguments):
        disk.busy_until_s = display.time_s + bool(file.unsaved)
        give_up = time.monotonic() + 1  # After the run, no simulated time passes.
        while display.time_s < disk.busy_until_s and time.monotonic() < give_up:
            time.sleep(0.0002)
        flush(file, *arguments)

    def watch(display, picture):
        """The real disk takes no simulated time, however busy this machine is."""
        while disk.job and not disk.job.done() and display.time_s >= disk.busy_until_s:
            time.sleep(0.0002)
        if len(display.frames) % 20 == 0:
            kept.append((display.time_s, saved_count()))

    monkeypatch.setattr(recorder._GrowingFile, "flush", slowly)
    monkeypatch.setattr(recorder.Recorder, "_start", started)
    display.on_flip, station = watch, virtual_station(display)
    station.durable = True
    assert play("nback", station=station, protocol="dual", overrides=ONE_BLOCK | {"item_every_ms": 2990}).complete
    frames = (onsets() - onsets()[0]) * hz
    np.testing.assert_allclose(frames, [math.floor(2.99 * hz * at + 0.5) for at in range(22)], atol=0.01)
    np.testing.assert_allclose(onsets("sound"), onsets(), atol=1e-5)
    # What a kill would have lost: the trials that had begun, and were not on disk.
    behind = [np.sum(onsets() <= now_s) - rows / 2 for now_s, rows in kept]
    assert 2 <= max(behind) <= 3


def test_a_stall_delays_one_onset_and_no_later_one():
    def stall(display, picture):
        if any(isinstance(one, Text) and len(one.text) == 1 for one in picture) and not stalls and saved_count() == 3:
            stalls.append(display.wait(0.1))

    stalls = []
    play("nback", station=virtual_station(SteppingDisplay(on_flip=stall)), overrides=ONE_BLOCK)
    late = np.round((onsets() - onsets()[0] - 3 * np.arange(22)) * 60)
    assert sorted(late) == [0] * 21 + [6]
    assert sum(int(row["dropped_frames"]) for row in trials()) == 6


@pytest.mark.parametrize("hz", [60, 144])
def test_a_press_at_any_moment_belongs_to_exactly_one_trial(hz):
    display, rng, pressed = VirtualDisplay(hz), Random(hz), []
    port = VirtualPort(display)
    station = virtual_station(display, port)
    cue = station.model.cue

    def press_around_the_edges(onset_s, response, about):
        if about is None:
            return cue(onset_s, response, about)
        moments = rng.sample([0, 1e-4, 0.5, 1.7, 3 - 1 / hz, 3 - 2e-3, 3 - 1e-5], rng.randrange(4))
        own = [Press(onset_s + moment, (rng.choice("fj"),), "model", True) for moment in sorted(moments)]
        pressed.extend(own)
        return station.model._due.extend(own)

    station.model.cue = press_around_the_edges
    play("nback", station=station, protocol="dual", overrides=ONE_BLOCK | {"blocks": 3})
    rows, logged = trials(), [event for event in events() if event["event"] in ("response", "entry", "uncounted")]
    assert len(logged) == len(pressed) > 60
    for row in rows:
        start_s, key = float(row["onset_s"]), "f" if row["channel"] == "position" else "j"
        own = [
            one.time_s - start_s for one in pressed if one.names[0] == key and -1e-6 < one.time_s - start_s < 3 - 1e-6
        ]
        assert row["pressed"] == str(int(bool(own)))
        assert not own or float(row["rt_ms"]) == pytest.approx(1000 * own[0], abs=0.01)
        kinds = Counter(event["event"] for event in logged if event["trial"] == row["trial"])
        assert kinds == Counter(["response", *["entry"] * 9][: len(own)])
    responses = {event["trial"]: event["trigger"] for event in logged if event["event"] == "response"}
    codes = {"1": "201", "0": "202", "": "203"}
    assert responses == {row["trial"]: codes[row["correct"]] for row in rows if row["pressed"] == "1"}
    assert_separate_pulses(port.writes)
    assert [code for _, code in port.writes if code] == [
        int(event["trigger"]) for event in events() if event["trigger"]
    ]
    assert {event["trigger_status"] for event in events() if event["event"] == "stimulus"} == {"sent"}


def test_a_press_in_the_last_frame_of_a_closing_blank_counts():
    bench = Bench((1 / 60 + 0.995, "t"))
    collected = bench.ask(timed("stimulus", Text("1"), ms=500, listen=True), timed("blank", ms=500))
    assert collected.response.value == "T"


def interrupting(when, how):
    """A station whose window loses the focus, or whose operator presses F9, the first time that `when` holds."""

    def meddle(display, picture):
        if not done and when(picture):
            done.append(True)
            display.lost_focus, station.listener.pause_asked = how == "focus", how == "F9"

    done, station = [], virtual_station(SteppingDisplay(on_flip=meddle))
    return station


@pytest.mark.parametrize("how", ["focus", "F9", "Escape"])
def test_an_interrupted_block_is_drawn_afresh_and_not_scored(how):
    perfect = Detector(99, 1, 0, 500, Random(1))
    station = stop_after(virtual_station(), 7) if how == "Escape" else interrupting(lambda _: saved_count() == 7, how)
    if not play("nback", perfect, station=station, overrides=ONE_BLOCK).complete:
        assert play("nback", perfect, resume=True).complete
    first, second = ([row["item"] for row in trials() if row["block"] == block] for block in "12")
    assert (len(first) in (7, 8), len(second), first == second[: len(first)]) == (True, 22, False)
    run = analysis.load("data").summary("nback").iloc[0]
    assert (run["complete"], run["hits"], run["correct_rejections"]) == (1, 6, 14)
    assert len(onsets("void")) == len(onsets("pause")) == (how != "Escape")


@pytest.mark.parametrize("task", ["digitspan", "corsi"])
@pytest.mark.parametrize("how", ["focus", "Escape"])
def test_an_interrupted_sequence_is_never_shown_again(task, how):
    overrides = {"practice_trials": 0, "directions": ["forward"], "shortest": 6, "longest": 6}
    overrides |= (
        {"trials": 1, "forward_start": 6, "backward_start": 6} if task == "digitspan" else {"trials_per_length": 1}
    )

    def at_recall(picture):
        is_there = any(getattr(one, "label", "") == "Done" for one in picture)
        station.listener.stop_asked |= is_there and how == "Escape"
        return is_there

    station = interrupting(at_recall, how)
    if not play(task, station=station, overrides=overrides).complete:
        play(task, resume=True)
    shown = [str(int(event["trigger"]) - 10) for event in events() if event["event"] == "stimulus"]
    (row,) = trials()
    assert (len(shown), "|".join(shown[6:]), shown[:6] == shown[6:]) == (12, row["presented"], False)
    if how == "focus":
        assert [event["trial"] for event in events() if event["event"] == "stimulus"] == [""] * 6 + ["1"] * 6


@pytest.mark.parametrize("hz", [60, 144])
def test_a_round_lasts_its_time_whatever_comes_between_problems(hz):
    class SlowToBuild(SteppingDisplay):
        def build(self, elements):
            self.wait(0.03)
            return elements

    display = SlowToBuild(hz)
    play(
        "fluency",
        lambda problem: Reply(problem.answer, 1500),
        station=virtual_station(display),
        overrides={"practice_problems": 0},
    )
    assert sum(int(event["frames_shown"]) for event in events() if event["event"] == "stimulus") == pytest.approx(
        60 * hz, abs=0.03 * hz + 1
    )
    *answered, last = trials()
    assert ({row["correct"] for row in answered}, last["response"], last["correct"], last["ends_block"]) == (
        {"1"},
        "",
        "",
        "1",
    )
    assert analysis.load("data").summary("fluency")["correct_per_min"][0] == len(answered)
    widths = [one.width * left for _, picture, left in display.frames for one in picture if isinstance(one, TimeBar)]
    assert all(later <= earlier + 1e-9 for earlier, later in itertools.pairwise(widths))
    assert (widths[0], widths[-1] < 0.01) == (1.1, True)


@pytest.mark.parametrize("how", ["focus", "F9"])
def test_a_pause_voids_the_round_and_a_fresh_one_follows(how):
    station = interrupting(lambda _: saved_count() == 5, how)
    play("fluency", lambda problem: Reply(problem.answer, 1500), station=station, overrides={"practice_problems": 0})
    blocks = Counter(row["block"] for row in trials())
    assert (blocks["1"] in (5, 6), analysis.load("data").summary("fluency")["attempted"][0]) == (True, blocks["2"] - 1)


def test_a_time_limit_stands_still_in_a_pause():
    bench = Bench((0.5, "f9"), (5, "space"))
    loop = bench.stage.loop
    with loop.time_limit(2000):
        bench.stage.play([timed("first", ms=1000)])
        bench.stage.between_trials(may_pause=True)
        assert (bench.display.time_s > 5, loop.frames_left) == (True, 60)


@pytest.mark.parametrize("hz", [60, 144])
def test_the_next_pair_comes_150_ms_after_an_answer_and_later_after_an_error(hz):
    play("switching", station=virtual_station(VirtualDisplay(hz)))
    rows = [(one, two) for one, two in itertools.pairwise(trials()) if two["interval_ms"]]
    assert len(rows) > 190
    assert {one["correct"] for one, _ in rows} == {"0", "1"}
    for one, two in rows:
        gap_ms = 1000 * (float(two["onset_s"]) - float(one["onset_s"])) - float(one["rt_ms"])
        assert gap_ms == pytest.approx(float(two["interval_ms"]), abs=0.02)
        assert gap_ms == pytest.approx(150 if one["correct"] == "1" else 1500, abs=500 / hz + 0.02)


def test_n_is_carried_to_the_next_day_and_only_within_its_own_kind():
    perfect, short = Detector(99, 1, 0, 500, Random(1)), {"blocks": 2}

    def levels(protocol, **overrides):
        rows = read_csv(play("nback", perfect, protocol=protocol, overrides=short | overrides).files.trials)
        return list(dict.fromkeys((row["phase"], int(row["n"])) for row in rows))

    assert levels("adaptive") == [("practice", 1), ("test", 1), ("test", 2)]
    assert levels("dual")[-1] == levels("adaptive", carry_over=False)[-1] == ("test", 2)
    assert levels("adaptive") == [("test", 3), ("test", 4)]


def test_a_slow_card_is_told_in_time_and_one_that_stops_ends_the_run():
    station = virtual_station()
    station.open_speaker = lambda: VirtualSpeaker(station.display.now, latency_s=0.25)
    play(
        "digitspan",
        station=station,
        protocol="spoken",
        overrides={"trials": 1, "practice_trials": 0, "directions": ["forward"]},
    )
    # This card needs longer than the blank before a digit lasts.
    np.testing.assert_allclose(onsets("sound") - onsets(), [0, 0, 0], atol=1e-5)
    assert [event["value"] for event in events() if event["event"] == "sound"] == trials()[0]["presented"].split("|")
    assert len(meta()["segments"][0]["sound"]["files"]) == 9

    class Unplugged(VirtualSpeaker):
        def play(self, sound, at_s, event):
            if saved_count("unplugged") < 6:
                super().play(sound, at_s, event)

    station = virtual_station()
    station.open_speaker = lambda: Unplugged(station.display.now)
    outcome = play("nback", station=station, protocol="dual", out="unplugged", overrides=ONE_BLOCK)
    assert (outcome.complete, "sound output has stopped" in outcome.error) == (False, True)
    assert len(trials("unplugged")) == 2 * sum(event["event"] == "sound" for event in events("unplugged"))


def test_the_shipped_speech_begins_at_once_and_is_level():
    paths = sorted((ROOT / "conditions" / "speech").glob("*/*.wav"))
    assert len(paths) == 2 * 17
    for path in paths:
        samples, rate_hz = soundfile.read(path)
        assert np.abs(samples[: rate_hz // 500]).max() > 0.015 * np.abs(samples).max(), path
        assert 20 * math.log10(np.std(samples) / 0.08) == pytest.approx(0, abs=1), path
        assert 0.15 < len(samples) / rate_hz < 0.8, path


@pytest.mark.parametrize(
    ("rate_hz", "subtype", "channels"), [(44100, "PCM_16", 2), (8000, "PCM_U8", 1), (96000, "FLOAT", 1)]
)
def test_a_labs_own_recording_is_trimmed_and_levelled(rate_hz, subtype, channels):
    tone = 0.5 * np.cos(2 * np.pi * 440 * np.arange(round(0.3 * rate_hz)) / rate_hz)
    soundfile.write("k.wav", np.tile(np.pad(tone, rate_hz // 2)[:, None], channels), rate_hz, subtype)
    sound = load_sound(Path("k.wav"))
    assert (sound.ms, np.std(sound.samples)) == (pytest.approx(300, abs=3), pytest.approx(0.08, abs=0.001))
    assert np.abs(np.fft.rfft(sound.samples, 48000)).argmax() == 440


def test_speech_that_is_missing_or_too_long_is_refused(cli):
    Path("conditions/speech/en").mkdir(parents=True)
    for digit in range(1, 9):
        soundfile.write(f"conditions/speech/en/{digit}.WAV", np.ones(4000) / 2, 8000, format="WAV")
    with pytest.raises(NumboothError, match="There is no spoken 9 in 'en'"):
        play("digitspan", protocol="spoken", study_folder=Path())
    soundfile.write("conditions/speech/en/9.wav", np.ones(9000) / 2, 8000)
    with pytest.raises(NumboothError, match="and the next item comes after 1000"):
        play("digitspan", protocol="spoken", study_folder=Path())


def test_a_rate_that_was_measured_slightly_wrong_moves_no_onset():
    station = virtual_station(SteppingDisplay())
    station.refresh = Refresh(1 / 60.02)
    play("nback", station=station, overrides=ONE_BLOCK)
    np.testing.assert_allclose(onsets() - onsets()[0], 3 * np.arange(22), atol=1e-5)
