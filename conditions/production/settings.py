"""The types and limits of the settings of arithmetic production. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.facts.ranges import FactSettings
from conditions.settings import Count, ListSettings, Ms, PhaseSettings, PositiveCount, PositiveMs

SHORTEST_DEADLINE_MS = 100  # A shorter deadline was probably meant in seconds.
LONGEST_SPOKEN_DEADLINE_MS = 50_000


class Settings(FactSettings, PhaseSettings, ListSettings):
    """Holds the settings of one run."""

    # Problems
    problems_per_operation: PositiveCount
    max_in_a_row: int = Field(ge=2)
    practice_problems: Count
    blocks: int = Field(ge=1, le=100)

    # Timing
    fixation_ms: PositiveMs
    fixation_jitter_ms: Ms
    deadline_ms: Ms
    blank_after_ms: Ms
    feedback_ms: Ms

    # Answering
    spoken: bool
    experimenter_types: bool
    strategies: bool
    keypad: bool

    # Screens
    progress_bar: bool
    picture_scale: float = Field(gt=0, le=10)

    @model_validator(mode="after")
    def _refuse_impossible_deadline(self) -> "Settings":
        if 0 < self.deadline_ms < SHORTEST_DEADLINE_MS:
            raise ValueError(f"deadline_ms is in milliseconds. Give {SHORTEST_DEADLINE_MS} or more, or 0 for no limit")
        if self.spoken and not 0 < self.deadline_ms <= LONGEST_SPOKEN_DEADLINE_MS:
            raise ValueError(f"spoken answers need a deadline_ms of at most {LONGEST_SPOKEN_DEADLINE_MS}")
        return self

    def check_for_drawing(self) -> None:
        """Refuse a number of problems that cannot be balanced."""
        if self.problems_per_operation % 2:
            raise ValueError("problems_per_operation must be even, since half are small and half large")
