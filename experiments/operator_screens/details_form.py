"""The start screen's optional details and notes, which go to participants.tsv."""

from datetime import date
from pathlib import Path

from PyQt6.QtCore import QRegularExpression
from PyQt6.QtGui import QRegularExpressionValidator
from PyQt6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from analysis.records.participants import MISSING
from conditions.errors import NumboothError
from experiments.operator_screens.qt import menu
from experiments.visits.roster import details_of, save_details


class DetailsForm:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._filled: dict[str, str] = {}  # Details as they were loaded for the ID that is typed in.
        self._shown: dict[str, str] = {}  # Those of them that the fields can show, and so can be erased.
        self._typed: dict[str, str] = {}  # Those that the operator entered, and that are not saved yet.
        self.age, self.schooling, self.notes = QLineEdit(), QLineEdit(), QPlainTextEdit()
        self.sex, self.handedness = menu("", "female", "male", "other"), menu("", "right", "left", "ambidextrous")
        self.age.setValidator(QRegularExpressionValidator(QRegularExpression(r"\d{0,3}(\.\d?)?")))
        self.notes.setTabChangesFocus(True)
        self.notes.setPlaceholderText("Saved at Start or after consent, at Next participant and on closing")

    @property
    def fields(self) -> dict[str, QWidget]:
        return {
            "Age": self.age,
            "Sex": self.sex,
            "Handedness": self.handedness,
            "Language of schooling": self.schooling,
            "Notes": self.notes,
        }

    def _details(self) -> dict[str, str]:
        return {
            "age": self.age.text().strip("."),
            "sex": self.sex.currentText(),
            "handedness": self.handedness.currentText(),
            "language_of_schooling": self.schooling.text(),
        }

    def _fill(self, details: dict[str, str]) -> None:
        self.age.setText(details.get("age", ""))
        self.sex.setCurrentIndex(max(0, self.sex.findText(details.get("sex", ""))))
        self.handedness.setCurrentIndex(max(0, self.handedness.findText(details.get("handedness", ""))))
        self.schooling.setText(details.get("language_of_schooling", ""))

    def load(self, participant: str) -> None:
        """One person's saved details never stay up under another's ID; ones just typed do."""
        self._typed = {
            name: value
            for name, value in self._details().items()
            if value and (value != self._filled.get(name) or value == self._typed.get(name))
        }
        try:
            self._filled = details_of(self._out, participant)
        except NumboothError:
            self._filled = {}  # Saving will say what is wrong with the file.
        self._fill(self._filled)
        self._shown = self._details()
        self._fill(self._filled | self._typed)

    def save(self, participant: str, always: bool = False) -> None:
        note, details = self.notes.toPlainText().strip(), self._details()
        changed = {name: value for name, value in details.items() if value and value != self._filled.get(name)}
        changed |= {name: MISSING for name, value in self._shown.items() if value and not details[name]}
        if always or note or changed:
            save_details(self._out, participant, changed | {"notes": note and f"On {date.today()}: {note}"})
            self._filled = self._shown = details
            self.notes.clear()
        self._typed = {}

    def discard(self) -> None:
        self._filled, self._shown, self._typed = {}, {}, {}
        self._fill({})
        self.notes.clear()
