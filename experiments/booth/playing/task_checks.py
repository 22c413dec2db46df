"""Refusing mistakes in what a task gives to the booth.

They are looked for here, and not in the window, so that a simulation finds them too.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from conditions.errors import TaskMistake
from conditions.settings import Look
from experiments.booth.drawing.checking import check_elements
from experiments.booth.screens import Beat, Element, Response, Screen


def check_keys_differ(response: Response[Any]) -> None:
    """Refuse a way to answer in which two options share a key."""
    keys: list[str] = []
    for option in response.all:
        keys += dict.fromkeys(option.keys)  # One option may name a key twice.
    if len(set(keys)) < len(keys):
        shared_key = max(keys, key=keys.count)
        raise TaskMistake(f"Two options have the key '{shared_key}'. Give each its own.")


def check_screens(
    screens: Sequence[Screen], other_elements: Sequence[Element], codes: Mapping[str, int], look: Look
) -> None:
    """Refuse a trigger that is not among the task's codes, and any element that cannot be drawn."""
    elements = list(other_elements)
    for screen in screens:
        if screen.trigger is not None and screen.trigger not in codes.values():
            raise TaskMistake(f"The trigger {screen.trigger!r} is not in the task's codes. Use booth.code(name).")
        elements += screen.elements
    check_elements(elements, look)


def check_stream(beats: Sequence[Beat], lead_in: Screen, channel_count: int) -> None:
    """Refuse a stream that cannot run on a fixed schedule, or whose trials do not match its channels."""
    has_prompt = any(screen.is_prompt for screen in screens_of_stream(beats, lead_in))
    if has_prompt or not lead_in.ms or not beats:
        raise TaskMistake("A stream needs a lead-in and some trials, and all its screens are timed ones.")
    for beat in beats:
        if len(beat.expected) != channel_count or not any(screen.ms for screen in beat.screens):
            raise TaskMistake("Each Beat needs a screen that lasts, and one `expected` for each channel.")


def screens_of_stream(beats: Sequence[Beat], lead_in: Screen) -> list[Screen]:
    """Return all the screens of a stream, in order."""
    screens = [lead_in]
    for beat in beats:
        screens += beat.screens
    return screens
