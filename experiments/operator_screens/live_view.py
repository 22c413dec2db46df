"""The live view. Its window can take no focus, and its reading gets only the time that nothing else wants."""

import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QRectF, Qt, QThread, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QGridLayout, QProgressBar, QVBoxLayout, QWidget

from experiments.operator_screens.qt import application, label
from experiments.operator_screens.watching import RECENT, Glance, Watcher

POLL_S = 1.0
COLUMNS = 3
_COLOURS = {True: "#0072b2", False: "#d55e00", None: "#8892a0"}
_BANNER = "border-radius: 6px; padding: 12px; font-size: 14pt;"
_ALERT = f"{_BANNER} background: #b3261e; color: white; font-weight: 600;"
_CALM = f"{_BANNER} background: #e1e5ea; color: #5b6675;"


class _Reader(QThread):
    glanced = pyqtSignal(Glance, arguments=["glance"])

    def __init__(self, study_folder: Path | None, out: Path, participant: str | None) -> None:
        super().__init__()
        self._where, self.is_over = (study_folder, out, participant), threading.Event()

    def run(self) -> None:
        watcher, last = Watcher(*self._where), None
        while not self.is_over.is_set():
            try:
                glance = watcher.glance()
            except Exception as error:  # Qt would end this process, and with it the run that it started.
                glance = Glance(step="The live view cannot read this run", alerts=[f"{type(error).__name__}: {error}"])
            if glance != last:
                self.glanced.emit(last := glance)
            self.is_over.wait(POLL_S)


class _RecentTrials(QWidget):
    """A bar for each, as tall as its time. A trial that was not right also has a cross, or a dash for no answer."""

    def __init__(self) -> None:
        super().__init__()
        self.trials: Sequence[tuple[bool | None, float | None]] = ()
        self.setMinimumHeight(110)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.trials:
            return
        painter, pitch, floor = QPainter(self), self.width() / RECENT, self.height() - 24
        longest_ms = max([1, *(rt_ms or 0 for _, rt_ms in self.trials)])
        painter.fillRect(QRectF(0, floor, self.width(), 1), QColor("#b9c1cc"))
        for at, (right, rt_ms) in enumerate(self.trials):
            height = floor * (rt_ms or 0) / longest_ms
            painter.fillRect(QRectF(at * pitch + 3, floor - height, pitch - 6, height), QColor(_COLOURS[right]))
            if right is False:
                painter.setPen(QColor(_COLOURS[right]))
                painter.drawText(
                    QRectF(at * pitch, floor, pitch, 24), Qt.AlignmentFlag.AlignCenter, "×" if rt_ms else "–"
                )


class LiveView(QWidget):
    def __init__(self, study_folder: Path | None, out: Path, participant: str | None, idle: str = Glance.step) -> None:
        """`idle` is what it says while no run is going on."""
        super().__init__()
        self.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle("Live view")
        self._idle, self.who, self.step, self.alert = idle, label(style="heading"), label(style="title"), label()
        self._bar, self._trials, self._caption = QProgressBar(), _RecentTrials(), label(style="heading")
        self._bar.setTextVisible(False)
        self.tiles = [(label(style="heading"), label(style="figure")) for _ in range(2 * COLUMNS)]
        grid = QGridLayout()
        for at, pair in enumerate(self.tiles):
            for row, widget in enumerate(pair):
                grid.addWidget(widget, 3 * (at // COLUMNS) + row, at % COLUMNS)
            grid.setColumnStretch(at % COLUMNS, 1)
        grid.setRowMinimumHeight(2, 12)
        grid.setVerticalSpacing(2)
        column = QVBoxLayout(self)
        column.setContentsMargins(28, 20, 28, 20)
        column.setSpacing(14)
        for part in (self.who, self.step, self._bar, self.alert):
            column.addWidget(part)
        column.addLayout(grid)
        column.addWidget(self._caption)
        column.addWidget(self._trials, 1)
        self._keys = label(style="heading")
        column.addWidget(self._keys)
        self.resize(760, 600)
        self.show_glance(Glance())
        self._reader = _Reader(study_folder, out, participant)
        self._reader.glanced.connect(self.show_glance)
        self._reader.start(QThread.Priority.IdlePriority)

    def show_glance(self, glance: Glance) -> None:
        self.who.setText(glance.who)
        self.step.setText(self._idle if glance == Glance() else glance.step)
        self._bar.setValue(round(100 * glance.share_done))
        self.alert.setText("\n".join(glance.alerts) or ("No alerts" if glance.who else ""))
        self.alert.setVisible(bool(self.alert.text()))
        self._bar.setVisible(bool(glance.who))
        self._keys.setText("F9 pauses, and Escape ends the run." if glance.who else "")
        self.alert.setStyleSheet(_ALERT if glance.alerts else _CALM)
        figures = [*glance.figures.items(), *[("", "")] * len(self.tiles)]
        for (name, value), (heading, figure) in zip(figures, self.tiles, strict=False):
            heading.setText(name)
            figure.setText(value)
        self._caption.setText("Recent trials: taller is slower, and × is wrong" if glance.recent else "")
        self._trials.trials = glance.recent
        self._trials.update()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._reader.is_over.set()
        self._reader.wait()


def show_live_view(study_folder: Path | None, out: Path, participant: str | None) -> None:
    app = application("`numbooth status` needs none.")
    view = LiveView(study_folder, out, participant)
    view.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would not let Ctrl-C through.
    app.exec()
