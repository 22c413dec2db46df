"""The names of the keys that a setting can choose."""

import string
from typing import Annotated

from pydantic import BeforeValidator

from conditions.errors import TaskMistake, nearest

PUNCTUATION = {",": "comma", ".": "period", "-": "minus", "/": "slash"}
KEY_NAMES = (
    *string.ascii_lowercase,
    *string.digits,
    *(f"num_{digit}" for digit in string.digits),
    *("space", "return", "backspace", "tab", "left", "right", "up", "down", "lctrl", "rctrl"),
    *PUNCTUATION.values(),
)
_LABELS = {"return": "Enter", "lctrl": "Left Ctrl", "rctrl": "Right Ctrl"}


def _known_key(value: object) -> str:
    name = str(value).lower()
    if name not in KEY_NAMES:
        raise ValueError(f"that is not a key's name. {nearest(name, KEY_NAMES).rstrip('.?')}")
    return name


Key = Annotated[str, BeforeValidator(_known_key)]


def key_label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " ").capitalize())


def key_for(character: str) -> str:
    """The name of the key that types a character."""
    name = {" ": "space", **PUNCTUATION}.get(character, character.lower())
    if name not in KEY_NAMES:
        raise TaskMistake(f"No key types '{character}'. Use the letters a to z, digits, a space and , . - or /.")
    return name
