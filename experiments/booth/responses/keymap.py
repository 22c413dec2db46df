"""Naming a key by the character printed on it, on every platform, layout and lock state."""

import functools
import string

from conditions.keys import PUNCTUATION

# Letters by their position on a US keyboard, for a key queue that does not say what was typed.
_LAYOUTS = {
    "de": {"y": "z", "z": "y", "slash": "minus"},
    "fr": {"q": "a", "a": "q", "w": "z", "z": "w", "semicolon": "m", "m": "comma"},
}
# What a window on Linux calls the numpad's digits with Num Lock off. The key queue always reports the digits.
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
_FRENCH_DIGITS = (
    *("user_key(13)", "ampersand", "user_key(b)", "doublequote", "apostrophe"),
    *("parenleft", "minus", "user_key(10)", "underscore", "user_key(12)"),
)


def _with_synonyms(name: str) -> tuple[str, ...]:
    if name == "num_enter":
        return name, "return"
    if name.startswith("num_") and name[4:].isdigit():
        return name, name[4:]
    return (name,)


@functools.cache
def queue_names(position: str, typed: int, layout: str, windows: bool) -> tuple[str, ...]:
    """For a key from the Psychtoolbox queue: PsychoPy's name for it, and the character code that it typed.

    Windows names already follow the layout. Elsewhere they are positions, and the digit row is right as it
    is, even on a French keyboard, where digits need Shift.
    """
    name = position
    if not windows and not position.isdigit() and not position.startswith("num_"):
        character = chr(typed).lower() if 32 < typed < 127 else ""
        if layout != "auto":
            name = _LAYOUTS.get(layout, {}).get(position, position)
        elif character and character in string.ascii_lowercase:
            name = character
        else:
            name = PUNCTUATION.get(character, position)
    return _with_synonyms(name)


def window_names(symbol: str, layout: str, windows: bool) -> tuple[str, ...]:
    """For a window's key event: pyglet's name for its symbol, which follows the layout."""
    name = symbol.lower().lstrip("_").removeprefix("motion_")
    bare = _WINDOW_SYNONYMS.get(name.removeprefix("num_"), name.removeprefix("num_"))
    if name.startswith("num_") and bare in _NUM_LOCK_OFF:
        name = f"num_{_NUM_LOCK_OFF.index(bare)}"
    elif not name.startswith("num_"):
        name = bare
    french = not windows and layout in ("fr", "auto") and name in _FRENCH_DIGITS
    return (
        (name, str(_FRENCH_DIGITS.index(name)))
        if french and (layout == "fr" or name not in ("minus", "apostrophe"))
        else _with_synonyms(name)
    )
