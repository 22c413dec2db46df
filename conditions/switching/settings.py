"""The types and limits of the settings of task switching. `settings.toml` holds their values and meanings."""

from pydantic import Field

from conditions.settings import LeftRightSettings, Ms, PhaseSettings, PositiveMs


class Settings(LeftRightSettings, PhaseSettings):
    """Holds the settings of one run."""

    # A letter and a digit appear in one cell of a 2 × 2 grid. A pure block uses two cells, and the mixed block four.
    # Each cell gets four kinds of pair equally often: the left or the right key is correct, and the ignored character
    # calls for the same key or the other. So the trials come in multiples of 2 × 4 and 4 × 4.
    pure_trials: int = Field(ge=0, le=4000, multiple_of=8)  # In each of the two pure blocks.
    mixed_trials: int = Field(ge=16, le=4000, multiple_of=16)
    practice_trials: int = Field(ge=0, le=100, multiple_of=4)
    max_in_a_row: int = Field(ge=3, le=100)  # Trials with the same correct key.
    interval_ms: PositiveMs
    error_ms: Ms
    key_hints: bool
