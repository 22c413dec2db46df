"""Answers on a form. They can be changed until Next is pressed, and Back leaves them as they stand."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.protocol import Move, Option, Press, option_pressed, options_with_values

ENTER = "\r"
BACKSPACE = "\b"
# Two special replies of a model participant.
BACK = object()  # It goes back.
ANY_TEXT = object()  # It taps a few keys, whatever the keyboard's script.
G = TypeVar("G")
F = TypeVar("F", bound="_Form[Any]")


@dataclass(frozen=True)
class Turn(Generic[G]):
    """How a form's screen was left: the answer that stood on it, and whether that was by Back."""

    given: G
    is_back: bool


@dataclass(frozen=True, kw_only=True)
class _Form(Generic[G]):
    """What `Selection` and `Typing` share as a `Response`: an answer that can be changed, and Next and Back."""

    options: tuple[Option[Any], ...]
    onward: Option[str]  # Next.
    back: Option[str] | None
    given: G  # The answer as it stands.
    accepts: Callable[[G], bool]  # Says whether Next works with this answer.
    drawn: Callable[[G], Sequence[Element]] = lambda _: ()  # Gives what shows this answer, over the buttons.
    skip_label: str = ""  # What Next says while nothing is given.
    left_by: Option[str] | None = None  # Next or Back, once it has been pressed.
    pointer_start: ClassVar[None] = None
    meaning: ClassVar[str] = ""  # events.csv gets no answers.

    @property
    def all(self) -> tuple[Option[Any], ...]:
        if self.back:
            return (*self.options, self.onward, self.back)
        return (*self.options, self.onward)

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(self._button_now(option, option.button) for option in self.all if option.button)

    @property
    def finished(self) -> bool:
        return self.left_by is not None

    @property
    def value(self) -> Turn[G]:
        return Turn(self.given, is_back=self.left_by is self.back)

    def view(self) -> tuple[Element, ...]:
        return (*self.buttons, *self.drawn(self.given))

    def _button_now(self, option: Option[Any], button: Button) -> Button:
        """Return an option's button as it looks with the present answer."""
        if option is not self.onward:
            return button
        label = self.skip_label if self.skip_label and not self.given else button.label
        return replace(button, label=label, spent=not self.accepts(self.given))

    def _after_leaving_by(self: F, option: Option[str]) -> F | None:
        """Finish with Back or Next. Next means nothing until the answer is acceptable."""
        if option is self.back or self.accepts(self.given):
            return replace(self, left_by=option)
        return None


@dataclass(frozen=True, kw_only=True)
class Selection(_Form[frozenset[int]]):
    """Picking one of some options, or with `many` any number of them. With no options, it is a page to turn."""

    given: frozenset[int] = frozenset()
    many: bool = False
    earlier_keys: tuple[str, ...] = ()  # They move the choice to the option before.
    later_keys: tuple[str, ...] = ()  # They move it to the option after.
    numerals: Mapping[str, int] = field(default_factory=dict)  # Such as 10 or -2, each with the value that it chooses.
    typed: str = ""  # The numeral that is being typed.

    def after(self, press: Press) -> "Selection | None":
        if press.lingers:
            return None
        step = self._step_for(press)
        if step and self.options and not self.many:
            return self._after_step(step)
        option = option_pressed(self.all, press)
        if option is None:
            return self._after_numeral_key(press)
        if option not in self.options:
            return self._after_leaving_by(option)
        if self.many:
            return replace(self, given=self.given ^ {option.value})  # This ticks the option, or takes its tick away.
        if option.value in self.given and self.accepts(frozenset()):
            # A second press takes an answer back, where none is needed.
            return replace(self, given=frozenset(), typed="")
        return replace(self, given=frozenset([option.value]), typed="")

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn the values to pick into moves that end with Next. For a page, the reply is Next's own value."""
        if reply is BACK and self.back:
            return [self.back.move(click)]
        values = [value for value in reply if value != self.onward.value]
        to_press = [*options_with_values(self.options, values), self.onward]
        return [option.move(click) for option in to_press]

    def _button_now(self, option: Option[Any], button: Button) -> Button:
        if not self.many and option in self.options and option.value in self.given:
            return replace(button, chosen=True)
        return super()._button_now(option, button)

    def _step_for(self, press: Press) -> int:
        """Return 1 for a key that moves the choice on, −1 for a key that moves it back, and otherwise 0."""
        moves_on = any(name in self.later_keys for name in press.names)
        moves_back = any(name in self.earlier_keys for name in press.names)
        return int(moves_on) - int(moves_back)

    def _after_step(self, step: int) -> "Selection":
        values = [option.value for option in self.options]
        last_index = len(values) - 1
        if self.given:
            index = values.index(min(self.given)) + step
            index = min(max(index, 0), last_index)
        else:
            index = 0 if step > 0 else last_index
        return replace(self, given=frozenset([values[index]]))

    def _after_numeral_key(self, press: Press) -> "Selection | None":
        """Go on with the numeral that is being typed where this key can, and otherwise begin another."""
        key = "-" if press.names[0] in ("minus", "num_subtract") else press.names[-1]
        for typed in (self.typed + key, key):
            if typed in self.numerals:
                return replace(self, given=frozenset([self.numerals[typed]]), typed=typed)
        if any(numeral.startswith(key) for numeral in self.numerals):
            return replace(self, typed=key)
        return None


@dataclass(frozen=True, kw_only=True)
class Typing(_Form[str]):
    """Text in any script, from the keyboard or from keys on the screen. Each option's value is what it types.

    Enter and Backspace come through the window with the characters, so that none can overtake another.
    """

    given: str = ""
    most: int  # The greatest number of characters.

    def after(self, press: Press) -> "Typing | None":
        option = None if press.text else option_pressed(self.all, press)
        if option and option not in self.options:
            return self._after_leaving_by(option)
        typed = option.value if option else press.text
        if typed == ENTER:
            return self._after_leaving_by(self.onward)
        if typed == BACKSPACE:
            return replace(self, given=self.given[:-1])
        longer_text = unicodedata.normalize("NFC", self.given + typed).lstrip()
        if typed and len(longer_text) <= self.most:
            return replace(self, given=longer_text)
        return None

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn a text or a number into taps on the screen's keys, which end with Next."""
        if reply is BACK and self.back:
            return [self.back.move(click)]
        characters = [str(option.value) for option in self.options]
        if reply is ANY_TEXT:
            reply = characters[:3]
        elif isinstance(reply, int | float):
            decimal_mark = "." if "." in characters else ","
            numeral = f"{reply:.2f}".removesuffix(".00")
            reply = numeral.replace("-", "−").replace(".", decimal_mark)
        to_press = [*options_with_values(self.options, reply), self.onward]
        return [option.move(click=True) for option in to_press]
