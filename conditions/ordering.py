"""Random orders with limits on how many like items may come in a row."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Generic, TypeVar

from conditions.errors import NumboothError

T = TypeVar("T")
# A function that gives some trait of an item, and the most items in a row that may share a value of that trait.
Limit = tuple[Callable[[T], object], int]
ATTEMPTS = 2000
# With foresight, a long list gets fewer attempts than a short one: as many as place this many items in all.
PLACINGS_WITH_FORESIGHT = 20_000
FEWEST_ATTEMPTS_WITH_FORESIGHT = 3


@dataclass(frozen=True)
class _Candidate(Generic[T]):
    """An item with its value of each trait, in the order of the limits."""

    item: T
    values: list[object]


def limited_order(
    items: Sequence[T], limits: Sequence[Limit[T]], rng: Random, before: Sequence[T] = (), foresight: bool = False
) -> list[T]:
    """Return the items in a random order that keeps to the limits, or an empty list if no such order was found.

    Each attempt shuffles the items, and then keeps taking the first one that breaks no limit.

    Args:
        items: What to put in order.
        limits: The limits to keep. A limit on a trait that all the items share is ignored.
        rng: The source of the shuffles.
        before: The items that were shown just before these. They count towards the limits.
        foresight: Whether a value is placed as soon as waiting would leave too many of it. Tight limits need this.
    """
    limits = [(trait, most) for trait, most in limits if len(set(map(trait, items))) > 1]
    earlier = [_candidate(item, limits) for item in before]
    candidates = [_candidate(item, limits) for item in items]
    most_in_a_row = [most for _, most in limits]

    attempts = ATTEMPTS
    if foresight:
        attempts = max(FEWEST_ATTEMPTS_WITH_FORESIGHT, PLACINGS_WITH_FORESIGHT // max(1, len(items)))
    for _ in range(attempts):
        shuffled = rng.sample(candidates, len(candidates))
        order = _place_in_turn(shuffled, earlier, most_in_a_row, foresight)
        if order is not None:
            return [candidate.item for candidate in order]
    return []


def _candidate(item: T, limits: Sequence[Limit[T]]) -> _Candidate[T]:
    return _Candidate(item, [trait(item) for trait, _ in limits])


def _place_in_turn(
    shuffled: Sequence[_Candidate[T]], earlier: Sequence[_Candidate[T]], most_in_a_row: Sequence[int], foresight: bool
) -> list[_Candidate[T]] | None:
    """Make one attempt at an order. Return None if it comes to a place where no waiting item fits."""
    waiting = list(shuffled)
    order = list(earlier)
    tallies = []
    if foresight:
        for trait_index, most in enumerate(most_in_a_row):
            tallies.append(_Tally([candidate.values[trait_index] for candidate in waiting], most))

    while waiting:
        barred = _barred_values(order, most_in_a_row)
        due = _due_values(tallies, len(waiting))
        position = _first_that_fits(waiting, barred, due)
        if position is None:
            return None
        chosen = waiting.pop(position)
        order.append(chosen)
        for trait_index, tally in enumerate(tallies):
            tally.remove(chosen.values[trait_index])
    return order[len(earlier) :]


class _Tally:
    """How many items with each value of one trait are still to be placed."""

    def __init__(self, values: Sequence[object], most_in_a_row: int) -> None:
        self._most_in_a_row = most_in_a_row
        self._counts = Counter(values)
        self._largest_count_at_first = max(self._counts.values())

    def remove(self, value: object) -> None:
        self._counts[value] -= 1

    def due(self, items_left: int) -> list[object]:
        """Return the value that must come next, if the other items could otherwise no longer break its items up."""
        # Only a value that over half of the items have can be due. This saves going through all the counts.
        if 2 * self._largest_count_at_first <= items_left:
            return []
        return [value for value, count in self._counts.items() if count > self._most_in_a_row * (items_left - count)]


_TraitValue = tuple[int, object]  # The index of a trait among the limits, and one of that trait's values.


def _barred_values(order: Sequence[_Candidate[T]], most_in_a_row: Sequence[int]) -> list[_TraitValue]:
    """Return the values that the next item must not have, because they have just reached their limit."""
    barred = []
    for trait_index, most in enumerate(most_in_a_row):
        recent = [candidate.values[trait_index] for candidate in order[-most:]]
        if recent and recent.count(recent[0]) == most:
            barred.append((trait_index, recent[0]))
    return barred


def _due_values(tallies: Sequence[_Tally], items_left: int) -> list[_TraitValue]:
    """Return the values that the next item must have."""
    due = []
    for trait_index, tally in enumerate(tallies):
        for value in tally.due(items_left):
            due.append((trait_index, value))
    return due


def _first_that_fits(
    waiting: Sequence[_Candidate[T]], barred: Sequence[_TraitValue], due: Sequence[_TraitValue]
) -> int | None:
    """Return the position of the first waiting item that has no barred value and every due value."""
    for position, candidate in enumerate(waiting):
        if any(candidate.values[trait_index] == value for trait_index, value in barred):
            continue
        if all(candidate.values[trait_index] == value for trait_index, value in due):
            return position
    return None


def no_order_error(max_in_a_row: int) -> NumboothError:
    """Return the error to raise when `limited_order` finds no order under the setting `max_in_a_row`."""
    return NumboothError(f"No order was found with max_in_a_row = {max_in_a_row}. Try {max_in_a_row + 1}.")
