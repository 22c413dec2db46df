"""A model participant's answers, as timed presses on the normal input path."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from experiments.booth.responses.protocol import Press, Response

READING_MS = 1000  # How long a model participant stays on a page.
KEYSTROKE_MS = 280  # The time between the presses of one answer.
TRANSCRIBING_MS = 900  # How long a model experimenter listens before typing.
WHAT_WAS_SAID = object()  # As a question's `about`, this asks for the last reply again, typed by the experimenter.


@dataclass(frozen=True)
class Reply:
    """What a model participant answers in one trial, and how fast.

    Attributes:
        entries: The value of the option to choose, the text or number to type, the place on a line, or a list of the
            items in order. None gives no answer.
        rt_ms: The time until the first press, in milliseconds. Any further presses follow 280 ms apart.
        click: Whether to click the buttons instead of pressing the keys. By default False.

    Example:
        Reply("odd", rt_ms=620)
        Reply([4, 9, 2], rt_ms=1100, click=True)
    """

    entries: Any
    rt_ms: float
    click: bool = False


Responder = Callable[[Any], Reply]
"""A model participant: a function that is given what the script passed as `about`, and returns a `Reply`.

Example:
    def model(person: Person) -> Responder:
        def reply(digit: int) -> Reply:
            return Reply("odd" if digit % 2 else "even", rt_ms=person.noise.gauss(600, 50))

        return reply
"""


class ModelInput:
    """An `Input` whose presses come from a model participant."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.responder: Responder | None = None
        self._now = now
        self._last_entries: Any = None
        self._due: deque[Press] = deque()  # The presses still to come, in order.

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        """Get the model's reply to a response that has just opened, and schedule its presses."""
        if about is WHAT_WAS_SAID:
            was_said = self._last_entries is not None and not self._due
            reply = Reply(self._last_entries if was_said else [], TRANSCRIBING_MS)
        elif self.responder and about is not None:
            reply = self.responder(about)
            self._last_entries = reply.entries
        else:
            # This is a page, which its first option turns.
            reply = Reply([option.value for option in response.all[:1]], READING_MS)
        moves = () if reply.entries is None else response.moves(reply.entries, reply.click)
        presses: deque[Press] = deque()
        for index, move in enumerate(moves):
            time_s = onset_s + (reply.rt_ms + index * KEYSTROKE_MS) / 1000
            is_key = move.position is None
            presses.append(Press(time_s, (move.key,), "model", hardware_timed=is_key, position=move.position))
        self._due = presses

    def poll(self) -> Sequence[Press]:
        """Return the presses whose time has come."""
        presses = []
        while self.next_press_s() <= self._now():
            presses.append(self._due.popleft())
        return presses

    def next_press_s(self) -> float:
        """Return when the next press is due, or infinity if there is none."""
        return self._due[0].time_s if self._due else math.inf

    def close(self) -> None:
        """Drop the presses that are still to come."""
        self._due.clear()
