"""The settings' types and limits. `settings.toml` holds their values and meanings."""

from collections.abc import Iterable

from pydantic import Field, model_validator

from conditions.errors import did_you_mean
from conditions.eucalculia.settings import FlashSettings
from conditions.relational.questions import CATALOGUE, pairs_answering
from conditions.settings import Count, PositiveCount, PositiveMs, TwoKeySettings


class Settings(FlashSettings, TwoKeySettings):
    """Holds the settings of the relational mode."""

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
    def _refuse_impossible_questions(self) -> "Settings":
        _refuse_unknown_categories("categories_off", self.categories_off, _names_that_can_be_switched_off())
        _refuse_unknown_categories("offered_from", self.offered_from, list(CATALOGUE[0]))
        starting_max_value = self.levels[self.start_level - 1]
        for layer in range(self.depth + 1):
            if not self.categories(layer, starting_max_value):
                raise ValueError(f"categories_off and offered_from leave no question for layer {layer}")
        return self

    def categories(self, layer: int, max_value: int) -> list[str]:
        """List the categories that can be asked at a layer, when the quantities go up to `max_value`."""
        switched_on = [name for name in CATALOGUE[layer] if not self._is_switched_off(layer, name)]
        if layer > 0:
            return switched_on
        offered = [name for name in switched_on if max_value >= self.offered_from[name]]
        return [name for name in offered if _has_both_answers(name, max_value)]

    def _is_switched_off(self, layer: int, category: str) -> bool:
        return category in self.categories_off or f"{layer}:{category}" in self.categories_off


def _has_both_answers(category: str, max_value: int) -> bool:
    """Say whether some pair answers a layer-0 question with yes, and some other pair with no."""
    return bool(pairs_answering(category, max_value, True) and pairs_answering(category, max_value, False))


def _names_that_can_be_switched_off() -> list[str]:
    """List every category twice: as "both", which means it at any layer, and as "3:both", for one layer."""
    names = []
    for layer, categories in enumerate(CATALOGUE):
        for category in categories:
            names += [category, f"{layer}:{category}"]
    return names


def _refuse_unknown_categories(setting: str, names: Iterable[str], known_names: list[str]) -> None:
    for name in names:
        if name not in known_names:
            suggestion = did_you_mean(name, known_names).rstrip(".?")
            raise ValueError(f"{setting} has no category '{name}'. {suggestion}")
