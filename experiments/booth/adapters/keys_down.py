"""Which of a window's keys are down, so that a held key counts once and its next press counts again."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any


class KeysDown:
    def __init__(self) -> None:
        self._down: set[int] = set()

    def went_down(self, symbol: int) -> bool:
        """False for a repeat."""
        key = self._key(symbol)
        is_new = key not in self._down
        self._down.add(key)
        return is_new

    def came_up(self, symbol: int) -> None:
        self._down.discard(self._key(symbol))

    def focus_returned(self) -> None:
        """Any release since it left went to another window."""
        self._down.clear()

    def _key(self, symbol: int) -> int:
        return symbol


class X11KeysDown(KeysDown):
    """Goes by key code, because X11 changes a key's symbol with Shift, even while the key is down."""

    def __init__(self, handle: Any) -> None:
        from pyglet.window import xlib as backend

        super().__init__()
        self._handle, self._xlib, self._code = handle, backend.xlib, 0
        # Otherwise each repeat comes as a release and a new press. pyglet asks for this on its first connection
        # only, and PsychoPy opens another for the window.
        backend.XkbSetDetectableAutoRepeat(handle._x_display, True, None)
        for name in ("dispatch_platform_event", "dispatch_platform_event_view"):
            setattr(handle, name, functools.partial(self._dispatch, getattr(handle, name)))

    def _dispatch(self, to_pyglet: Callable[[Any], None], event: Any) -> None:
        if event.type in (self._xlib.KeyPress, self._xlib.KeyRelease):
            self._code = event.xkey.keycode
            self._handle.pressed_keys = set()  # pyglet's own filter goes by symbol, and would drop real presses.
        to_pyglet(event)

    def focus_returned(self) -> None:
        """A key that is still held goes on repeating, so it must be remembered."""
        bits = ctypes.create_string_buffer(32)
        self._xlib.XQueryKeymap(self._handle._x_display, bits)
        held = int.from_bytes(bits.raw, "little")
        self._down = {code for code in self._down if held >> code & 1}

    def _key(self, symbol: int) -> int:
        return self._code


def keys_down_in(handle: Any) -> KeysDown:
    return X11KeysDown(handle) if sys.platform == "linux" else KeysDown()
