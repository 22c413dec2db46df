"""The settings and the plan that both span tasks build on. The next length is a fold over the saved rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, model_validator

from conditions.seeds import stream
from conditions.settings import Ms, PositiveMs, TaskSettings
from conditions.span.row import Row

Length = Annotated[int, Field(ge=1, le=30)]


class SpanSettings(TaskSettings):
    directions: tuple[Literal["forward", "backward"], ...] = Field(min_length=1)
    practice_trials: int = Field(ge=0, le=100)
    practice_length: Length
    fixation_ms: PositiveMs
    item_ms: PositiveMs
    item_every_ms: PositiveMs
    feedback_ms: Ms
    blank_after_ms: Ms

    @model_validator(mode="after")
    def _possible(self) -> "SpanSettings":
        if len(set(self.directions)) < len(self.directions):
            raise ValueError("directions lists one twice")
        if self.item_ms > self.item_every_ms:
            raise ValueError("item_ms cannot be longer than item_every_ms")
        return self


S = TypeVar("S", bound=SpanSettings)


@dataclass(frozen=True)
class Series:
    direction: str
    items: tuple[int, ...]

    @property
    def wanted(self) -> tuple[int, ...]:
        return self.items[::-1] if self.direction == "backward" else self.items


@dataclass(frozen=True)
class SpanPlan(ABC, Generic[S]):
    settings: S
    seed: int

    @abstractmethod
    def next_length(self, direction: str, rights: Sequence[bool]) -> int | None:
        """After test trials that were right or wrong in this order. None once the direction is over."""

    @abstractmethod
    def draw(self, length: int, rng: Random) -> tuple[int, ...]: ...

    def series(self, direction: str, length: int, *labels: object) -> Series:
        return Series(direction, self.draw(length, stream(self.seed, direction, *labels)))


def rights_in(saved: Sequence[Row], direction: str, phase: str = "test") -> list[bool]:
    return [bool(row.correct) for row in saved if (row.direction, row.phase) == (direction, phase)]
