"""The global exposure, category weights and the rolling window that raises the level."""

from dataclasses import dataclass, field

from conditions.eucalculia.progress import Progress
from conditions.relational.row import Row
from conditions.relational.settings import Settings

Outcome = tuple[bool, float]  # Whether an answer was right, and its time.


@dataclass
class RelationalProgress(Progress[Settings, Row]):
    earned_exposure_ms: int | None = None
    window: list[Outcome] = field(default_factory=list)
    recent: dict[str, list[Outcome]] = field(default_factory=dict)
    rise_due: bool = False
    open_cycle: int | None = None
    layers_met: set[int] = field(default_factory=set)

    @property
    def exposure_ms(self) -> int:
        return self.bounded(self.earned_exposure_ms)

    @property
    def window_size(self) -> int:
        return self.settings.window_trials + self.settings.window_growth * (self.level - 1)

    def exposure_for(self, row: Row) -> int | None:
        return None if row.layer else self.exposure_ms

    def towards_next(self) -> tuple[int, int]:
        return sum(right for right, _ in self.window), self.window_size

    def take(self, row: Row) -> None:
        if row.cycle != self.open_cycle:
            self.settle()  # A break ended the cycle before this one.
        self.open_cycle = row.cycle
        self.layers_met.add(row.layer)
        super().take(row)
        if row.layer == row.depth:
            self.settle()

    def settle(self) -> None:
        if self.rise_due:
            self.move_to(self.level + 1)

    def move_to(self, level: int) -> None:
        if level != self.level:
            self.level, self.window, self.rise_due = level, [], False

    def adapt(self, row: Row) -> None:
        settings, right = self.settings, row.response == row.truth
        outcome = (right, row.rt_ms or 0.0)
        if row.layer <= 1:
            self.recent[row.category] = [*self.recent.get(row.category, []), outcome][-settings.weight_memory :]
        if row.layer:
            return
        self.earned_exposure_ms = self.bounded(
            self.exposure_ms + (-settings.shorter_ms if right else settings.longer_ms)
        )
        self.window = [*self.window, outcome][-self.window_size :]
        times = [rt_ms for was_right, rt_ms in self.window if was_right]
        accurate = 100 * len(times) >= settings.level_up_pct * self.window_size
        fast = sum(times) <= settings.level_up_rt_ms * len(times)
        if len(self.window) == self.window_size and accurate and fast and not self.at_top:
            self.rise_due = True

    def weight(self, layer: int, category: str) -> float:
        """From 1 for a mastered category up to `max_weight_ratio`. Slowness counts at layer 0 only."""
        outcomes = self.recent.get(category, [])
        times = [rt_ms for right, rt_ms in outcomes if right]
        # One imagined error in four keeps a new category in the middle; half wrong is as weak as it gets.
        weakness = 2 * (len(outcomes) - len(times) + 1) / (len(outcomes) + 4)
        if layer == 0 and times:
            weakness += 0.5 * max(0.0, sum(times) / len(times) / self.settings.level_up_rt_ms - 0.5)
        return 1 + (self.settings.max_weight_ratio - 1) * min(1.0, weakness)
