"""Screens that belong to no trial: pages, and the pauses for the operator, lost focus and a lost port."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from conditions.config.wording import Wording
from conditions.errors import NumboothError
from experiments.booth.layout import Layout
from experiments.booth.responses.listener import Window
from experiments.booth.screens import Choices, Element, Option, Screen, Text, prompt, timed
from experiments.booth.station import Station
from experiments.booth.timing.frame_loop import FocusLost, FrameLoop, Shown


class Stage:
    def __init__(self, station: Station, text: Wording, ready: Callable[[], bool] = lambda: True) -> None:
        """`ready` holds every sequence back until the rows before it are on disk."""
        self._station, self._text, self._ready = station, text, ready
        mark = [Text(text("simulated"), y=-0.483, size=0.012, colour="caution")] if station.model else []
        self.loop = FrameLoop(station, mark)
        self.layout = Layout(text, station.booth, station.display.aspect)
        self.interrupted = False

    def play(
        self, screens: Sequence[Screen], window: Window | None = None, backdrop: Sequence[Element] = ()
    ) -> tuple[list[Shown], Window | None, bool]:
        """Show a sequence, afresh after each loss of focus. Returns it, its window and whether it was repeated."""
        repeated = False
        while True:
            if self._station.display.lost_focus:
                self._pause("paused_title", self._text("focus_body"))
            attempt = replace(window, events=[]) if window else None
            with contextlib.suppress(FocusLost):
                return self.loop.play(screens, attempt, backdrop, self._ready), attempt, repeated
            repeated = True

    def page(self, title: str, body: str, illustration: Sequence[Element] = (), event: str = "instructions") -> None:
        self.wait_on(event, self.layout.page(title, body, illustration))

    def wait_on(self, event: str, elements: Sequence[Element]) -> None:
        self.play([prompt(event, *elements)], Window(self.layout.onward()))

    def rest(self, at_least_s: int = 0) -> None:
        title = self._text("rest_title")
        for left in range(at_least_s, 0, -1):
            page = self.layout.page(title, self._text("rest_countdown", seconds=left))
            self.play([timed("rest", ms=1000)], backdrop=page)
        self.page(title, self._text("rest_body"), event="rest")

    def warn_operator(self) -> None:
        while self._station.warnings:
            self.page(self._text("operator_title"), self._station.warnings.pop(0), event="notice")

    def between_trials(self, may_pause: bool) -> None:
        """Deal with a lost port, and with the pause key where a pause would not spoil anything."""
        station, text = self._station, self._text
        cause = station.line.failure
        while station.line.failure and not station.given_up_on_port:
            # Giving up has a key but no button, which a participant's next tap might hit.
            choices = Choices((*self.layout.onward(text("port_retry")).options, Option("skip", ("c",))))
            if self._pause("port_title", text("port_body", cause=cause), choices) == "skip":
                station.given_up_on_port = True
                continue
            try:
                station.line.replace(station.reopen_port)
            except NumboothError as error:
                cause = str(error)
        if may_pause and station.listener.pause_asked:
            self._pause("paused_title", text("paused_body"))
            station.listener.pause_asked = False

    def _pause(self, title: str, body: str, choices: Choices | None = None) -> str:
        window, self.interrupted = Window(choices or self.layout.onward()), True
        screen = prompt("pause", *self.layout.page(self._text(title), body))
        self.loop.play([screen], window, ready=self._ready, heed_focus=False)
        self._station.display.lost_focus = not self._station.display.focused
        return window.value
