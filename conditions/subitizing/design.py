"""Per-value exposure, levels and the choice of the next quantity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random

from conditions.eucalculia.drawing import Quantity
from conditions.eucalculia.progress import Progress
from conditions.seeds import SEED_LIMIT, stream
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings


@dataclass(frozen=True)
class Flash:
    quantity: Quantity
    exposure_ms: int | None  # None: until the response.
    max_value: int


@dataclass
class Plan(Progress[Settings, Row]):
    seed: int = 0
    exposures: dict[int, int] = field(default_factory=dict)

    @property
    def values(self) -> range:
        return range(1, self.max_value + 1)

    @property
    def trials_planned(self) -> int:
        return self.settings.trials_per_value * self.max_value or self.settings.trials

    def exposure_ms(self, value: int) -> int:
        return self.bounded(self.exposures.get(value))

    def exposure_for(self, row: Row) -> int | None:
        return self.exposure_ms(row.value)

    def towards_next(self) -> tuple[int, int]:
        return sum(self.exposure_ms(value) <= self.settings.mastered_ms for value in self.values), self.max_value

    def adapt(self, row: Row) -> None:
        settings = self.settings
        if row.response != row.value:
            change = settings.longer_ms
        else:
            fast = (row.rt_ms or 0) - (row.mask_end_ms or 0) <= settings.fast_ms
            change = -settings.shorter_ms if fast else 0
        self.exposures[row.value] = self.bounded(self.exposure_ms(row.value) + change)
        mastered, needed = self.towards_next()
        if mastered == needed and not self.at_top:
            self.move_to(self.level + 1)

    def flash(self, index: int) -> Flash:
        settings, rng = self.settings, stream(self.seed, "trial", index)
        if settings.trials_per_value:
            every = list(self.values) * settings.trials_per_value
            value = stream(self.seed, "order").sample(every, len(every))[index]
        else:
            value = rng.choices(self.values, [self.exposure_ms(value) for value in self.values])[0]
        return self._flash_of(value, rng)

    def practice_flash(self, index: int) -> Flash:
        """No value comes again until all have been seen."""
        lap, place = divmod(index, self.max_value)
        value = stream(self.seed, "practice order", lap).sample(self.values, self.max_value)[place]
        return self._flash_of(value, stream(self.seed, "practice", index))

    def _flash_of(self, value: int, rng: Random) -> Flash:
        settings = self.settings
        quantity = Quantity(value, settings.draw_format(value, rng), rng.randrange(SEED_LIMIT))
        return Flash(quantity, None if settings.until_response else self.exposure_ms(value), self.max_value)


def make_plan(
    settings: Settings,
    seed: int,
    earlier: Iterable[tuple[Settings, Sequence[Row]]] = (),
    saved: Sequence[Row] = (),
) -> Plan:
    plan = Plan(settings, seed=seed)
    plan.fold(earlier, saved)
    return plan
