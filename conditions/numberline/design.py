"""The plan of a run on the number line: its targets, each with the random place where the pointer waits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.errors import notify
from conditions.listing import Listable, TrialList
from conditions.numberline.lists import ListedTarget
from conditions.numberline.settings import FARTHEST_FROM_ZERO, Settings
from conditions.seeds import stream


@dataclass(frozen=True)
class Placing(Listable):
    """Holds one trial: a number to place, and the line to place it on."""

    target: int
    ends: tuple[int, int]  # The numbers at the line's left and right ends.
    start_share: float  # Where the pointer waits, from 0 at the left end to 1 at the right.


@dataclass(frozen=True)
class Plan:
    """Holds a run's trials, in the order in which they come."""

    practice: tuple[Placing, ...]  # Every round that might be needed.
    test: tuple[Placing, ...]

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run."""
        return len(self.test)

    @property
    def has_several_lines(self) -> bool:
        """Say whether the line's ends change during the run, as a conditions file can make them."""
        return len({placing.ends for placing in self.practice + self.test}) > 1


def make_plan(settings: Settings, seed: int, listed: TrialList[ListedTarget] | None = None) -> Plan:
    """Take a run's targets from the conditions file `listed` or from the settings, or draw one from each stretch."""
    if listed:
        placings = listed.converted(lambda row: _placing_from_row(row, listed, settings))
        return _plan_from_list(placings, settings, seed)

    rng = stream(seed, "test")
    if settings.targets:
        targets = list(settings.targets)
    else:
        targets = [rng.choice(settings.targets_in_stretch(index)) for index in range(settings.stretches)]
    test = _shuffled_placings(targets, settings.ends, rng)
    practice = _draw_practice(settings, settings.ends, seed)
    return Plan(tuple(practice), tuple(test))


def _draw_practice(settings: Settings, ends: tuple[int, int], seed: int) -> list[Placing]:
    """Draw every round of practice. Its targets are only the line's two ends, so that it teaches no position."""
    rng = stream(seed, "practice")
    targets = [ends[index % 2] for index in range(settings.practice_trials)]
    practice = []
    for _ in range(settings.practice_rounds):
        practice += _shuffled_placings(targets, ends, rng)
    return practice


def _shuffled_placings(targets: list[int], ends: tuple[int, int], rng: Random) -> list[Placing]:
    shuffled = rng.sample(targets, len(targets))
    return [Placing(target, ends, start_share=rng.random()) for target in shuffled]


def _placing_from_row(row: ListedTarget, listed: TrialList[ListedTarget], settings: Settings) -> Placing:
    """Turn a row of a conditions file into a trial, or refuse the file. The pointer's place is drawn later."""
    low = settings.line_min if row.line_min is None else row.line_min
    high = settings.line_max if row.line_max is None else row.line_max
    if not -FARTHEST_FROM_ZERO <= low < high <= FARTHEST_FROM_ZERO:
        raise listed.refusal(row, f"the line from {low} to {high} must rise, and stay within {FARTHEST_FROM_ZERO} of 0")
    if not low <= row.target <= high:
        raise listed.refusal(row, f"{row.target} is not on the line from {low} to {high}. Set line_min and line_max")
    return Placing(row.target, (low, high), start_share=0)


def _plan_from_list(listed: TrialList[Placing], settings: Settings, seed: int) -> Plan:
    """Order the rows of a conditions file. If it has no `phase` column, practice is drawn on its first test line."""
    rng = stream(seed, "order")
    practice = listed.practice_order(rng, settings.practice_rounds)
    test = listed.test_order(rng)
    practice = _with_random_starts(practice, rng)
    test = _with_random_starts(test, rng)
    if not listed.has_phase:
        practice = _draw_practice(settings, test[0].ends, seed)

    if any(placing.ends != settings.ends for placing in test):
        notify(f"The file overrules the line from line_min = {settings.line_min} to line_max = {settings.line_max}.")
    return Plan(tuple(practice), tuple(test))


def _with_random_starts(placings: Sequence[Placing], rng: Random) -> list[Placing]:
    return [replace(placing, start_share=rng.random()) for placing in placings]
