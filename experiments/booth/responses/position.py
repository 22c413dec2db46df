"""A position on a line: set by a click, tap or key, moved by dragging or nudging, and ended with Done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from experiments.booth.drawing.elements import Box, Button, Element, Text
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed

# These three are shares of the window's height.
LINE_LENGTH = 1.08
CLICK_REACH = 0.09  # How far above, below or past the line a click still lands on it.
POINTER_BELOW_LINE = 0.2

NUDGES_PER_REPEAT = 2  # How far each repeat of a held key moves the marker.


@dataclass(frozen=True, kw_only=True)
class LinePosition:
    """Answering by putting a marker on a line and then pressing Done. The answer is a number between the line's ends.

    `booth.layout.line` makes the usual one. A share is a place on the line, from 0 at the left end to 1 at the right.

    Attributes:
        ends: The values of the left and the right end.
        labels: What is written under the two ends.
        start_share: Where the pointer waits, and where the marker appears if a key comes before any click.
        nudge_share: How far one press of a key moves the marker.
        leftwards: The option whose keys nudge the marker to the left.
        rightwards: The option whose keys nudge it to the right.
        done: The option that ends the answer. It works once there is a marker.
        y: The line's distance above the centre, as a share of the window's height. By default 0.
        share: The marker's place. By default None, which is no marker yet.

    Example:
        line = booth.layout.line((0, 100), start_share=0.3)
        answer = booth.ask(prompt("stimulus", Text("42", y=0.2)), choices=line, expected=None, about=42)
    """

    ends: tuple[float, float]
    labels: tuple[str, str]
    start_share: float
    nudge_share: float
    leftwards: Option[Any]
    rightwards: Option[Any]
    done: Option[Any]
    y: float = 0
    share: float | None = None
    finished: bool = False

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return self.leftwards, self.rightwards, self.done

    @property
    def buttons(self) -> tuple[Button, ...]:
        if not self.done.button:
            return ()
        return (replace(self.done.button, spent=self.share is None),)

    @property
    def pointer_start(self) -> tuple[float, float]:
        return _x_of(self.start_share), self.y - POINTER_BELOW_LINE

    @property
    def value(self) -> float:
        assert self.share is not None
        low, high = self.ends
        return low + self.share * (high - low)

    @property
    def meaning(self) -> str:
        return f"{self.value:.6g}"

    def after(self, press: Press) -> "LinePosition | None":
        if press.lingers and self.share is None:
            return None  # This drag or held key began before there was a marker.
        if option_pressed([self.done], press):
            return None if self.share is None else replace(self, finished=True)
        if press.position:
            # A drag must begin on the line, and may then leave it.
            start_x, start_y = press.origin or press.position
            is_on_line = abs(start_x) <= LINE_LENGTH / 2 + CLICK_REACH and abs(start_y - self.y) <= CLICK_REACH
            x, _ = press.position
            return self._with_marker_at(x / LINE_LENGTH + 0.5) if is_on_line else None
        for option, sign in ((self.leftwards, -1), (self.rightwards, 1)):
            if set(press.names) & set(option.keys):
                if self.share is None:
                    return self._with_marker_at(self.start_share)
                nudges = NUDGES_PER_REPEAT if press.lingers else 1
                return self._with_marker_at(self.share + sign * self.nudge_share * nudges)
        return None

    def view(self) -> tuple[Element, ...]:
        return (*self.drawn(), *self.buttons)

    def drawn(self) -> list[Element]:
        """Return the line with its ticks, labels and any marker, but without the button."""
        elements: list[Element] = [Box(x=0, y=self.y, width=LINE_LENGTH, height=0.006, colour="text")]
        for end_share, label in enumerate(self.labels):
            x = _x_of(end_share)
            elements.append(Box(x=x, y=self.y, width=0.006, height=0.05, colour="text"))
            elements.append(Text(label, x=x, y=self.y - 0.085, size=0.03, box=(0.16, 0.06)))
        if self.share is not None:
            elements.append(Box(x=_x_of(self.share), y=self.y, width=0.008, height=0.1, colour="accent"))
        return elements

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn a value on the line into moves. Keys get as near to it as whole nudges do."""
        low, high = self.ends
        share = _kept_on_line((float(reply) - low) / (high - low))
        if click:
            return [Move(position=(_x_of(share), self.y)), self.done.move(click)]
        nudges = round((share - self.start_share) / self.nudge_share)
        direction = self.leftwards if nudges < 0 else self.rightwards
        key_presses = [direction.move(click)] * (1 + abs(nudges))  # The first only makes the marker appear.
        return [*key_presses, self.done.move(click)]

    def _with_marker_at(self, share: float) -> "LinePosition":
        return replace(self, share=_kept_on_line(share))


def _kept_on_line(share: float) -> float:
    return min(1.0, max(0.0, share))


def _x_of(share: float) -> float:
    return (share - 0.5) * LINE_LENGTH
