"""What to present: the settings' types, the row that is saved for each trial, and the plan of a run."""

from dataclasses import dataclass
from pathlib import Path

from conditions.columns import column
from conditions.keys import Key
from conditions.seeds import stream
from conditions.settings import Count, Ms, PositiveCount, PositiveMs, TaskSettings
from conditions.trial import Trial

NAME = Path(__file__).parent.name  # A task is called after its folder.


class Settings(TaskSettings):
    """The values are in settings.toml. One of the wrong type is refused before the window opens."""

    digits: tuple[Count, ...]
    repeats: PositiveCount
    practice_trials: Count
    fixation_ms: PositiveMs
    limit_ms: PositiveMs
    feedback_ms: Ms
    odd_key: Key
    even_key: Key


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """The task's own columns. Numbooth adds the participant, trial, correct, rt_ms and the timing columns.

    Mark as "needed" those that scoring cannot do without. `| None` lets a cell be empty.
    """

    digit: int = column("The digit shown.", "needed")
    response: str | None = column("The answer; empty if the time ran out.", "needed", levels=("odd", "even"))


@dataclass(frozen=True)
class Plan:
    practice: list[int]
    test: list[int]

    @property
    def trials_planned(self) -> int:
        """The test rows of a complete run."""
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    """Draw only from `stream(seed, ...)`, never from `random`, so that a resumed run keeps its plan."""
    practice = stream(seed, "practice").choices(settings.digits, k=settings.practice_trials)
    test = list(settings.digits) * settings.repeats
    stream(seed, "test").shuffle(test)
    return Plan(practice, test)
