"""Chooses each quantity to flash, and adapts the exposures and the level.

Every value has an exposure of its own. A fast right answer shortens it, and a wrong answer lengthens it. The level
rises once every value is mastered, which means that its exposure is short enough.
"""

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
    """Describes what one trial shows."""

    quantity: Quantity
    exposure_ms: int | None  # None shows the quantity until the response.
    max_value: int  # The largest value that could have come.


@dataclass
class Plan(Progress[Settings, Row]):
    """Draws each trial when it is due, from the progress so far. Give every finished test row to `take`."""

    seed: int = 0
    earned_exposures_ms: dict[int, int] = field(default_factory=dict)  # By value.

    @property
    def values(self) -> range:
        """Return the values that the present level shows."""
        return range(1, self.max_value + 1)

    @property
    def trials_planned(self) -> int:
        """Count the test trials."""
        if self.settings.trials_per_value:
            return self.settings.trials_per_value * self.max_value
        return self.settings.trials

    def exposure_ms(self, value: int) -> int:
        """Return the exposure that this value now gets."""
        return self.limited_exposure_ms(self.earned_exposures_ms.get(value))

    def exposure_ms_for(self, row: Row) -> int | None:
        """Return the exposure that the row's value now gets."""
        return self.exposure_ms(row.value)

    def towards_next_level(self) -> tuple[int, int]:
        """Return how many values are mastered, and how many the level has."""
        mastered = sum(self.exposure_ms(value) <= self.settings.mastered_ms for value in self.values)
        return mastered, self.max_value

    def adapt(self, row: Row) -> None:
        """Change the exposure of the row's value, and rise a level if every value is now mastered."""
        settings = self.settings
        exposure_ms = self.exposure_ms(row.value)
        time_after_mask_ms = (row.rt_ms or 0) - (row.mask_end_ms or 0)
        if row.response != row.value:
            exposure_ms += settings.longer_ms
        elif time_after_mask_ms <= settings.fast_ms:
            exposure_ms -= settings.shorter_ms
        self.earned_exposures_ms[row.value] = self.limited_exposure_ms(exposure_ms)

        mastered, needed = self.towards_next_level()
        if mastered == needed and not self.is_at_top_level:
            self.move_to_level(self.level + 1)

    def flash(self, index: int) -> Flash:
        """Draw the test trial with this index.

        With `trials_per_value`, all values come equally often. Otherwise those with long exposures come more often.
        """
        rng = stream(self.seed, "trial", index)
        if self.settings.trials_per_value:
            all_trials = list(self.values) * self.settings.trials_per_value
            shuffled = stream(self.seed, "order").sample(all_trials, len(all_trials))
            value = shuffled[index]
        else:
            weights = [self.exposure_ms(value) for value in self.values]
            value = rng.choices(self.values, weights)[0]
        return self._draw_flash(value, rng)

    def practice_flash(self, index: int) -> Flash:
        """Draw the practice trial with this index. No value comes again until all have been seen."""
        rounds_done, index_in_round = divmod(index, self.max_value)
        shuffled = stream(self.seed, "practice order", rounds_done).sample(self.values, self.max_value)
        return self._draw_flash(shuffled[index_in_round], stream(self.seed, "practice", index))

    def _draw_flash(self, value: int, rng: Random) -> Flash:
        quantity = Quantity(value, self.settings.draw_format(value, rng), seed=rng.randrange(SEED_LIMIT))
        exposure_ms = None if self.settings.until_response else self.exposure_ms(value)
        return Flash(quantity, exposure_ms, self.max_value)


def make_plan(
    settings: Settings,
    seed: int,
    earlier: Iterable[tuple[Settings, Sequence[Row]]] = (),
    saved: Sequence[Row] = (),
) -> Plan:
    """Make a plan that goes on from the participant's earlier runs, and from this run's saved rows."""
    plan = Plan(settings, seed=seed)
    plan.replay(earlier, saved)
    return plan
