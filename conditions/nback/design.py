"""Which block comes next. That is a fold over saved rows, so a resumed run and the next day go on alike."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from conditions.nback.blocks import Block, draw_block
from conditions.nback.row import Row
from conditions.nback.settings import MOST_N, Settings
from conditions.seeds import stream
from conditions.speech.sounds import Sound


def whole_blocks(saved: Iterable[Row], settings: Settings, phase: str = "test") -> list[list[Row]]:
    """Without those that were interrupted."""
    blocks = (list(rows) for _, rows in itertools.groupby(saved, key=lambda row: row.block))
    return [
        rows
        for rows in blocks
        if rows[0].phase == phase and len(rows) == (rows[0].block_trials or 0) * len(settings.channels)
    ]


def n_after(block: Sequence[Row], settings: Settings) -> int:
    errors = [sum(row.correct is False for row in block if row.channel == name) for name in settings.channels]
    if max(errors) < settings.rise_below_errors:
        return min(block[0].n + 1, MOST_N)
    return max(1, block[0].n - 1) if sum(errors) > settings.fall_above_errors else block[0].n


def n_reached(earlier: Iterable[tuple[Settings, Sequence[Row]]]) -> int | None:
    """None where no run has a whole block. Each goes by its own settings."""
    ends = [n_after(block, settings) for settings, rows in earlier for block in whole_blocks(rows, settings)]
    return ends[-1] if ends else None


@dataclass(frozen=True)
class Plan:
    settings: Settings
    seed: int
    carried_n: int | None = None
    speech: Mapping[str, Sound] = field(default_factory=dict)

    @property
    def blocks(self) -> int:
        return self.settings.blocks if self.settings.adaptive else len(self.settings.levels)

    @property
    def trials_planned(self) -> int:
        """The scored rows."""
        return self.blocks * self.settings.scored_trials * len(self.settings.channels)

    def next_n(self, saved: Sequence[Row]) -> int | None:
        """None once the run is over."""
        settings, done = self.settings, whole_blocks(saved, self.settings)
        if len(done) >= self.blocks:
            return None
        if not settings.adaptive:
            return settings.levels[len(done)]
        return n_after(done[-1], settings) if done else self.carried_n or settings.levels[0]

    def needs_practice(self, n: int, saved: Sequence[Row]) -> bool:
        settings = self.settings
        practised = [rows[0].n for rows in whole_blocks(saved, settings, "practice")]
        has_begun_before = bool(practised or self.carried_n)
        is_known = has_begun_before if settings.adaptive else n in practised
        return bool(settings.practice_trials) and not is_known

    def block(self, n: int, *labels: object, is_practice: bool = False) -> Block:
        scored = self.settings.practice_trials if is_practice else None
        return draw_block(self.settings, n, stream(self.seed, "block", *labels), scored)
