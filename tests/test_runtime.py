"""The frame loop, responses and triggers on the virtual display, whose flips block as real ones do."""

import itertools
from random import Random

import pytest

from conditions.config.booth_file import BoothFile
from conditions.config.wording import load_wording
from conditions.errors import NumboothError
from experiments.booth.hardware import Press
from experiments.booth.model_input import Reply
from experiments.booth.responses.keymap import queue_names, window_names
from experiments.booth.responses.listener import Window
from experiments.booth.screens import Box, Choices, Option, Text, prompt, timed
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from experiments.booth.stage import Stage
from experiments.booth.timing.refresh import measure, objection
from tests.helpers import TASKS, SteppingDisplay, VirtualPort, events, meta, play, saved_count, trials

TRUE_FALSE = Choices((Option("T", ("t",)), Option("F", ("f",))))
SHORT = {"problems_per_operation": 6, "practice_problems": 0}


class Bench:
    """A stage with scripted presses in place of a model. Its first flip is at 1/60 s."""

    def __init__(self, *presses, hz=60):
        self.display = SteppingDisplay(hz)
        self.port = VirtualPort(self.display)
        station = virtual_station(self.display, self.port)
        station.model.cue = lambda *_: None
        station.model._due.extend(Press(time_s, (key,), "keyboard", True) for time_s, key in presses)
        self.stage = Stage(station, load_wording("en"))

    def ask(self, *screens):
        return self.stage.play(screens, Window(TRUE_FALSE, code=lambda value: 201))[1]

    def statuses(self):
        sent = sorted((event for event in self.stage.loop.events if event.trigger), key=lambda event: event.trigger_s)
        return [(event.trigger, event.trigger_status) for event in sent]


def assert_separate_pulses(writes):
    assert [code > 0 for _, code in writes] == [True, False] * (len(writes) // 2)
    assert all(later - earlier >= 0.01 - 1e-9 for (earlier, _), (later, _) in itertools.pairwise(writes))


@pytest.mark.parametrize("hz", [60, 75, 120, 144, 240])
def test_durations_are_the_same_to_the_nearest_frame(hz):
    play("subitizing", station=virtual_station(VirtualDisplay(hz)), overrides={"trials": 30})
    for name, ms in (("fixation", 500), ("mask", 150), ("feedback", 400)):
        lasted = [1000 * float(event["duration_s"]) for event in events() if event["event"] == name]
        assert lasted == pytest.approx([ms] * len(lasted), abs=500 / hz + 0.01)
    assert all(abs(float(row["exposure_shown_ms"]) - int(row["exposure_ms"])) <= 500 / hz + 0.01 for row in trials())
    assert meta()["segments"][0]["refresh_hz"] == hz


def test_a_flash_lasts_at_least_one_frame():
    play("subitizing", overrides={"trials": 1, "exposure_ms": 1, "min_exposure_ms": 1})
    assert trials()[0]["exposure_shown_ms"] == "16.67"


@pytest.mark.parametrize("task", TASKS)
def test_jumping_equals_stepping(task):
    def run(display, out):
        port = VirtualPort(display)
        play(task, station=virtual_station(display, port), out=out)
        rows = [
            {name: cell for name, cell in row.items() if name not in ("run_id", "started_at")} for row in trials(out)
        ]
        return rows, events(out), port.writes

    jumped = run(VirtualDisplay(), "jumped")
    assert jumped == run(SteppingDisplay(), "stepped")
    assert_separate_pulses(jumped[2])
    assert [code for _, code in jumped[2] if code] == [int(event["trigger"]) for event in jumped[1] if event["trigger"]]
    assert all(
        event["trigger_s"] == event["onset_s"] for event in jumped[1] if event["trigger"] and event["duration_s"]
    )


@pytest.mark.parametrize(("frames_in", "shown_ms"), [(10, "750.00"), (45, "783.33")])
def test_a_40_ms_stall_in_a_flash_is_on_its_row_and_changes_no_exposure(frames_in, shown_ms):
    def stall(display, picture):
        lit = sum(frame[-1].colour == "white" for _, frame, _ in display.frames)
        if lit == frames_in and display.frames[-1][1][-1].colour == "white":
            display.wait(0.04)

    station = virtual_station(SteppingDisplay(on_flip=stall), booth=BoothFile(photodiode=True))
    play("subitizing", lambda flash: Reply(str(flash.quantity.value), 1000), station=station, overrides={"trials": 12})
    first, *rest = trials()
    assert (first["dropped_frames"], first["flash_ok"], first["exposure_shown_ms"]) == ("2", "0", shown_ms)
    assert {(row["dropped_frames"], row["flash_ok"]) for row in rest} == {("0", "1")}
    assert next(row["exposure_ms"] for row in rest if row["value"] == first["value"]) == "750"


@pytest.mark.parametrize("task", TASKS)
def test_slow_building_never_delays_an_onset(task):
    class SlowToBuild(VirtualDisplay):
        def build(self, elements):
            self.wait(0.05 * (not any(isinstance(one, Text) and one.colour == "accent" for one in elements)))
            return elements

    play(
        task,
        station=virtual_station(SlowToBuild()),
        overrides={"subitizing": {"start_level": 7}, "relational": {"start_level": 8}}.get(task),
    )
    fixed = [
        event for event in events() if event["event"] in ("fixation", "mask") or event["frames_planned"] in ("60", "12")
    ]
    assert fixed
    assert all(event["frames_shown"] == event["frames_planned"] for event in fixed)


def test_the_patch_is_white_exactly_during_stimuli_and_questions():
    display = SteppingDisplay()
    play(
        "relational",
        station=virtual_station(display, booth=BoothFile(photodiode=True)),
        overrides={"trials": 15, "tutorial": False},
    )
    spans = [
        (float(event["onset_s"]), float(event["duration_s"]))
        for event in events()
        if event["event"] in ("stimulus", "question")
    ]
    for time_s, picture, _ in display.frames:
        assert picture[-1] == Box(pytest.approx(0.025 - 8 / 9), pytest.approx(0.475), 0.05, 0.05, picture[-1].colour)
        assert picture[-1].colour == (
            "white" if any(-1e-4 < time_s - onset < length - 1e-4 for onset, length in spans) else "black"
        )


def test_each_row_is_on_disk_before_the_next_screen_even_if_the_disk_is_slow(monkeypatch):
    import os
    import time

    synced, at_fixation, fsync = [0], [], os.fsync

    def slow(descriptor):
        time.sleep(0.01)
        fsync(descriptor)
        synced[0] = saved_count()

    def watch(display, picture):
        if len(picture) > 5 and type(picture[4]).__name__ == "Figure" and picture != display.frames[-1][1]:
            at_fixation.append(synced[0])

    monkeypatch.setattr(os, "fsync", slow)
    station = virtual_station(SteppingDisplay(on_flip=watch))
    station.durable = True
    play("arithmetic", station=station, overrides=SHORT)
    assert at_fixation == list(range(18))
    assert {event["frames_shown"] for event in events() if event["event"] == "fixation"} == {"30"}
    assert max(int(event["frames_shown"]) for event in events() if event["event"] == "gap") > 2


def test_a_key_5_ms_before_the_onset_is_no_response():
    onset_s = 31 / 60
    window = Bench((onset_s - 0.005, "t"), (onset_s + 0.3, "f")).ask(timed("fixation", ms=500), prompt("stimulus"))
    assert (window.value, window.first.time_s - window.open_s) == ("F", pytest.approx(0.3))


def test_of_two_keys_in_one_frame_the_earlier_counts():
    assert Bench((0.2023, "f"), (0.2026, "t")).ask(prompt("stimulus")).value == "F"
    assert Bench((0.2026, "t"), (0.2023, "f")).ask(prompt("stimulus")).value == "F"


def test_a_double_tap_turns_one_page():
    bench = Bench((1.0, "space"), (1.15, "space"), (3.0, "space"))
    bench.stage.page("One", "")
    bench.stage.page("Two", "")
    assert [event.onset_s for event in bench.stage.loop.events if event.event == "continue"] == [1.0, 3.0]


def test_a_response_trigger_does_not_wait_for_the_blocked_flip():
    bench = Bench((0.2013, "t"))
    bench.ask(prompt("stimulus", trigger=200))
    assert bench.port.writes[2] == (pytest.approx(0.202), 201)


def test_a_response_1_ms_after_an_onset_is_deferred_with_its_true_time():
    bench = Bench((1 / 60 + 0.001, "t"))
    window = bench.ask(prompt("stimulus", trigger=201), timed("feedback", ms=100, trigger=201))
    assert bench.statuses() == [(201, "sent"), (201, "deferred"), (201, "sent")]
    assert window.events[0].onset_s == 1 / 60 + 0.001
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
    assert len({event["trial"] for event in failed}) == 1
    assert sum(event["event"] == "pause" for event in log) == 3
    assert [row["trial"] for row in trials() if row["interrupted"] == "1"] == [str(int(failed[0]["trial"]) + 1)]
    assert len(trials()) == 18


@pytest.mark.parametrize(("task", "asked_at", "marked"), [("arithmetic", 8, 10), ("ospan", 1, 4)])
def test_the_pause_key_takes_effect_between_trials_and_never_inside_a_span_set(task, asked_at, marked):
    asked = []

    def press_f9(display, picture):
        if (
            not asked
            and picture[-1].colour == "white"
            and saved_count() == asked_at
            and display.frames[-1][1][-1].colour == "black"
        ):
            asked.append(station.listener.__setattr__("pause_asked", True))

    station = virtual_station(SteppingDisplay(on_flip=press_f9), booth=BoothFile(photodiode=True))
    play(task, station=station)
    assert [int(row["trial"]) for row in trials() if row["interrupted"] == "1"] == [marked]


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


class Unsynced(VirtualDisplay):
    def __init__(self, flip_s):
        super().__init__()
        self._flip_s = flip_s

    def flip(self, picture, time_left=1.0):
        self.time_s += self._flip_s()
        return self.time_s


@pytest.mark.parametrize(
    ("display", "expected_hz", "cause"),
    [
        (Unsynced(lambda: 0.002), None, "flips take only 2.0 ms"),
        (Unsynced(lambda: 1 / 167), None, "do not wait for a refresh"),
        (
            SteppingDisplay(240, lambda display, _: display.wait(Random(len(display.frames)).choice((0, 0.005, 0.01)))),
            None,
            "irregular",
        ),
        (VirtualDisplay(60), 144, "runs at 60.0 Hz, and the booth file expects 144"),
    ],
)
def test_a_display_that_cannot_keep_time_is_refused(display, expected_hz, cause):
    why = objection(measure(display, (), expected_hz), BoothFile(refresh_hz=expected_hz))
    assert cause in why
    assert "--allow-unsynced" in why or "refresh_hz" in why


@pytest.mark.parametrize("hz", [59.94, 144, 360])
def test_a_synced_rate_is_measured_through_jitter_and_drops(hz):
    rng = Random(1)

    class Jittery(VirtualDisplay):
        def flip(self, picture, time_left=1.0):
            self.wait((rng.random() < 0.03) / hz)
            return super().flip(picture) + rng.uniform(0, 0.0003)

    found = measure(Jittery(hz), (), None)
    assert (found.frame_locked, found.hz) == (True, pytest.approx(hz, rel=2e-4))


def test_sizes_in_degrees_are_used_and_saved():
    display = SteppingDisplay()
    play(
        "arithmetic",
        station=virtual_station(display, booth=BoothFile(screen_height_cm=30, distance_cm=57.29)),
        overrides=SHORT,
    )
    sizes = {
        one.size
        for _, picture, _ in display.frames
        for one in picture
        if isinstance(one, Text) and "=" in one.text and not one.box
    }
    # At 57.29 cm a degree is a centimetre.
    assert list(sizes) == [pytest.approx(2 / 30, rel=1e-3)]
    assert meta()["segments"][0]["stimulus"]["deg"] == 2
    assert meta()["settings"]["look"]["font"] == "Noto Sans"


def test_a_button_box_replaces_the_answer_keys():
    play(
        "arithmetic",
        station=virtual_station(booth=BoothFile(left_key="1", right_key="2", next_key="3")),
        overrides=SHORT,
    )
    assert {(row["response"], row["response_key"]) for row in trials()} == {("T", "1"), ("F", "2")}


@pytest.mark.parametrize(
    ("position", "typed", "layout", "windows", "entered"),
    [
        ("z", "y", "auto", False, "y"),
        ("z", "\0", "de", False, "y"),
        ("a", "Q", "auto", False, "q"),
        ("a", "\0", "fr", False, "q"),
        ("y", "y", "de", True, "y"),
        ("t", "е", "auto", False, "t"),  # noqa: RUF001
        ("6", "-", "auto", False, "6"),
        ("num_1", "\0", "auto", False, "1"),
        ("end", "\0", "auto", True, "1"),
        ("clear", "\0", "auto", True, "5"),
        ("num_enter", "\r", "auto", False, "return"),
        ("left", "\0", "auto", False, "left"),
    ],
)
def test_queue_keys_are_named_by_what_is_on_them(position, typed, layout, windows, entered):
    assert queue_names(position, ord(typed), layout, windows)[-1] == entered


@pytest.mark.parametrize(
    ("symbol", "entered"),
    [
        ("Y", "y"),
        ("_7", "7"),
        ("NUM_END", "1"),
        ("NUM_PAGE_UP", "9"),
        ("ENTER", "return"),
        ("NUM_ENTER", "return"),
        ("AMPERSAND", "1"),
    ],
)
def test_window_keys_likewise(symbol, entered):
    assert window_names(symbol, "auto", windows=False)[-1] == entered
