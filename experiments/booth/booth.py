"""The verbs that a task script is written in."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, TypeVar

from analysis.records.run_format.rows import DECIMALS, check_row
from conditions.config.wording import Wording
from conditions.errors import TaskMistake, did_you_mean
from conditions.listing import UNLISTED, Listable
from conditions.settings import TaskSettings
from conditions.step_kinds import TASK_STEP, StepKind
from conditions.trial import SpokenTrial, Stamp, Trial
from experiments.booth.equipment.garbage import collector_paused
from experiments.booth.equipment.listener import Question
from experiments.booth.equipment.station import Station
from experiments.booth.playing.answers import NO_ANSWER, Answer, NoAnswer, as_ms, make_answer, response_code_name
from experiments.booth.playing.run_log import RunLog
from experiments.booth.playing.spoken_answers import check_spoken_question, finish_spoken_answer
from experiments.booth.playing.stage import Played, Stage
from experiments.booth.playing.stream_ledger import StreamLedger
from experiments.booth.playing.task_checks import check_keys_differ, check_screens, check_stream, screens_of_stream
from experiments.booth.responses.channels import Channels
from experiments.booth.responses.spoken import VOICE, Spoken
from experiments.booth.saving.recorder import Recorder
from experiments.booth.screens import Beat, Choices, Element, Response, Screen, Text, timed
from experiments.booth.timing.frame_loop import FrameLoop, Interrupted, Stopped
from experiments.booth.timing.shown import StreamTrial
from experiments.booth.triggers import TASK_START

__all__ = ["NO_ANSWER", "Answer", "Booth", "NoAnswer", "TimeLimit", "stimulus_size"]

R = TypeVar("R", bound=Trial)
V = TypeVar("V")


def stimulus_size(station: Station, settings: TaskSettings) -> float:
    """Return how high a stimulus should be, as a share of the window's height.

    That is `stimulus_deg` where the booth file gives the screen's size and distance, and otherwise `stimulus_height`.
    """
    share_of_screen = station.booth.screen_share(settings.stimulus_deg)
    if share_of_screen is None:
        return settings.stimulus_height
    return share_of_screen * station.display.screen_to_window


@dataclass(frozen=True)
class TimeLimit:
    """What `booth.time_limit` gives, so that a task can see how much time is left.

    Example:
        with booth.time_limit(60) as limit:
            while not limit.is_up:
                ask_next_problem(booth, backdrop=booth.layout.progress_bar(limit.share_left))
    """

    _loop: FrameLoop
    _allowed_frames: float

    @property
    def share_left(self) -> float:
        """Return the share of the time that is left. It falls from 1 to 0."""
        return max(0, self._loop.frames_left / self._allowed_frames)

    @property
    def is_up(self) -> bool:
        """Say whether the time has run out."""
        return self.share_left == 0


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
        self._saved = saved  # The same list as `run.saved`.
        self._stage = Stage(station, text, ready=recorder.is_all_saved, marks_pauses=step_kind.sends_triggers)
        self._loop = self._stage.loop
        self._log = RunLog(station, recorder, stamp, keeps_presses=step_kind.logs_presses)
        self._phase = "test"
        self._in_trial = False  # True from a trial's first `ask` until its `record`.
        self._has_unsaved_sound = False  # True from a spoken answer until its `record`.
        self._may_pause = True
        self._listing = UNLISTED  # What the conditions file says of the trial in progress.
        self.voided = 0
        self.layout = replace(self._stage.layout, large=settings.is_for_children)
        self.stimulus_size = stimulus_size(station, settings)

    def __enter__(self) -> "Booth":
        self._send_code("run_start")
        self._send_code(TASK_START)
        return self

    def __exit__(
        self, error_type: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        is_complete = error_type is None
        try:
            if is_complete:
                self._stage.check_sync()
            self._send_code("run_end" if is_complete else "run_stopped")
        finally:
            self._save(row=None)
            self._recorder.close("complete" if is_complete else "aborted", len(self._saved))

    def page(self, title: str, body: str, illustration: Sequence[Element] = (), after: Trial | None = None) -> None:
        """Show a page of text until the participant presses Space or clicks Continue.

        Args:
            title: The heading.
            body: The text. It wraps, and shrinks if it must.
            illustration: Elements to show under the text, between y = −0.3 and y = 0.1. By default there are none.
            after: A row that was just recorded. The page is then logged as the review of that trial. By default it is
                logged as instructions.

        Example:
            booth.page(run.text("title"), run.text("instructions"))
        """
        if after:
            with self._logging_events(trial=after.trial):
                self._stage.page(title, body, illustration, event="review")
            return
        self._pause_if_due()
        with self._logging_events(trial=None):
            self._stage.page(title, body, illustration, event="instructions")
            self._stage.check_sync()
            self._stage.warn_operator()

    def rest(self) -> None:
        """Offer a break, which lasts until the participant presses Space or clicks Continue.

        Example:
            if len(run.saved) == plan.trials_planned // 2:
                booth.rest()
        """
        self._pause_if_due()
        with self._logging_events(trial=None):
            self._stage.rest()
            self._stage.check_sync()
            self._stage.warn_operator()

    def countdown(self, seconds: int) -> None:
        """Count down to the first trial, showing one number each second.

        Args:
            seconds: The number to count down from. With 0, nothing is shown.

        Example:
            booth.countdown(3)
        """
        numbers = [Text(str(seconds_left), size=0.1, colour="muted") for seconds_left in range(seconds, 0, -1)]
        screens = [timed("countdown", number, ms=1000) for number in numbers]
        self.show(*screens)

    def show(self, *screens: Screen, backdrop: Sequence[Element] = (), after: Trial | None = None) -> None:
        """Show timed screens one after another, and take no answer.

        Args:
            screens: Made with `timed`.
            backdrop: Elements that lie under every screen, and stay up afterwards. By default there are none.
            after: The row of the trial that these screens belong to. By default that is the trial in progress, if any.

        Example:
            booth.show(timed("feedback", *booth.layout.verdict(row.correct), ms=700), after=row)
        """
        screens = self._loop.with_ms(screens)
        if not any(screen.ms for screen in screens):
            return
        if after:
            trial = after.trial
        else:
            trial = self._next_trial_number if self._in_trial else None
            self._pause_if_due()
        with self._logging_events(trial):
            check_screens(screens, backdrop, self._codes, self._look)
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
            choices: The way to answer: a `Choices`, `TypedText`, `ItemSequence`, `LinePosition` or `Spoken`.
            expected: The right answer, or a function that tests an answer. Give NO_ANSWER where holding back is right,
                and None where nothing is right or wrong.
            about: What a model participant is told of this trial. An item from a conditions file also brings its
                trigger code and its columns.
            backdrop: Elements that lie under every screen, and stay up afterwards. By default there are none.

        Example:
            fixation = timed("fixation", FIXATION, ms=500)
            stimulus = prompt("stimulus", Text("3 + 4 = 7"), limit_ms=2000, trigger=booth.code("sum"))
            answer = booth.ask(fixation, stimulus, choices=booth.layout.either(settings), expected="T", about=item)
        """
        screens = self._loop.with_ms(screens)
        if not any(screen.listens and screen.ms != 0 for screen in screens):
            raise TaskMistake("booth.ask needs a prompt, or a timed screen with listen=True, to take the answer.")
        if isinstance(choices, Choices):
            choices = self._on_button_box(choices)
        if isinstance(choices, Spoken):
            check_spoken_question(self._station, screens, expected)
            if self._has_unsaved_sound:
                raise TaskMistake("A trial takes one spoken answer. Record it before asking for another.")
        check_keys_differ(choices)
        check_screens(screens, (*backdrop, *choices.buttons), self._codes, self._look)
        # A trial may ask several times. The code from its conditions file goes out only the first time.
        if isinstance(about, Listable) and about.listing not in (self._listing, UNLISTED):
            self._listing = about.listing
            screens = _with_trigger_on_stimulus(screens, about.listing.trigger)

        def code_for(response: Response[V]) -> int | None:
            if isinstance(response, Spoken):  # Nobody knows yet what was said, and the experimenter's key is no answer.
                return self.code("response/unscored") if response.ended_by == VOICE else None
            if not response.finished:
                return self.code("entry")
            return self.code(response_code_name(response.value, expected))

        question = Question(choices, about, code=code_for if self._step_kind.sends_triggers else None)
        self._pause_if_due()
        with self._logging_events(trial=self._next_trial_number):
            if not self._in_trial:
                self._in_trial = True
                self._loop.reset_dropped()
            self._station.note.set(activity=self._step_kind.activity)
            played = self._stage.play(screens, question, backdrop)
            answer = self._answer_from(played, expected)
            if isinstance(choices, Spoken):
                answer = finish_spoken_answer(self._stage, self._station, answer, expected=expected, backdrop=backdrop)
                self._has_unsaved_sound = True
        return answer

    def follow_up(
        self, screen: Screen, *, choices: Response[V], about: object, backdrop: Sequence[Element] = ()
    ) -> V | None:
        """Ask about an answer that was just given, and return the value. Nothing is right or wrong here.

        If Escape is pressed, this returns None, so that the trial can still be recorded. The next screen ends the run.

        Args:
            screen: Made with `prompt`.
            choices: The way to answer.
            about: What a model participant is told of this question.
            backdrop: Elements that lie under the screen. By default there are none.

        Example:
            confidence = booth.follow_up(prompt("confidence", Text("How sure?")), choices=ONE_TO_FOUR, about="sure")
        """
        try:
            return self.ask(screen, choices=choices, expected=None, about=about, backdrop=backdrop).value
        except Stopped:
            return None

    def wait_from_answer(self, ms: float, backdrop: Sequence[Element] = ()) -> None:
        """Show the bare backdrop, so that the next trial can begin a fixed time after the last answer's press.

        Saving fits inside that time, unless the disk is slower. If the last trial had no answer, or a page or a pause
        has come since, nothing happens.

        Args:
            ms: The time from the press to the next trial's first screen, in milliseconds.
            backdrop: Elements to show meanwhile. By default there are none.

        Example:
            booth.record(row, answer)
            booth.wait_from_answer(150)
        """
        last_answer_s = self._stage.last_answer_s
        if last_answer_s is not None:
            with self._logging_events(trial=None):
                self._loop.idle_until(last_answer_s + ms / 1000, backdrop)

    def stream(
        self,
        beats: Sequence[Beat],
        *,
        channels: Sequence[Choices[Any]],
        row: Callable[[int, int, Answer[Any]], R],
        lead_in: Screen,
        backdrop: Sequence[Element] = (),
    ) -> list[R]:
        """Show trials on a fixed schedule, whatever the participant does. Record them, and return their rows.

        A stream cannot be shown a second time, so it must be inside `voiding`.

        Args:
            beats: One `Beat` for each trial.
            channels: What can be answered, once in each trial. Dual n-back has two channels: position and letter.
            row: Makes the row for one trial and channel. It is given their indices, from 0, and the answer.
            lead_in: A timed screen that comes before the first trial.
            backdrop: Elements that lie under every screen. By default there are none.

        Example:
            with booth.voiding():
                booth.stream(beats, channels=[same], row=make_row, lead_in=timed("fixation", FIXATION, ms=1000))
        """
        response = Channels(tuple(self._on_button_box(channel) for channel in channels))
        if not self._stage.is_voiding:
            raise TaskMistake("booth.stream must be inside `with booth.voiding():`.")
        backdrop = (*backdrop, *response.buttons)
        (lead_in,) = self._loop.with_ms([lead_in])
        beats = [replace(beat, screens=self._loop.with_ms(beat.screens)) for beat in beats]
        check_stream(beats, lead_in, len(channels))
        check_keys_differ(response)
        check_screens(screens_of_stream(beats, lead_in), backdrop, self._codes, self._look)

        rows_before = len(self._saved)
        ledger = StreamLedger(beats, response, self.code, rows_before)
        self._stage.pause_until_answerable()
        self._station.note.set(activity="trials")
        try:
            with collector_paused():
                self._loop.stream(
                    lead_in,
                    beats,
                    ledger.question,
                    backdrop=backdrop,
                    ready=self._recorder.is_all_saved,
                    on_trial_begun=ledger.add_onset,
                    on_trial_over=lambda trial: self._record_stream_trial(trial, ledger, row),
                )
        finally:
            self._loop.add_leftover_presses()
        return self._saved[rows_before:]

    def record(self, row: R, answer: Answer[Any]) -> R:
        """Save one trial's row, and return it. No later screen appears until it is on disk.

        Args:
            row: The task's own columns. The common ones, such as `correct` and `rt_ms`, are filled in here.
            answer: What `ask` returned.

        Example:
            row = booth.record(Row(digit=digit, response=answer.value), answer)
        """
        return self._record(row, answer, self._loop.dropped)

    def prepare(self, elements: Iterable[Element]) -> None:
        """Build elements now, so that a later sequence of screens can follow the one before without a gap.

        Args:
            elements: What the later screens will show.

        Example:
            booth.prepare([next_problem, *choices.buttons])
        """
        elements = list(elements)
        check_screens((), elements, self._codes, self._look)
        self._loop.prepare(elements)

    def code(self, name: str) -> int:
        """Return a trigger code from the task's table. During practice, it is the practice code.

        Args:
            name: The code's name in the `codes` of the `Task`.

        Example:
            prompt("stimulus", Text("7"), trigger=booth.code("odd"))
        """
        if name not in self._codes:
            raise TaskMistake(f"The task's codes have no '{name}'. {did_you_mean(name, self._codes)}")
        if self._phase != "practice":
            return self._codes[name]
        practice_name = f"practice/{name}"
        if practice_name not in self._codes:
            raise TaskMistake(f"The code '{name}' has no twin for practice. Make the table with `with_practice`.")
        return self._codes[practice_name]

    @property
    def awaits_record(self) -> bool:
        """Say whether an answer was asked for and its row is yet to be recorded."""
        return self._in_trial

    @contextlib.contextmanager
    def practice(self) -> Iterator[None]:
        """Save the rows that are recorded inside this block as practice. They are never scored.

        Example:
            with booth.practice():
                for digit in plan.practice[len(run.saved) :]:
                    trial(booth, digit)
        """
        phase_before = self._phase
        self._phase = "practice"
        try:
            yield
        finally:
            self._phase = phase_before

    @contextlib.contextmanager
    def unbroken(self) -> Iterator[None]:
        """Make the operator's pause key wait until the trials inside this block are over.

        Example:
            with booth.unbroken():
                first_of_pair(booth)
                second_of_pair(booth)
        """
        could_pause = self._may_pause
        self._pause_if_due()
        self._log_events(trial=None)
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
        self._pause_if_due()
        with self._logging_events(trial=None):
            self._stage.pause_until_answerable()
        is_inside_another = self._stage.is_voiding
        try:
            with self._stage.voiding():
                yield
        except Interrupted:
            if is_inside_another:
                raise  # The outer block holds something that must not be shown twice, too.
            self._log_events(trial=None)
            self._log.void_after(len(self._saved))
            self._end_trial()
            self.voided += 1

    @contextlib.contextmanager
    def time_limit(self, seconds: float) -> Iterator[TimeLimit]:
        """Give all the trials inside this block one time limit. A prompt ends with no answer when the limit runs out.

        The time stands still during pauses, and while a row is being saved.

        Args:
            seconds: The time allowed, in seconds.

        Example:
            with booth.time_limit(60) as limit:
                while not limit.is_up:
                    ask_next_problem(booth)
        """
        with self._loop.time_limit(ms=1000 * seconds) as allowed_frames:
            yield TimeLimit(self._loop, allowed_frames)

    @property
    def _next_trial_number(self) -> int:
        return len(self._saved) + 1

    def _on_button_box(self, choices: Choices[V]) -> Choices[V]:
        return choices.on_button_box(self._station.booth.left_key, self._station.booth.right_key)

    def _send_code(self, name: str) -> None:
        if self._step_kind.sends_triggers:
            self._loop.mark(name, self._codes[name])

    def _pause_if_due(self) -> None:
        """Pause for the pause key or a lost port, unless that would split a trial."""
        if self._step_kind.pauses_within_trials or not self._in_trial:
            self._stage.between_trials(self._may_pause)

    def _log_events(self, trial: int | None) -> None:
        """Log what has happened since the last call under this trial's number, or with None under no trial."""
        self._log.add(self._loop.take_events(), trial)

    @contextlib.contextmanager
    def _logging_events(self, trial: int | None) -> Iterator[None]:
        """Log what happens inside this block under this trial's number, and anything before it under no trial."""
        self._log_events(trial=None)
        try:
            yield
        finally:
            self._log_events(trial)

    def _answer_from(self, played: Played, expected: object) -> Answer[Any]:
        collected = played.collected
        assert collected
        # An answer that was begun but not finished in time counts as none.
        is_answered = collected.first is not None and collected.response.finished
        answer = make_answer(
            collected.response.value if is_answered else None,
            first=collected.first if is_answered else None,
            last=collected.last if is_answered else None,
            expected=expected,
            onset_s=collected.open_s,
            shown=played.shown,
            repeated=played.repeated,
        )
        previous_answer_s = self._stage.last_answer_s
        self._stage.note_answer(answer.last.time_s if answer.last else None)
        if previous_answer_s is None:
            return answer
        return replace(answer, interval_ms=as_ms(collected.open_s - previous_answer_s))

    def _record_stream_trial(
        self, trial: StreamTrial, ledger: StreamLedger, make_row: Callable[[int, int, Answer[Any]], Trial]
    ) -> None:
        """Save one row for each channel of a stream's trial. The stream goes on meanwhile, so nothing here waits."""
        listener = self._station.listener
        assert listener.collected
        first_number = self._next_trial_number
        self._log_events(trial=None)
        self._log.add(trial.events, first_number)
        for event in listener.take_uncounted():
            self._log.add([event], ledger.trial_number_at(event.onset_s, trial))
        channel_answers = ledger.answers_in(trial, listener.collected)
        # Every channel's presses are logged before the first row is saved, so that events.csv stays in order.
        for channel, channel_answer in enumerate(channel_answers):
            self._log.add(channel_answer.press_events, first_number + channel)
        for channel, channel_answer in enumerate(channel_answers):
            row = make_row(trial.index, channel, channel_answer.answer)
            self._record(row, channel_answer.answer, trial.dropped, hold_from_s=trial.end_s)
        self._recorder.raise_if_failed()

    def _record(self, row: R, answer: Answer[Any], dropped_frames: int, hold_from_s: float = math.inf) -> R:
        row = replace(
            row,
            phase=self._phase,
            trial=self._next_trial_number,
            correct=answer.correct,
            rt_ms=answer.rt_ms,
            onset_s=round(answer.onset_s - self._log.origin_s, DECIMALS["s"]),
            response_key=answer.last.names[0] if answer.last else None,
            response_device=answer.first.device if answer.first else None,
            hardware_timed=answer.first.hardware_timed if answer.first else None,
            dropped_frames=dropped_frames,
            interrupted=self._stage.was_paused or self._station.display.lost_focus,
        )
        if answer.spoken:
            if not isinstance(row, SpokenTrial):
                raise TaskMistake("A row with a spoken answer must be based on SpokenTrial, and not on Trial.")
            row = replace(row, **answer.spoken.cells)
            self._recorder.write_recording(self._next_trial_number, answer.spoken.wav)
        elif self._has_unsaved_sound:
            raise TaskMistake("This trial had a spoken answer. Give that one to booth.record, so that it is saved.")
        check_row(row)
        self._save(row, hold_from_s)
        self._saved.append(row)
        self._end_trial()
        self._stage.forget_pause()
        return row

    def _save(self, row: Trial | None, hold_from_s: float = math.inf) -> None:
        self._log_events(trial=None)
        self._log.save(row, self._listing.carried, hold_from_s)

    def _end_trial(self) -> None:
        self._listing = UNLISTED
        self._in_trial = False
        self._has_unsaved_sound = False


def _with_trigger_on_stimulus(screens: tuple[Screen, ...], code: int | None) -> tuple[Screen, ...]:
    """Give a conditions file's trigger code, if there is one, to the first screen that is called stimulus."""
    if code is None:
        return screens
    for index, screen in enumerate(screens):
        if screen.event == "stimulus":
            return (*screens[:index], replace(screen, trigger=code), *screens[index + 1 :])
    raise TaskMistake("The conditions file gives this trial a trigger, and it has no screen called 'stimulus'.")
