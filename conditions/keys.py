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

# Each row of a US keyboard, with how far in its first key's middle is, in key widths. A dot is a key that has no name.
_ROWS = (
    (1.5, "1 2 3 4 5 6 7 8 9 0 minus . backspace"),
    (1.0, "tab q w e r t y u i o p"),
    (2.25, "a s d f g h j k l . . return"),
    (2.75, "z x c v b n m comma period slash"),
    (0.75, "lctrl . . . . . space . . . . . . rctrl . left down right"),
    (16.75, "up"),
    (19.0, "num_7 num_8 num_9"),
    (19.0, "num_4 num_5 num_6"),
    (19.0, "num_1 num_2 num_3"),
    (19.5, "num_0"),
)
_ACROSS = {name: first + at for first, row in _ROWS for at, name in enumerate(row.split())}
# By layout, the US key in whose place a key is.
_MOVED = {
    "de": {"y": "z", "z": "y", "minus": "slash"},
    "fr": {"a": "q", "q": "a", "z": "w", "w": "z", "m": "period", "comma": "m"},
}


def _known_key(value: object) -> str:
    name = str(value).lower()
    if name not in KEY_NAMES:
        raise ValueError(f"that is not a key's name. {nearest(name, KEY_NAMES).rstrip('.?')}")
    return name


Key = Annotated[str, BeforeValidator(_known_key)]


def key_label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " ").capitalize())


def is_left_of(key: str, other: str, layout: str) -> bool:
    """On the keyboard. Of two keys in one column, the first counts as the left."""
    first, second = (_ACROSS[_MOVED.get(layout, {}).get(name, name)] for name in (key, other))
    return first <= second


def key_for(character: str) -> str:
    """The name of the key that types a character."""
    name = {" ": "space", **PUNCTUATION}.get(character, character.lower())
    if name not in KEY_NAMES:
        raise TaskMistake(f"No key types '{character}'. Use the letters a to z, digits, a space and , . - or /.")
    return name
