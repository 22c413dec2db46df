"""Which facts can be drawn. A *fact* is a problem without an answer, such as 7 × 8."""

import itertools
from typing import Annotated, NamedTuple

from pydantic import Field, model_validator

from conditions.facts.operations import Operation, result_of, size_of
from conditions.settings import PositiveCount, TaskSettings

Operand = Annotated[int, Field(ge=1, le=99)]


class FactSettings(TaskSettings):
    """Holds the settings that say which facts can be drawn. Each task's `settings.toml` explains them."""

    operations: tuple[Operation, ...] = Field(min_length=1)
    small_max_sum: PositiveCount
    addends: tuple[Operand, Operand]
    factors: tuple[Operand, Operand]
    max_minuend: Operand
    max_subtrahend: Operand

    @model_validator(mode="after")
    def _refuse_repeated_operations(self) -> "FactSettings":
        if len(set(self.operations)) < len(self.operations):
            raise ValueError("operations lists a value twice")
        return self


class Fact(NamedTuple):
    """Holds an operation and its operands. Their order counts: 3 + 4 and 4 + 3 are two facts."""

    operation: str
    operand1: float
    operand2: float

    @property
    def result(self) -> int:
        """Work out the true result."""
        return int(result_of(self.operation, self.operand1, self.operand2))


def possible_facts(operation: str, size: str, settings: FactSettings) -> list[Fact]:
    """List the small or the large facts of an operation that the operand ranges allow."""
    facts = []
    for first, second in _possible_terms(operation, settings):
        if size_of((first, second), settings.small_max_sum) == size:
            # A division undoes the multiplication of its terms: 8 and 7 give 56 ÷ 7.
            operand1 = first * second if operation == "division" else first
            facts.append(Fact(operation, operand1, second))
    return facts


def _possible_terms(operation: str, settings: FactSettings) -> list[tuple[int, int]]:
    if operation == "subtraction":
        pairs = []
        for minuend in range(2, settings.max_minuend + 1):
            largest_subtrahend = min(minuend - 1, settings.max_subtrahend)
            pairs += [(minuend, subtrahend) for subtrahend in range(1, largest_subtrahend + 1)]
        return pairs
    lowest, highest = settings.addends if operation == "addition" else settings.factors
    terms = range(lowest, highest + 1)
    return list(itertools.product(terms, terms))
