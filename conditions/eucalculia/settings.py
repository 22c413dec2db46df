"""Settings and columns common to both modes."""

import itertools
from dataclasses import dataclass
from random import Random
from typing import Annotated, Literal

from pydantic import Field, model_validator

from conditions.columns import column
from conditions.settings import Ms, PositiveCount, PositiveMs, TaskSettings
from conditions.trial import Trial

MAX_VALUE = 20  # Two ten-frames.


class FlashSettings(TaskSettings):
    training: bool
    adaptive: bool
    levels: tuple[Annotated[int, Field(ge=2, le=MAX_VALUE)], ...] = Field(min_length=1)
    start_level: PositiveCount
    formats: tuple[Literal["dots", "dice", "ten_frame", "tally", "digit"], ...] = Field(min_length=1)
    max_random_dots: int = Field(ge=1, le=MAX_VALUE)
    fixation_ms: PositiveMs
    mask_ms: Ms
    feedback_ms: Ms
    review: bool
    exposure_ms: PositiveMs
    min_exposure_ms: PositiveMs
    max_exposure_ms: PositiveMs
    shorter_ms: Ms
    longer_ms: Ms

    @model_validator(mode="after")
    def _consistent(self) -> "FlashSettings":
        if any(low >= high for low, high in itertools.pairwise(self.levels)):
            raise ValueError("levels must rise from one to the next")
        if self.start_level > len(self.levels):
            raise ValueError(f"start_level can be at most {len(self.levels)}, the number of levels")
        if self.adapts and not self.min_exposure_ms <= self.exposure_ms <= self.max_exposure_ms:
            limits = f"{self.min_exposure_ms} and {self.max_exposure_ms}"
            raise ValueError(f"exposure_ms must lie between min_exposure_ms and max_exposure_ms, {limits}")
        if set(self.formats) == {"dots"} and self.levels[-1] > self.max_random_dots:
            raise ValueError(f"dots is the only format, so max_random_dots must be at least {self.levels[-1]}")
        return self

    @property
    def adapts(self) -> bool:
        return self.training and self.adaptive

    def draw_format(self, value: int, rng: Random) -> str:
        return rng.choice([name for name in self.formats if name != "dots" or value <= self.max_random_dots])


@dataclass(frozen=True, kw_only=True)
class FlashRow(Trial):
    training: bool = column("1 in training, 0 in an assessment.", "used")
    level: int = column("Difficulty level.", "used")
    max_value: int = column("The top of the level's value range.", "used")
    format: str | None = column("How the quantity was drawn.", default=None)
    drawing_seed: int | None = column("With the value and format, rebuilds the drawing.", default=None)
    exposure_ms: int | None = column("The exposure asked for.", "used", default=None)
    exposure_shown_ms: float | None = column("The exposure measured, flip to flip.", default=None)
    flash_ok: bool | None = column("0 if the flash dropped a frame or was repeated.", "used", default=None)
