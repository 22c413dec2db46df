"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.eucalculia.settings import FlashSettings
from conditions.settings import Count, Ms, PositiveCount, PositiveMs


class Settings(FlashSettings):
    """Holds the settings of the subitizing mode."""

    trials: PositiveCount
    trials_per_value: Count
    practice_trials: int = Field(ge=0, le=100)
    practice_feedback_ms: Ms
    fast_ms: Ms
    mastered_ms: PositiveMs
    until_response: bool
    spoken: bool
    experimenter_types: bool
    spoken_limit_ms: int = Field(ge=100, le=50_000)

    @model_validator(mode="after")
    def _refuse_impossible_design(self) -> "Settings":
        if self.training and (self.trials_per_value or self.until_response):
            raise ValueError("trials_per_value and until_response need training = false, as in the assessment")
        if self.training and self.spoken:
            raise ValueError("spoken needs training = false, as in the protocol spoken")
        if self.adapts and self.mastered_ms < self.min_exposure_ms:
            raise ValueError(f"mastered_ms must be at least min_exposure_ms, {self.min_exposure_ms}")
        return self
