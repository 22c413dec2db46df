"""The settings' types and limits. `settings.toml` holds their values and meanings."""

import math
from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import LeftRightSettings, ListSettings, PhaseSettings, PositiveMs

FARTHEST = 1_000_000
Number = Annotated[int, Field(ge=-FARTHEST, le=FARTHEST)]


class Settings(LeftRightSettings, PhaseSettings, ListSettings):
    line_min: Number
    line_max: Number
    stretches: int = Field(ge=1, le=1000)
    targets: tuple[Number, ...] = Field(max_length=1000)
    practice_trials: int = Field(ge=0, le=100)
    practice_within_pct: float = Field(gt=0, le=100)
    blank_ms: PositiveMs
    nudge_pct: float = Field(ge=0.05, le=10)

    @property
    def length(self) -> int:
        return self.line_max - self.line_min

    def stretch(self, index: int) -> list[int]:
        """The whole numbers that can be drawn from one of the equal stretches."""
        first, beyond = (math.ceil(at * self.length / self.stretches) for at in (index, index + 1))
        return [self.line_min + step for step in range(first, beyond) if 2 * step not in (0, self.length)]

    @model_validator(mode="after")
    def _possible(self) -> "Settings":
        line = f"the line from {self.line_min} to {self.line_max}"
        if self.length <= 0:
            raise ValueError(f"line_max must be above line_min, {self.line_min}")
        if {self.left_key, self.right_key} & {"return"}:
            raise ValueError("left_key and right_key cannot be 'return', which confirms the answer")
        if outside := [target for target in self.targets if not self.line_min <= target <= self.line_max]:
            raise ValueError(f"targets has {outside[0]}, which is not on {line}")
        if not self.targets and not all(self.stretch(index) for index in range(self.stretches)):
            raise ValueError(
                f"{line} has too few whole numbers for stretches = {self.stretches}. Use at most "
                f"{max(1, self.length // 2)}, or list the targets"
            )
        return self
