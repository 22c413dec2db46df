"""The one owner of the inputs and of the open response."""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from analysis.records.run_format.events import Event
from experiments.booth.adapters.hardware import Display, Input, Peripheral
from experiments.booth.responses.protocol import Press, Response
from experiments.booth.triggers.line import TriggerLine

POLL_S = 0.0008  # With the sleep's overshoot, about one poll a millisecond.
EAGER_POLL_S = 0.000001  # While a press would send a code. The system rounds it up to its shortest sleep.
DOUBLE_TAP_S = 0.3
DOUBLE_CLICK_REACH = 0.03  # Of the window's height: about a fingertip.
WITNESS_WITHIN_S = 1.0  # How long an uncounted key is kept for the window to confirm that it was ours.
PAUSE_KEYS = ("f9", "pause")
# The response after a press, and the press's row of events.csv. It is a bare tuple because it is made between a key and
# its trigger, and a frozen dataclass is slower to make.
Outcome = tuple[Response[Any], Event]


@dataclass(frozen=True)
class Question:
    """What the listener is asked to collect."""

    response: Response[Any]
    about: object = None  # What a model participant is told.
    # Gives the trigger code for a press, from the response after it. A page has none.
    code: Callable[[Response[Any]], int | None] | None = None
    is_stream: bool = False  # In a stream, a press's code depends on when it comes.
    event: str = "continue"  # What events.csv calls a press that has no code.

    def outcome_of(self, press: Press, response: Response[Any]) -> Outcome | None:
        """Work out what a press does to the response as it stands. Return None if the press means nothing."""
        new_response = response.after(press)
        if new_response is None:
            return None
        event = Event(event=self.event, onset_s=press.time_s)
        if self.code:
            event.event = "response" if new_response.finished else "entry"
            event.value = new_response.meaning
            event.trigger = self.code(new_response)
        return new_response, event

    def outcomes_of_first_key(self) -> dict[str, Outcome | None]:
        """Work out ahead what each key would do as the first press. Doing so after the press delays its code 0.1 ms."""
        outcomes = {}
        for option in self.response.all:
            for key in option.keys:
                press = Press(0, (key,), "keyboard", hardware_timed=True)
                # A lab's test of the answer may fail on some key. That is reported if the key is ever pressed.
                with contextlib.suppress(Exception):
                    outcomes[key] = self.outcome_of(press, self.response)
        return outcomes


@dataclass(frozen=True)
class Collected:
    """A question's state at one moment."""

    response: Response[Any]
    open_s: float = math.inf  # Presses count from this time.
    close_s: float = math.inf  # They count until this time.
    buttons_from_s: float = math.inf  # Clicks count only once the buttons are on the screen.
    first: Press | None = None
    last: Press | None = None
    counted: tuple[tuple[Press, Event], ...] = ()  # Every press that counted, with its event.

    def is_in_time(self, press: Press) -> bool:
        """Say whether a press came while it could count."""
        from_s = self.open_s if press.position is None else max(self.open_s, self.buttons_from_s)
        return not self.response.finished and from_s <= press.time_s < self.close_s


class Listener:
    """Polls the inputs, gives each press to the open response, and sends the response triggers.

    A flip blocks until the refresh, so this is done on a thread of its own. A simulation calls `step` itself instead.

    For each sequence of screens, the frame loop calls `expect`, then `start_counting`, then `stop_counting`.

    Attributes:
        stop_asked: Whether Escape has been pressed.
        pause_asked: Whether a pause key has been pressed, and the pause is still to come.
        crash: The error that ended the thread, if one did.
    """

    def __init__(self, inputs: Sequence[Input], line: TriggerLine, display: Display) -> None:
        self.stop_asked = False
        self.pause_asked = False
        self.crash: Exception | None = None
        self._inputs = list(inputs)
        self._peripherals: tuple[Peripheral, ...] = ()  # Those of the inputs that were attached.
        self._line = line
        self._display = display
        self._lock = threading.Lock()
        self._question: Question | None = None
        self._collected: Collected | None = None
        self._first_key_outcomes: dict[str, Outcome | None] = {}
        self._is_counting = False
        # Presses that came while nothing counted. They are offered once counting starts, because a press can be polled
        # in the instant between a flip and the opening of its response.
        self._unclaimed: deque[Press] = deque()
        self._uncounted: list[Press] = []
        self._page_press: Press | None = None  # The last press that counted, if it turned a page.
        self._thread: threading.Thread | None = None
        self._is_closing = False

    def start(self) -> None:
        """Start the thread that polls the inputs."""
        self._thread = threading.Thread(target=self._poll_until_closed, name="keys", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """End the thread, and close the inputs."""
        self._is_closing = True
        if self._thread:
            self._thread.join()
        for source in self._inputs:
            source.close()

    def attach(self, peripheral: Peripheral) -> None:
        """Poll a response box or a microphone too. Whoever attaches it also closes it."""
        with self._lock:
            self._inputs.append(peripheral)
            self._peripherals += (peripheral,)

    def detach(self, peripheral: Peripheral) -> None:
        """Stop polling a response box or a microphone, if it is still attached."""
        with self._lock:
            self._inputs = [source for source in self._inputs if source is not peripheral]
            self._peripherals = tuple(other for other in self._peripherals if other is not peripheral)

    @property
    def has_lost_input(self) -> bool:
        """Say whether a response box or a microphone has stopped working."""
        return any(peripheral.failure for peripheral in self._peripherals)

    @property
    def lag_s(self) -> float:
        """Return the longest that a press may take to reach us."""
        return max((peripheral.lag_s for peripheral in self._peripherals), default=0)

    @property
    def collected(self) -> Collected | None:
        """Return the latest question as it now stands. It is replaced whole, so reading it takes no lock."""
        return self._collected

    def expect(self, question: Question | None, buttons_up: bool = False) -> None:
        """Get ready for the next sequence of screens, which may ask nothing.

        `buttons_up` says that the buttons are on every screen, and not only on the prompt.
        """
        first_key_outcomes = {}
        if question and self._line.port and not question.is_stream:
            first_key_outcomes = question.outcomes_of_first_key()
        with self._lock:
            self._question = question
            self._collected = None
            self._first_key_outcomes = first_key_outcomes
            if question:
                self._collected = Collected(question.response, buttons_from_s=-math.inf if buttons_up else math.inf)

    def prompt_began(self, onset_s: float, until_s: float) -> None:
        """Note that a prompt, and so its buttons, appeared at `onset_s`. Presses count no later than `until_s`."""
        with self._lock:
            collected = self._collected
            if collected:
                buttons_from_s = min(collected.buttons_from_s, onset_s)
                self._collected = replace(collected, buttons_from_s=buttons_from_s, close_s=until_s)

    def close_by(self, time_s: float) -> None:
        """Let no press count that is made from this time on."""
        with self._lock:
            collected = self._collected
            if collected:
                self._collected = replace(collected, close_s=min(collected.close_s, time_s))

    def start_counting(self, onset_s: float) -> None:
        """Let presses count from this time, unless they already do."""
        with self._lock:
            if not (self._question and self._collected) or self._collected.open_s < math.inf:
                return
            self._collected = replace(self._collected, open_s=onset_s)
            self._is_counting = True
            while self._unclaimed:
                self._offer(self._unclaimed.popleft())
            if not self._question.is_stream:
                for source in self._inputs:
                    source.cue(onset_s, self._question.response, self._question.about)

    def cue_stream_trial(self, onset_s: float, about: object) -> None:
        """Tell the inputs that a stream's next trial has begun."""
        with self._lock:
            assert self._question
            for source in self._inputs:
                source.cue(onset_s, self._question.response, about)

    def stop_counting(self) -> None:
        """Stop counting presses, after one more look for a press made just inside the limit."""
        self.step()
        with self._lock:
            self._is_counting = False

    def counted_events(self) -> list[Event]:
        """Return the events of the presses that counted for the latest question.

        A key may have counted in the moment before we heard that the focus had gone. Its code is out, so its event
        stays, but without what was typed.
        """
        counted = self._collected.counted if self._collected else ()
        for press, event in counted:
            if self._display.lost_focus and not self._is_known_to_be_ours(press):
                event.value = None
        return [event for _, event in counted]

    def take_uncounted(self) -> list[Event]:
        """Hand over events for the presses that counted for nothing, if they were surely meant for our window."""
        with self._lock:
            presses = [*self._uncounted, *self._unclaimed]
            self._uncounted = []
            self._unclaimed.clear()
            events = []
            for press in presses:
                if self._is_known_to_be_ours(press):
                    events.append(Event(event="uncounted", onset_s=press.time_s, value=_key_or_place(press)))
                elif press.time_s > self._display.now() - WITNESS_WITHIN_S:
                    self._uncounted.append(press)
            return events

    def step(self) -> None:
        """Look after the trigger line, poll every input once, and deal with the presses in order of time."""
        with self._lock:
            self._line.tick()
            presses: list[Press] = []
            for source in self._inputs:
                presses += source.poll()
            presses.sort(key=lambda press: press.time_s)
            for press in presses:
                if not self._display.focused and press.hardware_timed:
                    continue  # The key queue also sees what is typed into other windows.
                if press.lingers:
                    self._follow_drag_or_held_key(press)
                elif press.names[0] == "escape":
                    self.stop_asked = True
                elif press.names[0] in PAUSE_KEYS:
                    self.pause_asked = True
                elif self._is_counting:
                    self._offer(press)
                elif self._display.focused:
                    self._unclaimed.append(press)

    def _offer(self, press: Press) -> None:
        """Give a press to the open response. If it counts, its code goes out before anything else is done."""
        question = self._question
        collected = self._collected
        assert question and collected
        outcome = None
        if collected.is_in_time(press) and not self._is_second_tap(press):
            if not press.position:
                outcome = self._first_key_outcomes.get(press.names[0])
            if outcome is None:
                outcome = question.outcome_of(press, collected.response)
        if outcome is None:
            if self._display.focused:
                self._uncounted.append(press)
            return
        response, event = outcome
        event.onset_s = press.time_s
        self._line.response(event)

        self._first_key_outcomes = {}
        first = collected.first or press
        counted = (*collected.counted, (press, event))
        self._collected = replace(collected, response=response, first=first, last=press, counted=counted)
        turned_page = len(response.all) == 1 and response.finished
        self._page_press = press if turned_page else None

    def _follow_drag_or_held_key(self, press: Press) -> None:
        """Adjust the response. Such a press only carries on from an earlier press, so it has no event and no code."""
        collected = self._collected
        if self._is_counting and collected and collected.is_in_time(press):
            response = collected.response.after(press)
            if response:
                self._collected = replace(collected, response=response)

    def _is_second_tap(self, press: Press) -> bool:
        """Say whether a press repeats the one that just turned a page. That is a slip, and not the next answer."""
        earlier = self._page_press
        if not earlier or earlier.names != press.names or press.time_s - earlier.time_s >= DOUBLE_TAP_S:
            return False
        return math.dist(earlier.position or (0, 0), press.position or (0, 0)) <= DOUBLE_CLICK_REACH

    def _is_known_to_be_ours(self, press: Press) -> bool:
        return press.device != "keyboard" or self._display.got_key(press.time_s)

    @property
    def _press_would_send_code(self) -> bool:
        question = self._question
        return self._is_counting and self._line.port is not None and question is not None and question.code is not None

    def _poll_until_closed(self) -> None:
        try:
            while not self._is_closing:
                self.step()
                time.sleep(EAGER_POLL_S if self._press_would_send_code else POLL_S)
        except Exception as error:
            self.crash = error  # The frame loop raises it, so that a run never goes on without its keys.


def _key_or_place(press: Press) -> str:
    if press.position:
        x, y = press.position
        return f"click {x:.3f} {y:.3f}"
    return press.names[0]
