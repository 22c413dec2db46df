"""The response of a stream: any number of presses, on one or more channels at once. It never finishes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.choice import Choices
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed, options_named


@dataclass(frozen=True)
class Hit:
    press: Press
    channel: int
    value: Any


@dataclass(frozen=True)
class Channels:
    choices: tuple[Choices[Any], ...]
    value: tuple[Hit, ...] = ()
    finished: ClassVar[bool] = False
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return tuple(option for one in self.choices for option in one.options)

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(button for one in self.choices for button in one.buttons)

    @property
    def meaning(self) -> str:
        return str(self.value[-1].value)

    def after(self, press: Press) -> "Channels | None":
        for channel, one in enumerate(self.choices):
            if option := option_pressed(one.options, press):
                return replace(self, value=(*self.value, Hit(press, channel, option.value)))
        return None

    def view(self) -> tuple[Element, ...]:
        return self.buttons

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is a list of the options' values, which is empty for no press."""
        return [option.move(click) for option in options_named(self.all, reply)]
