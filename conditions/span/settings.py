"""The settings that both span tasks have. Each task's `settings.toml` holds their values and meanings."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from conditions.settings import Ms, PositiveMs, TaskSettings

Length = Annotated[int, Field(ge=1, le=30)]


class SpanSettings(TaskSettings):
    """Holds the directions, the practice and the timing of a span task."""

    directions: tuple[Literal["forward", "backward"], ...] = Field(min_length=1)
    practice_trials: int = Field(ge=0, le=100)
    practice_length: Length
    fixation_ms: PositiveMs
    item_ms: PositiveMs
    item_every_ms: PositiveMs
    feedback_ms: Ms
    blank_after_ms: Ms

    @model_validator(mode="after")
    def _refuse_impossible_directions_or_timing(self) -> "SpanSettings":
        if len(set(self.directions)) < len(self.directions):
            raise ValueError("directions lists one twice")
        if self.item_ms > self.item_every_ms:
            raise ValueError("item_ms cannot be longer than item_every_ms")
        return self
