"""What the frame loop reports of the screens that it showed."""

import math
from dataclasses import dataclass, field

from analysis.records.run_format.events import Event


@dataclass
class Shown:
    """One screen's time on the display. The frame loop fills it in while the screen is up."""

    event: Event
    dropped: int = 0  # The refreshes that were missed.


@dataclass
class StreamTrial:
    """One trial of a stream. The frame loop fills it in, and hands it over once no press can still come for it."""

    index: int
    shown: list[Shown] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # Those of its screens and sounds.
    end_s: float = math.inf

    @property
    def dropped(self) -> int:
        """Return how many refreshes were missed during the trial."""
        return sum(screen.dropped for screen in self.shown)

    @property
    def was_presented_whole(self) -> bool:
        """Say whether the trial ran to its end and all its sounds were played. An unplayed sound's onset is NaN."""
        return self.end_s < math.inf and not any(math.isnan(event.onset_s) for event in self.events)
