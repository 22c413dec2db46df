"""The start screen. Each run is a process of its own, so that nothing in one run can reach the next.

`StartOptions` decides what the buttons do, and this module shows it. The *details* are the optional fields, such as age
and notes. Those typed for a new participant are not saved at Start if the visit begins by asking for consent. A timer
then watches for the consent and saves them. If the participant declines, or leaves before deciding, they are discarded.
"""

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
from experiments.operator_screens.booth_status import Monitor
from experiments.operator_screens.correction_dialog import CorrectionDialog
from experiments.operator_screens.details_form import DetailsForm
from experiments.operator_screens.live_view import LiveView
from experiments.operator_screens.qt import (
    MAX_SESSION,
    application,
    ask_for_a_reason,
    button_row,
    is_another_person,
    label,
    menu,
    paragraphs,
    table_html,
)
from experiments.operator_screens.start_options import Outlook, StartOptions
from experiments.operator_screens.status_window import StatusWindow
from experiments.visits.outcomes import visit_table

EXIT_REFUSED = 2
HEADING_BY_EXIT_STATUS = {0: "Finished", 1: "Ended early, or needs attention", EXIT_REFUSED: "Could not start"}
CRASH_HEADING = "Crashed. Finished trials are saved, and the run can be resumed."
CONSENT_POLL_MS = 2000
# These two parts are slow, so they are filled in once the window has been drawn.
BOOTH_STATUS_AFTER_MS = 50
BRIEFING_AFTER_MS = 60
SPACING_PX = 10


class StartScreen(QWidget):
    """Lets the operator enter a participant, start or resume their run, and read how it went."""

    def __init__(self, options: StartOptions) -> None:
        super().__init__()
        self._options = options
        self._outlook = Outlook([])
        self._process = QProcess(self)
        self._is_visit = False  # Whether the command that was launched last is a visit of the study.
        self._briefing: Sequence[str] = ()
        self._consent_watch = QTimer(self)  # It runs while typed details wait for the participant's consent.
        self._live_view: LiveView | None = None

        self.setWindowTitle("Numbooth")
        self._make_widgets()
        self._arrange()
        self._connect_signals()
        self._look_for_changes()
        self._show_earlier()
        QTimer.singleShot(BOOTH_STATUS_AFTER_MS, self._show_booth_status)
        QTimer.singleShot(BRIEFING_AFTER_MS, self._show_briefing)

    def _make_widgets(self) -> None:
        self.participant = QLineEdit()
        self.listed = menu()
        self.choice = menu(*[choice.label for choice in self._options.choices])
        self.session = QSpinBox()
        self.session.setRange(1, MAX_SESSION)
        self.notice = label(style="notice")
        self.notice.setMinimumHeight(84)
        self.amend = QPushButton("&Amend…")
        self.details = DetailsForm(self._options.data_folder)

        self.booth_status = QFormLayout()
        self.message_heading = label("Nothing has run yet", "heading")
        self.earlier = QTextEdit()
        self.earlier.setReadOnly(True)
        self.earlier.setPlaceholderText("None for this ID")
        self.messages = QTextEdit()
        self.messages.setReadOnly(True)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.earlier, "Earlier notes and results")
        self.tabs.addTab(self.messages, "Messages")

        self.start = QPushButton("&Start")
        self.resume = QPushButton("&Resume")
        self.next_participant = QPushButton("&Next participant")
        self.study_status = QPushButton("Study s&tatus")
        self.correct = QPushButton("C&orrect…")
        self.handout = QPushButton("&Handout")
        self.check_booth = QPushButton("&Check booth")

    def _arrange(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(24, 16, 24, 20)
        grid.setHorizontalSpacing(32)
        grid.setVerticalSpacing(12)
        grid.addWidget(label("Numbooth", "title"), 0, 0, 1, 2)
        grid.addLayout(self._left_column(), 1, 0)
        grid.addLayout(self._right_column(), 1, 1)
        grid.addLayout(self._bottom_row(), 2, 0, 1, 2)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 4)
        grid.setColumnStretch(1, 5)
        self.resize(1020, 680)
        self.participant.setFocus()

    def _left_column(self) -> QFormLayout:
        form = QFormLayout()
        id_row = QHBoxLayout()
        id_row.addWidget(self.participant, 1)
        id_row.addWidget(self.listed)
        form.addRow("Participant", id_row)
        form.addRow("Run", self.choice)
        form.addRow("Session", self.session)
        form.addRow(self.notice)
        form.addRow(self.amend)
        form.addRow(label("Optional", "heading"))
        for name, field in self.details.fields.items():
            form.addRow(name, field)
        form.setSpacing(SPACING_PX)
        return form

    def _right_column(self) -> QVBoxLayout:
        column = QVBoxLayout()
        column.addWidget(label(f"Booth: {self._options.booth.name}", "heading"))
        column.addLayout(self.booth_status)
        column.addWidget(self.message_heading)
        column.addWidget(self.tabs, 1)
        self.booth_status.setSpacing(SPACING_PX)
        column.setSpacing(SPACING_PX)
        return column

    def _bottom_row(self) -> QHBoxLayout:
        row = button_row(self.start, self.resume, self.next_participant)
        if self._options.study:
            row.addWidget(self.study_status)
            row.addWidget(self.correct)
        row.addWidget(self.handout)
        row.addWidget(self.check_booth)
        row.setSpacing(SPACING_PX)
        return row

    def _connect_signals(self) -> None:
        self.participant.textChanged.connect(lambda: self.details.load(self._typed_id))
        self.participant.textChanged.connect(self._show_earlier)
        self.participant.textChanged.connect(self._show_outlook)
        self.listed.activated.connect(self._take_listed_id)
        self.choice.currentIndexChanged.connect(self._show_outlook)
        self.session.valueChanged.connect(self._show_outlook)

        self.participant.returnPressed.connect(lambda: self._start_run(self._outlook.resume or self._outlook.start))
        self.start.clicked.connect(lambda: self._start_run(self._outlook.start))
        self.resume.clicked.connect(lambda: self._start_run(self._outlook.resume))
        self.handout.clicked.connect(lambda: self._launch(self._options.handout_command(self._typed_id)))
        self.check_booth.clicked.connect(lambda: self._launch(["check", "--out", str(self._options.data_folder)]))
        self.next_participant.clicked.connect(self._clear_for_next_participant)
        self.correct.clicked.connect(self._open_correction_dialog)
        self.amend.clicked.connect(self._open_amend_dialog)
        self.study_status.clicked.connect(self._open_status_window)

        self._process.finished.connect(self._command_finished)
        self._consent_watch.timeout.connect(self._save_details_if_consented)

    @property
    def _typed_id(self) -> str:
        return self.participant.text().strip()

    def _show_outlook(self) -> None:
        """Set the notice, the session and the buttons for what is now typed and chosen."""
        choice = self._options.choices[self.choice.currentIndex()]
        outlook = self._options.outlook(self._typed_id, choice, self.session.value())
        self._outlook = outlook
        self.notice.setText("\n".join(outlook.notes))
        self.session.setEnabled(bool(choice.task))
        # If this changes the session, Qt calls this method once more, and then finds nothing to change.
        self.session.setValue(outlook.session or self.session.value())
        self.start.setText("&Start again" if outlook.resume else "&Start")
        self.start.setEnabled(bool(outlook.start))
        self.resume.setEnabled(bool(outlook.resume))
        self.start.setDefault(not outlook.resume)
        self.resume.setDefault(bool(outlook.resume))

    def _look_for_changes(self) -> None:
        self._options.look_for_changes()
        self.amend.setVisible(self._options.unlogged_changes is not None)
        self._offer_listed_ids()
        self._show_outlook()

    def _offer_listed_ids(self) -> None:
        ids = self._options.ids_to_offer()
        self.listed.clear()
        self.listed.addItems([f"Still to come ({len(ids)})", *ids])
        self.listed.setVisible(bool(ids))

    def _take_listed_id(self, index: int) -> None:
        if index > 0:  # The first item is the menu's heading.
            self.participant.setText(self.listed.itemText(index))
            self.listed.setCurrentIndex(0)
            self.participant.setFocus()

    def _show_earlier(self) -> None:
        """Show the notes and results that are saved for the typed ID."""
        runs = self._options.earlier_results(self._typed_id)
        notes = self._options.earlier_notes(self._typed_id)
        runs_html = "".join(f"<p><b>{escape(run.heading)}</b><br>{escape(run.text)}</p>" for run in runs)
        self.earlier.setHtml(paragraphs(notes) + runs_html)
        self.handout.setEnabled(bool(runs))
        if runs or notes:
            self.tabs.setCurrentWidget(self.earlier)

    def _show_message(self, heading: str, html: str) -> None:
        self.message_heading.setText(heading)
        self.messages.setHtml(html)
        self.tabs.setCurrentWidget(self.messages)

    def _show_briefing(self) -> None:
        self._briefing = self._options.briefing()
        if self._briefing:
            self._show_message("About the study's own files", paragraphs(self._briefing))

    def _show_booth_status(self) -> None:
        while self.booth_status.rowCount():
            self.booth_status.removeRow(0)
        for line in self._options.status(_connected_monitors()):
            if line.good:
                self.booth_status.addRow(f"✓ {line.name}", label(line.text))
            else:
                self.booth_status.addRow(f"! {line.name}", label(line.text, "notice"))

    def _open_amend_dialog(self) -> None:
        self._look_for_changes()
        options = self._options
        if options.study and options.unlogged_changes:
            dialog = AmendDialog(self, options.study, options.data_folder, options.unlogged_changes)
            if dialog.exec():
                self._show_message("The amendment is logged", paragraphs(dialog.logged_changes))
            self._look_for_changes()

    def _open_status_window(self) -> None:
        assert self._options.study
        StatusWindow(self, self._options.study, self._options.data_folder).exec()

    def _open_correction_dialog(self) -> None:
        assert self._options.study
        if not self._save_details():
            return
        dialog = CorrectionDialog(self, self._options.study, self._options.data_folder, self._typed_id)
        dialog.exec()
        report = dialog.outcome
        if not report:
            return
        self.details.discard()
        self.participant.clear()  # So that everything is loaded again, even if the ID stays the same.
        self.participant.setText(dialog.participant_now)
        heading = "Corrected, but needs attention" if report.left_to_do else "Corrected"
        self._show_message(heading, paragraphs([*report.left_to_do, *report.lines]))

    def _save_details(self, always: bool = False) -> bool:
        """Save the details and notes. If that fails, say so on the screen and return False.

        With `always`, the participant gets a row in participants.tsv even if nothing was typed. Details of someone who
        is yet to consent are discarded.
        """
        try:
            if self._outlook.awaits_consent and not self._options.has_place(self._typed_id):
                self.details.discard()
                return True
            self.details.save(self._typed_id, always)
        except NumboothError as error:
            self.notice.setText(f"The details and notes are not saved. {error}")
            return False
        return True

    def _save_details_if_consented(self) -> None:
        with contextlib.suppress(NumboothError):  # The visit itself says what is wrong with the files.
            if self._options.has_place(self._typed_id):  # A place is given only after consent.
                self._consent_watch.stop()
                self._save_details(always=True)

    def _clear_for_next_participant(self) -> None:
        if self._save_details():
            self.participant.clear()
            self.participant.setFocus()

    def _start_run(self, arguments: Sequence[str] | None) -> None:
        """Launch a visit or a single run, with the live view. Nothing happens if there are no arguments."""
        if not arguments:
            return
        if self._outlook.question and not is_another_person(self, self._outlook.question):
            return
        more_options = self._options_for_visit()
        if more_options is None:
            return
        if self._outlook.awaits_consent:
            self._consent_watch.start(CONSENT_POLL_MS)
        elif not self._save_details(always=True):
            return
        # The live view opens before the task's window, so that on a single screen it lies beneath.
        options = self._options
        self._live_view = LiveView(options.folder, options.data_folder, self._typed_id, idle_text="Please wait")
        self._live_view.setGeometry(self.geometry())
        self._live_view.show()
        self._launch([*arguments, *more_options])

    def _options_for_visit(self) -> list[str] | None:
        """Return what a visit needs from the operator: a stratum, or a reason to begin early. None stops the start."""
        if self._outlook.too_early:
            reason = ask_for_a_reason(self, "Too early", f"{self._outlook.too_early} To run it now, give a reason.")
            return [f"--early={reason}"] if reason else None
        if not self._outlook.is_first_visit:
            return []
        try:
            return self._options.stratum_options(self._typed_id, self.details.read_fields())
        except NumboothError as error:
            self.notice.setText(str(error))
            return None

    def _launch(self, arguments: Sequence[str]) -> None:
        """Start a numbooth command in a process of its own, and disable this screen until it has finished."""
        command = arguments[0]
        self._is_visit = command == "study"
        environment: QProcessEnvironment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        # A visit's standard output is kept apart and not shown. It is the visit's table, which is drawn properly here.
        mode = QProcess.ProcessChannelMode
        self._process.setProcessChannelMode(mode.SeparateChannels if self._is_visit else mode.MergedChannels)
        self._process.start(sys.executable, [str(MAIN), *arguments])
        self._show_message("Writing" if command == "handout" else "Running. F9 pauses, and Escape ends the run.", "")
        self.setEnabled(False)

    def _command_finished(self, exit_status: int, how_it_ended: QProcess.ExitStatus) -> None:
        """Show how the command ended, save or discard details that awaited consent, and enable this screen again."""
        if self._live_view:
            self._live_view.close()
            self._live_view = None
        if how_it_ended == QProcess.ExitStatus.CrashExit:
            heading = CRASH_HEADING
            was_refused = False
        else:
            heading = HEADING_BY_EXIT_STATUS.get(exit_status, CRASH_HEADING)
            was_refused = exit_status == EXIT_REFUSED

        html = paragraphs(self._output_of_command(was_refused))
        with contextlib.suppress(NumboothError):  # The visit has already said what is wrong with the files.
            study = self._options.study
            if study and self._is_visit and not was_refused:
                table = visit_table(study, self._options.data_folder, self._typed_id, self.session.value())
                html = table_html(table) + html
            if self._consent_watch.isActive() and self._options.has_declined(self._typed_id):
                self.details.discard()

        self.setEnabled(True)
        self.activateWindow()
        self._look_for_changes()
        if self._consent_watch.isActive():
            # Consent may have come since the timer last looked.
            self._save_details_if_consented()
            self._consent_watch.stop()
        self._show_earlier()
        self._show_message(heading, html)
        if not was_refused:
            # The participant may still be pressing keys. Those must not change the ID, or start another visit.
            self.messages.setFocus()
        self._show_booth_status()

    def _output_of_command(self, was_refused: bool) -> list[str]:
        """Return the lines that the command printed. Unless it was refused, leave out those already shown here."""
        output = self._process.readAllStandardError() if self._is_visit else self._process.readAllStandardOutput()
        lines = [line.strip() for line in output.data().decode("utf-8", "replace").splitlines()]
        if was_refused:
            return lines
        already_shown = {*self._options.earlier_notes(self._typed_id), *self._briefing}
        return [line for line in lines if line not in already_shown]

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """Save the details before closing. Stay open during a run, which closing would kill."""
        if event and not self._may_close():
            event.ignore()

    def _may_close(self) -> bool:
        if self._process.state() != QProcess.ProcessState.NotRunning:
            return False
        if self._save_details():
            return True
        answer = QMessageBox.question(self, "Numbooth", "The details and notes are not saved. Close anyway?")
        return answer == QMessageBox.StandardButton.Yes


def _connected_monitors() -> list[Monitor]:
    monitors = []
    for screen in QGuiApplication.screens():
        size_px = screen.size() * screen.devicePixelRatio()
        monitors.append(Monitor(size_px.width(), size_px.height(), screen.refreshRate()))
    return monitors


def show_start_screen() -> None:
    """Open the start screen for the study folder that we are in, or else the current folder, until it is closed."""
    app = application(instead="`numbooth --help` lists the commands that need none.")  # Said if there is no display.
    try:
        folder = find_study_folder() or Path()
        screen = StartScreen(StartOptions(Path(os.path.relpath(folder))))
    except NumboothError as error:
        box = QMessageBox(QMessageBox.Icon.Warning, "Numbooth", str(error))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
        raise  # The command line reports it too, and sets the exit status.
    screen.show()
    app.exec()
