"""A position on a line: placed by a click, tap or key, moved by dragging or nudging, and ended with Done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from experiments.booth.drawing.elements import Box, Button, Element, Text
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed

LENGTH = 1.08
REACH = 0.09  # How far above, below or past the line a click still lands on it.
POINTER_BELOW = 0.2
HELD_NUDGES = 2  # How far each repeat of a held key goes.


@dataclass(frozen=True, kw_only=True)
class LinePosition:
    """Its value runs from `ends[0]` at the left to `ends[1]` at the right. Shares run from 0 to 1."""

    ends: tuple[float, float]
    labels: tuple[str, str]
    start_share: float  # Where the pointer waits, and where the marker appears if a key comes first.
    nudge_share: float
    leftwards: Option[Any]
    rightwards: Option[Any]
    done: Option[Any]
    y: float = 0
    share: float | None = None  # The marker's place; None until there is one.
    finished: bool = False

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return self.leftwards, self.rightwards, self.done

    @property
    def buttons(self) -> tuple[Button, ...]:
        return (replace(self.done.button, spent=self.share is None),) if self.done.button else ()

    @property
    def pointer_start(self) -> tuple[float, float]:
        return _x_of(self.start_share), self.y - POINTER_BELOW

    @property
    def value(self) -> float:
        assert self.share is not None
        return self.ends[0] + self.share * (self.ends[1] - self.ends[0])

    @property
    def meaning(self) -> str:
        return f"{self.value:.6g}"

    def after(self, press: Press) -> "LinePosition | None":
        if press.lingers and self.share is None:
            return None  # It began before there was anything to place.
        if option_pressed([self.done], press):
            return None if self.share is None else replace(self, finished=True)
        if press.position:
            x, y = press.origin or press.position
            is_on_line = abs(x) <= LENGTH / 2 + REACH and abs(y - self.y) <= REACH
            return self._moved_to(press.position[0] / LENGTH + 0.5) if is_on_line else None
        for option, sign in ((self.leftwards, -1), (self.rightwards, 1)):
            if set(press.names) & set(option.keys):
                step = sign * self.nudge_share * (HELD_NUDGES if press.lingers else 1)
                return self._moved_to(self.start_share if self.share is None else self.share + step)
        return None

    def view(self) -> tuple[Element, ...]:
        return *self.drawn(), *self.buttons

    def drawn(self) -> list[Element]:
        """The line and any marker, without the button."""
        elements: list[Element] = [Box(x=0, y=self.y, width=LENGTH, height=0.006, colour="text")]
        for share, label in enumerate(self.labels):
            elements.append(Box(x=_x_of(share), y=self.y, width=0.006, height=0.05, colour="text"))
            elements.append(Text(label, x=_x_of(share), y=self.y - 0.085, size=0.03, box=(0.16, 0.06)))
        if self.share is not None:
            elements.append(Box(x=_x_of(self.share), y=self.y, width=0.008, height=0.1, colour="accent"))
        return elements

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is a value on the line. Keys get as near to it as whole nudges do."""
        share = min(1.0, max(0.0, (float(reply) - self.ends[0]) / (self.ends[1] - self.ends[0])))
        if click:
            return Move(position=(_x_of(share), self.y)), self.done.move(click)
        nudges = round((share - self.start_share) / self.nudge_share)
        key = (self.leftwards if nudges < 0 else self.rightwards).move(click)
        return *[key] * (1 + abs(nudges)), self.done.move(click)

    def _moved_to(self, share: float) -> "LinePosition":
        return replace(self, share=min(1.0, max(0.0, share)))


def _x_of(share: float) -> float:
    return (share - 0.5) * LENGTH
