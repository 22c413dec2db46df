"""A display and clock that exist only as numbers. As on a real one, a flip blocks until the refresh."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError, TaskMistake
from conditions.settings import Look
from experiments.booth.adapters.hardware import Port
from experiments.booth.drawing.elements import Element
from experiments.booth.equipment.listener import Listener
from experiments.booth.equipment.refresh import Refresh
from experiments.booth.equipment.station import Station
from experiments.booth.model_input import ModelInput
from experiments.booth.simulated.speaker import VirtualSpeaker
from experiments.booth.triggers.line import TriggerLine

POLLS_PER_S = 1000
_ROUNDING_SLACK = 1e-9  # In frames. Without it, a time that lies on a refresh could count as the frame before.


class VirtualDisplay:
    """A `Display` that draws nothing. Its time passes only when it flips, waits or skips."""

    aspect = 16 / 9
    top = 0.5
    screen_to_window = 1.0
    caveats: Sequence[str] = ()

    def __init__(self, hz: float = 60) -> None:
        self.hz = hz
        self.time_s = 0.0
        self.focused = True
        self.lost_focus = False
        self._poll: Callable[[], None] = lambda: None
        self._next_due_s: Callable[[], float] = lambda: math.inf
        self._last_poll_number = 0

    def stand_in_for_key_thread(self, poll: Callable[[], None], next_due_s: Callable[[], float]) -> None:
        """Call `poll` as time passes, as the key thread would. `next_due_s` says when a poll next has any effect."""
        self._poll = poll
        self._next_due_s = next_due_s

    def describe(self) -> Mapping[str, Any]:
        return {"virtual": True}

    def now(self) -> float:
        return self.time_s

    def wait(self, seconds: float) -> None:
        self._run_until(self.time_s + seconds)

    def got_key(self, time_s: float) -> bool:
        return True

    def build(self, elements: Sequence[Element]) -> Any:
        return elements

    def fits(self, elements: Sequence[Element]) -> bool:
        return True

    def flip(self, picture: Any, time_left: float = 1.0) -> float:
        self._run_until((self._frame() + 1) / self.hz)
        return self.time_s

    def skip(self, frames: float) -> int:
        frames_before_due = self._next_due_s() * self.hz - self._frame() - 1
        quiet_frames = min(frames, frames_before_due)
        if quiet_frames == math.inf:
            raise TaskMistake("The screen waits for an answer that the model participant never gives.")
        skipped = max(0, math.floor(quiet_frames))
        if skipped:
            self.time_s = (self._frame() + skipped) / self.hz
        return skipped

    def advance(self, picture: Any, refreshes: int, period_s: float) -> None:
        """Do nothing, since nothing is drawn."""

    def put_pointer(self, x: float, y: float) -> None:
        """Do nothing, since there is no pointer."""

    def use(self, look: Look) -> None:
        """Do nothing, since nothing is drawn."""

    def pace(self, period_s: float) -> None:
        self.hz = 1 / period_s

    def close(self) -> None:
        """Do nothing, since nothing is open."""

    def _frame(self) -> int:
        return math.floor(self.time_s * self.hz + _ROUNDING_SLACK)

    def _run_until(self, end_s: float) -> None:
        """Let the time pass. Of the polls that fall due each millisecond, make only those that have an effect."""
        while (due_s := self._next_due_s()) <= end_s:
            first_poll_when_due = math.ceil(max(due_s, self.time_s) * POLLS_PER_S)
            poll_number = max(self._last_poll_number + 1, first_poll_when_due)
            poll_s = poll_number / POLLS_PER_S
            if poll_s > end_s:
                break
            self._last_poll_number = poll_number
            self.time_s = poll_s
            self._poll()
        self.time_s = end_s


def virtual_station(
    display: VirtualDisplay | None = None, port: Port | None = None, booth: BoothFile | None = None
) -> Station:
    """Return a station with no window, at which a model participant answers."""
    virtual_display = display or VirtualDisplay()
    model = ModelInput(virtual_display.now)
    line = TriggerLine(port, virtual_display.now)
    listener = Listener([model], line, virtual_display)

    def next_due_s() -> float:
        return min(model.next_press_s(), line.next_change_s())

    virtual_display.stand_in_for_key_thread(listener.step, next_due_s)

    def no_port() -> Port:
        raise NumboothError("A simulation has no port to open.")

    return Station(
        booth=booth or BoothFile(name="simulated"),
        display=virtual_display,
        listener=listener,
        line=line,
        refresh=Refresh(1 / virtual_display.hz),
        keyboard="model",
        reopen_port=no_port,
        open_speaker=lambda: VirtualSpeaker(virtual_display.now),
        model=model,
        durable=False,
    )
