"""A way to answer whose buttons appear only when the participant asks for them, in place of the stimulus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic

from experiments.booth.drawing.elements import Button, Element
from experiments.booth.responses.protocol import Move, Option, Press, Response, V_co, option_pressed

# The buttons may appear under the finger. A second tap that comes sooner than this was not meant for one of them.
DOUBLE_TAP_S = 0.15


@dataclass(frozen=True)
class OnRequest(Generic[V_co]):
    """A `Response` that wraps another. `Layout.on_request` makes it, and says how it behaves."""

    inner: Response[V_co]
    request: Option[str]  # The one button that brings the others up.
    stimulus: tuple[Element, ...]
    requested_s: float | None = None  # When it was tapped.
    was_just_requested: bool = False
    pointer_start: ClassVar[None] = None

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return (*self.inner.all, self.request)

    @property
    def buttons(self) -> tuple[Button, ...]:
        if self.requested_s is not None:
            return self.inner.buttons
        assert self.request.button
        return (self.request.button,)

    @property
    def finished(self) -> bool:
        return self.inner.finished

    @property
    def value(self) -> V_co:
        return self.inner.value

    @property
    def meaning(self) -> str:
        return self.request.value if self.was_just_requested else self.inner.meaning

    def after(self, press: Press) -> "OnRequest[V_co] | None":
        if press.position is not None:
            if self.requested_s is None:
                is_request = option_pressed([self.request], press) is not None
                return replace(self, requested_s=press.time_s, was_just_requested=True) if is_request else None
            if press.time_s - self.requested_s < DOUBLE_TAP_S:
                return None
        inner = self.inner.after(press)
        return replace(self, inner=inner, was_just_requested=False) if inner else None

    def view(self) -> tuple[Element, ...]:
        if self.requested_s is not None:
            return self.inner.view()
        typed_so_far = [element for element in self.inner.view() if not isinstance(element, Button)]
        return (*self.stimulus, *typed_so_far, *self.buttons)

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        inner_moves = self.inner.moves(reply, click)
        if click and inner_moves:
            return [self.request.move(click), *inner_moves]
        return inner_moves
