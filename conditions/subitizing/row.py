"""The row that records a subitizing trial."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.eucalculia.row import FlashRow
from conditions.trial import SpokenTrial


@dataclass(frozen=True, kw_only=True)
class Row(FlashRow, SpokenTrial):
    """Records a quantity, and the number that was entered for it."""

    value: int = column("The quantity shown.", "needed", minimum=0)
    response: int | None = column("The number entered or said.", "needed")
    submit_ms: float | None = column("Time from onset_s to the press that ended the answer.")
    mask_end_ms: float | None = column("Time from onset_s to the end of the mask.")
