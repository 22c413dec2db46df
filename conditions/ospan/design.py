"""Plans a run of operation span from its seed, and works out from the saved rows what is left to do.

A run has up to four stages: `letters` alone, `sums` alone, the two `combined` for practice, and the `test`.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from conditions.listing import TrialList
from conditions.ospan.dealing import Dealer, deal_by_truth
from conditions.ospan.row import Row
from conditions.ospan.settings import MIN_CORRECT_FOR_DEADLINE, Settings
from conditions.ospan.sums import ListedSum, Sum, read_listed_sums
from conditions.seeds import stream


@dataclass(frozen=True)
class Set:
    """Holds the letters that are recalled together, and the sum that comes before each letter."""

    stage: str
    block: int | None  # None in practice.
    letters: str
    sums: tuple[Sum, ...]  # Empty where letters are practised alone.
    number: int = 0  # The `set` column of its rows. That depends on breaks, so `Plan.remaining_sets` gives it.


@dataclass(frozen=True)
class Plan:
    """Holds a run's sets in order, and the sums that are practised alone."""

    settings: Settings
    seed: int
    attempt: int  # How many breaks the run has had.
    interrupted_index: int | None  # The index in `sets` of the set that the last break interrupted.
    dealer: Dealer
    sets: tuple[Set, ...]
    practice_sums: tuple[Sum, ...]

    @property
    def trials_planned(self) -> int:
        """Count the test rows. A set has a row for each sum, and a row for its recall."""
        return sum(len(letter_set.letters) + 1 for letter_set in self.sets if letter_set.stage == "test")

    def remaining_sets(self, stage: str, saved: Sequence[Row]) -> list[Set]:
        """Return the sets of a stage that have not been recalled yet, numbered on from the saved rows.

        A set that a break interrupted is replaced by a fresh set of the same size. That holds even if it left no row,
        since its first sum and letter may have been seen.
        """
        sets_done = _count_recalls(saved)
        last_number = max((row.set or 0 for row in saved), default=0)
        remaining = list(self.sets[sets_done:])
        if remaining and sets_done == self.interrupted_index and remaining[0].stage == stage:
            remaining[0] = self._draw_fresh_set(sets_done, saved)
        return [
            replace(letter_set, number=number)
            for number, letter_set in enumerate(remaining, start=last_number + 1)
            if letter_set.stage == stage
        ]

    def remaining_sums_alone(self, saved: Sequence[Row]) -> Sequence[Sum]:
        """Return what is left of the current round of sums alone, or a new round if the last gave no deadline."""
        round_size = self.settings.sum_practice
        if round_size == 0:
            return ()
        practised = [row for row in saved if row.stage == "sums"]
        rounds_done, done_in_round = divmod(len(practised), round_size)
        if rounds_done == 0:
            return self.practice_sums[done_in_round:]
        if self.limit_ms(saved):
            return ()
        earlier_rounds = practised[: rounds_done * round_size]
        rng = stream(self.seed, "sums", rounds_done)
        sums = self._draw_other_sums(self.practice_sums, block=None, saved=earlier_rounds, rng=rng)
        return sums[done_in_round:]

    def limit_ms(self, saved: Sequence[Row]) -> int | None:
        """Return the time allowed for a sum, or None while the practice has yet to give a personal deadline."""
        settings = self.settings
        if not settings.personal_deadline:
            return settings.limit_ms
        practised = [row for row in saved if row.stage == "sums"]
        is_within_round = len(practised) % settings.sum_practice != 0
        if is_within_round:
            return None
        last_round = practised[-settings.sum_practice :]
        # With two screens, the time for solving is that on the first screen.
        times_ms = [row.problem_rt_ms or row.rt_ms or 0.0 for row in last_round if row.correct]
        return personal_deadline_ms(times_ms, settings.deadline_sds, settings.min_deadline_ms)

    def _draw_fresh_set(self, index: int, saved: Sequence[Row]) -> Set:
        planned = self.sets[index]
        rng = stream(self.seed, "set", index, self.attempt)
        letters = _draw_letters(self.settings, len(planned.letters), rng)
        sums = self._draw_other_sums(planned.sums, planned.block, saved, rng)
        return replace(planned, letters=letters, sums=sums)

    def _draw_other_sums(
        self, replaced: Sequence[Sum], block: int | None, saved: Sequence[Row], rng: Random
    ) -> tuple[Sum, ...]:
        """Draw sums that the run does not otherwise use, with as many true ones as `replaced` has.

        Where a conditions file has none left over for this block or for practice, the same sums come in a new order.
        """
        if not replaced:
            return ()
        pool = self.dealer.practice_pool if block is None else self.dealer.block_pools[block]
        used_problems = self._planned_problems() | {row.problem or "" for row in saved}
        left_over = [sum_ for sum_ in pool if sum_.problem not in used_problems]
        if self.dealer.has_separate_pools and len(left_over) < len(replaced):
            return tuple(rng.sample(replaced, len(replaced)))
        truths = rng.sample([sum_.is_true for sum_ in replaced], len(replaced))
        return deal_by_truth(pool, truths, used_problems, self.settings.max_offset, rng)

    def _planned_problems(self) -> set[str]:
        problems = {sum_.problem for sum_ in self.practice_sums}
        for letter_set in self.sets:
            problems.update(sum_.problem for sum_ in letter_set.sums)
        return problems


def personal_deadline_ms(times_ms: Sequence[float], sds: float, minimum_ms: int) -> int | None:
    """Return the mean time plus `sds` standard deviations, but at least `minimum_ms`. Too few times give None."""
    if len(times_ms) < MIN_CORRECT_FOR_DEADLINE:
        return None
    deadline_ms = statistics.mean(times_ms) + sds * statistics.stdev(times_ms)
    rounded_ms = math.floor(deadline_ms + 0.5)  # A half goes up, whereas round() takes it to the even number.
    return max(minimum_ms, rounded_ms)


def make_plan(
    settings: Settings,
    seed: int,
    listed: TrialList[ListedSum] | None = None,
    attempt: int = 0,
    saved: Sequence[Row] = (),
) -> Plan:
    """Draw a run's sets and practice sums. `attempt` and `saved` matter only for a run that is resumed."""
    dealer = Dealer(settings, read_listed_sums(listed) if listed else None)

    # The test is dealt first, so that a short conditions file is balanced where it counts.
    test_sets = []
    for block in dealer.block_pools:
        test_sets += _draw_test_block(settings, dealer, block, seed)
    letter_sets = _draw_letter_practice(settings, seed)
    combined_sets = _draw_combined_practice(settings, dealer, seed)
    practice_sums = dealer.deal(dealer.practice_pool, settings.sum_practice, stream(seed, "sums", 0))

    return Plan(
        settings=settings,
        seed=seed,
        attempt=attempt,
        interrupted_index=_count_recalls(saved) if attempt else None,
        dealer=dealer,
        sets=(*letter_sets, *combined_sets, *test_sets),
        practice_sums=tuple(practice_sums),
    )


def _draw_test_block(settings: Settings, dealer: Dealer, block: int, seed: int) -> list[Set]:
    """Draw a set of each size, in random order."""
    rng = stream(seed, "test", block)
    sums = dealer.deal(dealer.block_pools[block], sum(settings.set_sizes), rng)
    sums = dealer.put_in_order(sums, is_test=True, rng=rng)
    sizes = rng.sample(settings.set_sizes, len(settings.set_sizes))
    return _make_sets(settings, "test", block, sizes, sums, rng)


def _draw_letter_practice(settings: Settings, seed: int) -> list[Set]:
    rng = stream(seed, "letters", None)
    return _make_sets(settings, "letters", block=None, sizes=settings.letter_practice, sums=[], rng=rng)


def _draw_combined_practice(settings: Settings, dealer: Dealer, seed: int) -> list[Set]:
    rng = stream(seed, "combined", None)
    sums = dealer.deal(dealer.practice_pool, sum(settings.combined_practice), rng)
    sums = dealer.put_in_order(sums, is_test=False, rng=rng)
    return _make_sets(settings, "combined", block=None, sizes=settings.combined_practice, sums=sums, rng=rng)


def _make_sets(
    settings: Settings, stage: str, block: int | None, sizes: Sequence[int], sums: Sequence[Sum], rng: Random
) -> list[Set]:
    """Split the sums into sets of these sizes, and draw each set's letters."""
    sets = []
    start = 0
    for size in sizes:
        sets.append(Set(stage, block, _draw_letters(settings, size, rng), tuple(sums[start : start + size])))
        start += size
    return sets


def _draw_letters(settings: Settings, count: int, rng: Random) -> str:
    return "".join(rng.sample(settings.letters, count))


def _count_recalls(saved: Sequence[Row]) -> int:
    return sum(row.kind == "recall" for row in saved)
