"""What a conditions file can set in arithmetic verification, and which codes it must leave free."""

from collections.abc import Sequence

from conditions.arithmetic.problem import Problem
from conditions.arithmetic.settings import Settings
from conditions.listing import ListRules

PARTS = ("operand1", "operator", "operand2")


def code_name(problem: Problem, settings: Settings) -> str:
    size = "large" if problem.is_large(settings.small_max_sum) else "small"
    return f"{problem.operation}/{size}/off_by_{min(9, abs(problem.off_by))}"


def _timings(settings: Settings) -> list[str]:
    always = ["fixation_ms", "fixation_jitter_ms", "deadline_ms", "blank_after_ms", "feedback_ms"]
    return [*always, "part_ms", "part_blank_ms"] if settings.sequential else always


def _own_codes(settings: Settings, without_trigger: Sequence[Problem]) -> list[str]:
    # A row that cannot be worked out is refused later, with the reason.
    names = [code_name(one, settings) for one in without_trigger if one.operation != "division" or one.operand2]
    return [*names, *PARTS] if settings.sequential else names


RULES = ListRules(
    row=Problem,
    timings=_timings,
    own_codes=_own_codes,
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
