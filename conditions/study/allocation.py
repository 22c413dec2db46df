"""Block randomisation of arms, task orders and key mappings."""

import math
from collections.abc import Sequence

from conditions.seeds import stream
from conditions.study.study_file import Study, Visit

KEY_MAPPINGS = ("standard", "swapped")


def latin_square(size: int) -> list[list[int]]:
    """Williams's design: each item is in each place, and follows each other item, equally often."""
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[(item + shift) % size for item in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def ordered_steps(visit: Visit, order: int) -> list[str]:
    """A visit's steps for a participant's order number, which counts from 1."""
    square = latin_square(len(visit.steps))
    return list(visit.steps) if visit.fixed_order else [visit.steps[at] for at in square[(order - 1) % len(square)]]


def allocate(study: Study, arms_so_far: Sequence[str]) -> tuple[str, int, str]:
    """The next participant's arm, order number and key mapping."""
    seed, block = study.file.seed, sorted(study.file.arms) * study.file.per_arm_in_block
    lap, place = divmod(len(arms_so_far), len(block))
    arm = stream(seed, "arms", lap).sample(block, len(block))[place]

    orders = math.lcm(*(len(latin_square(len(visit.steps))) for visit in study.visits(arm) if not visit.fixed_order))
    lap, place = divmod(arms_so_far.count(arm), 2 * orders)
    rng = stream(seed, "orders", arm, lap)
    # Within an arm every order comes once, with mappings alternating, and then again with the other mapping.
    shuffled, first = rng.sample(range(1, orders + 1), orders), rng.randrange(2)
    again, place = divmod(place, orders)
    return arm, shuffled[place], KEY_MAPPINGS[(first + place + again) % 2]
