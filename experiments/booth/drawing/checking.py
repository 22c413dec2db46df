"""Refusing elements that would be drawn wrongly, or not at all."""

import inspect
import re
from collections.abc import Callable, Iterable

from conditions.errors import TaskMistake, did_you_mean
from conditions.pictures import PictureFile
from conditions.settings import Look
from experiments.booth.drawing.elements import Box, Button, Element, Picture, PsychoPyStimulus, Text
from experiments.booth.drawing.fonts import undrawable_characters

_COLOURS_OF_LOOK = [name for name in Look.model_fields if name != "font"]
COLOUR_NAMES = (*_COLOURS_OF_LOOK, "black", "white")
HIGHEST_PICTURE = 1.5  # In window heights. Anything higher was probably meant in degrees or pixels.


def check_elements(elements: Iterable[Element], look: Look) -> None:
    """Refuse anything that is not an element, has an unknown colour, or has text that no font can draw."""
    for element in elements:
        if not isinstance(element, Element):
            raise TaskMistake(
                f"A screen is made of Text, Box, Button, Figure, Picture and PsychoPyStimulus, not of {element!r}."
            )
        if isinstance(element, Text | Box):
            _check_colour(element.colour)
        if isinstance(element, Text):
            check_text(element.text, look.font)
        elif isinstance(element, Button):
            check_text(element.label, look.font)
        elif isinstance(element, Picture):
            _check_picture(element)
        elif isinstance(element, PsychoPyStimulus):
            _check_functions(element)


def _check_picture(picture: Picture) -> None:
    if not isinstance(picture.file, PictureFile):
        raise TaskMistake(f"A Picture takes run.picture(name), not {picture.file!r}.")
    if not (picture.width > 0 and picture.width / picture.file.aspect <= HIGHEST_PICTURE):
        raise TaskMistake(
            f"A Picture's height is a share of the window's height, such as 0.4, and not {picture.height:g}. For "
            "degrees, use booth.layout.degrees."
        )
    if picture.background:
        _check_colour(picture.background)


def _check_functions(stimulus: PsychoPyStimulus) -> None:
    """Refuse a function that takes other arguments. A simulation never calls it, and would not notice."""
    _check_takes(stimulus.build, "build", ("window",))
    if stimulus.update:
        _check_takes(stimulus.update, "update", ("stimulus", "time_s", "frame"))


def _check_takes(function: Callable[..., object], role: str, arguments: tuple[str, ...]) -> None:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise TaskMistake(f"A PsychoPyStimulus's {role} must be a function of ({', '.join(arguments)}).") from None


def _check_colour(colour: object) -> None:
    if colour in COLOUR_NAMES:
        return
    if isinstance(colour, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        return
    hint = did_you_mean(str(colour), COLOUR_NAMES)
    raise TaskMistake(f"There is no colour '{colour}'. {hint} Or write it as #00aa00.")


def check_text(text: object, font: str) -> None:
    """Refuse text that this font and its fallbacks cannot draw."""
    if not isinstance(text, str):
        raise TaskMistake(f"Text must be a str, and {text!r} is not. Use str().")
    missing = undrawable_characters(text, font)
    if missing:
        raise TaskMistake(
            f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}). Set look.font to a font "
            "file that has it."
        )
