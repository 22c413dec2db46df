"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import Count, LeftRightSettings, Ms, PhaseSettings, PositiveCount, PositiveMs

MOST_RATIOS = 9  # Each has its trigger codes.
RATIO_WITHIN = 0.01
DotCount = Annotated[int, Field(ge=5, le=100)]


class Settings(LeftRightSettings, PhaseSettings):
    ratios: tuple[Annotated[float, Field(gt=1, le=6)], ...] = Field(min_length=1, max_length=MOST_RATIOS)
    fewest_dots: DotCount
    most_dots: DotCount
    size_ratio: float = Field(ge=1, le=6)
    spacing_ratio: float = Field(ge=1, le=6)
    trials: int = Field(ge=2, le=5000)
    max_in_a_row: PositiveCount
    practice_trials: Count
    fixation_ms: PositiveMs
    exposure_ms: PositiveMs
    feedback_ms: Ms
    key_hints: bool

    def pairs(self, ratio: float) -> list[tuple[int, int]]:
        """The smaller and larger numbers that stand in about this ratio."""
        pairs = ((fewer, round(fewer * ratio)) for fewer in range(self.fewest_dots, self.most_dots))
        return [
            (fewer, more)
            for fewer, more in pairs
            if fewer < more <= self.most_dots and abs(more / fewer / ratio - 1) <= RATIO_WITHIN
        ]

    @model_validator(mode="after")
    def _possible(self) -> "Settings":
        if len(set(self.ratios)) < len(self.ratios):
            raise ValueError("ratios lists a value twice")
        for ratio in self.ratios:
            if not self.pairs(ratio):
                raise ValueError(
                    f"no two numbers from {self.fewest_dots} to {self.most_dots} stand within {RATIO_WITHIN:.0%} of "
                    f"the ratio {ratio:g}. Change that ratio, or widen fewest_dots and most_dots"
                )
        step = 2 * len(self.ratios)
        if self.trials % step:
            raise ValueError(
                f"trials must be a multiple of {step} to balance the sides within each ratio; the nearest to "
                f"{self.trials} is {max(step, step * round(self.trials / step))}"
            )
        return self
