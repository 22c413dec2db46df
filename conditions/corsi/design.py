"""Sequences of blocks, and the rule for stopping."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.corsi.settings import Settings
from conditions.span.design import SpanPlan


@dataclass(frozen=True)
class Plan(SpanPlan[Settings]):
    @property
    def trials_planned(self) -> int:
        """How many trials there will be depends on the answers, so only each direction's last one is counted."""
        return len(self.settings.directions)

    def next_length(self, direction: str, rights: Sequence[bool]) -> int | None:
        settings = self.settings
        lengths_done, begun = divmod(len(rights), settings.trials_per_length)
        has_failed = lengths_done and not begun and not any(rights[-settings.trials_per_length :])
        length = settings.shortest + lengths_done
        return None if has_failed or length > settings.longest else length

    def draw(self, length: int, rng: Random) -> tuple[int, ...]:
        return tuple(rng.sample(range(1, len(self.settings.blocks) + 1), length))
