"""Loading PsychoPy, which is slow and fails without a display, and opening the window and its inputs."""

import importlib
import os
import sys
import types

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, reason
from conditions.settings import Look
from experiments.booth.adapters.hardware import Display, Input
from experiments.booth.adapters.platforms import ask_for_real_pixels


def _import_monitors() -> None:
    """PsychoPy's gamma calibration imports scipy.interpolate, which takes a sixth of the whole start-up. It gets a
    stand-in that imports the real one on first use."""
    import scipy

    if "scipy.interpolate" not in sys.modules:
        later = types.ModuleType("scipy.interpolate")
        vars(later)["__getattr__"] = lambda name: getattr(importlib.import_module("scipy.interpolate"), name)
        scipy.interpolate = later
        try:
            importlib.import_module("psychopy.monitors")
        finally:
            del scipy.interpolate


def open_window(booth: BoothFile, look: Look, attended: bool) -> tuple[Display, Input, Input | None, str | None]:
    """The display, its events, and the key queue or else the reason why there is none.

    Unattended, with a model answering, there is no queue and the focus does not matter.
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
            f"No window can be opened: {reason(error)}. Is there a display, with OpenGL drivers?"
        ) from None
    try:
        queue, why_not = KeyQueue(booth.keyboard_layout) if attended else None, None
    except Exception as error:  # Psychtoolbox raises plain Exception, for instance without permission on macOS.
        queue, why_not = None, reason(error)
    return (
        display,
        WindowEvents(display, booth.keyboard_layout, with_keys=queue is None, with_focus=attended),
        queue,
        why_not,
    )
