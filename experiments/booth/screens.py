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

# Tasks written for Numbooth 1.0 could not say `lit`, and rely on these names to light the patch.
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
    """A screen of fixed length. With `listen`, answers count from here, ahead of the prompt."""
    return Screen(event, elements, ms=ms, trigger=trigger, listens=listen, waits=False, lit=lit, sound=sound)


def prompt(
    event: str, *elements: Element, limit_ms: float | None = None, trigger: int | None = None, lit: bool | None = None
) -> Screen:
    """A screen that lasts until the answer. It is skipped if the answer has already come."""
    return Screen(event, elements, ms=limit_ms, trigger=trigger, listens=True, waits=True, lit=lit)
