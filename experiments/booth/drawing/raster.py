"""Text, buttons and figures as images. Drawn here, they are the same on every platform and graphics card."""

import functools
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

from conditions.marks import Dot, Stroke
from conditions.settings import Look
from experiments.booth.drawing.elements import Button, Figure, Text
from experiments.booth.drawing.fonts import font_file, glyphs

LINE_PITCH = 1.95  # In capital heights.
SUPERSAMPLED_PX = 1400
HINTED_BELOW_PX = 24
FAINT = 110


@dataclass(frozen=True)
class Sprite:
    image: Image.Image
    left: int  # Pixels from the window's centre, with y upwards.
    top: int


def colour_of(look: Look, name: str) -> str:
    return {"black": "#000000", "white": "#ffffff"}.get(name) or str(getattr(look, name, name))


@functools.lru_cache(maxsize=64)
def _font(name: str, bold: bool, capital_px: float) -> ImageFont.FreeTypeFont:
    face = ImageFont.truetype(font_file(name, bold), 1000)
    return face.font_variant(size=max(1.0, 1000 * capital_px / -face.getbbox("H", anchor="ls")[1]))


def _wrapped(text: str, font: ImageFont.FreeTypeFont, width: float, split_words: bool) -> list[str]:
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in paragraph.split(" "):
            if line and font.getlength(f"{line} {word}") > width:
                lines.append(line)
                line = ""
            line = f"{line} {word}" if line else word
            while split_words and len(line) > 1 and font.getlength(line) > width:
                cut = max(1, int(len(line) * 0.95 * width / font.getlength(line)))
                lines.append(line[:cut])
                line = line[cut:]
        lines.append(line)
    return lines


def _tinted(mask: Image.Image, colour: str, left: int, top: int) -> Sprite:
    """Cropped to its ink, since a software renderer pays for every pixel."""
    ink = mask.getbbox() or (0, 0, 0, 0)
    box = (ink[0] - 1, ink[1] - 1, ink[2] + 1, ink[3] + 1)  # PsychoPy rejects an image one pixel wide.
    image = Image.new("RGBA", (box[2] - box[0], box[3] - box[1]), colour)
    image.putalpha(mask.crop(box))
    return Sprite(image, left + box[0], top - box[1])


def _text(text: Text, look: Look, scale: int) -> Sprite:
    # Wording is checked before the run; an ID in a path may still be in any script.
    string = "".join(char if char in glyphs(look.font) else "?" for char in text.text)
    # At small sizes the font's hinting spaces letters unevenly, so they are drawn large and reduced.
    factor = 3 if text.size * scale < HINTED_BELOW_PX else 1
    scale *= factor
    capital, lines = text.size * scale, [string]
    while True:
        font = _font(look.font, text.bold, round(capital, 1))
        if text.box:
            # A long word first makes the text smaller, and only then is broken, as a path may need.
            lines = _wrapped(string, font, text.box[0] * scale, split_words=capital < 0.8 * text.size * scale)
        # An empty line between paragraphs counts for half.
        steps = [LINE_PITCH * capital * (1 if line else 0.5) for line in lines[1:]]
        width, height = max(map(font.getlength, lines)), capital + sum(steps)
        if (
            not text.box
            or capital < 4
            or (width <= text.box[0] * scale and height + 0.6 * capital <= text.box[1] * scale)
        ):
            break
        capital *= 0.94
    margin, across = round(capital), {"left": 0.0, "centre": 0.5, "right": 1.0}[text.align]
    mask = Image.new("L", (round(width) + 2 * margin, round(height) + 2 * margin))
    pen, baseline = ImageDraw.Draw(mask), margin + capital
    for line, step in zip(lines, [0.0, *steps], strict=True):
        baseline += step
        pen.text((margin + across * (width - font.getlength(line)), round(baseline)), line, 255, font, "ls")
    left, top = round(text.x * scale - across * width) - margin, round(text.y * scale + height / 2) + margin
    return _tinted(mask.reduce(factor), colour_of(look, text.colour), round(left / factor), round(top / factor))


def _button(button: Button, look: Look, scale: int) -> Sprite:
    width, height = round(button.width * scale), round(button.height * scale)
    mask = Image.new("L", (3 * width, 3 * height))
    ImageDraw.Draw(mask).rounded_rectangle(
        (0, 0, 3 * width - 1, 3 * height - 1), 0.045 * scale, 70 if button.spent else 255
    )
    image = Image.new("RGBA", (width, height), look.panel)
    inside, colour = button.width - 0.03, "muted" if button.spent else "text"
    size = 0.034 if len(button.label) == 1 else 0.023
    labels = [
        Text(
            button.label,
            y=0.016 if button.hint else 0,
            size=size,
            colour=colour,
            bold=True,
            box=(inside, 0.056),
        )
    ]
    if button.hint:
        labels.append(Text(button.hint, y=-0.024, size=0.015, colour="muted", box=(inside, 0.03)))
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
        pen.ellipse((*at(x - radius, y + radius), *at(x + radius, y - radius)), ink)

    for mark in figure.drawing.marks():
        if isinstance(mark, Dot):
            disc(mark.x, mark.y, mark.radius, 255)
        elif isinstance(mark, Stroke):
            ink = FAINT if mark.faint else 255
            pen.line((*at(mark.x1, mark.y1), *at(mark.x2, mark.y2)), ink, max(1, round(mark.width * unit)))
            disc(mark.x1, mark.y1, mark.width / 2, ink)
            disc(mark.x2, mark.y2, mark.width / 2, ink)
        else:
            pen.text(
                at(0, -mark.height / 2),
                mark.text,
                255,
                _font(look.font, False, round(mark.height * unit)),
                "ms",
            )
    return _tinted(
        mask.reduce(factor), look.text, round(figure.x * scale - side / 2), round(figure.y * scale + side / 2)
    )


def rasterise(element: Text | Button | Figure, look: Look, window_height_px: int) -> Sprite:
    if isinstance(element, Text):
        return _text(element, look, window_height_px)
    if isinstance(element, Button):
        return _button(element, look, window_height_px)
    return _figure(element, look, window_height_px)
