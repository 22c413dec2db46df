"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from conditions.settings import Count, ListSettings, Ms, PhaseSettings, PositiveCount, PositiveMs, TwoKeySettings

Operand = Annotated[int, Field(ge=1, le=99)]
SHORTEST_DEADLINE_MS = 100


class Settings(TwoKeySettings, PhaseSettings, ListSettings):
    operations: tuple[Literal["addition", "subtraction", "multiplication", "division"], ...] = Field(min_length=1)
    problems_per_operation: PositiveCount
    distances: tuple[PositiveCount, ...] = Field(min_length=1)
    small_max_sum: PositiveCount
    addends: tuple[Operand, Operand]
    factors: tuple[Operand, Operand]
    max_minuend: Operand
    max_subtrahend: Operand
    max_in_a_row: int = Field(ge=2)
    practice_problems: Count
    blocks: int = Field(ge=1, le=100)
    fixation_ms: PositiveMs
    fixation_jitter_ms: Ms
    sequential: bool
    part_ms: PositiveMs
    part_blank_ms: Ms
    deadline_ms: Ms
    blank_after_ms: Ms
    feedback_ms: Ms
    buttons: bool
    progress_bar: bool

    @model_validator(mode="after")
    def _balanced(self) -> "Settings":
        for name in ("operations", "distances"):
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise ValueError(f"{name} lists a value twice")
        if 0 < self.deadline_ms < SHORTEST_DEADLINE_MS:
            raise ValueError(f"deadline_ms is in milliseconds. Give {SHORTEST_DEADLINE_MS} or more, or 0 for no limit")
        step = 2 * len(self.distances)
        if self.problems_per_operation % step:
            closest = max(step, step * round(self.problems_per_operation / step))
            raise ValueError(
                f"problems_per_operation must be a multiple of {step} to balance true and false over the "
                f"distances; the nearest to {self.problems_per_operation} is {closest}"
            )
        return self
