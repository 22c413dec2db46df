"""The row that records a trial of dot comparison."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the columns that are saved for each trial, beside those that every task has."""

    n_left: int = column("Dots on the left.", "needed", minimum=1)
    n_right: int = column("Dots on the right.", "needed", minimum=1)
    response: str | None = column(
        "The side that was said to have more.", "needed", levels=("L", "R"), words=("left", "right")
    )
    area_left: float | None = column("The left dots' total area; ours is a share of the field.", "used", minimum=0)
    area_right: float | None = column("The same on the right.", "used", minimum=0)
    hull_left: float | None = column("The area of the left dots' convex hull, in the same unit.", "used", minimum=0)
    hull_right: float | None = column("The same on the right.", "used", minimum=0)
    ratio_planned: float | None = column(
        "The ratio that was planned, which these numbers come near.", "used", minimum=1
    )
    drawing_seed: int = column("With a side's number, area and hull, rebuilds it. The right side's is 1 more.")
    exposure_shown_ms: float = column("The exposure measured, flip to flip.")
    flash_ok: bool = column("0 if the arrays dropped a frame or were shown again.", "used")
