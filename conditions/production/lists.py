"""What a conditions file can set in arithmetic production, and which trigger codes the file must leave free."""

from collections.abc import Sequence

from conditions.facts.written import columns_of_problem
from conditions.listing import ListRules, TrialList
from conditions.production.problem import Problem
from conditions.production.settings import LONGEST_SPOKEN_DEADLINE_MS, Settings

LARGEST_ANSWER = 999_999


def code_name(problem: Problem, settings: Settings) -> str:
    """Name a problem's trigger code, such as `addition/small`."""
    return f"{problem.operation}/{problem.size_name(settings.small_max_sum)}"


def check_problem(problem: Problem, listed: TrialList[Problem], settings: Settings) -> None:
    """Refuse a row of a conditions file whose answer could not be entered, or could not be recorded."""
    if _divides_by_zero(problem):
        raise listed.refusal(problem, "it divides by zero")
    if problem.result % 1 != 0 or not 0 <= problem.result <= LARGEST_ANSWER:
        why = f"its answer is {problem.result:g}, and answers are whole numbers from 0 to {LARGEST_ANSWER}"
        raise listed.refusal(problem, why)
    if settings.spoken and not 0 < problem.listing.applied_to(settings).deadline_ms <= LONGEST_SPOKEN_DEADLINE_MS:
        raise listed.refusal(problem, f"a spoken answer needs a deadline_ms of at most {LONGEST_SPOKEN_DEADLINE_MS}")


def _divides_by_zero(problem: Problem) -> bool:
    return problem.operation == "division" and problem.operand2 == 0


def _codes_in_use(settings: Settings, without_trigger: Sequence[Problem]) -> list[str]:
    """Name the codes that the task itself will send, given the rows that bring no trigger code."""
    # A division by zero has no code. The design refuses its row later, with the reason.
    names = [code_name(problem, settings) for problem in without_trigger if not _divides_by_zero(problem)]
    if settings.strategies:
        names.append("strategy")
    return names


RULES = ListRules(
    row=Problem,
    timings=lambda settings: ["fixation_ms", "fixation_jitter_ms", "deadline_ms", "blank_after_ms", "feedback_ms"],
    own_codes=_codes_in_use,
    drawing_settings=(
        "operations",
        "problems_per_operation",
        "addends",
        "factors",
        "max_minuend",
        "max_subtrahend",
        "blocks",
    ),
    practice_setting="practice_problems",
    shown_columns=("operand1", "operator", "operand2"),
    in_one_cell=columns_of_problem,
)
