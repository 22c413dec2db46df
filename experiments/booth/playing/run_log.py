"""A run's events on their way to the disk: their trials, their order, and their times from the run's start."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from analysis.records.run_format.events import Event
from conditions.trial import Stamp, Trial
from experiments.booth.equipment.station import Station
from experiments.booth.saving.recorder import Recorder

_PRESS_EVENTS = ("continue", "uncounted")  # These are left out for a step that does not log presses.


class RunLog:
    """Gathers events, and passes them to the recorder together with the next row."""

    def __init__(self, station: Station, recorder: Recorder, stamp: Stamp, keeps_presses: bool) -> None:
        self._station = station
        self._recorder = recorder
        self._stamp = stamp
        self._keeps_presses = keeps_presses
        self._saved_caveats = list(station.caveats)
        self._events: list[Event] = []
        self.origin_s = station.display.now()  # Saved times count from here.

    def add(self, events: Sequence[Event], trial: int | None) -> None:
        """Give these events a trial's number, or None if they lie between trials, and keep them to be saved."""
        for event in events:
            event.trial = trial
            # Keys from before the run began are no part of it. Nor is an unplayed sound, whose onset is NaN.
            is_in_run = event.onset_s >= self.origin_s
            if is_in_run and (self._keeps_presses or event.event not in _PRESS_EVENTS):
                self._events.append(event)

    def void_after(self, last_saved_trial: int) -> None:
        """Log that trials were given up. The trial in progress will get no row, so its events lose their number."""
        for event in self._events:
            if event.trial and event.trial > last_saved_trial:
                event.trial = None
        self._events.append(Event(event="void", onset_s=self._station.display.now()))

    def save(self, row: Trial | None, carried_cells: Mapping[str, str | None], hold_from_s: float = math.inf) -> None:
        """Write the events so far in order of time, and then the row, if there is one.

        In a stream, the next trial has already begun. Events from `hold_from_s` on then wait for the next row, so that
        the file stays in order.
        """
        self._save_new_caveats()
        self._station.line.mark_lost_codes()
        self._events.sort(key=_time_in_log)
        held = [event for event in self._events if _time_in_log(event) >= hold_from_s]
        due = self._events[: len(self._events) - len(held)]
        event_cells = [self._cells_of(event) for event in due]
        row_cells = {**vars(self._stamp), **vars(row), **carried_cells} if row else None
        self._recorder.write(event_cells, row_cells)
        self._events = held

    def _save_new_caveats(self) -> None:
        """If the display has lost its sync, say so in meta.json and in every row from now on."""
        if self._station.caveats != self._saved_caveats:
            self._saved_caveats = list(self._station.caveats)
            self._stamp = replace(self._stamp, frame_locked=False)
            self._recorder.note_lost_sync(self._saved_caveats)

    def _cells_of(self, event: Event) -> dict[str, object]:
        return vars(event) | {
            "onset_s": event.onset_s - self.origin_s,
            "trigger_s": None if event.trigger_s is None else event.trigger_s - self.origin_s,
            "segment": self._stamp.segment,
            "simulated": self._stamp.simulated,
        }


def _time_in_log(event: Event) -> float:
    """Return when the event's code went out, or for an event with no code its onset."""
    return event.onset_s if event.trigger_s is None else event.trigger_s
