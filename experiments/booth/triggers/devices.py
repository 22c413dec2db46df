"""Trigger devices, chosen as DEVICE:PORT. None has been tried on hardware; see docs/reference/triggers.md."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import serial

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, cause_of, did_you_mean
from experiments.booth.adapters.hardware import Port
from experiments.booth.boxes import cedrus
from experiments.booth.boxes.dialect import WrongDevice
from experiments.booth.boxes.response_box import ResponseBox, TriggersThroughBox
from experiments.booth.boxes.serial_ports import WRITE_TIMEOUT_S, address_and_baud, ports_present
from experiments.booth.triggers.group import PortGroup

REPLY_TIMEOUT_S = 1.0
ARDUINO_BOOTLOADER_BAUD = 1200
LSL_DRAIN_S = 0.2


def _as_one_byte(code: int) -> bytes:
    return bytes([code])


def _greet_cedrus(connection: serial.Serial, pulse_ms: int) -> None:
    cedrus.enter_xid_mode(connection)
    cedrus.set_up_triggers(connection, pulse_ms)


@dataclass(frozen=True)
class Device:
    """How one kind of serial trigger device is spoken to."""

    baud: int = 115_200
    encode: Callable[[int], bytes] = _as_one_byte  # Gives the bytes that set the lines to a code.
    on_open: bytes = b""
    on_close: bytes = b""
    boot_s: float = 0  # How long it needs after the port has opened.
    clears_itself: bool = False  # Whether it ends each pulse without being told.
    fixed_pulse_ms: int | None = None
    greet: Callable[[serial.Serial, int], None] | None = None  # Checks it and sets it up, given the pulse in ms.


SERIAL_DEVICES = {
    "serial": Device(),
    "arduino": Device(boot_s=2.0),
    "triggerbox": Device(on_close=b"\xff"),
    "triggerbox-plus": Device(baud=2_000_000),
    "biosemi": Device(clears_itself=True, fixed_pulse_ms=8),
    "mmbt-pulse": Device(baud=9600, clears_itself=True, fixed_pulse_ms=8),
    "mmbt-simple": Device(baud=9600),
    "cedrus": Device(encode=cedrus.trigger_bytes, clears_itself=True, greet=_greet_cedrus),
    "bbtk": Device(encode=lambda code: b"%02X" % code, on_open=b"RR"),
    "labhackers": Device(baud=128_000, encode=lambda code: b"WRITE %d\n" % code, on_open=b"SET DATA_MODE WRITE\n"),
}
DEVICES = (*SERIAL_DEVICES, "parallel", "lsl")


@dataclass(frozen=True)
class _Connection:
    """What a trigger such as `serial:COM3@9600` says."""

    device_name: str
    address: str
    baud: int | None  # None for the device's usual rate.


class SerialPort:
    """A `Port` for any of the SERIAL_DEVICES."""

    def __init__(self, device: Device, address: str, baud: int | None, pulse_ms: int) -> None:
        self._device = device
        self.pulse_s = (device.fixed_pulse_ms or pulse_ms) / 1000
        self.rest_s = pulse_ms / 1000
        self._serial = serial.Serial(
            address,
            baud or device.baud,
            timeout=REPLY_TIMEOUT_S,
            write_timeout=WRITE_TIMEOUT_S,
            exclusive=True,
        )
        try:
            time.sleep(device.boot_s)
            if device.greet:
                device.greet(self._serial, pulse_ms)
            self._serial.write(device.on_open)
            self.clear()  # A killed run may have left the lines high.
        except OSError:
            self._serial.close()
            raise

    def send(self, code: int, age_s: float) -> None:
        self._serial.write(self._device.encode(code))

    def clear(self) -> None:
        if not self._device.clears_itself:
            self._serial.write(self._device.encode(0))

    def close(self) -> None:
        with contextlib.closing(self._serial):
            self.clear()
            self._serial.write(self._device.on_close)
            time.sleep(self.rest_s)  # Closing can discard what has yet to leave, and flush() has no timeout.


def _import_pylsl() -> Any:
    try:
        import pylsl
    except (ImportError, RuntimeError) as error:
        raise OSError(f"pylsl cannot be loaded ({error}); install Numbooth's lsl extra") from None
    return pylsl


class LslPort:
    """A `Port` that is a Lab Streaming Layer marker stream."""

    # Markers carry their own time stamps, so they never wait for one another.
    pulse_s = 0.0
    rest_s = 0.0

    def __init__(self, name: str, booth_name: str) -> None:
        pylsl = _import_pylsl()
        self._clock = pylsl.local_clock
        info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", f"numbooth-{booth_name}-{name}")
        self._outlet = pylsl.StreamOutlet(info)

    def send(self, code: int, age_s: float) -> None:
        self._outlet.push_sample([str(code)], self._clock() - age_s)

    @property
    def has_listener(self) -> bool:
        """Say whether any program is receiving the stream."""
        return bool(self._outlet.have_consumers())

    def clear(self) -> None:
        """There are no lines to clear."""

    def close(self) -> None:
        time.sleep(LSL_DRAIN_S)  # liblsl drops what it has not sent when the outlet goes.
        self._outlet = None


def open_port(booth: BoothFile, box: ResponseBox | None = None) -> Port:
    """Open the booth's trigger output. Several are opened as one group. `box` is the open response box, if any."""
    if len(booth.triggers) == 1:
        return _open_output(booth.triggers[0], booth, box)
    return PortGroup({trigger: functools.partial(_open_output, trigger, booth, box) for trigger in booth.triggers})


def try_port(booth: BoothFile) -> None:
    """Refuse any output that would not open. No byte goes to it, since a recording may be running."""
    for trigger in booth.triggers:
        with _connecting_to(trigger, booth) as connection:
            if connection.device_name == "lsl":
                _import_pylsl()
            elif connection.device_name == "parallel":
                from experiments.booth.adapters.parallel_port import driver_for

                driver_for(connection.address)
            else:
                baud = connection.baud or SERIAL_DEVICES[connection.device_name].baud
                serial.Serial(connection.address, baud, exclusive=True).close()


def has_unheard_stream(port: Port | None) -> bool:
    """Say whether some output is an LSL stream that nothing is recording."""
    outputs = port.ports if isinstance(port, PortGroup) else [port]
    return any(isinstance(output, LslPort) and not output.has_listener for output in outputs)


def _open_output(trigger: str, booth: BoothFile, box: ResponseBox | None) -> Port:
    if box and box.is_also(trigger):
        if box.failure:
            box.connect()
        return TriggersThroughBox(box, booth.pulse_ms)
    with _connecting_to(trigger, booth) as connection:
        if connection.device_name == "lsl":
            return LslPort(connection.address or "Numbooth", booth.name)
        if connection.device_name == "parallel":
            from experiments.booth.adapters.parallel_port import ParallelPort

            return ParallelPort(connection.address, booth.pulse_ms)
        device = SERIAL_DEVICES[connection.device_name]
        return SerialPort(device, connection.address, connection.baud, booth.pulse_ms)


def _parse_trigger(trigger: str, booth: BoothFile) -> _Connection:
    """Read DEVICE:PORT, where a serial port may be followed by @ and its own baud rate."""
    device_name, _, address = trigger.partition(":")
    if device_name not in DEVICES:
        hint = did_you_mean(device_name, DEVICES)
        raise NumboothError(f"A trigger is DEVICE:PORT, and there is no device '{device_name}'. {hint}")
    baud = booth.baud
    if device_name in SERIAL_DEVICES:
        address, own_baud = address_and_baud(address)
        baud = own_baud or baud
    if baud == ARDUINO_BOOTLOADER_BAUD:
        raise NumboothError(
            f"{trigger} cannot be opened at {baud} baud, which puts many Arduinos into their bootloader."
        )
    serial_outputs = [output for output in booth.triggers if output.partition(":")[0] in SERIAL_DEVICES]
    if booth.baud and len(serial_outputs) > 1:
        raise NumboothError("With several serial outputs, remove baud, and write a rate as in serial:COM3@9600.")
    return _Connection(device_name, address, baud)


@contextlib.contextmanager
def _connecting_to(trigger: str, booth: BoothFile) -> Iterator[_Connection]:
    """Yield what a trigger says, and turn any failure to open it inside the block into a message for the operator."""
    connection = _parse_trigger(trigger, booth)
    try:
        if not connection.address and connection.device_name != "lsl":
            raise OSError(f"no port is named after '{connection.device_name}:'")
        yield connection
    except WrongDevice as error:
        raise NumboothError(f"The trigger device {trigger} cannot be used: {error}.") from None
    except (OSError, ValueError) as error:
        message = f"The trigger port {trigger} is missing or busy: {cause_of(error)}."
        if connection.device_name in SERIAL_DEVICES:
            message += f" {ports_present()}"
        raise NumboothError(message) from None
