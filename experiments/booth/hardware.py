"""The replaceable parts under the frame loop. Times are seconds on the display's clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from conditions.settings import Look
from experiments.booth.screens import Choices, Element


@dataclass(frozen=True)
class Press:
    time_s: float
    names: tuple[str, ...]  # The key's own name, then others that it answers to, such as `1` for `num_1`.
    device: str
    hardware_timed: bool
    position: tuple[float, float] | None = None  # Of a click or tap.


class Input(Protocol):
    def poll(self) -> Sequence[Press]:
        """The presses since the last call. Never blocks."""

    def cue(self, onset_s: float, choices: Choices, about: object) -> None:
        """A response window has opened. Only a model participant cares."""

    def close(self) -> None: ...


class Port(Protocol):
    pulse_s: float  # How long a code stays on the lines.
    rest_s: float  # How long they must then stay at zero.

    def send(self, code: int, age_s: float) -> None:
        """Set the lines for something that happened `age_s` ago. Raises OSError if the port is lost."""

    def clear(self) -> None: ...

    def close(self) -> None: ...


class Display(Protocol):
    aspect: float
    screen_to_window: float  # The screen's height over the window's.
    focused: bool
    lost_focus: bool  # Stays set until the booth has dealt with it.

    def describe(self) -> Mapping[str, Any]: ...

    def now(self) -> float: ...

    def wait(self, seconds: float) -> None: ...

    def use(self, look: Look) -> None: ...

    def build(self, elements: Sequence[Element]) -> Any:
        """A picture that is ready to draw with no further work."""

    def fits(self, elements: Sequence[Element]) -> bool: ...

    def flip(self, picture: Any, time_left: float = 1.0) -> float:
        """Show the picture at the next refresh, block until then, and return that time."""

    def skip(self, frames: float) -> int:
        """Let up to this many refreshes pass unchanged, and say how many did. A real display skips none."""

    def pace(self, period_s: float) -> None:
        """From now on, stand in for a missing vertical sync."""

    def close(self) -> None: ...
