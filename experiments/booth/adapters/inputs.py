"""Real input: the Psychtoolbox key queue, and the window's own events."""

import sys
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import pyglet
from psychopy.hardware import keyboard

from experiments.booth.adapters.clock import on_steady_clock
from experiments.booth.adapters.display import PsychoPyDisplay
from experiments.booth.adapters.keys_down import keys_down_in
from experiments.booth.responses.forms import BACKSPACE, ENTER, Typing
from experiments.booth.responses.keymap import queue_names, window_names
from experiments.booth.responses.protocol import Press, Response

WINDOWS = sys.platform == "win32"
# A held key repeats at our own pace, since the system's differs from booth to booth.
HELD_AFTER_S = 0.35
REPEAT_S = 0.03


class KeyQueue:
    """An `Input` for keys that Psychtoolbox has stamped with their own times.

    It reads the queue itself, because `Keyboard.getKeys` skips a key that is already up when it is polled.
    """

    def __init__(self, layout: str) -> None:
        if not keyboard.havePTB:
            raise OSError("Psychtoolbox cannot be loaded")
        from psychtoolbox import hid

        # Windows has one queue for all keyboards; elsewhere each, a button box included, has its own.
        indices = [None] if WINDOWS else hid.get_keyboard_indices()[0]
        if not indices:
            raise OSError("Psychtoolbox finds no keyboard")
        self._layout = layout
        self._queues = [hid.Keyboard(index) for index in indices]
        self._down: set[tuple[int, int]] = set()  # The queue's index and the key code of each key that is down.
        for queue in self._queues:
            queue.queue_start()

    def poll(self) -> Sequence[Press]:
        presses = []
        for index, queue in enumerate(self._queues):
            waiting_count = queue.flush(0)  # Flush type 0 only counts.
            while waiting_count:
                event, waiting_count = queue.queue_get_event()
                code = int(event["Keycode"])
                if not event["Pressed"]:
                    self._down.discard((index, code))
                elif (index, code) not in self._down:
                    self._down.add((index, code))
                    position = keyboard.keyNames.get(code, f"key_{code}")
                    names = queue_names(position, int(event.get("CookedKey", 0)), self._layout, WINDOWS)
                    presses.append(Press(on_steady_clock(event["Time"]), names, "keyboard", hardware_timed=True))
        return presses

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        """Do nothing, since a real participant sees the screen."""

    def close(self) -> None:
        for queue in self._queues:
            queue.queue_stop()


class WindowEvents:
    """An `Input` for clicks, taps, text and the window's closing, and for keys where there is no key queue.

    It also tells the display of changes of focus. All these events arrive during a flip, and carry no time of their
    own. So the frame loop's thread adds the presses, and the listener's thread takes them.
    """

    def __init__(self, display: PsychoPyDisplay, layout: str, with_keys: bool, with_focus: bool) -> None:
        self._display = display
        self._layout = layout
        self._with_keys = with_keys
        self._with_focus = with_focus
        self._handle: Any = display.window.winHandle
        self._presses: deque[Press] = deque()
        self._keys = keys_down_in(self._handle)
        self._held: Press | None = None  # The last key to go down, until any comes up.
        self._last_repeat_s = 0.0
        self._clicked_at: tuple[float, float] | None = None
        self._wants_text = False
        self._handle.push_handlers(self)

    def poll(self) -> Sequence[Press]:
        presses = []
        while self._presses:
            presses.append(self._presses.popleft())
        held = self._held  # Read once, since the other thread may change it.
        if held:
            now_s = time.perf_counter()
            next_repeat_s = max(held.time_s + HELD_AFTER_S, self._last_repeat_s + REPEAT_S)
            if now_s >= next_repeat_s:
                self._last_repeat_s = now_s
                presses.append(held._replace(time_s=now_s, lingers=True))
        return presses

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        self._wants_text = isinstance(response, Typing)

    def close(self) -> None:
        self._handle.remove_handlers(self)

    # pyglet's handlers. Returning True keeps an event from PsychoPy's buffers, which would only grow.

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if self._keys.went_down(symbol):
            names = window_names(pyglet.window.key.symbol_string(symbol), self._layout, WINDOWS)
            press = Press(time.perf_counter(), names, "window", hardware_timed=False)
            self._held = press
            if self._with_keys or names[0] == "escape":  # Escape must work even if the queue turns out to be deaf.
                self._presses.append(press)
            if "return" in names:
                self._add_text(ENTER)  # Not from `on_text`, which repeats: a held Enter must answer only one item.
        self._display.witness.key_arrived(time.perf_counter())
        self._display.pointer_wanted = False
        return True

    def on_key_release(self, symbol: int, modifiers: int) -> bool:
        self._keys.came_up(symbol)
        self._held = None
        return True

    def on_text(self, text: str) -> bool:
        if text.isprintable():
            self._add_text(text)
        return True

    def on_text_motion(self, motion: int) -> None:
        if motion == pyglet.window.key.MOTION_BACKSPACE:
            self._add_text(BACKSPACE)

    def _add_text(self, text: str) -> None:
        if self._wants_text:
            self._presses.append(Press(time.perf_counter(), ("text",), "window", hardware_timed=False, text=text))

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        position = self._display.place_of(x, y)
        self._clicked_at = position
        self._presses.append(Press(time.perf_counter(), ("click",), "mouse", hardware_timed=False, position=position))
        return True

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> bool:
        if self._clicked_at:
            drag = Press(time.perf_counter(), ("drag",), "mouse", hardware_timed=False, lingers=True)
            self._presses.append(drag._replace(position=self._display.place_of(x, y), origin=self._clicked_at))
        return True

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> bool:
        # The pointer would sit on the stimulus, so it shows only from a move of the mouse until the next key.
        if dx or dy:
            self._display.pointer_wanted = True
        return True

    def on_activate(self) -> None:
        self._display.focus_changed()
        self._display.focused = True
        self._keys.focus_returned()

    def on_deactivate(self) -> None:
        self._display.focus_changed()
        if self._with_focus:
            self._display.focused = False
            self._display.lost_focus = True
        self._held = None

    def on_close(self) -> bool:
        self._presses.append(Press(time.perf_counter(), ("escape",), "window", hardware_timed=False))
        return True
