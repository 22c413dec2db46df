"""The columns that the two tasks of the Eucalculia trainer share: `subitizing` and `relational`.

Both flash quantities, and either can be run as training or as an assessment. A column marked "used" is read by scoring
if a file has it. The other columns are only a record.
"""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class FlashRow(Trial):
    """Records the level of a trial, and how its quantities were flashed."""

    training: bool = column("1 in training, 0 in an assessment.", "used")
    level: int = column("Difficulty level.", "used")
    max_value: int = column("The top of the level's value range.", "used")
    # These are empty for a relational question that shows no quantities. Where a quantity stays up until the answer,
    # `exposure_ms` and `flash_ok` are empty.
    format: str | None = column("How the quantity was drawn.", default=None)
    drawing_seed: int | None = column("With the value and format, rebuilds the drawing.", default=None)
    exposure_ms: int | None = column("The exposure asked for.", "used", default=None)
    exposure_shown_ms: float | None = column("The exposure measured, flip to flip.", default=None)
    flash_ok: bool | None = column("0 if the flash dropped a frame or was repeated.", "used", default=None)
