"""From presses to answers: the response window, and the listener that feeds it."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from conditions.run_format.events import Event
from experiments.booth.hardware import Display, Input, Press
from experiments.booth.screens import Choices, Element, Option
from experiments.booth.triggers.line import TriggerLine

POLL_S = 0.0008  # With the sleep's overshoot, about one poll a millisecond.
DOUBLE_TAP_S = 0.3
PAUSE_KEYS = ("f9", "pause")


@dataclass
class Window:
    """Gathers one answer."""

    choices: Choices
    about: object = None
    # The code for an entry (None) or for the whole answer. A page's window has none.
    code: Callable[[str | None], int] | None = None
    open_s: float = math.inf
    close_s: float = math.inf
    buttons_from_s: float = math.inf
    entries: tuple[str, ...] = ()
    first: Press | None = None
    last: Press | None = None
    done: bool = False
    timed_out: bool = False  # Its last frame is up. A press made before `close_s` still counts.
    events: list[Event] = field(default_factory=list)

    @property
    def value(self) -> str:
        return "".join(self.entries)

    def view(self) -> tuple[Element, ...]:
        """The buttons and entries as they now stand."""
        choices, entries = self.choices, self.entries
        buttons = [
            replace(option.button, spent=True) if option.once and option.value in entries else option.button
            for option in choices.all
            if option.button
        ]
        return (
            *buttons,
            *([replace(choices.echo, text=choices.echo.text.join(entries))] if choices.echo and entries else []),
        )

    def take(self, press: Press) -> Event | None:
        """Apply a press, and return its event if it counted."""
        choices, option = self.choices, self._option(press)
        if self.done or option is None or not self.open_s <= press.time_s < self.close_s:
            return None
        fewest, most = choices.lengths
        if option is choices.done:
            if len(self.entries) < fewest:
                return None
        elif option is choices.undo:
            if not self.entries:
                return None
            self.entries = self.entries[:-1]
        elif len(self.entries) >= most or (option.once and option.value in self.entries):
            return None
        else:
            self.entries += (option.value,)
        self.first, self.last = self.first or press, press
        finished = choices.done is None or option is choices.done
        event = Event(event="continue", onset_s=press.time_s)
        if self.code:
            event.event, event.value = ("response", self.value) if finished else ("entry", option.value)
            event.trigger = self.code(self.value if finished else None)
        self.events.append(event)
        self.done = finished
        return event

    def _option(self, press: Press) -> Option | None:
        if press.position is None:
            return next((option for name in press.names for option in self.choices.all if name in option.keys), None)
        shown = self.choices.all if press.time_s >= self.buttons_from_s else ()
        return next((option for option in shown if option.button and option.button.holds(*press.position)), None)


class Listener:
    """Owns the inputs. A flip blocks until the refresh, so a thread of its own polls them and sends the
    response triggers. A simulation calls `step` itself."""

    def __init__(self, inputs: Sequence[Input], line: TriggerLine, display: Display) -> None:
        self.inputs, self._line, self._display = list(inputs), line, display
        self.stop_asked = False
        self.pause_asked = False
        self.crash: Exception | None = None
        self._lock = threading.Lock()
        self._window: Window | None = None
        # A press can be polled in the instant between a flip and the opening of its window.
        self._unclaimed: deque[Press] = deque(maxlen=32)
        self._page_press: Press | None = None
        self._thread: threading.Thread | None = None
        self._closing = False

    def step(self) -> None:
        with self._lock:
            self._line.tick()
            presses = [press for source in self.inputs for press in source.poll()]
            for press in sorted(presses, key=lambda press: press.time_s):
                if not self._display.focused and press.hardware_timed:
                    continue  # The key queue also sees what is typed into other windows.
                self.stop_asked |= press.names[0] == "escape"
                self.pause_asked |= press.names[0] in PAUSE_KEYS
                self._offer(press)

    def open(self, window: Window, onset_s: float) -> None:
        with self._lock:
            window.open_s, self._window = onset_s, window
            while self._unclaimed:
                self._offer(self._unclaimed.popleft())
            for source in self.inputs:
                source.cue(onset_s, window.choices, window.about)

    def shut(self) -> None:
        """Close the window, after one more look for a press made just inside the limit."""
        self.step()
        with self._lock:
            self._window = None

    def _offer(self, press: Press) -> None:
        window, earlier = self._window, self._page_press
        if window is None:
            self._unclaimed.append(press)
        elif earlier and earlier.names == press.names and press.time_s - earlier.time_s < DOUBLE_TAP_S:
            return
        elif event := window.take(press):
            self._line.response(event)
            # Where there is nothing to choose, a second tap is a slip and not the next answer.
            self._page_press = press if len(window.choices.all) == 1 else None

    def start(self) -> None:
        self._thread = threading.Thread(target=self._poll_until_closed, name="keys", daemon=True)
        self._thread.start()

    def _poll_until_closed(self) -> None:
        try:
            while not self._closing:
                self.step()
                time.sleep(POLL_S)
        except Exception as error:
            self.crash = error  # The frame loop raises it, so that a deaf run never goes on.

    def close(self) -> None:
        self._closing = True
        if self._thread:
            self._thread.join()
        for source in self.inputs:
            source.close()
