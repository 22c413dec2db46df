"""The verbs that a task script is written in."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, TypeVar

from analysis.records.run_format.rows import DECIMALS, check_row
from conditions.config.wording import Wording
from conditions.errors import TaskMistake, nearest
from conditions.listing import UNLISTED, Listable
from conditions.settings import TaskSettings
from conditions.step_kinds import TASK_STEP, StepKind
from conditions.study.lab_code import is_labs
from conditions.trial import Stamp, Trial
from experiments.booth.drawing.checking import check_elements
from experiments.booth.equipment.garbage import collector_paused
from experiments.booth.equipment.listener import Question
from experiments.booth.equipment.station import Station
from experiments.booth.playing.answers import NO_ANSWER, Answer, NoAnswer, answer_of, as_ms, code_name
from experiments.booth.playing.run_log import RunLog
from experiments.booth.playing.stage import Stage
from experiments.booth.playing.stream_ledger import StreamLedger
from experiments.booth.responses.channels import Channels
from experiments.booth.saving.recorder import Recorder
from experiments.booth.screens import Beat, Choices, Element, Response, Screen, Text, timed
from experiments.booth.timing.frame_loop import Finished, FrameLoop, Interrupted
from experiments.booth.triggers import TASK_START

__all__ = ["NO_ANSWER", "Answer", "Booth", "NoAnswer", "TimeLimit", "stimulus_size"]

R = TypeVar("R", bound=Trial)
V = TypeVar("V")


def stimulus_size(station: Station, settings: TaskSettings) -> float:
    """As a share of the window's height: in degrees where the booth file gives the geometry."""
    share = station.booth.screen_share(settings.stimulus_deg)
    return settings.stimulus_height if share is None else share * station.display.screen_to_window


@dataclass(frozen=True)
class TimeLimit:
    """What `booth.time_limit` gives: `is_up` says whether the time has run out, and `share_left` falls from 1 to 0."""

    _loop: FrameLoop
    _frames: float

    @property
    def share_left(self) -> float:
        return max(0, self._loop.frames_left / self._frames)

    @property
    def is_up(self) -> bool:
        return not self.share_left


class Booth:
    """Shows screens, takes answers and saves rows, for one run. A task's `procedure` is given one.

    However the run ends, everything is saved and the trigger lines are cleared.

    Attributes:
        layout: Ready-made screens and ways to answer, in the participant's language and with the booth's keys.
        stimulus_size: How high a stimulus should be, as a share of the window's height.
        voided: How often a `voiding` block was given up since the run began or was resumed.

    Example:
        def procedure(booth, run, plan):
            booth.page("Odd or even", "Press F for odd and J for even.")
            for digit in plan.digits[len(run.saved) :]:
                screen = prompt("stimulus", Text(str(digit)))
                answer = booth.ask(screen, choices=ODD_OR_EVEN, expected=digit % 2, about=digit)
                booth.record(Row(digit=digit, response=answer.value), answer)
    """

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
        step_kind: StepKind = TASK_STEP,
    ) -> None:
        self._step_kind = step_kind
        self._station = station
        self._recorder = recorder
        self._look = settings.look
        self._codes = codes
        self._saved = saved
        self._stage = Stage(station, text, recorder.settled, marks_pauses=step_kind.sends_triggers)
        self._log = RunLog(station, recorder, stamp, keeps_presses=step_kind.logs_presses)
        self._phase = "test"
        self._in_trial = False
        self._may_pause = True
        self._listing = UNLISTED  # That of the trial in progress.
        self.voided = 0
        self.layout = replace(self._stage.layout, large=settings.is_for_children)
        self.stimulus_size = stimulus_size(station, settings)

    def __enter__(self) -> "Booth":
        self._mark("run_start")
        self._mark(TASK_START)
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
        """Show a page of text until the participant presses Space or clicks Continue.

        Args:
            title: The heading.
            body: The text. It wraps, and shrinks if it must.
            illustration: Elements to show under the text, between y = −0.3 and y = 0.1.
            after: A row that was just recorded. The page is then logged as the review of that trial.

        Example:
            booth.page(run.text("title"), run.text("instructions"))
        """
        with self._events_of(after.trial if after else None, pause_first=not after):
            self._stage.page(title, body, illustration, "review" if after else "instructions")
            if not after:
                self._stage.probe_again()
                self._stage.warn_operator()

    def rest(self) -> None:
        """Offer a break, which lasts until the participant presses Space."""
        with self._events_of(None, pause_first=True):
            self._stage.rest()
            self._stage.probe_again()
            self._stage.warn_operator()

    def countdown(self, seconds: int) -> None:
        """Count down from this many seconds, one number each second. With 0, nothing is shown."""
        numbers = [Text(str(left), size=0.1, colour="muted") for left in range(seconds, 0, -1)]
        self.show(*(timed("countdown", number, ms=1000) for number in numbers))

    def show(self, *screens: Screen, backdrop: Sequence[Element] = (), after: Trial | None = None) -> None:
        """Show timed screens one after another, and take no answer.

        Args:
            screens: Made with `timed`.
            backdrop: Elements that lie under every screen, and stay up afterwards.
            after: The row of the trial that these screens belong to. Without it, that is the trial in progress.

        Example:
            booth.show(timed("feedback", *booth.layout.verdict(row.correct), ms=700), after=row)
        """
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
        """Show screens one after another, and take one answer. Save it afterwards with `record`.

        Args:
            screens: Made with `timed` or `prompt`. Answers count from the prompt, or from a screen with `listen=True`.
            choices: The way to answer: a `Choices`, `TypedText`, `ItemSequence` or `LinePosition`.
            expected: The right answer, or a function that tests an answer. Give NO_ANSWER where holding back is right,
                and None where nothing is right or wrong.
            about: What a model participant is told of this trial. An item from a conditions file also brings its
                trigger code and its columns.
            backdrop: Elements that lie under every screen, and stay up afterwards.

        Example:
            fixation = timed("fixation", FIXATION, ms=500)
            stimulus = prompt("stimulus", Text("3 + 4 = 7"), limit_ms=2000, trigger=booth.code("sum"))
            answer = booth.ask(fixation, stimulus, choices=booth.layout.either(settings), expected="T", about=item)
        """
        if not any(screen.listens and screen.ms != 0 for screen in screens):
            raise TaskMistake("booth.ask needs a prompt, or a timed screen with listen=True, to take the answer.")
        if isinstance(choices, Choices):
            choices = choices.on_button_box(self._station.booth.left_key, self._station.booth.right_key)

        self._check(screens, (*backdrop, *choices.buttons), choices)
        if isinstance(about, Listable) and about.listing not in (self._listing, UNLISTED):
            self._listing = about.listing
            screens = _with_trigger(screens, about.listing.trigger)

        def code(response: Response[V]) -> int:
            if not response.finished:
                return self.code("entry")
            return self.code(code_name(response.value, expected))

        with self._events_of(len(self._saved) + 1, pause_first=True):
            if not self._in_trial:
                self._in_trial, self._stage.loop.dropped = True, 0
            self._station.note.set(activity=self._step_kind.activity)
            played = self._stage.play(
                screens, Question(choices, about, code if self._step_kind.sends_triggers else None), backdrop
            )
        assert played.collected
        now = played.collected
        presses = (now.first, now.last) if now.first and now.last and now.response.finished else None
        value = now.response.value if presses else None
        answer = answer_of(
            value, presses, expected=expected, onset_s=now.open_s, shown=played.shown, repeated=played.repeated
        )
        before_s = self._stage.answered_s
        self._stage.answered_s = presses[1].time_s if presses else None
        return answer if before_s is None else replace(answer, interval_ms=as_ms(now.open_s - before_s))

    def wait_from_answer(self, ms: float, backdrop: Sequence[Element] = ()) -> None:
        """Show the bare backdrop, so that the next trial can begin this long after the last answer's press.

        Saving fits inside that time, unless the disk is slower.
        """
        if self._stage.answered_s is not None:
            with self._events_of(None, pause_first=False):
                self._stage.loop.idle_until(self._stage.answered_s + ms / 1000, backdrop)

    def stream(
        self,
        beats: Sequence[Beat],
        *,
        channels: Sequence[Choices[Any]],
        row: Callable[[int, int, Answer[Any]], R],
        lead_in: Screen,
        backdrop: Sequence[Element] = (),
    ) -> list[R]:
        """Show trials on a fixed schedule, whatever the participant does, and record them. Returns their rows.

        A stream cannot be shown a second time, so it must be inside `voiding`.

        Args:
            beats: One `Beat` for each trial.
            channels: What can be answered, once in each trial. Dual n-back has two channels: position and letter.
            row: Makes the row for one trial and channel. It is given their indices, and the answer.
            lead_in: A timed screen that comes before the first trial.
            backdrop: Elements that lie under every screen.

        Example:
            with booth.voiding():
                booth.stream(beats, channels=[same], row=make_row, lead_in=timed("fixation", FIXATION, ms=1000))
        """
        left, right = self._station.booth.left_key, self._station.booth.right_key
        response = Channels(tuple(one.on_button_box(left, right) for one in channels))
        screens = [lead_in, *(screen for beat in beats for screen in beat.screens)]
        if not self._stage.voids:
            raise TaskMistake("booth.stream must be inside `with booth.voiding():`.")
        if any(screen.waits for screen in screens) or not (lead_in.ms and beats):
            raise TaskMistake("A stream needs a lead-in and some trials, and all its screens are timed ones.")
        if any(len(beat.expected) != len(channels) or not any(one.ms for one in beat.screens) for beat in beats):
            raise TaskMistake("Each Beat needs a screen that lasts, and one `expected` for each channel.")
        self._check(screens, (*backdrop, *response.buttons), response)
        ledger = StreamLedger(beats, response, self.code)
        loop = self._stage.loop
        listener = self._station.listener
        first_row = len(self._saved)

        def finished(trial: Finished) -> None:
            assert listener.collected
            self._claim(None)
            self._log.add(trial.events, len(self._saved) + 1)
            for event in listener.take_uncounted():
                index = ledger.index_at(event.onset_s, trial)
                self._log.add([event], None if index is None else first_row + index * len(channels) + 1)
            settled = ledger.settle(trial, listener.collected)
            for channel, (_, presses) in enumerate(settled):
                self._log.add(presses, len(self._saved) + 1 + channel)
            for channel, (answer, _) in enumerate(settled):
                loop.dropped, self._log.hold_from_s = sum(one.dropped for one in trial.shown), trial.end_s
                self.record(row(trial.index, channel, answer), answer)
            self._recorder.check()

        self._stage.regain_focus()
        self._station.note.set(activity="trials")
        try:
            with collector_paused():
                loop.stream(
                    lead_in,
                    beats,
                    ledger.question,
                    backdrop=(*backdrop, *response.buttons),
                    ready=self._recorder.settled,
                    began=ledger.onsets.append,
                    finished=finished,
                )
        finally:
            self._log.hold_from_s = math.inf
            loop.events += [event for event in listener.counted_events() if event.trial is None]
            loop.events += listener.take_uncounted()
        return self._saved[first_row:]

    def record(self, row: R, answer: Answer[Any]) -> R:
        """Save one trial's row, and return it. No later screen appears until it is on disk.

        Args:
            row: The task's own columns. The common ones, such as `correct` and `rt_ms`, are filled in here.
            answer: What `ask` returned.

        Example:
            row = booth.record(Row(digit=digit, response=answer.value), answer)
        """
        first, last = answer.first, answer.last
        row = replace(
            row,
            phase=self._phase,
            trial=len(self._saved) + 1,
            correct=answer.correct,
            rt_ms=answer.rt_ms,
            onset_s=round(answer.onset_s - self._log.origin_s, DECIMALS["s"]),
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
        """Give the trigger code of this name from the task's table. During practice, it is the practice code."""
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
        """Save the rows that are recorded inside `with booth.practice():` as practice. They are never scored."""
        phase_before = self._phase
        self._phase = "practice"
        try:
            yield
        finally:
            self._phase = phase_before

    @contextlib.contextmanager
    def unbroken(self) -> Iterator[None]:
        """Make the operator's pause key wait until the trials inside `with booth.unbroken():` are over."""
        could_pause = self._may_pause
        with self._events_of(None, pause_first=True):
            self._may_pause = False
        try:
            yield
        finally:
            self._may_pause = could_pause

    @contextlib.contextmanager
    def voiding(self) -> Iterator[None]:
        """Put this around anything that the participant must remember, and so must not see twice.

        If the run is paused or loses the focus inside it, the block is left at once. The rows that were recorded stay.
        The task then sees from `run.saved` what is still to do, and draws new trials.

        Example:
            while len(run.saved) < settings.trials:
                rng = stream(seed, len(run.saved), run.attempt, booth.voided)
                with booth.voiding():
                    present_and_recall(booth, rng.sample(range(10), 5))
        """
        with self._events_of(None, pause_first=True):
            self._stage.regain_focus()
        was_voiding = self._stage.voids
        self._stage.voids = True
        try:
            yield
        except Interrupted:
            if was_voiding:
                raise  # The outer block holds something that must not be shown twice, too.
            self._claim(None)
            self._log.void_after(len(self._saved))
            self._listing = UNLISTED
            self._in_trial = False
            self.voided += 1
        finally:
            self._stage.voids = was_voiding

    @contextlib.contextmanager
    def time_limit(self, seconds: float) -> Iterator[TimeLimit]:
        """Give many trials one time limit, in seconds. A prompt ends with no answer when the limit runs out.

        The time stands still during pauses, and while a row is being saved.

        Example:
            with booth.time_limit(60) as limit:
                while not limit.is_up:
                    ask_next_problem(booth)
        """
        loop = self._stage.loop
        outer_frames = loop.frames_left  # Endless, unless this limit lies inside another.
        allowed_frames = min(loop.frames(1000 * seconds), max(1, outer_frames))
        loop.frames_left = allowed_frames
        try:
            yield TimeLimit(loop, allowed_frames)
        finally:
            used_frames = allowed_frames - loop.frames_left
            loop.frames_left = outer_frames - used_frames

    @contextlib.contextmanager
    def _events_of(self, trial: int | None, pause_first: bool) -> Iterator[None]:
        if pause_first and (self._step_kind.pauses_within_trials or not self._in_trial):
            self._stage.between_trials(self._may_pause)
        self._claim(None)
        try:
            yield
        finally:
            self._claim(trial)

    def _mark(self, name: str) -> None:
        if self._step_kind.sends_triggers:
            self._stage.loop.mark(name, self._codes[name])

    def _check(
        self, screens: Sequence[Screen], others: Sequence[Element], response: Response[Any] | None = None
    ) -> None:
        """Here, and not in the window, so that a simulation finds these mistakes too."""
        keys = [key for option in (response.all if response else ()) for key in dict.fromkeys(option.keys)]
        if len(set(keys)) < len(keys):
            raise TaskMistake(f"Two options have the key '{max(keys, key=keys.count)}'. Give each its own.")
        for screen in screens:
            if screen.trigger is not None and screen.trigger not in self._codes.values():
                raise TaskMistake(f"The trigger {screen.trigger!r} is not in the task's codes. Use booth.code(name).")
        check_elements([*others, *(element for screen in screens for element in screen.elements)], self._look)

    def _claim(self, trial: int | None) -> None:
        self._log.add(self._stage.loop.events, trial)
        self._stage.loop.events.clear()

    def _save(self, row: Trial | None = None) -> None:
        self._claim(None)
        self._log.save(row, self._listing.carried)


def _with_trigger(screens: tuple[Screen, ...], code: int | None) -> tuple[Screen, ...]:
    if code is None:
        return screens
    at = next((at for at, screen in enumerate(screens) if screen.event == "stimulus"), None)
    if at is None:
        raise TaskMistake("The conditions file gives this trial a trigger, and it has no screen called 'stimulus'.")
    return (*screens[:at], replace(screens[at], trigger=code), *screens[at + 1 :])
