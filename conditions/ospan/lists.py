"""What a conditions file can set in operation span, and which codes it must leave free."""

from collections.abc import Sequence

from conditions.listing import ListRules
from conditions.ospan.settings import Settings
from conditions.ospan.sums import ListedSum


def _timings(settings: Settings) -> list[str]:
    names = ["blank_before_letter_ms", "letter_ms", "blank_after_letter_ms"]
    if settings.sum_practice:
        names.append("sum_feedback_ms")
    return names if settings.personal_deadline else ["limit_ms", *names]


def _own_codes(settings: Settings, without_trigger: Sequence[ListedSum]) -> list[str]:
    longest = max(*settings.set_sizes, *settings.letter_practice, *settings.combined_practice, 0)
    names = [f"{kind}/{number}" for kind in ("letter", "recall") for number in range(1, longest + 1)]
    if without_trigger or settings.two_screens:
        names += ["sum/true", "sum/false"]
    return [*names, "problem"] if without_trigger and settings.two_screens else names


RULES = ListRules(
    row=ListedSum,
    timings=_timings,
    own_codes=_own_codes,
    drawing_settings=("factors", "max_offset"),
    blocks_setting="blocks",
)
