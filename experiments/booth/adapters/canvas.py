"""Elements as OpenGL display lists, which take one call each to draw.

Our elements are already images or plain boxes. PsychoPy's stimuli would add dozens of calls from Python to every frame,
and masks, shaders and mipmaps to every build.
"""

import contextlib
import functools
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL import ImageColor
from pyglet import gl

from conditions.settings import Look
from experiments.booth.drawing.elements import Box, Element, TimeBar
from experiments.booth.drawing.raster import colour_of, rasterise

CACHED_ELEMENTS = 160


@dataclass(frozen=True)
class Built:
    element: Element
    commands: int  # The display list.
    fits: bool  # A box may reach past the edges on purpose, and always does.


@contextlib.contextmanager
def _recording() -> Iterator[int]:
    commands = gl.glGenLists(1)
    gl.glNewList(commands, gl.GL_COMPILE)
    try:
        yield commands
    finally:
        gl.glEndList()


class Canvas:
    """Draws in the current context, in which the window runs from -1 to 1 each way."""

    def __init__(self, width_px: int, height_px: int, unit_px: int, look: Look) -> None:
        self._width_px, self._height_px, self._unit_px, self._look = width_px, height_px, unit_px, look
        self._built = functools.lru_cache(CACHED_ELEMENTS)(self._build_one)
        self._unused: list[tuple[int, int]] = []  # Display lists, each with its texture or 0.
        with _recording() as self._touch:
            gl.glEnable(gl.GL_SCISSOR_TEST)
            gl.glScissor(0, 0, 1, 1)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
            gl.glScissor(0, 0, width_px, height_px)

    def use(self, look: Look) -> None:
        self._look = look
        self._built.cache_clear()

    def build(self, elements: Sequence[Element]) -> list[Built]:
        # Here, and not wherever the last reference goes, which may be in a trial or in a thread with no context.
        while self._unused:
            commands, texture = self._unused.pop()
            gl.glDeleteLists(commands, 1)
            gl.glDeleteTextures(1, gl.GLuint(texture))
        return [self._built(element) for element in dict.fromkeys(elements)]

    def draw(self, picture: Sequence[Built], time_left: float) -> None:
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        for built in picture:
            if isinstance(built.element, TimeBar):
                self._fill(built.element, time_left)
            else:
                gl.glCallList(built.commands)

    def wait_for_swap(self) -> None:
        """A swap may only be queued. Clearing one pixel of the next buffer has to wait for it, and glFinish for that.
        PsychoPy draws a point to this end, but not on AMD cards."""
        gl.glCallList(self._touch)
        gl.glFinish()

    def _build_one(self, element: Element) -> Built:
        if isinstance(element, Box):
            texture, fits = 0, True
            with _recording() as commands:
                self._fill(element)
        else:
            sprite = rasterise(element, self._look, self._unit_px)
            # On a window with an odd number of pixels, the centre lies in the middle of one.
            left, top = (self._width_px + 1) // 2 + sprite.left, self._height_px // 2 + sprite.top
            right, bottom = left + sprite.image.width, top - sprite.image.height
            texture = _texture(sprite.image.tobytes(), *sprite.image.size)
            fits = min(left, bottom) >= 0 and right <= self._width_px and top <= self._height_px
            with _recording() as commands:
                self._paste(texture, left=left, top=top, right=right, bottom=bottom)
        gl.glCallList(commands)  # The first draw is the slow one. The next flip clears it away unseen.
        built = Built(element, commands, fits)
        weakref.finalize(built, self._unused.append, (commands, texture))
        return built

    def _fill(self, box: Box, share: float = 1.0) -> None:
        across, up = 2 * self._unit_px / self._width_px, 2 * self._unit_px / self._height_px
        left, bottom = box.x - box.width / 2, box.y - box.height / 2
        gl.glColor4ub(*ImageColor.getrgb(colour_of(self._look, box.colour))[:3], round(255 * box.opacity))
        gl.glRectf(across * left, up * bottom, across * (left + share * box.width), up * (bottom + box.height))

    def _paste(self, texture: int, *, left: int, top: int, right: int, bottom: int) -> None:
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        gl.glColor4f(1, 1, 1, 1)
        gl.glBegin(gl.GL_QUADS)
        for x, y in ((left, top), (left, bottom), (right, bottom), (right, top)):
            gl.glTexCoord2f(x == right, y == bottom)
            gl.glVertex2f(2 * x / self._width_px - 1, 2 * y / self._height_px - 1)
        gl.glEnd()
        gl.glDisable(gl.GL_TEXTURE_2D)


def _texture(rgba: bytes, width: int, height: int) -> int:
    name = gl.GLuint()
    gl.glGenTextures(1, name)
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    for which in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
        gl.glTexParameteri(gl.GL_TEXTURE_2D, which, gl.GL_NEAREST)
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba)
    return int(name.value)
