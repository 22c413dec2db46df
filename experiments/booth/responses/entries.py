"""Answers that are entered piece by piece and ended with Done: typed text, and a sequence of items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar, cast

from experiments.booth.drawing.elements import Button, Element, Text
from experiments.booth.responses.protocol import Move, Option, Press, V_co, option_pressed, options_named

E = TypeVar("E", bound="_Entries")


@dataclass(frozen=True)
class _Entries:
    options: tuple[Option[Any], ...]
    _: KW_ONLY
    done: Option[Any]
    undo: Option[Any] | None = None
    lengths: tuple[int, int] = (1, 100)  # The fewest and most entries.
    echo: Text | None = None  # Where the entries are shown; its text goes between them.
    entries: tuple[Option[Any], ...] = ()
    last: Option[Any] | None = None
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return (*self.options, *filter(None, (self.undo, self.done)))

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(
            replace(option.button, spent=True) if self._is_spent(option) else option.button
            for option in self.all
            if option.button
        )

    @property
    def finished(self) -> bool:
        return self.last is self.done

    @property
    def meaning(self) -> str:
        assert self.last
        return self._written() if self.finished else str(self.last.value)

    def after(self: E, press: Press) -> E | None:
        option = option_pressed(self.all, press)
        if option is self.done:
            return replace(self, last=option) if self._can_finish() else None
        if option and option is self.undo:
            return replace(self, entries=self.entries[:-1], last=option) if self.entries else None
        if option is None or self._is_spent(option) or len(self.entries) >= self.lengths[1]:
            return None
        return replace(self, entries=(*self.entries, option), last=option)

    def view(self) -> tuple[Element, ...]:
        if self.echo and self.entries:
            return *self.buttons, replace(self.echo, text=self._joined(self.echo.text))
        return self.buttons

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """The reply is the entries in order, or a number to be typed."""
        entries = reply if isinstance(reply, Iterable) else str(reply)
        return [option.move(click) for option in (*options_named(self.options, entries), self.done)]

    def _is_spent(self, option: Option[Any]) -> bool:
        return option.once and option in self.entries

    def _can_finish(self) -> bool:
        return len(self.entries) >= self.lengths[0]

    def _joined(self, separator: str) -> str:
        return separator.join(str(option.value) for option in self.entries)

    def _written(self) -> str:
        return self._joined("")


@dataclass(frozen=True, kw_only=True)
class TypedText(_Entries, Generic[V_co]):
    """Its value is the text, or what `kind` makes of it. Done waits for text that `kind` accepts."""

    kind: Callable[[str], V_co] | None = None

    @property
    def value(self) -> V_co:
        return self.kind(self._written()) if self.kind else cast(V_co, self._written())

    def _can_finish(self) -> bool:
        try:
            _ = self.value
        except (ValueError, ArithmeticError):
            return False
        return super()._can_finish()


@dataclass(frozen=True, kw_only=True)
class ItemSequence(_Entries, Generic[V_co]):
    """Its value is the options' values in the order entered."""

    separator: str = "|"  # Between the items in events.csv.
    marks_last: bool = False  # Whether the latest item's button is lit. A second tap on it then adds nothing.

    @property
    def buttons(self) -> tuple[Button, ...]:
        latest = self.entries[-1].button if self.marks_last and self.entries else None
        return tuple(replace(one, chosen=True) if one == latest else one for one in super().buttons)

    def after(self, press: Press) -> "ItemSequence[V_co] | None":
        if self.marks_last and option_pressed(self.entries[-1:], press):
            return None
        return super().after(press)

    @property
    def value(self) -> tuple[V_co, ...]:
        return tuple(option.value for option in self.entries)

    def _written(self) -> str:
        return self._joined(self.separator)
