"""What a conditions file can set on the number line."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.listing import Listable, ListRules


@dataclass(frozen=True, kw_only=True)
class ListedTarget(Listable):
    """Declares the columns that this task reads from a conditions file."""

    target: int = column("The number to place.", "needed")
    line_min: int | None = column("The line's left end, if not the setting's.", default=None)
    line_max: int | None = column("Its right end.", default=None)


RULES = ListRules(
    row=ListedTarget,
    timings=lambda settings: ("blank_ms",),  # The timings that a row can set.
    # If every row brings its trigger code, the task sends none of its own. Otherwise it may send any (None).
    own_codes=lambda settings, without_trigger: None if without_trigger else (),
    drawing_settings=("stretches", "targets"),
    practice_setting="practice_trials",
)
