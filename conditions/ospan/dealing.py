"""Deals sums out of a pool, as cards are dealt from a pack.

The pool is every sum that we generate, or the part of a conditions file that belongs to a block or to practice.
"""

import math
from collections.abc import Collection, Sequence
from random import Random

from conditions.errors import NumboothError, notify
from conditions.listing import TrialList
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum, all_sums


class Dealer:
    """Deals a run's sums, and uses no sum again until all in its pool have been used.

    A design that needs more sums than there are is refused when the dealer is made.

    Attributes:
        has_blocks: Whether a conditions file says which block each sum belongs to.
        has_separate_pools: Whether a conditions file sets sums aside for practice or for a block.
        block_pools: The sums that each test block may use, by the block's number.
        practice_pool: The sums that practice may use.
    """

    def __init__(self, settings: Settings, listed: TrialList[Sum] | None) -> None:
        self._settings = settings
        self._listed = listed
        self._used_problems: set[str] = set()
        self._whole_pool = listed.items if listed else all_sums(*settings.factors)

        self.has_blocks = listed is not None and listed.test[0].listing.block is not None
        self.has_separate_pools = listed is not None and (listed.has_phase or self.has_blocks)
        self.practice_pool = tuple(listed.practice) if listed and listed.has_phase else self._whole_pool
        if listed and self.has_blocks:
            self.block_pools = {sums[0].listing.block or 0: tuple(sums) for sums in listed.blocks}
        else:
            test_pool = tuple(listed.test) if listed else self._whole_pool
            self.block_pools = dict.fromkeys(range(1, settings.blocks + 1), test_pool)
        self._check_pool_sizes()

    def deal(self, pool: Sequence[Sum], count: int, rng: Random) -> list[Sum]:
        """Deal `count` sums, half of them true. An unshuffled conditions file gives its next rows instead.

        Deal for a whole stage or block at once. If each set were balanced, that would give its last answer away.
        """
        truths = _balanced_truths(count, rng)
        problems_in_pool = {sum_.problem for sum_ in pool}
        sums: list[Sum] = []
        while len(sums) < count:
            if problems_in_pool <= self._used_problems:  # The pool is used up, so it begins again.
                self._used_problems -= problems_in_pool
            unused = [sum_ for sum_ in pool if sum_.problem not in self._used_problems]
            batch_size = min(len(unused), count - len(sums))
            if self._keeps_file_order:
                batch: Sequence[Sum] = unused[:batch_size]
            else:
                batch_truths = truths[len(sums) : len(sums) + batch_size]
                batch = deal_by_truth(pool, batch_truths, self._used_problems, self._settings.max_offset, rng)
            self._used_problems.update(sum_.problem for sum_ in batch)
            sums += batch
        return sums

    def put_in_order(self, sums: list[Sum], is_test: bool, rng: Random) -> list[Sum]:
        """Return dealt sums in the order in which they are shown."""
        if self._keeps_file_order:
            return sums
        if self._listed and self._listed.max_in_a_row_by and is_test:
            return self._listed.ordered(sums, rng)
        return sums[::-1]  # Any order would do, but a seed must keep giving this one.

    @property
    def _keeps_file_order(self) -> bool:
        return self._listed is not None and not self._listed.shuffle

    def _check_pool_sizes(self) -> None:
        """Refuse a pool that is too small, and tell the operator if some sums of a conditions file are left out."""
        settings = self._settings
        listed = self._listed
        needed_in_block = sum(settings.set_sizes)
        needed_for_test = needed_in_block * len(self.block_pools)
        needed_for_practice = settings.sum_practice + sum(settings.combined_practice)
        needed_in_all = needed_for_test + needed_for_practice

        if self.has_blocks:
            for block, pool in self.block_pools.items():
                self._refuse_if_too_few(len(pool), needed_in_block, f"in block {block}")
        if listed and listed.has_phase:
            self._refuse_if_too_few(len(listed.practice), needed_for_practice, "for practice")
            self._refuse_if_too_few(len(listed.test), needed_for_test, "for the test")
        else:
            self._refuse_if_too_few(len(self._whole_pool), needed_in_all, "in all, practice included")

        left_out = len(self._whole_pool) - needed_in_all
        if listed and left_out > 0:
            notify(f"The run needs only {needed_in_all} sums, so it leaves out {left_out} of the file's.")

    def _refuse_if_too_few(self, available: int, needed: int, purpose: str) -> None:
        if available * self._settings.repetitions >= needed:
            return
        source = str(self._listed.path) if self._listed else f"factors = {list(self._settings.factors)}"
        remedy = "Add more"
        if self._listed and available > 0:
            remedy += f", or set repetitions = {math.ceil(needed / available)}"
        raise NumboothError(
            f"The run needs {needed} different sums {purpose}, and {source} gives {available}. {remedy}."
        )


def deal_by_truth(
    pool: Sequence[Sum], truths: Sequence[bool], used_problems: Collection[str], max_offset: int, rng: Random
) -> tuple[Sum, ...]:
    """Deal a different sum for each of `truths`: a true sum for True, and a false sum for False.

    A conditions file may run short of one kind, and then gives the other kind. After breaks it may run short of both,
    and then its sums are used again.
    """
    available = [sum_ for sum_ in pool if sum_.problem not in used_problems]
    if len(available) < len(truths):
        available = list(pool)
    while len(available) < len(truths):
        available += pool

    has_fixed_answers = pool[0].shown is not None  # A generated sum can be made either true or false.
    sums = []
    for is_true in truths:
        candidates: Sequence[int] = range(len(available))
        if has_fixed_answers:
            fitting = [index for index in candidates if available[index].is_true == is_true]
            candidates = fitting or candidates
        chosen = available.pop(rng.choice(candidates))
        sums.append(chosen.with_proposed_answer(is_true, max_offset, rng))
    return tuple(sums)


def _balanced_truths(count: int, rng: Random) -> list[bool]:
    """Return as many True as False, in random order. If the count is odd, chance decides which has one more."""
    first = rng.random() < 0.5
    alternating = [first if index % 2 == 0 else not first for index in range(count)]
    return rng.sample(alternating, count)
