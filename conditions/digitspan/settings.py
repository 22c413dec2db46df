"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.span.settings import Length, SpanSettings


class Settings(SpanSettings):
    """Holds the settings of digit span."""

    trials: int = Field(ge=1, le=1000)
    forward_start: Length
    backward_start: Length
    shortest: Length
    longest: Length
    errors_to_fall: int = Field(ge=1, le=10)
    spoken: bool
    keypad: bool
    key_hints: bool

    @model_validator(mode="after")
    def _refuse_start_out_of_range(self) -> "Settings":
        for start in (self.forward_start, self.backward_start):
            if not self.shortest <= start <= self.longest:
                raise ValueError("forward_start and backward_start must lie from shortest to longest")
        return self
