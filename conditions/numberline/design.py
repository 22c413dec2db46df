"""The targets of a run, each with the random place where the pointer waits."""

from dataclasses import dataclass
from random import Random

from conditions.numberline.settings import Settings
from conditions.seeds import stream


@dataclass(frozen=True)
class Placing:
    target: int
    ends: tuple[int, int]
    start_share: float


@dataclass(frozen=True)
class Plan:
    practice: tuple[Placing, ...]
    test: tuple[Placing, ...]

    @property
    def trials_planned(self) -> int:
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    rng, ends = stream(seed, "practice"), (settings.line_min, settings.line_max)
    # Only the ends, so that practice teaches no position.
    one_round = [ends[at % 2] for at in range(settings.practice_trials)]
    practice = [one for _ in range(settings.practice_rounds) for one in _shuffled(one_round, ends, rng)]
    rng = stream(seed, "test")
    targets = list(settings.targets) or [rng.choice(settings.stretch(index)) for index in range(settings.stretches)]
    return Plan(tuple(practice), tuple(_shuffled(targets, ends, rng)))


def _shuffled(targets: list[int], ends: tuple[int, int], rng: Random) -> list[Placing]:
    return [Placing(target, ends, rng.random()) for target in rng.sample(targets, len(targets))]
