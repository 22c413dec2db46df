"""What a screen is made of, as plain data.

Lengths are shares of the window's height, measured from its centre with y upwards. Everything within 0.6
of the centre line fits a 5:4 screen, and on a narrower one all lengths shrink alike.
Colours are the names in `look.toml`, black, white, or such as #ff8800.
"""

from dataclasses import dataclass, field
from typing import Literal

from conditions.marks import Drawing


@dataclass(frozen=True)
class Text:
    text: str
    x: float = 0
    y: float = 0
    size: float = 0.024  # The height of a capital or digit.
    colour: str = "text"
    bold: bool = False
    align: Literal["left", "centre", "right"] = "centre"
    # With a box the text wraps, and shrinks if it must. Without one it is a single line of exactly `size`.
    box: tuple[float, float] | None = None


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class TimeBar(Box):
    """Shrinks towards its left end as the screen's time runs out."""


@dataclass(frozen=True)
class Button:
    label: str
    x: float
    y: float
    width: float
    height: float
    hint: str = ""
    spent: bool = False
    label_size: float | None = None  # None for the usual one.
    chosen: bool = False

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    size: float
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Picture:
    """A PNG or JPEG file's content, as large as fits the box."""

    data: bytes = field(repr=False)
    x: float
    y: float
    width: float
    height: float


Element = Text | Box | Button | Figure | Picture
