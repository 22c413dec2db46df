"""Cedrus devices, which speak XID.

A press comes as six bytes: `k`, a byte that says which key, and the box's timer in milliseconds. The same port can take
trigger codes.
"""

import math
import struct
import time
from abc import ABC, abstractmethod

import serial

from experiments.booth.boxes.box_clock import BoxClock
from experiments.booth.boxes.dialect import Dialect, WrongDevice, button_press
from experiments.booth.responses.protocol import Press

BAUDS = (115_200, 19_200, 9600, 57_600, 38_400)  # In the order in which they are tried.
SWITCH_S = 0.1  # The time that a device is given to change its mode.

KEY = b"k"
KEY_LENGTH = 6
READ_TIMER = b"_e5"  # The reply begins with the same three bytes.
TIMER_REPLY_LENGTH = 7
RESET_TIMER = b"e5"
TICK_S = 0.001  # The timer shows the last whole millisecond.
# The parts of a key's second byte. The buttons are on port 0, and light sensors and voice keys on other ports.
PORT_BITS = 0x0F
PRESSED_BIT = 0x10
KEY_SHIFT = 5

ASK_EVERY_S = 0.05
REPLY_WITHIN_S = 0.3
MOST_UNANSWERED = 4
RESET_EVERY_S = 2.0  # A clock that is 100 ppm off drifts by 0.2 ms in this time.
# Bytes that give a time outside these limits are not a real message.
NEWEST_S = 0.01  # After now.
OLDEST_S = 1.0  # Before we last looked at the port.


def _ask(connection: serial.Serial, question: bytes, length: int) -> bytes:
    connection.reset_input_buffer()
    connection.write(question)
    return bytes(connection.read(length))


def enter_xid_mode(connection: serial.Serial) -> None:
    """Put a Cedrus device into XID mode, or refuse a device that is not one."""
    mode = _ask(connection, b"_c1", 5)
    if not mode.startswith(b"_xid"):
        raise WrongDevice(f"it answered {mode!r}, and a Cedrus device in XID mode answers _xid0")
    if mode != b"_xid0":
        connection.write(b"c10")
        time.sleep(SWITCH_S)
        mode = _ask(connection, b"_c1", 5)
        if mode and mode != b"_xid0":
            raise WrongDevice(
                f"it still answers {mode!r} after being switched to XID mode. Set that mode on the device"
            )


def set_up_triggers(connection: serial.Serial, pulse_ms: int) -> None:
    """Set the length of a device's pulses, or refuse a device that would ignore our codes."""
    # Of the first generation, only the StimTracker understands `mh`. The others would take it in silence.
    is_first_generation = _ask(connection, b"_d4", 1) == b"1"
    if is_first_generation and _ask(connection, b"_d2", 1) != b"S":
        raise WrongDevice("it is an XID 1 device, which ignores our codes. Use an XID 2 device or a StimTracker")
    connection.write(b"mp" + struct.pack("<I", pulse_ms))


def trigger_bytes(code: int) -> bytes:
    """Return the message that sends a trigger code."""
    return b"mh" + struct.pack("<H", code)


def greet(connection: serial.Serial, baud: int | None) -> Dialect:
    """Find the box's baud rate unless it is given, and find out whether the box can tell us its time."""
    for tried_baud in [baud] if baud else BAUDS:
        connection.baudrate = tried_baud
        if _ask(connection, b"_c1", 5).startswith(b"_xid"):
            break
    enter_xid_mode(connection)
    connection.write(RESET_TIMER)  # It would otherwise start again from 0 some day, in the middle of a run.
    can_tell_its_time = _ask(connection, READ_TIMER, TIMER_REPLY_LENGTH).startswith(READ_TIMER)
    return Xid2() if can_tell_its_time else Xid1()


class _Xid(ABC):
    """Finds the messages among a box's bytes. After a bad byte, it looks for the next message that makes sense."""

    farewell = b""

    def __init__(self) -> None:
        self._unread = b""
        self._looked_at_s = -math.inf

    def presses_in(self, data: bytes, now_s: float) -> list[Press]:
        self._unread += data
        presses: list[Press] = []
        while self._unread:
            used = self._use_first_message(presses, now_s)
            if not used:
                break
            self._unread = self._unread[used:]
        self._looked_at_s = now_s
        return presses

    def _use_first_message(self, presses: list[Press], now_s: float) -> int:
        """Return how many unread bytes are dealt with: a whole message, one bad byte, or none if more must come."""
        unread = self._unread
        if unread.startswith(KEY):
            if len(unread) < KEY_LENGTH:
                return 0
            which, timer_ms = struct.unpack_from("<BI", unread, len(KEY))
            time_s = self._our_time(timer_ms * TICK_S + TICK_S / 2, now_s)
            if time_s is None:
                return 1
            if which & PRESSED_BIT and not which & PORT_BITS:
                button = which >> KEY_SHIFT or 8
                presses.append(button_press(button, min(time_s, now_s), is_timed_by_box=True))
            return KEY_LENGTH
        if READ_TIMER.startswith(unread[: len(READ_TIMER)]):
            if len(unread) < TIMER_REPLY_LENGTH:
                return 0
            (timer_ms,) = struct.unpack_from("<I", unread, len(READ_TIMER))
            return TIMER_REPLY_LENGTH if self._take_timer_reply(timer_ms * TICK_S, now_s) else 1
        return 1

    def _is_recent(self, time_s: float, now_s: float) -> bool:
        return self._looked_at_s - OLDEST_S < time_s < now_s + NEWEST_S

    @abstractmethod
    def _our_time(self, box_s: float, now_s: float) -> float | None:
        """Put a time from the box's timer on our clock. Return None if it cannot be that of a message just come."""

    @abstractmethod
    def _take_timer_reply(self, box_s: float, now_s: float) -> bool:
        """Learn from the box's reply to READ_TIMER, and say whether it made sense."""


class Xid2(_Xid):
    """A `Dialect` for boxes that tell their time when asked. An adapter holds back the reply, not the question."""

    timing = "the box's own clock"

    def __init__(self) -> None:
        super().__init__()
        self._clock = BoxClock(our_times_are_late=False)
        self._asked_at_s = -math.inf
        self._unanswered = 0  # The questions since the last reply.

    def next_message(self, now_s: float) -> bytes:
        wait_s = REPLY_WITHIN_S if self._unanswered else ASK_EVERY_S
        if now_s < self._asked_at_s + wait_s:
            return b""
        if self._unanswered >= MOST_UNANSWERED:
            raise OSError("it has stopped answering")
        self._asked_at_s = now_s
        self._unanswered += 1
        return READ_TIMER

    def _our_time(self, box_s: float, now_s: float) -> float | None:
        if not self._clock.is_set:
            return None
        time_s = self._clock.our_time(box_s)
        return time_s if self._is_recent(time_s, now_s) else None

    def _take_timer_reply(self, box_s: float, now_s: float) -> bool:
        if self._clock.is_set and self._our_time(box_s, now_s) is None:
            return False
        # After a question went unanswered, there is no telling which question a reply belongs to.
        if self._unanswered == 1:
            self._clock.add_reading(box_s + TICK_S, self._asked_at_s)
        self._unanswered = 0
        return True


class Xid1(_Xid):
    """A `Dialect` for older boxes, which cannot tell their time. Their timer is reset before it can drift."""

    timing = "the box's own clock, which is reset every two seconds"

    def __init__(self) -> None:
        super().__init__()
        self._resets_s: list[float] = []  # The latest, and the one before.

    def next_message(self, now_s: float) -> bytes:
        if self._resets_s and now_s < self._resets_s[0] + RESET_EVERY_S:
            return b""
        self._resets_s = [now_s, *self._resets_s[:1]]
        return RESET_TIMER

    def _our_time(self, box_s: float, now_s: float) -> float | None:
        # A press from just before the latest reset may arrive after it. Counted from that reset, it lies in the future.
        for reset_s in self._resets_s:
            if self._is_recent(reset_s + box_s, now_s):
                return reset_s + box_s
        return None

    def _take_timer_reply(self, box_s: float, now_s: float) -> bool:
        return False
