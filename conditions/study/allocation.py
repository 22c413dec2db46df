"""Block randomisation of arms, task orders and key mappings."""

import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from conditions.seeds import derive, stream
from conditions.study.study_file import Study, Visit

KEY_MAPPINGS = ("standard", "swapped")
DEFAULT_BOOTH_NAMES = ("unnamed", "booth1")  # With no booth file, and in a new one.
Place = tuple[str, int, str]  # The arm, the order number and the key mapping.
T = TypeVar("T")


def latin_square(size: int) -> list[list[int]]:
    """Williams's design: each item is in each place, and follows each other item, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[(item + shift) % size for item in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def ordered_steps(study: Study, visit: Visit, order: int) -> list[str]:
    """A visit's steps for a participant's order number, which counts from 1. Forms keep their places."""
    tasks = study.tasks_of(visit)
    if visit.fixed_order or not tasks:
        return list(visit.steps)
    square = latin_square(len(tasks))
    ordered = iter(tasks[at] for at in square[(order - 1) % len(square)])
    return [next(ordered) if name in tasks else name for name in visit.steps]


def stream_for(booth_name: str, in_roster: Sequence[str]) -> str:
    """A roster keeps the stream that it began with. A new one takes the booth's, which is empty for a default name."""
    own = "" if booth_name in DEFAULT_BOOTH_NAMES else " ".join(booth_name.split())
    own = own and f"booth {own}"  # With a word in front, a spreadsheet leaves 01 alone.
    return next(filter(None, in_roster), "") if in_roster else own


def _seed(study: Study, booth_stream: str) -> int:
    return (
        derive(study.file.seed, *unicodedata.normalize("NFC", booth_stream).split())
        if booth_stream
        else study.file.seed
    )


def allocate(study: Study, taken: Sequence[Place], booth_stream: str = "") -> Place:
    """The first place in the stream's sequence that nobody holds, so that a row taken out of the roster is made up."""
    arm = _first_free(arm_sequence(study, booth_stream), [place[0] for place in taken])
    order, key_mapping = _first_free(
        _orders(study, arm, booth_stream), [place[1:] for place in taken if place[0] == arm]
    )
    return arm, order, key_mapping


def _first_free(sequence: Iterator[T], taken: Sequence[T]) -> T:
    unmatched = Counter(taken)
    while unmatched[item := next(sequence)]:
        unmatched[item] -= 1
    return item


def arm_sequence(study: Study, booth_stream: str = "") -> Iterator[str]:
    block = sorted(study.file.arms) * study.file.per_arm_in_block
    for lap in itertools.count():
        yield from stream(_seed(study, booth_stream), "arms", lap).sample(block, len(block))


def _orders(study: Study, arm: str, booth_stream: str) -> Iterator[tuple[int, str]]:
    """Every order once, with mappings alternating, and then again with the other mapping."""
    sizes = [len(study.tasks_of(visit)) for visit in study.visits(arm) if not visit.fixed_order]
    orders = math.lcm(*(len(latin_square(size)) for size in sizes if size))
    for lap in itertools.count():
        rng = stream(_seed(study, booth_stream), "orders", arm, lap)
        shuffled, first = rng.sample(range(1, orders + 1), orders), rng.randrange(2)
        for again in range(2):
            yield from ((order, KEY_MAPPINGS[(first + at + again) % 2]) for at, order in enumerate(shuffled))
