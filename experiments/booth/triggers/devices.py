"""Trigger devices, chosen as DEVICE:PORT. None has been tried on hardware; docs/eeg.md gives the sources."""

import contextlib
import functools
import re
import struct
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import serial
from serial.tools import list_ports

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, nearest, reason
from experiments.booth.adapters.hardware import Port
from experiments.booth.triggers.group import PortGroup

WRITE_TIMEOUT_S = 0.1
REPLY_TIMEOUT_S = 1.0
CEDRUS_SWITCH_S = 0.1


class _WrongDevice(OSError):
    """The port opened, and what is on it will not do."""


def _raw(code: int) -> bytes:
    return bytes([code])


def _greet_cedrus(connection: serial.Serial, pulse_ms: int) -> None:
    def ask(question: bytes, length: int) -> bytes:
        connection.reset_input_buffer()
        connection.write(question)
        return bytes(connection.read(length))

    mode = ask(b"_c1", 5)
    if not mode.startswith(b"_xid"):
        raise _WrongDevice(f"it answered {mode!r}, and a Cedrus device in XID mode answers _xid0")
    if mode != b"_xid0":
        connection.write(b"c10")
        time.sleep(CEDRUS_SWITCH_S)
        if (mode := ask(b"_c1", 5)) and mode != b"_xid0":
            raise _WrongDevice(
                f"it still answers {mode!r} after being switched to XID mode. Set that mode on the device"
            )
    # Of the first generation, only the StimTracker understands `mh`. The others would take it in silence.
    if ask(b"_d4", 1) == b"1" and ask(b"_d2", 1) != b"S":
        raise _WrongDevice("it is an XID 1 device, which ignores our codes. Use an XID 2 device or a StimTracker")
    connection.write(b"mp" + struct.pack("<I", pulse_ms))


@dataclass(frozen=True)
class Device:
    baud: int = 115_200
    encode: Callable[[int], bytes] = _raw
    on_open: bytes = b""
    on_close: bytes = b""
    boot_s: float = 0
    clears_itself: bool = False
    fixed_pulse_ms: int | None = None
    greet: Callable[[serial.Serial, int], None] | None = None


SERIAL_DEVICES = {
    "serial": Device(),
    "arduino": Device(boot_s=2.0),
    "triggerbox": Device(on_close=b"\xff"),
    "triggerbox-plus": Device(baud=2_000_000),
    "biosemi": Device(clears_itself=True, fixed_pulse_ms=8),
    "mmbt-pulse": Device(baud=9600, clears_itself=True, fixed_pulse_ms=8),
    "mmbt-simple": Device(baud=9600),
    "cedrus": Device(encode=lambda code: b"mh" + struct.pack("<H", code), clears_itself=True, greet=_greet_cedrus),
    "bbtk": Device(encode=lambda code: b"%02X" % code, on_open=b"RR"),
    "labhackers": Device(baud=128_000, encode=lambda code: b"WRITE %d\n" % code, on_open=b"SET DATA_MODE WRITE\n"),
}
DEVICES = (*SERIAL_DEVICES, "parallel", "lsl")


class SerialPort:
    def __init__(self, device: Device, address: str, baud: int | None, pulse_ms: int) -> None:
        self._device = device
        self.pulse_s, self.rest_s = (device.fixed_pulse_ms or pulse_ms) / 1000, pulse_ms / 1000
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


def _pylsl() -> Any:
    try:
        import pylsl
    except (ImportError, RuntimeError) as error:
        raise OSError(f"pylsl cannot be loaded ({error}); install Numbooth's lsl extra") from None
    return pylsl


class LslPort:
    """Markers carry their own time stamps, so they never wait for one another."""

    pulse_s = rest_s = 0.0

    def __init__(self, name: str, booth_name: str) -> None:
        pylsl = _pylsl()
        self._clock = pylsl.local_clock
        info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", f"numbooth-{booth_name}-{name}")
        self._outlet = pylsl.StreamOutlet(info)

    def send(self, code: int, age_s: float) -> None:
        self._outlet.push_sample([str(code)], self._clock() - age_s)

    @property
    def has_listener(self) -> bool:
        return bool(self._outlet.have_consumers())

    def clear(self) -> None:
        """There are no lines to clear."""

    def close(self) -> None:
        time.sleep(0.2)  # liblsl drops what it has not sent when the outlet goes.
        self._outlet = None


def ports_present() -> list[str]:
    return sorted(port.device for port in list_ports.comports())


@contextlib.contextmanager
def _reaching(trigger: str, booth: BoothFile) -> Iterator[tuple[str, str, int | None]]:
    """Gives the device, its address and any baud rate, and words any failure."""
    name, _, address = trigger.partition(":")
    if name not in DEVICES:
        raise NumboothError(f"A trigger is DEVICE:PORT, and there is no device '{name}'. {nearest(name, DEVICES)}")
    baud = booth.baud
    if name in SERIAL_DEVICES and (own := re.fullmatch(r"(.*)@(\d+)", address)):
        address, baud = own[1], int(own[2])
    if baud == 1200:
        raise NumboothError(f"{trigger} cannot be opened at 1200 baud, which puts many Arduinos into their bootloader.")
    if booth.baud and sum(one.partition(":")[0] in SERIAL_DEVICES for one in booth.triggers) > 1:
        raise NumboothError("With several serial outputs, remove baud, and write a rate as in serial:COM3@9600.")
    try:
        if not address and name != "lsl":
            raise OSError(f"no port is named after '{name}:'")
        yield name, address, baud
    except _WrongDevice as error:
        raise NumboothError(f"The trigger device {trigger} cannot be used: {error}.") from None
    except (OSError, ValueError) as error:
        present = f" Serial ports present: {', '.join(ports_present()) or 'none'}." if name in SERIAL_DEVICES else ""
        raise NumboothError(f"The trigger port {trigger} is missing or busy: {reason(error)}.{present}") from None


def open_port(booth: BoothFile) -> Port:
    """Open the booth's trigger output. Several are opened as one group."""
    if len(booth.triggers) == 1:
        return _open_one(booth.triggers[0], booth)
    return PortGroup({trigger: functools.partial(_open_one, trigger, booth) for trigger in booth.triggers})


def _open_one(trigger: str, booth: BoothFile) -> Port:
    with _reaching(trigger, booth) as (name, address, baud):
        if name == "lsl":
            return LslPort(address or "Numbooth", booth.name)
        if name == "parallel":
            from experiments.booth.adapters.parallel_port import ParallelPort

            return ParallelPort(address, booth.pulse_ms)
        return SerialPort(SERIAL_DEVICES[name], address, baud, booth.pulse_ms)


def has_unheard_stream(port: Port | None) -> bool:
    """Whether some output is an LSL stream that nothing is recording."""
    ports = port.ports if isinstance(port, PortGroup) else [port]
    return any(isinstance(one, LslPort) and not one.has_listener for one in ports)


def try_port(booth: BoothFile) -> None:
    """Refuse any output that would not open. No byte goes to it, since a recording may be running."""
    for trigger in booth.triggers:
        with _reaching(trigger, booth) as (name, address, baud):
            if name == "lsl":
                _pylsl()
            elif name == "parallel":
                from experiments.booth.adapters.parallel_port import driver_for

                driver_for(address)
            else:
                serial.Serial(address, baud or SERIAL_DEVICES[name].baud, exclusive=True).close()
