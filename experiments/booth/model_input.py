"""A model participant's answers, as timed presses on the normal input path."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from experiments.booth.hardware import Press
from experiments.booth.screens import Choices

READING_MS = 1000
KEYSTROKE_MS = 280


@dataclass(frozen=True)
class Reply:
    entries: Sequence[str]  # The values of the options to press, in order.
    rt_ms: float  # Until the first.


# Given what a script passed as `about`.
Responder = Callable[[Any], Reply]


class ModelInput:
    def __init__(self, now: Callable[[], float]) -> None:
        self.responder: Responder | None = None
        self._now = now
        self._due: deque[Press] = deque()

    def cue(self, onset_s: float, choices: Choices, about: object) -> None:
        turn_page = Reply([choices.options[0].value], READING_MS)
        reply = self.responder(about) if self.responder and about is not None else turn_page
        by_value = {option.value: option for option in choices.options}
        options = [*(by_value[value] for value in reply.entries), *([choices.done] if choices.done else [])]
        self._due = deque(
            Press(
                onset_s + (reply.rt_ms + index * KEYSTROKE_MS) / 1000,
                option.keys[:1],
                "model",
                hardware_timed=True,
            )
            for index, option in enumerate(options)
        )

    def poll(self) -> Sequence[Press]:
        presses = []
        while self.next_press_s() <= self._now():
            presses.append(self._due.popleft())
        return presses

    def next_press_s(self) -> float:
        return self._due[0].time_s if self._due else math.inf

    def close(self) -> None:
        self._due.clear()
