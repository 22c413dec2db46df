"""What a conditions file can set in number comparison."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.listing import Listable, ListRules


@dataclass(frozen=True, kw_only=True)
class ListedNumber(Listable):
    """Declares the columns that this task reads from a conditions file."""

    number: float = column("The number judged; in a pair, the right-hand one.", "needed")
    reference: float | None = column("In a pair, the left-hand one.", default=None)


RULES = ListRules(
    row=ListedNumber,
    timings=lambda settings: ("fixation_ms", "feedback_ms"),  # The timings that a row can set.
    # If every row brings its trigger code, the task sends none of its own. Otherwise it may send any (None).
    own_codes=lambda settings, without_trigger: None if without_trigger else (),
    drawing_settings=("digits", "repeats", "both_orders"),
    practice_setting="practice_trials",
    shown_columns=("number", "reference"),
)
