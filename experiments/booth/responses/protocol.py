"""What every way of answering has in common."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from conditions.errors import TaskMistake
from experiments.booth.drawing.elements import Button, Element

V_co = TypeVar("V_co", covariant=True)
V = TypeVar("V")
Side = Literal["left", "right"]
_USUAL_SLIPS = {"enter": "return", "spacebar": "space", " ": "space"}


class Press(NamedTuple):
    """A tuple, since one is made between each key and its trigger, and a frozen dataclass is slower to make."""

    time_s: float
    names: tuple[str, ...]  # The key's own name, then others that it answers to, such as `1` for `num_1`.
    device: str
    hardware_timed: bool
    position: tuple[float, float] | None = None  # Of a click or tap.
    # True for what an earlier press goes on doing: a key that is held, or a drag from `origin` to `position`.
    lingers: bool = False
    origin: tuple[float, float] | None = None
    text: str = ""  # What the window says was typed. It says so only while a `Typing` is open.


@dataclass(frozen=True)
class Move:
    """What a model participant does: press a key, or click at a place."""

    key: str = "click"
    position: tuple[float, float] | None = None


@dataclass(frozen=True)
class Option(Generic[V_co]):
    """Something to press or click, and the value that it stands for."""

    value: V_co
    keys: tuple[str, ...]
    button: Button | None = None
    once: bool = False  # Whether it can be entered only once in an answer.
    _: KW_ONLY
    side: Side | None = None  # The button of a button box that gives it.
    label: str = ""  # What instructions call it.

    def __post_init__(self) -> None:
        if isinstance(self.keys, str) and len(self.keys) != 1:
            raise TaskMistake(f"An option's keys are a tuple, such as ('{self.keys}',).")
        for key in self.keys:
            if key != str(key).lower() or key in _USUAL_SLIPS:
                raise TaskMistake(f"No key is called {key!r}. Write '{_USUAL_SLIPS.get(key, str(key).lower())}'.")

    def move(self, click: bool) -> Move:
        if self.button and (click or not self.keys):
            return Move(position=(self.button.x, self.button.y))
        if not self.keys:
            raise TaskMistake(f"The option {self.value!r} has neither a key nor a button.")
        return Move(self.keys[0])


class Response(Protocol[V_co]):
    """An answer in the making. It never changes: a press that counts gives a new one."""

    @property
    def all(self) -> tuple[Option[Any], ...]:
        """Everything that can be pressed or clicked."""

    @property
    def buttons(self) -> tuple[Button, ...]: ...

    @property
    def pointer_start(self) -> tuple[float, float] | None:
        """Where the pointer must be put first, if its place could be a cue."""

    @property
    def finished(self) -> bool: ...

    @property
    def value(self) -> V_co:
        """The answer, once it is finished."""

    @property
    def meaning(self) -> str:
        """For events.csv: what the last press meant, or once finished the whole answer."""

    def after(self, press: Press) -> "Response[V_co] | None":
        """The response with this press taken in; None if the press means nothing here."""

    def view(self) -> tuple[Element, ...]:
        """Its buttons and entries as they now stand."""

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """How a model participant gives a reply: by key, or with `click` on the buttons that there are."""


def option_pressed(options: Sequence[Option[V]], press: Press) -> Option[V] | None:
    if press.lingers:
        return None
    if press.position is None:
        return next((option for name in press.names for option in options if name in option.keys), None)
    return next((option for option in options if option.button and option.button.holds(*press.position)), None)


def options_named(options: Sequence[Option[V]], values: Iterable[object]) -> list[Option[V]]:
    """For a model's reply, in which 7 and "7" are the same."""
    by_name = {str(option.value): option for option in options}
    names = [str(value) for value in values]
    if unknown := [name for name in names if name not in by_name]:
        raise TaskMistake(f"The model participant replied '{unknown[0]}', and the options are {', '.join(by_name)}.")
    return [by_name[name] for name in names]
