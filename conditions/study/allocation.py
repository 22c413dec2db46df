"""Block randomisation of arms, task orders and key mappings.

The study's seed fixes an endless sequence of places, and each new participant gets the first place that is free. Booths
that do not share a roster each have a sequence of their own, which is named by the booth's "stream".
"""

import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from conditions.seeds import derive, stream
from conditions.study.study_file import Study, Visit

KEY_MAPPINGS = ("standard", "swapped")
DEFAULT_BOOTH_NAMES = ("unnamed", "booth1")  # The name with no booth file, and the name in a new booth file.
Place = tuple[str, int, str]  # The arm, the order number and the key mapping.
T = TypeVar("T")


def latin_square(size: int) -> list[list[int]]:
    """Return the rows of Williams's design: each item is in each place, and follows each other item, equally often.

    The items are the numbers from 0 to size − 1. An odd size needs twice as many rows as items.
    """
    # 0, 1, −1, 2, −2 and so on.
    first_row = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = []
    for shift in range(size):
        rows.append([(item + shift) % size for item in first_row])
    if size % 2 and size > 1:
        mirrored_rows = [row[::-1] for row in rows]
        return rows + mirrored_rows
    return rows


def ordered_steps(study: Study, visit: Visit, order: int) -> list[str]:
    """Return a visit's steps for a participant's order number, which counts from 1. Forms keep their places."""
    tasks = study.tasks_of(visit)
    if visit.fixed_order or not tasks:
        return list(visit.steps)
    square = latin_square(len(tasks))
    row = square[(order - 1) % len(square)]
    tasks_to_place = [tasks[index] for index in row]
    steps = []
    for name in visit.steps:
        if name in tasks:
            steps.append(tasks_to_place.pop(0))
        else:
            steps.append(name)
    return steps


def allocation_stream_for(booth_name: str, in_roster: Sequence[str]) -> str:
    """Return the stream from which a roster gives out its next place. `in_roster` has the stream of each of its rows.

    A roster keeps the stream that it began with. A new roster takes the booth's, which is "" for a default name.
    """
    if in_roster:
        named_streams = [name for name in in_roster if name]
        return named_streams[0] if named_streams else ""
    name = " ".join(booth_name.split())
    if not name or booth_name in DEFAULT_BOOTH_NAMES:
        return ""
    return f"booth {name}"  # With a word in front, a spreadsheet leaves a name such as 01 alone.


def stream_of_stratum(booth_stream: str, stratum: str | None) -> str:
    """Return the stream for one stratum. Each has a sequence of its own, so that each is balanced by itself."""
    return f"{booth_stream} stratum {stratum}".strip() if stratum else booth_stream


def allocate(study: Study, taken: Sequence[Place], booth_stream: str = "") -> Place:
    """Return the first place in the stream's sequence that nobody holds.

    So the place of a row that was taken out of the roster goes to the next participant.
    """
    arms_taken = [taken_arm for taken_arm, _, _ in taken]
    arm = _first_free(arm_sequence(study, booth_stream), arms_taken)
    taken_in_arm = [(order, key_mapping) for taken_arm, order, key_mapping in taken if taken_arm == arm]
    order, key_mapping = _first_free(_order_and_mapping_sequence(study, arm, booth_stream), taken_in_arm)
    return arm, order, key_mapping


def arm_sequence(study: Study, booth_stream: str = "") -> Iterator[str]:
    """Yield arms without end, in shuffled blocks that have each arm equally often."""
    block = sorted(study.file.arms) * study.file.per_arm_in_block
    seed = _stream_seed(study, booth_stream)
    for block_number in itertools.count():
        yield from stream(seed, "arms", block_number).sample(block, len(block))


def _order_and_mapping_sequence(study: Study, arm: str, booth_stream: str) -> Iterator[tuple[int, str]]:
    """Yield an arm's order numbers and key mappings without end.

    Each block has every order once, with the mappings alternating, and then every order again with its other mapping.
    """
    order_count = _order_count(study, arm)
    seed = _stream_seed(study, booth_stream)
    for block_number in itertools.count():
        rng = stream(seed, "orders", arm, block_number)
        orders = rng.sample(range(1, order_count + 1), order_count)
        first_mapping = rng.randrange(2)
        for half in range(2):
            for position, order in enumerate(orders):
                yield order, KEY_MAPPINGS[(first_mapping + position + half) % 2]


def _order_count(study: Study, arm: str) -> int:
    """Return how many order numbers it takes to use the rows of each visit's Latin square equally often."""
    task_counts = [len(study.tasks_of(visit)) for visit in study.visits(arm) if not visit.fixed_order]
    row_counts = [len(latin_square(task_count)) for task_count in task_counts if task_count]
    return math.lcm(*row_counts)


def _stream_seed(study: Study, booth_stream: str) -> int:
    if not booth_stream:
        return study.file.seed
    words = unicodedata.normalize("NFC", booth_stream).split()
    return derive(study.file.seed, *words)


def _first_free(sequence: Iterator[T], taken: Sequence[T]) -> T:
    """Go along an endless sequence, crossing off each taken item once, and return the first item that is left."""
    not_crossed_off = Counter(taken)
    while True:
        item = next(sequence)
        if not not_crossed_off[item]:
            return item
        not_crossed_off[item] -= 1
