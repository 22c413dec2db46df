"""For settings that allow no design: nearby values that do. Each is tried before it is offered."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from conditions.arithmetic.settings import Settings
from conditions.errors import NumboothError
from conditions.settings import load_settings

# A remedy must hold for other participants too, whose practice takes away other problems.
SEEDS_TRIED = 12
MOST_OFFERED = 2
MOST_PER_OPERATION = 200  # The search for a number that works starts no higher.
Changes = dict[str, Any]


def what_would_work(settings: Settings, seed: int, plan: Callable[[Settings, int], object]) -> str:
    def works(changes: Changes) -> bool:
        try:
            changed = Settings.model_validate(settings.model_dump() | changes)
            for one in range(seed, seed + SEEDS_TRIED):
                plan(changed, one)
        except (NumboothError, ValueError):
            return False
        return True

    standard = load_settings(Settings, "arithmetic")
    names = ("distances", "small_max_sum", "addends", "factors", "max_minuend", "max_subtrahend", "max_in_a_row")
    restored = {
        name: getattr(standard, name)
        for name in (*names, "practice_problems", "practice_rounds", "problems_per_operation")
        if getattr(standard, name) != getattr(settings, name)
    }
    nearest = (next(filter(works, values), None) for values in _ways(settings, restored))
    found = list(itertools.islice(filter(None, nearest), MOST_OFFERED))
    if not found and works(restored):
        for name in list(restored):  # Only those that are needed.
            if works(rest := {other: value for other, value in restored.items() if other != name}):
                restored = rest
        found = [restored]
    if not found:
        return "Go back to the standard settings, and change one at a time."
    offers = (" and ".join(f"{name} = {json.dumps(value)}" for name, value in one.items()) for one in found)
    return f"It works with {', or with '.join(offers)}."


def _ways(settings: Settings, restored: Changes) -> Iterator[Sequence[Changes]]:
    """For each setting, its other values from the nearest outwards."""
    step = 2 * len(settings.distances)
    highest = min(settings.problems_per_operation - step, MOST_PER_OPERATION // step * step)
    yield [{"problems_per_operation": count} for count in range(highest, 0, -step)]
    yield [{"small_max_sum": settings.small_max_sum + sign * more} for more in range(1, 7) for sign in (1, -1)]
    yield [{"max_in_a_row": settings.max_in_a_row + more} for more in (1, 2)]
    for name, value in restored.items():
        if name not in ("problems_per_operation", "small_max_sum", "max_in_a_row"):
            yield [{name: value}]
