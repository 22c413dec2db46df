"""What a conditions file can set in arithmetic verification, and which trigger codes the file must leave free."""

from collections.abc import Sequence

from conditions.arithmetic.problem import Problem
from conditions.arithmetic.settings import Settings
from conditions.listing import ListRules

PART_CODE_NAMES = ("operand1", "operator", "operand2")  # Sent where an equation is shown part by part.
LARGEST_CODED_DISTANCE = 9  # An answer that is further off has the same code.


def code_name(problem: Problem, settings: Settings) -> str:
    """Name a problem's trigger code, such as `addition/small/off_by_2`."""
    size = problem.size_name(settings.small_max_sum)
    distance = min(LARGEST_CODED_DISTANCE, abs(problem.off_by))
    return f"{problem.operation}/{size}/off_by_{distance}"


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
)
