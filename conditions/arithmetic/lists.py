"""What a conditions file can set in arithmetic verification, and which trigger codes the file must leave free."""

import math
from collections.abc import Sequence

from conditions.arithmetic.problem import Problem
from conditions.arithmetic.settings import Settings
from conditions.facts.operations import CALCULATE, DECIMALS
from conditions.facts.written import columns_of_equation
from conditions.listing import ListRules, TrialList

PART_CODE_NAMES = ("operand1", "operator", "operand2")  # Sent where an equation is shown part by part.
LARGEST_CODED_DISTANCE = 9  # An answer that is further off has the same code.
SMALLEST_ERROR = 0.001  # A false answer that is nearer than this was probably meant to be true.


def code_name(problem: Problem, settings: Settings) -> str:
    """Name a problem's trigger code, such as `addition/small/off_by_2`."""
    size = problem.size_name(settings.small_max_sum)
    distance = min(LARGEST_CODED_DISTANCE, math.ceil(abs(problem.off_by)))  # Only a true answer gets 0.
    return f"{problem.operation}/{size}/off_by_{distance}"


def check_problem(problem: Problem, listed: TrialList[Problem]) -> None:
    """Refuse a row of a conditions file if it could be called true or false only by rounding."""
    numbers = (problem.operand1, problem.operand2, problem.shown)
    if any(round(number, DECIMALS) != number for number in numbers):
        raise listed.refusal(problem, f"a number may have at most {DECIMALS} decimals")
    if problem.operation == "division":
        division = f"{problem.operand1:g} ÷ {problem.operand2:g}"
        all_are_whole = all(number % 1 == 0 for number in numbers)
        if problem.operand2 == 0 or (all_are_whole and problem.result % 1 != 0):
            raise listed.refusal(problem, f"{division} has no whole result")
    exact_result = CALCULATE[problem.operation](problem.operand1, problem.operand2)
    if not math.isclose(exact_result, problem.result, rel_tol=1e-12, abs_tol=1e-12):
        raise listed.refusal(problem, f"its result has more than {DECIMALS} decimals")
    if 0 < abs(problem.off_by) < SMALLEST_ERROR:
        raise listed.refusal(
            problem,
            f"its answer is off by only {abs(problem.off_by):f}, so it would count as false. For thirds and their "
            "like, give whole numbers of thirds, and the fractions as the text to show",
        )


def _timings_a_row_can_set(settings: Settings) -> list[str]:
    timings = ["fixation_ms", "fixation_jitter_ms", "deadline_ms", "blank_after_ms", "feedback_ms"]
    if settings.sequential:
        timings += ["part_ms", "part_blank_ms"]
    return timings


def _codes_in_use(settings: Settings, without_trigger: Sequence[Problem]) -> list[str]:
    """Name the codes that the task itself will send, given the rows that bring no trigger code."""
    names = []
    for problem in without_trigger:
        # A division by zero has no code. The design refuses its row later, with the reason.
        divides_by_zero = problem.operation == "division" and problem.operand2 == 0
        if not divides_by_zero:
            names.append(code_name(problem, settings))
    if settings.sequential:
        names += PART_CODE_NAMES
    return names


RULES = ListRules(
    row=Problem,
    timings=_timings_a_row_can_set,
    own_codes=_codes_in_use,
    drawing_settings=(
        "operations",
        "problems_per_operation",
        "distances",
        "addends",
        "factors",
        "max_minuend",
        "max_subtrahend",
        "blocks",
    ),
    practice_setting="practice_problems",
    shown_columns=("operand1", "operator", "operand2", "shown"),
    in_one_cell=columns_of_equation,
)
