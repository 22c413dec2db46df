"""Draws a block of n-back, with exactly the number of targets and lures that the settings ask for.

A target matches the item n back. A lure is no target, but matches the item n − 1 or n + 1 back.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from conditions.errors import NumboothError
from conditions.nback.settings import Settings

PLACES = "12345678"  # Where the square of the dual task can be, clockwise from the top left.
MAX_TRIES = 2000


@dataclass(frozen=True)
class Item:
    """Describes what one channel presents on one trial."""

    channel: str
    name: str  # A letter, or one of PLACES.
    is_scored: bool  # The first n items of a block are not.
    is_target: bool
    is_lure: bool


@dataclass(frozen=True)
class Block:
    """Holds the trials of a block in order."""

    n: int
    trials: tuple[tuple[Item, ...], ...]  # Each has an item for every channel.


@dataclass(frozen=True)
class _Counts:
    """Says how many trials of each kind a channel of a block has."""

    scored_trials: int
    targets: int
    shared_targets: int
    lures: int


def draw_block(settings: Settings, n: int, rng: Random, scored_trials: int | None = None) -> Block:
    """Draw a block. With `scored_trials`, it has that length instead, and targets and lures in proportion."""
    counts = _counts_for(settings, scored_trials or settings.scored_trials)
    for _ in range(MAX_TRIES):
        channels = []
        targets_by_channel = _draw_target_indices(settings, n, counts, rng)
        for channel, targets in zip(settings.channels, targets_by_channel, strict=True):
            channels.append(_try_to_draw_channel(settings, channel, n, counts, targets, rng))
        if all(channels):
            trials = tuple(zip(*channels, strict=True))
            return Block(n, trials)
    raise NumboothError(
        f"No {n}-back block of {counts.scored_trials} trials was found with so many lures. Ask for fewer."
    )


def _counts_for(settings: Settings, scored_trials: int) -> _Counts:
    share = scored_trials / settings.scored_trials
    targets = max(1, int(settings.targets * share))
    return _Counts(
        scored_trials=scored_trials,
        targets=targets,
        shared_targets=int(settings.shared_targets * share),
        lures=min(int(settings.lures * share), scored_trials - targets),
    )


def _draw_target_indices(settings: Settings, n: int, counts: _Counts, rng: Random) -> list[list[int]]:
    """Draw the indices of each channel's targets. Two channels have `shared_targets` of them in common."""
    scored_indices = range(n, n + counts.scored_trials)
    first_channel = rng.sample(scored_indices, counts.targets)
    if not settings.dual:
        return [first_channel]
    free_indices = [index for index in scored_indices if index not in first_channel]
    unshared_targets = min(len(free_indices), counts.targets - counts.shared_targets)
    second_channel = first_channel[: counts.shared_targets] + rng.sample(free_indices, unshared_targets)
    return [first_channel, second_channel]


def _try_to_draw_channel(
    settings: Settings, channel: str, n: int, counts: _Counts, targets: Collection[int], rng: Random
) -> list[Item]:
    """Draw a channel's lures, and then its items one by one. Return no items if some trial has none that fits."""
    length = n + counts.scored_trials
    non_targets = [index for index in range(n, length) if index not in targets]
    lures = rng.sample(non_targets, counts.lures)

    pool = PLACES if channel == "position" else settings.letters
    names: list[str] = []
    for index in range(length):
        fitting = _fitting_names(pool, names, n, is_target=index in targets, is_lure=index in lures)
        if not fitting:
            return []
        names.append(rng.choice(fitting))
    return [
        Item(channel, name, is_scored=index >= n, is_target=index in targets, is_lure=index in lures)
        for index, name in enumerate(names)
    ]


def _fitting_names(pool: Sequence[str], earlier: Sequence[str], n: int, *, is_target: bool, is_lure: bool) -> list[str]:
    """List the names that would make the next item a target, a lure or neither, as asked."""
    target_name = earlier[-n] if len(earlier) >= n else None
    lure_names = {earlier[-steps_back] for steps_back in (n - 1, n + 1) if 0 < steps_back <= len(earlier)}
    if is_target:
        return [name for name in pool if name == target_name]
    if is_lure:
        return [name for name in pool if name != target_name and name in lure_names]
    return [name for name in pool if name != target_name and name not in lure_names]
