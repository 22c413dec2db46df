"""Drawing one block, with exactly its targets and lures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from conditions.errors import NumboothError
from conditions.nback.settings import Settings

PLACES = "12345678"
ATTEMPTS = 2000


@dataclass(frozen=True)
class Item:
    channel: str
    name: str
    is_scored: bool
    is_target: bool
    is_lure: bool


@dataclass(frozen=True)
class Block:
    n: int
    trials: tuple[tuple[Item, ...], ...]  # Each has an item for every channel.


def draw_block(settings: Settings, n: int, rng: Random, scored: int | None = None) -> Block:
    """With `scored`, a block of that length with its share of the targets and lures."""
    share = (scored or settings.scored_trials) / settings.scored_trials
    places = range(n, n + (scored or settings.scored_trials))
    count, shared = max(1, int(settings.targets * share)), int(settings.shared_targets * share)
    for _ in range(ATTEMPTS):
        first = rng.sample(places, count)
        targets = [first]
        if settings.dual:
            others = [at for at in places if at not in first]
            targets.append(first[:shared] + rng.sample(others, min(len(others), count - shared)))
        channels = []
        for channel, own in zip(settings.channels, targets, strict=True):
            lures = rng.sample(
                [at for at in places if at not in own], min(int(settings.lures * share), len(places) - count)
            )
            names = _names(PLACES if channel == "position" else settings.letters, n, places.stop, own, lures, rng)
            channels.append([Item(channel, name, at >= n, at in own, at in lures) for at, name in enumerate(names)])
        if all(channels):
            return Block(n, tuple(zip(*channels, strict=True)))
    raise NumboothError(f"No {n}-back block of {len(places)} trials was found with so many lures. Ask for fewer.")


def _names(
    pool: Sequence[str], n: int, length: int, targets: Collection[int], lures: Collection[int], rng: Random
) -> list[str]:
    """Empty if a lure cannot be placed."""
    names: list[str] = []
    for at in range(length):
        match = names[at - n] if at >= n else None
        near = {names[at - back] for back in (n - 1, n + 1) if 0 < back <= at}
        if at in targets:
            allowed = [name for name in pool if name == match]
        else:
            allowed = [name for name in pool if name != match and (name in near) == (at in lures)]
        if not allowed:
            return []
        names.append(rng.choice(allowed))
    return names
