"""Screens and ways to answer them, as plain data.

Lengths are shares of the window's height, measured from its centre with y upwards. Everything within 0.6
of the centre line fits a 5:4 screen. Colours are the names in `look.toml`, or black or white.
"""

from dataclasses import dataclass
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

    def holds(self, x: float, y: float) -> bool:
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    size: float
    x: float = 0
    y: float = 0


Element = Text | Box | Button | Figure


@dataclass(frozen=True)
class Screen:
    event: str
    elements: tuple[Element, ...]
    ms: float | None  # How long it lasts, or for a prompt the time allowed. A screen of 0 ms is skipped.
    trigger: int | None
    listens: bool
    waits: bool


def timed(event: str, *elements: Element, ms: float, trigger: int | None = None, listen: bool = False) -> Screen:
    """A screen of fixed length. `listen` opens the response window here, ahead of the prompt."""
    return Screen(event, elements, ms, trigger, listens=listen, waits=False)


def prompt(event: str, *elements: Element, limit_ms: float | None = None, trigger: int | None = None) -> Screen:
    """A screen that lasts until the answer. It is skipped if the answer has already come."""
    return Screen(event, elements, limit_ms, trigger, listens=True, waits=True)


@dataclass(frozen=True)
class Option:
    value: str
    keys: tuple[str, ...]
    button: Button | None = None
    once: bool = False


@dataclass(frozen=True)
class Choices:
    """Without `done` the first option pressed is the answer. With it, entries gather until it is pressed."""

    options: tuple[Option, ...]
    done: Option | None = None
    undo: Option | None = None
    lengths: tuple[int, int] = (1, 1)  # The fewest and most entries.
    echo: Text | None = None  # Where entries are shown; its text goes between them.

    @property
    def all(self) -> tuple[Option, ...]:
        return (*self.options, *filter(None, (self.undo, self.done)))

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(option.button for option in self.all if option.button)
