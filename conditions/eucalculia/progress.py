"""Works out a participant's training progress by replaying their saved rows.

Nothing else is stored, so a resumed run and the next day's run find their level and exposure in the same way.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from conditions.eucalculia.row import FlashRow
from conditions.eucalculia.settings import FlashSettings

S = TypeVar("S", bound=FlashSettings)
R = TypeVar("R", bound=FlashRow)


@dataclass
class Progress(ABC, Generic[S, R]):
    """Keeps track of the level. Each mode adds its rules for the exposure and for reaching the next level."""

    settings: S
    level: int = 1
    mismatched_rows: int = 0  # Replayed rows that were shown at another level or exposure than the replay gives.

    @property
    def max_value(self) -> int:
        """Return the largest quantity that the present level shows."""
        return self.settings.levels[self.level - 1]

    @property
    def is_at_top_level(self) -> bool:
        return self.level == len(self.settings.levels)

    def replay(self, earlier: Iterable[tuple[S, Sequence[R]]], saved: Sequence[R]) -> None:
        """Replay the earlier training runs, each under the settings that it had, and then this run's saved rows."""
        current_settings = self.settings
        if current_settings.training:
            for settings, rows in earlier:
                if settings.training and rows:
                    self._replay_run(settings, rows, uses_start_level=settings.adapts)
        self._replay_run(current_settings, saved, uses_start_level=True)

    def _replay_run(self, settings: S, rows: Sequence[R], uses_start_level: bool) -> None:
        self.settings = settings
        if uses_start_level:
            at_least_start_level = max(self.level, settings.start_level)
            self.move_to_level(min(at_least_start_level, len(settings.levels)))
        for row in rows:
            if row.level != self.level or row.exposure_ms != self.exposure_ms_for(row):
                self.mismatched_rows += 1
            self.take(row)
        self.rise_if_due()

    def take(self, row: R) -> None:
        """Take a finished trial into account. Practice changes nothing, and nor does a flash that went wrong."""
        if self.settings.adapts and row.phase == "test" and row.flash_ok is not False:
            self.adapt(row)

    def move_to_level(self, level: int) -> None:
        """Go to a level. A mode extends this if it must forget something then."""
        self.level = level

    def rise_if_due(self) -> None:
        """Rise to a level that was earned earlier. Only a mode whose rises wait for a natural break needs this."""

    def limited_exposure_ms(self, exposure_ms: int | None) -> int:
        """Bring an exposure within the settings' limits. For None, where none was earned, return the starting one."""
        if exposure_ms is None:
            return self.settings.exposure_ms
        return min(max(exposure_ms, self.settings.min_exposure_ms), self.settings.max_exposure_ms)

    @abstractmethod
    def adapt(self, row: R) -> None:
        """Change the exposure, and perhaps the level, after a trial that counts."""

    @abstractmethod
    def exposure_ms_for(self, row: R) -> int | None:
        """Return the exposure that a trial like this one would now get."""

    @abstractmethod
    def towards_next_level(self) -> tuple[int, int]:
        """Return how much of the next level's requirement is met, and out of how much."""
