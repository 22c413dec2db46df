"""A position on a line. Its ends are at x = ±0.54."""

from dataclasses import replace

import pytest

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from experiments.booth.responses.protocol import Press
from experiments.booth.screens import Box, prompt
from tests.experiments.booth.bench import Bench
from tests.experiments.booth.test_responses import LAYOUT, given

LINE = LAYOUT.line((100, 300), start_share=0.8)
DONE = (0.47, -0.39)


def drag(origin, to):
    return Press(0, ("drag",), "mouse", False, position=to, lingers=True, origin=origin)


def held(key):
    return Press(0, (key,), "window", False, lingers=True)


@pytest.mark.parametrize(
    ("presses", "value", "logged"),
    [
        ([(-0.27, 0.05), DONE], 150, ["150", "150"]),
        (["return", DONE, (0, 0.3), (0.6, 0), "return"], 300, ["300", "300"]),
        (["left", "left", "left", "right", "return"], 259, ["260", "259", "258", "259", "259"]),
        ([(-0.54, 0), "left", "space"], 100, ["100", "100", "100"]),
        ([(0, 0), drag((0, 0), (0.1, 0)), drag((0, 0), (0.27, 0.4)), "return"], 250, ["200", "250"]),
        ([(0, 0), drag((0, 0.3), (0.27, 0)), drag((0, 0), DONE), drag((0, 0), (-0.8, 0)), DONE], 100, ["200", "100"]),
        (["right", held("right"), held("right"), held("return"), "return"], 264, ["260", "264"]),
        ([held("left"), drag((0, 0), (0.1, 0)), "return", (0.27, 0), "return"], 250, ["250", "250"]),
    ],
)
def test_clicks_drags_and_keys_give_the_value_and_only_presses_have_rows(presses, value, logged):
    bench, answered = given(LINE, *presses)
    assert (answered.finished, answered.value) == (True, pytest.approx(value))
    assert [event.value for event in bench.stage.loop.events if event.event in ("entry", "response")] == logged
    assert len(bench.uncounted()) == sum(not isinstance(press, Press) for press in presses) - len(logged)


def test_there_is_no_marker_until_a_press_and_it_then_follows_the_drag():
    bench, _ = given(LINE, (-0.2, 0), drag((-0.2, 0), (0.3, 0)), "return")
    markers = [
        [round(one.x, 6) for one in picture if isinstance(one, Box) and one.colour == "accent"]
        for _, picture, _ in bench.display.frames
    ]
    assert [one for at, one in enumerate(markers) if not at or one != markers[at - 1]] == [[], [-0.2], [0.3], []]


def test_a_drag_or_a_held_key_answers_no_choice():
    button = LAYOUT.onward().buttons[0]
    bench = Bench((0.2, drag((0, 0), (button.x, button.y))), (0.3, held("space")), (0.4, held("escape")), (1, "space"))
    assert bench.ask(prompt("page"), response=LAYOUT.onward()).first.time_s == 1
    assert bench.uncounted() == []


@pytest.mark.parametrize(("click", "value"), [(True, 254.3), (False, 254)])
def test_a_model_can_click_or_nudge(click, value):
    moves = LINE.moves(254.3, click)
    assert given(LINE, *(move.position or move.key for move in moves))[1].value == pytest.approx(value)


def test_a_button_box_nudges_and_confirms():
    layout = replace(LAYOUT, booth=BoothFile(left_key="1", right_key="2", next_key="3"))
    assert given(layout.line((0, 1000), start_share=0.5), "1", "2", "2", "3")[1].value == pytest.approx(510)


def test_an_impossible_line_is_named():
    with pytest.raises(NumboothError, match="ends must rise"):
        LAYOUT.line((10, 0), start_share=0.5)
