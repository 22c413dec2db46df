"""The start screen. Each run is a process of its own, so that nothing in one can reach the next."""

import os
import sys
from collections.abc import Sequence
from datetime import date
from html import escape
from pathlib import Path

from PyQt6.QtCore import QProcess, QProcessEnvironment, QRegularExpression, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QGuiApplication, QRegularExpressionValidator
from PyQt6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QSpinBox,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from conditions.errors import NumboothError
from conditions.study.folder import find_study_folder
from experiments import MAIN
from experiments.operator_screens.qt import application
from experiments.operator_screens.start_options import Outlook, StartOptions
from experiments.study.roster import details_of, save_details

ENDINGS = {0: "Finished", 1: "Ended early, or needs attention", 2: "Could not start"}


def _label(text: str = "", style: str = "") -> QLabel:
    label = QLabel(text)
    label.setObjectName(style)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    return label


def _menu(*items: str) -> QComboBox:
    menu = QComboBox()
    menu.addItems(items)
    return menu


class StartScreen(QWidget):
    def __init__(self, options: StartOptions) -> None:
        super().__init__()
        self._options, self._outlook, self._process = options, Outlook([]), QProcess(self)
        self._filled: dict[str, str] = {}  # Details as they were loaded for the ID that is typed in.
        self._typed: dict[str, str] = {}  # Those that the operator entered, and that are not saved yet.
        self.participant, self.choice, self.session = (
            QLineEdit(),
            _menu(*(one.label for one in options.choices)),
            QSpinBox(),
        )
        self.age, self.sex, self.handedness = (
            QLineEdit(),
            _menu("", "female", "male", "other"),
            _menu("", "right", "left", "ambidextrous"),
        )
        self.schooling, self.notes, self.notice = QLineEdit(), QPlainTextEdit(), _label(style="notice")
        self.start, self.resume = QPushButton("&Start"), QPushButton("&Resume")
        self.next, self.check = QPushButton("&Next participant"), QPushButton("&Check booth")
        self.status, self.ending, self.log = QFormLayout(), _label("Nothing has run yet", "heading"), QPlainTextEdit()
        self.earlier, self.handout = QTextEdit(), QPushButton("&Handout")

        self.setWindowTitle("Numbooth")
        self.session.setRange(1, 999)
        self.age.setValidator(QRegularExpressionValidator(QRegularExpression(r"\d{0,3}(\.\d?)?")))
        self.notes.setTabChangesFocus(True)
        self.notes.setPlaceholderText("Saved at Start, at Next participant and on closing")
        self.log.setReadOnly(True)
        self.earlier.setReadOnly(True)
        self.earlier.setPlaceholderText("None for this ID")
        self._arrange()

        self.participant.textChanged.connect(self._load_details)
        self.participant.textChanged.connect(self._show_earlier)
        self.handout.clicked.connect(lambda: self._launch(options.handout(self.participant.text().strip())))
        for changed in (self.participant.textChanged, self.choice.currentIndexChanged, self.session.valueChanged):
            changed.connect(self._review)
        self.participant.returnPressed.connect(lambda: self._launch(self._outlook.resume or self._outlook.start))
        self.start.clicked.connect(lambda: self._launch(self._outlook.start))
        self.resume.clicked.connect(lambda: self._launch(self._outlook.resume))
        self.check.clicked.connect(lambda: self._launch(["check", "--out", str(options.out)]))
        self.next.clicked.connect(self._next_participant)
        self._process.finished.connect(self._finished)
        self._review()
        self._show_earlier()
        QTimer.singleShot(50, self._show_status)
        QTimer.singleShot(60, self._show_briefing)

    def _arrange(self) -> None:
        form = QFormLayout()
        for name, field in (("Participant", self.participant), ("Run", self.choice), ("Session", self.session)):
            form.addRow(name, field)
        self.notice.setMinimumHeight(84)
        form.addRow(self.notice)
        form.addRow(_label("Optional", "heading"))
        details = {
            "Age": self.age,
            "Sex": self.sex,
            "Handedness": self.handedness,
            "Language of schooling": self.schooling,
            "Notes": self.notes,
        }
        for name, detail in details.items():
            form.addRow(name, detail)
        side, buttons = QVBoxLayout(), QHBoxLayout()
        side.addWidget(_label(f"Booth: {self._options.booth.name}", "heading"))
        side.addLayout(self.status)
        side.addWidget(_label("Earlier results", "heading"))
        side.addWidget(self.earlier, 3)
        side.addWidget(self.ending)
        side.addWidget(self.log, 2)
        for button in (self.start, self.resume, self.next):
            buttons.addWidget(button)
        buttons.addStretch()
        buttons.addWidget(self.handout)
        buttons.addWidget(self.check)
        for layout in (form, self.status, side, buttons):
            layout.setSpacing(10)
        grid = QGridLayout(self)
        grid.setContentsMargins(24, 16, 24, 20)
        grid.setHorizontalSpacing(32)
        grid.setVerticalSpacing(12)
        grid.addWidget(_label("Numbooth", "title"), 0, 0, 1, 2)
        grid.addLayout(form, 1, 0)
        grid.addLayout(side, 1, 1)
        grid.addLayout(buttons, 2, 0, 1, 2)
        grid.setRowStretch(1, 1)
        for column in (0, 1):
            grid.setColumnStretch(column, 1)
        self.resize(980, 680)
        self.participant.setFocus()

    def _review(self) -> None:
        choice = self._options.choices[self.choice.currentIndex()]
        outlook = self._outlook = self._options.outlook(self.participant.text().strip(), choice, self.session.value())
        self.notice.setText("\n".join(outlook.notes))
        self.session.setEnabled(bool(choice.task))
        self.session.setValue(outlook.session or self.session.value())
        self.start.setText("&Start again" if outlook.resume else "&Start")
        self.start.setEnabled(bool(outlook.start))
        self.resume.setEnabled(bool(outlook.resume))
        self.start.setDefault(not outlook.resume)
        self.resume.setDefault(bool(outlook.resume))

    def _show_earlier(self) -> None:
        rows = self._options.earlier_results(self.participant.text().strip())
        self.earlier.setHtml("".join(f"<p><b>{escape(run)}</b><br>{escape(scores)}</p>" for run, scores in rows))
        self.handout.setEnabled(bool(rows))

    def _show_briefing(self) -> None:
        if lines := self._options.briefing():
            self.ending.setText("The study's conditions files")
            self.log.setPlainText("\n\n".join(lines))

    def _show_status(self) -> None:
        while self.status.rowCount():
            self.status.removeRow(0)
        sizes = [(one.size() * one.devicePixelRatio(), one.refreshRate()) for one in QGuiApplication.screens()]
        for status in self._options.status([(size.width(), size.height(), hz) for size, hz in sizes]):
            mark, style = ("✓", "") if status.good else ("!", "notice")
            self.status.addRow(f"{mark} {status.name}", _label(status.text, style))

    def _details(self) -> dict[str, str]:
        return {
            "age": self.age.text().strip("."),
            "sex": self.sex.currentText(),
            "handedness": self.handedness.currentText(),
            "language_of_schooling": self.schooling.text(),
        }

    def _fill(self, details: dict[str, str]) -> None:
        self.age.setText(details.get("age", ""))
        self.sex.setCurrentIndex(max(0, self.sex.findText(details.get("sex", ""))))
        self.handedness.setCurrentIndex(max(0, self.handedness.findText(details.get("handedness", ""))))
        self.schooling.setText(details.get("language_of_schooling", ""))

    def _load_details(self) -> None:
        """One person's saved details never stay up under another's ID; ones just typed do."""
        self._typed = {
            name: value
            for name, value in self._details().items()
            if value and (value != self._filled.get(name) or value == self._typed.get(name))
        }
        try:
            self._filled = details_of(self._options.out, self.participant.text().strip())
        except NumboothError:
            self._filled = {}  # Saving will say what is wrong with the file.
        self._fill(self._filled | self._typed)

    def _save_details(self, always: bool = False) -> bool:
        note, details = self.notes.toPlainText().strip(), self._details()
        changed = {name: value for name, value in details.items() if value and value != self._filled.get(name)}
        if not (always or note or changed):
            self._typed = {}
            return True
        try:
            save_details(
                self._options.out,
                self.participant.text().strip(),
                changed | {"notes": note and f"On {date.today()}: {note}"},
            )
        except NumboothError as error:
            self.notice.setText(f"The details and notes are not saved. {error}")
            return False
        self._filled, self._typed = details, {}
        self.notes.clear()
        return True

    def _next_participant(self) -> None:
        if self._save_details():
            self.participant.clear()
            self.participant.setFocus()

    def _launch(self, arguments: Sequence[str] | None) -> None:
        if not arguments or ("--participant" in arguments and not self._save_details(always=True)):
            return
        environment: QProcessEnvironment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.start(sys.executable, [str(MAIN), *arguments])
        self.ending.setText("Writing" if arguments[0] == "handout" else "Running. F9 pauses, and Escape ends the run.")
        self.log.clear()
        self.setEnabled(False)

    def _finished(self, status: int, how: QProcess.ExitStatus) -> None:
        crashed = how == QProcess.ExitStatus.CrashExit
        self.ending.setText(
            ENDINGS.get(-1 if crashed else status, "Crashed. Finished trials are saved, and the run can be resumed.")
        )
        output = self._process.readAllStandardOutput().data().decode("utf-8", "replace")
        self.log.setPlainText("\n\n".join(line.strip() for line in output.splitlines()))
        self.setEnabled(True)
        self.activateWindow()
        self._review()
        self._show_earlier()
        self._show_status()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Closing would kill a live run."""
        live = self._process.state() != QProcess.ProcessState.NotRunning
        if event and (live or not (self._save_details() or self._close_unsaved())):
            event.ignore()

    def _close_unsaved(self) -> bool:
        answer = QMessageBox.question(self, "Numbooth", "The details and notes are not saved. Close anyway?")
        return answer == QMessageBox.StandardButton.Yes


def _folder() -> Path:
    return Path(os.path.relpath(find_study_folder() or Path()))


def show_start_screen() -> None:
    app = application("`numbooth --help` lists the commands that need none.")
    try:
        screen = StartScreen(StartOptions(_folder()))
    except NumboothError as error:
        box = QMessageBox(QMessageBox.Icon.Warning, "Numbooth", str(error))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
        raise
    screen.show()
    app.exec()
