"""A sound card that exists only as numbers. As on a real one, nothing is heard sooner than its latency."""

from collections.abc import Callable, Mapping
from typing import Any

from analysis.records.run_format.events import Event
from conditions.speech.sounds import Sound


class VirtualSpeaker:
    """A `Speaker` that plays nothing, and only gives each sound its onset."""

    def __init__(self, now: Callable[[], float], latency_s: float = 0.06) -> None:
        self._now = now
        self.latency_s = latency_s

    def describe(self) -> Mapping[str, Any]:
        return {"virtual": True}

    def play(self, sound: Sound, at_s: float, event: Event) -> None:
        event.onset_s = max(at_s, self._now() + self.latency_s)

    def stop(self) -> None:
        """Do nothing, since nothing sounds."""

    def close(self) -> None:
        """Do nothing, since nothing is open."""
