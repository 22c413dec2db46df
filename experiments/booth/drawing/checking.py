"""Refusing elements that would be drawn wrongly, or not at all."""

import re
from collections.abc import Iterable

from conditions.errors import TaskMistake, did_you_mean
from conditions.settings import Look
from experiments.booth.drawing.elements import Box, Button, Element, Text
from experiments.booth.drawing.fonts import undrawable_characters

_COLOURS_OF_LOOK = [name for name in Look.model_fields if name != "font"]
COLOUR_NAMES = (*_COLOURS_OF_LOOK, "black", "white")


def check_elements(elements: Iterable[Element], look: Look) -> None:
    """Refuse anything that is not an element, has an unknown colour, or has text that no font can draw."""
    for element in elements:
        if not isinstance(element, Element):
            raise TaskMistake(f"A screen is made of Text, Box, Button and Figure, not of {element!r}.")
        if isinstance(element, Text | Box):
            _check_colour(element.colour)
        if isinstance(element, Text):
            _check_text(element.text, look.font)
        elif isinstance(element, Button):
            _check_text(element.label, look.font)


def _check_colour(colour: object) -> None:
    if colour in COLOUR_NAMES:
        return
    if isinstance(colour, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        return
    hint = did_you_mean(str(colour), COLOUR_NAMES)
    raise TaskMistake(f"There is no colour '{colour}'. {hint} Or write it as #00aa00.")


def _check_text(text: object, font: str) -> None:
    if not isinstance(text, str):
        raise TaskMistake(f"Text must be a str, and {text!r} is not. Use str().")
    missing = undrawable_characters(text, font)
    if missing:
        raise TaskMistake(
            f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}). Set look.font to a font "
            "file that has it."
        )
