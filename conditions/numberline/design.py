"""The targets of a run, each with the random place where the pointer waits."""

from dataclasses import dataclass, replace
from random import Random

from conditions.errors import notify
from conditions.listing import Listable, TrialList
from conditions.numberline.lists import ListedTarget
from conditions.numberline.settings import FARTHEST, Settings
from conditions.seeds import stream


@dataclass(frozen=True)
class Placing(Listable):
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

    @property
    def has_several_lines(self) -> bool:
        return len({one.ends for one in (*self.practice, *self.test)}) > 1


def make_plan(settings: Settings, seed: int, listed: TrialList[ListedTarget] | None = None) -> Plan:
    if listed:
        return _from_list(listed.converted(lambda row: _placing(row, listed, settings)), settings, seed)
    rng, ends = stream(seed, "test"), (settings.line_min, settings.line_max)
    targets = list(settings.targets) or [rng.choice(settings.stretch(index)) for index in range(settings.stretches)]
    return Plan(_practice(settings, ends, seed), tuple(_shuffled(targets, ends, rng)))


def _practice(settings: Settings, ends: tuple[int, int], seed: int) -> tuple[Placing, ...]:
    """Only the ends, so that it teaches no position."""
    rng, one_round = stream(seed, "practice"), [ends[at % 2] for at in range(settings.practice_trials)]
    return tuple(one for _ in range(settings.practice_rounds) for one in _shuffled(one_round, ends, rng))


def _placing(row: ListedTarget, listed: TrialList[ListedTarget], settings: Settings) -> Placing:
    low = settings.line_min if row.line_min is None else row.line_min
    high = settings.line_max if row.line_max is None else row.line_max
    if high <= low or max(high, -low) > FARTHEST:
        raise listed.refusal(row, f"the line from {low} to {high} must rise, and stay within {FARTHEST} of 0")
    if not low <= row.target <= high:
        raise listed.refusal(row, f"{row.target} is not on the line from {low} to {high}. Set line_min and line_max")
    return Placing(row.target, (low, high), start_share=0)


def _from_list(listed: TrialList[Placing], settings: Settings, seed: int) -> Plan:
    rng = stream(seed, "order")
    practice, test = (
        tuple(replace(one, start_share=rng.random()) for one in rows)
        for rows in (listed.practice_order(rng, settings.practice_rounds), listed.test_order(rng))
    )
    if any(one.ends != (settings.line_min, settings.line_max) for one in test):
        notify(f"The file overrules the line from line_min = {settings.line_min} to line_max = {settings.line_max}.")
    return Plan(practice if listed.has_phase else _practice(settings, test[0].ends, seed), test)


def _shuffled(targets: list[int], ends: tuple[int, int], rng: Random) -> list[Placing]:
    return [Placing(target, ends, rng.random()) for target in rng.sample(targets, len(targets))]
