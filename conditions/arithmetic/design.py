"""Drawing a balanced run of problems from a seed."""

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from conditions.arithmetic.problem import CALCULATE, Problem
from conditions.arithmetic.settings import Settings
from conditions.errors import NumboothError
from conditions.ordering import limited_order, no_order
from conditions.seeds import stream
from conditions.tables.reading import read_conditions

Fact = tuple[str, int, int]  # An operation and its ordered operands.


@dataclass(frozen=True)
class Plan:
    practice: tuple[Problem, ...]
    test: tuple[Problem, ...]
    block_length: int

    @property
    def trials_planned(self) -> int:
        return len(self.test)


def make_plan(settings: Settings, seed: int, conditions: Path | None = None) -> Plan:
    if conditions:
        listed = list(read_conditions(conditions, Problem).values())
        practice = _practice(settings, {_fact(problem) for problem in listed}, seed)
        if settings.shuffle_conditions:
            rng = stream(seed, "order")
            # A lab's list may be too lopsided for the limit on repeats, and is then simply shuffled.
            listed = _ordered(listed, [], settings.max_in_a_row, rng) or rng.sample(listed, len(listed))
        return Plan(tuple(practice), tuple(listed), len(listed))

    practice = _practice(settings, (), seed)
    practised = {_fact(problem) for problem in practice}
    test: list[Problem] = []
    for block in range(settings.blocks):
        rng = stream(seed, "block", block)
        problems = [one for name in settings.operations for one in _balanced(name, settings, practised, rng)]
        ordered = _ordered(problems, test, settings.max_in_a_row, rng)
        if not ordered:
            raise no_order(settings.max_in_a_row)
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
    return [(operation, a, b) for a, b in pairs if (a + b > settings.small_max_sum) == large]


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
            step = 2 * len(settings.distances)
            raise NumboothError(
                f"problems_per_operation = {settings.problems_per_operation} needs {len(offsets)} {size} "
                f"{operation} problems, and the operand ranges and small_max_sum leave {available} after "
                f"practice. That allows at most {2 * available // step * step}."
            )
        rng.shuffle(pool)
        # Few facts can be shown far too low, so the lowest offsets choose first.
        for offset in sorted(offsets):
            fact = next((fact for fact in pool if _result(fact) + offset >= 1), None)
            if fact is None:
                raise NumboothError(
                    f"Too few {size} {operation} problems can be shown {-offset} too low. Use smaller "
                    "distances or a lower problems_per_operation."
                )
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
                f"practice_problems = {count}; {index} fit."
            )
        # A lab's list may hold every fact, and practice must then share some with it.
        fact = rng.choice([fact for fact in pool if fact not in taken] or pool)
        wrong = [sign * distance for distance in settings.distances for sign in (1, -1)]
        offset = 0 if is_true else rng.choice([offset for offset in wrong if _result(fact) + offset >= 1])
        problems.append(_problem(fact, offset))
    return rng.sample(problems, count)


def _ordered(problems: Sequence[Problem], before: Sequence[Problem], limit: int, rng: Random) -> list[Problem]:
    """With at most `limit` in a row of one truth or operation; empty if no such order was found."""
    traits: list[Callable[[Problem], object]] = [lambda one: one.off_by == 0, lambda one: one.operation]
    return limited_order(problems, [(trait, limit) for trait in traits], rng, before[-limit:])
