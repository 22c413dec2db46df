"""What the operator's windows share: their style, some widgets, and starting Qt."""

import os
import sys
from collections.abc import Iterable, Sequence
from html import escape

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QComboBox, QLabel, QMessageBox, QWidget

from analysis.report.formatting import Table
from conditions.errors import NumboothError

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


def application(instead: str) -> QApplication:
    """With no display, Qt would abort the whole process."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise NumboothError(f"There is no display to open a window on. {instead}")
    running: object = QApplication.instance()
    app = running if isinstance(running, QApplication) else QApplication(["Numbooth"])
    app.setStyle("Fusion")
    app.setStyleSheet(STYLE)
    return app


def label(text: str = "", style: str = "") -> QLabel:
    made = QLabel(text)
    made.setObjectName(style)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(True)
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    return made


def menu(*items: str) -> QComboBox:
    made = QComboBox()
    made.addItems(items)
    return made


def is_another_person(parent: QWidget, question: str) -> bool:
    """Ask about a new ID that looks like a known one. Enter and Escape both mean no."""
    box = QMessageBox(QMessageBox.Icon.Question, "A new person?", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    yes = box.addButton("&Yes, a new person", QMessageBox.ButtonRole.YesRole)
    box.setDefaultButton(box.addButton("No, correct the ID", QMessageBox.ButtonRole.RejectRole))
    box.exec()
    return box.clickedButton() is yes


def paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines if line)


def table_html(table: Table) -> str:
    """In the part of HTML that Qt's text boxes know. A column with nothing in it is left out."""
    used = [at for at in range(len(table.header)) if any(row[at] != "" for row in table.rows)]

    def line(cells: Sequence[object], style: str) -> str:
        sides = {at: "left" if at < table.text_columns else "right" for at in used}
        return "".join(f'<td align="{sides[at]}" style="{style}">{escape(str(cells[at]))}</td>' for at in used)

    rule = "border-bottom: 1px solid #d5dae1; padding: 5px 14px 5px 0;"
    rows = [line(table.header, f"{rule} color: #5b6675;"), *(line(row, rule) for row in table.rows)]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    grid = f'<table style="border-collapse: collapse">{body}</table>'
    return f"<p><b>{escape(table.caption)}</b></p>{grid}{paragraphs([table.note])}"
