"""The frame loop on the virtual display, whose flips block as real ones do."""

import pytest

from conditions.config.booth_file import BoothFile
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Text
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.experiments.booth.bench import SHORT, assert_separate_pulses
from tests.helpers import TASKS, SteppingDisplay, VirtualPort, events, meta, play, saved_count, trials, tries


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


@pytest.mark.parametrize("task", tries(TASKS[1::2], TASKS))
def test_jumping_equals_stepping(task):
    def run(display, out):
        port = VirtualPort(display)
        play(task, station=virtual_station(display, port), out=out, protocol=tries("demo", "standard"))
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
            self.wait(0.05 * (not any(getattr(one, "colour", "") == "accent" and one.y <= 0.3 for one in elements)))
            return elements

    play(
        task,
        station=virtual_station(SlowToBuild()),
        overrides={"subitizing": {"start_level": 7}, "relational": {"start_level": 8}}.get(task),
    )
    fixed = [
        event
        for event in events()
        if event["event"] in ("fixation", "mask") or event["frames_planned"] in ("60", "30", "12")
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
