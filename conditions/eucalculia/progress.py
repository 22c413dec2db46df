"""Training progress as a fold over saved rows: the one source for the next day and for a resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from conditions.eucalculia.settings import FlashRow, FlashSettings

S = TypeVar("S", bound=FlashSettings)
R = TypeVar("R", bound=FlashRow)


@dataclass
class Progress(ABC, Generic[S, R]):
    settings: S
    level: int = 1
    surprises: int = 0  # Replayed rows that were shown at another level or exposure than the replay gives.

    def fold(self, earlier: Iterable[tuple[S, Sequence[R]]], saved: Sequence[R]) -> None:
        """Replay earlier runs, each under its own settings, and then this run's rows."""
        current = self.settings
        training = [run for run in earlier if run[0].training and run[1]] if current.training else []
        for settings, rows in (*training, (current, saved)):
            self.settings = settings
            if settings.adapts or settings is current:
                self.move_to(min(max(self.level, settings.start_level), len(settings.levels)))
            for row in rows:
                if (row.level, row.exposure_ms) != (self.level, self.exposure_for(row)):
                    self.surprises += 1
                self.take(row)
            self.settle()

    def take(self, row: R) -> None:
        if self.settings.adapts and row.phase == "test" and row.flash_ok is not False:
            self.adapt(row)

    def move_to(self, level: int) -> None:
        self.level = level

    def settle(self) -> None:
        """Apply whatever was waiting for a natural break."""

    @abstractmethod
    def adapt(self, row: R) -> None: ...

    @abstractmethod
    def exposure_for(self, row: R) -> int | None:
        """The exposure that a trial like this one would now get."""

    @abstractmethod
    def towards_next(self) -> tuple[int, int]:
        """How much of the next level's requirement is met, and out of how much."""

    @property
    def max_value(self) -> int:
        return self.settings.levels[self.level - 1]

    @property
    def at_top(self) -> bool:
        return self.level == len(self.settings.levels)

    def bounded(self, exposure_ms: int | None) -> int:
        """An exposure within the limits; the starting one where none has been earned."""
        if exposure_ms is None:
            return self.settings.exposure_ms
        return min(max(exposure_ms, self.settings.min_exposure_ms), self.settings.max_exposure_ms)
