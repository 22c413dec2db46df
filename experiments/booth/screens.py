"""Screens as plain data. A script imports from here all that it builds them from, and the ways to answer."""

from dataclasses import dataclass

from conditions.speech.sounds import Sound
from experiments.booth.drawing.elements import Box, Button, Element, Figure, Text, TimeBar
from experiments.booth.responses.choice import Choices
from experiments.booth.responses.entries import ItemSequence, TypedText
from experiments.booth.responses.position import LinePosition
from experiments.booth.responses.protocol import Option, Response

__all__ = [
    "Beat",
    "Box",
    "Button",
    "Choices",
    "Element",
    "Figure",
    "ItemSequence",
    "LinePosition",
    "Option",
    "Response",
    "Screen",
    "Text",
    "TimeBar",
    "TypedText",
    "prompt",
    "timed",
]

# Screens with these names make the photodiode patch white, unless `lit` says otherwise.
_LIT_UNLESS_SAID = ("stimulus", "question")


@dataclass(frozen=True)
class Screen:
    event: str
    elements: tuple[Element, ...]
    ms: float | None  # How long it lasts, or for a prompt the time allowed. A screen of 0 ms is skipped.
    trigger: int | None
    listens: bool
    waits: bool
    lit: bool | None = None  # Whether it shows something to be judged or remembered.
    sound: Sound | None = None  # It begins with the screen, and plays to its own end.

    @property
    def lights_patch(self) -> bool:
        return self.event in _LIT_UNLESS_SAID if self.lit is None else self.lit


@dataclass(frozen=True)
class Beat:
    """One trial of a stream. Presses count for it from its first screen until the next trial's."""

    screens: tuple[Screen, ...]
    expected: tuple[object, ...]  # For each channel, as in `booth.ask`.
    about: object = None


def timed(
    event: str,
    *elements: Element,
    ms: float,
    trigger: int | None = None,
    listen: bool = False,
    lit: bool | None = None,
    sound: Sound | None = None,
) -> Screen:
    """Make a screen that lasts a fixed time.

    Args:
        event: Its name in events.csv.
        elements: What it shows. With none, it is blank.
        ms: How long it lasts, in milliseconds. That is rounded to whole refreshes, and a screen of 0 ms is skipped.
        trigger: The code to send at its onset, from `booth.code`.
        listen: Whether answers count from this screen on, ahead of the prompt.
        lit: Whether the photodiode patch is white. By default it is for a screen called stimulus or question.
        sound: A sound that begins with it.

    Example:
        timed("fixation", FIXATION, ms=500)
    """
    return Screen(event, elements, ms=ms, trigger=trigger, listens=listen, waits=False, lit=lit, sound=sound)


def prompt(
    event: str, *elements: Element, limit_ms: float | None = None, trigger: int | None = None, lit: bool | None = None
) -> Screen:
    """Make a screen that lasts until the answer. It is skipped if the answer has already come.

    Args:
        event: Its name in events.csv.
        elements: What it shows.
        limit_ms: The time allowed, in milliseconds. By default there is no limit.
        trigger: The code to send at its onset, from `booth.code`.
        lit: Whether the photodiode patch is white. By default it is for a screen called stimulus or question.

    Example:
        prompt("stimulus", Text("7", size=booth.stimulus_size), limit_ms=2000)
    """
    return Screen(event, elements, ms=limit_ms, trigger=trigger, listens=True, waits=True, lit=lit)
