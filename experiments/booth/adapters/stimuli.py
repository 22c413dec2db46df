"""A task's own PsychoPy stimuli, built in our window and drawn among our elements."""

import gc
import weakref
from collections.abc import Sequence
from typing import Any, NoReturn

from pyglet import gl

from conditions.errors import TaskMistake
from conditions.study.lab_code import mistakes_named
from experiments.booth.drawing.elements import PsychoPyStimulus


def refuse_flip(*arguments: object, **options: object) -> NoReturn:
    """Stand in for the window's `flip`, since a flip that the frame loop did not make would spoil its timing."""
    raise TaskMistake("The booth flips the window. Give each thing that you want to show a screen of its own.")


def _built(element: PsychoPyStimulus, window: Any) -> Any:
    """Call a task's function that makes a stimulus. Labs set the screen's size with us, not in PsychoPy."""
    try:
        return element.build(window)
    except ValueError as error:
        if "SEE MONITOR CENTER" not in str(error).upper():
            raise
        raise TaskMistake(
            "The units deg and cm need screen_height_cm and distance_cm. Give both in booth.toml."
        ) from None


class LiveStimulus:
    """A PsychoPy stimulus that is ready to draw, and the frame that it has reached."""

    fits = True  # Its size is PsychoPy's business.

    def __init__(self, element: PsychoPyStimulus, window: Any) -> None:
        # The element itself is not kept, so that the stimulus can go when the task has done with the element.
        self._update = element.update
        self._frame = 0
        with mistakes_named(element.build):
            self._stimulus = _built(element, window)
            if not callable(getattr(self._stimulus, "draw", None)):
                raise TaskMistake("The function must return the PsychoPy stimulus that it has made.")
            # Until it is set, the autoDraw of some kinds, such as ImageStim, is neither True nor False.
            if getattr(self._stimulus, "autoDraw", False) is True:
                self._stimulus.autoDraw = False
                raise TaskMistake("The booth draws the stimulus for as long as its screen lasts. Leave autoDraw off.")
            self.draw()  # The first draw is the slow one. The next flip clears it away unseen.

    def advance(self, refreshes: int, period_s: float, was_on_screen: bool) -> None:
        """Go on to the next frame. After a late flip, frames are skipped, so that the stimulus keeps to its time."""
        if not was_on_screen:
            self._frame = 0
        elif self._frame == 0:
            self._frame = 1  # However long the last flip took, it was the onset.
        else:
            self._frame += refreshes
        if self._update:
            self._update(self._stimulus, self._frame * period_s, self._frame)

    def draw(self) -> None:
        """Draw the stimulus, and put back the OpenGL state that our own elements rely on."""
        gl.glPushAttrib(gl.GL_ENABLE_BIT | gl.GL_COLOR_BUFFER_BIT | gl.GL_TEXTURE_BIT)
        try:
            self._stimulus.draw()
        finally:
            gl.glUseProgram(0)
            gl.glPopAttrib()
            for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
                gl.glMatrixMode(matrix)
                gl.glLoadIdentity()


class LiveStimuli:
    """Builds each `PsychoPyStimulus` once, and keeps it for as long as the task keeps the element."""

    def __init__(self, window: Any) -> None:
        self._window = window
        self._built: weakref.WeakKeyDictionary[PsychoPyStimulus, LiveStimulus] = weakref.WeakKeyDictionary()
        self._unused: list[LiveStimulus] = []
        self._on_screen: Sequence[LiveStimulus] = ()

    def build(self, element: PsychoPyStimulus) -> LiveStimulus:
        """Return the element's stimulus, which is built if this is its first use."""
        if element not in self._built:
            self._free_unused()
            self._built[element] = LiveStimulus(element, self._window)
            weakref.finalize(element, self._unused.append, self._built[element])
        return self._built[element]

    def advance(self, stimuli: Sequence[LiveStimulus], refreshes: int, period_s: float) -> None:
        """Bring the stimuli of the next flip to their next frames. Those that were not in the last flip begin at 0."""
        last_flips_stimuli = self._on_screen
        self._on_screen = stimuli
        for stimulus in stimuli:
            stimulus.advance(refreshes, period_s, was_on_screen=stimulus in last_flips_stimuli)

    def _free_unused(self) -> None:
        """Let PsychoPy delete its textures now, between trials and in the one thread that has an OpenGL context."""
        if self._unused:
            self._unused.clear()
            gc.collect()  # PsychoPy's stimuli refer to themselves, so they do not go with their last reference.
