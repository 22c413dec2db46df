"""The types and limits of the settings of dot comparison. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import Count, LeftRightSettings, ListSettings, Ms, PhaseSettings, PositiveCount, PositiveMs

MOST_RATIOS = 9  # A trigger code has one digit for the ratio.
RATIO_TOLERANCE = 0.01  # The share by which two counts may miss the ratio that they stand for.
# Beyond these limits, an array cannot be laid out with the hull that it should have.
LARGEST_RATIO = 6
FEWEST_DOTS = 5
MOST_DOTS = 100
Ratio = Annotated[float, Field(gt=1, le=LARGEST_RATIO)]
DotCount = Annotated[int, Field(ge=FEWEST_DOTS, le=MOST_DOTS)]


class Settings(LeftRightSettings, PhaseSettings, ListSettings):
    """Holds the settings of one run, and refuses those that cannot be drawn or balanced."""

    ratios: tuple[Ratio, ...] = Field(min_length=1, max_length=MOST_RATIOS)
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

    def counts_in_ratio(self, ratio: float) -> list[tuple[int, int]]:
        """List the pairs of dot counts that stand in about this ratio, each with the smaller count first."""
        pairs = []
        for fewer in range(self.fewest_dots, self.most_dots):
            more = round(fewer * ratio)
            is_near_ratio = abs(more / fewer / ratio - 1) <= RATIO_TOLERANCE
            if is_near_ratio and fewer < more <= self.most_dots:
                pairs.append((fewer, more))
        return pairs

    @model_validator(mode="after")
    def _refuse_impossible_ratios(self) -> "Settings":
        if len(set(self.ratios)) < len(self.ratios):
            raise ValueError("ratios lists a value twice")
        for ratio in self.ratios:
            if not self.counts_in_ratio(ratio):
                raise ValueError(
                    f"no two numbers from {self.fewest_dots} to {self.most_dots} stand within {RATIO_TOLERANCE:.0%} of "
                    f"the ratio {ratio:g}. Change that ratio, or widen fewest_dots and most_dots"
                )
        return self

    def check_for_drawing(self) -> None:
        """Refuse a number of trials that cannot be balanced."""
        multiple = 2 * len(self.ratios)
        if self.trials % multiple != 0:
            nearest = multiple * max(1, round(self.trials / multiple))
            raise ValueError(
                f"trials must be a multiple of {multiple} to balance the sides within each ratio; the nearest to "
                f"{self.trials} is {nearest}"
            )
