"""A spoken answer, and the experimenter's note of what was said."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic, cast

from experiments.booth.drawing.elements import Element, Text
from experiments.booth.responses.entries import TypedText
from experiments.booth.responses.protocol import Move, Option, Press, V_co, option_pressed

VOICE = "voice"  # The name of the press that a voice makes, and a trial's `response_device`.
LONGEST_LIMIT_MS = 50_000

_NOT_HEARD = Option("not heard", ("return",))
_SPOILT = Option("spoilt", ("tab",))
_NO_ANSWER = Option("no answer", ("delete",))


def voice_press(time_s: float) -> Press:
    """Make the press that stands for the beginning of speech."""
    return Press(time_s, (VOICE,), VOICE, hardware_timed=True)


@dataclass(frozen=True)
class Spoken(Generic[V_co]):
    """Answering aloud. The prompt ends when the voice begins, and the sound is saved with the trial's row.

    `booth.layout.spoken` makes the usual one. The task's row must be based on `SpokenTrial`, its `Task` needs
    `uses_microphone`, and the prompt needs a `limit_ms`. The answer's value is None until someone has entered it.

    Attributes:
        typing: How the experimenter types what was said, after each answer. With None, the default, every value is left
            for `numbooth review`.

    Example:
        stimulus = prompt("stimulus", Text("7 × 8"), limit_ms=10_000)
        answer = booth.ask(stimulus, choices=booth.layout.spoken(int), expected=56, about=problem)
    """

    typing: TypedText[V_co] | None = None
    _: KW_ONLY
    ended_by: str | None = None  # The voice, or the experimenter's key for an answer that the microphone missed.
    all: ClassVar[tuple[Option[Any], ...]] = (Option(VOICE, (VOICE,)), _NOT_HEARD)
    buttons: ClassVar[tuple[()]] = ()
    pointer_start: ClassVar[None] = None

    @property
    def finished(self) -> bool:
        return self.ended_by is not None

    @property
    def value(self) -> V_co:
        return cast(V_co, None)

    @property
    def meaning(self) -> str:
        return str(self.ended_by)

    def after(self, press: Press) -> "Spoken[V_co] | None":
        option = option_pressed(self.all, press)
        return replace(self, ended_by=option.value) if option else None

    def view(self) -> tuple[Element, ...]:
        return ()

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        return [Move(VOICE)]


@dataclass(frozen=True)
class Transcript:
    """The `Response` in which the experimenter types what was said. Enter alone leaves the answer for a review."""

    typing: TypedText[Any]
    spoilt_mark: Text  # Shown while the time is marked as spoilt.
    is_spoilt: bool = False
    is_no_answer: bool = False
    finished: bool = False
    buttons: ClassVar[tuple[()]] = ()
    pointer_start: ClassVar[None] = None
    meaning: ClassVar[str] = ""

    @property
    def all(self) -> tuple[Option[Any], ...]:
        return (*self.typing.all, _SPOILT, _NO_ANSWER)

    @property
    def value(self) -> Any:
        return self.typing.value if self.typing.finished else None

    def after(self, press: Press) -> "Transcript | None":
        option = option_pressed(self.all, press)
        if option is _SPOILT:
            return replace(self, is_spoilt=not self.is_spoilt)
        if option is _NO_ANSWER:
            return replace(self, is_no_answer=True, finished=True)
        if option is self.typing.done and not self.typing.entries:
            return replace(self, finished=True)
        typing = self.typing.after(press)
        return replace(self, typing=typing, finished=typing.finished) if typing else None

    def view(self) -> tuple[Element, ...]:
        typed = self.typing.view()
        return (*typed, self.spoilt_mark) if self.is_spoilt else typed

    def moves(self, reply: Any, click: bool) -> Sequence[Move]:
        """Turn what the model participant said into the experimenter's keys. An empty list stands for no answer."""
        return [_NO_ANSWER.move(click)] if reply == [] else self.typing.moves(reply, click)
