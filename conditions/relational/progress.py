"""Adapts the relational mode: the exposure, the level, and how often each category of question comes.

One exposure serves all pairs. A right answer about a pair shortens it, and a wrong answer lengthens it. The level rises
when the answers in a window of the latest pairs are accurate and fast enough, but not before the cycle is over.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from conditions.eucalculia.progress import Progress
from conditions.relational.row import Row
from conditions.relational.settings import Settings

# Every category begins with one imagined error in four trials, which gives a new category a middling weight.
IMAGINED_ERRORS = 1
IMAGINED_TRIALS = 4
WORST_ERROR_RATE = 0.5  # A category with half of its answers wrong is as weak as it gets.


@dataclass(frozen=True)
class Outcome:
    """Records how one question was answered."""

    is_right: bool
    rt_ms: float


@dataclass
class RelationalProgress(Progress[Settings, Row]):
    """Keeps track of what a participant has earned in the relational mode."""

    earned_exposure_ms: int | None = None
    window: list[Outcome] = field(default_factory=list)  # The latest layer-0 answers at this level.
    recent_by_category: dict[str, list[Outcome]] = field(default_factory=dict)
    is_rise_due: bool = False
    current_cycle: int | None = None
    layers_met: set[int] = field(default_factory=set)

    @property
    def exposure_ms(self) -> int:
        """Return the exposure that the next pair gets."""
        return self.limited_exposure_ms(self.earned_exposure_ms)

    @property
    def window_size(self) -> int:
        """Return how many layer-0 answers a rise from the present level rests on."""
        return self.settings.window_trials + self.settings.window_growth * (self.level - 1)

    def exposure_ms_for(self, row: Row) -> int | None:
        """Return the present exposure for a pair. The other layers flash nothing."""
        return self.exposure_ms if row.layer == 0 else None

    def towards_next_level(self) -> tuple[int, int]:
        """Return the number of right answers in the window, and the size of a full window."""
        return sum(outcome.is_right for outcome in self.window), self.window_size

    def take(self, row: Row) -> None:
        """Take a finished trial into account. At the end of a cycle, rise to a level that was earned within it."""
        if row.cycle != self.current_cycle:
            self.rise_if_due()  # A break may have ended the cycle before this one.
        self.current_cycle = row.cycle
        self.layers_met.add(row.layer)
        super().take(row)
        if row.layer == row.depth:
            self.rise_if_due()

    def rise_if_due(self) -> None:
        """Rise to the next level, if it has been earned."""
        if self.is_rise_due:
            self.move_to_level(self.level + 1)

    def move_to_level(self, level: int) -> None:
        """Go to a level. A new level begins with an empty window."""
        if level != self.level:
            self.level = level
            self.window = []
            self.is_rise_due = False

    def adapt(self, row: Row) -> None:
        """Note the answer for its category's weight. An answer about a pair also moves the exposure and the window."""
        settings = self.settings
        outcome = Outcome(is_right=row.response == row.truth, rt_ms=row.rt_ms or 0.0)
        if row.layer <= 1:
            recent = [*self.recent_by_category.get(row.category, []), outcome]
            self.recent_by_category[row.category] = recent[-settings.weight_memory :]
        if row.layer == 0:
            change_ms = -settings.shorter_ms if outcome.is_right else settings.longer_ms
            self.earned_exposure_ms = self.limited_exposure_ms(self.exposure_ms + change_ms)
            self.window = [*self.window, outcome][-self.window_size :]
            if self._window_earns_a_rise() and not self.is_at_top_level:
                self.is_rise_due = True

    def _window_earns_a_rise(self) -> bool:
        right_times_ms = _times_of_right_answers(self.window)
        is_full = len(self.window) == self.window_size
        is_accurate = 100 * len(right_times_ms) >= self.settings.level_up_pct * self.window_size
        is_fast = sum(right_times_ms) <= self.settings.level_up_rt_ms * len(right_times_ms)
        return is_full and is_accurate and is_fast

    def weight(self, layer: int, category: str) -> float:
        """Return how often a category should come: from 1 if it is mastered, up to `max_weight_ratio` if it is weak.

        Errors make a category weak. At layer 0, so does a mean time above half of `level_up_rt_ms`.
        """
        outcomes = self.recent_by_category.get(category, [])
        right_times_ms = _times_of_right_answers(outcomes)
        errors = len(outcomes) - len(right_times_ms)
        error_rate = (errors + IMAGINED_ERRORS) / (len(outcomes) + IMAGINED_TRIALS)
        weakness = error_rate / WORST_ERROR_RATE
        if layer == 0 and right_times_ms:
            mean_rt_ms = sum(right_times_ms) / len(right_times_ms)
            slowness = max(0.0, mean_rt_ms / self.settings.level_up_rt_ms - 0.5)
            weakness += 0.5 * slowness
        return 1 + (self.settings.max_weight_ratio - 1) * min(1.0, weakness)


def _times_of_right_answers(outcomes: Iterable[Outcome]) -> list[float]:
    return [outcome.rt_ms for outcome in outcomes if outcome.is_right]
