"""The dialog that a task script shows when it is given no participant."""

import sys
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QLabel, QLineEdit, QPushButton, QSpinBox

from conditions.config.ids import valid_id
from conditions.errors import NumboothError
from experiments.operator_screens.qt import MAX_SESSION, application, dialog_form, is_another_person
from experiments.session.admission import id_notes, question_about_new_id


def ask_participant(task: str, session: int, data_folder: Path) -> tuple[str, int]:
    """Ask for the participant's ID and the session, and return them. If the operator cancels, the program exits."""
    app = application("Name the participant with --participant ID.")
    dialog = _ParticipantDialog(task, session, data_folder)
    is_accepted = dialog.exec()
    app.processEvents()
    if not is_accepted:
        print("Cancelled.", file=sys.stderr)
        sys.exit(1)
    return dialog.typed_id, dialog.session.value()


class _ParticipantDialog(QDialog):
    def __init__(self, task: str, session: int, data_folder: Path) -> None:
        super().__init__()
        self._task = task
        self._data_folder = data_folder

        self.participant = QLineEdit()
        self.session = QSpinBox()
        self.session.setRange(1, max(MAX_SESSION, session))
        self.session.setValue(session)
        self.notice = QLabel()
        self.notice.setObjectName("notice")
        self.notice.setTextFormat(Qt.TextFormat.PlainText)
        self.notice.setWordWrap(True)
        self.notice.setMinimumHeight(70)
        self.start = QPushButton("Start")

        self.setWindowTitle(f"Numbooth: {task}")
        self.setMinimumWidth(460)
        form = dialog_form(self)
        form.addRow("Participant", self.participant)
        form.addRow("Session", self.session)
        form.addRow(self.notice)
        form.addRow(self.start)

        self.participant.textChanged.connect(self._refresh)
        self.session.valueChanged.connect(self._refresh)
        self.start.clicked.connect(self._accept_if_confirmed)
        self.start.setDefault(True)
        self._refresh()

    @property
    def typed_id(self) -> str:
        return self.participant.text().strip()

    def _refresh(self) -> None:
        """Show what there is to say about the ID, and allow Start only if it is valid."""
        self.start.setEnabled(False)
        try:
            notes = id_notes(self._data_folder, valid_id(self.typed_id), self.session.value(), self._task)
        except NumboothError as error:
            self.notice.setText(str(error) if self.participant.text() else "")
            return
        self.notice.setText(" ".join(notes))
        self.start.setEnabled(True)

    def _accept_if_confirmed(self) -> None:
        question = question_about_new_id(self._data_folder, valid_id(self.typed_id))
        if not question or is_another_person(self, question):
            self.accept()
