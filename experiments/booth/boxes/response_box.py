"""A response box on its serial port, chosen as DEVICE:PORT."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import serial

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, cause_of, did_you_mean
from experiments.booth.boxes import cedrus, state_bytes
from experiments.booth.boxes.dialect import LONGEST_LAG_S, Dialect, WrongDevice
from experiments.booth.boxes.serial_ports import WRITE_TIMEOUT_S, address_and_baud, ports_present
from experiments.booth.responses.protocol import Press, Response

REPLY_TIMEOUT_S = 0.3
# For each kind of box, the function that sets it up. It is given the open port, and the baud rate if one was named.
GREETINGS: dict[str, Callable[[serial.Serial, int | None], Dialect]] = {
    "cedrus": cedrus.greet,
    "srbox": state_bytes.greet_srbox,
    "forp": state_bytes.greet_forp,
}


class ResponseBox:
    """A `Peripheral` for the box that the booth file's `responses` names. Call `connect` before it is polled."""

    lag_s = LONGEST_LAG_S

    def __init__(self, booth: BoothFile) -> None:
        self._name = booth.responses or ""
        self._kind, _, port = self._name.partition(":")
        if self._kind not in GREETINGS:
            hint = did_you_mean(self._kind, GREETINGS)
            raise NumboothError(f"A response box is DEVICE:PORT, and there is no device '{self._kind}'. {hint}")
        self._address, self._baud = address_and_baud(port)
        is_trigger_device = any(self.is_also(trigger) for trigger in booth.triggers)
        self._pulse_ms = booth.pulse_ms if is_trigger_device else None

        self.failure: str | None = "it is not connected"
        self._serial = serial.Serial(timeout=REPLY_TIMEOUT_S, write_timeout=WRITE_TIMEOUT_S, exclusive=True)
        self._dialect: Dialect | None = None
        self._is_first_poll = True
        self._write_lock = threading.Lock()  # The listener's thread writes, and so may the frame loop's for a trigger.

    def is_also(self, trigger: str) -> bool:
        """Say whether a trigger output, given as DEVICE:PORT, is this very box. Only a Cedrus box can be both."""
        kind, _, port = trigger.partition(":")
        address, _ = address_and_baud(port)
        return kind == self._kind == "cedrus" and address.casefold() == self._address.casefold()

    def describe(self) -> Mapping[str, Any]:
        """Return what meta.json says of the box."""
        assert self._dialect
        return {"kind": self._kind, "baud": self._serial.baudrate, "timed_by": self._dialect.timing}

    def try_port(self) -> None:
        """Refuse a port that would not open. No byte goes to it."""
        with self._opened():
            self._serial.close()

    def connect(self) -> None:
        with self._opened():
            dialect = GREETINGS[self._kind](self._serial, self._baud)
            if self._dialect and dialect.timing != self._dialect.timing:
                raise WrongDevice(
                    "it does not answer as it did before. See that it is switched on, and in the same mode"
                )
            self._dialect = dialect
            if self._pulse_ms:
                cedrus.set_up_triggers(self._serial, self._pulse_ms)
        self._is_first_poll = True
        self.failure = None  # This comes last, since it lets the listener's thread at the port.

    def poll(self) -> Sequence[Press]:
        if self.failure:
            return ()
        assert self._dialect
        presses = []
        try:
            while self._is_first_poll and self._serial.in_waiting:
                self._serial.read(self._serial.in_waiting)  # These piled up while the window opened.
            self._is_first_poll = False
            data = self._serial.read(self._serial.in_waiting)
            presses = self._dialect.presses_in(data, time.perf_counter())
            message = self._dialect.next_message(time.perf_counter())
            if message:
                self.write(message)
        except OSError as error:
            self.failure = cause_of(error)
        return presses

    def write(self, message: bytes) -> None:
        """Send the box a message, or raise OSError."""
        with self._write_lock:
            self._serial.write(message)

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        """Do nothing, since a real participant sees the screen."""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if self._dialect and not self.failure:
                self.write(self._dialect.farewell)
                time.sleep(LONGEST_LAG_S)  # Closing can discard what has yet to leave.
        self.failure = "it is not connected"
        with contextlib.suppress(OSError):
            self._serial.close()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[None]:
        """Open the port afresh. If that or the block fails, close it again and say why, for the operator."""
        self.close()
        try:
            if not self._address:
                raise OSError(f"no port is named after '{self._kind}:'")
            self._serial.port = self._address
            self._serial.open()
            yield
        except WrongDevice as error:
            self.close()
            raise NumboothError(f"The response box {self._name} cannot be used: {error}.") from None
        except (OSError, ValueError) as error:
            self.close()
            raise NumboothError(
                f"The response box {self._name} is missing or busy: {cause_of(error)}. {ports_present()}"
            ) from None


class TriggersThroughBox:
    """A `Port` on the Cedrus box that also takes the answers. The box owns the connection, and ends each pulse."""

    def __init__(self, box: ResponseBox, pulse_ms: int) -> None:
        self.pulse_s = pulse_ms / 1000
        self.rest_s = pulse_ms / 1000
        self._box = box

    def send(self, code: int, age_s: float) -> None:
        if self._box.failure:
            raise OSError(self._box.failure)
        self._box.write(cedrus.trigger_bytes(code))

    def clear(self) -> None:
        """Do nothing, since the box ends each pulse."""

    def close(self) -> None:
        """Do nothing, since the box is closed by its owner."""
