"""From presses to answers."""

import itertools
from dataclasses import replace

import pytest

from conditions.config.booth_file import BoothFile
from conditions.config.wording import load_wording
from conditions.errors import NumboothError
from conditions.keys import KEY_NAMES, is_left_of
from experiments.booth.layout import Layout
from experiments.booth.responses.focus import KeyWitness
from experiments.booth.responses.keymap import queue_names, window_names
from experiments.booth.responses.protocol import Press
from experiments.booth.screens import Button, Choices, ItemSequence, Option, Text, prompt, timed
from experiments.booth.simulated.display import virtual_station
from tests.experiments.booth.bench import SHORT, TRUE_FALSE, Bench
from tests.helpers import play, settings, trials


def test_a_key_5_ms_before_the_onset_is_no_response():
    onset_s = 31 / 60
    found = Bench((onset_s - 0.005, "t"), (onset_s + 0.3, "f")).ask(timed("fixation", ms=500), prompt("stimulus"))
    assert (found.response.value, found.first.time_s - found.open_s) == ("F", pytest.approx(0.3))


def test_of_two_keys_in_one_frame_the_earlier_counts():
    assert Bench((0.2023, "f"), (0.2026, "t")).ask(prompt("stimulus")).response.value == "F"
    assert Bench((0.2026, "t"), (0.2023, "f")).ask(prompt("stimulus")).response.value == "F"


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
        ("num_2", "\0", "auto", True, "2"),
        *((key, "\0", "auto", True, key) for key in ("down", "left", "right", "up", "home", "end", "insert")),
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


def test_on_windows_an_arrow_from_the_window_is_no_digit():
    assert window_names("DOWN", "auto", windows=True) == ("down",)


LAYOUT = Layout(load_wording("en"), BoothFile(), 4 / 3)
UNDO, DONE = LAYOUT.editing(-0.4, -0.2, 0.2)
BLOCKS = tuple(Option(at, (), Button("", at / 5, 0, 0.1, 0.1), once=True) for at in range(3))


def given(response, *presses):
    """The bench, and the response after these keys or clicks at half-second steps."""
    bench = Bench(*((0.5 * at, what) for at, what in enumerate(presses, 1)))
    return bench, bench.ask(prompt("stimulus", limit_ms=9000), response=response).response


@pytest.mark.parametrize(
    ("response", "presses", "value", "logged"),
    [
        (Choices((Option(True, ("t",)), Option(False, ("f",)))), ["x", "f"], False, ["False"]),
        (LAYOUT.keypad(1, int), ["0", "7"], 7, ["7"]),
        (LAYOUT.keypad(2, int), ["return", "0", "7", "9", "return"], 7, ["0", "7", "07"]),
        (LAYOUT.keypad(2), ["backspace", "4", "backspace", "5", "return"], "5", ["4", "undo", "5", "5"]),
        (LAYOUT.typing("-1", most=3, kind=int), ["minus", "return", "1", "return"], -1, ["-", "1", "-1"]),
        (ItemSequence(BLOCKS, done=DONE), [(0.4, 0), (0.4, 0), (0, 0), "return"], (2, 0), ["2", "0", "2|0"]),
    ],
)
def test_each_response_gives_a_typed_value_and_logs_every_press(response, presses, value, logged):
    bench, answered = given(response, *presses)
    assert (answered.finished, answered.value, type(answered.value)) == (True, value, type(value))
    assert [event.value for event in bench.stage.loop.events if event.event in ("entry", "response")] == logged
    assert len(bench.uncounted()) == len(presses) - len(logged)
    assert not response.finished


def test_entries_are_drawn_as_they_come():
    bench, _ = given(replace(LAYOUT.keypad(2), echo=Text("·", colour="accent")), "4", "2", "backspace", "return")
    echoes = [[one.text for one in picture if isinstance(one, Text)][:-1] for _, picture, _ in bench.display.frames]
    assert [echo for echo, _ in itertools.groupby(echoes)] == [[], ["4"], ["4·2"], ["4"], []]


@pytest.mark.parametrize("click", [False, True])
@pytest.mark.parametrize(
    ("response", "reply", "value"),
    [
        (Choices((LAYOUT.side("left", "odd", key="f", label="Odd"), Option("even", ("j",)))), "odd", "odd"),
        (LAYOUT.keypad(1, int), "3", 3),
        (LAYOUT.keypad(2, int), 12, 12),
        (ItemSequence(BLOCKS, done=DONE, undo=UNDO), [1, 2], (1, 2)),
    ],
)
def test_a_response_tells_a_model_which_keys_or_clicks_give_a_reply(response, reply, value, click):
    moves = response.moves(reply, click)
    assert given(response, *(move.position or move.key for move in moves))[1].value == value
    assert (moves[-1].position is not None) == click


def test_a_reply_that_is_no_option_is_named():
    with pytest.raises(NumboothError, match="replied 'maybe', and the options are T, F"):
        TRUE_FALSE.moves("maybe", click=False)


@pytest.mark.parametrize(
    ("first", "second", "on_the_left"),
    [
        ({}, {}, "a"),
        ({"side": "right"}, {"side": "left"}, "b"),
        ({"button": Button("", 0.3, 0, 0.1, 0.1)}, {"button": Button("", -0.3, 0, 0.1, 0.1)}, "b"),
    ],
)
def test_a_button_box_goes_by_the_side_that_an_option_is_on(first, second, on_the_left):
    choices = Choices((Option("a", ("x",), **first), Option("b", ("j",), **second))).on_button_box("1", "2")
    values = [choices.after(Press(0, (key,), "keyboard", True)).value for key in "12j"]
    assert values == [on_the_left, {"a": "b", "b": "a"}[on_the_left], "b"]


def test_early_wrong_and_late_presses_are_logged_with_their_own_times():
    bench = Bench((0.2, "t"), (0.6, "x"), (0.7, (0.1, -0.2)), (0.8, "f"), (0.9, "t"))
    bench.ask(timed("fixation", ms=500), prompt("stimulus"), timed("blank", ms=500))
    assert bench.uncounted() == [(0.2, "t"), (0.6, "x"), (0.7, "click 0.100 -0.200"), (0.9, "t")]


def test_nothing_is_logged_while_another_window_has_the_focus():
    bench = Bench((0.2, "p"), (0.3, (0, 0)), (0.7, "x"))
    bench.display.on_flip = lambda display, _: setattr(display, "focused", display.now() > 0.5)
    bench.stage.play([timed("blank", ms=1000)])
    assert bench.uncounted() == [(0.7, "x")]


def test_a_key_is_ours_only_if_the_window_got_one_before_the_focus_moved():
    witness = KeyWitness()
    assert not witness.vouches_for(0.5)  # A window that never had the focus.
    witness.key_arrived(1.0)
    # One late flip brings both a key of ours and the news that the focus went, some time after 2.0.
    witness.key_arrived(2.5)
    witness.focus_changed(2.5, unchanged_at_s=2.0)
    witness.focus_changed(4.0, unchanged_at_s=3.99)
    witness.key_arrived(5.0)
    assert [witness.vouches_for(time_s) for time_s in (0.9, 2.3, 3, 4.9, 5.1)] == [True, False, False, True, False]


def test_only_a_second_click_in_the_same_place_is_a_double_click():
    for second, turned_at in (((0.005, -0.415), 3.0), ((0.15, -0.415), 1.1)):
        bench = Bench((1.0, (0, -0.415)), (1.1, second), (3.0, "space"))
        bench.stage.page("One", "")
        bench.stage.page("Two", "")
        assert [event.onset_s for event in bench.stage.loop.events if event.event == "continue"] == [1.0, turned_at]


def test_a_box_that_sends_the_options_own_keys_never_swaps_them():
    choices = Choices((Option("T", ("j",)), Option("F", ("f",)))).on_button_box("f", "j")
    assert [choices.after(Press(0, (key,), "keyboard", True)).value for key in "jf"] == ["T", "F"]
    assert LAYOUT.how_to_answer(choices) == "Press J for True and F for False."


def test_an_empty_reply_is_no_answer():
    assert TRUE_FALSE.moves("", click=False) == TRUE_FALSE.moves([], click=False) == []


def test_what_was_typed_elsewhere_before_we_heard_of_the_lost_focus_is_not_kept():
    bench = Bench((0.2, "a"), (0.501, "s"), (0.502, "e"), (1.0, "space"), (1.5, "a"), (1.6, "return"))
    bench.display.got_key = lambda time_s: not 0.5 < time_s < 0.9
    bench.display.on_flip = lambda display, _: 0.51 < display.now() < 0.52 and setattr(display, "lost_focus", True)
    assert bench.ask(prompt("stimulus"), response=LAYOUT.typing("ase", most=9)).response.value == "a"
    assert [event.value for event in bench.stage.loop.events if event.event == "entry"] == ["a", None, None, "a"]


@pytest.mark.parametrize(
    ("true_key", "false_key", "keyboard", "left_to_right"),
    [
        ("t", "f", "auto", "FT"),
        ("y", "n", "auto", "TF"),
        ("j", "f", "auto", "FT"),
        ("right", "left", "auto", "FT"),
        ("9", "0", "auto", "TF"),
        ("y", "c", "us", "FT"),
        ("y", "c", "de", "TF"),
    ],
)
@pytest.mark.parametrize("mapping", ["standard", "swapped"])
def test_each_button_is_on_the_side_of_its_key(true_key, false_key, keyboard, left_to_right, mapping):
    layout = replace(LAYOUT, booth=BoothFile(keyboard_layout=keyboard))
    choices = layout.either(settings("arithmetic", true_key=true_key, false_key=false_key, key_mapping=mapping))
    found = "".join(option.value for option in sorted(choices.options, key=lambda option: option.button.x))
    assert found == (left_to_right if mapping == "standard" else left_to_right[::-1])


def test_a_button_box_keeps_true_on_its_left_key():
    true, _ = replace(LAYOUT, booth=BoothFile(left_key="1", right_key="2")).either(settings("arithmetic")).options
    assert (true.keys, true.button.x < 0) == (("1",), True)


def test_every_key_that_a_setting_can_name_has_a_place():
    assert [key for key in KEY_NAMES if is_left_of(key, "1", "us")] == ["1", "tab", "lctrl"]


@pytest.mark.parametrize(("width", "height"), [(16, 9), (5, 4), (3, 4)])
def test_the_keypads_keys_are_large_enough_for_a_finger_and_clear_of_the_edge_and_each_other(width, height):
    unit = min(height, width / 1.25)
    buttons = replace(LAYOUT, aspect=width / unit, top=height / unit / 2).keypad(2).buttons
    assert [one.label for one in buttons] == [*"1234567890", "Undo", "Done"]
    for one in buttons:
        assert one.height * unit >= height / 12
        assert (abs(one.y) + one.height / 2) * unit <= 0.46 * height
        assert (abs(one.x) + one.width / 2) * unit <= 0.48 * width
    for one, other in itertools.combinations(buttons, 2):
        apart_x, apart_y = abs(one.x - other.x), abs(one.y - other.y)
        assert apart_x > (one.width + other.width) / 2 or apart_y > (one.height + other.height) / 2


def test_a_keypad_on_request_takes_no_tap_before_it_is_up_and_times_the_request():
    three, request = (0, -0.3), (0, -0.41)
    response = LAYOUT.on_request(LAYOUT.keypad(1, int), "How many?", instead=[Text("···")])
    bench = Bench((0.3, three), (0.6, request), (0.65, request), (1.2, three))
    collected = bench.ask(prompt("stimulus"), response=response)
    assert (collected.response.value, collected.first.time_s, collected.last.time_s) == (3, 0.6, 1.2)
