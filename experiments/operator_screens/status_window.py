"""`numbooth status` as a window of the start screen."""

from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QDialog, QPushButton, QTextEdit, QVBoxLayout, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import paragraphs, table_html
from experiments.visits.status import status_of


class StatusWindow(QDialog):
    def __init__(self, parent: QWidget | None, study: Study, out: Path) -> None:
        super().__init__(parent)
        self._study, self._out, self.page = study, out, QTextEdit("Reading the data…")
        self.setWindowTitle("Study status")
        self.page.setReadOnly(True)
        close = QPushButton("Close")
        close.clicked.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(self.page)
        column.addWidget(close, alignment=Qt.AlignmentFlag.AlignLeft)
        self.resize(860, 660)
        QTimer.singleShot(50, self.fill)  # A big study takes some seconds, so the window comes first.

    def fill(self) -> None:
        try:
            status = status_of(self._study, self._out)
        except NumboothError as error:
            self.page.setHtml(paragraphs([str(error)]))
            return
        self.page.setHtml(paragraphs([*status.lines, *status.troubles]) + "".join(map(table_html, status.tables)))
