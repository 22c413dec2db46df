"""What every kind of response box must do: turn its bytes into presses."""

from typing import Protocol

from conditions.config.booth_file import button_name
from experiments.booth.responses.protocol import Press

BOX_DEVICE = "box"  # A trial's `response_device`.
# A USB adapter holds bytes back for up to 16 ms. This leaves room for a busy moment too.
LONGEST_LAG_S = 0.04


class WrongDevice(OSError):
    """The port opened, but the device on it cannot be used."""


class Dialect(Protocol):
    """Speaks one kind of box's protocol. Times are seconds on our clock."""

    timing: str  # Where a press's time comes from, in words that follow "timed by".
    farewell: bytes  # What the box is sent before its port is closed.

    def presses_in(self, data: bytes, now_s: float) -> list[Press]:
        """Return the presses in the bytes that have just come, which may be none. Raise OSError if the box is lost."""

    def next_message(self, now_s: float) -> bytes:
        """Return what is to be sent to the box at once, if anything."""


def button_press(button: int, time_s: float, is_timed_by_box: bool) -> Press:
    """Make the press of a button, whose number counts from 1. It also answers to that number's key."""
    return Press(time_s, (button_name(button), str(button)), BOX_DEVICE, hardware_timed=is_timed_by_box)
