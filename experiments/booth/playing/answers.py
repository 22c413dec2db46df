"""What the booth gives back for a question, and what makes it right."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from analysis.records.run_format.rows import DECIMALS
from experiments.booth.responses.protocol import Press
from experiments.booth.timing.shown import Shown

V = TypeVar("V")  # The type of what is answered, such as str for a choice or int for a typed number.


class NoAnswer(enum.Enum):
    """The type of NO_ANSWER. As an enum, it can be named in type hints and is equal to no real answer."""

    NO_ANSWER = enum.auto()


NO_ANSWER = NoAnswer.NO_ANSWER
"""Give this as `expected` where holding back is right, as in `expected="go" if is_go_trial else NO_ANSWER`."""


@dataclass(frozen=True, kw_only=True)
class SpokenDetails:
    """What a spoken answer has beyond any other: its sound, and the cells of the columns of `SpokenTrial`."""

    wav: bytes
    recording_lead_ms: float
    live_rt_ms: float | None
    voice_rt_ms: float | None
    onset_doubtful: bool
    expected_answer: str | None
    spoilt: bool = False
    unscored: bool = True
    reviewed: bool = False

    @property
    def cells(self) -> dict[str, Any]:
        """Return the row's cells by their columns."""
        return {name: value for name, value in vars(self).items() if name != "wav"}


@dataclass(frozen=True)
class Answer(Generic[V]):
    """What `booth.ask` returns. Give it to `booth.record` with the trial's row.

    Attributes:
        value: What was answered, or None if the time ran out.
        correct: Whether it was right, or None if nothing is right or wrong.
        onset_s: When answers began to count, in seconds on the booth's clock.
        rt_ms: The time from then to the first press, in milliseconds, or None if the time ran out.
        submit_ms: The time from then to the last press. It differs from `rt_ms` where an answer takes several.
        first: The first press.
        last: The last press.
        shown: The screens, as they were really shown.
        repeated: Whether the screens began again because the window lost the focus.
        interval_ms: The time from the previous answer to this onset, or None if a page or a pause came between.
        spoken: The sound and the other details of a spoken answer. Its `value` and `correct` are None until someone has
            entered what was said.

    Example:
        answer = booth.ask(screen, choices=choices, expected="odd", about=digit)
        booth.record(Row(digit=digit, response=answer.value), answer)
    """

    value: V | None
    correct: bool | None
    onset_s: float
    rt_ms: float | None
    submit_ms: float | None
    first: Press | None
    last: Press | None
    shown: Sequence[Shown]
    repeated: bool
    interval_ms: float | None = None
    spoken: SpokenDetails | None = None

    def exposure(self, event: str) -> tuple[float, bool]:
        """Return how many milliseconds a screen was really up, and whether it was shown once with no frame dropped.

        Args:
            event: The screen's name. If several screens have that name, the first is meant.

        Example:
            shown_ms, was_exact = answer.exposure("stimulus")
        """
        # A screen's `event` is its row of events.csv, and that row's `event` column is the screen's name.
        screen = next(screen for screen in self.shown if screen.event.event == event)
        was_exact = not (screen.dropped or self.repeated)
        return as_ms(screen.event.duration_s or 0), was_exact

    def ms_to_end_of(self, *events: str) -> float:
        """Return the milliseconds from when answers began to count until the last of some screens ended.

        Args:
            events: The screens' names.

        Example:
            masked_until_ms = answer.ms_to_end_of("stimulus", "mask")
        """
        event_rows = [screen.event for screen in self.shown if screen.event.event in events]
        end_s = max(row.onset_s + (row.duration_s or 0) for row in event_rows)
        return as_ms(end_s - self.onset_s)


def as_ms(seconds: float) -> float:
    """Convert to milliseconds, rounded as they will be saved.

    A task that adapts to these times then decides the same during a run as when it reads the saved rows again.
    """
    return round(1000 * seconds, DECIMALS["ms"])


def is_right(value: object, expected: object) -> bool:
    """Compare an answer with the expected one. Text must match exactly, since 47 is not the sequence 047."""
    if callable(expected):
        return bool(expected(value))
    if isinstance(value, tuple) and isinstance(expected, list | str):
        return value == tuple(expected)  # A sequence of answers: ("F", "K") matches ["F", "K"] and "FK".
    if isinstance(value, str) and value.isdecimal() and not isinstance(expected, str):
        return bool(int(value) == expected)  # Where a number is expected, 07 is 7.
    return value == expected


def response_code_name(value: object, expected: object) -> str:
    """Return the name of the trigger code for a finished answer."""
    if expected is None:
        return "response/unscored"
    return "response/correct" if is_right(value, expected) else "response/wrong"


def make_answer(
    value: V | None,
    *,
    first: Press | None,
    last: Press | None,
    expected: object,
    onset_s: float,
    shown: Sequence[Shown],
    repeated: bool = False,
) -> Answer[V]:
    """Judge and time an answer. Where none came, the value and its first and last press are None."""
    if expected is None:
        correct = None
    elif first is None:
        correct = expected is NO_ANSWER
    else:
        correct = is_right(value, expected)
    return Answer(
        value=value,
        correct=correct,
        onset_s=onset_s,
        rt_ms=as_ms(first.time_s - onset_s) if first else None,
        submit_ms=as_ms(last.time_s - onset_s) if last else None,
        first=first,
        last=last,
        shown=shown,
        repeated=repeated,
    )
