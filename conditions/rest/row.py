"""The row that records one block of rest."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

EYES = ("open", "closed")


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Records a block of rest that lasted its whole time."""

    rt_ms: float | None = column("Always empty, since rest takes no answer.", "used", minimum=0, default=None)
    eyes: str = column("What the participant was told to do with their eyes.", "needed", levels=EYES)
    rested_s: float = column("How long the block lasted, flip to flip.", "needed", minimum=0)
