"""The live view. Its window can take no focus, and its reading gets only the time that nothing else wants."""

import signal
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PyQt6.QtCore import QRectF, Qt, QThread, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QGridLayout, QLabel, QProgressBar, QVBoxLayout, QWidget

from experiments.operator_screens.qt import application, label
from experiments.operator_screens.watching import RECENT_TRIALS, Glance, RecentTrial, Watcher

POLL_S = 1.0
TILE_COUNT = 6
TILES_PER_LINE = 3
_GRID_ROWS_PER_LINE = 3  # The headings, the figures and a gap.
_MARK_HEIGHT_PX = 24  # Of the strip beneath the bars.
_BAR_MARGIN_PX = 3
_COLOUR_BY_CORRECTNESS = {True: "#0072b2", False: "#d55e00", None: "#8892a0"}
_BANNER_STYLE = "border-radius: 6px; padding: 12px; font-size: 14pt;"
_ALERT_STYLE = f"{_BANNER_STYLE} background: #b3261e; color: white; font-weight: 600;"
_CALM_STYLE = f"{_BANNER_STYLE} background: #e1e5ea; color: #5b6675;"


class _Reader(QThread):
    """Reads the run's files every POLL_S, and emits `glanced` whenever there is something new to show."""

    glanced = pyqtSignal(Glance, arguments=["glance"])

    def __init__(self, study_folder: Path | None, data_folder: Path, participant: str | None) -> None:
        super().__init__()
        self._study_folder = study_folder
        self._data_folder = data_folder
        self._participant = participant
        self._is_over = threading.Event()

    def run(self) -> None:
        watcher = Watcher(self._study_folder, self._data_folder, self._participant)
        last_glance = None
        while not self._is_over.is_set():
            try:
                glance = watcher.glance()
            except Exception as error:  # Qt would end this process, and with it the run that it started.
                glance = Glance(step="The live view cannot read this run", alerts=[f"{type(error).__name__}: {error}"])
            if glance != last_glance:
                last_glance = glance
                self.glanced.emit(glance)
            self._is_over.wait(POLL_S)

    def stop(self) -> None:
        """End the thread, and wait until it has ended."""
        self._is_over.set()
        self.wait()


class _RecentTrialsChart(QWidget):
    """Draws a bar for each trial, as tall as its time. A wrong trial also has a cross, or a dash for no answer."""

    def __init__(self) -> None:
        super().__init__()
        self._trials: Sequence[RecentTrial] = ()
        self.setMinimumHeight(110)

    def show_trials(self, trials: Sequence[RecentTrial]) -> None:
        self._trials = trials
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._trials:
            return
        painter = QPainter(self)
        slot_width = self.width() / RECENT_TRIALS
        bar_width = slot_width - 2 * _BAR_MARGIN_PX
        baseline_y = self.height() - _MARK_HEIGHT_PX
        times_ms = [trial.rt_ms or 0 for trial in self._trials]
        longest_ms = max(1, *times_ms)
        painter.fillRect(QRectF(0, baseline_y, self.width(), 1), QColor("#b9c1cc"))
        for index, trial in enumerate(self._trials):
            left = index * slot_width
            height = baseline_y * times_ms[index] / longest_ms
            colour = QColor(_COLOUR_BY_CORRECTNESS[trial.is_correct])
            painter.fillRect(QRectF(left + _BAR_MARGIN_PX, baseline_y - height, bar_width, height), colour)
            if trial.is_correct is False:
                mark = "×" if trial.rt_ms else "–"
                mark_area = QRectF(left, baseline_y, slot_width, _MARK_HEIGHT_PX)
                painter.setPen(colour)
                painter.drawText(mark_area, Qt.AlignmentFlag.AlignCenter, mark)


@dataclass(frozen=True)
class _Tile:
    heading: QLabel
    figure: QLabel


class LiveView(QWidget):
    """Shows the operator how a run is going. `idle_text` is what it says while no run is going on."""

    def __init__(
        self, study_folder: Path | None, data_folder: Path, participant: str | None, idle_text: str = Glance.step
    ) -> None:
        super().__init__()
        self.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Live view")
        self._idle_text = idle_text

        self._who = label(style="heading")
        self._step = label(style="title")
        self._progress_bar = QProgressBar()
        self._progress_bar.setTextVisible(False)
        self._banner = label()
        self._tiles = [_Tile(label(style="heading"), label(style="figure")) for _ in range(TILE_COUNT)]
        self._chart_caption = label(style="heading")
        self._chart = _RecentTrialsChart()
        self._key_hint = label(style="heading")
        self._arrange()
        self._show_glance(Glance())

        self._reader = _Reader(study_folder, data_folder, participant)
        self._reader.glanced.connect(self._show_glance)
        self._reader.start(QThread.Priority.IdlePriority)

    def _arrange(self) -> None:
        grid = QGridLayout()
        for index, tile in enumerate(self._tiles):
            line, place_in_line = divmod(index, TILES_PER_LINE)
            grid.addWidget(tile.heading, _GRID_ROWS_PER_LINE * line, place_in_line)
            grid.addWidget(tile.figure, _GRID_ROWS_PER_LINE * line + 1, place_in_line)
            grid.setColumnStretch(place_in_line, 1)
        grid.setRowMinimumHeight(2, 12)  # The gap between the two lines of tiles.
        grid.setVerticalSpacing(2)

        column = QVBoxLayout(self)
        column.setContentsMargins(28, 20, 28, 20)
        column.setSpacing(14)
        for widget in (self._who, self._step, self._progress_bar, self._banner):
            column.addWidget(widget)
        column.addLayout(grid)
        column.addWidget(self._chart_caption)
        column.addWidget(self._chart, 1)
        column.addWidget(self._key_hint)
        self.resize(760, 600)

    def _show_glance(self, glance: Glance) -> None:
        is_running = bool(glance.who)
        self._who.setText(glance.who)
        self._step.setText(self._idle_text if glance == Glance() else glance.step)
        self._progress_bar.setValue(round(100 * glance.share_done))
        self._progress_bar.setVisible(is_running)
        self._key_hint.setText("F9 pauses, and Escape ends the run." if is_running else "")

        banner_text = "\n".join(glance.alerts)
        if is_running and not glance.alerts:
            banner_text = "No alerts"
        self._banner.setText(banner_text)
        self._banner.setVisible(bool(banner_text))
        self._banner.setStyleSheet(_ALERT_STYLE if glance.alerts else _CALM_STYLE)

        figures = list(glance.figures.items())
        for index, tile in enumerate(self._tiles):
            heading, figure = figures[index] if index < len(figures) else ("", "")
            tile.heading.setText(heading)
            tile.figure.setText(figure)
        self._chart_caption.setText("Recent trials: taller is slower, and × is wrong" if glance.recent else "")
        self._chart.show_trials(glance.recent)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Stop reading the run's files."""
        self._reader.stop()


def show_live_view(study_folder: Path | None, data_folder: Path, participant: str | None) -> None:
    """Open the live view by itself, and return when it is closed."""
    app = application("`numbooth status` needs none.")
    view = LiveView(study_folder, data_folder, participant)
    view.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would not let Ctrl-C through.
    app.exec()
