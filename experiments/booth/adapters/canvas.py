"""Elements as OpenGL display lists, which take one call each to draw.

Our elements are already images or plain boxes. PsychoPy's stimuli would add dozens of calls from Python to every frame,
and masks, shaders and mipmaps to every build.
"""

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cachetools
from PIL import ImageColor
from pyglet import gl

from conditions.settings import Look
from experiments.booth.adapters.stimuli import LiveStimuli, LiveStimulus
from experiments.booth.drawing.elements import Box, Button, Element, Figure, Picture, PsychoPyStimulus, Text, TimeBar
from experiments.booth.drawing.raster import colour_of, rasterise

# Elements that were built lately are kept, up to whichever of these limits comes first.
CACHED_ELEMENTS = 160
CACHED_BYTES = 256 * 10**6
BYTES_PER_PIXEL = 4
NO_TEXTURE = 0


@dataclass(frozen=True)
class Built:
    """An element that is ready to draw."""

    element: Element
    display_list: int
    fits: bool  # Whether it lies inside the window. A box may reach past the edges on purpose, so a box always fits.
    texture_bytes: int


def _room_in_cache(built: Built) -> int:
    return max(built.texture_bytes, CACHED_BYTES // CACHED_ELEMENTS)


ReadyToDraw = Built | LiveStimulus


@contextlib.contextmanager
def _new_display_list() -> Iterator[int]:
    """Yield a new display list, which records the OpenGL calls made inside this block."""
    display_list = gl.glGenLists(1)
    gl.glNewList(display_list, gl.GL_COMPILE)
    try:
        yield display_list
    finally:
        gl.glEndList()


class Canvas:
    """Builds and draws elements in the current OpenGL context, in which the window runs from -1 to 1 each way."""

    def __init__(self, window: Any, unit_px: int, look: Look) -> None:
        width_px, height_px = map(int, window.size)
        self._width_px = width_px
        self._height_px = height_px
        self._unit_px = unit_px
        self._look = look
        self._cache: cachetools.LRUCache[object, Built] = cachetools.LRUCache(CACHED_BYTES, getsizeof=_room_in_cache)
        self._build_cached = cachetools.cached(self._cache)(self._build_element)
        self._live_stimuli = LiveStimuli(window)
        self._unused: list[tuple[int, int]] = []  # Display lists that are still to be deleted, each with its texture.
        with _new_display_list() as self._clear_one_pixel:
            gl.glEnable(gl.GL_SCISSOR_TEST)
            gl.glScissor(0, 0, 1, 1)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
            gl.glScissor(0, 0, width_px, height_px)

    def use(self, look: Look) -> None:
        """Draw with these colours and this font from now on."""
        self._look = look
        self._cache.clear()

    def build(self, elements: Sequence[Element]) -> list[ReadyToDraw]:
        """Make these elements ready to draw. An element that is given twice is drawn once."""
        # Unused lists are deleted here, and not wherever their last reference goes. That may be in a trial, or in a
        # thread with no context.
        while self._unused:
            display_list, texture = self._unused.pop()
            gl.glDeleteLists(display_list, 1)
            gl.glDeleteTextures(1, gl.GLuint(texture))
        picture: list[ReadyToDraw] = []
        for element in dict.fromkeys(elements):
            if isinstance(element, PsychoPyStimulus):
                picture.append(self._live_stimuli.build(element))
            else:
                picture.append(self._build_cached(element))
        return picture

    def advance(self, picture: Sequence[ReadyToDraw], refreshes: int, period_s: float) -> None:
        """Bring a picture's PsychoPy stimuli to their next frame."""
        stimuli = [built for built in picture if isinstance(built, LiveStimulus)]
        self._live_stimuli.advance(stimuli, refreshes, period_s)

    def draw(self, picture: Sequence[ReadyToDraw], time_left: float) -> None:
        """Clear the back buffer and draw a picture on it. Any `TimeBar` gets the share `time_left` of its width."""
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        for built in picture:
            if isinstance(built, LiveStimulus):
                built.draw()
            elif isinstance(built.element, TimeBar):
                self._draw_box(built.element, time_left)
            else:
                gl.glCallList(built.display_list)

    def wait_for_swap(self) -> None:
        """Block until the buffers have really been swapped, since a driver may only have queued the swap.

        Clearing one pixel of the next buffer has to wait for the swap, and glFinish waits for that clear. PsychoPy
        draws a point for the same purpose, but not on AMD cards.
        """
        gl.glCallList(self._clear_one_pixel)
        gl.glFinish()

    def _build_element(self, element: Text | Box | Button | Figure | Picture) -> Built:
        if isinstance(element, Box):
            texture = NO_TEXTURE
            texture_bytes = 0
            fits = True
            with _new_display_list() as display_list:
                self._draw_box(element)
        else:
            sprite = rasterise(element, self._look, self._unit_px)
            # On a window with an odd number of pixels, the centre lies in the middle of one.
            left = (self._width_px + 1) // 2 + sprite.left
            top = self._height_px // 2 + sprite.top
            right = left + sprite.image.width
            bottom = top - sprite.image.height
            texture = _new_texture(sprite.image.tobytes(), *sprite.image.size)
            texture_bytes = BYTES_PER_PIXEL * sprite.image.width * sprite.image.height
            fits = min(left, bottom) >= 0 and right <= self._width_px and top <= self._height_px
            with _new_display_list() as display_list:
                self._draw_texture(texture, left=left, top=top, right=right, bottom=bottom)
        gl.glCallList(display_list)  # The first draw is the slow one. The next flip clears it away unseen.
        built = Built(element, display_list, fits, texture_bytes)
        weakref.finalize(built, self._unused.append, (display_list, texture))
        return built

    def _draw_box(self, box: Box, share_of_width: float = 1.0) -> None:
        # These two turn our lengths into OpenGL's.
        x_scale = 2 * self._unit_px / self._width_px
        y_scale = 2 * self._unit_px / self._height_px
        left = box.x - box.width / 2
        bottom = box.y - box.height / 2
        right = left + share_of_width * box.width
        top = bottom + box.height
        red, green, blue = ImageColor.getrgb(colour_of(self._look, box.colour))[:3]
        gl.glColor4ub(red, green, blue, round(255 * box.opacity))
        gl.glRectf(x_scale * left, y_scale * bottom, x_scale * right, y_scale * top)

    def _draw_texture(self, texture: int, *, left: int, top: int, right: int, bottom: int) -> None:
        """Draw a texture between these edges, which are in pixels from the window's bottom left corner."""
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        gl.glColor4f(1, 1, 1, 1)
        gl.glBegin(gl.GL_QUADS)
        for x, y in ((left, top), (left, bottom), (right, bottom), (right, top)):
            gl.glTexCoord2f(x == right, y == bottom)  # The image runs from 0 at its top left to 1 at its bottom right.
            gl.glVertex2f(2 * x / self._width_px - 1, 2 * y / self._height_px - 1)
        gl.glEnd()
        gl.glDisable(gl.GL_TEXTURE_2D)


def _new_texture(rgba: bytes, width: int, height: int) -> int:
    name = gl.GLuint()
    gl.glGenTextures(1, name)
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, gl.GL_NEAREST)
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba)
    return int(name.value)
