"""The PST Serial Response Box and Current Designs' fORP. Each of their bytes has one bit for each button."""

import math
import time

import serial

from experiments.booth.boxes.box_clock import BoxClock
from experiments.booth.boxes.dialect import LONGEST_LAG_S, Dialect, WrongDevice, button_press
from experiments.booth.responses.protocol import Press

STREAM_BAUD = 19_200
CHANGES_BAUD = 57_600
START_STREAM = b"\xa0"
STOP_STREAM = b"\x40"
STREAM_RATES_HZ = (800, 1600)  # A jumper in the PST box chooses between them.
LISTEN_S = 0.4  # How long the bytes are counted to find the rate.
SRBOX_BUTTONS = 5  # The higher bits are its voice key and its refresh detector.
FORP_BUTTONS = 4  # The next bit is the scanner's pulse.
FORP_UNUSED_BITS = 0xE0

BYTES_FOR_A_PRESS = 2  # So that one bad byte is no press.
BYTES_FOR_A_RELEASE = 8  # So that a contact that bounces is one press.
# A byte waits for the adapter's turn, and then for our next look. The luckiest of each half second waits this long.
BEST_LATENESS_S = 0.00025
SILENT_S = 1.0
MOST_LATE_ARRIVALS = 3  # If the bytes keep seeming older than any adapter makes them, some were lost.


def greet_srbox(connection: serial.Serial, baud: int | None) -> Dialect:
    """Start a PST box's stream."""
    rate_hz = _start_stream(connection, baud)
    if not rate_hz:
        raise WrongDevice("it sends nothing. Switch it on, and see that it is set to 19200 baud")
    return Stream(rate_hz, SRBOX_BUTTONS)


def greet_forp(connection: serial.Serial, baud: int | None) -> Dialect:
    """Find out whether a fORP is set to program 1, which streams. If it is not, take it to be set to program 2."""
    rate_hz = _start_stream(connection, baud)
    if rate_hz:
        return Stream(rate_hz, FORP_BUTTONS)
    connection.baudrate = baud or CHANGES_BAUD
    return Changes()


def _start_stream(connection: serial.Serial, baud: int | None) -> int | None:
    """Ask for a stream, and return its bytes a second. Return None if no stream comes."""
    connection.baudrate = baud or STREAM_BAUD
    connection.write(START_STREAM)
    connection.read(1)
    connection.reset_input_buffer()
    start_s = time.perf_counter()
    time.sleep(LISTEN_S)
    measured_hz = connection.in_waiting / (time.perf_counter() - start_s)
    if measured_hz < min(STREAM_RATES_HZ) / 2:
        return None
    return min(STREAM_RATES_HZ, key=lambda rate_hz: abs(rate_hz - measured_hz))


def _is_down(button: int, state: int) -> bool:
    return bool(state & 1 << button - 1)


class Stream:
    """A `Dialect` for a box that sends its buttons' state at a steady rate. The count of its bytes is its clock."""

    timing = "the count of the box's bytes"
    farewell = STOP_STREAM

    def __init__(self, rate_hz: int, button_count: int) -> None:
        self._rate_hz = rate_hz
        self._clock = BoxClock(our_times_are_late=True)
        self._byte_count = 0
        self._heard_at_s: float | None = None
        self._looked_at_s = -math.inf
        self._late_arrivals = 0
        self._down: set[int] = set()
        # For each button, how many of the latest bytes in a row disagree with `_down`.
        self._disagreeing = dict.fromkeys(range(1, button_count + 1), 0)

    def next_message(self, now_s: float) -> bytes:
        return b""

    def presses_in(self, data: bytes, now_s: float) -> list[Press]:
        presses = []
        if data:
            self._read_clock(self._byte_count + len(data), now_s)
            for state in data:
                self._byte_count += 1
                presses += [self._press_of(button) for button in self._buttons_that_went_down(state)]
        if data or self._heard_at_s is None:
            self._heard_at_s = now_s
        elif now_s > self._heard_at_s + SILENT_S:
            raise OSError("it has stopped sending")
        self._looked_at_s = now_s
        return presses

    def _read_clock(self, byte_count: int, now_s: float) -> None:
        box_s = byte_count / self._rate_hz
        is_late = self._clock.is_set and now_s > self._clock.our_time(box_s) + LONGEST_LAG_S
        self._late_arrivals = self._late_arrivals + 1 if is_late else 0
        if self._late_arrivals >= MOST_LATE_ARRIVALS:
            self._clock = BoxClock(our_times_are_late=True)
        self._clock.add_reading(box_s, now_s - BEST_LATENESS_S)

    def _buttons_that_went_down(self, state: int) -> list[int]:
        went_down = []
        for button in self._disagreeing:
            was_down = button in self._down
            if _is_down(button, state) == was_down:
                self._disagreeing[button] = 0
                continue
            self._disagreeing[button] += 1
            if self._disagreeing[button] == (BYTES_FOR_A_RELEASE if was_down else BYTES_FOR_A_PRESS):
                self._disagreeing[button] = 0
                self._down ^= {button}
                if not was_down:
                    went_down.append(button)
        return went_down

    def _press_of(self, button: int) -> Press:
        """Time a press that the latest byte has confirmed. It came just before the first byte that shows it."""
        first_byte = self._byte_count - BYTES_FOR_A_PRESS + 1
        time_s = self._clock.our_time((first_byte - 0.5) / self._rate_hz)
        if self._late_arrivals and time_s < self._looked_at_s - LONGEST_LAG_S:
            return button_press(button, self._looked_at_s, is_timed_by_box=False)  # The count cannot be trusted.
        return button_press(button, time_s, is_timed_by_box=True)


class Changes:
    """A `Dialect` for a fORP's program 2, which sends one byte for each change. It has no clock to go by."""

    timing = "the arrival of each byte, which a USB adapter can delay by 16 ms"
    farewell = b""

    def __init__(self) -> None:
        self._state = 0

    def next_message(self, now_s: float) -> bytes:
        return b""

    def presses_in(self, data: bytes, now_s: float) -> list[Press]:
        presses = []
        for state in data:
            if state & FORP_UNUSED_BITS:
                continue
            # A byte that changes nothing shows that the one before it was bad, or that a release was lost.
            before = 0 if state == self._state else self._state
            for button in range(1, FORP_BUTTONS + 1):
                if _is_down(button, state) and not _is_down(button, before):
                    presses.append(button_press(button, now_s, is_timed_by_box=False))
            self._state = state
        return presses
