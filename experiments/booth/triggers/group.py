"""Several trigger outputs as one port. Each has a thread of its own, so a slow or lost one delays no other."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Mapping

from conditions.errors import NumboothError, cause_of
from experiments.booth.adapters.hardware import Port

TOO_LATE_S = 0.05  # An output that falls this far behind counts as lost.
# After a delay, a pulse and the rest after it still last this share of their time, so that the recorder sees them.
LEAST_SHARE = 0.8
_CLEAR = 0  # In place of a code, this asks for the lines to be set to zero.


class _Output:
    """One port of a group, with the thread that writes to it."""

    def __init__(self, name: str, port: Port) -> None:
        self.name = name
        self.port = port
        self.failure: str | None = None
        self.codes_lost = 0
        self._free_at_s = 0.0  # No write may come before this time.
        # Each write is a code, how old its event was, and when it was asked for. None ends the thread. A write is a
        # bare tuple because it is made between a flip and its trigger, and a frozen dataclass is slower to make.
        self._writes: queue.SimpleQueue[tuple[int, float, float] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write_until_closed, name=f"triggers to {name}", daemon=True)
        self._thread.start()

    def put(self, code: int, age_s: float) -> None:
        self._writes.put((code, age_s, time.perf_counter()))

    def close(self) -> None:
        self._writes.put(None)
        self._thread.join(timeout=1)
        with contextlib.suppress(OSError):
            self.port.close()

    def _write_until_closed(self) -> None:
        while True:
            write = self._writes.get()
            if write is None:
                return
            code, age_s, asked_at_s = write
            if self.failure is None:
                try:
                    self._write(code, age_s, asked_at_s)
                except OSError as error:
                    self.failure = cause_of(error)
            if self.failure is not None and code != _CLEAR:
                self.codes_lost += 1

    def _write(self, code: int, age_s: float, asked_at_s: float) -> None:
        wait_s = self._free_at_s - time.perf_counter()
        if wait_s > 0:
            time.sleep(wait_s)
        if code == _CLEAR:
            self.port.clear()
        else:
            self.port.send(code, age_s + time.perf_counter() - asked_at_s)
        now_s = time.perf_counter()
        hold_s = self.port.rest_s if code == _CLEAR else self.port.pulse_s
        self._free_at_s = now_s + LEAST_SHARE * hold_s
        delay_s = now_s - asked_at_s
        if code != _CLEAR and delay_s > TOO_LATE_S:
            with contextlib.suppress(OSError):
                self.port.clear()
            raise OSError(f"it took {1000 * delay_s:.0f} ms to send a code")


class PortGroup:
    """A `Port` whose outputs all get the same codes at the same times, at the pace of the longest pulse among them."""

    def __init__(self, openers: Mapping[str, Callable[[], Port]]) -> None:
        """Open each output, by its name. If one is refused, none stays open."""
        self._openers = openers
        self._outputs: list[_Output] = []
        try:
            for name, open_port in openers.items():
                self._outputs.append(_Output(name, open_port()))
        except NumboothError:
            self.close()
            raise
        self.pulse_s = max(port.pulse_s for port in self.ports)
        self.rest_s = max(port.rest_s for port in self.ports)

    @property
    def ports(self) -> list[Port]:
        return [output.port for output in self._outputs]

    @property
    def failure(self) -> str | None:
        """Return which outputs are lost and why, or None while all work."""
        failures = [f"{output.name}: {output.failure}" for output in self._outputs if output.failure]
        return "; ".join(failures) if failures else None

    @property
    def has_working_output(self) -> bool:
        return any(output.failure is None for output in self._outputs)

    @property
    def codes_lost(self) -> int:
        """Return how many of the latest codes have failed to reach some output."""
        return max(output.codes_lost for output in self._outputs)

    def send(self, code: int, age_s: float) -> None:
        for output in self._outputs:
            output.put(code, age_s)

    def clear(self) -> None:
        self.send(_CLEAR, 0)

    def reconnect(self) -> None:
        """Open the lost outputs again, and leave the others alone, since their recordings are running."""
        for index, output in enumerate(self._outputs):
            if output.failure:
                with contextlib.suppress(OSError):
                    output.port.close()
                open_port = self._openers[output.name]
                self._outputs[index] = _Output(output.name, open_port())
                output.close()

    def close(self) -> None:
        for output in self._outputs:
            output.close()
