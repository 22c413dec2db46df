"""The parallel port, through PsychoPy's drivers."""

import re
from typing import Any

from psychopy import parallel

ADDRESS_FORM = (
    "on Windows, write the port's address as in parallel:0x0378. Device Manager shows it, as the start of the first "
    "I/O range under the port's Resources. On Linux, write parallel:/dev/parport0"
)


def _parse_address(text: str) -> int | str:
    """Return the number that Windows takes, or the device's path that Linux takes.

    Only what is plainly hexadecimal is taken as a number, since a wrong one would be written to without any error.
    """
    if text.startswith("/"):
        return text
    # 378 could be meant as decimal or as hexadecimal, and a card's LPT1 can lie at any address.
    if not re.fullmatch(r"0x[0-9a-f]{3,4}|(?=.*[a-f])[0-9a-f]{4}", text, re.IGNORECASE):
        raise OSError(ADDRESS_FORM)
    return int(text, 16)


def driver_for(address: str) -> Any:
    """Open PsychoPy's driver for a port, or raise OSError where its writes would go nowhere."""
    number_or_path = _parse_address(address)
    if parallel.ParallelPort is None:
        raise OSError("no parallel port driver is installed; on Windows, install InpOut")
    try:
        driver = parallel.ParallelPort(number_or_path)  # Not `setPortAddress`, which hides a failure.
    except Exception as error:  # The drivers share no exception type.
        raise OSError(str(error)) from None
    # InpOut's library loads without its kernel driver, and then drops every write.
    library = getattr(driver, "port", None)
    is_running = getattr(library, "IsInpOutDriverOpen", None)
    if is_running and not is_running():
        raise OSError("the InpOut driver is not running. Run its InstallDriver.exe once, as an administrator")
    return driver


class ParallelPort:
    """A `Port` that sets the eight data lines of a parallel port."""

    def __init__(self, address: str, pulse_ms: int) -> None:
        self.pulse_s = pulse_ms / 1000
        self.rest_s = pulse_ms / 1000
        self._port = driver_for(address)
        try:
            self.clear()
        except Exception as error:
            raise OSError(str(error)) from None

    def send(self, code: int, age_s: float) -> None:
        self._port.setData(code)

    def clear(self) -> None:
        self._port.setData(0)

    def close(self) -> None:
        self.clear()
