"""The start screen. Each run is a process of its own, so that nothing in one can reach the next."""

import contextlib
import os
import sys
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PyQt6.QtCore import QProcess, QProcessEnvironment, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QGuiApplication
from PyQt6.QtWidgets import (
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QSpinBox,
    QTabWidget,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from conditions.errors import NumboothError
from conditions.study.folder import find_study_folder
from experiments import MAIN
from experiments.operator_screens.amend_dialog import AmendDialog
from experiments.operator_screens.correction_dialog import CorrectionDialog
from experiments.operator_screens.details_form import DetailsForm
from experiments.operator_screens.live_view import LiveView
from experiments.operator_screens.qt import application, is_another_person, label, menu, paragraphs, table_html
from experiments.operator_screens.start_options import Outlook, StartOptions
from experiments.operator_screens.status_window import StatusWindow
from experiments.visits.outcomes import visit_table

REFUSED = 2
ENDINGS = {0: "Finished", 1: "Ended early, or needs attention", REFUSED: "Could not start"}
CONSENT_POLL_MS = 2000


class StartScreen(QWidget):
    def __init__(self, options: StartOptions) -> None:
        super().__init__()
        self._options, self._outlook, self._process = options, Outlook([]), QProcess(self)
        self._launched: Sequence[str] = ()
        self._briefing: Sequence[str] = ()
        self._consent_watch = QTimer(self)  # It runs while typed details wait for the participant's consent.
        self.live: LiveView | None = None
        self.participant, self.session, self.details = QLineEdit(), QSpinBox(), DetailsForm(options.out)
        self.choice, self.notice = menu(*(one.label for one in options.choices)), label(style="notice")
        self.start, self.resume = QPushButton("&Start"), QPushButton("&Resume")
        self.next, self.check = QPushButton("&Next participant"), QPushButton("&Check booth")
        self.handout, self.correct = QPushButton("&Handout"), QPushButton("C&orrect…")
        self.overview = QPushButton("Study s&tatus")
        self.amend = QPushButton("&Amend…")
        self.status, self.ending, self.tabs = QFormLayout(), label("Nothing has run yet", "heading"), QTabWidget()
        self.earlier, self.log = QTextEdit(), QTextEdit()

        self.setWindowTitle("Numbooth")
        self.session.setRange(1, 999)
        self.log.setReadOnly(True)
        self.earlier.setReadOnly(True)
        self.earlier.setPlaceholderText("None for this ID")
        self._arrange()

        self.participant.textChanged.connect(lambda: self.details.load(self._who))
        self.participant.textChanged.connect(self._show_earlier)
        self.handout.clicked.connect(lambda: self._launch(options.handout(self._who)))
        for changed in (self.participant.textChanged, self.choice.currentIndexChanged, self.session.valueChanged):
            changed.connect(self._review)
        self.participant.returnPressed.connect(lambda: self._launch(self._outlook.resume or self._outlook.start))
        self.start.clicked.connect(lambda: self._launch(self._outlook.start))
        self.resume.clicked.connect(lambda: self._launch(self._outlook.resume))
        self.check.clicked.connect(lambda: self._launch(["check", "--out", str(options.out)]))
        self.next.clicked.connect(self._next_participant)
        self.correct.clicked.connect(self._correct)
        self.amend.clicked.connect(self._amend)
        self.overview.clicked.connect(self._show_study)
        self._process.finished.connect(self._finished)
        self._consent_watch.timeout.connect(self._save_if_consented)
        self._look_for_changes()
        self._show_earlier()
        QTimer.singleShot(50, self._show_status)
        QTimer.singleShot(60, self._show_briefing)

    @property
    def _who(self) -> str:
        return self.participant.text().strip()

    def _arrange(self) -> None:
        form = QFormLayout()
        for name, field in (("Participant", self.participant), ("Run", self.choice), ("Session", self.session)):
            form.addRow(name, field)
        self.notice.setMinimumHeight(84)
        form.addRow(self.notice)
        form.addRow(self.amend)
        form.addRow(label("Optional", "heading"))
        for name, detail in self.details.fields.items():
            form.addRow(name, detail)
        side, buttons = QVBoxLayout(), QHBoxLayout()
        side.addWidget(label(f"Booth: {self._options.booth.name}", "heading"))
        side.addLayout(self.status)
        side.addWidget(self.ending)
        self.tabs.addTab(self.earlier, "Earlier notes and results")
        self.tabs.addTab(self.log, "Messages")
        side.addWidget(self.tabs, 1)
        for button in (self.start, self.resume, self.next):
            buttons.addWidget(button)
        buttons.addStretch()
        for button in (*([self.overview, self.correct] if self._options.study else []), self.handout, self.check):
            buttons.addWidget(button)
        for layout in (form, self.status, side, buttons):
            layout.setSpacing(10)
        grid = QGridLayout(self)
        grid.setContentsMargins(24, 16, 24, 20)
        grid.setHorizontalSpacing(32)
        grid.setVerticalSpacing(12)
        grid.addWidget(label("Numbooth", "title"), 0, 0, 1, 2)
        grid.addLayout(form, 1, 0)
        grid.addLayout(side, 1, 1)
        grid.addLayout(buttons, 2, 0, 1, 2)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 4)
        grid.setColumnStretch(1, 5)
        self.resize(1020, 680)
        self.participant.setFocus()

    def _review(self) -> None:
        choice = self._options.choices[self.choice.currentIndex()]
        outlook = self._outlook = self._options.outlook(self._who, choice, self.session.value())
        self.notice.setText("\n".join(outlook.notes))
        self.session.setEnabled(bool(choice.task))
        self.session.setValue(outlook.session or self.session.value())
        self.start.setText("&Start again" if outlook.resume else "&Start")
        self.start.setEnabled(bool(outlook.start))
        self.resume.setEnabled(bool(outlook.resume))
        self.start.setDefault(not outlook.resume)
        self.resume.setDefault(bool(outlook.resume))

    def _look_for_changes(self) -> None:
        self._options.look_for_changes()
        self.amend.setVisible(self._options.pending is not None)
        self._review()

    def _amend(self) -> None:
        self._look_for_changes()
        if self._options.study and self._options.pending:
            dialog = AmendDialog(self, self._options.study, self._options.out, self._options.pending)
            if dialog.exec():
                self._tell("The amendment is logged", paragraphs(dialog.logged))
            self._look_for_changes()

    def _show_earlier(self) -> None:
        rows, notes = self._options.earlier_results(self._who), self._options.earlier_notes(self._who)
        runs = "".join(f"<p><b>{escape(run)}</b><br>{escape(scores)}</p>" for run, scores in rows)
        self.earlier.setHtml(paragraphs(notes) + runs)
        self.handout.setEnabled(bool(rows))
        if rows or notes:
            self.tabs.setCurrentWidget(self.earlier)

    def _tell(self, heading: str, html: str) -> None:
        self.ending.setText(heading)
        self.log.setHtml(html)
        self.tabs.setCurrentWidget(self.log)

    def _show_briefing(self) -> None:
        self._briefing = self._options.briefing()
        if self._briefing:
            self._tell("About the study's own files", paragraphs(self._briefing))

    def _show_study(self) -> None:
        assert self._options.study
        StatusWindow(self, self._options.study, self._options.out).exec()

    def _correct(self) -> None:
        assert self._options.study
        if self._save_details():
            dialog = CorrectionDialog(self, self._options.study, self._options.out, self._who)
            dialog.exec()
            if done := dialog.outcome:
                self.details.discard()
                self.participant.clear()
                self.participant.setText(dialog.participant_now)
                heading = "Corrected, but needs attention" if done.left else "Corrected"
                self._tell(heading, paragraphs([*done.left, *done.lines]))

    def _show_status(self) -> None:
        while self.status.rowCount():
            self.status.removeRow(0)
        sizes = [(one.size() * one.devicePixelRatio(), one.refreshRate()) for one in QGuiApplication.screens()]
        for status in self._options.status([(size.width(), size.height(), hz) for size, hz in sizes]):
            mark, style = ("✓", "") if status.good else ("!", "notice")
            self.status.addRow(f"{mark} {status.name}", label(status.text, style))

    def _save_details(self, always: bool = False) -> bool:
        try:
            self.details.save(self._who, always)
        except NumboothError as error:
            self.notice.setText(f"The details and notes are not saved. {error}")
            return False
        return True

    def _save_if_consented(self) -> None:
        with contextlib.suppress(NumboothError):  # The visit itself says what is wrong with the files.
            if self._options.has_place(self._who):
                self._consent_watch.stop()
                self._save_details(always=True)

    def _next_participant(self) -> None:
        if self._save_details():
            self.participant.clear()
            self.participant.setFocus()

    def _launch(self, arguments: Sequence[str] | None) -> None:
        if not arguments:
            return
        if arguments[0] in ("study", "run"):
            if self._outlook.question and not is_another_person(self, self._outlook.question):
                return
            if self._outlook.awaits_consent:
                self._consent_watch.start(CONSENT_POLL_MS)
            elif not self._save_details(always=True):
                return
            # It opens before the task's window, so that on a single screen it lies beneath.
            self.live = LiveView(self._options.folder, self._options.out, self._who, idle="Please wait")
            self.live.setGeometry(self.geometry())
            self.live.show()
        environment: QProcessEnvironment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        # A visit's standard output is its table, which is set out properly here.
        mode = QProcess.ProcessChannelMode
        self._process.setProcessChannelMode(mode.SeparateChannels if arguments[0] == "study" else mode.MergedChannels)
        self._launched = arguments
        self._process.start(sys.executable, [str(MAIN), *arguments])
        self._tell("Writing" if arguments[0] == "handout" else "Running. F9 pauses, and Escape ends the run.", "")
        self.setEnabled(False)

    def _finished(self, status: int, how: QProcess.ExitStatus) -> None:
        if self.live:
            self.live.close()
            self.live = None
        status, session = -1 if how == QProcess.ExitStatus.CrashExit else status, self.session.value()
        study = self._options.study if self._launched[0] == "study" else None
        output = self._process.readAllStandardError() if study else self._process.readAllStandardOutput()
        # What the operator has already read here is not repeated.
        known = {*self._options.earlier_notes(self._who), *self._briefing}
        lines = [line.strip() for line in output.data().decode("utf-8", "replace").splitlines()]
        html = paragraphs(line for line in lines if line not in known or status == REFUSED)
        with contextlib.suppress(NumboothError):  # The visit has said the same.
            if study and status != REFUSED:
                html = table_html(visit_table(study, self._options.out, self._who, session)) + html
            if self._consent_watch.isActive() and self._options.has_declined(self._who):
                self.details.discard()
        self.setEnabled(True)
        self.activateWindow()
        self._look_for_changes()
        if self._consent_watch.isActive():
            self._save_if_consented()
            self._consent_watch.stop()
        self._show_earlier()
        self._tell(ENDINGS.get(status, "Crashed. Finished trials are saved, and the run can be resumed."), html)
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
