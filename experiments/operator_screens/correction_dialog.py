"""`numbooth participant` as a window of the start screen."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QLineEdit, QMessageBox, QPushButton, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import button_row, dialog_form, label, menu
from experiments.visits.corrections.correcting import CorrectionReport
from experiments.visits.corrections.exclude import WHOLE_PARTICIPANT, exclude, ways_to_exclude
from experiments.visits.corrections.one_person import declare_one_person
from experiments.visits.corrections.rename import rename
from experiments.visits.corrections.withdraw import undo_withdrawal, withdraw, withdraw_and_delete

RENAME = "Rename"
WITHDRAW = "Withdraw"
KEEP_DATA = "Withdraw, and still use their data"
DELETE = "Withdraw, and delete their data"
EXCLUDE = "Exclude from group figures"
ONE_PERSON = "One person on two computers"
UNDO_EXCLUDE = "Undo an exclusion"
UNDO_WITHDRAW = "Undo a withdrawal"
# The menu's items, in order, each with what the dialog says of it.
EXPLANATIONS = {
    RENAME: "Corrects a mistyped ID in every file. They keep their arm, visits and training level.",
    WITHDRAW: "They get no more visits. Their data stay in the folder, but are left out of every analysis.",
    KEEP_DATA: "They get no more visits. Their data are still analysed, so choose this only if they allow that.",
    DELETE: "You are shown which files will be deleted, and asked to confirm. Later participants' arms do not change.",
    EXCLUDE: "Nothing is deleted. The reason is shown in participants.html.",
    ONE_PERSON: "Says that the runs which two computers saved under this ID are one person's, so that they count.",
    UNDO_EXCLUDE: "The runs count again in the next analysis.",
    UNDO_WITHDRAW: "They go on from where they stopped.",
}


class CorrectionDialog(QDialog):
    """Lets the operator make one correction in the data folder `out`."""

    def __init__(self, parent: QWidget | None, study: Study, out: Path, participant: str) -> None:
        super().__init__(parent)
        self._study = study
        self._data_folder = out
        self.outcome: CorrectionReport | None = None  # None until a correction has been made.
        self.participant_now = participant  # Their ID after the correction. It is empty if their data were deleted.

        self.participant = QLineEdit(participant)
        self.action = menu(*EXPLANATIONS)
        self.explanation = label()
        self.explanation.setMinimumHeight(48)
        self.new_id = QLineEdit()
        self.runs = menu()
        self.reason = QLineEdit()
        self.notice = label(style="notice")
        self.notice.setMinimumHeight(72)
        self.apply = QPushButton("&Apply")
        self.apply.setDefault(True)
        cancel = QPushButton("Cancel")

        self.setWindowTitle("Correct")
        self._form = dialog_form(self)
        self._form.addRow("Participant", self.participant)
        self._form.addRow("Correction", self.action)
        self._form.addRow("", self.explanation)
        self._form.addRow("New ID", self.new_id)
        self._form.addRow("Which runs", self.runs)
        self._form.addRow("Reason", self.reason)
        self._form.addRow(self.notice)
        self._form.addRow(button_row(self.apply, cancel))
        self.setMinimumWidth(600)

        self.action.currentIndexChanged.connect(self._refresh)
        self.participant.textChanged.connect(self._refresh)
        self.apply.clicked.connect(self._apply)
        cancel.clicked.connect(self.reject)
        self._refresh()

    def _refresh(self) -> None:
        """Show the fields that the chosen correction needs."""
        action = self.action.currentText()
        needs_runs = action in (EXCLUDE, UNDO_EXCLUDE)
        self.explanation.setText(EXPLANATIONS[action])
        self.notice.clear()
        self.reason.setPlaceholderText("Needed" if action == EXCLUDE else "Optional")
        self._form.setRowVisible(self.new_id, action == RENAME)
        self._form.setRowVisible(self.runs, needs_runs)
        self.runs.clear()
        self.runs.addItem("The whole person", WHOLE_PARTICIPANT)
        if needs_runs:
            participant = self.participant.text().strip()
            try:
                for words, selection in ways_to_exclude(self._study, self._data_folder, participant):
                    self.runs.addItem(words, selection)
            except NumboothError as error:
                self.notice.setText(str(error))

    def _apply(self) -> None:
        action = self.action.currentText()
        participant = self.participant.text().strip()
        new_id = self.new_id.text().strip()
        try:
            self.outcome = self._correct(action, participant, new_id)
        except NumboothError as error:
            self.notice.setText(str(error))
        if not self.outcome:
            return
        if action == RENAME:
            self.participant_now = new_id
        elif action == DELETE:
            self.participant_now = ""
        else:
            self.participant_now = participant
        self.accept()

    def _correct(self, action: str, participant: str, new_id: str) -> CorrectionReport | None:
        """Make the correction. Return None if it was a deletion that the operator did not confirm."""
        data_folder = self._data_folder
        reason = self.reason.text()
        if action == RENAME:
            return rename(self._study, data_folder, participant, new_id, reason)
        if action in (WITHDRAW, KEEP_DATA):
            return withdraw(data_folder, participant, reason, keep_data=action == KEEP_DATA)
        if action == DELETE:
            return withdraw_and_delete(self._study, data_folder, participant, reason, confirm=self.confirm)
        if action == ONE_PERSON:
            return declare_one_person(data_folder, participant, reason)
        if action == UNDO_WITHDRAW:
            return undo_withdrawal(data_folder, participant, reason)
        selection = self.runs.currentData()
        return exclude(self._study, data_folder, participant, reason, selection, undo=action == UNDO_EXCLUDE)

    def confirm(self, going: Sequence[str]) -> bool:
        """Show the lines that list what a deletion would remove, and ask whether to go on. Enter means no."""
        box = QMessageBox(QMessageBox.Icon.Warning, "Delete data", "\n".join(going), parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        delete = box.addButton("&Delete for good", QMessageBox.ButtonRole.DestructiveRole)
        cancel = box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(cancel)
        box.exec()
        return box.clickedButton() is delete
