"""`numbooth study --amend` as a window of the start screen."""

from pathlib import Path

from PyQt6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QLineEdit, QPushButton, QTextEdit, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import label, menu, paragraphs
from experiments.visits.amending import Pending, amend

CLOSED = "closed"
UNDECIDED = ""


class AmendDialog(QDialog):
    def __init__(self, parent: QWidget | None, study: Study, out: Path, pending: Pending) -> None:
        super().__init__(parent)
        self._study = study
        self._out = out
        self.logged: list[str] = []
        self.changes = QTextEdit()
        self.changes.setReadOnly(True)
        self.changes.setHtml(paragraphs(pending.changes))
        self.reason = QLineEdit()
        self.reason.setPlaceholderText("Needed. The report's Method section gives it, so name nobody.")
        self.notice = label(style="notice")
        self.notice.setMinimumHeight(48)
        self.apply = QPushButton("&Log the change")
        self.apply.setDefault(True)
        self.apply.clicked.connect(self._apply)
        cancel = QPushButton("Cancel")
        cancel.clicked.connect(self.reject)

        form = QFormLayout(self)
        form.setContentsMargins(24, 20, 24, 20)
        form.setSpacing(10)
        form.addRow(label("The study has changed since its participants began", "heading"))
        form.addRow(self.changes)
        form.addRow(label("If that was not meant, cancel and change it back. Runs with other settings are not pooled."))
        self.arms = {arm: menu(UNDECIDED, CLOSED) for arm in pending.lost_arms}
        for arm, choice in self.arms.items():
            for new_arm in pending.new_arms:
                choice.addItem(f"called {new_arm}", new_arm)
            if arm in pending.renamed:
                choice.setCurrentIndex(choice.findData(pending.renamed[arm]))
            form.addRow(f"The arm {arm} is now", choice)
        form.addRow("Reason", self.reason)
        form.addRow(self.notice)
        buttons = QHBoxLayout()
        buttons.addWidget(self.apply)
        buttons.addWidget(cancel)
        buttons.addStretch()
        form.addRow(buttons)
        self.setWindowTitle("Amend the study")
        self.setMinimumWidth(700)
        self.reason.setFocus()

    def _apply(self) -> None:
        if undecided := [arm for arm, choice in self.arms.items() if choice.currentText() == UNDECIDED]:
            self.notice.setText(f"Choose what became of the arm {undecided[0]}.")
            return
        same_arms = {arm: choice.currentData() for arm, choice in self.arms.items()}
        try:
            self.logged = amend(self._study, self._out, self.reason.text(), same_arms)
        except NumboothError as error:
            self.notice.setText(str(error))
            return
        self.accept()
