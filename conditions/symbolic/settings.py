"""The types and limits of the settings of number comparison. `settings.toml` holds their values and meanings."""

import math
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
    """Holds the settings of one run, and refuses those that do not go together."""

    digits: tuple[Number, ...] = Field(min_length=2)
    repeats: PositiveCount
    both_orders: bool
    against_reference: bool
    reference: int | float  # A conditions file may be judged against 0.5, or against 0.
    max_in_a_row: PositiveCount
    practice_trials: int = Field(ge=0, le=100)
    fixation_ms: PositiveMs
    feedback_ms: Ms
    key_hints: bool
    picture_scale: float = Field(gt=0, le=10)

    @model_validator(mode="after")
    def _refuse_unusable_digits(self) -> "Settings":
        if len(set(self.digits)) < len(self.digits):
            raise ValueError("digits lists a value twice")
        return self

    @model_validator(mode="after")
    def _refuse_key_mapping_for_pairs(self) -> "Settings":
        if not self.against_reference and self.key_mapping != "standard":
            raise ValueError("key_mapping needs against_reference = true, since in a pair the larger side is chosen")
        return self

    def check_for_drawing(self) -> None:
        """Refuse digits and repeats that make too many trials."""
        if self.against_reference:
            trials_per_repeat = 2 * len(self.digits)  # Each digit comes in both blocks.
        elif self.both_orders:
            trials_per_repeat = math.perm(len(self.digits), 2)
        else:
            trials_per_repeat = math.comb(len(self.digits), 2)
        trials = trials_per_repeat * self.repeats
        if trials > MOST_TRIALS:
            raise ValueError(f"digits and repeats make {trials} trials, and the limit is {MOST_TRIALS}")
