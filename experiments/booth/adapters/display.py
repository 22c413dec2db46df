"""The PsychoPy window."""

import ctypes
import math
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pyglet
from psychopy import core, visual
from pyglet import gl

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from conditions.settings import Look
from experiments.booth.adapters.canvas import Canvas, ReadyToDraw
from experiments.booth.adapters.platforms import PatientLink, caveats_of, scaling_of, take_touches_on_contact
from experiments.booth.adapters.stimuli import refuse_flip
from experiments.booth.drawing.elements import Element
from experiments.booth.responses.focus import KeyWitness

WINDOWED_SHARE = 0.8  # Of the screen's width and height.
NARROWEST_ASPECT = 1.25  # Every screen is laid out to fit 5:4.


def _find_screen(index: int) -> Any:
    screens = pyglet.canvas.get_display().get_screens()
    if index >= len(screens):
        raise NumboothError(
            f"The booth file asks for screen {index}, and the screens here are 0 to {len(screens) - 1}."
        )
    return screens[index]


def _create_window(screen: Any, booth: BoothFile, look: Look) -> Any:
    share = WINDOWED_SHARE if booth.windowed else 1
    even_width = 2 * round(screen.width * share / 2)
    even_height = 2 * round(screen.height * share / 2)
    window = visual.Window(
        size=(even_width, even_height),
        fullscr=not booth.windowed,
        screen=booth.screen,
        units="height",
        color=look.background,
        allowGUI=booth.windowed,
        checkTiming=False,
        autoLog=False,
        winType="pyglet",
    )
    window.winHandle.set_caption("Numbooth")
    take_touches_on_contact(window)
    window.waitBlanking = False  # `PsychoPyDisplay.flip` does the waiting.
    # Nothing clears the depth buffer, so if the driver hands us a new one, the test would hide everything.
    window.depthTest = False
    macos_link = getattr(window.backend, "refreshEventHandlerMacOS", None)
    if macos_link:
        window.backend.refreshEventHandlerMacOS = PatientLink(macos_link)
    return window


def _tell_psychopy_the_geometry(window: Any, screen: Any, booth: BoothFile) -> None:
    """Make PsychoPy's units "deg" and "cm" follow the booth file.

    Where that gives no geometry, PsychoPy then refuses those units. Otherwise it would assume a screen of its own.
    """
    pixels_per_point = window.size[1] / window.winHandle.height  # More than 1 on a dense display.
    window.monitor.setSizePix([screen.width * pixels_per_point, screen.height * pixels_per_point])
    window.monitor.setDistance(booth.distance_cm)
    width_cm = booth.screen_height_cm * screen.width / screen.height if booth.screen_height_cm else None
    window.monitor.setWidth(width_cm)


class PsychoPyDisplay:
    """The real `Display`. `WindowEvents` keeps its focus, `witness` and `pointer_wanted` up to date."""

    def __init__(self, booth: BoothFile, look: Look) -> None:
        screen = _find_screen(booth.screen)
        self.window = _create_window(screen, booth, look)
        self._width_px, self._height_px = map(int, self.window.size)
        self._scaling = scaling_of(self.window)
        self.caveats: Sequence[str] = caveats_of(sys.platform, booth.windowed, self._scaling)
        self._unit_px = min(self._height_px, math.floor(self._width_px / NARROWEST_ASPECT))
        self.aspect = self._width_px / self._unit_px
        self.top = self._height_px / self._unit_px / 2
        self.screen_to_window = screen.height / self.window.winHandle.height * 2 * self.top
        self.focused = True
        self.lost_focus = False
        self.witness = KeyWitness()
        self._events_heard_s = -math.inf  # The window has reported all that happened before this.
        self._look = look
        self._booth = booth
        self._canvas = Canvas(self.window, self._unit_px, look)
        _tell_psychopy_the_geometry(self.window, screen, booth)
        self._flip_window = self.window.flip
        self.window.flip = refuse_flip  # A task's PsychoPy stimuli are given this window.
        self._paced_period_s: float | None = None  # None while flips wait for a real refresh.
        self.pointer_wanted = False
        self._pointer_shown: bool | None = None  # None where the system may have changed it.
        if sys.platform == "win32":
            # Without this a sleep lasts 15.6 ms on Python 3.10.
            ctypes.windll.winmm.timeBeginPeriod(1)
            core.rush(True)

    def describe(self) -> Mapping[str, Any]:
        return {
            "index": self._booth.screen,
            "width_px": self._width_px,
            "height_px": self._height_px,
            "unit_px": self._unit_px,
            "full_screen": not self._booth.windowed,
            "scaling_pct": self._scaling.percent,
            "renderer": str(gl.gl_info.get_renderer()),
        }

    def now(self) -> float:
        return time.perf_counter()

    def wait(self, seconds: float) -> None:
        """Wait by spinning, which is exact even where sleeping is coarse. Other threads can still run."""
        until_s = time.perf_counter() + seconds
        while time.perf_counter() < until_s:
            time.sleep(0)

    def got_key(self, time_s: float) -> bool:
        return self.witness.vouches_for(time_s)

    def focus_changed(self) -> None:
        """Note that the window has just gained or lost the focus."""
        self.witness.focus_changed(time.perf_counter(), unchanged_at_s=self._events_heard_s)
        self._pointer_shown = None  # On Windows, pyglet shows the pointer again just after it has told us.

    def place_of(self, x_px: float, y_px: float) -> tuple[float, float]:
        """Convert the window's own coordinates to ours. On a dense display, they are not pixels of the picture."""
        handle = self.window.winHandle
        unit = handle.width / self.aspect
        return (x_px - handle.width / 2) / unit, (y_px - handle.height / 2) / unit

    def put_pointer(self, x: float, y: float) -> None:
        handle = self.window.winHandle
        unit = handle.width / self.aspect
        handle.set_mouse_position(round(handle.width / 2 + x * unit), round(handle.height / 2 + y * unit))

    def use(self, look: Look) -> None:
        if look != self._look:
            self._look = look
            self.window.color = look.background
            self._canvas.use(look)

    def build(self, elements: Sequence[Element]) -> list[ReadyToDraw]:
        return self._canvas.build(elements)

    def fits(self, elements: Sequence[Element]) -> bool:
        picture = self.build(elements)
        self._canvas.advance(picture, refreshes=1, period_s=0)  # A mistake in a stimulus's `update` then shows now.
        return all(built.fits for built in picture)

    def advance(self, picture: list[ReadyToDraw], refreshes: int, period_s: float) -> None:
        self._canvas.advance(picture, refreshes, period_s)

    def flip(self, picture: list[ReadyToDraw], time_left: float = 1.0) -> float:
        if self._pointer_shown != self.pointer_wanted:
            self._pointer_shown = self.pointer_wanted
            self.window.winHandle.set_mouse_visible(self.pointer_wanted)
        self._canvas.draw(picture, time_left)
        if self._paced_period_s:
            # With no sync to wait for, sleep until the clock reaches the next whole number of periods.
            gl.glFinish()
            time.sleep(self._paced_period_s - time.perf_counter() % self._paced_period_s)
        before_s = time.perf_counter()
        self._flip_window(clearBuffer=False)  # A clear there would delay the stamp and the trigger.
        self._canvas.wait_for_swap()
        flip_s = time.perf_counter()
        self._events_heard_s = before_s
        return flip_s

    def skip(self, frames: float) -> int:
        return 0

    def pace(self, period_s: float) -> None:
        self._paced_period_s = period_s

    def close(self) -> None:
        if sys.platform == "win32":
            core.rush(False)
            ctypes.windll.winmm.timeEndPeriod(1)
        self.window.close()
