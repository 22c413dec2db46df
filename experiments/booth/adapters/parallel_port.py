"""The parallel port, through PsychoPy's drivers."""

from typing import Any

from psychopy import parallel


def driver_for(address: str) -> Any:
    if parallel.ParallelPort is None:
        raise OSError("no parallel port driver is installed; on Windows, install InpOut")
    try:
        # Not `setPortAddress`, which hides a failure. Windows takes a number and Linux a device's path.
        return parallel.ParallelPort(int(address, 16) if address.lower().startswith("0x") else address)
    except Exception as error:  # The drivers share no exception type.
        raise OSError(str(error)) from None


class ParallelPort:
    def __init__(self, address: str, pulse_ms: int) -> None:
        self.pulse_s = self.rest_s = pulse_ms / 1000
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
