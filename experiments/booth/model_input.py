"""A model participant's answers, as timed presses on the normal input path."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from experiments.booth.responses.protocol import Press, Response

READING_MS = 1000
KEYSTROKE_MS = 280


@dataclass(frozen=True)
class Reply:
    # The value of the option to choose, the text or number to type, or the items in order. None for no answer.
    entries: Any
    rt_ms: float  # Until the first press.
    click: bool = False  # Whether to use the buttons instead of the keys.


# Given what a script passed as `about`.
Responder = Callable[[Any], Reply]


class ModelInput:
    def __init__(self, now: Callable[[], float]) -> None:
        self.responder: Responder | None = None
        self._now = now
        self._due: deque[Press] = deque()

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        if self.responder and about is not None:
            reply = self.responder(about)
        else:
            reply = Reply([option.value for option in response.all[:1]], READING_MS)  # It turns the page.
        moves = () if reply.entries is None else response.moves(reply.entries, reply.click)
        self._due = deque(
            Press(
                time_s=onset_s + (reply.rt_ms + index * KEYSTROKE_MS) / 1000,
                names=(move.key,),
                device="model",
                hardware_timed=move.position is None,
                position=move.position,
            )
            for index, move in enumerate(moves)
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
