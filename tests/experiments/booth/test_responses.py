"""From presses to answers."""

import pytest

from conditions.config.booth_file import BoothFile
from experiments.booth.responses.keymap import queue_names, window_names
from experiments.booth.screens import prompt, timed
from experiments.booth.simulated.display import virtual_station
from tests.experiments.booth.bench import SHORT, Bench
from tests.helpers import play, trials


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
