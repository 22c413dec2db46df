"""`numbooth participant` as a window of the start screen."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QLineEdit, QMessageBox, QPushButton, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import label, menu
from experiments.visits.corrections.common import Done
from experiments.visits.corrections.exclude import exclude, ways_to_exclude
from experiments.visits.corrections.one_person import declare_one_person
from experiments.visits.corrections.rename import rename
from experiments.visits.corrections.withdraw import rejoin, withdraw

RENAME = "Rename"
WITHDRAW = "Withdraw"
KEEP_DATA = "Withdraw, and keep their data"
DELETE = "Withdraw, and delete their data"
EXCLUDE = "Exclude from group figures"
ONE_PERSON = "One person on two computers"
UNDO_EXCLUDE = "Undo an exclusion"
UNDO_WITHDRAW = "Undo a withdrawal"
ABOUT = {
    RENAME: "Corrects a mistyped ID in every file. They keep their arm, visits and training level.",
    WITHDRAW: "They get no more visits. Their data stay in the folder, but count nowhere.",
    KEEP_DATA: "They get no more visits. Choose this only if they allow their data to be used: those then still count.",
    DELETE: "You are shown what will go, and asked first. Their place in the allocation stays, without a name.",
    EXCLUDE: "Nothing is deleted, and the report gives the reason.",
    ONE_PERSON: "Says that the runs which two computers saved under this ID are one person's, so that they count.",
    UNDO_EXCLUDE: "The runs count again in the next analysis.",
    UNDO_WITHDRAW: "They go on from where they stopped.",
}


class CorrectionDialog(QDialog):
    def __init__(self, parent: QWidget | None, study: Study, out: Path, participant: str) -> None:
        super().__init__(parent)
        self._study, self._out = study, out
        self.outcome: Done | None = None
        self.participant_now = participant  # Their ID afterwards; empty if they are gone.
        self.participant, self.action, self.new = QLineEdit(participant), menu(*ABOUT), QLineEdit()
        self.runs, self.reason, self.about, self.notice = menu(), QLineEdit(), label(), label(style="notice")
        self.apply, cancel = QPushButton("&Apply"), QPushButton("Cancel")
        self.setWindowTitle("Correct")
        self.apply.setDefault(True)
        self.about.setMinimumHeight(48)
        self.notice.setMinimumHeight(72)
        self._form, buttons = QFormLayout(self), QHBoxLayout()
        self._form.setContentsMargins(24, 20, 24, 20)
        self._form.setSpacing(10)
        rows = {"Participant": self.participant, "Correction": self.action, "": self.about, "New ID": self.new}
        for name, field in (rows | {"Which runs": self.runs, "Reason": self.reason}).items():
            self._form.addRow(name, field)
        self._form.addRow(self.notice)
        buttons.addWidget(self.apply)
        buttons.addWidget(cancel)
        buttons.addStretch()
        self._form.addRow(buttons)
        self.setMinimumWidth(600)
        self.action.currentIndexChanged.connect(self._review)
        self.participant.textChanged.connect(self._review)
        self.apply.clicked.connect(self._apply)
        cancel.clicked.connect(self.reject)
        self._review()

    def _review(self) -> None:
        action = self.action.currentText()
        self.about.setText(ABOUT[action])
        self.notice.clear()
        self.reason.setPlaceholderText("Needed" if action == EXCLUDE else "Optional")
        self._form.setRowVisible(self.new, action == RENAME)
        self._form.setRowVisible(self.runs, action in (EXCLUDE, UNDO_EXCLUDE))
        self.runs.clear()
        self.runs.addItem("The whole person", {})
        if action in (EXCLUDE, UNDO_EXCLUDE):
            try:
                for words, choice in ways_to_exclude(self._study, self._out, self.participant.text().strip()):
                    self.runs.addItem(words, choice)
            except NumboothError as error:
                self.notice.setText(str(error))

    def _apply(self) -> None:
        study, out, action = self._study, self._out, self.action.currentText()
        who, reason = self.participant.text().strip(), self.reason.text()
        try:
            if action == RENAME:
                self.outcome = rename(study, out, who, self.new.text().strip(), reason)
            elif action in (WITHDRAW, KEEP_DATA, DELETE):
                self.outcome = withdraw(
                    study,
                    out,
                    who,
                    delete_data=action == DELETE,
                    keep_data=action == KEEP_DATA,
                    reason=reason,
                    confirm=self.confirm,
                )
            elif action == ONE_PERSON:
                self.outcome = declare_one_person(out, who, reason)
            elif action == UNDO_WITHDRAW:
                self.outcome = rejoin(out, who, reason)
            else:
                undo = action == UNDO_EXCLUDE
                self.outcome = exclude(study, out, who, reason, undo=undo, **self.runs.currentData())
        except NumboothError as error:
            self.notice.setText(str(error))
        if self.outcome:
            self.participant_now = {RENAME: self.new.text().strip(), DELETE: ""}.get(action, who)
            self.accept()

    def confirm(self, going: Sequence[str]) -> bool:
        box = QMessageBox(QMessageBox.Icon.Warning, "Delete data", "\n".join(going), parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        delete = box.addButton("&Delete for good", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.exec()
        return box.clickedButton() is delete
