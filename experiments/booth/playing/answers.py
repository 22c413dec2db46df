"""What the booth gives back for a question, and what makes it right."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from analysis.records.run_format.rows import DECIMALS
from experiments.booth.responses.protocol import Press
from experiments.booth.timing.frame_loop import Shown

V = TypeVar("V")


class NoAnswer(enum.Enum):
    NO_ANSWER = enum.auto()


NO_ANSWER = NoAnswer.NO_ANSWER


def as_ms(seconds: float) -> float:
    """Rounded as it will be saved, so that adapting live and from the file give the same result."""
    return round(1000 * seconds, DECIMALS["ms"])


@dataclass(frozen=True)
class Answer(Generic[V]):
    """What `booth.ask` returns. Give it to `booth.record` with the trial's row.

    Attributes:
        value: What was answered, or None if the time ran out.
        correct: Whether it was right, or None if nothing is right or wrong.
        onset_s: When answers began to count, in seconds on the booth's clock.
        rt_ms: The time from then to the first press.
        submit_ms: The time from then to the last press. It differs from `rt_ms` where an answer takes several.
        first: The first press.
        last: The last press.
        shown: The screens, as they were really shown.
        repeated: Whether the screens began again because the window lost the focus.
        interval_ms: The time from the previous answer to this onset, or None if a page or a pause came between.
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

    def exposure(self, event: str) -> tuple[float, bool]:
        """How long a screen was up in ms, and whether it was shown once with no frame dropped."""
        screen = next(one for one in self.shown if one.event.event == event)
        return as_ms(screen.event.duration_s or 0), not (screen.dropped or self.repeated)

    def ms_to_end_of(self, *events: str) -> float:
        ends = (one.event.onset_s + (one.event.duration_s or 0) for one in self.shown if one.event.event in events)
        return as_ms(max(ends) - self.onset_s)


def is_right(given: object, expected: object) -> bool:
    """Compare an answer with the expected one. Text must match exactly, since 47 is not the sequence 047."""
    if callable(expected):
        return bool(expected(given))
    if isinstance(given, tuple) and isinstance(expected, list | str):
        return given == tuple(expected)
    if isinstance(given, str) and given.isdecimal() and not isinstance(expected, str):
        return bool(int(given) == expected)  # Where a number is expected, 07 is 7.
    return given == expected


def code_name(given: object, expected: object) -> str:
    if expected is None:
        return "response/unscored"
    return "response/correct" if is_right(given, expected) else "response/wrong"


def answer_of(
    value: V | None,
    presses: tuple[Press, Press] | None,
    *,
    expected: object,
    onset_s: float,
    shown: Sequence[Shown],
    repeated: bool = False,
) -> Answer[V]:
    """`presses` are the first and the last, or None where no answer came."""
    correct = is_right(value, expected) if presses else expected is NO_ANSWER
    first, last = presses or (None, None)
    return Answer(
        value=value,
        correct=None if expected is None else correct,
        onset_s=onset_s,
        rt_ms=as_ms(first.time_s - onset_s) if first else None,
        submit_ms=as_ms(last.time_s - onset_s) if last else None,
        first=first,
        last=last,
        shown=shown,
        repeated=repeated,
    )
