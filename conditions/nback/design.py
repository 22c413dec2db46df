"""Decides which block of n-back comes next.

That is worked out afresh from the saved rows, so a resumed run and the next day's run go on in the same way.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from conditions.nback.blocks import Block, draw_block
from conditions.nback.row import Row
from conditions.nback.settings import MAX_N, Settings
from conditions.seeds import stream
from conditions.speech.sounds import Sound


def whole_blocks(saved: Iterable[Row], settings: Settings, phase: str = "test") -> list[list[Row]]:
    """Return the rows of each block of a phase, leaving out the blocks that were interrupted."""
    blocks = []
    for _, group in itertools.groupby(saved, key=lambda row: row.block):
        rows = list(group)
        rows_if_whole = (rows[0].block_trials or 0) * len(settings.channels)
        if rows[0].phase == phase and len(rows) == rows_if_whole:
            blocks.append(rows)
    return blocks


def n_after(block: Sequence[Row], settings: Settings) -> int:
    """Return the n that follows a block: one more after few errors in each channel, one less after many in all."""
    n = block[0].n
    # `correct` is None on the first n trials, and those are no errors.
    errors_by_channel = [
        sum(row.channel == channel and row.correct is False for row in block) for channel in settings.channels
    ]
    if max(errors_by_channel) < settings.rise_below_errors:
        return min(n + 1, MAX_N)
    if sum(errors_by_channel) > settings.fall_above_errors:
        return max(n - 1, 1)
    return n


def n_reached(earlier: Iterable[tuple[Settings, Sequence[Row]]]) -> int | None:
    """Return the n that follows the last whole block of the earlier runs, by that run's settings, or None."""
    n = None
    for settings, rows in earlier:
        blocks = whole_blocks(rows, settings)
        if blocks:
            n = n_after(blocks[-1], settings)
    return n


@dataclass(frozen=True)
class Plan:
    """Chooses the n of each block, and draws the block when it is due."""

    settings: Settings
    seed: int
    carried_n: int | None = None  # The n that the participant's earlier runs reached.
    speech: Mapping[str, Sound] = field(default_factory=dict)  # By letter. Empty except in the dual task.

    @property
    def blocks_planned(self) -> int:
        """Count the test blocks."""
        return self.settings.blocks if self.settings.adaptive else len(self.settings.levels)

    @property
    def trials_planned(self) -> int:
        """Count the rows that will be scored."""
        return self.blocks_planned * self.settings.scored_trials * len(self.settings.channels)

    def next_n(self, saved: Sequence[Row]) -> int | None:
        """Return the n of the next test block, or None once the run is over."""
        settings = self.settings
        blocks_done = whole_blocks(saved, settings)
        if len(blocks_done) >= self.blocks_planned:
            return None
        if not settings.adaptive:
            return settings.levels[len(blocks_done)]
        if blocks_done:
            return n_after(blocks_done[-1], settings)
        return self.carried_n or settings.levels[0]

    def needs_practice(self, n: int, saved: Sequence[Row]) -> bool:
        """Say whether a practice block is due: before each new n, or where n adapts, only when training begins."""
        if self.settings.practice_trials == 0:
            return False
        practised_ns = [rows[0].n for rows in whole_blocks(saved, self.settings, "practice")]
        if self.settings.adaptive:
            return not practised_ns and self.carried_n is None
        return n not in practised_ns

    def draw(self, n: int, *labels: object, is_practice: bool = False) -> Block:
        """Draw a block. The labels join the seed, so the same labels always give the same block."""
        scored_trials = self.settings.practice_trials if is_practice else None
        return draw_block(self.settings, n, stream(self.seed, "block", *labels), scored_trials)

    def refuse_impossible_blocks(self) -> None:
        """Draw a block of every kind that the run might need, so that an impossible one is refused before the run."""
        settings = self.settings
        possible_ns = range(1, MAX_N + 1) if settings.adaptive else set(settings.levels)
        for n in possible_ns:
            self.draw(n, "trial")
            if settings.practice_trials:
                self.draw(n, "trial", is_practice=True)
