"""`numbooth status` as a window of the start screen."""

from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QDialog, QPushButton, QTextEdit, QVBoxLayout, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import paragraphs, table_html
from experiments.visits.status import study_status

FILL_AFTER_MS = 50  # A big study takes some seconds to read, so the window is drawn first.


class StatusWindow(QDialog):
    """Shows how a study stands."""

    def __init__(self, parent: QWidget | None, study: Study, data_folder: Path) -> None:
        super().__init__(parent)
        self._study = study
        self._data_folder = data_folder
        self._page = QTextEdit("Reading the data…")
        self._page.setReadOnly(True)
        close = QPushButton("Close")
        close.clicked.connect(self.reject)

        self.setWindowTitle("Study status")
        column = QVBoxLayout(self)
        column.addWidget(self._page)
        column.addWidget(close, alignment=Qt.AlignmentFlag.AlignLeft)
        self.resize(860, 660)
        QTimer.singleShot(FILL_AFTER_MS, self._fill)

    def _fill(self) -> None:
        try:
            status = study_status(self._study, self._data_folder)
        except NumboothError as error:
            self._page.setHtml(paragraphs([str(error)]))
            return
        tables = "".join(table_html(table) for table in status.tables)
        self._page.setHtml(paragraphs([*status.lines, *status.troubles]) + tables)
