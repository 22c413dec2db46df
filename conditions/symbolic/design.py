"""Pairs of digits, or single digits against a reference in two blocks with opposite keys."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from conditions.errors import NumboothError
from conditions.ordering import limited_order
from conditions.seeds import stream
from conditions.symbolic.settings import Settings


@dataclass(frozen=True)
class Comparison:
    number: int  # In a pair, the right-hand one.
    reference: int
    larger_hand: str = "R"  # The one that says that `number` is the larger.

    @property
    def hand(self) -> str:
        """The one that gives the right answer."""
        return "R" if (self.number > self.reference) == (self.larger_hand == "R") else "L"

    @property
    def distance(self) -> int:
        return abs(self.number - self.reference)


@dataclass(frozen=True)
class Block:
    practice: tuple[Comparison, ...]
    test: tuple[Comparison, ...]


@dataclass(frozen=True)
class Plan:
    blocks: tuple[Block, ...]

    @property
    def trials_planned(self) -> int:
        return sum(len(block.test) for block in self.blocks)


def make_plan(settings: Settings, seed: int) -> Plan:
    if not settings.against_reference:
        rng = stream(seed, "pairs")
        return Plan((_block(_pairs(settings, rng), settings, rng),))
    blocks = []
    for hand in "RL" if settings.key_mapping == "standard" else "LR":
        singles = [Comparison(digit, settings.reference, hand) for digit in settings.digits]
        blocks.append(_block(singles * settings.repeats, settings, stream(seed, "block", hand)))
    return Plan(tuple(blocks))


def _pairs(settings: Settings, rng: Random) -> list[Comparison]:
    if settings.both_orders:
        return [Comparison(*pair) for pair in itertools.permutations(settings.digits, 2)] * settings.repeats
    pairs = list(itertools.combinations(sorted(settings.digits), 2)) * settings.repeats
    # Taking the sides in turn through the distances balances them within each distance too.
    pairs = sorted(rng.sample(pairs, len(pairs)), key=lambda pair: pair[1] - pair[0])
    sides = itertools.cycle(rng.sample("LR", 2))
    return [Comparison(more, less) if next(sides) == "R" else Comparison(less, more) for less, more in pairs]


def _block(comparisons: Sequence[Comparison], settings: Settings, rng: Random) -> Block:
    limits: list[tuple[Callable[[Comparison], object], int]] = [
        (lambda one: one.number, 1),
        (lambda one: one.reference, 1),
        (lambda one: one.hand, settings.max_in_a_row),
    ]
    test = limited_order(comparisons, limits, rng)
    if not test:
        raise NumboothError(
            f"No order was found in which no digit stays in its place, with max_in_a_row = {settings.max_in_a_row}. "
            "Raise that, or add digits."
        )
    practice: list[Comparison] = []
    for _ in range(settings.practice_rounds):
        practice += _practice_round(list(dict.fromkeys(test)), settings.practice_trials, practice[-1:], rng)
    return Block(tuple(practice), tuple(test))


def _practice_round(pool: list[Comparison], count: int, before: list[Comparison], rng: Random) -> list[Comparison]:
    """Each hand is right equally often. As far as the pool allows, no digit stays in place and nothing comes twice."""
    chosen: list[Comparison] = []
    for hand in rng.sample(("LR" * count)[:count], count):
        last = (before + chosen)[-1:]
        faults = {one: (one.hand != hand, _staying(one, last), one in chosen) for one in rng.sample(pool, len(pool))}
        chosen.append(min(faults, key=faults.__getitem__))
    return chosen


def _staying(one: Comparison, last: list[Comparison]) -> int:
    return sum((one.number == other.number) + (one.reference == other.reference) for other in last)
