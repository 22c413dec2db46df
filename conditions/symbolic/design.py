"""The plan of a run of number comparison.

A run has one block of pairs, in which the larger number is chosen. With the setting `against_reference` it instead has
single numbers that are judged against a fixed reference, in two blocks with opposite keys.

A *hand* is the side of the key that is pressed, L or R.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.columns import OTHER_DECIMALS
from conditions.errors import NumboothError
from conditions.listing import Listable, TrialList
from conditions.ordering import Limit, limited_order
from conditions.seeds import stream
from conditions.symbolic.lists import ListedNumber
from conditions.symbolic.settings import Settings

OTHER_HAND = {"L": "R", "R": "L"}


@dataclass(frozen=True)
class Comparison(Listable):
    """Holds one trial. In a pair, `reference` is shown on the left and `number` on the right."""

    number: float
    reference: float
    larger_hand: str = "R"  # The hand that says that `number` is the larger.

    @property
    def hand(self) -> str:
        """Return the hand that gives the correct answer."""
        return self.larger_hand if self.number > self.reference else OTHER_HAND[self.larger_hand]

    @property
    def distance(self) -> float:
        """Return how far apart the two numbers are."""
        return round(abs(self.number - self.reference), OTHER_DECIMALS)


@dataclass(frozen=True)
class Block:
    """Holds the trials that share one assignment of the keys, with the practice that leads up to them."""

    number: int
    practice: tuple[Comparison, ...]  # Every round that might be needed.
    test: tuple[Comparison, ...]

    @property
    def larger_hand(self) -> str:
        """Return the hand that means "larger" throughout this block."""
        return self.test[0].larger_hand


@dataclass(frozen=True)
class Plan:
    """Holds a run's blocks, in the order in which they come."""

    blocks: tuple[Block, ...]

    @property
    def comparisons(self) -> list[Comparison]:
        """List every trial of the run."""
        comparisons: list[Comparison] = []
        for block in self.blocks:
            comparisons += block.practice + block.test
        return comparisons

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run."""
        return sum(len(block.test) for block in self.blocks)


def make_plan(settings: Settings, seed: int, listed: TrialList[ListedNumber] | None = None) -> Plan:
    """Draw a run's comparisons, or take them from the conditions file `listed`."""
    if listed:
        comparisons = listed.converted(lambda row: _comparison_from_row(row, listed, settings))
        blocks = _blocks_from_list(comparisons, settings, stream(seed, "order"))
    elif settings.against_reference:
        blocks = _draw_blocks_against_reference(settings, seed)
    else:
        rng = stream(seed, "pairs")
        pairs = _draw_pairs(settings, rng)
        blocks = [_draw_block(1, pairs, settings, rng)]
    return Plan(tuple(blocks))


def _larger_hands(settings: Settings) -> tuple[str, str]:
    """Return the hand that means "larger" in the first block, and in the second."""
    return ("R", "L") if settings.key_mapping == "standard" else ("L", "R")


def _draw_blocks_against_reference(settings: Settings, seed: int) -> list[Block]:
    surround_reference = min(settings.digits) < settings.reference < max(settings.digits)
    if settings.reference in settings.digits or not surround_reference:
        raise NumboothError(f"digits must lie on both sides of the reference, {settings.reference}, and leave it out.")
    blocks = []
    for block_number, larger_hand in enumerate(_larger_hands(settings), start=1):
        each_digit = [Comparison(digit, settings.reference, larger_hand) for digit in settings.digits]
        rng = stream(seed, "block", larger_hand)
        blocks.append(_draw_block(block_number, each_digit * settings.repeats, settings, rng))
    return blocks


def _draw_pairs(settings: Settings, rng: Random) -> list[Comparison]:
    """List every pair of the digits `repeats` times, with the larger on each side equally often."""
    if settings.both_orders:
        ordered_pairs = itertools.permutations(settings.digits, 2)
        return [Comparison(number, reference) for number, reference in ordered_pairs] * settings.repeats

    pairs = list(itertools.combinations(sorted(settings.digits), 2)) * settings.repeats
    shuffled = rng.sample(pairs, len(pairs))
    # Taking the sides in turn through the distances balances them within each distance too.
    by_distance = sorted(shuffled, key=lambda pair: pair[1] - pair[0])
    sides_of_larger = itertools.cycle(rng.sample(("L", "R"), 2))
    comparisons = []
    for smaller, larger in by_distance:
        if next(sides_of_larger) == "R":
            comparisons.append(Comparison(number=larger, reference=smaller))
        else:
            comparisons.append(Comparison(number=smaller, reference=larger))
    return comparisons


def _draw_block(block_number: int, comparisons: Sequence[Comparison], settings: Settings, rng: Random) -> Block:
    """Order a block's trials so that no digit stays in its place from one to the next, and draw its practice."""
    limits: list[Limit[Comparison]] = [
        (lambda comparison: comparison.number, 1),
        (lambda comparison: comparison.reference, 1),
        (lambda comparison: comparison.hand, settings.max_in_a_row),
    ]
    test = limited_order(comparisons, limits, rng)
    if not test:
        raise NumboothError(
            f"No order was found in which no digit stays in its place, with max_in_a_row = {settings.max_in_a_row}. "
            "Raise that, or add digits."
        )
    practice = _draw_practice(test, settings, rng)
    return Block(block_number, tuple(practice), tuple(test))


def _draw_practice(test: list[Comparison], settings: Settings, rng: Random) -> list[Comparison]:
    """Draw every round of practice that might be needed, from the comparisons of the test."""
    pool = list(dict.fromkeys(test))  # Each comparison once. A set would not keep their order.
    practice: list[Comparison] = []
    for _ in range(settings.practice_rounds):
        # Each hand is the correct one equally often.
        hands_in_turn = ["L" if index % 2 == 0 else "R" for index in range(settings.practice_trials)]
        this_round: list[Comparison] = []
        for hand in rng.sample(hands_in_turn, len(hands_in_turn)):
            previous = practice[-1] if practice else None
            comparison = _draw_practice_trial(pool, hand, previous, this_round, rng)
            this_round.append(comparison)
            practice.append(comparison)
    return practice


def _draw_practice_trial(
    pool: list[Comparison], hand: str, previous: Comparison | None, this_round: list[Comparison], rng: Random
) -> Comparison:
    """Draw a comparison for this hand. As far as the pool allows, no digit stays in place and nothing comes twice."""

    def drawbacks(comparison: Comparison) -> tuple[bool, int, bool]:
        """List what speaks against a comparison, with the gravest first."""
        digits_in_place = 0
        if previous is not None:
            digits_in_place = sum([comparison.number == previous.number, comparison.reference == previous.reference])
        return comparison.hand != hand, digits_in_place, comparison in this_round

    shuffled = rng.sample(pool, len(pool))
    return min(shuffled, key=drawbacks)


def _comparison_from_row(row: ListedNumber, listed: TrialList[ListedNumber], settings: Settings) -> Comparison:
    """Turn a row of a conditions file into a comparison, or refuse the file."""
    reference = settings.reference if settings.against_reference else row.reference
    if reference is None:
        raise listed.refusal(row, "a pair needs a reference. For single numbers, set against_reference = true")
    if row.reference is not None and row.reference != reference:
        raise listed.refusal(row, f"its reference is {row.reference:g}, and the setting reference is {reference}")
    if settings.against_reference and "reference" in row.listing.shown:
        raise listed.refusal(row, "against a fixed reference, only the number is shown, not the reference")
    if round(row.number - reference, OTHER_DECIMALS) == 0:
        raise listed.refusal(row, f"both numbers are {reference:g}, so neither is the larger")
    return Comparison(round(row.number, OTHER_DECIMALS), round(reference, OTHER_DECIMALS))  # As they are saved.


def _blocks_from_list(listed: TrialList[Comparison], settings: Settings, rng: Random) -> list[Block]:
    """Order the rows of a conditions file.

    Pairs never swap keys, so they make one `Block`, whatever blocks the file has. Against a reference, the file's
    blocks take the two assignments of the keys in turn, and a file with a single block is given once with each.
    """
    limits: list[Limit[Comparison]] = [(lambda comparison: comparison.hand, settings.max_in_a_row)]
    if not settings.against_reference:
        test = listed.test_order(rng, limits)
        practice = _practice_for_list(listed, test, settings, rng)
        return [Block(1, tuple(practice), tuple(test))]

    rows_by_block = {rows[0].listing.block or 0: rows for rows in listed.blocks}
    if len(rows_by_block) == 1:
        rows_by_block = {1: listed.test, 2: listed.test}

    larger_hands = itertools.cycle(_larger_hands(settings))
    blocks = []
    for block_number, rows in rows_by_block.items():
        test = listed.ordered(rows, rng, limits, listed.repetitions)
        practice = _practice_for_list(listed, test, settings, rng)
        hand = next(larger_hands)
        blocks.append(Block(block_number, _with_larger_hand(practice, hand), _with_larger_hand(test, hand)))
    return blocks


def _practice_for_list(
    listed: TrialList[Comparison], test: list[Comparison], settings: Settings, rng: Random
) -> list[Comparison]:
    """Take the practice from the conditions file if that has a `phase` column, and otherwise draw it from the test."""
    if listed.has_phase:
        return listed.practice_order(rng, settings.practice_rounds)
    # Drawn practice takes the numbers of a test row and their look, and not its trigger code, timings or other columns.
    numbers_only = [replace(comparison, listing=comparison.listing.look_only()) for comparison in test]
    return _draw_practice(numbers_only, settings, rng)


def _with_larger_hand(comparisons: list[Comparison], hand: str) -> tuple[Comparison, ...]:
    return tuple(replace(comparison, larger_hand=hand) for comparison in comparisons)
