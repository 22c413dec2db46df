"""Telling the sound card of each sound ahead of its screen, and making sure that it was played."""

import math

from analysis.records.run_format.events import Event
from conditions.errors import NumboothError, TaskMistake
from conditions.speech.sounds import Sound
from experiments.booth.equipment.station import Station

MARGIN_S = 0.1  # A sound is cued this much sooner than the card's latency needs, for a late frame or a late buffer.
GIVE_UP_S = 0.4  # If a sound is this late, the output is taken to have stopped.


class SoundCues:
    """Cues the sounds of a sequence. A sound's event has NaN as its onset until the speaker begins to play it."""

    def __init__(self, station: Station) -> None:
        self._station = station
        self._cued: Event | None = None  # The event of the sound whose screen is still to come.
        self._unheard: list[tuple[float, Event]] = []  # The time by which each sound must have begun, and its event.

    @property
    def lead_s(self) -> float:
        """Return how long before its onset a sound must be cued."""
        latency_s = self._station.speaker.latency_s if self._station.speaker else 0
        return latency_s + MARGIN_S

    @property
    def is_cued(self) -> bool:
        """Say whether the next sound has been cued already."""
        return self._cued is not None

    def cue(self, sound: Sound, at_s: float) -> None:
        """Tell the speaker to play a sound at this time."""
        speaker = self._station.speaker
        if not speaker:
            raise TaskMistake("A screen has a sound, so the Task must list it in `sounds`.")
        self._cued = Event(event="sound", onset_s=math.nan, duration_s=sound.ms / 1000, value=sound.name)
        self._unheard.append((at_s + speaker.latency_s + GIVE_UP_S, self._cued))
        speaker.play(sound, at_s, self._cued)

    def event_for(self, sound: Sound, onset_s: float) -> Event:
        """Return the event of the sound whose screen has just begun.

        If no timed screen came before, the sound could not be cued. It is then played now, and so is late.
        """
        if not self._cued:
            self.cue(sound, onset_s)
        event = self._cued
        self._cued = None
        assert event
        return event

    def raise_if_overdue(self) -> None:
        """Forget the sounds that have begun, and raise if another should have begun long ago."""
        self._unheard = [(deadline_s, event) for deadline_s, event in self._unheard if math.isnan(event.onset_s)]
        if self._unheard:
            earliest_deadline_s, _ = self._unheard[0]
            if earliest_deadline_s < self._station.display.now():
                raise NumboothError("The sound output has stopped. Reconnect it, and then resume the run.")

    def is_waiting(self) -> bool:
        """Say whether a sound is still to begin. Raise if it should have begun long ago."""
        self.raise_if_overdue()
        return bool(self._unheard)

    def abandon(self) -> None:
        """Drop whatever has not been played yet."""
        if self._station.speaker:
            self._station.speaker.stop()
        self._cued = None
        self._unheard = []
