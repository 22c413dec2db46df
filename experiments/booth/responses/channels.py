"""The response of a stream: any number of presses, on one or more channels at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.choice import Choices
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed, options_with_values


@dataclass(frozen=True)
class Hit:
    """A press that picked an option, with the index of that option's channel and the option's value."""

    press: Press
    channel: int
    value: Any


@dataclass(frozen=True)
class Channels:
    """A `Response` that never finishes. Its value is every hit so far."""

    choices: tuple[Choices[Any], ...]  # One for each channel.
    value: tuple[Hit, ...] = ()
    finished: ClassVar[bool] = False
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        options: tuple[Option[Any], ...] = ()
        for choices in self.choices:
            options += tuple(choices.options)
        return options

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(option.button for option in self.all if option.button)

    @property
    def meaning(self) -> str:
        return str(self.value[-1].value)

    def after(self, press: Press) -> "Channels | None":
        for channel, choices in enumerate(self.choices):
            option = option_pressed(choices.options, press)
            if option:
                hit = Hit(press, channel, option.value)
                return replace(self, value=(*self.value, hit))
        return None

    def view(self) -> tuple[Element, ...]:
        return self.buttons

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn a list of the options' values into moves. The list is empty for no press."""
        return [option.move(click) for option in options_with_values(self.all, reply)]
