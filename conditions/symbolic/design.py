"""Pairs of digits, or single digits against a reference in two blocks with opposite keys."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.errors import NumboothError
from conditions.listing import Listable, TrialList
from conditions.ordering import Limit, limited_order
from conditions.seeds import stream
from conditions.symbolic.lists import ListedNumber
from conditions.symbolic.settings import Settings


@dataclass(frozen=True)
class Comparison(Listable):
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
    number: int
    practice: tuple[Comparison, ...]
    test: tuple[Comparison, ...]


@dataclass(frozen=True)
class Plan:
    blocks: tuple[Block, ...]

    @functools.cached_property
    def characters(self) -> int:
        """Of the longest number."""
        shown = (one for block in self.blocks for one in (*block.practice, *block.test))
        return max(len(str(number)) for one in shown for number in (one.number, one.reference))

    @property
    def trials_planned(self) -> int:
        return sum(len(block.test) for block in self.blocks)


def make_plan(settings: Settings, seed: int, listed: TrialList[ListedNumber] | None = None) -> Plan:
    if listed:
        return _from_list(listed.converted(lambda row: _comparison(row, listed, settings)), settings, seed)
    if not settings.against_reference:
        rng = stream(seed, "pairs")
        return Plan((_block(1, _pairs(settings, rng), settings, rng),))
    blocks = []
    for number, hand in enumerate(_larger_hands(settings), 1):
        singles = [Comparison(digit, settings.reference, hand) for digit in settings.digits]
        blocks.append(_block(number, singles * settings.repeats, settings, stream(seed, "block", hand)))
    return Plan(tuple(blocks))


def _larger_hands(settings: Settings) -> str:
    return "RL" if settings.key_mapping == "standard" else "LR"


def _comparison(row: ListedNumber, listed: TrialList[ListedNumber], settings: Settings) -> Comparison:
    reference = settings.reference if settings.against_reference else row.reference
    if reference is None:
        raise listed.refusal(row, "a pair needs a reference. For single numbers, set against_reference = true")
    if row.reference not in (None, reference):
        raise listed.refusal(row, f"its reference is {row.reference}, and the setting reference is {reference}")
    if row.number == reference:
        raise listed.refusal(row, f"both numbers are {reference}, so neither is the larger")
    return Comparison(row.number, reference)


def _from_list(listed: TrialList[Comparison], settings: Settings, seed: int) -> Plan:
    """Against a reference, the file's blocks take the two key mappings in turn. A single one is given with both."""
    rng = stream(seed, "order")
    wishes: list[Limit[Comparison]] = [(lambda one: one.hand, settings.max_in_a_row)]

    def block(number: int, test: list[Comparison], hand: str) -> Block:
        practice = listed.practice_order(rng, settings.practice_rounds)
        if not listed.has_phase:
            practice = _practice([Comparison(one.number, one.reference) for one in test], settings, rng)
        return Block(number, *(tuple(replace(one, larger_hand=hand) for one in part) for part in (practice, test)))

    if not settings.against_reference:
        return Plan((block(1, listed.test_order(rng, wishes), "R"),))
    numbered = {rows[0].listing.block or 0: rows for rows in listed.blocks}
    if len(numbered) == 1:
        numbered = dict.fromkeys((1, 2), listed.test)
    blocks = (
        block(number, listed.ordered(rows, rng, wishes, listed.repetitions), hand)
        for (number, rows), hand in zip(numbered.items(), itertools.cycle(_larger_hands(settings)))
    )
    return Plan(tuple(blocks))


def _pairs(settings: Settings, rng: Random) -> list[Comparison]:
    if settings.both_orders:
        return [Comparison(*pair) for pair in itertools.permutations(settings.digits, 2)] * settings.repeats
    pairs = list(itertools.combinations(sorted(settings.digits), 2)) * settings.repeats
    # Taking the sides in turn through the distances balances them within each distance too.
    pairs = sorted(rng.sample(pairs, len(pairs)), key=lambda pair: pair[1] - pair[0])
    sides = itertools.cycle(rng.sample("LR", 2))
    return [Comparison(more, less) if next(sides) == "R" else Comparison(less, more) for less, more in pairs]


def _block(number: int, comparisons: Sequence[Comparison], settings: Settings, rng: Random) -> Block:
    limits: list[Limit[Comparison]] = [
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
    return Block(number, tuple(_practice(test, settings, rng)), tuple(test))


def _practice(test: list[Comparison], settings: Settings, rng: Random) -> list[Comparison]:
    practice: list[Comparison] = []
    for _ in range(settings.practice_rounds):
        practice += _practice_round(list(dict.fromkeys(test)), settings.practice_trials, practice[-1:], rng)
    return practice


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
