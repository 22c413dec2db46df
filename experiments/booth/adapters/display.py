"""The PsychoPy window."""

import ctypes
import functools
import math
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyglet
from psychopy import core, visual
from pyglet import gl

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from conditions.settings import Look
from experiments.booth.adapters.platforms import PatientLink, caveats_of, scaling_of
from experiments.booth.drawing.elements import Box, Element, TimeBar
from experiments.booth.drawing.raster import colour_of, rasterise
from experiments.booth.responses.focus import KeyWitness

CACHED_STIMULI = 160
WINDOWED_SHARE = 0.8
NARROWEST = 1.25  # Every screen is laid out to fit 5:4.


@dataclass(frozen=True)
class _Built:
    element: Element
    stimulus: Any
    commands: int  # The OpenGL display list that draws it.


def _recorded(draw: Callable[[], None]) -> int:
    """PsychoPy's `draw` makes dozens of OpenGL calls from Python. Recorded once, they take one call a frame."""
    commands: int = gl.glGenLists(1)
    gl.glNewList(commands, gl.GL_COMPILE)
    draw()
    gl.glEndList()
    return commands


class PsychoPyDisplay:
    def __init__(self, booth: BoothFile, look: Look) -> None:
        screens = pyglet.canvas.get_display().get_screens()
        if booth.screen >= len(screens):
            raise NumboothError(
                f"The booth file asks for screen {booth.screen}, and the screens here are 0 to {len(screens) - 1}."
            )
        screen, share = screens[booth.screen], WINDOWED_SHARE if booth.windowed else 1
        self.window = visual.Window(
            size=(2 * round(screen.width * share / 2), 2 * round(screen.height * share / 2)),
            fullscr=not booth.windowed,
            screen=booth.screen,
            units="height",
            color=look.background,
            allowGUI=booth.windowed,
            checkTiming=False,
            autoLog=False,
            winType="pyglet",
        )
        self.window.winHandle.set_caption("Numbooth")
        self.window.waitBlanking = False  # `flip` below does the waiting.
        # Nothing clears the depth buffer, so if the driver hands us a new one, the test would hide everything.
        self.window.depthTest = False
        if link := getattr(self.window.backend, "refreshEventHandlerMacOS", None):
            self.window.backend.refreshEventHandlerMacOS = PatientLink(link)
        self._width_px, self._height_px = map(int, self.window.size)
        self._scaling = scaling_of(self.window)
        self.caveats: Sequence[str] = caveats_of(sys.platform, booth.windowed, self._scaling)
        self._touch = _recorded(self._clear_one_pixel)
        self._unit_px = min(self._height_px, math.floor(self._width_px / NARROWEST))
        self.aspect, self.top = self._width_px / self._unit_px, self._height_px / self._unit_px / 2
        self.screen_to_window = screen.height / self.window.winHandle.height * 2 * self.top
        self._to_psychopy = self._unit_px / self._height_px
        self.focused, self.lost_focus = True, False
        self.witness = KeyWitness()
        self._events_heard_s = -math.inf  # The window has reported all that happened before this.
        self._look, self._booth = look, booth
        self._built = functools.lru_cache(CACHED_STIMULI)(self._build_one)
        self._period_s: float | None = None
        self._unused: list[tuple[Any, int]] = []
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
        """Exact even where sleeping is coarse, and still lets other threads run."""
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            time.sleep(0)

    def got_key(self, time_s: float) -> bool:
        return self.witness.vouches_for(time_s)

    def focus_changed(self) -> None:
        self.witness.focus_changed(time.perf_counter(), unchanged_at_s=self._events_heard_s)
        self._pointer_shown = None  # On Windows, pyglet shows it again just after it has told us.

    def use(self, look: Look) -> None:
        if look != self._look:
            self._look, self.window.color = look, look.background
            self._built.cache_clear()

    def build(self, elements: Sequence[Element]) -> list[_Built]:
        self._release_unused()
        return [self._built(element) for element in dict.fromkeys(elements)]

    def fits(self, elements: Sequence[Element]) -> bool:
        def inside(stimulus: Any) -> bool:
            (x, y), (width, height) = stimulus.pos, stimulus.size
            return bool(abs(x) + width / 2 <= self._width_px / self._height_px / 2 and abs(y) + height / 2 <= 0.5)

        return all(inside(built.stimulus) for built in self.build(elements) if not isinstance(built.element, Box))

    def flip(self, picture: list[_Built], time_left: float = 1.0) -> float:
        if self._pointer_shown != self.pointer_wanted:
            self._pointer_shown = self.pointer_wanted
            self.window.winHandle.set_mouse_visible(self.pointer_wanted)
        # Clearing here rather than inside PsychoPy's flip keeps it from delaying the stamp and the trigger.
        self.window.clearBuffer()
        for built in picture:
            if isinstance(built.element, TimeBar):
                self._draw_bar(built.element, built.commands, time_left)
            else:
                gl.glCallList(built.commands)
        if self._period_s:
            gl.glFinish()
            time.sleep(self._period_s - time.perf_counter() % self._period_s)
        before_s = time.perf_counter()
        self.window.flip(clearBuffer=False)
        # A swap may only be queued. Drawing into the next buffer has to wait for it, and glFinish for the drawing.
        # PsychoPy draws a point to that end, but not on AMD cards.
        gl.glCallList(self._touch)
        gl.glFinish()
        flip_s = time.perf_counter()
        self._events_heard_s = before_s
        return flip_s

    def _clear_one_pixel(self) -> None:
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(0, 0, 1, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glScissor(0, 0, self._width_px, self._height_px)

    def _draw_bar(self, bar: TimeBar, commands: int, time_left: float) -> None:
        end_px = self._width_px / 2 + (bar.x + (time_left - 0.5) * bar.width) * self._unit_px
        gl.glScissor(0, 0, max(0, round(end_px)), self._height_px)
        gl.glCallList(commands)
        gl.glScissor(0, 0, self._width_px, self._height_px)

    def skip(self, frames: float) -> int:
        return 0

    def pace(self, period_s: float) -> None:
        self._period_s = period_s

    def close(self) -> None:
        if sys.platform == "win32":
            core.rush(False)
            ctypes.windll.winmm.timeEndPeriod(1)
        self._built.cache_clear()
        self._release_unused()
        self.window.close()

    def _release_unused(self) -> None:
        """PsychoPy's stimuli refer to themselves. Left to the garbage collector, their textures would pile up,
        and then be deleted in the middle of a trial or from a thread that has no OpenGL context."""
        while self._unused:
            stimulus, commands = self._unused.pop()
            gl.glDeleteLists(commands, 1)
            if isinstance(stimulus, visual.ImageStim):
                stimulus.clearTextures()
                gl.glDeleteLists(stimulus._listID, 1)
            vars(stimulus).clear()

    def _scaled(self, across: float, up: float) -> tuple[float, float]:
        return across * self._to_psychopy, up * self._to_psychopy

    def _build_one(self, element: Element) -> _Built:
        if isinstance(element, Box):
            stimulus = visual.Rect(
                self.window,
                size=self._scaled(max(1e-6, element.width), element.height),
                pos=self._scaled(element.x - element.width / 2, element.y),
                anchor="center-left",
                fillColor=colour_of(self._look, element.colour),
                lineColor=None,
                opacity=element.opacity,
                interpolate=False,
                autoLog=False,
            )
        else:
            sprite, scale = rasterise(element, self._look, self._unit_px), self._height_px
            width, height = sprite.image.size
            # On a window with an odd number of pixels, the centre lies in the middle of one.
            x, y = sprite.left + (width + self._width_px % 2) / 2, sprite.top - (height + scale % 2) / 2
            stimulus = visual.ImageStim(
                self.window,
                sprite.image,
                size=(width / scale, height / scale),
                pos=(x / scale, y / scale),
                autoLog=False,
            )
        # The first draw is the slow one. The next flip clears it away unseen.
        stimulus.draw()
        built = _Built(element, stimulus, _recorded(stimulus.draw))
        weakref.finalize(built, self._unused.append, (stimulus, built.commands))
        return built
