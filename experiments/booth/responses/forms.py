"""Answers on a form. They can be changed until Next, and Back leaves them as they stand."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed, options_named

ENTER, BACKSPACE = "\r", "\b"
BACK = object()  # A model participant's reply that goes back.
ANY_TEXT = object()  # And one that taps a few keys, whatever the keyboard's script.
G = TypeVar("G")
F = TypeVar("F", bound="_Form[Any]")


@dataclass(frozen=True)
class Turn(Generic[G]):
    given: G
    is_back: bool


@dataclass(frozen=True, kw_only=True)
class _Form(Generic[G]):
    options: tuple[Option[Any], ...]
    onward: Option[str]
    back: Option[str] | None
    given: G
    accepts: Callable[[G], bool]  # Whether Next works.
    drawn: Callable[[G], Sequence[Element]] = lambda _: ()  # What shows the answer, over the buttons.
    skip_label: str = ""  # What Next says while nothing is given.
    left_by: Option[str] | None = None
    pointer_start: ClassVar[None] = None
    meaning: ClassVar[str] = ""  # events.csv gets no answers.

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return (*self.options, self.onward, *filter(None, [self.back]))

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(self._button(option, option.button) for option in self.all if option.button)

    def _button(self, option: Option[Any], button: Button) -> Button:
        if option is not self.onward:
            return button
        label = self.skip_label if self.skip_label and not self.given else button.label
        return replace(button, label=label, spent=not self.accepts(self.given))

    @property
    def finished(self) -> bool:
        return self.left_by is not None

    @property
    def value(self) -> Turn[G]:
        return Turn(self.given, is_back=self.left_by is self.back)

    def view(self) -> tuple[Element, ...]:
        return (*self.buttons, *self.drawn(self.given))

    def _leave(self: F, option: Option[str]) -> F | None:
        return replace(self, left_by=option) if option is self.back or self.accepts(self.given) else None


@dataclass(frozen=True, kw_only=True)
class Selection(_Form[frozenset[int]]):
    """One of some options, or with `many` any of them. With no options, it is a page to turn."""

    given: frozenset[int] = frozenset()
    many: bool = False
    earlier_keys: tuple[str, ...] = ()  # These two move the choice along.
    later_keys: tuple[str, ...] = ()
    numerals: Mapping[str, int] = field(default_factory=dict)  # Such as 10 or -2, each with the value that it chooses.
    typed: str = ""

    def _button(self, option: Option[Any], button: Button) -> Button:
        is_chosen = not self.many and option in self.options and option.value in self.given
        return replace(button, chosen=True) if is_chosen else super()._button(option, button)

    def after(self, press: Press) -> "Selection | None":
        if press.lingers:
            return None
        step = any(name in self.later_keys for name in press.names) - any(
            name in self.earlier_keys for name in press.names
        )
        if step and self.options and not self.many:
            return self._moved(step)
        if not (option := option_pressed(self.all, press)):
            return self._spelt(press)
        if option not in self.options:
            return self._leave(option)
        if self.many:
            return replace(self, given=self.given ^ {option.value})
        # A second press takes an answer back, where none is needed.
        is_taken_back = option.value in self.given and self.accepts(frozenset())
        return replace(self, given=frozenset(() if is_taken_back else [option.value]), typed="")

    def _spelt(self, press: Press) -> "Selection | None":
        """A key goes on with the numeral before it where it can, and otherwise begins another."""
        key = "-" if press.names[0] in ("minus", "num_subtract") else press.names[-1]
        for typed in (self.typed + key, key):
            if typed in self.numerals:
                return replace(self, given=frozenset([self.numerals[typed]]), typed=typed)
        return replace(self, typed=key) if any(one.startswith(key) for one in self.numerals) else None

    def _moved(self, step: int) -> "Selection":
        values = [option.value for option in self.options]
        if not self.given:
            return replace(self, given=frozenset([values[0 if step > 0 else -1]]))
        at = min(max(values.index(min(self.given)) + step, 0), len(values) - 1)
        return replace(self, given=frozenset([values[at]]))

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is the values to press. A page is given Next's own."""
        if reply is BACK and self.back:
            return [self.back.move(click)]
        options = options_named(self.options, [one for one in reply if one != self.onward.value])
        return [option.move(click) for option in (*options, self.onward)]


@dataclass(frozen=True, kw_only=True)
class Typing(_Form[str]):
    """Text in any script, from the keyboard or from keys on the screen. Each option's value is what it types.

    Enter and Backspace come through the window with the characters, so that none can overtake another.
    """

    given: str = ""
    most: int

    def after(self, press: Press) -> "Typing | None":
        option = None if press.text else option_pressed(self.all, press)
        if option and option not in self.options:
            return self._leave(option)
        text = option.value if option else press.text
        if text == ENTER:
            return self._leave(self.onward)
        if text == BACKSPACE:
            return replace(self, given=self.given[:-1])
        longer = unicodedata.normalize("NFC", self.given + text).lstrip()
        return replace(self, given=longer) if text and len(longer) <= self.most else None

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is the text or the number, which a model taps out."""
        if reply is BACK and self.back:
            return [self.back.move(click)]
        keys = [str(option.value) for option in self.options]
        if reply is ANY_TEXT:
            reply = keys[:3]
        elif isinstance(reply, int | float):
            mark = "." if "." in keys else ","
            reply = f"{reply:.2f}".removesuffix(".00").replace("-", "−").replace(".", mark)
        return [option.move(click=True) for option in (*options_named(self.options, reply), self.onward)]
