"""The row that records a trial of number comparison."""

from dataclasses import dataclass

from conditions.columns import column
from conditions.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the columns that are saved for each trial, beside those that every task has."""

    number: float = column("The number judged; in a pair, the right-hand one.", "needed", whole=True)
    reference: float = column("What it was judged against; in a pair, the left-hand one.", "needed", whole=True)
    response: str | None = column("What `number` was judged to be.", "needed", levels=("larger", "smaller"))
    hand: str | None = column(
        "The side of the key or button that was pressed.", "used", levels=("L", "R"), words=("left", "right")
    )
    distance: float = column("The difference between the two, without its sign.", whole=True)
    block: int = column("From 1. Practice has that of the block that it leads to.")
    larger_hand: str = column("The side that meant larger.", levels=("L", "R"), words=("left", "right"))
