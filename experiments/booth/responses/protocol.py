"""What every way of answering has in common."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from conditions.errors import TaskMistake
from experiments.booth.drawing.elements import Button, Element

V_co = TypeVar("V_co", covariant=True)
V = TypeVar("V")
Side = Literal["left", "right"]
# What people often write for a key, and the name that the key really has.
_MISTAKEN_KEY_NAMES = {"enter": "return", "spacebar": "space", " ": "space"}


class Press(NamedTuple):
    """One key press, click or tap.

    It is a named tuple because one is made between each key and its trigger, and a frozen dataclass is slower to make.
    """

    time_s: float
    names: tuple[str, ...]  # The key's own name, then others that it answers to, such as `1` for `num_1`.
    device: str
    hardware_timed: bool
    position: tuple[float, float] | None = None  # Of a click or tap.
    # True where an earlier press is still going on: a key that is held, or a drag from `origin` to `position`.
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
    """Something to press or click, and the value that it stands for.

    Attributes:
        value: What the answer is if this option is picked. It may be of any type.
        keys: The names of the keys that pick it, in lower case, such as ("f",) or ("return", "space").
        button: A `Button` that picks it with a click or a tap. By default there is none.
        once: Whether it can be entered only once in a typed answer or a sequence. By default it can be repeated.
        side: "left" or "right" gives it that key of the booth's button box. Give it by name. By default it has none.
        label: What `how_to_answer` calls it. Give it by name. By default that is the button's label, or the value.

    Example:
        Option("red", ("d",), Button("Red", x=-0.3, y=-0.39, width=0.2, height=0.1, hint="D"))
    """

    value: V_co
    keys: tuple[str, ...]
    button: Button | None = None
    once: bool = False
    _: KW_ONLY
    side: Side | None = None
    label: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.keys, str) and len(self.keys) != 1:
            raise TaskMistake(f"An option's keys are a tuple, such as ('{self.keys}',).")
        for key in self.keys:
            right_name = _MISTAKEN_KEY_NAMES.get(key, str(key).lower())
            if key != right_name:
                raise TaskMistake(f"No key is called {key!r}. Write '{right_name}'.")

    def move(self, click: bool) -> Move:
        """Return how a model participant picks this option: by key, or by button if it prefers to click."""
        if self.button and (click or not self.keys):
            return Move(position=(self.button.x, self.button.y))
        if not self.keys:
            raise TaskMistake(f"The option {self.value!r} has neither a key nor a button.")
        return Move(self.keys[0])


class Response(Protocol[V_co]):
    """An answer that is being given. A response never changes: each press that counts gives a new one.

    `Choices`, `TypedText` and the other ways to answer all have these members, which are described only here.
    """

    @property
    def all(self) -> tuple[Option[Any], ...]:
        """Return every option that can be pressed or clicked, including any Undo and Done."""

    @property
    def buttons(self) -> tuple[Button, ...]:
        """Return the options' buttons, as they look now."""

    @property
    def pointer_start(self) -> tuple[float, float] | None:
        """Return where the pointer must be put first, if its place could be a cue."""

    @property
    def finished(self) -> bool:
        """Say whether the answer is complete, so that no further press counts."""

    @property
    def value(self) -> V_co:
        """Return the answer, once it is finished."""

    @property
    def meaning(self) -> str:
        """Return what events.csv says of the last press: what it meant, or once finished the whole answer."""

    def after(self, press: Press) -> "Response[V_co] | None":
        """Return the response as it is after this press, or None if the press means nothing here."""

    def view(self) -> tuple[Element, ...]:
        """Return what a prompt shows of the response: its buttons, and what has been entered so far."""

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Return how a model participant gives a reply: by key, or with `click` on the buttons that there are."""


def option_pressed(options: Sequence[Option[V]], press: Press) -> Option[V] | None:
    """Return the option that a press or click picks, if any. A held key or a drag picks none."""
    if press.lingers:
        return None
    if press.position is None:
        for name in press.names:
            for option in options:
                if name in option.keys:
                    return option
    else:
        for option in options:
            if option.button and option.button.contains(*press.position):
                return option
    return None


def options_with_values(options: Sequence[Option[V]], values: Iterable[object]) -> list[Option[V]]:
    """Return the option for each value in a model participant's reply. Here 7 and "7" are the same value."""
    by_name = {str(option.value): option for option in options}
    names = [str(value) for value in values]
    for name in names:
        if name not in by_name:
            raise TaskMistake(f"The model participant replied '{name}', and the options are {', '.join(by_name)}.")
    return [by_name[name] for name in names]
