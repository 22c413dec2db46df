"""One trigger line that onsets and responses share. Pulses never overlap and always return to zero."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Callable

from analysis.records.run_format.events import Event
from conditions.errors import reason
from experiments.booth.adapters.hardware import Port
from experiments.booth.triggers.group import PortGroup

# A pulse ends at a poll, a millisecond or so late, and a flip can come a little early.
MARGIN_S = 0.003


class TriggerLine:
    def __init__(self, port: Port | None, now: Callable[[], float]) -> None:
        self.port, self._now = port, now
        self._failure: str | None = None
        self._latest: deque[Event] = deque(maxlen=100)  # The events whose codes went out last.
        self._lock = threading.Lock()
        self._waiting: deque[Event] = deque()
        self._clear_at: float | None = None
        self._idle_at = -math.inf
        self.reserved_s = math.inf  # The next scheduled onset, which no other code may crowd.

    @property
    def failure(self) -> str | None:
        """Why the port, or one of several outputs, has stopped working."""
        return self.port.failure if isinstance(self.port, PortGroup) else self._failure

    def mark_lost_codes(self) -> None:
        """Correct the status of codes that an output lost. Its thread finds that out after they were handed over."""
        if isinstance(self.port, PortGroup) and (lost := self.port.codes_lost):
            with self._lock:
                for event in list(self._latest)[-lost:]:
                    if event.trigger_status in ("sent", "deferred"):
                        event.trigger_status = "partial"

    def onset(self, event: Event) -> None:
        """Send at once, ahead of anything waiting, unless the line is still busy."""
        if self.port and event.trigger:
            with self._lock:
                self.reserved_s = math.inf
                self._end_pulse()
                if self._is_idle(self._now()):
                    self._send(event, "sent")
                else:
                    self._waiting.appendleft(event)

    def response(self, event: Event) -> None:
        if self.port and event.trigger:
            with self._lock:
                if not self._waiting and self._has_room():
                    self._send(event, "sent")
                else:
                    self._waiting.append(event)

    def tick(self) -> None:
        if self._clear_at is not None or self._waiting:
            with self._lock:
                self._end_pulse()
                while self._waiting and self._has_room():
                    self._send(self._waiting.popleft(), "deferred")

    @property
    def drained(self) -> bool:
        with self._lock:
            return not self._waiting

    def idle_by(self, time_s: float) -> bool:
        with self._lock:
            return not self._waiting and self._is_idle(time_s)

    def next_change_s(self) -> float:
        if self._clear_at is not None:
            return self._clear_at
        return self._idle_at if self._waiting else math.inf

    def replace(self, open_port: Callable[[], Port]) -> None:
        """Swap a failed port for a newly opened one."""
        if isinstance(self.port, PortGroup):
            self.mark_lost_codes()
            self.port.reconnect()
            return
        self.close()
        port = open_port()
        with self._lock:
            self.port, self._failure, self._idle_at = port, None, self._now() + port.rest_s

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self.port:
                self.port.close()

    def _is_idle(self, time_s: float) -> bool:
        return self._clear_at is None and time_s >= self._idle_at

    def _has_room(self) -> bool:
        assert self.port
        now, busy_s = self._now(), self.port.pulse_s + self.port.rest_s
        return self._is_idle(now) and (not busy_s or now + busy_s + MARGIN_S <= self.reserved_s)

    def _send(self, event: Event, status: str) -> None:
        assert self.port and event.trigger
        port, code, now = self.port, event.trigger, self._now()
        has_output = not isinstance(port, PortGroup) or port.has_working_output
        if not (has_output and self._attempt(lambda: port.send(code, now - event.onset_s))):
            event.trigger_status = "failed"
            return
        event.trigger_s, event.trigger_status = now, status
        self._latest.append(event)
        if port.pulse_s:
            self._clear_at = self._now() + port.pulse_s

    def _end_pulse(self) -> None:
        if self.port and self._clear_at is not None and self._now() >= self._clear_at:
            self._attempt(self.port.clear)
            self._clear_at, self._idle_at = None, self._now() + self.port.rest_s

    def _attempt(self, write: Callable[[], None]) -> bool:
        if self._failure is None:
            try:
                write()
            except OSError as error:
                self._failure = reason(error)
        return self._failure is None
