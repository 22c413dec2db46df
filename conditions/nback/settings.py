"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.keys import Key
from conditions.settings import Count, PositiveCount, PositiveMs, TaskSettings

MAX_N = 12
N = Annotated[int, Field(ge=1, le=MAX_N)]


class Settings(TaskSettings):
    """Holds the settings of n-back."""

    levels: tuple[N, ...] = Field(min_length=1)
    adaptive: bool
    blocks: int = Field(ge=1, le=200)
    carry_over: bool
    rise_below_errors: PositiveCount
    fall_above_errors: Count
    dual: bool
    letters: str = Field(pattern=r"^[A-Z]{5,26}$")
    scored_trials: int = Field(ge=2, le=200)
    targets: PositiveCount
    shared_targets: Count
    lures: Count
    practice_trials: int = Field(ge=0, le=200)
    item_ms: PositiveMs
    item_every_ms: PositiveMs
    fixation_ms: PositiveMs
    match_key: Key
    position_key: Key
    key_hints: bool

    @property
    def channels(self) -> tuple[str, ...]:
        """Name what is to be matched. Each channel has its own items, targets and key."""
        return ("position", "sound") if self.dual else ("letter",)

    @property
    def answer_keys(self) -> list[str]:
        """List the keys in use. Only the dual task uses `position_key`."""
        return [self.position_key, self.match_key] if self.dual else [self.match_key]

    @model_validator(mode="after")
    def _refuse_impossible_design(self) -> "Settings":
        if len(set(self.letters)) < len(self.letters):
            raise ValueError("letters has one twice")
        if self.item_ms >= self.item_every_ms:
            raise ValueError("item_ms must be shorter than item_every_ms, or a repeated item could not be seen")
        if self.targets + self.lures >= self.scored_trials:
            raise ValueError("targets and lures together must be fewer than scored_trials")
        trials_with_a_target = 2 * self.targets - self.shared_targets  # In the dual task.
        if self.dual and (self.shared_targets > self.targets or trials_with_a_target > self.scored_trials):
            raise ValueError("shared_targets cannot exceed targets, and both channels' targets must fit in a block")
        if self.dual and self.match_key == self.position_key:
            raise ValueError("match_key and position_key must differ")
        if self.adaptive and len(self.levels) > 1:
            raise ValueError("with adaptive = true, levels holds only the n to start from")
        return self
