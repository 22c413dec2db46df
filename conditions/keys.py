"""The names of the keys that a setting can choose, and where those keys are on a keyboard."""

import string
from typing import Annotated

from pydantic import BeforeValidator

from conditions.errors import TaskMistake, did_you_mean

PUNCTUATION = {",": "comma", ".": "period", "-": "minus", "/": "slash"}
KEY_NAMES = (
    *string.ascii_lowercase,
    *string.digits,
    *(f"num_{digit}" for digit in string.digits),
    *("space", "return", "backspace", "tab", "left", "right", "up", "down", "lctrl", "rctrl"),
    *PUNCTUATION.values(),
)
_LABELS = {"return": "Enter", "lctrl": "Left Ctrl", "rctrl": "Right Ctrl"}

# Each row of a US keyboard, after the distance from the keyboard's left edge to the middle of the row's first key, in
# key widths. A dot is a key that has no name.
_US_ROWS = (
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
# For each other layout: the keys that lie elsewhere, each with the US key whose place it has.
_MOVED_KEYS = {
    "de": {"y": "z", "z": "y", "minus": "slash"},
    "fr": {"a": "q", "q": "a", "z": "w", "w": "z", "m": "period", "comma": "m"},
}


def _known_key(value: object) -> str:
    name = str(value).lower()
    if name not in KEY_NAMES:
        hint = did_you_mean(name, KEY_NAMES).rstrip(".?")  # The message that quotes this adds its own full stop.
        raise ValueError(f"that is not a key's name. {hint}")
    return name


Key = Annotated[str, BeforeValidator(_known_key)]
"""The type of a setting that names a key. The name is put in lower case, and one that is not known is refused.

The names are a to z, 0 to 9, num_0 to num_9, space, return, backspace, tab, left, right, up, down, lctrl, rctrl, comma,
period, minus and slash.

Example:
    class Settings(TaskSettings):
        odd_key: Key  # In settings.toml: odd_key = "f"
"""


def key_label(key: str) -> str:
    """Return a key's name as a participant reads it in English, such as "Enter" or "Num 1"."""
    return _LABELS.get(key, key.replace("_", " ").capitalize())


def is_left_of(key: str, other: str, layout: str) -> bool:
    """Say whether `key` lies left of `other` on a keyboard of this layout. In one column, `key` counts as the left."""
    return _distance_from_left(key, layout) <= _distance_from_left(other, layout)


def _distance_from_left(key: str, layout: str) -> float:
    """Return how far a key's middle is from the keyboard's left edge, in key widths."""
    moved_keys = _MOVED_KEYS.get(layout, {})
    us_key = moved_keys.get(key, key)
    for first_key_distance, row in _US_ROWS:
        names = row.split()
        if us_key in names:
            return first_key_distance + names.index(us_key)
    raise KeyError(us_key)


def key_for(character: str) -> str:
    """Return the name of the key that types a character."""
    if character == " ":
        return "space"
    name = PUNCTUATION.get(character, character.lower())
    if name not in KEY_NAMES:
        raise TaskMistake(f"No key types '{character}'. Use the letters a to z, digits, a space and , . - or /.")
    return name
