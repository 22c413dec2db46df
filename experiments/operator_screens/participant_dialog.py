"""The dialog that a task script shows when it is given no participant."""

import sys
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFormLayout, QLabel, QLineEdit, QPushButton, QSpinBox

from conditions.config.ids import valid_id
from conditions.errors import NumboothError
from experiments.operator_screens.qt import application, is_another_person
from experiments.session.admission import id_notes, question_about_new_id


def ask_participant(task: str, session: int, out: Path) -> tuple[str, int]:
    app = application("Name the participant with --participant ID.")
    dialog, entry, number, notice, start = QDialog(), QLineEdit(), QSpinBox(), QLabel(), QPushButton("Start")
    dialog.setWindowTitle(f"Numbooth: {task}")
    dialog.setMinimumWidth(460)
    number.setRange(1, max(999, session))
    number.setValue(session)
    notice.setObjectName("notice")
    notice.setTextFormat(Qt.TextFormat.PlainText)
    notice.setWordWrap(True)
    notice.setMinimumHeight(70)
    form = QFormLayout(dialog)
    form.setContentsMargins(24, 20, 24, 20)
    form.setSpacing(10)
    form.addRow("Participant", entry)
    form.addRow("Session", number)
    form.addRow(notice)
    form.addRow(start)

    def review() -> None:
        start.setEnabled(False)
        try:
            notice.setText(" ".join(id_notes(out, valid_id(entry.text().strip()), number.value(), task)))
            start.setEnabled(True)
        except NumboothError as error:
            notice.setText(str(error) if entry.text() else "")

    def accept() -> None:
        question = question_about_new_id(out, valid_id(entry.text().strip()))
        if not question or is_another_person(dialog, question):
            dialog.accept()

    entry.textChanged.connect(review)
    number.valueChanged.connect(review)
    start.clicked.connect(accept)
    start.setDefault(True)
    review()
    accepted = dialog.exec()
    app.processEvents()
    if not accepted:
        print("Cancelled.", file=sys.stderr)
        sys.exit(1)
    return entry.text().strip(), number.value()
