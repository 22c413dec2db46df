"""The verbs that a task script is written in."""

import contextlib
import enum
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, Generic, TypeVar

from conditions.config.wording import Wording
from conditions.errors import TaskMistake, nearest
from conditions.listing import UNLISTED, Listable
from conditions.run_format.events import Event
from conditions.run_format.rows import DECIMALS, check_row
from conditions.settings import TaskSettings
from conditions.study.lab_code import is_labs
from conditions.trial import Stamp, Trial
from experiments.booth.drawing.checking import check_elements
from experiments.booth.recorder import Recorder
from experiments.booth.responses.listener import Question
from experiments.booth.responses.protocol import Press
from experiments.booth.screens import Choices, Element, Response, Screen, Text, timed
from experiments.booth.stage import Stage
from experiments.booth.station import Station
from experiments.booth.timing.frame_loop import Shown
from experiments.booth.triggers import CODES

R = TypeVar("R", bound=Trial)
V = TypeVar("V")


class NoAnswer(enum.Enum):
    NO_ANSWER = enum.auto()


NO_ANSWER = NoAnswer.NO_ANSWER


def _ms(seconds: float) -> float:
    """Rounded as it will be saved, so that adapting live and from the file give the same result."""
    return round(1000 * seconds, DECIMALS["ms"])


@dataclass(frozen=True)
class Answer(Generic[V]):
    value: V | None  # None if the time ran out.
    correct: bool | None  # None if it has no right or wrong.
    onset_s: float
    rt_ms: float | None  # To the first press.
    submit_ms: float | None  # To the last.
    first: Press | None
    last: Press | None
    shown: Sequence[Shown]
    repeated: bool  # Whether lost focus made the sequence start again.

    def exposure(self, event: str) -> tuple[float, bool]:
        """How long a screen was up in ms, and whether it was shown once with no frame dropped."""
        screen = next(one for one in self.shown if one.event.event == event)
        return _ms(screen.event.duration_s or 0), not (screen.dropped or self.repeated)

    def ms_to_end_of(self, *events: str) -> float:
        ends = (one.event.onset_s + (one.event.duration_s or 0) for one in self.shown if one.event.event in events)
        return _ms(max(ends) - self.onset_s)


def stimulus_size(station: Station, settings: TaskSettings) -> float:
    """As a share of the window's height: in degrees where the booth file gives the geometry."""
    share = station.booth.screen_share(settings.stimulus_deg)
    return settings.stimulus_height if share is None else share * station.display.screen_to_window


class Booth:
    """One run. Leaving the `with` block, in any way, saves everything and idles the trigger lines."""

    def __init__(
        self,
        *,
        station: Station,
        recorder: Recorder,
        stamp: Stamp,
        settings: TaskSettings,
        text: Wording,
        codes: Mapping[str, int],
        saved: list[Any],
        is_timed: bool = True,
    ) -> None:
        """A run that is not timed is a form. It sends no codes, and its keys stay out of events.csv."""
        self._is_timed = is_timed
        self._station, self._recorder, self._stamp = station, recorder, stamp
        self._codes, self._saved = {**codes, **CODES}, saved
        self._stage = Stage(station, text, recorder.settled)
        self._look, self._caveats = settings.look, list(station.caveats)
        self._origin_s = station.display.now()
        self._events: list[Event] = []
        self._phase, self._in_trial, self._may_pause = "test", False, True
        self._listing = UNLISTED  # That of the trial in progress.
        self.layout = replace(self._stage.layout, large=settings.is_for_children)
        self.stimulus_size = stimulus_size(station, settings)

    def __enter__(self) -> "Booth":
        self._mark("run_start")
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if not kind:
                self._stage.probe_again()
            self._mark("run_stopped" if kind else "run_end")
        finally:
            self._save()
            self._recorder.close("aborted" if kind else "complete", len(self._saved))

    def page(self, title: str, body: str, illustration: Sequence[Element] = (), after: Trial | None = None) -> None:
        """Text that stays until Space or a click. With `after`, it is that trial's review."""
        with self._events_of(after.trial if after else None, pause_first=not after):
            self._stage.page(title, body, illustration, "review" if after else "instructions")
            if not after:
                self._stage.probe_again()
                self._stage.warn_operator()

    def rest(self) -> None:
        with self._events_of(None, pause_first=True):
            self._stage.rest()
            self._stage.probe_again()
            self._stage.warn_operator()

    def countdown(self, seconds: int) -> None:
        self.show(
            *(timed("countdown", Text(str(left), size=0.1, colour="muted"), ms=1000) for left in range(seconds, 0, -1))
        )

    def show(self, *screens: Screen, backdrop: Sequence[Element] = (), after: Trial | None = None) -> None:
        """Timed screens that take no answer. They belong to the trial in progress, or to the one named."""
        if any(screen.ms for screen in screens):
            in_progress = len(self._saved) + 1 if self._in_trial else None
            with self._events_of(after.trial if after else in_progress, pause_first=not after):
                self._check(screens, backdrop)
                self._stage.play(screens, backdrop=backdrop)

    def ask(
        self,
        *screens: Screen,
        choices: Response[V],
        expected: V | Callable[[V], bool] | NoAnswer | None,
        about: object,
        backdrop: Sequence[Element] = (),
    ) -> Answer[V]:
        """Show screens and take one answer.

        `choices` is a `Choices`, `TypedText`, `ItemSequence` or `LinePosition`. `expected` is the right answer, a test
        for it, NO_ANSWER where holding back is right, or None where nothing is right or wrong. `about` is for a model
        participant; one from a conditions file also brings its trigger and columns. The backdrop lies under every
        screen and stays up afterwards.
        """
        if not any(screen.listens and screen.ms != 0 for screen in screens):
            raise TaskMistake("booth.ask needs a prompt, or a timed screen with listen=True, to take the answer.")
        if isinstance(choices, Choices):
            choices = choices.in_booth(self._station.booth.left_key, self._station.booth.right_key)

        self._check(screens, (*backdrop, *choices.buttons))
        keys = [key for option in choices.all for key in dict.fromkeys(option.keys)]
        if len(set(keys)) < len(keys):
            raise TaskMistake(f"Two options have the key '{max(keys, key=keys.count)}'. Give each its own.")
        if isinstance(about, Listable) and about.listing not in (self._listing, UNLISTED):
            self._listing, screens = about.listing, _with_trigger(screens, about.listing.trigger)

        def code(response: Response[V]) -> int:
            if not response.finished:
                return self.code("entry")
            if expected is None:
                return self.code("response/unscored")
            return self.code("response/correct" if _is_right(response.value, expected) else "response/wrong")

        with self._events_of(len(self._saved) + 1, pause_first=True):
            if not self._in_trial:
                self._in_trial, self._stage.loop.dropped = True, 0
            self._station.note.set(activity="trials" if self._is_timed else "form")
            played = self._stage.play(screens, Question(choices, about, code if self._is_timed else None), backdrop)
        assert played.collected
        response, onset_s = played.collected.response, played.collected.open_s
        first, last = (played.collected.first, played.collected.last) if response.finished else (None, None)
        correct = _is_right(response.value, expected) if response.finished else expected is NO_ANSWER
        return Answer(
            value=response.value if response.finished else None,
            correct=None if expected is None else correct,
            onset_s=onset_s,
            rt_ms=_ms(first.time_s - onset_s) if first else None,
            submit_ms=_ms(last.time_s - onset_s) if last else None,
            first=first,
            last=last,
            shown=played.shown,
            repeated=played.repeated,
        )

    def record(self, row: R, answer: Answer[Any]) -> R:
        """Complete the row from the answer and save it. No later screen appears until it is on disk."""
        first, last = answer.first, answer.last
        row = replace(
            row,
            phase=self._phase,
            trial=len(self._saved) + 1,
            correct=answer.correct,
            rt_ms=answer.rt_ms,
            onset_s=round(answer.onset_s - self._origin_s, DECIMALS["s"]),
            response_key=last.names[0] if last else None,
            response_device=first.device if first else None,
            hardware_timed=first.hardware_timed if first else None,
            dropped_frames=self._stage.loop.dropped,
            interrupted=self._stage.interrupted or self._station.display.lost_focus,
        )
        if is_labs(row):
            check_row(row)
        self._save(row)
        self._saved.append(row)
        self._listing = UNLISTED
        self._in_trial = self._stage.interrupted = False
        return row

    def prepare(self, elements: Iterable[Element]) -> None:
        """Build elements now, so that a later sequence can follow the one before without a gap."""
        self._stage.loop.prepare(list(elements))

    def code(self, name: str) -> int:
        """A code from the task's table; during practice, its practice twin."""
        if name not in self._codes:
            raise TaskMistake(f"The task's codes have no '{name}'. {nearest(name, self._codes)}")
        if self._phase == "practice" and f"practice/{name}" not in self._codes:
            raise TaskMistake(f"The code '{name}' has no twin for practice. Make the table with `with_practice`.")
        return self._codes[f"practice/{name}" if self._phase == "practice" else name]

    @property
    def awaits_record(self) -> bool:
        """Whether an answer was asked for and its row is yet to be recorded."""
        return self._in_trial

    @contextlib.contextmanager
    def practice(self) -> Iterator[None]:
        self._phase = "practice"
        yield
        self._phase = "test"

    @contextlib.contextmanager
    def unbroken(self) -> Iterator[None]:
        """Hold the operator's pause until these trials are over."""
        with self._events_of(None, pause_first=True):
            self._may_pause = False
        yield
        self._may_pause = True

    @contextlib.contextmanager
    def _events_of(self, trial: int | None, pause_first: bool) -> Iterator[None]:
        if pause_first and not (self._in_trial and self._is_timed):
            self._stage.between_trials(self._may_pause)
        self._claim(None)
        try:
            yield
        finally:
            self._claim(trial)

    def _mark(self, name: str) -> None:
        if self._is_timed:
            self._stage.loop.mark(name, CODES[name])

    def _check(self, screens: Sequence[Screen], others: Sequence[Element]) -> None:
        """Here, and not in the window, so that a simulation finds these mistakes too."""
        for screen in screens:
            if screen.trigger is not None and screen.trigger not in self._codes.values():
                raise TaskMistake(f"The trigger {screen.trigger!r} is not in the task's codes. Use booth.code(name).")
        check_elements([*others, *(element for screen in screens for element in screen.elements)], self._look)

    def _claim(self, trial: int | None) -> None:
        loop = self._stage.loop
        for event in loop.events:
            event.trial = trial
        # Keys from before the run began are no part of it.
        own = [event for event in loop.events if event.onset_s >= self._origin_s]
        self._events += [event for event in own if self._is_timed or event.event not in ("continue", "uncounted")]
        loop.events = []

    def _save(self, row: Trial | None = None) -> None:
        self._claim(None)
        if self._station.caveats != self._caveats:
            self._caveats, self._stamp = list(self._station.caveats), replace(self._stamp, frame_locked=False)
            self._recorder.unlock_frames(self._caveats)
        events = []
        for event in sorted(self._events, key=lambda one: one.onset_s if one.trigger_s is None else one.trigger_s):
            sent_s = None if event.trigger_s is None else event.trigger_s - self._origin_s
            times = {"onset_s": event.onset_s - self._origin_s, "trigger_s": sent_s}
            events.append(vars(event) | times | {"segment": self._stamp.segment, "simulated": self._stamp.simulated})
        self._recorder.write(events, {**vars(self._stamp), **vars(row), **self._listing.carried} if row else None)
        self._events = []


def _with_trigger(screens: tuple[Screen, ...], code: int | None) -> tuple[Screen, ...]:
    if code is None:
        return screens
    at = next((at for at, screen in enumerate(screens) if screen.event == "stimulus"), None)
    if at is None:
        raise TaskMistake("The conditions file gives this trial a trigger, and it has no screen called 'stimulus'.")
    return (*screens[:at], replace(screens[at], trigger=code), *screens[at + 1 :])


def _is_right(given: object, expected: object) -> bool:
    if callable(expected):
        return bool(expected(given))
    if isinstance(given, tuple) and isinstance(expected, list | str):
        return given == tuple(expected)
    if isinstance(given, str) and given.isdecimal() and str(expected).isdecimal():
        return int(given) == int(str(expected))  # 07 is 7.
    return given == expected
