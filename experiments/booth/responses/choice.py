"""A choice: the first option that is pressed is the answer."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.protocol import Move, Option, Press, Side, V_co, option_pressed, options_with_values


@dataclass(frozen=True)
class Choices(Generic[V_co]):
    """Answering by picking one of some options, with its key or its button. The answer is that option's value.

    Attributes:
        options: What can be picked. No two options may share a key.
        buttons: The options' buttons. Give them to `booth.ask` as its `backdrop` to keep them up between prompts.

    Example:
        Choices((Option("odd", ("f",)), Option("even", ("j",))))
    """

    options: tuple[Option[V_co], ...]
    _: KW_ONLY
    chosen: Option[V_co] | None = None  # None until the press.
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
        """Turn an option's value into moves, or a list of values. The list is empty for no answer."""
        is_value_of_option = any(str(option.value) == str(reply) for option in self.options)
        is_list = not is_value_of_option and (isinstance(reply, list | tuple) or reply == "")
        values = reply if is_list else [reply]
        return [option.move(click) for option in options_with_values(self.options, values)]

    def on_button_box(self, left_key: str | None, right_key: str | None) -> "Choices[V_co]":
        """Return these choices with a button box's keys given to the left and right options, as their first keys.

        Without a button box, whose keys are then None, nothing changes.
        """
        if not (left_key and right_key):
            return self
        sides = [option.side for option in self.options]
        if sides == [None, None]:
            sides = _sides_of_pair(self.options, left_key, right_key)
        options = []
        for option, side in zip(self.options, sides, strict=True):
            if side:
                box_key = left_key if side == "left" else right_key
                other_keys = [key for key in option.keys if key not in (left_key, right_key)]
                option = replace(option, keys=(box_key, *other_keys))
            options.append(option)
        return replace(self, options=tuple(options))


def _sides_of_pair(options: Sequence[Option[Any]], left_key: str, right_key: str) -> list[Side | None]:
    """Decide which of two options that name no side is the left one.

    Where the box sends the options' own keys, those decide. Otherwise their buttons' places do, or else their order.
    """
    first, second = options
    if left_key in first.keys or right_key in second.keys:
        return ["left", "right"]
    if left_key in second.keys or right_key in first.keys:
        return ["right", "left"]
    first_x = first.button.x if first.button else 0
    second_x = second.button.x if second.button else 0
    return ["left", "right"] if first_x <= second_x else ["right", "left"]
