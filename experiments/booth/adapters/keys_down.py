"""Which of a window's keys are down, so that a held key counts once and its next press counts again."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any


class KeysDown:
    """The keys that are down, told apart by pyglet's symbols for them."""

    def __init__(self) -> None:
        self._down: set[int] = set()

    def went_down(self, symbol: int) -> bool:
        """Note that a key is down. Return True for a new press, and False for the repeat of a held key."""
        key = self._key(symbol)
        is_new = key not in self._down
        self._down.add(key)
        return is_new

    def came_up(self, symbol: int) -> None:
        """Note that a key was let go."""
        self._down.discard(self._key(symbol))

    def focus_returned(self) -> None:
        """Forget every key, since any release while the focus was away went to another window."""
        self._down.clear()

    def _key(self, symbol: int) -> int:
        return symbol


class X11KeysDown(KeysDown):
    """Tells keys apart by key code, because X11 changes a key's symbol with Shift, even while the key is down."""

    def __init__(self, handle: Any) -> None:
        from pyglet.window import xlib as backend

        super().__init__()
        self._handle = handle
        self._xlib = backend.xlib
        self._latest_key_code = 0
        # Without this, each repeat comes as a release and a new press. pyglet asks for it on its first connection
        # only, and PsychoPy opens another for the window.
        backend.XkbSetDetectableAutoRepeat(handle._x_display, True, None)
        for name in ("dispatch_platform_event", "dispatch_platform_event_view"):
            to_pyglet = getattr(handle, name)
            setattr(handle, name, functools.partial(self._dispatch, to_pyglet))

    def _dispatch(self, to_pyglet: Callable[[Any], None], event: Any) -> None:
        """Note the key code of an X11 event, which pyglet does not pass on, and then let pyglet deal with it."""
        if event.type in (self._xlib.KeyPress, self._xlib.KeyRelease):
            self._latest_key_code = event.xkey.keycode
            self._handle.pressed_keys = set()  # pyglet's own filter goes by symbol, and would drop real presses.
        to_pyglet(event)

    def focus_returned(self) -> None:
        """Forget the keys that were let go meanwhile. A key that is still held goes on repeating, so it stays."""
        keymap = ctypes.create_string_buffer(32)  # One bit for each of the 256 key codes.
        self._xlib.XQueryKeymap(self._handle._x_display, keymap)
        held_bits = int.from_bytes(keymap.raw, "little")
        self._down = {code for code in self._down if (held_bits >> code) & 1}

    def _key(self, symbol: int) -> int:
        return self._latest_key_code


def keys_down_in(handle: Any) -> KeysDown:
    """Return the right kind of `KeysDown` for a pyglet window on this platform."""
    return X11KeysDown(handle) if sys.platform == "linux" else KeysDown()
