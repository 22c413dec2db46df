"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated

from pydantic import Field, model_validator

from conditions.settings import Count, ListSettings, Ms, PositiveCount, PositiveMs, TwoKeySettings

Factor = Annotated[int, Field(ge=1, le=20)]
MAX_LETTERS = 18  # The most letters that a run can choose from, and so the largest set.
MIN_CORRECT_FOR_DEADLINE = 2  # A standard deviation takes two values.


class Settings(TwoKeySettings, ListSettings):
    """Holds the settings of operation span."""

    set_sizes: tuple[PositiveCount, ...] = Field(min_length=1)
    blocks: int = Field(ge=1, le=30)
    letters: str = Field(pattern=rf"^[A-Z]{{2,{MAX_LETTERS}}}$")
    letter_practice: tuple[PositiveCount, ...]
    sum_practice: Count
    combined_practice: tuple[PositiveCount, ...]
    factors: tuple[Factor, Factor]
    max_offset: int = Field(ge=1, le=20)
    two_screens: bool
    limit_ms: PositiveMs
    personal_deadline: bool
    deadline_sds: float = Field(ge=0)
    min_deadline_ms: PositiveMs
    blank_before_letter_ms: Ms
    letter_ms: PositiveMs
    blank_after_letter_ms: Ms
    set_pause_ms: Ms
    feedback_ms: Ms
    sum_feedback_ms: Ms
    time_bar: bool

    @model_validator(mode="after")
    def _refuse_impossible_design(self) -> "Settings":
        if len(set(self.letters)) < len(self.letters):
            raise ValueError("letters lists a letter twice")
        for name in ("set_sizes", "letter_practice", "combined_practice"):
            largest_set = max(getattr(self, name), default=0)
            if largest_set > len(self.letters):
                raise ValueError(f"{name} can go up to {len(self.letters)}, since no letter repeats in a set")
        if self.personal_deadline and self.sum_practice < MIN_CORRECT_FOR_DEADLINE:
            raise ValueError(f"personal_deadline needs a sum_practice of at least {MIN_CORRECT_FOR_DEADLINE}")
        return self
