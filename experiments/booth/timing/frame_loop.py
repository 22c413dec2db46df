"""The one frame loop. It alone turns milliseconds into frames, stamps onsets, counts dropped frames, fires
onset triggers and draws the photodiode patch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from conditions.run_format.events import Event
from experiments.booth.responses.listener import Collected, Question
from experiments.booth.screens import Box, Element, Response, Screen
from experiments.booth.station import Station
from experiments.booth.timing.refresh import is_still_fixed

PATCH_SIZE = 0.05
EARLY_FLIP_S = 0.001


class Stopped(BaseException):
    """The operator ended the run. Like Ctrl-C, it passes through a script's `except Exception`."""


class FocusLost(Exception):
    """The window lost the focus before the answer."""


@dataclass
class Shown:
    """One screen's time on the display."""

    event: Event
    dropped: int = 0


class FrameLoop:
    def __init__(self, station: Station, overlay: Sequence[Element] = ()) -> None:
        self._display, self._listener, self._line = station.display, station.listener, station.line
        self.period_s, self._has_person = station.refresh.period_s, station.model is None
        self.events: list[Event] = []  # Since the booth last took them.
        self.dropped = 0  # Likewise.
        left, top = (PATCH_SIZE - self._display.aspect) / 2, self._display.top - PATCH_SIZE / 2
        self._overlays = dict.fromkeys((False, True), tuple(overlay))  # By whether the patch is lit.
        if station.booth.photodiode:
            for lit, colour in ((False, "black"), (True, "white")):
                self._overlays[lit] += (Box(x=left, y=top, width=PATCH_SIZE, height=PATCH_SIZE, colour=colour),)
        self._picture = self._build(())
        self._current: Shown | None = None  # None in the gap between two sequences.
        self._gap_from_s: float | None = None
        self._last_flip_s = self._display.now()
        self._timed_out = False  # The prompt's last frame is up. A press made within its limit still counts.

    def frames(self, ms: float) -> int:
        return max(1, math.floor(ms / 1000 / self.period_s + 0.5))

    def prepare(self, elements: Sequence[Element]) -> None:
        self._display.build(elements)

    def play(
        self,
        screens: Sequence[Screen],
        question: Question | None = None,
        backdrop: Sequence[Element] = (),
        ready: Callable[[], bool] = lambda: True,
        heed_focus: bool = True,
    ) -> tuple[list[Shown], Collected | None]:
        """Build every screen, wait in the gap until `ready`, show them, and end on the bare backdrop."""

        def picture(screen: Screen, response: Response[Any] | None) -> Any:
            extra = response.view() if response and screen.waits else ()
            return self._build((*backdrop, *screen.elements, *extra), lit=screen.lights_patch)

        screens, blank = [screen for screen in screens if screen.ms != 0], question.response if question else None
        pictures, gap = [picture(screen, blank) for screen in screens], self._build(backdrop)
        self._timed_out, heed_focus = False, heed_focus and question is not None
        self._listener.expect(question, buttons_up=blank is not None and set(blank.buttons) <= set(backdrop))
        while not ready():
            self._heed_stop()
            self._flip()
        if blank and blank.pointer_start and self._has_person and self._display.focused:
            self._display.put_pointer(*blank.pointer_start)
        shown: list[Shown] = []
        scheduled = False  # Whether the screen before ran to its planned end.
        try:
            for at, screen in enumerate(screens):
                self._heed(heed_focus)
                if screen.waits and self._answered:
                    scheduled = False
                    continue
                if screen.trigger and not scheduled:
                    self._await_line()
                shown.append(self._begin(screen, pictures[at], screens[at + 1 :]))
                scheduled = self._hold(screen, blank, picture, heed_focus)
            if scheduled and not screens[-1].elements and not screens[-1].waits:
                # A closing blank looks like the gap, so the next sequence may start on its very next refresh.
                self._end(self._last_flip_s + self.period_s)
        finally:
            self._line.reserved_s = math.inf
            if self._current:
                self._picture = gap
                self._end(self._flip())
            self._listener.shut()
            self.events += [*self._listener.counted_events(), *self._listener.take_uncounted()]
            while not self._line.drained and not self._listener.crash:
                self._flip()
        return shown, self._listener.collected

    def mark(self, name: str, code: int) -> None:
        """Send a code that belongs to no screen, and see its pulse through."""
        self._wait_for_idle_line()
        self.events.append(Event(event=name, onset_s=self._display.now(), trigger=code))
        self._line.onset(self.events[-1])
        self._wait_for_idle_line()
        self.events += self._listener.take_uncounted()

    def is_still_synced(self) -> bool:
        """For a gap, since it leaves refreshes out on purpose."""
        is_synced = is_still_fixed(self._display, self._picture, self.period_s)
        self._last_flip_s = self._display.now()
        return is_synced

    def _wait_for_idle_line(self) -> None:
        while not self._line.idle_by(self._display.now()):
            self._display.wait(0.001)
            self._line.tick()

    def _build(self, elements: Sequence[Element], lit: bool = False) -> Any:
        return self._display.build((*elements, *self._overlays[lit]))

    @property
    def _answered(self) -> bool:
        collected = self._listener.collected
        return collected is not None and collected.response.finished

    def _heed_stop(self) -> None:
        if self._listener.crash:
            raise self._listener.crash
        if self._listener.stop_asked:
            raise Stopped

    def _heed(self, heed_focus: bool) -> None:
        if self._listener.crash:
            raise self._listener.crash
        stop = self._listener.stop_asked
        # A trial that is answered or out of time plays to its end, so that its row is saved.
        if (stop or (heed_focus and self._display.lost_focus)) and not self._timed_out:
            self._listener.shut()
            if not self._answered:
                raise Stopped if stop else FocusLost

    def _await_line(self) -> None:
        """Hold the picture until a code can go out with the next flip."""
        self._line.reserved_s = math.inf
        while not self._line.idle_by(max(self._display.now(), self._last_flip_s + self.period_s - EARLY_FLIP_S)):
            self._heed_stop()
            self._flip()

    def _flip(self, time_left: float = 1.0, onset: Event | None = None, excused: bool = False) -> float:
        flip_s = self._display.flip(self._picture, time_left)
        if onset:
            onset.onset_s = flip_s
            self._line.onset(onset)
        if self._current and not excused:
            missed = max(0, round((flip_s - self._last_flip_s) / self.period_s) - 1)
            self._current.dropped += missed
            self.dropped += missed
        self._last_flip_s = flip_s
        return flip_s

    def _begin(self, screen: Screen, picture: Any, later: Sequence[Screen]) -> Shown:
        planned = self.frames(screen.ms) if screen.ms else None
        event = Event(event=screen.event, onset_s=0, frames_planned=planned, trigger=screen.trigger)
        self._picture = picture
        onset_s = self._flip(onset=event)
        self._end(onset_s)
        self.events.append(event)
        self._current = shown = Shown(event)
        self._line.reserved_s = onset_s + self._frames_to_next_code(screen, later) * self.period_s
        if self._timed_out:
            # A late onset stamp must not stretch the limit past the moment when the prompt vanished.
            self._listener.close_by(onset_s)
        if screen.waits:
            self._listener.prompt_began(onset_s, until_s=onset_s + (planned or math.inf) * self.period_s)
        if screen.listens:
            self._listener.open(onset_s)
        return shown

    def _frames_to_next_code(self, screen: Screen, later: Sequence[Screen]) -> float:
        frames = 0.0
        for current, following in zip((screen, *later), later, strict=False):
            frames += self.frames(current.ms) if current.ms else math.inf
            if following.trigger:
                return frames
        return math.inf

    def _hold(
        self,
        screen: Screen,
        drawn: Response[Any] | None,
        picture: Callable[[Screen, Response[Any]], Any],
        heed_focus: bool,
    ) -> bool:
        """Flip until the next refresh belongs to the next screen. True if this one ran its full time."""
        assert self._current
        event, flips = self._current.event, 1
        planned = event.frames_planned or math.inf
        while True:
            collected = self._listener.collected if screen.waits else None
            # Counting refreshes, not flips, lets a screen end on time after a dropped frame.
            frames = max(flips, round((self._last_flip_s - event.onset_s) / self.period_s) + 1)
            if frames >= planned:
                self._timed_out |= collected is not None
                return True
            if collected and collected.response.finished:
                return False
            self._heed(heed_focus)
            redraw = collected is not None and collected.response is not drawn
            if collected and redraw:
                drawn, self._picture = collected.response, picture(screen, collected.response)
            skipped = 0 if redraw else self._display.skip(planned - frames - 1)
            self._last_flip_s += skipped * self.period_s
            flips += skipped + 1
            # Drawing what was just typed may take a frame, on a screen whose length does not matter.
            self._flip(time_left=1 - (frames + skipped) / planned, excused=redraw)

    def _end(self, time_s: float) -> None:
        """Close the screen that is up, or the gap."""
        if self._current:
            ended, self._current, self._gap_from_s = self._current.event, None, time_s
        elif self._gap_from_s is not None and time_s - self._gap_from_s > self.period_s / 2:
            ended = Event(event="gap", onset_s=self._gap_from_s)
            self.events.append(ended)
        else:
            return
        ended.duration_s = time_s - ended.onset_s
        ended.frames_shown = round(ended.duration_s / self.period_s)
