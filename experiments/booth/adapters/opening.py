"""Loading PsychoPy, which is slow and fails without a display, and opening the window and its inputs."""

import importlib
import os
import sys
import types
from typing import NamedTuple

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, cause_of
from conditions.settings import Look
from experiments.booth.adapters.hardware import Display, Input
from experiments.booth.adapters.platforms import ask_for_real_pixels


class OpenWindow(NamedTuple):
    """A window that has just opened, and the inputs that come with it."""

    display: Display
    events: Input  # Clicks, taps and text, and also the keys if there is no key queue.
    key_queue: Input | None
    why_no_key_queue: str | None  # None if there is a queue, or if none was wanted.


def _import_monitors() -> None:
    """Import PsychoPy's `monitors` without scipy.interpolate, which takes a sixth of the whole start-up.

    Only its gamma calibration needs that module. It gets a stand-in that imports the real module on first use.
    """
    import scipy

    if "scipy.interpolate" not in sys.modules:
        stand_in = types.ModuleType("scipy.interpolate")
        vars(stand_in)["__getattr__"] = lambda name: getattr(importlib.import_module("scipy.interpolate"), name)
        scipy.interpolate = stand_in
        try:
            importlib.import_module("psychopy.monitors")
        finally:
            del scipy.interpolate


def open_window(booth: BoothFile, look: Look, attended: bool) -> OpenWindow:
    """Open the window and its inputs.

    If it is not `attended`, a model participant answers. There is then no key queue, and the focus does not matter.
    """
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    ask_for_real_pixels()
    try:
        import pyglet
        from psychopy import logging

        # PsychoPy sets this too, but after pyglet has added an error check to every OpenGL call.
        pyglet.options["debug_gl"] = False
        logging.console.setLevel(logging.ERROR)
        _import_monitors()
        from experiments.booth.adapters.display import PsychoPyDisplay
        from experiments.booth.adapters.inputs import KeyQueue, WindowEvents

        display = PsychoPyDisplay(booth, look)
    except NumboothError:
        raise
    except Exception as error:  # Each platform's window system has exceptions of its own.
        raise NumboothError(
            f"No window can be opened: {cause_of(error)}. Is there a display, with OpenGL drivers?"
        ) from None

    key_queue = None
    why_no_key_queue = None
    if attended:
        try:
            key_queue = KeyQueue(booth.keyboard_layout)
        except Exception as error:  # Psychtoolbox raises plain Exception, for instance without permission on macOS.
            why_no_key_queue = cause_of(error)
    events = WindowEvents(display, booth.keyboard_layout, with_keys=key_queue is None, with_focus=attended)
    return OpenWindow(display, events, key_queue, why_no_key_queue)
