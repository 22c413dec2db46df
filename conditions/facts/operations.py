"""The four operations, and the rule for a problem's size."""

import operator
from typing import Literal

Operation = Literal["addition", "subtraction", "multiplication", "division"]
SYMBOLS = {"addition": "+", "subtraction": "−", "multiplication": "×", "division": "÷"}
CALCULATE = {
    "addition": operator.add,
    "subtraction": operator.sub,
    "multiplication": operator.mul,
    "division": operator.truediv,
}
SIZES = ("small", "large")
SMALL_MAX_SUM = 10  # The limit of a small problem, for data that do not say which limit they were made under.
DECIMALS = 6  # Results are rounded to so many, so that 0.1 + 0.2 is 0.3 exactly.


def result_of(operation: str, operand1: float, operand2: float) -> float:
    """Work out a problem's true result."""
    return round(float(CALCULATE[operation](operand1, operand2)), DECIMALS)


def terms_of(operation: str, operand1: float, operand2: float) -> tuple[float, float]:
    """Return the two numbers that decide a problem's size.

    They are the operands, except that a division has those of the multiplication that it undoes: 56 ÷ 7 has 8, 7.
    """
    if operation == "division":
        return result_of(operation, operand1, operand2), operand2
    return operand1, operand2


def size_of(terms: tuple[float, float], small_max_sum: int) -> str:
    """Return `small` if the terms sum to `small_max_sum` or less, signs aside. Otherwise `large`."""
    first_term, second_term = terms
    return "small" if round(abs(first_term) + abs(second_term), DECIMALS) <= small_max_sum else "large"
