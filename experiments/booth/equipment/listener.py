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
from experiments.booth.adapters.hardware import Display, Input
from experiments.booth.responses.protocol import Press, Response
from experiments.booth.triggers.line import TriggerLine

POLL_S = 0.0008  # With the sleep's overshoot, about one poll a millisecond.
EAGER_POLL_S = 0.000001  # While a press would send a code. The system rounds it up to its shortest sleep.
DOUBLE_TAP_S = 0.3
DOUBLE_CLICK_REACH = 0.03  # Of the window's height: about a fingertip.
WITNESS_WITHIN_S = 1.0
PAUSE_KEYS = ("f9", "pause")
Outcome = tuple[Response[Any], Event]  # The response after a press, and the press's row of events.csv.


@dataclass(frozen=True)
class Question:
    """What the listener is asked to collect."""

    response: Response[Any]
    about: object = None  # For a model participant.
    # The trigger code for a press, given the response after it. A page has none.
    code: Callable[[Response[Any]], int] | None = None
    is_stream: bool = False  # Then a press's code depends on when it comes.

    def outcome(self, response: Response[Any], press: Press) -> Outcome | None:
        """None if the press means nothing."""
        after = response.after(press)
        if after is None:
            return None
        event = Event(event="continue", onset_s=press.time_s)
        if self.code:
            event.event = "response" if after.finished else "entry"
            event.value, event.trigger = after.meaning, self.code(after)
        return after, event

    def foresee(self) -> dict[str, Outcome | None]:
        """What each key would do as the first press. Working that out after the press delays its code by 0.1 ms."""
        outcomes = {}
        for key in (key for option in self.response.all for key in option.keys):
            # A lab's test of the answer may fail on some key. That is reported if the key is ever pressed.
            with contextlib.suppress(Exception):
                outcomes[key] = self.outcome(self.response, Press(0, (key,), "keyboard", hardware_timed=True))
        return outcomes


@dataclass(frozen=True)
class Collected:
    """A question's state at one moment."""

    response: Response[Any]
    open_s: float = math.inf
    close_s: float = math.inf
    buttons_from_s: float = math.inf
    first: Press | None = None
    last: Press | None = None
    counted: tuple[tuple[Press, Event], ...] = ()

    def is_in_time(self, press: Press) -> bool:
        from_s = self.open_s if press.position is None else max(self.open_s, self.buttons_from_s)
        return not self.response.finished and from_s <= press.time_s < self.close_s


class Listener:
    """A flip blocks until the refresh, so a thread of its own polls the inputs and sends the response triggers.
    A simulation calls `step` itself."""

    def __init__(self, inputs: Sequence[Input], line: TriggerLine, display: Display) -> None:
        self.inputs, self._line, self._display = list(inputs), line, display
        self.stop_asked = False
        self.pause_asked = False
        self.crash: Exception | None = None
        self._lock = threading.Lock()
        self._question: Question | None = None
        self._collected: Collected | None = None
        self._foreseen: dict[str, Outcome | None] = {}
        self._is_open = False
        # A press can be polled in the instant between a flip and the opening of its response.
        self._unclaimed: deque[Press] = deque()
        self._uncounted: list[Press] = []
        self._page_press: Press | None = None
        self._thread: threading.Thread | None = None
        self._closing = False

    @property
    def collected(self) -> Collected | None:
        """The latest question as it now stands. It is replaced whole, so reading it takes no lock."""
        return self._collected

    def expect(self, question: Question | None, buttons_up: bool = False) -> None:
        """Get ready for the next sequence of screens, which may ask nothing."""
        foreseen = question.foresee() if question and self._line.port and not question.is_stream else {}
        with self._lock:
            self._question, self._collected, self._foreseen = question, None, foreseen
            if question:
                self._collected = Collected(question.response, buttons_from_s=-math.inf if buttons_up else math.inf)

    def prompt_began(self, onset_s: float, until_s: float) -> None:
        with self._lock:
            if now := self._collected:
                self._collected = replace(now, buttons_from_s=min(now.buttons_from_s, onset_s), close_s=until_s)

    def close_by(self, time_s: float) -> None:
        with self._lock:
            if now := self._collected:
                self._collected = replace(now, close_s=min(now.close_s, time_s))

    def open(self, onset_s: float) -> None:
        """Let presses count from this time, unless they already do."""
        with self._lock:
            if not (self._question and self._collected) or self._collected.open_s < math.inf:
                return
            self._collected, self._is_open = replace(self._collected, open_s=onset_s), True
            while self._unclaimed:
                self._offer(self._unclaimed.popleft())
            for source in () if self._question.is_stream else self.inputs:
                source.cue(onset_s, self._question.response, self._question.about)

    def cue(self, onset_s: float, about: object) -> None:
        """A stream's next trial has begun."""
        with self._lock:
            assert self._question
            for source in self.inputs:
                source.cue(onset_s, self._question.response, about)

    def shut(self) -> None:
        """Stop counting presses, after one more look for one made just inside the limit."""
        self.step()
        with self._lock:
            self._is_open = False

    def counted_events(self) -> list[Event]:
        """Those of the latest question. A key may have counted in the moment before we heard that the focus had gone.
        Its code is out, so its row stays, but without what was typed."""
        counted = self._collected.counted if self._collected else ()
        for press, event in counted:
            if self._display.lost_focus and not self._is_ours(press):
                event.value = None
        return [event for _, event in counted]

    def _is_ours(self, press: Press) -> bool:
        return press.device != "keyboard" or self._display.got_key(press.time_s)

    def take_uncounted(self) -> list[Event]:
        """The presses that counted for nothing, as far as they are known to have been meant for our window."""
        with self._lock:
            presses, self._uncounted = [*self._uncounted, *self._unclaimed], []
            self._unclaimed.clear()
            events = []
            for press in presses:
                if self._is_ours(press):
                    events.append(Event(event="uncounted", onset_s=press.time_s, value=_described(press)))
                elif press.time_s > self._display.now() - WITNESS_WITHIN_S:
                    self._uncounted.append(press)
            return events

    def step(self) -> None:
        with self._lock:
            self._line.tick()
            presses = [press for source in self.inputs for press in source.poll()]
            for press in sorted(presses, key=lambda press: press.time_s):
                if not self._display.focused and press.hardware_timed:
                    continue  # The key queue also sees what is typed into other windows.
                if press.lingers:
                    self._follow(press)
                elif press.names[0] == "escape":
                    self.stop_asked = True
                elif press.names[0] in PAUSE_KEYS:
                    self.pause_asked = True
                elif self._is_open:
                    self._offer(press)
                elif self._display.focused:
                    self._unclaimed.append(press)

    def _offer(self, press: Press) -> None:
        question, now = self._question, self._collected
        assert question and now
        outcome = None
        if now.is_in_time(press) and not self._is_second_tap(press):
            outcome = None if press.position else self._foreseen.get(press.names[0])
            outcome = outcome or question.outcome(now.response, press)
        if outcome is None:
            if self._display.focused:
                self._uncounted.append(press)
            return
        response, event = outcome
        event.onset_s = press.time_s
        self._line.response(event)
        self._foreseen = {}
        first = now.first or press
        self._collected = replace(
            now, response=response, first=first, last=press, counted=(*now.counted, (press, event))
        )
        # Where there is nothing to choose, a second tap is a slip and not the next answer.
        self._page_press = press if len(response.all) == 1 and response.finished else None

    def _follow(self, press: Press) -> None:
        """A drag or a held key only adjusts what its press began, so it has no row and no code."""
        now = self._collected
        if self._is_open and now and now.is_in_time(press) and (response := now.response.after(press)):
            self._collected = replace(now, response=response)

    def _is_second_tap(self, press: Press) -> bool:
        earlier = self._page_press
        if not earlier or earlier.names != press.names or press.time_s - earlier.time_s >= DOUBLE_TAP_S:
            return False
        return math.dist(earlier.position or (0, 0), press.position or (0, 0)) <= DOUBLE_CLICK_REACH

    def start(self) -> None:
        self._thread = threading.Thread(target=self._poll_until_closed, name="keys", daemon=True)
        self._thread.start()

    @property
    def _code_is_due(self) -> bool:
        question = self._question
        return self._is_open and self._line.port is not None and question is not None and question.code is not None

    def _poll_until_closed(self) -> None:
        try:
            while not self._closing:
                self.step()
                time.sleep(EAGER_POLL_S if self._code_is_due else POLL_S)
        except Exception as error:
            self.crash = error  # The frame loop raises it, so that a deaf run never goes on.

    def close(self) -> None:
        self._closing = True
        if self._thread:
            self._thread.join()
        for source in self.inputs:
            source.close()


def _described(press: Press) -> str:
    return "click {:.3f} {:.3f}".format(*press.position) if press.position else press.names[0]
