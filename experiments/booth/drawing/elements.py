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
    """Some text, centred on x and y.

    Attributes:
        size: The height of a capital or a digit.
        box: A width and a height. With a box, the text wraps, and shrinks if it must. Without one, it is a single line
            of exactly `size`.

    Example:
        Text("RED", size=0.1, colour="#00aa00")
    """

    text: str
    x: float = 0
    y: float = 0
    size: float = 0.024
    colour: str = "text"
    bold: bool = False
    align: Literal["left", "centre", "right"] = "centre"
    box: tuple[float, float] | None = None


@dataclass(frozen=True)
class Box:
    """A filled rectangle, centred on x and y. Its `opacity` runs from 0, invisible, to 1.

    Example:
        Box(x=0, y=0, width=0.2, height=0.2, colour="accent")
    """

    x: float
    y: float
    width: float
    height: float
    colour: str
    opacity: float = 1.0


@dataclass(frozen=True)
class TimeBar(Box):
    """A box that shrinks towards its left end as the screen's time runs out."""


@dataclass(frozen=True)
class Button:
    """A button, centred on x and y. Give it to an `Option`, so that a click or a tap picks that option.

    Attributes:
        hint: Small text under the label, usually the key's name.
        spent: Whether it is greyed out.
        label_size: The height of the label's capitals. None gives the usual height.
        chosen: Whether it is marked as the one picked.

    Example:
        Button("Red", x=-0.3, y=-0.39, width=0.2, height=0.1, hint="D")
    """

    label: str
    x: float
    y: float
    width: float
    height: float
    hint: str = ""
    spent: bool = False
    label_size: float | None = None
    chosen: bool = False

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


@dataclass(frozen=True)
class Figure:
    """A drawing in a square of side `size`, centred on x and y.

    A drawing is any frozen dataclass whose `marks()` gives the `Dot`s, `Stroke`s and `Numeral`s of `conditions.marks`.
    """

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
