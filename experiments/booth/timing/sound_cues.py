"""Telling the sound card of each sound ahead of its screen, and making sure that it was played."""

import math

from analysis.records.run_format.events import Event
from conditions.errors import NumboothError, TaskMistake
from conditions.speech.sounds import Sound
from experiments.booth.equipment.station import Station

MARGIN_S = 0.1  # Beyond the card's latency, for a late frame or a late buffer.
GIVE_UP_S = 0.4


class SoundCues:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._cued: Event | None = None  # That of the next screen that has a sound.
        self._unheard: list[tuple[float, Event]] = []  # Each with the time by which it must have begun.

    @property
    def lead_s(self) -> float:
        return (self._station.speaker.latency_s if self._station.speaker else 0) + MARGIN_S

    @property
    def is_cued(self) -> bool:
        return self._cued is not None

    def cue(self, sound: Sound, at_s: float) -> None:
        if not (speaker := self._station.speaker):
            raise TaskMistake("A screen has a sound, so the Task must list it in `sounds`.")
        self._cued = Event(event="sound", onset_s=math.nan, duration_s=sound.ms / 1000, value=sound.name)
        self._unheard.append((at_s + speaker.latency_s + GIVE_UP_S, self._cued))
        speaker.play(sound, at_s, self._cued)

    def event_for(self, sound: Sound, onset_s: float) -> Event:
        """As its screen begins. One that no timed screen came before is played now, and so late."""
        if not self._cued:
            self.cue(sound, onset_s)
        event, self._cued = self._cued, None
        assert event
        return event

    def is_waiting(self) -> bool:
        """Whether a sound is still to begin. Raises if one should have long ago."""
        self._unheard = [(due_s, event) for due_s, event in self._unheard if math.isnan(event.onset_s)]
        if self._unheard and self._unheard[0][0] < self._station.display.now():
            raise NumboothError("The sound output has stopped. Reconnect it, and then resume the run.")
        return bool(self._unheard)

    def abandon(self) -> None:
        if self._station.speaker:
            self._station.speaker.stop()
        self._cued, self._unheard = None, []
