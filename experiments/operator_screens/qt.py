"""What the operator's windows share: their style, some widgets, and starting Qt."""

import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from html import escape

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QApplication,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QMessageBox,
    QPushButton,
    QWidget,
)

from analysis.report.formatting import Table
from conditions.errors import NumboothError

MAX_SESSION = 999  # The highest that a field for the session offers.
STYLE = """
QWidget { background: #f4f6f9; color: #1b2430; font-size: 11pt; }
QLabel#title { font-size: 20pt; font-weight: 600; }
QLabel#heading { font-weight: 600; color: #5b6675; }
QLabel#figure { font-size: 22pt; }
QProgressBar { background: #e1e5ea; border: none; max-height: 10px; }
QProgressBar::chunk { background: #0072b2; }
QLabel#notice { color: #7a4f00; }
QLineEdit, QComboBox, QSpinBox, QPlainTextEdit, QTextEdit { background: white; min-height: 26px; }
QSpinBox:disabled { background: #e1e5ea; color: #5b6675; }
QPushButton { background: white; border: 1px solid #b9c1cc; border-radius: 6px; padding: 9px 20px; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QPushButton:focus { border: 2px solid #1b2430; }
QPushButton:default { background: #0072b2; border-color: #0072b2; color: white; }
QPushButton:disabled { background: #e1e5ea; border-color: #e1e5ea; color: #8892a0; }
"""
_CELL_STYLE = "border-bottom: 1px solid #d5dae1; padding: 5px 14px 5px 0;"
_HEADING_CELL_STYLE = f"{_CELL_STYLE} color: #5b6675;"
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def application(instead: str) -> QApplication:
    """Start Qt, or return it if it is running. `instead` tells a user who has no display what to do."""
    # With no display, Qt would abort the whole process.
    if sys.platform == "linux" and not any(os.environ.get(name) for name in _DISPLAY_VARIABLES):
        raise NumboothError(f"There is no display to open a window on. {instead}")
    running: object = QApplication.instance()
    app = running if isinstance(running, QApplication) else QApplication(["Numbooth"])
    app.setStyle("Fusion")
    app.setStyleSheet(STYLE)
    return app


def label(text: str = "", style: str = "") -> QLabel:
    """Make a label of plain text that wraps. `style` is "title", "heading", "figure" or "notice", as in STYLE."""
    widget = QLabel(text)
    widget.setObjectName(style)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setAlignment(Qt.AlignmentFlag.AlignTop)
    return widget


def menu(*items: str) -> QComboBox:
    """Make a drop-down menu."""
    widget = QComboBox()
    widget.addItems(items)
    return widget


def dialog_form(dialog: QWidget) -> QFormLayout:
    """Give a dialog a form as its layout, with the margins that all our dialogs have."""
    form = QFormLayout(dialog)
    form.setContentsMargins(24, 20, 24, 20)
    form.setSpacing(10)
    return form


def button_row(*buttons: QPushButton) -> QHBoxLayout:
    """Set buttons side by side, flush left."""
    row = QHBoxLayout()
    for button in buttons:
        row.addWidget(button)
    row.addStretch()
    return row


def is_another_person(parent: QWidget, question: str) -> bool:
    """Ask about a new ID that looks like a known one. Enter and Escape both mean no."""
    box = QMessageBox(QMessageBox.Icon.Question, "A new person?", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton("&Yes, a new person", QMessageBox.ButtonRole.YesRole)
    no = box.addButton("No, correct the ID", QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(no)
    box.exec()
    return box.clickedButton() is yes


def ask_for_a_reason(parent: QWidget, title: str, question: str) -> str:
    """Ask for a reason that will be logged. Return "" if the operator gives none, or cancels."""
    reason, is_confirmed = QInputDialog.getText(parent, title, textwrap.fill(f"{question} It is logged.", 70))
    return reason.strip() if is_confirmed else ""


def paragraphs(lines: Iterable[str]) -> str:
    """Return lines of plain text as paragraphs of HTML, leaving out the empty lines."""
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)


def table_html(table: Table) -> str:
    """Return a table in the part of HTML that Qt's text boxes know. A column with nothing in it is left out."""
    filled_columns = [column for column in range(len(table.header)) if any(row[column] != "" for row in table.rows)]

    def row_html(cells: Sequence[object], style: str) -> str:
        html = ""
        for column in filled_columns:
            side = "left" if column < table.text_columns else "right"
            html += f'<td align="{side}" style="{style}">{escape(str(cells[column]))}</td>'
        return f"<tr>{html}</tr>"

    header = row_html(table.header, _HEADING_CELL_STYLE)
    body = "".join(row_html(row, _CELL_STYLE) for row in table.rows)
    grid = f'<table style="border-collapse: collapse">{header}{body}</table>'
    return f"<p><b>{escape(table.caption)}</b></p>{grid}{paragraphs([table.note])}"
