"""Answers that are entered piece by piece and ended with Done: typed text, and a sequence of items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar, cast

from experiments.booth.drawing.elements import Button, Element, Text
from experiments.booth.responses.protocol import Move, Option, Press, V_co, option_pressed, options_with_values

E = TypeVar("E", bound="_Entries")


@dataclass(frozen=True)
class _Entries:
    """What `TypedText` and `ItemSequence` share as a `Response`. Their docstrings describe the fields."""

    options: tuple[Option[Any], ...]
    _: KW_ONLY
    done: Option[Any]
    undo: Option[Any] | None = None
    lengths: tuple[int, int] = (1, 100)
    echo: Text | None = None
    entries: tuple[Option[Any], ...] = ()  # What has been entered so far.
    last_pressed: Option[Any] | None = None
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        if self.undo:
            return (*self.options, self.undo, self.done)
        return (*self.options, self.done)

    @property
    def buttons(self) -> tuple[Button, ...]:
        buttons = []
        for option in self.all:
            if option.button and self._is_spent(option):
                buttons.append(replace(option.button, spent=True))
            elif option.button:
                buttons.append(option.button)
        return tuple(buttons)

    @property
    def finished(self) -> bool:
        return self.last_pressed is self.done

    @property
    def meaning(self) -> str:
        assert self.last_pressed
        return self._as_text() if self.finished else str(self.last_pressed.value)

    def after(self: E, press: Press) -> E | None:
        option = option_pressed(self.all, press)
        if option is None:
            return None
        if option is self.done:
            return replace(self, last_pressed=option) if self._can_finish() else None
        if option is self.undo:
            return replace(self, entries=self.entries[:-1], last_pressed=option) if self.entries else None
        _, most_entries = self.lengths
        if self._is_spent(option) or len(self.entries) >= most_entries:
            return None
        return replace(self, entries=(*self.entries, option), last_pressed=option)

    def view(self) -> tuple[Element, ...]:
        if self.echo and self.entries:
            entered = self._joined(separator=self.echo.text)
            return (*self.buttons, replace(self.echo, text=entered))
        return self.buttons

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn the entries in order, or a number to be typed, into moves that end with Done."""
        values = reply if isinstance(reply, Iterable) else str(reply)
        to_press = [*options_with_values(self.options, values), self.done]
        return [option.move(click) for option in to_press]

    def _is_spent(self, option: Option[Any]) -> bool:
        return option.once and option in self.entries

    def _can_finish(self) -> bool:
        fewest_entries, _ = self.lengths
        return len(self.entries) >= fewest_entries

    def _joined(self, separator: str) -> str:
        return separator.join(str(option.value) for option in self.entries)

    def _as_text(self) -> str:
        return self._joined("")


@dataclass(frozen=True, kw_only=True)
class TypedText(_Entries, Generic[V_co]):
    """Answering by typing characters and then pressing Done. The answer is the text, or what `kind` makes of it.

    `booth.layout.keypad` and `booth.layout.typing` make the usual ones. Give all but `options` by name.

    Attributes:
        options: One for each character. Its value is that character.
        done: The option that ends the answer.
        undo: The option that takes the last character back. By default there is none.
        lengths: The fewest and the most characters. By default 1 and 100.
        echo: A `Text` that says where and how the typing is shown. Its own text goes between the characters, so it is
            usually "". By default the typing is not shown.
        kind: Turns the text into the answer, as `int` does. Done works only once `kind` accepts the text. By default
            the answer is the text itself.

    Example:
        digits = tuple(Option(digit, (digit,)) for digit in "0123456789")
        TypedText(digits, done=Option("done", ("return",)), lengths=(1, 3), echo=Text("", y=-0.14), kind=int)
    """

    kind: Callable[[str], V_co] | None = None

    @property
    def value(self) -> V_co:
        text = self._as_text()
        return self.kind(text) if self.kind else cast(V_co, text)

    def _can_finish(self) -> bool:
        try:
            _ = self.value  # This raises if `kind` does not accept the text.
        except (ValueError, ArithmeticError):
            return False
        return super()._can_finish()


@dataclass(frozen=True, kw_only=True)
class ItemSequence(_Entries, Generic[V_co]):
    """Answering by picking items one after another and then pressing Done. The answer is a tuple of their values.

    Give all but `options` by name.

    Attributes:
        options: One for each item. An option with `once=True` can be picked only once.
        done: The option that ends the answer. `booth.layout.editing` makes this and `undo`.
        undo: The option that takes the last item back. By default there is none.
        lengths: The fewest and the most items. By default 1 and 100.
        echo: A `Text` that says where and how the items so far are shown. Its own text goes between the items. By
            default they are not shown.
        separator: What stands between the items in events.csv. By default "|".
        marks_last: Whether the latest item's button is lit. A second tap on it then adds nothing. By default False.

    Example:
        letters = tuple(Option(letter, (letter.lower(),), once=True) for letter in "FHJK")
        undo, done = booth.layout.editing(y=-0.42, undo_x=-0.145, done_x=0.145)
        ItemSequence(letters, done=done, undo=undo, echo=Text(" ", y=-0.14))
    """

    separator: str = "|"
    marks_last: bool = False

    @property
    def buttons(self) -> tuple[Button, ...]:
        if not (self.marks_last and self.entries):
            return super().buttons
        latest = self.entries[-1].button
        return tuple(replace(button, chosen=True) if button == latest else button for button in super().buttons)

    def after(self, press: Press) -> "ItemSequence[V_co] | None":
        if self.marks_last and option_pressed(self.entries[-1:], press):
            return None
        return super().after(press)

    @property
    def value(self) -> tuple[V_co, ...]:
        return tuple(option.value for option in self.entries)

    def _as_text(self) -> str:
        return self._joined(self.separator)
