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
_HAIR = 1e-9


class VirtualDisplay:
    aspect = 16 / 9
    top = 0.5
    screen_to_window = 1.0
    caveats: Sequence[str] = ()

    def __init__(self, hz: float = 60) -> None:
        self.hz, self.time_s = hz, 0.0
        self.focused, self.lost_focus = True, False
        # In place of the key thread: what it does, and the next time that would have any effect.
        self.step: Callable[[], None] = lambda: None
        self.next_due_s: Callable[[], float] = lambda: math.inf
        self._polls = 0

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
        quiet = min(frames, self.next_due_s() * self.hz - self._frame() - 1)
        if quiet == math.inf:
            raise TaskMistake("The screen waits for an answer that the model participant never gives.")
        skipped = max(0, math.floor(quiet))
        if skipped:
            self.time_s = (self._frame() + skipped) / self.hz
        return skipped

    def put_pointer(self, x: float, y: float) -> None:
        """There is none."""

    def use(self, look: Look) -> None:
        """Nothing is drawn."""

    def pace(self, period_s: float) -> None:
        self.hz = 1 / period_s

    def close(self) -> None:
        """Nothing is open."""

    def _frame(self) -> int:
        return math.floor(self.time_s * self.hz + _HAIR)

    def _run_until(self, end_s: float) -> None:
        while (due_s := self.next_due_s()) <= end_s:
            poll = max(self._polls + 1, math.ceil(max(due_s, self.time_s) * POLLS_PER_S))
            if poll / POLLS_PER_S > end_s:
                break
            self._polls, self.time_s = poll, poll / POLLS_PER_S
            self.step()
        self.time_s = end_s


def virtual_station(
    display: VirtualDisplay | None = None, port: Port | None = None, booth: BoothFile | None = None
) -> Station:
    screen = display or VirtualDisplay()
    model, line = ModelInput(screen.now), TriggerLine(port, screen.now)
    listener = Listener([model], line, screen)
    screen.step, screen.next_due_s = listener.step, lambda: min(model.next_press_s(), line.next_change_s())

    def no_port() -> Port:
        raise NumboothError("A simulation has no port to open.")

    booth = booth or BoothFile(name="simulated")
    return Station(
        booth=booth,
        display=screen,
        listener=listener,
        line=line,
        refresh=Refresh(1 / screen.hz),
        keyboard="model",
        reopen_port=no_port,
        open_speaker=lambda: VirtualSpeaker(screen.now),
        model=model,
        durable=False,
    )
