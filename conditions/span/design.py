"""The plan that both span tasks build on.

The length of each sequence is worked out afresh from the saved rows, so a resumed run goes on where it stopped.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Generic, TypeVar

from conditions.seeds import stream
from conditions.span.row import Row
from conditions.span.settings import SpanSettings

S = TypeVar("S", bound=SpanSettings)


@dataclass(frozen=True)
class Series:
    """Holds the sequence that one trial presents, and the direction in which it is to be given back."""

    direction: str
    items: tuple[int, ...]

    @property
    def right_answer(self) -> tuple[int, ...]:
        """Return the items in the order in which they should be entered."""
        return self.items[::-1] if self.direction == "backward" else self.items


@dataclass(frozen=True)
class SpanPlan(ABC, Generic[S]):
    """Draws each sequence when it is due. Each task adds its rule for the length, and its kind of items."""

    settings: S
    seed: int

    @abstractmethod
    def next_length(self, direction: str, outcomes: Sequence[bool]) -> int | None:
        """Return the length of the next test sequence, or None once the direction is over.

        `outcomes` says for each test trial of this direction so far whether it was right.
        """

    @abstractmethod
    def draw_items(self, length: int, rng: Random) -> tuple[int, ...]:
        """Draw the items of one sequence."""

    def series(self, direction: str, length: int, *labels: object) -> Series:
        """Draw a sequence. The labels join the seed, so the same labels always give the same sequence."""
        rng = stream(self.seed, direction, *labels)
        return Series(direction, self.draw_items(length, rng))


def outcomes_so_far(saved: Sequence[Row], direction: str, phase: str = "test") -> list[bool]:
    """Say for each saved trial of this direction and phase whether it was right."""
    return [bool(row.correct) for row in saved if row.direction == direction and row.phase == phase]
