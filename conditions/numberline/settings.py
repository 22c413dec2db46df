"""The types and limits of the settings of the number line. `settings.toml` holds their values and meanings."""

import math
from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import LeftRightSettings, ListSettings, PhaseSettings, PositiveMs

FARTHEST_FROM_ZERO = 1_000_000
Number = Annotated[int, Field(ge=-FARTHEST_FROM_ZERO, le=FARTHEST_FROM_ZERO)]


class Settings(LeftRightSettings, PhaseSettings, ListSettings):
    """Holds the settings of one run, and refuses a line that cannot hold its targets."""

    line_min: Number
    line_max: Number
    stretches: int = Field(ge=1, le=1000)
    targets: tuple[Number, ...] = Field(max_length=1000)
    practice_trials: int = Field(ge=0, le=100)
    practice_within_pct: float = Field(gt=0, le=100)
    blank_ms: PositiveMs
    nudge_pct: float = Field(ge=0.05, le=10)

    @property
    def ends(self) -> tuple[int, int]:
        """Return the numbers at the line's left and right ends."""
        return self.line_min, self.line_max

    @property
    def length(self) -> int:
        """Return the line's length, in its own numbers."""
        return self.line_max - self.line_min

    def targets_in_stretch(self, index: int) -> list[int]:
        """List the whole numbers in one of the line's equal stretches, except for the line's ends and midpoint."""
        first = self.line_min + math.ceil(index * self.length / self.stretches)
        first_of_next = self.line_min + math.ceil((index + 1) * self.length / self.stretches)
        midpoint = (self.line_min + self.line_max) / 2
        landmarks = (self.line_min, midpoint)  # No stretch reaches line_max.
        return [number for number in range(first, first_of_next) if number not in landmarks]

    @model_validator(mode="after")
    def _refuse_falling_line(self) -> "Settings":
        if self.length <= 0:
            raise ValueError(f"line_max must be above line_min, {self.line_min}")
        return self

    @model_validator(mode="after")
    def _refuse_confirming_key(self) -> "Settings":
        if "return" in self.keys:
            raise ValueError("left_key and right_key cannot be 'return', which confirms the answer")
        return self

    def check_for_drawing(self) -> None:
        """Refuse targets and stretches that do not fit the line."""
        line = f"the line from {self.line_min} to {self.line_max}"
        for target in self.targets:
            if not self.line_min <= target <= self.line_max:
                raise ValueError(f"targets has {target}, which is not on {line}")
        if not self.targets and not all(self.targets_in_stretch(index) for index in range(self.stretches)):
            raise ValueError(
                f"{line} has too few whole numbers for stretches = {self.stretches}. Use at most "
                f"{max(1, self.length // 2)}, or list the targets"
            )
