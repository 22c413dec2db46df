"""Text, buttons and figures as images. Drawn here, they are the same on every platform and graphics card.

`unit_px` is the number of pixels in a length of 1, which is usually the window's height. To get smooth edges, many
things are drawn some times too large and then reduced. That factor is called `zoom`.
"""

import math
from dataclasses import dataclass

from PIL import Image, ImageDraw

from conditions.marks import Dot, Numeral, Stroke
from conditions.settings import Look
from experiments.booth.drawing.elements import Button, Figure, Picture, Text
from experiments.booth.drawing.fonts import capital_height, undrawable_characters
from experiments.booth.drawing.shaping import Line, Style, lines_of

# These two are in capital heights.
LINE_PITCH = 1.95
ROOM_FOR_TAILS_AND_ACCENTS = 0.6

# Text that does not fit its box is made smaller, step by step.
SHRINK_STEP = 0.94
SMALLEST_CAPITAL_PX = 4
SPLIT_WORDS_BELOW = 0.8  # As a share of the size that was asked for.

SMALL_TEXT_BELOW_PX = 40
SMALL_TEXT_ZOOM = 3
BUTTON_ZOOM = 3
ZOOMED_FIGURE_PX = 1400  # A figure is drawn at about this size, but at 2 to 4 times its own.

# Opacities, from 0 to 255.
FULL_INK = 255
FAINT_INK = 110
SPENT_BUTTON_INK = 70

_SHARE_LEFT_OF_X = {"left": 0.0, "centre": 0.5, "right": 1.0}  # Of a text's width, by its alignment.


@dataclass(frozen=True)
class Sprite:
    """An image, and how many pixels its top left corner is from the window's centre, with y upwards."""

    image: Image.Image
    left: int
    top: int


@dataclass(frozen=True)
class _TextBlock:
    """Text that has been broken into lines at some size."""

    lines: list[Line]
    line_steps_px: list[float]  # From each baseline to the next.
    capital_px: float
    em_px: float

    @property
    def width_px(self) -> float:
        return self.em_px * max(line.width for line in self.lines)

    @property
    def height_px(self) -> float:
        return self.capital_px + sum(self.line_steps_px)


def rasterise(element: Text | Button | Figure | Picture, look: Look, unit_px: int) -> Sprite:
    """Draw an element as an image."""
    if isinstance(element, Picture):
        return _draw_picture(element, look, unit_px)
    if isinstance(element, Text):
        return _draw_text(element, look, unit_px)
    if isinstance(element, Button):
        return _draw_button(element, look, unit_px)
    return _draw_figure(element, look, unit_px)


def colour_of(look: Look, name: str) -> str:
    """Return the code, such as #ff8800, of a named colour. A code is returned as it is."""
    if name == "black":
        return "#000000"
    if name == "white":
        return "#ffffff"
    return str(getattr(look, name, name))


def _draw_picture(picture: Picture, look: Look, unit_px: int) -> Sprite:
    width_px = picture.width * unit_px
    height_px = width_px / picture.file.aspect
    image = picture.file.decoded(max(1, round(width_px)), max(1, round(height_px)))
    if picture.background:
        background = Image.new("RGBA", image.size, colour_of(look, picture.background))
        image = Image.alpha_composite(background, image)
    left = round(picture.x * unit_px - image.width / 2)
    top = round(picture.y * unit_px + image.height / 2)
    return Sprite(image, left, top)


def _draw_text(text: Text, look: Look, unit_px: int) -> Sprite:
    # Glyphs sit on whole pixels, which at small sizes spaces them unevenly. So they are drawn large and reduced.
    zoom = SMALL_TEXT_ZOOM if text.size * unit_px < SMALL_TEXT_BELOW_PX else 1
    zoomed_unit_px = unit_px * zoom
    block = _fit_into_box(text, look, zoomed_unit_px)
    width_px = block.width_px
    height_px = block.height_px
    margin_px = round(block.capital_px)
    share_left_of_x = _SHARE_LEFT_OF_X[text.align]

    mask = Image.new("L", (round(width_px) + 2 * margin_px, round(height_px) + 2 * margin_px))
    baseline_px = margin_px + block.capital_px
    for line, step_px in zip(block.lines, [0.0, *block.line_steps_px], strict=True):
        baseline_px += step_px
        indent_px = share_left_of_x * (width_px - block.em_px * line.width)
        _write_line(mask, line, left_px=margin_px + indent_px, baseline_px=baseline_px, em_px=block.em_px)

    left = round(text.x * zoomed_unit_px - share_left_of_x * width_px) - margin_px
    top = round(text.y * zoomed_unit_px + height_px / 2) + margin_px
    return _coloured_sprite(mask.reduce(zoom), colour_of(look, text.colour), round(left / zoom), round(top / zoom))


def _fit_into_box(text: Text, look: Look, unit_px: int) -> _TextBlock:
    """Break the text into lines, and make it smaller until it fits its box."""
    # Wording is checked before the run, but a notice may still quote an ID in any script.
    missing = undrawable_characters(text.text, look.font)
    drawable_text = "".join("?" if character in missing else character for character in text.text)
    style = Style(look.font, text.bold)
    box_width, box_height = text.box or (math.inf, math.inf)
    box_width_px = box_width * unit_px
    box_height_px = box_height * unit_px

    capital_px = text.size * unit_px
    while True:
        em_px = capital_px / capital_height(look.font, text.bold)
        # A long word first makes the text smaller, and only then is broken, as a path may need.
        split_words = capital_px < SPLIT_WORDS_BELOW * text.size * unit_px
        lines = lines_of(drawable_text, style, box_width_px / em_px, split_words)
        # An empty line between paragraphs counts for half.
        line_steps_px = [LINE_PITCH * capital_px * (1 if line.text else 0.5) for line in lines[1:]]
        block = _TextBlock(lines, line_steps_px, capital_px=capital_px, em_px=em_px)
        needed_height_px = block.height_px + ROOM_FOR_TAILS_AND_ACCENTS * capital_px
        fits = block.width_px <= box_width_px and needed_height_px <= box_height_px
        if fits or capital_px < SMALLEST_CAPITAL_PX:
            return block
        capital_px *= SHRINK_STEP


def _write_line(mask: Image.Image, line: Line, left_px: float, baseline_px: float, em_px: float) -> None:
    for glyph in line.glyphs:
        ink = glyph.font.ink(glyph.index, round(em_px, 1))
        if ink.mask.width:
            left = round(left_px + glyph.x * em_px) + ink.left
            top = round(baseline_px - glyph.y * em_px) - ink.top
            mask.paste(FULL_INK, (left, top), ink.mask)


def _coloured_sprite(mask: Image.Image, colour: str, left: int, top: int) -> Sprite:
    """Colour a mask, and crop it to its ink, since a software renderer pays for every pixel."""
    ink_left, ink_top, ink_right, ink_bottom = mask.getbbox() or (0, 0, 0, 0)
    # With a border of one pixel, the image is never empty, even with no ink.
    crop_left = ink_left - 1
    crop_top = ink_top - 1
    cropped = mask.crop((crop_left, crop_top, ink_right + 1, ink_bottom + 1))
    image = Image.new("RGBA", cropped.size, colour)
    image.putalpha(cropped)
    return Sprite(image, left + crop_left, top - crop_top)


def _draw_button(button: Button, look: Look, unit_px: int) -> Sprite:
    width_px = round(button.width * unit_px)
    height_px = round(button.height * unit_px)
    shape = Image.new("L", (BUTTON_ZOOM * width_px, BUTTON_ZOOM * height_px))
    ink = SPENT_BUTTON_INK if button.spent else FULL_INK
    ImageDraw.Draw(shape).rounded_rectangle((0, 0, shape.width - 1, shape.height - 1), radius=0.045 * unit_px, fill=ink)

    image = Image.new("RGBA", (width_px, height_px), look.accent if button.chosen else look.panel)
    for text in _texts_on(button):
        sprite = _draw_text(text, look, unit_px)
        image.alpha_composite(sprite.image, (width_px // 2 + sprite.left, height_px // 2 - sprite.top))
    image.putalpha(shape.reduce(BUTTON_ZOOM))
    left = round(button.x * unit_px - width_px / 2)
    top = round(button.y * unit_px + height_px / 2)
    return Sprite(image, left, top)


def _texts_on(button: Button) -> list[Text]:
    """Return a button's label and any hint, with their places measured from the button's centre."""
    if button.chosen:
        colour = "background"
    elif button.spent:
        colour = "muted"
    else:
        colour = "text"
    usual_size = 0.034 if len(button.label) == 1 else 0.023
    size = button.label_size or usual_size
    text_width = button.width - 0.03
    label_box = (text_width, max(0.056, 1.62 * size))
    label_y = 0.016 if button.hint else 0
    texts = [Text(button.label, y=label_y, size=size, colour=colour, bold=True, box=label_box)]
    if button.hint:
        hint_below = button.label_size or 0.024
        texts.append(Text(button.hint, y=-hint_below, size=0.015, colour="muted", box=(text_width, 0.03)))
    return texts


def _draw_figure(figure: Figure, look: Look, unit_px: int) -> Sprite:
    side_px = max(2, round(figure.size * unit_px))
    zoom = min(4, max(2, ZOOMED_FIGURE_PX // side_px))
    sheet = _Sheet(side_px * zoom)
    for mark in figure.drawing.marks():
        if isinstance(mark, Dot):
            sheet.draw_disc(mark.x, mark.y, mark.radius, FULL_INK)
        elif isinstance(mark, Stroke):
            sheet.draw_stroke(mark)
        else:
            sheet.draw_numeral(mark, look.font)
    left = round(figure.x * unit_px - side_px / 2)
    top = round(figure.y * unit_px + side_px / 2)
    return _coloured_sprite(sheet.mask.reduce(zoom), look.text, left, top)


class _Sheet:
    """A square mask to draw marks on. Their coordinates run from −1 to 1, with y upwards."""

    def __init__(self, side_px: int) -> None:
        self.mask = Image.new("L", (side_px, side_px))
        self._pen = ImageDraw.Draw(self.mask)
        self._half_side_px = side_px / 2

    def draw_disc(self, x: float, y: float, radius: float, ink: int) -> None:
        left, top = map(round, self._pixel_at(x - radius, y + radius))
        right, bottom = map(round, self._pixel_at(x + radius, y - radius))
        # Pillow includes the last row and column, which would add 5% to a small dot's area.
        self._pen.ellipse((left, top, max(left, right - 1), max(top, bottom - 1)), ink)

    def draw_stroke(self, stroke: Stroke) -> None:
        """Draw a line with round ends."""
        ink = FAINT_INK if stroke.faint else FULL_INK
        start = self._pixel_at(stroke.x1, stroke.y1)
        end = self._pixel_at(stroke.x2, stroke.y2)
        width_px = max(1, round(stroke.width * self._half_side_px))
        self._pen.line((*start, *end), ink, width_px)
        self.draw_disc(stroke.x1, stroke.y1, stroke.width / 2, ink)
        self.draw_disc(stroke.x2, stroke.y2, stroke.width / 2, ink)

    def draw_numeral(self, numeral: Numeral, font: str) -> None:
        """Write a numeral in the middle."""
        (line,) = lines_of(numeral.text, Style(font))
        centre_px, baseline_px = self._pixel_at(0, -numeral.height / 2)
        em_px = numeral.height * self._half_side_px / capital_height(font, False)
        _write_line(self.mask, line, left_px=centre_px - em_px * line.width / 2, baseline_px=baseline_px, em_px=em_px)

    def _pixel_at(self, x: float, y: float) -> tuple[float, float]:
        return (1 + x) * self._half_side_px, (1 - y) * self._half_side_px
