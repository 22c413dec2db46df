"""Drawing a balanced run of problems from a seed."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from random import Random

from conditions.arithmetic.problem import CALCULATE, Problem
from conditions.arithmetic.remedies import what_would_work
from conditions.arithmetic.settings import Settings
from conditions.errors import NumboothError
from conditions.listing import TrialList
from conditions.ordering import Limit, limited_order
from conditions.seeds import stream

Fact = tuple[str, int, int]  # An operation and its ordered operands.


@dataclass(frozen=True)
class Plan:
    practice: tuple[Problem, ...]
    test: tuple[Problem, ...]
    block_length: int

    @property
    def trials_planned(self) -> int:
        return len(self.test)


def make_plan(settings: Settings, seed: int, listed: TrialList[Problem] | None = None) -> Plan:
    test = _from_list(listed, settings, seed) if listed else []

    def plan(settings: Settings, seed: int) -> Plan:
        if not listed:
            return _drawn(settings, seed)
        if listed.has_phase:
            practice = listed.practice_order(stream(seed, "practice"), settings.practice_rounds)
        else:
            practice = _practice(settings, {_fact(problem) for problem in test}, seed)
        return Plan(tuple(practice), tuple(test), len(test))

    try:
        return plan(settings, seed)
    except NumboothError as error:
        raise NumboothError(f"{error} {what_would_work(settings, seed, plan)}") from None


def _from_list(listed: TrialList[Problem], settings: Settings, seed: int) -> list[Problem]:
    for one in listed.items:
        if one.operation == "division" and (one.operand2 == 0 or one.operand1 % one.operand2):
            raise listed.refusal(one, f"{one.operand1} ÷ {one.operand2} has no whole result")
    return listed.test_order(stream(seed, "order"), _limits(settings))


def _drawn(settings: Settings, seed: int) -> Plan:
    practice = _practice(settings, (), seed)
    practised = {_fact(problem) for problem in practice}
    test: list[Problem] = []
    for block in range(settings.blocks):
        rng = stream(seed, "block", block)
        problems = [one for name in settings.operations for one in _balanced(name, settings, practised, rng)]
        ordered = limited_order(problems, _limits(settings), rng, test[-settings.max_in_a_row :])
        if not ordered:
            raise NumboothError(f"No order was found with max_in_a_row = {settings.max_in_a_row}.")
        test += ordered
    return Plan(tuple(practice), tuple(test), len(test) // settings.blocks)


def _fact(problem: Problem) -> Fact:
    return problem.operation, problem.operand1, problem.operand2


def _result(fact: Fact) -> int:
    return int(CALCULATE[fact[0]](fact[1], fact[2]))


def _problem(fact: Fact, offset: int) -> Problem:
    return Problem(operation=fact[0], operand1=fact[1], operand2=fact[2], shown=_result(fact) + offset)


def _facts(operation: str, large: bool, settings: Settings) -> list[Fact]:
    if operation == "subtraction":
        minuends = range(2, settings.max_minuend + 1)
        pairs = [(a, b) for a in minuends for b in range(1, min(a - 1, settings.max_subtrahend) + 1)]
    else:
        low, high = settings.addends if operation == "addition" else settings.factors
        pairs = [(a, b) for a in range(low, high + 1) for b in range(low, high + 1)]
    pairs = [(a, b) for a, b in pairs if (a + b > settings.small_max_sum) == large]
    return [(operation, a * b if operation == "division" else a, b) for a, b in pairs]


def _offsets(settings: Settings, rng: Random) -> tuple[list[int], list[int]]:
    """One operation's signed offsets for small and for large problems, each cell split as evenly as it can be."""
    half = settings.problems_per_operation // 2
    counts = {0: half} | dict.fromkeys(settings.distances, half // len(settings.distances))
    odd = [distance for distance, count in counts.items() if count % 2]
    extra_small = rng.sample(odd, len(odd) // 2)
    spare_signs = itertools.cycle(rng.sample((1, -1), 2))
    small: list[int] = []
    large: list[int] = []
    for distance, count in counts.items():
        in_small = count // 2 + (distance in extra_small)
        for offsets, cell in ((small, in_small), (large, count - in_small)):
            offsets += [distance, -distance] * (cell // 2)
            if cell % 2:
                offsets.append(distance and distance * next(spare_signs))
    return small, large


def _balanced(operation: str, settings: Settings, practised: Collection[Fact], rng: Random) -> list[Problem]:
    problems = []
    for large, offsets in zip((False, True), _offsets(settings, rng), strict=True):
        pool = [fact for fact in _facts(operation, large, settings) if fact not in practised]
        available, size = len(pool), "large" if large else "small"
        if available < len(offsets):
            raise NumboothError(
                f"problems_per_operation = {settings.problems_per_operation} needs {len(offsets)} {size} "
                f"{operation} problems, and the operand ranges and small_max_sum leave {available} after practice."
            )
        rng.shuffle(pool)
        # Few facts can be shown far too low, so the lowest offsets choose first.
        for offset in sorted(offsets):
            fact = next((fact for fact in pool if _result(fact) + offset >= 1), None)
            if fact is None:
                raise NumboothError(f"Too few {size} {operation} problems can be shown {-offset} too low.")
            pool.remove(fact)
            problems.append(_problem(fact, offset))
    return problems


def _practice(settings: Settings, taken: Collection[Fact], seed: int) -> list[Problem]:
    """Every round that might be needed."""
    problems: list[Problem] = []
    rng = stream(seed, "practice")
    for _ in range(settings.practice_rounds):
        problems += _practice_round(settings, {*taken, *map(_fact, problems)}, rng)
    return problems


def _practice_round(settings: Settings, taken: Collection[Fact], rng: Random) -> list[Problem]:
    count, operations = settings.practice_problems, rng.sample(settings.operations, len(settings.operations))
    truths = rng.sample([index % 2 == 0 for index in range(count)], count)
    problems: list[Problem] = []
    for index, is_true in enumerate(truths):
        lap, place = divmod(index, len(operations))
        used = {_fact(problem) for problem in problems}
        pool = [fact for fact in _facts(operations[place], (lap + place) % 2 == 1, settings) if fact not in used]
        if not pool:
            raise NumboothError(
                f"The {operations[place]} operand range and small_max_sum leave too few problems for "
                f"practice_problems = {count}."
            )
        # A lab's list may hold every fact, and practice must then share some with it.
        fact = rng.choice([fact for fact in pool if fact not in taken] or pool)
        wrong = [sign * distance for distance in settings.distances for sign in (1, -1)]
        offset = 0 if is_true else rng.choice([offset for offset in wrong if _result(fact) + offset >= 1])
        problems.append(_problem(fact, offset))
    return rng.sample(problems, count)


def _limits(settings: Settings) -> list[Limit[Problem]]:
    return [(lambda one: one.off_by == 0, settings.max_in_a_row), (lambda one: one.operation, settings.max_in_a_row)]
