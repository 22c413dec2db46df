"""Naming a key by the character printed on it, on every platform, layout and lock state."""

import functools
import string

from conditions.keys import PUNCTUATION

# Keys by their position on a US keyboard, for a key queue that does not say what was typed.
_NAME_BY_POSITION = {
    "de": {"y": "z", "z": "y", "slash": "minus"},
    "fr": {"q": "a", "a": "q", "w": "z", "z": "w", "semicolon": "m", "m": "comma"},
}
# What a window on Linux calls the numpad's 0 to 9 with Num Lock off. The key queue always reports the digits.
_NUM_LOCK_OFF = ("insert", "end", "down", "pagedown", "left", "clear", "right", "home", "up", "pageup")
_WINDOW_SYNONYMS = {
    "enter": "return",
    "begin": "clear",
    "next": "pagedown",
    "prior": "pageup",
    "page_down": "pagedown",
    "page_up": "pageup",
}
# The French top row as a window reports it on Linux, where the accented keys have only their scan codes.
_FRENCH_DIGITS = {
    "user_key(13)": "0",
    "ampersand": "1",
    "user_key(b)": "2",
    "doublequote": "3",
    "apostrophe": "4",
    "parenleft": "5",
    "minus": "6",
    "user_key(10)": "7",
    "underscore": "8",
    "user_key(12)": "9",
}
# Other keyboards have keys with these names too, so they are digits only where the layout is known to be French.
_NOT_ONLY_FRENCH = ("minus", "apostrophe")


@functools.cache
def queue_names(position: str, typed: int, layout: str, windows: bool) -> tuple[str, ...]:
    """Return the names of a key from the Psychtoolbox queue.

    `position` is PsychoPy's name for the key, and `typed` is the code of the character that it typed.

    On Windows, PsychoPy's names already follow the layout. Elsewhere they are positions on a US keyboard. The digit row
    is right as it is, even on a French keyboard, where digits need Shift.
    """
    if windows or position.isdigit() or position.startswith("num_"):
        return _with_synonyms(position)
    if layout != "auto":
        moved_keys = _NAME_BY_POSITION.get(layout, {})
        return _with_synonyms(moved_keys.get(position, position))
    is_visible_ascii = 32 < typed < 127
    character = chr(typed).lower() if is_visible_ascii else ""
    if character and character in string.ascii_lowercase:
        return _with_synonyms(character)
    return _with_synonyms(PUNCTUATION.get(character, position))


def window_names(symbol: str, layout: str, windows: bool) -> tuple[str, ...]:
    """Return the names of a key that the window reports. `symbol` is pyglet's name for it, which follows the layout."""
    name = symbol.lower().lstrip("_").removeprefix("motion_")
    name = _WINDOW_SYNONYMS.get(name, name)
    if name.startswith("num_"):
        name = _numpad_name(name)
    is_french = layout == "fr" or (layout == "auto" and name not in _NOT_ONLY_FRENCH)
    if is_french and not windows and name in _FRENCH_DIGITS:
        return name, _FRENCH_DIGITS[name]
    return _with_synonyms(name)


def _numpad_name(name: str) -> str:
    """Return the name that a numpad key has with Num Lock on."""
    function = name.removeprefix("num_")
    function = _WINDOW_SYNONYMS.get(function, function)
    if function in _NUM_LOCK_OFF:
        return f"num_{_NUM_LOCK_OFF.index(function)}"
    return name


def _with_synonyms(name: str) -> tuple[str, ...]:
    """Let the numpad's Enter and digits also answer to the names of the main keyboard's."""
    if name == "num_enter":
        return name, "return"
    if name.startswith("num_"):
        digit = name.removeprefix("num_")
        if digit.isdigit():
            return name, digit
    return (name,)
