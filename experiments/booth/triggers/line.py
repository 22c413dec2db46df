"""One trigger line that onsets and responses share. Pulses never overlap and always return to zero."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Callable

from analysis.records.run_format.events import Event
from conditions.errors import cause_of
from experiments.booth.adapters.hardware import Port
from experiments.booth.triggers.group import PortGroup

# A pulse ends at a poll, a millisecond or so late, and a flip can come a little early.
MARGIN_S = 0.003


class TriggerLine:
    """Sends events' codes to a port, and notes in each event when and whether its code went out.

    A code stays on the lines for the port's `pulse_s`, and they then rest at zero for its `rest_s`. After that the line
    is idle. A code that comes sooner waits. The frame loop's thread and the listener's thread both send codes.

    Attributes:
        port: Where the codes go. With None, nothing is sent.
        reserved_s: The next scheduled onset, which the frame loop sets. A response's code waits if the line would still
            be busy with it then.
    """

    def __init__(self, port: Port | None, now: Callable[[], float]) -> None:
        self.port = port
        self.reserved_s = math.inf
        self._now = now
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._recently_sent: deque[Event] = deque(maxlen=100)
        self._waiting: deque[Event] = deque()
        self._pulse_end_s: float | None = None  # None while the lines are at zero.
        self._rest_end_s = -math.inf

    @property
    def failure(self) -> str | None:
        """Return why the port, or one of several outputs, has stopped working. While all work, return None."""
        return self.port.failure if isinstance(self.port, PortGroup) else self._failure

    def onset(self, event: Event) -> None:
        """Send a screen's code at once. If the line is busy, the code goes out next, ahead of any that are waiting."""
        if self.port and event.trigger:
            with self._lock:
                self.reserved_s = math.inf
                self._end_pulse_if_due()
                if self._is_idle(self._now()):
                    self._send(event, "sent")
                else:
                    self._waiting.appendleft(event)

    def response(self, event: Event) -> None:
        """Send a press's code at once if there is room for it, and otherwise after those that are waiting."""
        if self.port and event.trigger:
            with self._lock:
                if not self._waiting and self._has_room():
                    self._send(event, "sent")
                else:
                    self._waiting.append(event)

    def tick(self) -> None:
        """End a pulse whose time is up, and send any waiting code that now has room. Call this often."""
        if self._pulse_end_s is not None or self._waiting:
            with self._lock:
                self._end_pulse_if_due()
                while self._waiting and self._has_room():
                    self._send(self._waiting.popleft(), "deferred")

    @property
    def has_sent_all(self) -> bool:
        """Say whether no code is waiting."""
        with self._lock:
            return not self._waiting

    def idle_by(self, time_s: float) -> bool:
        """Say whether a code could go out at this time without waiting."""
        with self._lock:
            return not self._waiting and self._is_idle(time_s)

    def next_change_s(self) -> float:
        """Return the earliest time at which `tick` may have something to do. A simulation skips ahead to it."""
        if self._pulse_end_s is not None:
            return self._pulse_end_s
        return self._rest_end_s if self._waiting else math.inf

    def mark_lost_codes(self) -> None:
        """Correct the status of codes that an output lost. Its thread finds that out after they were handed over."""
        if not isinstance(self.port, PortGroup):
            return
        lost_count = self.port.codes_lost
        if lost_count:
            with self._lock:
                for event in list(self._recently_sent)[-lost_count:]:
                    if event.trigger_status in ("sent", "deferred"):
                        event.trigger_status = "partial"

    def replace(self, open_port: Callable[[], Port]) -> None:
        """Swap a failed port for a newly opened one."""
        if isinstance(self.port, PortGroup):
            self.mark_lost_codes()
            self.port.reconnect()
            return
        self.close()
        port = open_port()
        with self._lock:
            rest_end_s = self._now() + port.rest_s
            self.port = port
            self._failure = None
            self._rest_end_s = rest_end_s

    def close(self) -> None:
        """Close the port, even if it has been lost."""
        with self._lock, contextlib.suppress(OSError):
            if self.port:
                self.port.close()

    def _is_idle(self, time_s: float) -> bool:
        return self._pulse_end_s is None and time_s >= self._rest_end_s

    def _has_room(self) -> bool:
        """Say whether the line is idle, and after one more code would be idle again before the reserved onset."""
        assert self.port
        now_s = self._now()
        busy_s = self.port.pulse_s + self.port.rest_s  # 0 for markers, which never get in each other's way.
        return self._is_idle(now_s) and (not busy_s or now_s + busy_s + MARGIN_S <= self.reserved_s)

    def _send(self, event: Event, status: str) -> None:
        assert self.port and event.trigger
        port = self.port
        code = event.trigger
        now_s = self._now()
        has_output = not isinstance(port, PortGroup) or port.has_working_output
        was_sent = has_output and self._try_write(lambda: port.send(code, now_s - event.onset_s))
        if not was_sent:
            event.trigger_status = "failed"
            return
        event.trigger_s = now_s
        event.trigger_status = status
        self._recently_sent.append(event)
        if port.pulse_s:
            self._pulse_end_s = self._now() + port.pulse_s

    def _end_pulse_if_due(self) -> None:
        if self.port and self._pulse_end_s is not None and self._now() >= self._pulse_end_s:
            self._try_write(self.port.clear)
            self._rest_end_s = self._now() + self.port.rest_s
            self._pulse_end_s = None

    def _try_write(self, write: Callable[[], None]) -> bool:
        """Write to the port unless it has failed, and say whether that worked."""
        if self._failure is None:
            try:
                write()
            except OSError as error:
                self._failure = cause_of(error)
        return self._failure is None
