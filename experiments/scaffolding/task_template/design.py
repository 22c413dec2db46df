"""What to present: the settings' types, the row that is saved for each trial, and the plan of a run."""

from dataclasses import dataclass
from pathlib import Path

from conditions.columns import column
from conditions.keys import Key
from conditions.seeds import stream
from conditions.settings import Count, Ms, PositiveCount, PositiveMs, TaskSettings
from conditions.trial import Trial

NAME = Path(__file__).parent.name  # A task is called after its folder. procedure.py and scoring.py use this.


class Settings(TaskSettings):
    """Declares each setting's type. The values are in settings.toml.

    A value of the wrong type is refused before the window opens. `Ms` and `Count` are whole numbers from 0.
    """

    digits: tuple[Count, ...]
    repeats: PositiveCount
    practice_trials: Count
    fixation_ms: PositiveMs
    limit_ms: PositiveMs
    feedback_ms: Ms
    odd_key: Key  # A key's name, such as "f", "left" or "space".
    even_key: Key


@dataclass(frozen=True, kw_only=True)
class Row(Trial):
    """Declares the task's own columns. Numbooth adds the participant, trial, correct, rt_ms and the timing columns.

    Mark as "needed" the columns that scoring cannot do without. `| None` lets a cell be empty.
    """

    digit: int = column("The digit shown.", "needed")
    # `levels` are the only values that the column may have. Recording any other is an error.
    response: str | None = column("The answer; empty if the time ran out.", "needed", levels=("odd", "even"))


@dataclass(frozen=True)
class Plan:
    """Holds the digit of each trial, in the order in which the trials come."""

    practice: list[int]
    test: list[int]

    @property
    def trials_planned(self) -> int:
        """Count the test rows of a complete run. Every plan must have this."""
        return len(self.test)


def make_plan(settings: Settings, seed: int) -> Plan:
    """Draw the digits for practice, and shuffle those of the test.

    `stream` gives a random generator that depends only on the seed and a label. Draw from such streams, and never from
    the `random` module, so that a resumed run gets the same plan.
    """
    practice_rng = stream(seed, "practice")
    practice = practice_rng.choices(settings.digits, k=settings.practice_trials)

    test_rng = stream(seed, "test")
    test = list(settings.digits) * settings.repeats
    test_rng.shuffle(test)
    return Plan(practice, test)
