"""Refusing elements that would be drawn wrongly, or not at all."""

import re
from collections.abc import Iterable

from conditions.errors import TaskMistake, nearest
from conditions.settings import Look
from experiments.booth.drawing.elements import Box, Button, Element, Text
from experiments.booth.drawing.fonts import undrawable

COLOURS = (*(name for name in Look.model_fields if name != "font"), "black", "white")


def check_elements(elements: Iterable[Element], look: Look) -> None:
    for element in elements:
        if not isinstance(element, Element):
            raise TaskMistake(f"A screen is made of Text, Box, Button and Figure, not of {element!r}.")
        if isinstance(element, Text | Box) and element.colour not in COLOURS and not _is_hex(element.colour):
            hint = nearest(str(element.colour), COLOURS)
            raise TaskMistake(f"There is no colour '{element.colour}'. {hint} Or write it as #00aa00.")
        if isinstance(element, Text | Button):
            _check_text(element.text if isinstance(element, Text) else element.label, look.font)


def _is_hex(colour: object) -> bool:
    return isinstance(colour, str) and bool(re.fullmatch(r"#[0-9a-fA-F]{6}", colour))


def _check_text(text: object, font: str) -> None:
    if not isinstance(text, str):
        raise TaskMistake(f"Text must be a str, and {text!r} is not. Use str().")
    if missing := undrawable(text, font):
        raise TaskMistake(
            f"The font {font} lacks the character '{missing[0]}' (U+{ord(missing[0]):04X}). Set look.font to a font "
            "file that has it."
        )
