"""`numbooth study --amend` as a window of the start screen."""

from pathlib import Path

from PyQt6.QtWidgets import QComboBox, QDialog, QLineEdit, QPushButton, QTextEdit, QWidget

from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.operator_screens.qt import button_row, dialog_form, label, menu, paragraphs
from experiments.visits.amending import DesignComparison, amend

CLOSED = "closed"
UNDECIDED = ""


class AmendDialog(QDialog):
    """Shows how the study has changed, and logs the change once the operator has given a reason."""

    def __init__(self, parent: QWidget | None, study: Study, data_folder: Path, comparison: DesignComparison) -> None:
        super().__init__(parent)
        self._study = study
        self._data_folder = data_folder
        self.logged_changes: list[str] = []

        self.changes = QTextEdit()
        self.changes.setReadOnly(True)
        self.changes.setHtml(paragraphs(comparison.changes))
        self.arms = {arm: _menu_for_lost_arm(arm, comparison) for arm in comparison.lost_arms}
        self.reason = QLineEdit()
        self.reason.setPlaceholderText("Needed. Say why the study was changed.")
        self.notice = label(style="notice")
        self.notice.setMinimumHeight(48)
        self.apply = QPushButton("&Log the change")
        self.apply.setDefault(True)
        self.apply.clicked.connect(self._apply)
        self._cancel = QPushButton("Cancel")
        self._cancel.clicked.connect(self.reject)
        self._arrange()

    def _arrange(self) -> None:
        form = dialog_form(self)
        form.addRow(label("The study has changed since its participants began", "heading"))
        form.addRow(self.changes)
        form.addRow(label("If that was not meant, cancel and change it back. Runs with other settings are not pooled."))
        for arm, arm_menu in self.arms.items():
            form.addRow(f"The arm {arm} is now", arm_menu)
        form.addRow("Reason", self.reason)
        form.addRow(self.notice)
        form.addRow(button_row(self.apply, self._cancel))
        self.setWindowTitle("Amend the study")
        self.setMinimumWidth(700)
        self.reason.setFocus()

    def _apply(self) -> None:
        for arm, arm_menu in self.arms.items():
            if arm_menu.currentText() == UNDECIDED:
                self.notice.setText(f"Choose what became of the arm {arm}.")
                return
        arm_decisions = {arm: arm_menu.currentData() for arm, arm_menu in self.arms.items()}
        try:
            self.logged_changes = amend(self._study, self._data_folder, self.reason.text(), arm_decisions)
        except NumboothError as error:
            self.notice.setText(str(error))
            return
        self.accept()


def _menu_for_lost_arm(arm: str, comparison: DesignComparison) -> QComboBox:
    """Make the menu of what may have become of an arm. An item's data are the new name, or None for CLOSED."""
    arm_menu = menu(UNDECIDED, CLOSED)
    for new_arm in comparison.new_arms:
        arm_menu.addItem(f"called {new_arm}", new_arm)
    if arm in comparison.plainly_renamed:
        arm_menu.setCurrentIndex(arm_menu.findData(comparison.plainly_renamed[arm]))
    return arm_menu
