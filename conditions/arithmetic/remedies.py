"""Suggestions for settings that allow no plan: nearby values that do. Each is tried before it is offered."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from conditions.arithmetic.settings import Settings
from conditions.errors import NumboothError

# A remedy must hold for other participants too, whose practice takes away other problems.
SEEDS_TRIED = 12
MOST_OFFERED = 2
MOST_PER_OPERATION = 200  # The search for a problems_per_operation that works starts no higher.
MOST_CHANGE_IN_SUM = 6  # How far small_max_sum is moved, up or down.
MOST_MORE_IN_A_ROW = 2  # How far max_in_a_row is raised.

# The settings that can make a plan impossible, in the order in which their standard values are tried.
DESIGN_SETTINGS = (
    "distances",
    "small_max_sum",
    "addends",
    "factors",
    "max_minuend",
    "max_subtrahend",
    "max_in_a_row",
    "practice_problems",
    "practice_rounds",
    "problems_per_operation",
)

Changes = dict[str, Any]  # New values, by the names of their settings.


def suggest_settings(settings: Settings, seed: int, make_plan: Callable[[Settings, int], object]) -> str:
    """Return a sentence that says which change of settings lets `make_plan` succeed.

    Changes to a single setting are tried first, and then going back to several standard values at once.
    """

    def works(changes: Changes) -> bool:
        try:
            changed = Settings.model_validate(settings.model_dump() | changes)
            for other_seed in range(seed, seed + SEEDS_TRIED):
                make_plan(changed, other_seed)
        except (NumboothError, ValueError):
            return False
        return True

    back_to_standard = _changes_back_to_standard(settings)
    remedies = _single_changes_that_work(_values_to_try(settings, back_to_standard), works)
    if not remedies and works(back_to_standard):
        remedies = [_without_needless_changes(back_to_standard, works)]
    if not remedies:
        return "Go back to the standard settings, and change one at a time."
    offers = [_as_written_in_toml(changes) for changes in remedies]
    return f"It works with {', or with '.join(offers)}."


def _changes_back_to_standard(settings: Settings) -> Changes:
    """Return the standard value of each design setting that has another value now."""
    standard = tomlkit.parse(Path(__file__).with_name("settings.toml").read_text(encoding="utf-8-sig")).unwrap()
    present = settings.model_dump(mode="json")
    return {name: standard[name] for name in DESIGN_SETTINGS if present[name] != standard[name]}


def _values_to_try(settings: Settings, back_to_standard: Changes) -> dict[str, list[Any]]:
    """List other values for each setting, the nearest first."""
    multiple = settings.smallest_balanced_set
    most_problems = min(settings.problems_per_operation - multiple, MOST_PER_OPERATION // multiple * multiple)
    sums = []
    for change in range(1, MOST_CHANGE_IN_SUM + 1):
        sums += [settings.small_max_sum + change, settings.small_max_sum - change]

    values = {
        "problems_per_operation": list(range(most_problems, 0, -multiple)),
        "small_max_sum": sums,
        "max_in_a_row": [settings.max_in_a_row + more for more in range(1, MOST_MORE_IN_A_ROW + 1)],
    }
    for name, standard_value in back_to_standard.items():
        if name not in values:
            values[name] = [standard_value]
    return values


def _single_changes_that_work(values_to_try: dict[str, list[Any]], works: Callable[[Changes], bool]) -> list[Changes]:
    """Find the first value that works for each setting in turn, until there are enough to offer."""
    remedies = []
    for name, values in values_to_try.items():
        for value in values:
            if works({name: value}):
                remedies.append({name: value})
                break
        if len(remedies) == MOST_OFFERED:
            break
    return remedies


def _without_needless_changes(changes: Changes, works: Callable[[Changes], bool]) -> Changes:
    needed = changes
    for name in changes:
        others = {other: value for other, value in needed.items() if other != name}
        if works(others):
            needed = others
    return needed


def _as_written_in_toml(changes: Changes) -> str:
    # JSON writes numbers and lists as TOML does.
    return " and ".join(f"{name} = {json.dumps(value)}" for name, value in changes.items())
