"""The types and limits of the settings of mental arithmetic. `settings.toml` holds their values and meanings."""

from typing import Literal

from pydantic import Field, model_validator

from conditions.settings import ListSettings, Ms

Operation = Literal["addition", "subtraction", "multiplication", "division"]


class Settings(ListSettings):
    """Holds the settings of one run."""

    operations: tuple[Operation, ...] = Field(min_length=1)
    mixed: bool
    rounds: int = Field(ge=1, le=20)
    limit_s: int = Field(ge=1, le=600)
    problems_per_tier: int = Field(ge=1, le=100)
    practice_problems: int = Field(ge=0, le=40)
    countdown_s: int = Field(ge=0, le=60)
    feedback_ms: Ms
    time_bar: bool
    keypad: bool

    @model_validator(mode="after")
    def _refuse_repeated_operations(self) -> "Settings":
        if len(set(self.operations)) < len(self.operations):
            raise ValueError("operations lists one twice")
        return self
