"""The replaceable parts under the frame loop. Times are seconds on the display's clock."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from analysis.records.run_format.events import Event
from conditions.settings import Look
from conditions.speech.sounds import Sound
from experiments.booth.drawing.elements import Element
from experiments.booth.responses.protocol import Press, Response


class Input(Protocol):
    def poll(self) -> Sequence[Press]:
        """The presses since the last call. Never blocks."""

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        """A response has opened. A model participant now replies, and a window may begin to report text."""

    def close(self) -> None: ...


class Port(Protocol):
    pulse_s: float  # How long a code stays on the lines.
    rest_s: float  # How long they must then stay at zero.

    def send(self, code: int, age_s: float) -> None:
        """Set the lines for something that happened `age_s` ago. Raises OSError if the port is lost."""

    def clear(self) -> None: ...

    def close(self) -> None: ...


class Speaker(Protocol):
    latency_s: float  # How long ahead it must be told of a sound.

    def describe(self) -> Mapping[str, Any]: ...

    def play(self, sound: Sound, at_s: float, event: Event) -> None:
        """At this time, or as soon after as it can. The event gets its `onset_s` once that is certain."""

    def stop(self) -> None:
        """Drop what has not been played yet."""

    def close(self) -> None: ...


class Display(Protocol):
    # Lengths are in units of the window's height. A window too narrow for that has a smaller unit.
    aspect: float  # The window's width in units.
    top: float  # From the centre to the upper edge: 0.5, unless the window is narrow.
    screen_to_window: float  # The screen's height in units.
    focused: bool
    lost_focus: bool  # Stays set until the booth has dealt with it.
    caveats: Sequence[str]  # What the system is known to do to its time stamps, as names in CAVEATS.

    def describe(self) -> Mapping[str, Any]: ...

    def now(self) -> float: ...

    def wait(self, seconds: float) -> None: ...

    def got_key(self, time_s: float) -> bool:
        """Whether a key that went down at this time is known to have been meant for our window."""

    def put_pointer(self, x: float, y: float) -> None: ...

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
