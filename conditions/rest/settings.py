"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from typing import Literal

from pydantic import Field

from conditions.settings import PositiveMs, TaskSettings


class Settings(TaskSettings):
    """Holds the settings of rest."""

    eyes: tuple[Literal["open", "closed"], ...] = Field(min_length=1, max_length=100)
    block_s: float = Field(gt=0, le=3600)
    settle_ms: PositiveMs
    tone: bool
