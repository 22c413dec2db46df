"""The window of `numbooth review`, in which a person checks spoken answers by ear and by eye."""

import signal
from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QGridLayout, QProgressBar, QVBoxLayout, QWidget

from analysis.runs import Array
from analysis.voice.sound_files import read_sound
from conditions.errors import NumboothError, cause_of
from experiments.operator_screens.qt import application, label
from experiments.operator_screens.sound_chart import SoundChart
from experiments.session.spoken_review import SpokenAnswer

CLOSE_UP_MS = 1200
BEFORE_ONSET_MS = 400  # In the close-up.
HEARD_BEFORE_ONSET_MS = 200
STEP_MS = 5
LARGE_STEP_MS = 50
PLAYED_PEAK = 0.5  # Every recording is played equally loud.
LONGEST_ANSWER = 30  # Characters.
KEYS = (
    "Enter saves and goes on  ·  ↑ ↓ go back and forth without saving  ·  Escape closes\n"
    "Type another answer  ·  = takes the expected one  ·  Delete: no answer  ·  Tab: the time is spoilt\n"
    "← → or a click moves the onset (Shift: further)  ·  Space plays again (Shift: all of it)"
)
Key = Qt.Key
ENTER_KEYS = (Key.Key_Return, Key.Key_Enter)


class ReviewWindow(QWidget):
    """Shows one answer at a time. Nothing is saved until Enter, and then it is on disk at once."""

    def __init__(self, answers: Sequence[SpokenAnswer]) -> None:
        super().__init__()
        self.setWindowTitle("Review")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._answers = answers
        self._index = 0
        self._samples: Array = np.zeros(0)
        self._rate_hz = 1
        self._close_up_from_ms = 0.0
        self._enter_released_at: int | None = None
        # What Enter would save. An empty text is no answer, and None is not yet decided.
        self._text: str | None = None
        self._is_typed = False
        self._rt_ms: float | None = None
        self._is_spoilt = False

        self._who = label(style="heading")
        self._progress_bar = QProgressBar()
        self._figures = {heading: label(style="figure") for heading in ("Expected", "Enter saves", "Onset")}
        self._notice = label(style="notice")
        self._whole = SoundChart(with_spectrogram=False)
        self._close_up = SoundChart(with_spectrogram=True)
        for chart in (self._whole, self._close_up):
            chart.clicked_at.connect(self._put_onset_at)
        self._arrange()
        self._go_to(0)

    def _arrange(self) -> None:
        self._progress_bar.setTextVisible(False)
        self._progress_bar.setMaximum(len(self._answers))
        self._notice.setMinimumHeight(44)
        grid = QGridLayout()
        for place, (heading, figure) in enumerate(self._figures.items()):
            grid.addWidget(label(heading, style="heading"), 0, place)
            grid.addWidget(figure, 1, place)
            grid.setColumnStretch(place, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(24, 16, 24, 16)
        column.addWidget(self._who)
        column.addWidget(self._progress_bar)
        column.addLayout(grid)
        column.addWidget(self._notice)
        column.addWidget(self._whole, 1)
        column.addWidget(self._close_up, 4)
        column.addSpacing(8)
        column.addWidget(label(KEYS))
        self.resize(1000, 720)

    @property
    def _answer(self) -> SpokenAnswer:
        return self._answers[self._index]

    @property
    def _last_ms(self) -> float:
        """Return the time of the recording's end, from the stimulus."""
        return 1000 * len(self._samples) / self._rate_hz - self._answer.lead_ms

    def focusNextPrevChild(self, next: bool) -> bool:
        """Keep Tab from moving the focus, since it marks a time as spoilt."""
        return False

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Do what a key stands for. Only the arrows repeat when held, so that no answer is accepted unheard."""
        if not event:
            return
        key = event.key()
        with_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key in (Key.Key_Left, Key.Key_Right):
            step_ms = LARGE_STEP_MS if with_shift else STEP_MS
            self._put_onset_at((self._rt_ms or 0) + (step_ms if key == Key.Key_Right else -step_ms))
        elif key in (Key.Key_Up, Key.Key_Down):
            self._go_to(self._index + (1 if key == Key.Key_Down else -1))
        elif event.isAutoRepeat():
            return
        elif key in ENTER_KEYS:
            # X11 repeats a held key as a release and a press at the same moment, and Qt does not always notice.
            if event.timestamp() != self._enter_released_at:
                self._save_and_go_on()
        elif key == Key.Key_Escape:
            self.close()
        elif key == Key.Key_Space:
            self._play(whole=with_shift)
        else:
            self._edit(key, event.text())
            self._refresh()

    def keyReleaseEvent(self, event: QKeyEvent | None) -> None:
        """Note when Enter came up."""
        if event and event.key() in ENTER_KEYS:
            self._enter_released_at = event.timestamp() or None

    def _edit(self, key: int, character: str) -> None:
        typed_so_far = (self._text or "") if self._is_typed else ""
        if key == Key.Key_Tab:
            self._is_spoilt = not self._is_spoilt
        elif key == Key.Key_Delete:
            self._text = ""
            self._is_typed = False
        elif character == "=":
            self._text = self._answer.expected
            self._is_typed = False
        elif key == Key.Key_Backspace:
            self._text = (self._text or "")[:-1] or None
            self._is_typed = True
        elif character and character.isprintable() and len(typed_so_far) < LONGEST_ANSWER:
            self._text = typed_so_far + character
            if self._text.casefold() == (self._answer.expected or "").casefold():
                self._text = self._answer.expected
            self._is_typed = True

    def _go_to(self, index: int) -> None:
        self._index = min(max(index, 0), len(self._answers) - 1)
        answer = self._answer
        self._rt_ms = answer.rt_ms
        self._is_spoilt = answer.is_spoilt
        self._is_typed = False
        if answer.is_entered:
            self._text = answer.response or ""
        else:
            # Where no voice was found, the right answer is not offered.
            self._text = None if answer.rt_ms is None else answer.expected
        self._close_up_from_ms = (answer.rt_ms or 0) - BEFORE_ONSET_MS
        try:
            self._samples, self._rate_hz = read_sound(answer.recording)
        except NumboothError as error:
            self._samples = np.zeros(0)
            self._text = self._text if answer.is_entered else None
            self._refresh(str(error))
            return
        self._refresh()
        self._play(whole=answer.is_doubtful)

    def _put_onset_at(self, rt_ms: float) -> None:
        self._rt_ms = max(0, min(rt_ms, self._last_ms))
        if not self._close_up_from_ms < self._rt_ms < self._close_up_from_ms + CLOSE_UP_MS:
            self._close_up_from_ms = self._rt_ms - BEFORE_ONSET_MS
        self._refresh()

    def _save_and_go_on(self) -> None:
        if self._text is None:
            self._refresh("Type what was said, or press = for the expected answer, or Delete for no answer.")
            return
        if self._text and self._rt_ms is None and not self._is_spoilt:
            self._refresh("Click where the voice begins, or press Tab to save the answer without a time.")
            return
        try:
            self._answer.decide(self._text or None, self._rt_ms, self._is_spoilt)
        except NumboothError as error:
            self._refresh(f"Not saved. {error}")
            return
        if self._index + 1 < len(self._answers):
            self._go_to(self._index + 1)
            return
        left_count = sum(not answer.is_reviewed for answer in self._answers)
        left = f"{left_count} were passed over, and ↑ goes back to them" if left_count else "All are saved"
        self._refresh(f"That was the last answer. {left}. Escape closes the review.")

    def _sample_at(self, time_ms: float) -> int:
        return max(0, round((time_ms + self._answer.lead_ms) * self._rate_hz / 1000))

    def _play(self, whole: bool) -> None:
        from_ms = 0 if whole or self._rt_ms is None else self._rt_ms - HEARD_BEFORE_ONSET_MS
        samples = self._samples[self._sample_at(from_ms) :]
        if not len(samples):
            return
        try:
            import sounddevice  # It looks for cards as it loads.

            sounddevice.play(samples * PLAYED_PEAK / max(float(np.abs(samples).max()), 0.01), self._rate_hz)
        except Exception as error:  # PortAudio's own error is known only once the import has worked.
            self._refresh(f"Nothing can be played: {cause_of(error)}. Connect headphones, and open the review again.")

    def _refresh(self, notice: str = "") -> None:
        answer = self._answer
        run = answer.files
        self._who.setText(
            f"{self._index + 1} of {len(self._answers)} · {run.participant}, session {run.session}, {run.task}, "
            f"run {run.run}, trial {answer.trial} · {answer.stimulus}"
        )
        self._progress_bar.setValue(sum(other.is_reviewed for other in self._answers))
        onset = "none" if self._rt_ms is None else f"{self._rt_ms:.0f} ms"
        self._figures["Expected"].setText(answer.expected or "any")
        self._figures["Enter saves"].setText(self._text_in_words())
        self._figures["Onset"].setText(f"{onset}, spoilt" if self._is_spoilt else onset)
        if not notice and answer.is_reviewed:
            notice = "This answer has been reviewed."
        elif not notice and answer.is_doubtful:
            notice = "The onset is doubtful. Look at it before you save."
        self._notice.setText(notice)

        self._whole.show_sound(self._samples, self._rate_hz, -answer.lead_ms, self._rt_ms)
        first = self._sample_at(self._close_up_from_ms)
        last = self._sample_at(self._close_up_from_ms + CLOSE_UP_MS)
        first_ms = 1000 * first / self._rate_hz - answer.lead_ms
        self._close_up.show_sound(self._samples[first:last], self._rate_hz, first_ms, self._rt_ms)

    def _text_in_words(self) -> str:
        if self._text is None:
            return "?"
        if not self._text:
            return "no answer"
        is_as_expected = self._answer.expected in (None, self._text)
        return self._text if is_as_expected else f"{self._text} (wrong)"


def show_review(answers: Sequence[SpokenAnswer]) -> None:
    """Open the review, and return when it is closed."""
    app = application("Review the answers on a computer with a screen and headphones.")
    window = ReviewWindow(answers)
    window.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would not let Ctrl-C through.
    app.exec()
