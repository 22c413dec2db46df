"""Text, buttons and figures as images. Drawn here, they are the same on every platform and graphics card."""

import io
import math
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageOps

from conditions.marks import Dot, Stroke
from conditions.settings import Look
from experiments.booth.drawing.elements import Button, Figure, Picture, Text
from experiments.booth.drawing.fonts import capital_height, undrawable
from experiments.booth.drawing.shaping import Line, Style, lines_of

LINE_PITCH = 1.95  # In capital heights.
SUPERSAMPLED_PX = 1400
SUPERSAMPLED_BELOW_PX = 40
FAINT = 110


@dataclass(frozen=True)
class Sprite:
    image: Image.Image
    left: int  # Pixels from the window's centre, with y upwards.
    top: int


def colour_of(look: Look, name: str) -> str:
    return {"black": "#000000", "white": "#ffffff"}.get(name) or str(getattr(look, name, name))


def _write(mask: Image.Image, line: Line, left: float, baseline: float, em_px: float) -> None:
    for glyph in line.glyphs:
        ink = glyph.font.ink(glyph.index, round(em_px, 1))
        if ink.mask.width:
            mask.paste(
                255, (round(left + glyph.x * em_px) + ink.left, round(baseline - glyph.y * em_px) - ink.top), ink.mask
            )


def _tinted(mask: Image.Image, colour: str, left: int, top: int) -> Sprite:
    """Cropped to its ink, since a software renderer pays for every pixel."""
    ink = mask.getbbox() or (0, 0, 0, 0)
    box = (ink[0] - 1, ink[1] - 1, ink[2] + 1, ink[3] + 1)  # Never empty, even with no ink.
    image = Image.new("RGBA", (box[2] - box[0], box[3] - box[1]), colour)
    image.putalpha(mask.crop(box))
    return Sprite(image, left + box[0], top - box[1])


def _text(text: Text, look: Look, scale: int) -> Sprite:
    # Wording is checked before the run; a notice may still quote an ID in any script.
    missing, style = undrawable(text.text, look.font), Style(look.font, text.bold)
    string = "".join("?" if character in missing else character for character in text.text)
    # Glyphs sit on whole pixels, which at small sizes spaces them unevenly. So they are drawn large and reduced.
    factor = 3 if text.size * scale < SUPERSAMPLED_BELOW_PX else 1
    scale *= factor
    capital, (most_width, most_height) = text.size * scale, text.box or (math.inf, math.inf)
    while True:
        em_px = capital / capital_height(look.font, text.bold)
        # A long word first makes the text smaller, and only then is broken, as a path may need.
        lines = lines_of(string, style, most_width * scale / em_px, split_words=capital < 0.8 * text.size * scale)
        # An empty line between paragraphs counts for half.
        steps = [LINE_PITCH * capital * (1 if line.text else 0.5) for line in lines[1:]]
        width, height = em_px * max(line.width for line in lines), capital + sum(steps)
        if capital < 4 or (width <= most_width * scale and height + 0.6 * capital <= most_height * scale):
            break
        capital *= 0.94
    margin, across = round(capital), {"left": 0.0, "centre": 0.5, "right": 1.0}[text.align]
    mask, baseline = Image.new("L", (round(width) + 2 * margin, round(height) + 2 * margin)), margin + capital
    for line, step in zip(lines, [0.0, *steps], strict=True):
        baseline += step
        _write(mask, line, left=margin + across * (width - em_px * line.width), baseline=baseline, em_px=em_px)
    left, top = round(text.x * scale - across * width) - margin, round(text.y * scale + height / 2) + margin
    return _tinted(mask.reduce(factor), colour_of(look, text.colour), round(left / factor), round(top / factor))


def _button(button: Button, look: Look, scale: int) -> Sprite:
    width, height = round(button.width * scale), round(button.height * scale)
    mask = Image.new("L", (3 * width, 3 * height))
    ImageDraw.Draw(mask).rounded_rectangle(
        (0, 0, 3 * width - 1, 3 * height - 1), 0.045 * scale, 70 if button.spent else 255
    )
    image = Image.new("RGBA", (width, height), look.accent if button.chosen else look.panel)
    inside, colour = button.width - 0.03, "muted" if button.spent else "text"
    if button.chosen:
        colour = "background"
    size = button.label_size or (0.034 if len(button.label) == 1 else 0.023)
    labels = [
        Text(
            button.label,
            y=0.016 if button.hint else 0,
            size=size,
            colour=colour,
            bold=True,
            box=(inside, max(0.056, 1.62 * size)),
        )
    ]
    if button.hint:
        below = button.label_size or 0.024
        labels.append(Text(button.hint, y=-below, size=0.015, colour="muted", box=(inside, 0.03)))
    for label in labels:
        sprite = _text(label, look, scale)
        image.alpha_composite(sprite.image, (width // 2 + sprite.left, height // 2 - sprite.top))
    image.putalpha(mask.reduce(3))
    return Sprite(image, round(button.x * scale - width / 2), round(button.y * scale + height / 2))


def _figure(figure: Figure, look: Look, scale: int) -> Sprite:
    side = max(2, round(figure.size * scale))
    factor = min(4, max(2, SUPERSAMPLED_PX // side))
    unit, mask = side * factor / 2, Image.new("L", (side * factor, side * factor))
    pen = ImageDraw.Draw(mask)

    def at(x: float, y: float) -> tuple[float, float]:
        return (1 + x) * unit, (1 - y) * unit

    def disc(x: float, y: float, radius: float, ink: int) -> None:
        left, top, right, bottom = map(round, (*at(x - radius, y + radius), *at(x + radius, y - radius)))
        # Pillow includes the last row and column, which would add 5% to a small dot's area.
        pen.ellipse((left, top, max(left, right - 1), max(top, bottom - 1)), ink)

    for mark in figure.drawing.marks():
        if isinstance(mark, Dot):
            disc(mark.x, mark.y, mark.radius, 255)
        elif isinstance(mark, Stroke):
            ink = FAINT if mark.faint else 255
            pen.line((*at(mark.x1, mark.y1), *at(mark.x2, mark.y2)), ink, max(1, round(mark.width * unit)))
            disc(mark.x1, mark.y1, mark.width / 2, ink)
            disc(mark.x2, mark.y2, mark.width / 2, ink)
        else:
            (line,), (x, y) = lines_of(mark.text, Style(look.font)), at(0, -mark.height / 2)
            em_px = mark.height * unit / capital_height(look.font, False)
            _write(mask, line, left=x - em_px * line.width / 2, baseline=y, em_px=em_px)
    return _tinted(
        mask.reduce(factor), look.text, round(figure.x * scale - side / 2), round(figure.y * scale + side / 2)
    )


def opened(data: bytes) -> Image.Image:
    """The right way up, and on white as on paper, where dark lines on nothing would otherwise vanish."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=("PNG", "JPEG")))
    if image.mode.startswith("I"):
        image = image.point(lambda value: value / 256)  # Pillow would clip 16-bit grey to white.
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _picture(picture: Picture, scale: int) -> Sprite:
    box = (round(picture.width * scale), round(picture.height * scale))
    image = ImageOps.contain(opened(picture.data), box, Image.Resampling.LANCZOS)
    return Sprite(image, round(picture.x * scale - image.width / 2), round(picture.y * scale + image.height / 2))


def rasterise(element: Text | Button | Figure | Picture, look: Look, unit_px: int) -> Sprite:
    if isinstance(element, Picture):
        return _picture(element, unit_px)
    if isinstance(element, Text):
        return _text(element, look, unit_px)
    if isinstance(element, Button):
        return _button(element, look, unit_px)
    return _figure(element, look, unit_px)
