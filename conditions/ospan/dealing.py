"""Dealing sums out of a pool: ours, or the part of a lab's list that belongs to a block or to practice."""

import math
from collections.abc import Collection, Sequence
from random import Random

from conditions.errors import NumboothError, notify
from conditions.listing import TrialList
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum, all_sums


class Dealer:
    """Uses no sum again until all in its pool have been used."""

    def __init__(self, settings: Settings, listed: TrialList[Sum] | None) -> None:
        self._settings, self._listed = settings, listed
        self._used: set[str] = set()
        self.pool = listed.items if listed else all_sums(*settings.factors)
        self.has_blocks = listed is not None and listed.test[0].listing.block is not None
        self.is_divided = listed is not None and (listed.has_phase or self.has_blocks)
        test = tuple(listed.test) if listed else self.pool
        self.block_pools = dict.fromkeys(range(1, settings.blocks + 1), test)
        if listed and self.has_blocks:
            self.block_pools = {rows[0].listing.block or 0: tuple(rows) for rows in listed.blocks}
        self.practice_pool = tuple(listed.practice) if listed and listed.has_phase else self.pool
        self._check_numbers()

    def _check_numbers(self) -> None:
        settings, listed = self._settings, self._listed
        in_block, practice = sum(settings.set_sizes), settings.sum_practice + sum(settings.combined_practice)
        test = in_block * len(self.block_pools)
        needs = []
        if self.has_blocks:
            needs += [(f"in block {number}", in_block, len(rows)) for number, rows in self.block_pools.items()]
        if listed and listed.has_phase:
            needs += [("for practice", practice, len(listed.practice)), ("for the test", test, len(listed.test))]
        else:
            needs.append(("in all, practice included", test + practice, len(self.pool)))
        source = str(listed.path) if listed else f"factors = {list(settings.factors)}"
        for what, needed, given in needs:
            if given * settings.repetitions < needed:
                again = f", or set repetitions = {math.ceil(needed / given)}" if listed and given else ""
                raise NumboothError(
                    f"The run needs {needed} different sums {what}, and {source} gives {given}. Add more{again}."
                )
        if listed and (spare := len(self.pool) - test - practice) > 0:
            notify(f"The run needs only {test + practice} sums, so it leaves out {spare} of the file's.")

    def deal(self, pool: Sequence[Sum], count: int, rng: Random) -> list[Sum]:
        # Balanced over a whole stage or block: within a set, balance would give the last answer away.
        first, listed = rng.random() < 0.5, self._listed
        truths = rng.sample([(index % 2 == 0) == first for index in range(count)], count)
        sums: list[Sum] = []
        while len(sums) < count:
            if self._used >= (own := {one.problem for one in pool}):
                self._used -= own
            free = [one for one in pool if one.problem not in self._used][: count - len(sums)]
            if not listed or listed.shuffle:
                wanted = truths[len(sums) : len(sums) + len(free)]
                free = list(deal_by_truth(pool, wanted, self._used, self._settings.max_offset, rng))
            self._used.update(one.problem for one in free)
            sums += free
        return sums

    def in_order(self, sums: list[Sum], is_test: bool, rng: Random) -> list[Sum]:
        if self._listed and not self._listed.shuffle:
            return sums
        if self._listed and self._listed.max_in_a_row_by and is_test:
            return self._listed.ordered(sums, rng)
        return sums[::-1]  # Any order would do, but a seed must keep giving this one.


def deal_by_truth(
    pool: Sequence[Sum], truths: Sequence[bool], used: Collection[str], max_offset: int, rng: Random
) -> tuple[Sum, ...]:
    """A different sum for each wanted truth. A lab's list may run short of one kind, or after breaks of both."""
    free = [one for one in pool if one.problem not in used]
    while len(free) < len(truths):
        free = list(pool) if len(free) < len(pool) else [*free, *pool]
    listed = pool[0].shown is not None
    sums = []
    for is_true in truths:
        fitting = [at for at, one in enumerate(free) if one.is_true == is_true] if listed else []
        sums.append(free.pop(rng.choice(fitting or range(len(free)))).dealt(is_true, max_offset, rng))
    return tuple(sums)
