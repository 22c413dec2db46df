"""A run's events on their way to the disk: whose they are, their order, and their times from the run's start."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from analysis.records.run_format.events import Event
from conditions.trial import Stamp, Trial
from experiments.booth.equipment.station import Station
from experiments.booth.saving.recorder import Recorder


class RunLog:
    def __init__(self, station: Station, recorder: Recorder, stamp: Stamp, keeps_presses: bool) -> None:
        self._station, self._recorder, self._stamp, self._keeps_presses = station, recorder, stamp, keeps_presses
        self._caveats = list(station.caveats)
        self._events: list[Event] = []
        self.origin_s = station.display.now()
        self.hold_from_s = math.inf  # In a stream, events from here on wait for the next row, to keep their order.

    def add(self, events: Sequence[Event], trial: int | None) -> None:
        for event in events:
            event.trial = trial
        # Keys from before the run began are no part of it, and nor is a sound that was never played.
        own = [event for event in events if event.onset_s >= self.origin_s]
        self._events += [event for event in own if self._keeps_presses or event.event not in ("continue", "uncounted")]

    def void_after(self, last_saved: int) -> None:
        """The trial that was in progress will get no row, so its events are nobody's."""
        for event in self._events:
            if event.trial and event.trial > last_saved:
                event.trial = None
        self._events.append(Event(event="void", onset_s=self._station.display.now()))

    def save(self, row: Trial | None, lab_cells: Mapping[str, str | None]) -> None:
        if self._station.caveats != self._caveats:
            self._caveats, self._stamp = list(self._station.caveats), replace(self._stamp, frame_locked=False)
            self._recorder.unlock_frames(self._caveats)
        self._station.line.mark_lost_codes()
        self._events.sort(key=_when)
        held = [event for event in self._events if _when(event) >= self.hold_from_s]
        events = [self._cells(event) for event in self._events[: len(self._events) - len(held)]]
        self._recorder.write(events, {**vars(self._stamp), **vars(row), **lab_cells} if row else None)
        self._events = held

    def _cells(self, event: Event) -> dict[str, object]:
        return vars(event) | {
            "onset_s": event.onset_s - self.origin_s,
            "trigger_s": None if event.trigger_s is None else event.trigger_s - self.origin_s,
            "segment": self._stamp.segment,
            "simulated": self._stamp.simulated,
        }


def _when(event: Event) -> float:
    return event.onset_s if event.trigger_s is None else event.trigger_s
