"""Screens that belong to no trial: pages, and the pauses for the operator, lost focus and a lost port."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from conditions.config.wording import Wording
from conditions.errors import NumboothError
from experiments.booth.equipment.garbage import collector_paused
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.equipment.station import Station
from experiments.booth.layout import Layout
from experiments.booth.screens import Choices, Element, Option, Screen, Text, prompt, timed
from experiments.booth.timing.frame_loop import FrameLoop, Interrupted, Shown
from experiments.booth.triggers import CODES


@dataclass(frozen=True)
class Played:
    shown: Sequence[Shown]
    collected: Collected | None  # None if nothing was asked.
    repeated: bool  # Whether lost focus made the sequence start again.


class Stage:
    def __init__(
        self, station: Station, text: Wording, ready: Callable[[], bool] = lambda: True, marks_pauses: bool = False
    ) -> None:
        """`ready` holds every sequence back until the rows before it are on disk. `marks_pauses` sends their codes."""
        self._marks_pauses = marks_pauses
        self._station, self._text, self._ready = station, text, ready
        mark = [Text(text("simulated"), y=-0.483, size=0.012, colour="caution")] if station.model else []
        self.loop = FrameLoop(station, mark)
        self.layout = Layout(text, station.booth, station.display.aspect, station.display.top)
        self.interrupted = False
        self.answered_s: float | None = None  # The last answer's press, until a page or pause comes.
        self.voids = False  # Whether an interruption is raised for the booth to void, and not dealt with here.

    def play(
        self, screens: Sequence[Screen], question: Question | None = None, backdrop: Sequence[Element] = ()
    ) -> Played:
        """Show a sequence, afresh after each loss of focus."""
        repeated = False
        while True:
            self.regain_focus()
            with contextlib.suppress(*(() if self.voids else (Interrupted,))), collector_paused():
                shown, collected = self.loop.play(screens, question, backdrop, self._ready)
                return Played(shown, collected, repeated)
            repeated = True

    def regain_focus(self) -> None:
        if self._station.display.lost_focus:
            self._pause("focus", "paused_title", self._text("focus_body"))

    def page(self, title: str, body: str, illustration: Sequence[Element] = (), event: str = "instructions") -> None:
        self.wait_on(event, self.layout.page(title, body, illustration))

    def wait_on(self, event: str, elements: Sequence[Element]) -> None:
        self._station.note.set(activity="notice" if event == "notice" else "page")
        self.answered_s = None
        self.play([prompt(event, *elements)], Question(self.layout.onward()))

    def rest(self, at_least_s: int = 0) -> None:
        title = self._text("rest_title")
        self._station.note.set(activity="page")
        for left in range(at_least_s, 0, -1):
            page = self.layout.page(title, self._text("rest_countdown", seconds=left))
            self.play([timed("rest", ms=1000)], backdrop=page)
        self.page(title, self._text("rest_body"), event="rest")

    def probe_again(self) -> None:
        """For where a fifth of a second disturbs nobody."""
        if self._station.may_lose_sync and not self.loop.is_still_synced():
            self._station.lose_sync()

    def warn_operator(self) -> None:
        while self._station.warnings:
            self.page(self._text("operator_title"), self._station.warnings.pop(0), event="notice")

    def between_trials(self, may_pause: bool) -> None:
        """Deal with a lost port, and with the pause key where a pause would not spoil anything."""
        station, text = self._station, self._text
        cause = station.line.failure
        while station.line.failure not in (None, station.accepted_failure):
            # Giving up has a key but no button, which a participant's next tap might hit.
            choices = Choices((*self.layout.onward(text("port_retry")).options, Option("skip", ("c",))))
            if self._pause("port", "port_title", text("port_body", cause=cause), choices) == "skip":
                station.accepted_failure = station.line.failure
                continue
            try:
                station.line.replace(station.reopen_port)
            except NumboothError as error:
                cause = str(error)
        if station.booth.trigger:
            station.note.set(port="lost" if station.line.failure else "working")
        if may_pause and station.listener.pause_asked:
            self._pause("key", "paused_title", text("paused_body"))
            station.listener.pause_asked = False

    def _pause(self, cause: str, title: str, body: str, choices: Choices[str] | None = None) -> str:
        if self.voids:
            raise Interrupted
        self.interrupted, self.answered_s = True, None
        self._station.note.set(pause=cause)
        screen = prompt(
            "pause", *self.layout.page(self._text(title), body), trigger=CODES["pause"] if self._marks_pauses else None
        )
        question = Question(choices or self.layout.onward())
        _, collected = self.loop.play([screen], question, ready=self._ready, heed_focus=False)
        self._station.display.lost_focus = not self._station.display.focused
        self._station.note.set(pause=None)
        if self._marks_pauses:
            self.loop.mark("pause_end", CODES["pause_end"])
        assert collected
        return str(collected.response.value)
