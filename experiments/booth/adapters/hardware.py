"""The replaceable parts under the frame loop. Times are seconds on the display's clock.

Each part has a real form and a simulated one. Their members are described only here.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from analysis.records.run_format.events import Event
from conditions.settings import Look
from conditions.speech.sounds import Sound
from experiments.booth.drawing.elements import Element
from experiments.booth.responses.protocol import Press, Response


class Input(Protocol):
    """A source of presses, such as the keyboard or a model participant."""

    def poll(self) -> Sequence[Press]:
        """Return the presses since the last call, without blocking."""

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        """Hear that a response has opened. A model participant now replies, and a window may begin to report text."""

    def close(self) -> None:
        """Stop taking presses."""


class Peripheral(Input, Protocol):
    """An input that reports its presses some time after they were made, and that can be unplugged."""

    lag_s: float  # The longest that a press takes to be reported.
    failure: str | None  # Why it has stopped working. None while it works.

    def connect(self) -> None:
        """Open it, or open it again after a failure. Raise NumboothError if that cannot be done."""


class Port(Protocol):
    """An output for trigger codes."""

    pulse_s: float  # How long a code stays on the lines.
    rest_s: float  # How long they must then stay at zero.

    def send(self, code: int, age_s: float) -> None:
        """Set the lines for something that happened `age_s` ago. Raise OSError if the port is lost."""

    def clear(self) -> None:
        """Set the lines to zero."""

    def close(self) -> None:
        """Clear the lines, and let go of the port."""


class Speaker(Protocol):
    """An output for sounds."""

    latency_s: float  # How long ahead it must be told of a sound.

    def describe(self) -> Mapping[str, Any]:
        """Return what meta.json says of this output."""

    def play(self, sound: Sound, at_s: float, event: Event) -> None:
        """Begin a sound at this time, or as soon after as it can. The event gets its `onset_s` once that is certain."""

    def stop(self) -> None:
        """Drop what has not been played yet."""

    def close(self) -> None:
        """Let go of the sound card."""


class Display(Protocol):
    """The window, and the clock that its flips are timed by.

    Lengths are in units of the window's height. A window that is narrower than 5:4 has a smaller unit.
    """

    aspect: float  # The window's width in units.
    top: float  # From the centre to the upper edge: 0.5, unless the window is narrow.
    screen_to_window: float  # The screen's height in units.
    focused: bool
    lost_focus: bool  # Stays set until the booth has dealt with it.
    caveats: Sequence[str]  # What the system is known to do to its time stamps, as names in CAVEATS.

    def describe(self) -> Mapping[str, Any]:
        """Return what meta.json says of the screen."""

    def now(self) -> float:
        """Return the time."""

    def wait(self, seconds: float) -> None:
        """Let this much time pass, without a flip."""

    def got_key(self, time_s: float) -> bool:
        """Say whether a key that went down at this time is known to have been meant for our window."""

    def put_pointer(self, x: float, y: float) -> None:
        """Move the mouse pointer to this place."""

    def use(self, look: Look) -> None:
        """Draw with these colours and this font from now on."""

    def build(self, elements: Sequence[Element]) -> Any:
        """Return a picture of these elements that is ready to draw with no further work."""

    def fits(self, elements: Sequence[Element]) -> bool:
        """Say whether these elements lie inside the window."""

    def advance(self, picture: Any, refreshes: int, period_s: float) -> None:
        """Bring anything that moves in the picture to its next frame. The last flip took this many `refreshes`."""

    def flip(self, picture: Any, time_left: float = 1.0) -> float:
        """Show the picture at the next refresh, block until then, and return that time.

        `time_left` is the share of its full width at which any `TimeBar` is drawn.
        """

    def skip(self, frames: float) -> int:
        """Let up to this many refreshes pass unchanged, and say how many did. A real display skips none."""

    def pace(self, period_s: float) -> None:
        """From now on, stand in for a missing vertical sync by flipping at this interval."""

    def close(self) -> None:
        """Close the window."""
