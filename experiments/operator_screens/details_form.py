"""The start screen's optional details and notes, which go to participants.tsv."""

from datetime import date
from pathlib import Path

from PyQt6.QtCore import QRegularExpression
from PyQt6.QtGui import QRegularExpressionValidator
from PyQt6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from analysis.records.participants import MISSING
from conditions.errors import NumboothError
from experiments.operator_screens.qt import menu
from experiments.visits.roster import details_of, save_details

AGE_PATTERN = r"\d{0,3}(\.\d?)?"  # Years, with up to one decimal.


class DetailsForm:
    """Holds the fields for a participant's details and notes, and loads and saves what is in them."""

    def __init__(self, data_folder: Path) -> None:
        self._data_folder = data_folder
        self._saved: dict[str, str] = {}  # The details that participants.tsv has for the ID that is typed in.
        self._saved_and_shown: dict[str, str] = {}  # Those of them that the fields can show, and so can be erased.
        self._typed: dict[str, str] = {}  # The details that the operator entered, and that are not saved yet.

        self.age = QLineEdit()
        self.age.setValidator(QRegularExpressionValidator(QRegularExpression(AGE_PATTERN)))
        self.sex = menu("", "female", "male", "other")
        self.handedness = menu("", "right", "left", "ambidextrous")
        self.schooling = QLineEdit()
        self.notes = QPlainTextEdit()
        self.notes.setTabChangesFocus(True)
        self.notes.setPlaceholderText(
            "Notes are saved by themselves. If the study asks for consent, that happens once it is given."
        )

    @property
    def fields(self) -> dict[str, QWidget]:
        """Return the fields by their labels, from top to bottom."""
        return {
            "Age": self.age,
            "Sex": self.sex,
            "Handedness": self.handedness,
            "Language of schooling": self.schooling,
            "Notes": self.notes,
        }

    def load(self, participant: str) -> None:
        """Show a participant's saved details in place of anyone else's. Details that were just typed stay."""
        typed = {}
        for name, value in self.read_fields().items():
            # A typed detail stays so, even if an ID that was passed on the way happened to have the same value saved.
            is_typed = value != self._saved.get(name) or value == self._typed.get(name)
            if value and is_typed:
                typed[name] = value
        self._typed = typed

        try:
            self._saved = details_of(self._data_folder, participant)
        except NumboothError:
            self._saved = {}  # Saving will say what is wrong with the file.
        self._fill_fields(self._saved)
        self._saved_and_shown = self.read_fields()
        self._fill_fields(self._saved | self._typed)

    def save(self, participant: str, always: bool = False) -> None:
        """Save what was typed, changed or erased. With `always`, the participant gets a row even if nothing was."""
        details = self.read_fields()
        changes = {name: value for name, value in details.items() if value and value != self._saved.get(name)}
        for name, saved_value in self._saved_and_shown.items():
            if saved_value and not details[name]:
                changes[name] = MISSING
        note = self.notes.toPlainText().strip()
        if note:
            changes["notes"] = f"On {date.today()}: {note}"

        if always or changes:
            save_details(self._data_folder, participant, changes)
            self._saved = details
            self._saved_and_shown = details
            self.notes.clear()
        self._typed = {}

    def discard(self) -> None:
        """Empty the fields without saving them."""
        self._saved = {}
        self._saved_and_shown = {}
        self._typed = {}
        self._fill_fields({})
        self.notes.clear()

    def read_fields(self) -> dict[str, str]:
        """Return what the fields hold now, by the columns of participants.tsv. The notes are not among them."""
        return {
            "age": self.age.text().strip("."),
            "sex": self.sex.currentText(),
            "handedness": self.handedness.currentText(),
            "language_of_schooling": self.schooling.text(),
        }

    def _fill_fields(self, details: dict[str, str]) -> None:
        self.age.setText(details.get("age", ""))
        _choose(self.sex, details.get("sex", ""))
        _choose(self.handedness, details.get("handedness", ""))
        self.schooling.setText(details.get("language_of_schooling", ""))


def _choose(choices: QComboBox, text: str) -> None:
    """Choose a menu's item with this text, or else its first item, which is blank."""
    index = choices.findText(text)
    choices.setCurrentIndex(index if index >= 0 else 0)
