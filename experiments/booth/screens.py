"""Screens as plain data. A script imports from here all that it builds them from, and the ways to answer."""

from dataclasses import dataclass
from numbers import Integral

from conditions.errors import TaskMistake
from conditions.pictures import PictureFile
from conditions.speech.sounds import Sound
from experiments.booth.drawing.elements import Box, Button, Element, Figure, Picture, PsychoPyStimulus, Text, TimeBar
from experiments.booth.drawing.stimulus_line import StimulusLine
from experiments.booth.responses.choice import Choices
from experiments.booth.responses.entries import ItemSequence, TypedText
from experiments.booth.responses.position import LinePosition
from experiments.booth.responses.protocol import Option, Response
from experiments.booth.responses.spoken import Spoken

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
    "Picture",
    "PictureFile",
    "PsychoPyStimulus",
    "Response",
    "Screen",
    "Spoken",
    "StimulusLine",
    "Text",
    "TimeBar",
    "TypedText",
    "prompt",
    "timed",
]

# Screens with these names make the photodiode patch white, unless `lit` says otherwise.
_LIT_BY_DEFAULT = ("stimulus", "question")


@dataclass(frozen=True)
class Screen:
    """One screen of a trial. Make it with `timed` or `prompt`."""

    event: str  # Its name in events.csv.
    elements: tuple[Element, ...]
    ms: float | None  # How long it lasts, or for a prompt the time allowed. A screen of 0 ms is skipped.
    trigger: int | None
    listens: bool  # Whether answers count from its onset.
    is_prompt: bool  # Whether it ends with the answer.
    lit: bool | None = None  # Whether it shows something to be judged or remembered.
    sound: Sound | None = None  # It begins with the screen, and plays to its own end.
    frames: int | None = None  # Its length in refreshes, if it was given so. The frame loop then fills in `ms`.

    @property
    def lights_patch(self) -> bool:
        """Say whether the photodiode patch is white during this screen."""
        if self.lit is None:
            return self.event in _LIT_BY_DEFAULT
        return self.lit


@dataclass(frozen=True)
class Beat:
    """One trial of `booth.stream`. Presses count for it from its first screen until the next trial's first screen.

    Attributes:
        screens: Made with `timed`. Together they last from this trial's onset to the next trial's.
        expected: One for each channel of the stream, each as in `booth.ask`: the right value, a function that tests a
            value, NO_ANSWER where holding back is right, or None.
        about: What a model participant is told of this trial. With None, the default, it picks the first option.

    Example:
        screens = (timed("stimulus", Text(letter), ms=500), timed("blank", ms=2500))
        Beat(screens, expected=("same" if is_target else NO_ANSWER,), about=is_target)
    """

    screens: tuple[Screen, ...]
    expected: tuple[object, ...]
    about: object = None


def timed(
    event: str,
    *elements: Element,
    ms: float | None = None,
    frames: int | None = None,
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
        frames: How long it lasts in refreshes, in place of `ms`. Two frames are 33 ms at 60 Hz, and 14 ms at 144 Hz.
        trigger: The code to send at its onset, from `booth.code`. By default none is sent.
        listen: Whether answers count from this screen on, ahead of the prompt. By default they do not.
        lit: Whether the photodiode patch is white. By default it is for a screen called stimulus or question.
        sound: A sound that begins with it, from `load_sound`. By default there is none.

    Example:
        timed("fixation", FIXATION, ms=500)
    """
    if (ms is None) == (frames is None):
        raise TaskMistake(f"Give the screen '{event}' its length in one way: either ms or frames.")
    if frames is not None and not (isinstance(frames, Integral) and frames >= 0):
        raise TaskMistake(f"frames is a whole number from 0, and not {frames!r}.")
    return Screen(
        event, elements, ms=ms, frames=frames, trigger=trigger, listens=listen, is_prompt=False, lit=lit, sound=sound
    )


def prompt(
    event: str, *elements: Element, limit_ms: float | None = None, trigger: int | None = None, lit: bool | None = None
) -> Screen:
    """Make a screen that lasts until the answer. It is skipped if the answer has already come.

    Args:
        event: Its name in events.csv.
        elements: What it shows.
        limit_ms: The time allowed, in milliseconds. By default there is no limit.
        trigger: The code to send at its onset, from `booth.code`. By default none is sent.
        lit: Whether the photodiode patch is white. By default it is for a screen called stimulus or question.

    Example:
        prompt("stimulus", Text("7", size=booth.stimulus_size), limit_ms=2000)
    """
    return Screen(event, elements, ms=limit_ms, trigger=trigger, listens=True, is_prompt=True, lit=lit)
