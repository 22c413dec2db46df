"""A run's sets from its seed, and what is left of them given the rows already saved."""

import math
import statistics
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from conditions.errors import NumboothError
from conditions.ospan.row import Row
from conditions.ospan.settings import MIN_CORRECT_FOR_DEADLINE, Settings
from conditions.ospan.sums import Sum, all_sums, read_sums
from conditions.seeds import stream


@dataclass(frozen=True)
class Set:
    stage: str
    block: int | None
    letters: str
    sums: tuple[Sum, ...]  # Empty where letters are practised alone.
    number: int = 0


@dataclass(frozen=True)
class Plan:
    settings: Settings
    seed: int
    attempt: int  # How many breaks the run has had.
    broken_at: int | None  # The index of the set that the last break interrupted.
    pool: tuple[Sum, ...]
    sets: tuple[Set, ...]
    practice_sums: tuple[Sum, ...]

    @property
    def trials_planned(self) -> int:
        return sum(len(one.letters) + 1 for one in self.sets if one.stage == "test")

    def remaining(self, stage: str, saved: Sequence[Row]) -> list[Set]:
        """A stage's sets that have no recall yet. After a break the first is fresh, at the same size.

        That holds even if it left no row, since its first sum and letter may have been seen.
        """
        recalled = [row.set or 0 for row in saved if row.kind == "recall"]
        last = max((row.set or 0 for row in saved), default=0)
        sets = [replace(one, number=last + at) for at, one in enumerate(self.sets[len(recalled) :], 1)]
        if len(recalled) == self.broken_at and sets and sets[0].stage == stage:
            sets[0] = self._fresh(sets[0], len(recalled), saved)
        return [one for one in sets if one.stage == stage]

    def _fresh(self, old: Set, index: int, saved: Sequence[Row]) -> Set:
        rng = stream(self.seed, "set", index, self.attempt)
        letters = "".join(rng.sample(self.settings.letters, len(old.letters)))
        return replace(old, letters=letters, sums=self._spare([one.is_true for one in old.sums], saved, rng))

    def _spare(self, truths: Sequence[bool], saved: Sequence[Row], rng: Random) -> tuple[Sum, ...]:
        planned = [*self.practice_sums, *(each for one in self.sets for each in one.sums)]
        used = {one.problem for one in planned} | {row.problem or "" for row in saved}
        return _deal(self.pool, rng.sample(truths, len(truths)), used, self.settings.max_offset, rng)

    def sums_alone(self, saved: Sequence[Row]) -> Iterator[Sum]:
        """What is left of the current round of sums alone, or a new round if the last gave no deadline."""
        count, done = self.settings.sum_practice, [row for row in saved if row.stage == "sums"]
        if not count or (len(done) >= count and self.limit_ms(saved)):
            return
        lap, place = divmod(len(done), count)
        sums = self.practice_sums
        if lap:
            earlier = done[: lap * count]
            sums = self._spare([one.is_true for one in sums], earlier, stream(self.seed, "sums", lap))
        yield from sums[place:]

    def limit_ms(self, saved: Sequence[Row]) -> int | None:
        """The time allowed for a sum; None while the practice has yet to yield a personal deadline."""
        settings, done = self.settings, [row for row in saved if row.stage == "sums"]
        if not settings.personal_deadline:
            return settings.limit_ms
        if len(done) % settings.sum_practice:
            return None
        last_round = done[-settings.sum_practice :]
        times = [row.problem_rt_ms or row.rt_ms or 0.0 for row in last_round if row.correct]
        return personal_deadline_ms(times, settings.deadline_sds, settings.min_deadline_ms)


def personal_deadline_ms(times_ms: Sequence[float], sds: float, minimum_ms: int) -> int | None:
    if len(times_ms) < MIN_CORRECT_FOR_DEADLINE:
        return None
    return max(minimum_ms, math.floor(statistics.mean(times_ms) + sds * statistics.stdev(times_ms) + 0.5))


def make_plan(
    settings: Settings, seed: int, conditions: Path | None = None, attempt: int = 0, saved: Sequence[Row] = ()
) -> Plan:
    pool = read_sums(conditions) if conditions else all_sums(*settings.factors)
    needed = settings.sum_practice + sum(settings.combined_practice) + settings.blocks * sum(settings.set_sizes)
    if len(pool) < needed:
        source = str(conditions) if conditions else f"factors = {list(settings.factors)}"
        raise NumboothError(
            f"The run needs {needed} different sums, practice included, and {source} gives {len(pool)}."
        )

    used: set[str] = set()

    def deal(count: int, rng: Random) -> list[Sum]:
        # Balanced over a whole stage or block: within a set, balance would give the last answer away.
        first = rng.random() < 0.5
        truths = rng.sample([(index % 2 == 0) == first for index in range(count)], count)
        sums = _deal(pool, truths, used, settings.max_offset, rng)
        used.update(one.problem for one in sums)
        return list(sums)

    def group(stage: str, block: int | None, sizes: Sequence[int]) -> list[Set]:
        rng = stream(seed, stage, block)
        sums = [] if stage == "letters" else deal(sum(sizes), rng)
        return [
            Set(
                stage,
                block,
                "".join(rng.sample(settings.letters, size)),
                tuple(sums.pop() for _ in sums[:size]),
            )
            for size in (rng.sample(sizes, len(sizes)) if block else sizes)
        ]

    # The test is dealt first, so that a short list of a lab's own sums is balanced where it counts.
    test = [one for block in range(1, settings.blocks + 1) for one in group("test", block, settings.set_sizes)]
    practice = group("letters", None, settings.letter_practice) + group("combined", None, settings.combined_practice)
    alone = tuple(deal(settings.sum_practice, stream(seed, "sums", 0)))
    broken_at = sum(row.kind == "recall" for row in saved) if attempt else None
    return Plan(
        settings=settings,
        seed=seed,
        attempt=attempt,
        broken_at=broken_at,
        pool=pool,
        sets=(*practice, *test),
        practice_sums=alone,
    )


def _deal(
    pool: Sequence[Sum], truths: Sequence[bool], used: Collection[str], max_offset: int, rng: Random
) -> tuple[Sum, ...]:
    """A different sum for each wanted truth. A lab's list may run short of one kind, or after breaks of both."""
    free = [one for one in pool if one.problem not in used]
    free = free if len(free) >= len(truths) else list(pool)
    listed = pool[0].shown is not None
    sums = []
    for is_true in truths:
        fitting = [at for at, one in enumerate(free) if one.is_true == is_true] if listed else []
        sums.append(free.pop(rng.choice(fitting or range(len(free)))).dealt(is_true, max_offset, rng))
    return tuple(sums)
