"""The row that records one sequence of digit span or block span."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

DIRECTIONS = ("forward", "backward")
SEPARATOR = "|"  # Between the items in `presented` and `recalled`.


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Records a sequence, and how the participant gave it back."""

    rt_ms: float | None = column("Time from onset_s to the first press.", "used", minimum=0, default=None)
    direction: str = column("The order in which to give it back.", "needed", levels=DIRECTIONS)
    length: int = column("Items in the sequence.", minimum=1)
    presented: str = column("The items as they came, such as 4|7|2.", "needed")
    recalled: str | None = column("The items as they were entered.", "needed")
    submit_ms: float | None = column("Time from onset_s to Done.")
    ends_direction: bool = column("1 on the last test trial of a direction.", "used")
