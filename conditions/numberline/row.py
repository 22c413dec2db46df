"""The row that records a trial on the number line. No estimate is right or wrong, so `correct` stays empty."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the columns that are saved for each trial, beside those that every task has."""

    # Every task has rt_ms. It is declared again because this task can be scored without it.
    rt_ms: float | None = column("Time from onset_s to the first press.", "used", minimum=0, default=None)
    target: float = column("The number to place.", "needed", whole=True)
    estimate: float | None = column("The number at the place that was confirmed.", "needed")
    line_min: float | None = column("The line's left end; 0 if empty.", "used", whole=True)
    line_max: float = column("Its right end.", "needed", whole=True)
    start: float = column("The number at which the pointer waited, and the marker appeared if a key came first.")
    submit_ms: float | None = column("Time from onset_s to the confirmation.")
    block: int | None = column("Test block, where a conditions file gives one.", default=None, since=3)
