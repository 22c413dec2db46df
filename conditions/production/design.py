"""The plan of a run of arithmetic production: which problems come, and in what order.

Within each block and operation, half of the problems are small and half are large. None comes twice in a block, and
none was practised.
"""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from random import Random

from conditions.errors import NumboothError
from conditions.facts.operations import SIZES
from conditions.facts.ranges import Fact, possible_facts
from conditions.listing import TrialList
from conditions.ordering import Limit, limited_order, no_order_error
from conditions.production.lists import check_problem
from conditions.production.problem import Problem
from conditions.production.settings import Settings
from conditions.seeds import stream

FEWEST_DIGITS_ALLOWED = 3  # So that the keypad gives no hint of how long an answer is.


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

    @functools.cached_property
    def most_digits(self) -> int:
        """Return how many digits a typed answer can have."""
        largest_answer = max(int(problem.result) for problem in self.practice + self.test)
        return max(FEWEST_DIGITS_ALLOWED, len(str(largest_answer)))

    def block_of(self, index: int) -> int:
        """Return the block of the test problem at this index: as its conditions file says, or else counted from 1."""
        listed_block = self.test[index].listing.block
        if listed_block is not None:
            return listed_block
        return index // self.block_length + 1


def make_plan(settings: Settings, seed: int, listed: TrialList[Problem] | None = None) -> Plan:
    """Draw a run's problems, or take them from the conditions file `listed`."""
    if listed:
        return _plan_from_list(listed, settings, seed)
    practice = _draw_practice(settings, seed, avoid=set())
    test: list[Problem] = []
    for block in range(settings.blocks):
        rng = stream(seed, "block", block)
        problems = _draw_block(settings, _facts_in(practice), rng)
        ordered = limited_order(problems, _limits_on_repeats(settings), rng, before=test[-settings.max_in_a_row :])
        if not ordered:
            raise no_order_error(settings.max_in_a_row)
        test += ordered
    return Plan(tuple(practice), tuple(test), block_length=len(test) // settings.blocks)


def _plan_from_list(listed: TrialList[Problem], settings: Settings, seed: int) -> Plan:
    """Order the rows of a conditions file. The practice is drawn, unless the file has a `phase` column."""
    for problem in listed.items:
        check_problem(problem, listed, settings)
    test = listed.test_order(stream(seed, "order"), _limits_on_repeats(settings))
    if listed.has_phase:
        practice = listed.practice_order(stream(seed, "practice"), settings.practice_rounds)
    else:
        practice = _draw_practice(settings, seed, avoid=_facts_in(test))
    return Plan(tuple(practice), tuple(test), block_length=len(test))


def _limits_on_repeats(settings: Settings) -> list[Limit[Problem]]:
    return [(lambda problem: problem.operation, settings.max_in_a_row)]


def _facts_in(problems: Iterable[Problem]) -> set[Fact]:
    return {Fact(problem.operation, problem.operand1, problem.operand2) for problem in problems}


def _problem_of(fact: Fact) -> Problem:
    return Problem(operation=fact.operation, operand1=fact.operand1, operand2=fact.operand2)


def _draw_block(settings: Settings, practised: Collection[Fact], rng: Random) -> list[Problem]:
    count_of_each_size = settings.problems_per_operation // 2
    problems = []
    for operation in settings.operations:
        for size in SIZES:
            pool = [fact for fact in possible_facts(operation, size, settings) if fact not in practised]
            if len(pool) < count_of_each_size:
                raise NumboothError(
                    f"problems_per_operation = {settings.problems_per_operation} needs {count_of_each_size} {size} "
                    f"{operation} problems, and the operand ranges and small_max_sum leave {len(pool)} after practice. "
                    "Widen the ranges, or ask for fewer problems in more blocks."
                )
            problems += [_problem_of(fact) for fact in rng.sample(pool, count_of_each_size)]
    return problems


def _draw_practice(settings: Settings, seed: int, avoid: Collection[Fact]) -> list[Problem]:
    """Draw every round of practice that might be needed. In a round, the operations and the sizes take turns."""
    rng = stream(seed, "practice")
    operations = rng.sample(settings.operations, len(settings.operations))
    used = set(avoid)
    problems = []
    for _ in range(settings.practice_rounds):
        facts_of_round = []
        for index in range(settings.practice_problems):
            lap, position = divmod(index, len(operations))
            operation = operations[position]
            size = SIZES[(lap + position) % 2]
            pool = possible_facts(operation, size, settings)
            if not pool:
                raise NumboothError(
                    f"The ranges of the operands and small_max_sum leave no {size} {operation} problem."
                )
            # A conditions file may hold every fact, and practice must then share some with it.
            fact = rng.choice([fact for fact in pool if fact not in used] or pool)
            used.add(fact)
            facts_of_round.append(fact)
        rng.shuffle(facts_of_round)
        problems += [_problem_of(fact) for fact in facts_of_round]
    return problems
