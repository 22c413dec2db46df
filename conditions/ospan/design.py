"""A run's sets from its seed, and what is left of them given the rows already saved."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.listing import TrialList
from conditions.ospan.dealing import Dealer, deal_by_truth
from conditions.ospan.row import Row
from conditions.ospan.settings import MIN_CORRECT_FOR_DEADLINE, Settings
from conditions.ospan.sums import ListedSum, Sum, listed_sums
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
    dealer: Dealer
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
        return replace(old, letters=letters, sums=self._spare(old.sums, old.block, saved, rng))

    def _spare(self, old: Sequence[Sum], block: int | None, saved: Sequence[Row], rng: Random) -> tuple[Sum, ...]:
        """Others with the same truths. Where a lab's design has none left over, the same again."""
        pool = self.dealer.practice_pool if block is None else self.dealer.block_pools[block]
        planned = [*self.practice_sums, *(each for one in self.sets for each in one.sums)]
        used = {one.problem for one in planned} | {row.problem or "" for row in saved}
        if not old or (self.dealer.is_divided and sum(one.problem not in used for one in pool) < len(old)):
            return tuple(rng.sample(old, len(old)))
        truths = rng.sample([one.is_true for one in old], len(old))
        return deal_by_truth(pool, truths, used, self.settings.max_offset, rng)

    def sums_alone(self, saved: Sequence[Row]) -> Iterator[Sum]:
        """What is left of the current round of sums alone, or a new round if the last gave no deadline."""
        count, done = self.settings.sum_practice, [row for row in saved if row.stage == "sums"]
        if not count or (len(done) >= count and self.limit_ms(saved)):
            return
        lap, place = divmod(len(done), count)
        sums = self.practice_sums
        if lap:
            earlier = done[: lap * count]
            sums = self._spare(sums, None, earlier, stream(self.seed, "sums", lap))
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
    settings: Settings,
    seed: int,
    listed: TrialList[ListedSum] | None = None,
    attempt: int = 0,
    saved: Sequence[Row] = (),
) -> Plan:
    dealer = Dealer(settings, listed_sums(listed) if listed else None)

    def group(stage: str, block: int | None, sizes: Sequence[int], pool: Sequence[Sum]) -> list[Set]:
        rng, is_test = stream(seed, stage, block), stage == "test"
        sums = iter([] if stage == "letters" else dealer.in_order(dealer.deal(pool, sum(sizes), rng), is_test, rng))
        return [
            Set(stage, block, "".join(rng.sample(settings.letters, size)), tuple(itertools.islice(sums, size)))
            for size in (rng.sample(sizes, len(sizes)) if is_test else sizes)
        ]

    # The test is dealt first, so that a short list of a lab's own sums is balanced where it counts.
    test = [one for block, pool in dealer.block_pools.items() for one in group("test", block, settings.set_sizes, pool)]
    letters = group("letters", None, settings.letter_practice, ())
    combined = group("combined", None, settings.combined_practice, dealer.practice_pool)
    alone = dealer.deal(dealer.practice_pool, settings.sum_practice, stream(seed, "sums", 0))
    return Plan(
        settings=settings,
        seed=seed,
        attempt=attempt,
        broken_at=sum(row.kind == "recall" for row in saved) if attempt else None,
        dealer=dealer,
        sets=(*letters, *combined, *test),
        practice_sums=tuple(alone),
    )
