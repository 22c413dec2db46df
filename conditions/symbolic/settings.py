"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import (
    LeftRightSettings,
    ListSettings,
    MappedSettings,
    Ms,
    PhaseSettings,
    PositiveCount,
    PositiveMs,
)

Number = Annotated[int, Field(ge=1, le=99)]
MOST_TRIALS = 2000


class Settings(LeftRightSettings, MappedSettings, PhaseSettings, ListSettings):
    digits: tuple[Number, ...] = Field(min_length=2)
    repeats: PositiveCount
    both_orders: bool
    against_reference: bool
    reference: Number
    max_in_a_row: PositiveCount
    practice_trials: int = Field(ge=0, le=100)
    fixation_ms: PositiveMs
    feedback_ms: Ms
    key_hints: bool

    @model_validator(mode="after")
    def _possible(self) -> "Settings":
        count = len(self.digits)
        if len(set(self.digits)) < count:
            raise ValueError("digits lists a value twice")
        if self.against_reference:
            if self.reference in self.digits or not min(self.digits) < self.reference < max(self.digits):
                raise ValueError(f"digits must lie on both sides of the reference, {self.reference}, and leave it out")
            trials = 2 * count * self.repeats
        elif self.key_mapping != "standard":
            raise ValueError("key_mapping needs against_reference = true, since in a pair the larger side is chosen")
        else:
            trials = count * (count - 1) * self.repeats // (1 if self.both_orders else 2)
        if trials > MOST_TRIALS:
            raise ValueError(f"digits and repeats make {trials} trials, and the limit is {MOST_TRIALS}")
        return self
