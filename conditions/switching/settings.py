"""The types and limits of the settings of task switching. `settings.toml` holds their values and meanings."""

from pydantic import Field

from conditions.settings import LeftRightSettings, Ms, PhaseSettings, PositiveMs


class Settings(LeftRightSettings, PhaseSettings):
    """Holds the settings of one run."""

    # A pure block has two cells and the mixed block four. Each cell must have the four kinds of pair equally often.
    pure_trials: int = Field(ge=0, le=4000, multiple_of=8)
    mixed_trials: int = Field(ge=16, le=4000, multiple_of=16)
    practice_trials: int = Field(ge=0, le=100, multiple_of=4)
    max_in_a_row: int = Field(ge=3, le=100)
    interval_ms: PositiveMs
    error_ms: Ms
    key_hints: bool
