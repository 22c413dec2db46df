"""A booth's hardware, opened once for one run or a whole battery."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from analysis.records.run_format.caveats import CAVEATS
from conditions.config.booth_file import BoothFile
from conditions.errors import NumboothError
from conditions.settings import Look
from experiments.booth.adapters.hardware import Display, Input, Port, Speaker
from experiments.booth.adapters.speaker import CardSpeaker
from experiments.booth.equipment.garbage import loading
from experiments.booth.equipment.listener import Listener
from experiments.booth.equipment.photodiode import patch
from experiments.booth.equipment.refresh import Refresh, measure, objection
from experiments.booth.model_input import ModelInput
from experiments.booth.saving.live_note import LiveNote
from experiments.booth.triggers.devices import has_unheard_stream, open_port
from experiments.booth.triggers.line import TriggerLine

# By default a busy frame loop could keep the key thread waiting for 5 ms. Windows waits in whole milliseconds, so
# there anything shorter becomes 0, and the waiting thread spins.
SWITCH_INTERVAL_S = 0.001 if sys.platform == "win32" else 0.0005


@dataclass(kw_only=True)
class Station:
    booth: BoothFile
    display: Display
    listener: Listener
    line: TriggerLine
    refresh: Refresh
    keyboard: str  # The back end's name.
    reopen_port: Callable[[], Port]
    open_speaker: Callable[[], Speaker]
    model: ModelInput | None = None
    durable: bool = True  # Whether rows are synced to disk, which a simulation can do without.
    warnings: list[str] = field(default_factory=list)  # For the operator, before the first run.
    accepted_failure: str | None = None  # The loss of an output that the operator chose to go on with.
    caveats: list[str] = field(default_factory=list)  # Names in CAVEATS.
    may_lose_sync: bool = False  # True of a real display that has it.
    speaker: Speaker | None = None  # Open only during a run that has sound.
    note: LiveNote = field(default_factory=LiveNote)

    @property
    def frame_locked(self) -> bool:
        return not any(CAVEATS[name].unlocks for name in self.caveats)

    @contextlib.contextmanager
    def sounding(self) -> Iterator[Speaker]:
        self.speaker = speaker = self.open_speaker()
        try:
            yield speaker
        finally:
            self.speaker = None
            speaker.close()

    def lose_sync(self) -> None:
        """Pacing keeps the durations right, even if flips no longer wait at all."""
        self.display.pace(self.refresh.period_s)
        self.may_lose_sync = False
        self.caveats.append("sync_lost")
        self.warnings.append(caveat_notice("sync_lost"))


def caveat_notice(name: str) -> str:
    return f"{CAVEATS[name].warning} The data will say so. {CAVEATS[name].remedy}"


@contextlib.contextmanager
def open_station(booth: BoothFile, look: Look, with_model: bool = False, refuse: bool = True) -> Iterator[Station]:
    """The real window, keyboard and port. With `refuse`, a display that cannot keep time is an error."""
    with contextlib.ExitStack() as stack:
        # The port first, so that a missing one is refused before a window opens.
        line = TriggerLine(open_port(booth) if booth.trigger else None, lambda: display.now())
        stack.callback(line.close)
        from experiments.booth.adapters.opening import open_window

        with loading():
            display, window_input, keyboard, why_not = open_window(booth, look, attended=not with_model)
        stack.callback(display.close)
        model = ModelInput(display.now) if with_model else None
        inputs: list[Input] = [source for source in (window_input, keyboard, model) if source]
        listener = Listener(inputs, line, display)
        stack.callback(listener.close)
        stack.enter_context(_signals_stop(listener))
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        listener.start()

        blank = display.build([patch(display, lit=False)] if booth.photodiode else [])
        refresh = measure(display, blank, booth.refresh_hz, patient=not booth.allow_unsynced)
        if refuse and (why := objection(refresh, booth)):
            raise NumboothError(why)
        if refresh.fault:
            display.pace(refresh.period_s)
        display.lost_focus = not display.focused
        backend = "ptb" if keyboard else "window"
        station = Station(
            booth=booth,
            display=display,
            listener=listener,
            line=line,
            refresh=refresh,
            keyboard="model" if model else backend,
            reopen_port=lambda: open_port(booth),
            open_speaker=lambda: CardSpeaker(booth.sound_device),
            model=model,
            caveats=[*(["no_sync"] if refresh.fault else []), *display.caveats],
            may_lose_sync=refresh.frame_locked,
        )
        if not model:
            station.warnings += [caveat_notice(name) for name in display.caveats if CAVEATS[name].unlocks]
        if why_not:
            station.warnings.append(
                f"Hardware keyboard timing is unavailable: {why_not}. Presses will be timed by the window, up to a "
                "frame late, and the data will say so."
            )
        if has_unheard_stream(line.port):
            station.warnings.append("Nothing is recording the LSL marker stream yet. Start the recorder, then go on.")
        yield station


@contextlib.contextmanager
def _signals_stop(listener: Listener) -> Iterator[None]:
    """Ctrl-C and its kin act like Escape, instead of striking in the middle of a write."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = [signal.signal(number, lambda *_: setattr(listener, "stop_asked", True)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler or signal.SIG_DFL)
