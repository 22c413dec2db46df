"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from pydantic import Field, model_validator

from conditions.errors import nearest
from conditions.eucalculia.settings import FlashSettings
from conditions.relational.questions import CATALOGUE, pairs_answering
from conditions.settings import Count, PositiveCount, PositiveMs, TwoKeySettings


class Settings(FlashSettings, TwoKeySettings):
    depth: int = Field(ge=0, le=3)
    trials: PositiveCount
    tutorial: bool
    categories_off: tuple[str, ...]
    max_weight_ratio: float = Field(ge=1)
    weight_memory: PositiveCount
    target_rate: float = Field(gt=0, lt=1)
    window_trials: PositiveCount
    window_growth: Count
    level_up_pct: float = Field(ge=0, le=100)
    level_up_rt_ms: PositiveMs
    offered_from: dict[str, PositiveCount]

    @model_validator(mode="after")
    def _questions_exist(self) -> "Settings":
        names = [f"{at}{name}" for layer, names in enumerate(CATALOGUE) for name in names for at in ("", f"{layer}:")]
        for setting, valid in (("categories_off", names), ("offered_from", list(CATALOGUE[0]))):
            for name in getattr(self, setting):
                if name not in valid:
                    raise ValueError(f"{setting} has no category '{name}'. {nearest(name, valid).rstrip('.?')}")
        for layer in range(self.depth + 1):
            if not self.categories(layer, self.levels[self.start_level - 1]):
                raise ValueError(f"categories_off and offered_from leave no question for layer {layer}")
        return self

    def categories(self, layer: int, max_value: int) -> list[str]:
        on = [name for name in CATALOGUE[layer] if not {name, f"{layer}:{name}"}.intersection(self.categories_off)]
        if layer:
            return on
        offered = [name for name in on if max_value >= self.offered_from[name]]
        return [name for name in offered if all(pairs_answering(name, max_value, each) for each in (True, False))]
