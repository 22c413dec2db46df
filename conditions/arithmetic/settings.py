"""The types and limits of the settings of arithmetic verification. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.facts.ranges import FactSettings
from conditions.settings import Count, ListSettings, Ms, PhaseSettings, PositiveCount, PositiveMs, TwoKeySettings

SHORTEST_DEADLINE_MS = 100  # A shorter deadline was probably meant in seconds.


class Settings(FactSettings, TwoKeySettings, PhaseSettings, ListSettings):
    """Holds the settings of one run, and refuses those that cannot be balanced."""

    # Problems
    problems_per_operation: PositiveCount
    distances: tuple[PositiveCount, ...] = Field(min_length=1)
    max_in_a_row: int = Field(ge=2)
    practice_problems: Count
    blocks: int = Field(ge=1, le=100)

    # Timing
    fixation_ms: PositiveMs
    fixation_jitter_ms: Ms
    sequential: bool
    part_ms: PositiveMs
    part_blank_ms: Ms
    deadline_ms: Ms
    blank_after_ms: Ms
    feedback_ms: Ms

    # Screens
    buttons: bool
    progress_bar: bool
    picture_scale: float = Field(gt=0, le=10)

    @property
    def smallest_balanced_set(self) -> int:
        """Count the fewest problems that are balanced: a false one at each distance, and as many true ones."""
        return 2 * len(self.distances)

    @model_validator(mode="after")
    def _refuse_repeated_values(self) -> "Settings":
        if len(set(self.distances)) < len(self.distances):
            raise ValueError("distances lists a value twice")
        return self

    @model_validator(mode="after")
    def _refuse_deadline_in_seconds(self) -> "Settings":
        if 0 < self.deadline_ms < SHORTEST_DEADLINE_MS:
            raise ValueError(f"deadline_ms is in milliseconds. Give {SHORTEST_DEADLINE_MS} or more, or 0 for no limit")
        return self

    def check_for_drawing(self) -> None:
        """Refuse a number of problems that cannot be balanced."""
        multiple = self.smallest_balanced_set
        if self.problems_per_operation % multiple != 0:
            nearest = multiple * max(1, round(self.problems_per_operation / multiple))
            raise ValueError(
                f"problems_per_operation must be a multiple of {multiple} to balance true and false over the "
                f"distances; the nearest to {self.problems_per_operation} is {nearest}"
            )
