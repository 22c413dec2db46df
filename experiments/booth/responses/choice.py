"""A choice: the first option that is pressed is the answer."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.protocol import Move, Option, Press, V_co, option_pressed, options_named


@dataclass(frozen=True)
class Choices(Generic[V_co]):
    """Answering by picking one of some options, with its key or its button. The answer is that option's value.

    Example:
        Choices((Option("odd", ("f",)), Option("even", ("j",))))
    """

    options: tuple[Option[V_co], ...]
    _: KW_ONLY
    chosen: Option[V_co] | None = None
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return self.options

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(option.button for option in self.all if option.button)

    @property
    def finished(self) -> bool:
        return self.chosen is not None

    @property
    def value(self) -> V_co:
        assert self.chosen
        return self.chosen.value

    @property
    def meaning(self) -> str:
        return str(self.value)

    def after(self, press: Press) -> "Choices[V_co] | None":
        option = option_pressed(self.options, press)
        return replace(self, chosen=option) if option else None

    def view(self) -> tuple[Element, ...]:
        return self.buttons

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is an option's value, or a list of them, which is empty for no answer."""
        is_option = any(str(option.value) == str(reply) for option in self.options)
        is_list = not is_option and (isinstance(reply, list | tuple) or reply == "")
        return [option.move(click) for option in options_named(self.options, reply if is_list else [reply])]

    def on_button_box(self, left_key: str | None, right_key: str | None) -> "Choices[V_co]":
        """With the box's keys put first. Two options that name no side are left and right as they stand."""
        if not (left_key and right_key):
            return self
        sides = [option.side for option in self.options]
        if sides == [None, None]:
            first, second = (option.button.x if option.button else 0 for option in self.options)
            # Where the box sends the options' own keys, those decide.
            if left_key in self.options[0].keys or right_key in self.options[1].keys:
                first, second = 0, 1
            elif left_key in self.options[1].keys or right_key in self.options[0].keys:
                first, second = 1, 0
            sides = ["left", "right"] if first <= second else ["right", "left"]
        options = []
        for option, side in zip(self.options, sides, strict=True):
            own = tuple(key for key in option.keys if key not in (left_key, right_key))
            if side:
                option = replace(option, keys=(left_key if side == "left" else right_key, *own))
            options.append(option)
        return replace(self, options=tuple(options))
