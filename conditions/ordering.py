"""Random orders with limits on repeats."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from conditions.errors import NumboothError

T = TypeVar("T")
ATTEMPTS = 2000


def limited_order(
    items: Sequence[T], limits: Sequence[tuple[Callable[[T], object], int]], rng: Random, before: Sequence[T] = ()
) -> list[T]:
    """Each limit is a trait, and the most items in a row that may share it, counting those that came `before`.

    A trait that all items share is left alone. The result is empty if no order was found.
    """
    limits = [(trait, most) for trait, most in limits if len(set(map(trait, items))) > 1]
    traits = [(item, [trait(item) for trait, _ in limits]) for item in (*before, *items)]
    for _ in range(ATTEMPTS):
        order, waiting = traits[: len(before)], rng.sample(traits[len(before) :], len(items))
        while waiting:
            barred = []
            for at, (_, most) in enumerate(limits):
                recent = [own[at] for _, own in order[-most:]]
                if recent and recent.count(recent[0]) == most:
                    barred.append((at, recent[0]))
            fits = (i for i, (_, own) in enumerate(waiting) if all(own[at] != value for at, value in barred))
            index = next(fits, None)
            if index is None:
                break
            order.append(waiting.pop(index))
        else:
            return [item for item, _ in order[len(before) :]]
    return []


def no_order(max_in_a_row: int) -> NumboothError:
    return NumboothError(f"No order was found with max_in_a_row = {max_in_a_row}. Try {max_in_a_row + 1}.")
