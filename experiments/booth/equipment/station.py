"""A booth's hardware, opened once for one run or a whole visit."""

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
from experiments.booth.boxes.response_box import ResponseBox
from experiments.booth.equipment.garbage import large_imports
from experiments.booth.equipment.listener import Listener
from experiments.booth.equipment.photodiode import photodiode_patch
from experiments.booth.equipment.refresh import Refresh, measure_refresh, why_display_is_refused
from experiments.booth.model_input import ModelInput
from experiments.booth.saving.live_note import LiveNote
from experiments.booth.triggers.devices import has_unheard_stream, open_port
from experiments.booth.triggers.line import TriggerLine
from experiments.booth.voice.model_voice import ModelVoice
from experiments.booth.voice.recording import Voice
from experiments.booth.voice.voice_input import VoiceInput

# By default a busy frame loop could keep the key thread waiting for 5 ms. Windows waits in whole milliseconds, so
# there anything shorter becomes 0, and the waiting thread spins.
SWITCH_INTERVAL_S = 0.001 if sys.platform == "win32" else 0.0005
STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # No platform has them all.


@dataclass(kw_only=True)
class Station:
    """The open window with its inputs and outputs. `open_station` gives a real one, and `virtual_station` a model."""

    booth: BoothFile
    display: Display
    listener: Listener
    line: TriggerLine
    refresh: Refresh
    keyboard: str  # Where the keys come from: "ptb", "window" or "model".
    reopen_port: Callable[[], Port]
    open_speaker: Callable[[], Speaker]
    box: ResponseBox | None = None
    model: ModelInput | None = None  # None if a real participant answers.
    durable: bool = True  # Whether rows are synced to disk, which a simulation can do without.
    warnings: list[str] = field(default_factory=list)  # For the operator, and not shown yet.
    accepted_failure: str | None = None  # The loss of an output that the operator chose to go on with.
    caveats: list[str] = field(default_factory=list)  # Names in CAVEATS.
    may_lose_sync: bool = False  # True of a real display that has a sync.
    speaker: Speaker | None = None  # Open only during a run that has sound.
    voice: Voice | None = None  # Open only during a run that takes spoken answers.
    note: LiveNote = field(default_factory=LiveNote)

    @property
    def frame_locked(self) -> bool:
        """Say whether onsets can be trusted to be those of real refreshes."""
        return not any(CAVEATS[name].unlocks for name in self.caveats)

    @contextlib.contextmanager
    def speaker_open(self) -> Iterator[Speaker]:
        """Keep the speaker open during this block."""
        speaker = self.open_speaker()
        self.speaker = speaker
        try:
            yield speaker
        finally:
            self.speaker = None
            speaker.close()

    @contextlib.contextmanager
    def microphone_open(self) -> Iterator[Voice]:
        """Listen for spoken answers during this block. Open any speaker first."""
        voice: Voice
        if self.model:
            voice = ModelVoice(self.model, self.display.now)
        else:
            voice = VoiceInput(self.booth.microphone, is_only_stream=self.speaker is None)
        voice.connect()
        self.voice = voice
        self.listener.attach(voice)
        try:
            yield voice
        finally:
            self.listener.detach(voice)
            self.voice = None
            voice.close()

    def lose_sync(self) -> None:
        """Go on after the display has lost its sync, and see that the operator and the data say so."""
        self.display.pace(self.refresh.period_s)  # That keeps the durations right, even if flips no longer wait at all.
        self.may_lose_sync = False
        self.caveats.append("sync_lost")
        self.warnings.append(caveat_notice("sync_lost"))


def caveat_notice(name: str) -> str:
    """Return what the operator is told of a timing caveat."""
    return f"{CAVEATS[name].warning} The data will say so. {CAVEATS[name].remedy}"


@contextlib.contextmanager
def open_station(booth: BoothFile, look: Look, with_model: bool = False, refuse: bool = True) -> Iterator[Station]:
    """Open the real window, keyboard and trigger port for the length of this block.

    With `with_model`, a model participant answers. With `refuse`, a display that cannot keep time is an error.
    """
    with contextlib.ExitStack() as stack:
        # The ports come first, so that a missing one is refused before a window opens. The line does not ask for the
        # time until there is a window.
        box = ResponseBox(booth) if booth.responses and not with_model else None
        if box:
            box.connect()
            stack.callback(box.close)
        port = open_port(booth, box) if booth.trigger else None
        line = TriggerLine(port, now=lambda: display.now())
        stack.callback(line.close)

        from experiments.booth.adapters.opening import open_window

        with large_imports():
            window = open_window(booth, look, attended=not with_model)
        display = window.display
        stack.callback(display.close)

        model = ModelInput(display.now) if with_model else None
        inputs: list[Input] = [source for source in (window.events, window.key_queue, model) if source]
        listener = Listener(inputs, line, display)
        stack.callback(listener.close)
        stack.enter_context(_signals_as_escape(listener))
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        if box:
            listener.attach(box)
        listener.start()

        refresh = _measure_or_pace(display, booth, refuse)
        display.lost_focus = not display.focused
        caveats = ["no_sync"] if refresh.fault else []
        caveats += display.caveats
        real_keyboard = "ptb" if window.key_queue else "window"
        yield Station(
            booth=booth,
            display=display,
            listener=listener,
            line=line,
            refresh=refresh,
            keyboard="model" if model else real_keyboard,
            reopen_port=lambda: open_port(booth, box),
            open_speaker=lambda: CardSpeaker(booth.sound_device),
            box=box,
            model=model,
            warnings=_first_warnings(display, line.port, window.why_no_key_queue, with_model),
            caveats=caveats,
            may_lose_sync=refresh.frame_locked,
        )


def _measure_or_pace(display: Display, booth: BoothFile, refuse: bool) -> Refresh:
    """Measure the refresh. A display with no sync is paced in software, unless it is refused."""
    blank = display.build([photodiode_patch(display, lit=False)] if booth.photodiode else [])
    refresh = measure_refresh(display, blank, booth.refresh_hz, patient=not booth.allow_unsynced)
    why_refused = why_display_is_refused(refresh, booth)
    if refuse and why_refused:
        raise NumboothError(why_refused)
    if refresh.fault:
        display.pace(refresh.period_s)
    return refresh


def _first_warnings(display: Display, port: Port | None, why_no_key_queue: str | None, with_model: bool) -> list[str]:
    """Return what the operator should read before the first run."""
    warnings = []
    if not with_model:
        warnings += [caveat_notice(name) for name in display.caveats if CAVEATS[name].unlocks]
    if why_no_key_queue:
        warnings.append(
            f"Hardware keyboard timing is unavailable: {why_no_key_queue}. Presses will be timed up to "
            "a frame late, and the data will say so."
        )
    if has_unheard_stream(port):
        warnings.append("Nothing is recording the LSL marker stream yet. Start the recorder, then go on.")
    return warnings


@contextlib.contextmanager
def _signals_as_escape(listener: Listener) -> Iterator[None]:
    """Make Ctrl-C and similar signals act like Escape, so that none can strike in the middle of a write."""

    def ask_to_stop(number: int, frame: object) -> None:
        listener.stop_asked = True

    earlier_handlers = {}
    if threading.current_thread() is threading.main_thread():  # No other thread may set a handler.
        for name in STOPPING_SIGNALS:
            if hasattr(signal, name):
                number = getattr(signal, name)
                earlier_handlers[number] = signal.signal(number, ask_to_stop)
    try:
        yield
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
