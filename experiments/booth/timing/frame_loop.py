"""The one frame loop. It alone turns milliseconds into frames, stamps onsets, counts dropped frames, fires
onset triggers and draws the photodiode patch.

A sequence is the screens of one call to `play` or `stream`. The gap is the time between two sequences, in which only
the backdrop is up, and in which screens are built and rows are saved. A picture is whatever the display builds from a
screen's elements. A flip shows a picture, and blocks until the refresh.

The order of the steps around each flip matters, since anything that comes between a flip and its trigger delays the
trigger.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from analysis.records.run_format.events import Event
from conditions.speech.sounds import Sound
from experiments.booth.equipment.listener import Question
from experiments.booth.equipment.photodiode import photodiode_patch
from experiments.booth.equipment.refresh import is_still_fixed
from experiments.booth.equipment.station import Station
from experiments.booth.screens import Beat, Element, Response, Screen
from experiments.booth.timing.shown import Shown, StreamTrial
from experiments.booth.timing.sound_cues import SoundCues
from experiments.booth.timing.stream_schedule import Slot, schedule_stream

EARLY_FLIP_S = 0.001  # A flip may come this much sooner than a whole refresh after the last.
LINE_POLL_S = 0.001


class Stopped(BaseException):
    """The operator ended the run. Like Ctrl-C, it passes through a script's `except Exception`."""


class Interrupted(BaseException):
    """The focus or an input was lost before the answer, or a pause broke into trials that cannot be paused."""


class FrameLoop:
    """Shows sequences of screens, each for its number of refreshes.

    Others may read these attributes, but only the loop's own methods change them.

    Attributes:
        period_s: The time from one refresh to the next.
        events: What has happened since `take_events` was last called.
        dropped: How many refreshes were missed since `reset_dropped` was last called.
        frames_left: What remains of a `time_limit`, or infinity outside one. Pauses and gaps use none of it.
    """

    def __init__(self, station: Station, overlay: Sequence[Element] = ()) -> None:
        """Make a loop that draws the elements of `overlay` over every screen."""
        self.period_s = station.refresh.period_s
        self.events: list[Event] = []
        self.dropped = 0
        self.frames_left = math.inf

        self._display = station.display
        self._listener = station.listener
        self._line = station.line
        self._sounds = SoundCues(station)
        self._is_simulated = station.model is not None
        self._lit_overlay = tuple(overlay)
        self._dark_overlay = tuple(overlay)
        if station.booth.photodiode:
            self._dark_overlay += (photodiode_patch(self._display, lit=False),)
            self._lit_overlay += (photodiode_patch(self._display, lit=True),)

        self._picture = self._build(())  # What the next flip shows.
        self._current: Shown | None = None  # The screen that is up, or None in the gap.
        self._gap_from_s: float | None = None
        self._last_flip_s = self._display.now()
        self._refreshes_of_last_flip = 1  # More than 1 where it came late.
        self._share_left = 1.0  # Of the current screen's time. A `TimeBar` shows it.
        self._timed_out = False  # Whether the prompt's last frame is up. A press made within its limit still counts.

    def frames(self, ms: float) -> int:
        """Return the whole number of refreshes that is nearest to this time, and at least 1."""
        return max(1, math.floor(ms / 1000 / self.period_s + 0.5))

    def with_ms(self, screens: Sequence[Screen]) -> tuple[Screen, ...]:
        """Return the screens, with `ms` filled in for those whose length was given in frames."""
        return tuple(
            screen if screen.frames is None else replace(screen, ms=1000 * screen.frames * self.period_s)
            for screen in screens
        )

    def take_events(self) -> list[Event]:
        """Hand over the events so far, and begin a new list."""
        events = self.events
        self.events = []
        return events

    def reset_dropped(self) -> None:
        """Count dropped frames from 0 again, as at the start of a trial."""
        self.dropped = 0

    def add_leftover_presses(self) -> None:
        """After a stream, add the presses that no trial has taken to the events."""
        self.events += [event for event in self._listener.counted_events() if event.trial is None]
        self.events += self._listener.take_uncounted()

    @contextlib.contextmanager
    def time_limit(self, ms: float) -> Iterator[float]:
        """End any prompt inside this block once its screens have been up for so long. Yield that time in frames."""
        outer_frames = self.frames_left  # Endless, unless this limit lies inside another.
        allowed_frames = min(self.frames(ms), max(1, outer_frames))
        self.frames_left = allowed_frames
        try:
            yield allowed_frames
        finally:
            used_frames = allowed_frames - self.frames_left
            self.frames_left = outer_frames - used_frames

    def prepare(self, elements: Sequence[Element]) -> None:
        """Build elements now, so that the display has them ready when a screen needs them."""
        self._display.build(elements)

    def idle_until(self, time_s: float, backdrop: Sequence[Element]) -> None:
        """Stay in the gap until the next refresh is the one nearest to this time."""
        self._picture = self._build(backdrop)
        self._flip_until(lambda: self._last_flip_s + 1.5 * self.period_s > time_s)

    def mark(self, name: str, code: int) -> None:
        """Send a code that belongs to no screen, and wait until its pulse is over."""
        self._wait_for_idle_line()
        self.events.append(Event(event=name, onset_s=self._display.now(), trigger=code))
        self._line.onset(self.events[-1])
        self._wait_for_idle_line()
        self.events += self._listener.take_uncounted()

    def is_still_synced(self) -> bool:
        """Test whether the display still has a fixed refresh. Call it only in a gap, since it leaves refreshes out."""
        is_synced = is_still_fixed(self._display, self._picture, self.period_s)
        self._last_flip_s = self._display.now()
        return is_synced

    # A sequence of screens, which may take one answer.

    def play(
        self,
        screens: Sequence[Screen],
        question: Question | None = None,
        backdrop: Sequence[Element] = (),
        ready: Callable[[], bool] = lambda: True,
        heed_focus: bool = True,
    ) -> list[Shown]:
        """Build every screen, wait in the gap until `ready`, show the screens, and end on the bare backdrop.

        The listener collects any answer. With `heed_focus`, losing the focus or an input before the answer raises
        Interrupted.
        """
        screens = [screen for screen in screens if screen.ms != 0]
        response = question.response if question else None
        pictures = [self._build_screen(screen, backdrop, response) for screen in screens]
        gap_picture = self._build(backdrop)
        self._timed_out = False
        heed_focus = heed_focus and question is not None
        buttons_in_backdrop = response is not None and set(response.buttons) <= set(backdrop)
        self._listener.expect(question, buttons_up=buttons_in_backdrop)
        self._flip_until(ready)
        if response and response.pointer_start and not self._is_simulated and self._display.focused:
            self._display.put_pointer(*response.pointer_start)

        shown: list[Shown] = []
        on_schedule = False  # Whether the screen before ran to its planned end.
        try:
            for index, screen in enumerate(screens):
                self._raise_if_interrupted(heed_focus)
                if screen.is_prompt and self._is_answered:
                    on_schedule = False
                    continue
                if screen.trigger and not on_schedule:
                    self._flip_until_line_is_free()
                following = screens[index + 1 :]
                shown.append(self._begin_screen(screen, pictures[index], following))
                on_schedule = self._hold_screen(screen, following, heed_focus, response, backdrop)
            is_listening = question is not None and not (self._is_answered or self._timed_out)
            ends_on_blank = on_schedule and not screens[-1].elements and not screens[-1].is_prompt
            if ends_on_blank and not is_listening:
                # A closing blank looks like the gap, so the next sequence may start on its very next refresh.
                self._end_screen_or_gap(self._last_flip_s + self.period_s)
        except BaseException:
            self._sounds.abandon()
            raise
        finally:
            self._end_sequence(gap_picture)
            self.events += self._listener.counted_events()
            self.events += self._listener.take_uncounted()
        self._flip_until_sounds_have_begun()
        return shown

    # A stream of trials on a fixed schedule.

    def stream(
        self,
        lead_in: Screen,
        beats: Sequence[Beat],
        question: Question,
        *,
        backdrop: Sequence[Element],
        ready: Callable[[], bool],
        on_trial_begun: Callable[[float], None],
        on_trial_over: Callable[[StreamTrial], None],
    ) -> None:
        """Show trials on one schedule, counted from the first onset, so that no late frame moves a later one.

        Nothing in a stream waits. `on_trial_begun` is given each trial's onset. `on_trial_over` is given each trial
        once the next trial's last screen is up, since that is where a delay would matter least.
        """
        slots = schedule_stream(beats)
        pictures = [self._build_screen(slot.screen, backdrop) for slot in slots]
        lead_in_picture = self._build_screen(lead_in, backdrop)
        gap_picture = self._build(backdrop)
        after_lead_in = [slots[0].screen]
        open_trials: list[StreamTrial] = []  # Those that have begun, and are not yet handed over.
        self._timed_out = False
        self._listener.expect(question, buttons_up=True)
        self._flip_until(ready)
        try:
            self._begin_screen(lead_in, lead_in_picture, after_lead_in)
            self._hold_screen(lead_in, after_lead_in, heed_focus=True)
            is_paused = False
            for slot, picture in zip(slots, pictures, strict=True):
                if slot.begins_trial and self._listener.pause_asked and open_trials:
                    is_paused = True
                    break
                earlier_event_count = len(self.events)
                shown = self._begin_screen(slot.screen, picture, slot.following)
                onset_s = shown.event.onset_s
                if slot is slots[0]:
                    first_onset_s = onset_s
                    self._listener.start_counting(onset_s)
                if slot.begins_trial:
                    on_trial_begun(onset_s)
                    self._listener.cue_stream_trial(onset_s, beats[slot.trial_index].about)
                    for earlier_trial in open_trials:
                        earlier_trial.end_s = onset_s
                    open_trials.append(StreamTrial(slot.trial_index))
                self._keep_to_schedule(slot, shown.event, first_onset_s)
                # This screen's events move to its trial, so that they are saved with that trial's row.
                open_trials[-1].shown.append(shown)
                open_trials[-1].events += self.events[earlier_event_count:]
                del self.events[earlier_event_count:]
                # A response box may still be holding a press from the very end of a trial.
                while slot.ends_trial and open_trials[0].end_s <= onset_s - self._listener.lag_s:
                    self._listener.step()
                    on_trial_over(open_trials.pop(0))
                self._hold_screen(slot.screen, slot.following, heed_focus=True)
            open_trials[-1].end_s = self._end_sequence(gap_picture)
            if is_paused:
                raise Interrupted
            self._flip_until_sounds_have_begun()
        except BaseException:
            self._sounds.abandon()
            raise
        finally:
            self._end_sequence(gap_picture)
            for trial in open_trials:
                if trial.was_presented_whole:
                    on_trial_over(trial)
                else:
                    self.events += trial.events

    def _keep_to_schedule(self, slot: Slot, event: Event, first_onset_s: float) -> None:
        """Plan a stream's screen to last until the refresh nearest to its scheduled end.

        That way, an error in the measured refresh rate cannot add up. A screen that was given in frames keeps them.
        """
        if slot.screen.frames is not None:
            return
        frames = self.frames(slot.end_ms - 1000 * (event.onset_s - first_onset_s))
        event.frames_planned = frames
        extra_frames = frames - self.frames(slot.screen.ms or 0)
        self._line.reserved_s += extra_frames * self.period_s

    # One screen, from its first flip to its last.

    def _build(self, elements: Sequence[Element], lit: bool = False) -> Any:
        overlay = self._lit_overlay if lit else self._dark_overlay
        return self._display.build((*elements, *overlay))

    def _build_screen(self, screen: Screen, backdrop: Sequence[Element], response: Response[Any] | None = None) -> Any:
        response_view = response.view() if response and screen.is_prompt else ()
        return self._build((*backdrop, *screen.elements, *response_view), lit=screen.lights_patch)

    def _begin_screen(self, screen: Screen, picture: Any, following: Sequence[Screen]) -> Shown:
        """Flip to a screen, send its code, and let answers count if it listens."""
        self._sounds.raise_if_overdue()
        planned = self.frames(screen.ms) if screen.ms else None
        if screen.is_prompt and screen.event != "pause" and self.frames_left < math.inf:
            planned = self._frames_within_time_limit(planned)
        event = Event(event=screen.event, onset_s=0, frames_planned=planned, trigger=screen.trigger)
        self._picture = picture
        onset_s = self._flip(onset=event)

        self._end_screen_or_gap(onset_s)
        self.events.append(event)
        if screen.sound:
            self.events.append(self._sounds.event_for(screen.sound, onset_s))
        shown = Shown(event)
        self._current = shown
        self._share_left = 1.0
        self._line.reserved_s = onset_s + self._frames_to_next_code(screen, following) * self.period_s
        if self._timed_out:
            # A late onset stamp must not stretch the limit past the moment when the prompt vanished.
            self._listener.close_by(onset_s)
        if screen.is_prompt:
            self._listener.prompt_began(onset_s, until_s=onset_s + (planned or math.inf) * self.period_s)
        if screen.listens:
            self._listener.start_counting(onset_s)
        return shown

    def _frames_within_time_limit(self, planned: int | None) -> int:
        """Cut the frames of the prompt that comes next down to what is left of the time limit."""
        frames_left = self.frames_left
        if self._current:
            # The screen that is still up is taken off the limit only when it ends.
            frames_left -= round((self._last_flip_s - self._current.event.onset_s) / self.period_s) + 1
        return int(max(1, min(planned or math.inf, frames_left)))

    def _frames_to_next_code(self, screen: Screen, following: Sequence[Screen]) -> float:
        """Return the frames from this screen's onset to the next onset that has a code, or infinity if not known."""
        frames = 0.0
        for next_screen in following:
            frames += self.frames(screen.ms) if screen.ms else math.inf
            if next_screen.trigger:
                return frames
            screen = next_screen
        return math.inf

    def _next_sound(self, following: Sequence[Screen]) -> tuple[Sound | None, int]:
        """Return any sound that must be cued during this screen, and the frames from the screen's end to the sound."""
        if self._sounds.is_cued:
            return None, 0
        frames_between = 0
        for screen in following:
            if frames_between * self.period_s >= self._sounds.lead_s:
                break
            if screen.sound or screen.is_prompt:
                return screen.sound, frames_between
            frames_between += self.frames(screen.ms or 0)
        return None, 0

    def _hold_screen(
        self,
        screen: Screen,
        following: Sequence[Screen],
        heed_focus: bool,
        drawn_response: Response[Any] | None = None,
        backdrop: Sequence[Element] = (),
    ) -> bool:
        """Flip until the next refresh belongs to the next screen. Return whether this screen ran its full time.

        A prompt is built again, over the backdrop, whenever a press makes the response differ from `drawn_response`.
        """
        assert self._current
        event = self._current.event
        planned = event.frames_planned or math.inf
        flips = 1
        sound, frames_between = (None, 0) if screen.is_prompt else self._next_sound(following)
        lead_frames = 0  # How long before this screen's end the sound must be cued.
        if sound:
            lead_frames = max(0, math.ceil(self._sounds.lead_s / self.period_s) - frames_between)
        while True:
            collected = self._listener.collected if screen.is_prompt else None
            # Counting refreshes, not flips, lets a screen end on time after a dropped frame.
            frames_up = max(flips, round((self._last_flip_s - event.onset_s) / self.period_s) + 1)
            if sound and frames_up + lead_frames >= planned:
                frames_to_sound = max(0, planned - frames_up) + frames_between + 1
                self._sounds.cue(sound, self._last_flip_s + frames_to_sound * self.period_s)
                sound = None
                lead_frames = 0
            if frames_up >= planned:
                if collected is not None:
                    self._timed_out = True
                return True
            if collected and collected.response.finished:
                return False
            self._raise_if_interrupted(heed_focus)

            if collected and collected.response is not drawn_response:
                drawn_response = collected.response
                self._picture = self._build_screen(screen, backdrop, drawn_response)
                # Drawing what was just typed may take a frame, on a screen whose length does not matter.
                may_be_late = True
                skipped = 0
            else:
                may_be_late = False
                # A simulation jumps over the refreshes in which nothing happens. A real display skips none.
                skipped = self._display.skip(planned - lead_frames - frames_up - 1)
            self._last_flip_s += skipped * self.period_s
            flips += skipped + 1
            self._share_left = 1 - (frames_up + skipped) / planned
            self._flip(self._share_left, may_be_late=may_be_late)

    def _end_screen_or_gap(self, time_s: float) -> None:
        """Give the screen that is up its duration, or log the gap if it lasted a refresh or more."""
        if self._current:
            ended = self._current.event
            self._current = None
            self._gap_from_s = time_s
        elif self._gap_from_s is not None and time_s - self._gap_from_s > self.period_s / 2:
            ended = Event(event="gap", onset_s=self._gap_from_s)
            self.events.append(ended)
        else:
            return
        ended.duration_s = time_s - ended.onset_s
        ended.frames_shown = round(ended.duration_s / self.period_s)
        if ended.event not in ("gap", "pause"):
            self.frames_left -= ended.frames_shown

    def _end_sequence(self, gap_picture: Any) -> float:
        """End a sequence on the bare backdrop, and return when it ended. Presses count until then."""
        self._line.reserved_s = math.inf
        if self._current:
            self._picture = gap_picture
            self._end_screen_or_gap(self._flip(self._share_left))
            self._listener.close_by(self._last_flip_s)
        end_s = self._last_flip_s
        while self._may_press_be_on_its_way:
            self._flip(self._share_left)
        self._listener.stop_counting()
        while not self._line.has_sent_all and not self._listener.crash:
            self._flip(self._share_left)
        return end_s

    # Flipping and waiting.

    def _flip(self, share_left: float = 1.0, onset: Event | None = None, may_be_late: bool = False) -> float:
        """Show the picture, and return the time of the refresh. An `onset` event is stamped and its code is sent."""
        self._display.advance(self._picture, self._refreshes_of_last_flip, self.period_s)
        flip_s = self._display.flip(self._picture, share_left)
        if onset:
            onset.onset_s = flip_s
            self._line.onset(onset)
        self._refreshes_of_last_flip = max(1, round((flip_s - self._last_flip_s) / self.period_s))
        if self._current and not may_be_late:
            missed = self._refreshes_of_last_flip - 1
            self._current.dropped += missed
            self.dropped += missed
        self._last_flip_s = flip_s
        return flip_s

    def _flip_until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            self._raise_if_stopped()
            self._flip(self._share_left)

    def _flip_until_sounds_have_begun(self) -> None:
        """Wait until every sound has its onset. Escape does not cut this short."""
        while self._sounds.is_waiting():
            self._flip(self._share_left)

    def _flip_until_line_is_free(self) -> None:
        """Hold the picture until a code can go out with the next flip."""
        self._line.reserved_s = math.inf
        while not self._line.idle_by(max(self._display.now(), self._last_flip_s + self.period_s - EARLY_FLIP_S)):
            self._raise_if_stopped()
            self._flip()

    def _wait_for_idle_line(self) -> None:
        while not self._line.idle_by(self._display.now()):
            self._display.wait(LINE_POLL_S)
            self._line.tick()

    @property
    def _is_answered(self) -> bool:
        collected = self._listener.collected
        return collected is not None and collected.response.finished

    @property
    def _may_press_be_on_its_way(self) -> bool:
        """Say whether a press that was made in time may be yet to come from a response box or a microphone."""
        collected = self._listener.collected
        lag_s = self._listener.lag_s
        if not (collected and lag_s) or self._is_answered:
            return False
        return collected.close_s <= self._last_flip_s < collected.close_s + lag_s

    def _raise_if_stopped(self) -> None:
        if self._listener.crash:
            raise self._listener.crash
        if self._listener.stop_asked:
            raise Stopped

    def _raise_if_interrupted(self, heed_focus: bool) -> None:
        """Leave a sequence for Escape, a lost focus or a lost input.

        A trial that is answered or out of time plays to its end instead, so that its row is saved.
        """
        if self._listener.crash:
            raise self._listener.crash
        stop_asked = self._listener.stop_asked
        cannot_be_answered = self._display.lost_focus or self._listener.has_lost_input
        should_leave = stop_asked or (heed_focus and cannot_be_answered)
        if should_leave and not self._timed_out:
            self._listener.stop_counting()
            if not self._is_answered:
                raise Stopped if stop_asked else Interrupted
