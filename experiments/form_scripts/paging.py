"""Laying a long text out over as many screens as it needs, at one size."""

from collections.abc import Iterator

from experiments.booth.drawing.fonts import capital_height
from experiments.booth.drawing.raster import LINE_PITCH
from experiments.booth.drawing.shaping import Style, is_right_to_left, lines_of
from experiments.booth.screens import Text
from experiments.form_scripts.common import WIDTH

SIZE = 0.021
TOP, BOTTOM = 0.31, -0.34
KEPT_WHOLE_UP_TO = 6  # A paragraph of this many lines is not split between screens.


def heading(title: str) -> Text:
    return Text(title, y=0.41, size=0.034, bold=True, box=(WIDTH, 0.13))


def aligned(text: str, *, left: float, right: float, y: float, height: float, size: float = SIZE) -> Text:
    """Flush with the side that its script starts on."""
    box = (right - left, height)
    if is_right_to_left(text):
        return Text(text, x=right, y=y, size=size, align="right", box=box)
    return Text(text, x=left, y=y, size=size, align="left", box=box)


def screens_of(text: str, font: str) -> Iterator[Text]:
    # A little narrower than the box, so that drawing breaks no line again.
    width_em = 0.98 * WIDTH * capital_height(font, False) / SIZE
    shown: list[str] = []
    for paragraph in text.split("\n\n"):
        lines = [line.text for line in lines_of(paragraph, Style(font), width_em, split_words=True)]
        if shown:
            start = lines if len(lines) <= KEPT_WHOLE_UP_TO else lines[:2]
            if _height([*shown, "", *start]) > TOP - BOTTOM:
                yield _screen(shown)
                shown = []
            else:
                shown.append("")
        for line in lines:
            if _height([*shown, line]) > TOP - BOTTOM:
                yield _screen(shown)
                shown = []
            shown.append(line)
    yield _screen(shown)


def _height(lines: list[str]) -> float:
    return SIZE * (1 + LINE_PITCH * sum(1 if line else 0.5 for line in lines[1:]))


def _screen(lines: list[str]) -> Text:
    height = _height(lines)
    return aligned("\n".join(lines), left=-WIDTH / 2, right=WIDTH / 2, y=TOP - height / 2, height=height + 2 * SIZE)
