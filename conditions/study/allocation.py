"""Block randomisation of arms, task orders and key mappings."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from conditions.seeds import stream
from conditions.study.study_file import Study, Visit

KEY_MAPPINGS = ("standard", "swapped")
Place = tuple[str, int, str]  # The arm, the order number and the key mapping.
T = TypeVar("T")


def latin_square(size: int) -> list[list[int]]:
    """Williams's design: each item is in each place, and follows each other item, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[(item + shift) % size for item in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def ordered_steps(visit: Visit, order: int) -> list[str]:
    """A visit's steps for a participant's order number, which counts from 1."""
    square = latin_square(len(visit.steps))
    return list(visit.steps) if visit.fixed_order else [visit.steps[at] for at in square[(order - 1) % len(square)]]


def allocate(study: Study, taken: Sequence[Place]) -> Place:
    """The first place in the study's sequence that nobody holds, so that a row taken out of the roster is made up."""
    arm = _first_free(arm_sequence(study), [place[0] for place in taken])
    order, key_mapping = _first_free(_orders(study, arm), [place[1:] for place in taken if place[0] == arm])
    return arm, order, key_mapping


def _first_free(sequence: Iterator[T], taken: Sequence[T]) -> T:
    unmatched = Counter(taken)
    while unmatched[item := next(sequence)]:
        unmatched[item] -= 1
    return item


def arm_sequence(study: Study) -> Iterator[str]:
    block = sorted(study.file.arms) * study.file.per_arm_in_block
    for lap in itertools.count():
        yield from stream(study.file.seed, "arms", lap).sample(block, len(block))


def _orders(study: Study, arm: str) -> Iterator[tuple[int, str]]:
    """Every order once, with mappings alternating, and then again with the other mapping."""
    orders = math.lcm(*(len(latin_square(len(visit.steps))) for visit in study.visits(arm) if not visit.fixed_order))
    for lap in itertools.count():
        rng = stream(study.file.seed, "orders", arm, lap)
        shuffled, first = rng.sample(range(1, orders + 1), orders), rng.randrange(2)
        for again in range(2):
            yield from ((order, KEY_MAPPINGS[(first + at + again) % 2]) for at, order in enumerate(shuffled))
