"""Says what a conditions file can set in operation span, and which trigger codes it must leave free."""

from collections.abc import Sequence

from conditions.listing import ListRules
from conditions.ospan.settings import Settings
from conditions.ospan.sums import ListedSum


def _timings_a_row_can_set(settings: Settings) -> list[str]:
    names = [] if settings.personal_deadline else ["limit_ms"]
    names += ["blank_before_letter_ms", "letter_ms", "blank_after_letter_ms"]
    if settings.sum_practice:
        names.append("sum_feedback_ms")
    return names


def _codes_the_task_sends(settings: Settings, rows_without_trigger: Sequence[ListedSum]) -> list[str]:
    """Name the task's trigger codes that are still sent. A row's trigger replaces that of its sum's first screen."""
    largest_set = max(settings.set_sizes + settings.letter_practice + settings.combined_practice)
    names = [f"letter/{position}" for position in range(1, largest_set + 1)]
    names += [f"recall/{size}" for size in range(1, largest_set + 1)]
    if rows_without_trigger or settings.two_screens:
        names += ["sum/true", "sum/false"]
    if rows_without_trigger and settings.two_screens:
        names.append("problem")
    return names


RULES = ListRules(
    row=ListedSum,
    timings=_timings_a_row_can_set,
    own_codes=_codes_the_task_sends,
    drawing_settings=("factors", "max_offset"),
    blocks_setting="blocks",
)
