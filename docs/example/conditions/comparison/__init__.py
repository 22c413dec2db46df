"""Number comparison: its settings, its row and its design."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from conditions.columns import column
from conditions.keys import Key
from conditions.seeds import stream
from conditions.settings import Count, Ms, PositiveCount, PositiveMs, TaskSettings
from conditions.trial import Trial

Pair = tuple[int, int]


class Settings(TaskSettings):
    distances: tuple[Annotated[int, Field(ge=1, le=8)], ...] = Field(min_length=1)
    repeats: PositiveCount
    practice_trials: Count
    fixation_ms: PositiveMs
    feedback_ms: Ms
    left_key: Key
    right_key: Key


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    left_digit: int = column("The digit on the left.", "needed")
    right_digit: int = column("The digit on the right.", "needed")
    response: str | None = column("The side chosen as larger.", "needed", levels=("L", "R"))
    distance: int = column("The difference between the digits.")


@dataclass(frozen=True)
class Plan:
    practice: list[Pair]
    test: list[Pair]

    @property
    def trials_planned(self) -> int:
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    rng, test = stream(seed, "pairs"), []
    for distance in settings.distances * settings.repeats:
        low = rng.randint(1, 9 - distance)
        test += [(low, low + distance), (low + distance, low)]
    return Plan(rng.choices(test, k=settings.practice_trials), rng.sample(test, len(test)))
