"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.span.design import Length, SpanSettings


class Settings(SpanSettings):
    trials: int = Field(ge=1, le=1000)
    forward_start: Length
    backward_start: Length
    shortest: Length
    longest: Length
    errors_to_fall: int = Field(ge=1, le=10)
    spoken: bool
    key_hints: bool

    @model_validator(mode="after")
    def _starts_in_range(self) -> "Settings":
        if not all(self.shortest <= start <= self.longest for start in (self.forward_start, self.backward_start)):
            raise ValueError("forward_start and backward_start must lie from shortest to longest")
        return self
