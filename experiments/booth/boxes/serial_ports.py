"""What the serial ports of response boxes and of trigger devices have in common."""

import re

from serial.tools import list_ports

WRITE_TIMEOUT_S = 0.1


def address_and_baud(port: str) -> tuple[str, int | None]:
    """Split a port such as COM3@9600 into its address and its baud rate. Without an @, the rate is None."""
    match = re.fullmatch(r"(.*)@(\d+)", port)
    if match:
        return match[1], int(match[2])
    return port, None


def ports_present() -> str:
    """Return a sentence that names this computer's serial ports."""
    names = sorted(port.device for port in list_ports.comports())
    return f"Serial ports present: {', '.join(names) or 'none'}."
