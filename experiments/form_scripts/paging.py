"""Laying a long text out over as many screens as it needs, at one size."""

from collections.abc import Iterator

from experiments.booth.drawing.fonts import capital_height
from experiments.booth.drawing.raster import LINE_PITCH
from experiments.booth.drawing.shaping import Style, is_right_to_left, lines_of
from experiments.booth.screens import Text
from experiments.form_scripts.common import WIDTH

TEXT_SIZE = 0.021
TEXT_TOP = 0.31
TEXT_BOTTOM = -0.34
MOST_LINES_KEPT_TOGETHER = 6  # A paragraph of up to this many lines is not split between screens.
FEWEST_LINES_BEFORE_A_SPLIT = 2  # A longer paragraph begins on a screen only if this many of its lines fit there.


def heading(title: str) -> Text:
    """Return the title at the top of a form's screen."""
    return Text(title, y=0.41, size=0.034, bold=True, box=(WIDTH, 0.13))


def aligned_text(text: str, *, left: float, right: float, y: float, height: float, size: float = TEXT_SIZE) -> Text:
    """Return text in a box between two edges, flush with the edge on which its script begins."""
    box = (right - left, height)
    if is_right_to_left(text):
        return Text(text, x=right, y=y, size=size, align="right", box=box)
    return Text(text, x=left, y=y, size=size, align="left", box=box)


def screens_of(text: str, font: str) -> Iterator[Text]:
    """Break a text into lines, and yield what goes on each screen. An empty line separates paragraphs."""
    # A little narrower than the box, so that drawing breaks no line again.
    width_em = 0.98 * WIDTH * capital_height(font, False) / TEXT_SIZE
    screen_lines: list[str] = []
    for paragraph in text.split("\n\n"):
        lines = [line.text for line in lines_of(paragraph, Style(font), width_em, split_words=True)]
        if screen_lines:
            kept_together = lines if len(lines) <= MOST_LINES_KEPT_TOGETHER else lines[:FEWEST_LINES_BEFORE_A_SPLIT]
            if _overflows([*screen_lines, "", *kept_together]):
                yield _screen(screen_lines)
                screen_lines = []
            else:
                screen_lines.append("")
        for line in lines:
            if _overflows([*screen_lines, line]):
                yield _screen(screen_lines)
                screen_lines = []
            screen_lines.append(line)
    yield _screen(screen_lines)


def _overflows(lines: list[str]) -> bool:
    return _height(lines) > TEXT_TOP - TEXT_BOTTOM


def _height(lines: list[str]) -> float:
    """Return the height of some lines. An empty line takes half of the usual room."""
    pitches_after_first_line = sum(1 if line else 0.5 for line in lines[1:])
    return TEXT_SIZE * (1 + LINE_PITCH * pitches_after_first_line)


def _screen(lines: list[str]) -> Text:
    height = _height(lines)
    y = TEXT_TOP - height / 2
    return aligned_text("\n".join(lines), left=-WIDTH / 2, right=WIDTH / 2, y=y, height=height + 2 * TEXT_SIZE)
