"""Draws the sequences of block span, and decides when a direction is over."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.corsi.settings import Settings
from conditions.span.design import SpanPlan


@dataclass(frozen=True)
class Plan(SpanPlan[Settings]):
    """Gives a few trials at each length, and goes on to the next length if any of them was right."""

    @property
    def trials_planned(self) -> int:
        """Count only the last trial of each direction, since the number of trials depends on the answers."""
        return len(self.settings.directions)

    def next_length(self, direction: str, outcomes: Sequence[bool]) -> int | None:
        """Return the next length, or None after the longest or after a length with no right trial."""
        settings = self.settings
        lengths_done, trials_at_this_length = divmod(len(outcomes), settings.trials_per_length)
        has_just_finished_a_length = lengths_done > 0 and trials_at_this_length == 0
        if has_just_finished_a_length and not any(outcomes[-settings.trials_per_length :]):
            return None
        length = settings.shortest + lengths_done
        return length if length <= settings.longest else None

    def draw_items(self, length: int, rng: Random) -> tuple[int, ...]:
        """Draw the numbers of the blocks, from 1. No block comes twice."""
        block_numbers = range(1, len(self.settings.blocks) + 1)
        return tuple(rng.sample(block_numbers, length))
