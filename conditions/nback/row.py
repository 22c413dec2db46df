"""The row that records one channel of one n-back trial."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial

CHANNELS = ("letter", "position", "sound")


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Records an item, and whether its key was pressed. A trial of the dual task has two rows."""

    rt_ms: float | None = column("Time from onset_s to the first press.", "used", minimum=0, default=None)
    block: int = column("Every block that was begun, practice included, has a number of its own.", "needed")
    n: int = column("How far back a match is.", "needed", minimum=1)
    channel: str | None = column("What was to be matched.", "used", levels=CHANNELS)
    item: str = column("The letter, or the square's place from 1 to 8, clockwise from the top left.", "needed")
    pressed: bool = column("1 if its key was pressed before the next trial.", "needed")
    target: bool = column("1 if the item matches the one n back.", words=("no target", "target"))
    lure: bool = column("1 if it is no target, and matches the one n − 1 or n + 1 back.", words=("no lure", "lure"))
    block_trials: int | None = column("Trials in a whole block. One that has fewer is not scored.", "used", minimum=1)
    adaptive: bool | None = column("1 if n followed the participant.", "used")
