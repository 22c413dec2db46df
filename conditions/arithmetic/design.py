"""The plan of a run of arithmetic verification: which equations come, and in what order.

Within each block and operation, half of the problems are small and half are true, and the false ones are spread evenly
over the distances. Size, distance and the direction of the error are crossed as evenly as the counts allow.

A *fact* is a problem without its proposed answer, such as 7 × 8. An *offset* is the proposed answer minus the true one.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from random import Random

from conditions.arithmetic.lists import check_problem
from conditions.arithmetic.problem import Problem
from conditions.arithmetic.remedies import suggest_settings
from conditions.arithmetic.settings import Settings
from conditions.errors import NumboothError
from conditions.facts.operations import SIZES
from conditions.facts.ranges import Fact, possible_facts
from conditions.listing import TrialList
from conditions.ordering import Limit, limited_order
from conditions.seeds import stream

LOWEST_ANSWER = 1  # No drawn problem proposes 0 or a negative number.


@dataclass(frozen=True)
class Plan:
    """Holds a run's problems, in the order in which they come."""

    practice: tuple[Problem, ...]  # Every round that might be needed.
    test: tuple[Problem, ...]
    block_length: int

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run."""
        return len(self.test)

    def block_of(self, index: int) -> int:
        """Return the block of the test problem at this index: as its conditions file says, or else counted from 1."""
        listed_block = self.test[index].listing.block
        if listed_block is not None:
            return listed_block
        return index // self.block_length + 1


def make_plan(settings: Settings, seed: int, listed: TrialList[Problem] | None = None) -> Plan:
    """Draw a run's problems, or take them from the conditions file `listed`.

    Settings that allow no plan are refused, with nearby values that do allow one.
    """
    # No change of settings can mend a fault in the file, so such a fault is refused here, with no suggestion.
    listed_test = _listed_test_problems(listed, settings, seed) if listed else []

    def plan_with(settings: Settings, seed: int) -> Plan:
        if listed:
            practice = _practice_for_list(listed, listed_test, settings, seed)
            return Plan(tuple(practice), tuple(listed_test), block_length=len(listed_test))
        return _draw_plan(settings, seed)

    try:
        return plan_with(settings, seed)
    except NumboothError as error:
        raise NumboothError(f"{error} {suggest_settings(settings, seed, plan_with)}") from None


def _listed_test_problems(listed: TrialList[Problem], settings: Settings, seed: int) -> list[Problem]:
    """Check all the rows of a conditions file, and put its test rows in order."""
    for problem in listed.items:
        check_problem(problem, listed)
    return listed.test_order(stream(seed, "order"), _limits_on_repeats(settings))


def _practice_for_list(listed: TrialList[Problem], test: list[Problem], settings: Settings, seed: int) -> list[Problem]:
    """Take the practice from the conditions file if that has a `phase` column, and otherwise draw it."""
    if listed.has_phase:
        return listed.practice_order(stream(seed, "practice"), settings.practice_rounds)
    return _draw_practice(settings, seed, avoid=_facts_in(test))


def _draw_plan(settings: Settings, seed: int) -> Plan:
    practice = _draw_practice(settings, seed, avoid=set())
    practised = _facts_in(practice)

    test: list[Problem] = []
    for block in range(settings.blocks):
        rng = stream(seed, "block", block)
        problems = []
        for operation in settings.operations:
            problems += _draw_balanced_problems(operation, settings, practised, rng)

        end_of_last_block = test[-settings.max_in_a_row :]
        ordered = limited_order(problems, _limits_on_repeats(settings), rng, end_of_last_block)
        if not ordered:
            raise NumboothError(f"No order was found with max_in_a_row = {settings.max_in_a_row}.")
        test += ordered
    return Plan(tuple(practice), tuple(test), block_length=len(test) // settings.blocks)


def _limits_on_repeats(settings: Settings) -> list[Limit[Problem]]:
    """Allow only `max_in_a_row` problems in a row to share their right answer, or their operation."""
    return [
        (lambda problem: problem.is_true_equation, settings.max_in_a_row),
        (lambda problem: problem.operation, settings.max_in_a_row),
    ]


def _facts_in(problems: list[Problem]) -> set[Fact]:
    return {Fact(problem.operation, problem.operand1, problem.operand2) for problem in problems}


def _allows(fact: Fact, offset: int) -> bool:
    """Say whether the answer with this offset is high enough to be shown."""
    return fact.result + offset >= LOWEST_ANSWER


def _with_offset(fact: Fact, offset: int) -> Problem:
    """Make the problem whose proposed answer is off by this much."""
    return Problem(operation=fact.operation, operand1=fact.operand1, operand2=fact.operand2, shown=fact.result + offset)


def _draw_balanced_problems(
    operation: str, settings: Settings, practised: Collection[Fact], rng: Random
) -> list[Problem]:
    """Draw one block's problems of one operation. No fact comes twice, and none that was practised."""
    problems = []
    for size, offsets in _draw_offsets(settings, rng).items():
        pool = [fact for fact in possible_facts(operation, size, settings) if fact not in practised]
        if len(pool) < len(offsets):
            raise NumboothError(
                f"problems_per_operation = {settings.problems_per_operation} needs {len(offsets)} {size} "
                f"{operation} problems, and the operand ranges and small_max_sum leave {len(pool)} after practice."
            )
        rng.shuffle(pool)

        # Few facts can be shown far too low, so the lowest offsets choose first.
        for offset in sorted(offsets):
            fact = _first_that_allows(offset, pool)
            if fact is None:
                raise NumboothError(f"Too few {size} {operation} problems can be shown {-offset} too low.")
            pool.remove(fact)
            problems.append(_with_offset(fact, offset))
    return problems


def _first_that_allows(offset: int, facts: list[Fact]) -> Fact | None:
    for fact in facts:
        if _allows(fact, offset):
            return fact
    return None


def _draw_offsets(settings: Settings, rng: Random) -> dict[str, list[int]]:
    """Draw one operation's offsets for its `small` and its `large` problems. An offset of 0 makes a true problem."""
    half = settings.problems_per_operation // 2
    count_by_distance = {0: half}
    for distance in settings.distances:
        count_by_distance[distance] = half // len(settings.distances)

    # An odd count leaves a problem over. Half of those spare problems are small, and the others large.
    with_spare = [distance for distance, count in count_by_distance.items() if count % 2 == 1]
    spare_is_small = rng.sample(with_spare, len(with_spare) // 2)
    # Where too high and too low cannot be equally frequent, the spare answers take the two directions in turn.
    spare_signs = itertools.cycle(rng.sample((1, -1), 2))

    offsets: dict[str, list[int]] = {"small": [], "large": []}
    for distance, count in count_by_distance.items():
        small_count = count // 2
        if distance in spare_is_small:
            small_count += 1
        offsets["small"] += _too_high_and_too_low(distance, small_count, spare_signs)
        offsets["large"] += _too_high_and_too_low(distance, count - small_count, spare_signs)
    return offsets


def _too_high_and_too_low(distance: int, count: int, spare_signs: Iterator[int]) -> list[int]:
    """Return `count` offsets at one distance, half of them in each direction."""
    if distance == 0:
        return [0] * count
    offsets = [distance, -distance] * (count // 2)
    if count % 2 == 1:
        offsets.append(distance * next(spare_signs))
    return offsets


def _draw_practice(settings: Settings, seed: int, avoid: set[Fact]) -> list[Problem]:
    """Draw every round of practice that might be needed. Each round also avoids the facts of the rounds before."""
    rng = stream(seed, "practice")
    problems: list[Problem] = []
    for _ in range(settings.practice_rounds):
        problems += _draw_practice_round(settings, avoid | _facts_in(problems), rng)
    return problems


def _draw_practice_round(settings: Settings, avoid: set[Fact], rng: Random) -> list[Problem]:
    """Draw a round in which half of the problems are true, and the operations and sizes take turns."""
    count = settings.practice_problems
    operations = rng.sample(settings.operations, len(settings.operations))
    truths = rng.sample([index % 2 == 0 for index in range(count)], count)

    problems: list[Problem] = []
    for index, is_true in enumerate(truths):
        # Sizes alternate along the operations, and an operation changes its size each time that it comes round.
        lap, position = divmod(index, len(operations))
        operation = operations[position]
        size = SIZES[(lap + position) % 2]

        in_this_round = _facts_in(problems)
        pool = [fact for fact in possible_facts(operation, size, settings) if fact not in in_this_round]
        if not pool:
            raise NumboothError(
                f"The {operation} operand range and small_max_sum leave too few problems for "
                f"practice_problems = {count}."
            )
        # A conditions file may hold every fact, and practice must then share some with it.
        unused = [fact for fact in pool if fact not in avoid]
        fact = rng.choice(unused or pool)

        offset = 0 if is_true else _draw_false_offset(fact, settings, rng)
        problems.append(_with_offset(fact, offset))
    return rng.sample(problems, count)


def _draw_false_offset(fact: Fact, settings: Settings, rng: Random) -> int:
    offsets = []
    for distance in settings.distances:
        offsets += [distance, -distance]
    return rng.choice([offset for offset in offsets if _allows(fact, offset)])
