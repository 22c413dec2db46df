"""Random orders with limits on repeats."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from conditions.errors import NumboothError

T = TypeVar("T")
Limit = tuple[Callable[[T], object], int]  # A trait, and the most items in a row that may share it.
ATTEMPTS = 2000
PLACINGS_WITH_FORESIGHT = 20_000


def limited_order(
    items: Sequence[T], limits: Sequence[Limit[T]], rng: Random, before: Sequence[T] = (), foresight: bool = False
) -> list[T]:
    """The items that came `before` count towards the limits. A trait that all items share is left alone.

    With `foresight`, a value is placed as soon as waiting would leave too many of it, so that tight limits are met too.
    The result is empty if no order was found.
    """
    limits = [(trait, most) for trait, most in limits if len(set(map(trait, items))) > 1]
    traits = [(item, [trait(item) for trait, _ in limits]) for item in (*before, *items)]
    for _ in range(max(3, PLACINGS_WITH_FORESIGHT // max(1, len(items))) if foresight else ATTEMPTS):
        order, waiting = traits[: len(before)], rng.sample(traits[len(before) :], len(items))
        left = [_Tally(most, [own[at] for _, own in waiting]) for at, (_, most) in enumerate(limits) if foresight]
        while waiting:
            barred = []
            for at, (_, most) in enumerate(limits):
                recent = [own[at] for _, own in order[-most:]]
                if recent and recent.count(recent[0]) == most:
                    barred.append((at, recent[0]))
            due = [(at, value) for at, tally in enumerate(left) for value in tally.due(len(waiting))]
            fits = (
                i
                for i, (_, own) in enumerate(waiting)
                if all(own[at] != value for at, value in barred) and all(own[at] == value for at, value in due)
            )
            index = next(fits, None)
            if index is None:
                break
            order.append(waiting.pop(index))
            for tally, value in zip(left, order[-1][1], strict=False):
                tally.counts[value] -= 1
        else:
            return [item for item, _ in order[len(before) :]]
    return []


class _Tally:
    """How many of each of a trait's values are still to be placed."""

    def __init__(self, most: int, values: Sequence[object]) -> None:
        self._most, self.counts = most, Counter(values)
        self._commonest = max(self.counts.values())

    def due(self, left: int) -> Iterator[object]:
        """The value that must come next, because the others could no longer break it up."""
        if 2 * self._commonest > left:
            yield from (value for value, count in self.counts.items() if count > self._most * (left - count))


def no_order(max_in_a_row: int) -> NumboothError:
    return NumboothError(f"No order was found with max_in_a_row = {max_in_a_row}. Try {max_in_a_row + 1}.")
