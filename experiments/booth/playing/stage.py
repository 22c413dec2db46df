"""Screens that belong to no trial: pages, and the pauses for the operator, lost focus and lost devices."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from conditions.config.wording import Wording
from conditions.errors import NumboothError
from experiments.booth.equipment.garbage import collector_paused
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.equipment.station import Station
from experiments.booth.layout import Layout
from experiments.booth.screens import Choices, Element, Option, Screen, Text, prompt, timed
from experiments.booth.timing.frame_loop import FrameLoop, Interrupted
from experiments.booth.timing.shown import Shown
from experiments.booth.triggers import CODES


def layout_for(station: Station, text: Wording) -> Layout:
    """Return the ready-made screens for a station's window."""
    display = station.display
    return Layout(
        text,
        station.booth,
        display.aspect,
        display.top,
        screen_to_window=display.screen_to_window,
        is_simulated=station.model is not None,
    )


@dataclass(frozen=True)
class Played:
    """What came of a sequence of screens."""

    shown: Sequence[Shown]
    collected: Collected | None  # None if nothing was asked.
    repeated: bool  # Whether lost focus made the sequence start again.


class Stage:
    """A frame loop that can also show pages and pauses. It saves nothing, so it serves outside a run too.

    Attributes:
        was_paused: Whether there was a pause since `forget_pause` was last called.
        last_answer_s: When the last answer's last press came. It is None again after a page or a pause.
        is_voiding: Whether this is inside `voiding`.
    """

    def __init__(
        self, station: Station, text: Wording, ready: Callable[[], bool] = lambda: True, marks_pauses: bool = False
    ) -> None:
        """Make a stage in the station's window.

        No sequence begins until `ready` says that the rows before it are on disk. With `marks_pauses`, a trigger code
        is sent as each pause begins and ends.
        """
        self._station = station
        self._text = text
        self._ready = ready
        self._marks_pauses = marks_pauses
        overlay = []
        if station.model:
            overlay.append(Text(text("simulated"), y=-0.483, size=0.012, colour="caution"))
        self.loop = FrameLoop(station, overlay)
        self.layout = layout_for(station, text)
        self.was_paused = False
        self.last_answer_s: float | None = None
        self.is_voiding = False

    def play(
        self, screens: Sequence[Screen], question: Question | None = None, backdrop: Sequence[Element] = ()
    ) -> Played:
        """Show a sequence. After each loss of the focus or of an input, pause and then show it again from the start."""
        repeated = False
        while True:
            self.pause_until_answerable()
            try:
                with collector_paused():
                    shown = self.loop.play(screens, question, backdrop, self._ready)
                    return Played(shown, self._station.listener.collected, repeated)
            except Interrupted:
                if self.is_voiding:
                    raise
                repeated = True

    def page(self, title: str, body: str, illustration: Sequence[Element] = (), event: str = "instructions") -> None:
        """Show a page of text until Continue is pressed. `event` is its name in events.csv."""
        self.show_until_continue(event, self.layout.page(title, body, illustration))

    def show_until_continue(self, event: str, elements: Sequence[Element]) -> None:
        """Show these elements until Continue is pressed."""
        self._station.note.set(activity="notice" if event == "notice" else "page")
        self.last_answer_s = None
        self.play([prompt(event, *elements)], Question(self.layout.onward()))

    def rest(self, at_least_s: int = 0) -> None:
        """Offer a break. It counts down from `at_least_s`, and then lasts until Continue is pressed."""
        title = self._text("rest_title")
        self._station.note.set(activity="page")
        for seconds_left in range(at_least_s, 0, -1):
            page = self.layout.page(title, self._text("rest_countdown", seconds=seconds_left))
            self.play([timed("rest", ms=1000)], backdrop=page)
        self.page(title, self._text("rest_body"), event="rest")

    def note_answer(self, last_press_s: float | None) -> None:
        """Remember when an answer's last press came, or with None that the time ran out."""
        self.last_answer_s = last_press_s

    def forget_pause(self) -> None:
        """Clear `was_paused`, once a row has recorded it."""
        self.was_paused = False

    @contextlib.contextmanager
    def voiding(self) -> Iterator[None]:
        """Raise Interrupted inside this block wherever a pause is due, instead of showing the pause."""
        was_voiding = self.is_voiding
        self.is_voiding = True
        try:
            yield
        finally:
            self.is_voiding = was_voiding

    def pause_until_answerable(self) -> None:
        """Pause while the response box or the microphone is lost, and after the window has lost the focus."""
        if self._station.listener.has_lost_input:
            self._pause_while_box_is_lost()
            self._pause_while_microphone_is_lost()
        if self._station.display.lost_focus:
            self._pause("focus", "paused_title", self._text("focus_body"))

    def check_sync(self) -> None:
        """Test whether the display has kept its sync. Call this only where a fifth of a second disturbs nobody."""
        if self._station.may_lose_sync and not self.loop.is_still_synced():
            self._station.lose_sync()

    def warn_operator(self) -> None:
        """Show each of the station's warnings that has not been shown yet, on a page of its own."""
        while self._station.warnings:
            self.page(self._text("operator_title"), self._station.warnings.pop(0), event="notice")

    def between_trials(self, may_pause: bool) -> None:
        """Deal with a lost trigger port, and with the pause key if a pause would not spoil anything."""
        station = self._station
        self._pause_while_port_is_lost()
        if station.booth.trigger:
            station.note.set(port="lost" if station.line.failure else "working")
        if may_pause and station.listener.pause_asked:
            self._pause("key", "paused_title", self._text("paused_body"))
            station.listener.pause_asked = False

    def _pause_while_port_is_lost(self) -> None:
        """Offer to open a lost port again, until that works or the operator chooses to go on without it."""
        station = self._station
        cause = station.line.failure
        while station.line.failure not in (None, station.accepted_failure):
            if not self._offer_another_try("port", cause, may_give_up=True):
                station.accepted_failure = station.line.failure
                continue
            try:
                station.line.replace(station.reopen_port)
            except NumboothError as error:
                cause = str(error)

    def _pause_while_box_is_lost(self) -> None:
        """Offer to open a lost box again, until that works or the operator chooses to go on with the keyboard."""
        station = self._station
        box = station.box
        if not (box and box.failure):
            return
        cause = box.failure
        while box.failure:
            if not self._offer_another_try("box", cause, may_give_up=True):
                station.listener.detach(box)
                station.box = None
                return
            try:
                box.connect()
                if station.line.failure and any(box.is_also(trigger) for trigger in station.booth.triggers):
                    station.line.replace(station.reopen_port)
            except NumboothError as error:
                cause = str(error)

    def _pause_while_microphone_is_lost(self) -> None:
        voice = self._station.voice
        cause = voice.failure if voice else None
        while voice and voice.failure:
            self._offer_another_try("microphone", cause, may_give_up=False)
            try:
                voice.connect()
            except NumboothError as error:
                cause = str(error)

    def _offer_another_try(self, device: str, cause: str | None, may_give_up: bool) -> bool:
        """Show the pause for a lost port, box or microphone. Return False if the operator goes on without it."""
        # The button names Space, and not a key of the box that may be lost.
        keyboard_layout = replace(self.layout, booth=self._station.booth.model_copy(update={"next_key": None}))
        layout = keyboard_layout if device == "box" else self.layout
        (retry,) = layout.onward(self._text("port_retry")).options
        give_up = Option("skip", ("c",))  # It has no button, which a participant's next tap might hit.
        choices = Choices((retry, give_up) if may_give_up else (retry,))
        return self._pause(device, "port_title", self._text(f"{device}_body", cause=cause), choices) == retry.value

    def _pause(self, kind: str, title_name: str, body: str, choices: Choices[str] | None = None) -> str:
        """Show a pause page, and return the value of the option that ended it. `kind` is for the live view."""
        if self.is_voiding:
            raise Interrupted
        self.was_paused = True
        self.last_answer_s = None
        self._station.note.set(pause=kind)
        page = self.layout.page(self._text(title_name), body)
        screen = prompt("pause", *page, trigger=CODES["pause"] if self._marks_pauses else None)
        question = Question(choices or self.layout.onward())
        self.loop.play([screen], question, ready=self._ready, heed_focus=False)
        collected = self._station.listener.collected
        self._station.display.lost_focus = not self._station.display.focused
        self._station.note.set(pause=None)
        if self._marks_pauses:
            self.loop.mark("pause_end", CODES["pause_end"])
        assert collected
        return str(collected.response.value)
