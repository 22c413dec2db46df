"""The settings that both Eucalculia modes have. Each mode's `settings.toml` holds their values and meanings."""

import itertools
from random import Random
from typing import Annotated, Literal

from pydantic import Field, model_validator

from conditions.settings import Ms, PositiveCount, PositiveMs, TaskSettings

MAX_VALUE = 20  # Two ten-frames.


class FlashSettings(TaskSettings):
    """Holds the settings of the levels, the flash and the feedback."""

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
    keypad: bool
    exposure_ms: PositiveMs
    min_exposure_ms: PositiveMs
    max_exposure_ms: PositiveMs
    shorter_ms: Ms
    longer_ms: Ms

    @model_validator(mode="after")
    def _refuse_impossible_levels_or_exposures(self) -> "FlashSettings":
        if any(lower >= higher for lower, higher in itertools.pairwise(self.levels)):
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
        """Say whether the level and the exposure follow the participant's answers."""
        return self.training and self.adaptive

    def draw_format(self, value: int, rng: Random) -> str:
        """Draw a format for a value. Random dots are used only up to `max_random_dots`."""
        formats = [name for name in self.formats if name != "dots" or value <= self.max_random_dots]
        return rng.choice(formats)
