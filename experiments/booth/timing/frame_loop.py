"""The one frame loop. It alone turns milliseconds into frames, stamps onsets, counts dropped frames, fires
onset triggers and draws the photodiode patch."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from analysis.records.run_format.events import Event
from conditions.speech.sounds import Sound
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.equipment.photodiode import patch
from experiments.booth.equipment.refresh import is_still_fixed
from experiments.booth.equipment.station import Station
from experiments.booth.screens import Beat, Element, Response, Screen
from experiments.booth.timing.sound_cues import SoundCues

EARLY_FLIP_S = 0.001


class Stopped(BaseException):
    """The operator ended the run. Like Ctrl-C, it passes through a script's `except Exception`."""


class Interrupted(BaseException):
    """The window lost the focus before the answer, or a pause broke into trials that cannot be paused."""


@dataclass
class Finished:
    """One trial of a stream, once no press can still come for it."""

    index: int
    shown: list["Shown"] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    end_s: float = math.inf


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
        self._overlays = dict.fromkeys((False, True), tuple(overlay))  # By whether the patch is lit.
        if station.booth.photodiode:
            for lit in (False, True):
                self._overlays[lit] += (patch(self._display, lit),)
        self._picture = self._build(())
        self._current: Shown | None = None  # None in the gap between two sequences.
        self._gap_from_s: float | None = None
        self._last_flip_s = self._display.now()
        self._sounds, self._time_left = SoundCues(station), 1.0
        self.frames_left = math.inf  # Of a time limit. Pauses and gaps use none.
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
        self._await(ready)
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
                scheduled = self._hold(screen, blank, picture, heed_focus, following=screens[at + 1 :])
            is_listening = question and not (self._answered or self._timed_out)
            if scheduled and not (screens[-1].elements or screens[-1].waits or is_listening):
                # A closing blank looks like the gap, so the next sequence may start on its very next refresh.
                self._end(self._last_flip_s + self.period_s)
        except BaseException:
            self._sounds.abandon()
            raise
        finally:
            self._close(gap)
            self.events += [*self._listener.counted_events(), *self._listener.take_uncounted()]
        self._await(lambda: not self._sounds.is_waiting(), heed_stop=False)
        return shown, self._listener.collected

    def stream(
        self,
        lead_in: Screen,
        beats: Sequence[Beat],
        question: Question,
        *,
        backdrop: Sequence[Element],
        ready: Callable[[], bool],
        began: Callable[[float], None],
        finished: Callable[[Finished], None],
    ) -> None:
        """Show trials on one schedule, counted from the first onset, so that no late frame moves a later one.

        Nothing in it waits. A trial is `finished` once the next one's last screen is up, where time is least dear.
        """
        places = [(index, screen) for index, beat in enumerate(beats) for screen in beat.screens if screen.ms]
        screens = [screen for _, screen in places]
        ends_ms = list(itertools.accumulate(screen.ms or 0 for screen in screens))
        *pictures, lead_picture = (
            self._build((*backdrop, *one.elements), one.lights_patch) for one in (*screens, lead_in)
        )
        gap, trials, self._timed_out = self._build(backdrop), list[Finished](), False
        self._listener.expect(question, buttons_up=True)
        self._await(ready)
        try:
            self._begin(lead_in, lead_picture, screens[:1])
            self._hold(lead_in, None, None, heed_focus=True, following=screens[:1])
            for at, (index, screen) in enumerate(places):
                is_first = not at or places[at - 1][0] != index
                is_last = at + 1 == len(places) or places[at + 1][0] != index
                if is_first and self._listener.pause_asked and trials:
                    break
                kept = len(self.events)
                shown = self._begin(screen, pictures[at], screens[at + 1 : at + 4])
                onset_s = shown.event.onset_s
                if not at:
                    origin_s = onset_s
                    self._listener.open(onset_s)
                if is_first:
                    began(onset_s)
                    self._listener.cue(onset_s, beats[index].about)
                    for earlier in trials:
                        earlier.end_s = onset_s
                    trials.append(Finished(index))
                # Up to the refresh nearest to its planned end. So an error in the measured rate cannot add up.
                frames = shown.event.frames_planned = self.frames(ends_ms[at] - 1000 * (onset_s - origin_s))
                self._line.reserved_s += (frames - self.frames(screen.ms or 0)) * self.period_s
                trials[-1].shown.append(shown)
                trials[-1].events += self.events[kept:]
                del self.events[kept:]
                if is_last and len(trials) > 1:
                    self._listener.step()
                    finished(trials.pop(0))
                self._hold(screen, None, None, heed_focus=True, following=screens[at + 1 : at + 4], planned=frames)
            else:
                trials[-1].end_s = self._close(gap)
                self._await(lambda: not self._sounds.is_waiting(), heed_stop=False)
                return
            trials[-1].end_s = self._close(gap)
            raise Interrupted
        except BaseException:
            self._sounds.abandon()
            raise
        finally:
            self._close(gap)
            for trial in trials:
                if trial.end_s < math.inf and not any(math.isnan(event.onset_s) for event in trial.events):
                    finished(trial)
                else:
                    self.events += trial.events

    def idle_until(self, time_s: float, backdrop: Sequence[Element]) -> None:
        """Stay in the gap until the next refresh is the one nearest to this time."""
        self._picture = self._build(backdrop)
        self._await(lambda: self._last_flip_s + 1.5 * self.period_s > time_s)

    def _await(self, ready: Callable[[], bool], heed_stop: bool = True) -> None:
        while not ready():
            if heed_stop:
                self._heed_stop()
            self._flip(self._time_left)

    def _close(self, gap: Any) -> float:
        """End a sequence on the bare backdrop, and say when. Presses count until then."""
        self._line.reserved_s = math.inf
        if self._current:
            self._picture = gap
            self._end(self._flip(self._time_left))
            self._listener.close_by(self._last_flip_s)
        end_s = self._last_flip_s
        self._listener.shut()
        while not self._line.drained and not self._listener.crash:
            self._flip(self._time_left)
        return end_s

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
                raise Stopped if stop else Interrupted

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
        self._sounds.is_waiting()
        planned = self.frames(screen.ms) if screen.ms else None
        if screen.waits and screen.event != "pause" and self.frames_left < math.inf:
            up = round((self._last_flip_s - self._current.event.onset_s) / self.period_s) + 1 if self._current else 0
            planned = int(max(1, min(planned or math.inf, self.frames_left - up)))
        event = Event(event=screen.event, onset_s=0, frames_planned=planned, trigger=screen.trigger)
        self._picture = picture
        onset_s = self._flip(onset=event)
        self._end(onset_s)
        self.events.append(event)
        if screen.sound:
            self.events.append(self._sounds.event_for(screen.sound, onset_s))
        self._current = shown = Shown(event)
        self._time_left = 1.0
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

    def _next_sound(self, following: Sequence[Screen]) -> tuple[Sound | None, int]:
        """One that the card must be told of during this screen, and the frames from its end until then."""
        between = 0
        for screen in () if self._sounds.is_cued else following:
            if between * self.period_s >= self._sounds.lead_s:
                break
            if screen.sound or screen.waits:
                return screen.sound, between
            between += self.frames(screen.ms or 0)
        return None, 0

    def _hold(
        self,
        screen: Screen,
        drawn: Response[Any] | None,
        picture: Callable[[Screen, Response[Any]], Any] | None,
        heed_focus: bool,
        following: Sequence[Screen],
        planned: float | None = None,
    ) -> bool:
        """Flip until the next refresh belongs to the next screen. True if this one ran its full time."""
        assert self._current
        event, flips = self._current.event, 1
        planned = planned or event.frames_planned or math.inf
        sound, between = (None, 0) if screen.waits else self._next_sound(following)
        lead = max(0, math.ceil(self._sounds.lead_s / self.period_s) - between) if sound else 0
        while True:
            collected = self._listener.collected if screen.waits else None
            # Counting refreshes, not flips, lets a screen end on time after a dropped frame.
            frames = max(flips, round((self._last_flip_s - event.onset_s) / self.period_s) + 1)
            if sound and frames + lead >= planned:
                self._sounds.cue(sound, self._last_flip_s + (max(0, planned - frames) + between + 1) * self.period_s)
                sound, lead = None, 0
            if frames >= planned:
                self._timed_out |= collected is not None
                return True
            if collected and collected.response.finished:
                return False
            self._heed(heed_focus)
            redraw = collected is not None and collected.response is not drawn
            if collected and redraw and picture:
                drawn, self._picture = collected.response, picture(screen, collected.response)
            skipped = 0 if redraw else self._display.skip(planned - lead - frames - 1)
            self._last_flip_s += skipped * self.period_s
            flips += skipped + 1
            # Drawing what was just typed may take a frame, on a screen whose length does not matter.
            self._time_left = 1 - (frames + skipped) / planned
            self._flip(self._time_left, excused=redraw)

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
        if ended.event not in ("gap", "pause"):
            self.frames_left -= ended.frames_shown
