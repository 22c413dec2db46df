"""Starting Qt, which aborts the whole process where it has no display."""

import os
import sys

from PyQt6.QtWidgets import QApplication

from conditions.errors import NumboothError

STYLE = """
QWidget { background: #f4f6f9; color: #1b2430; font-size: 11pt; }
QLabel#title { font-size: 20pt; font-weight: 600; }
QLabel#heading { font-weight: 600; color: #5b6675; }
QLabel#notice { color: #7a4f00; }
QLineEdit, QComboBox, QSpinBox, QPlainTextEdit, QTextEdit { background: white; min-height: 26px; }
QSpinBox:disabled { background: #e1e5ea; color: #5b6675; }
QPushButton { background: white; border: 1px solid #b9c1cc; border-radius: 6px; padding: 9px 20px; }
QPushButton:focus { border: 2px solid #1b2430; }
QPushButton:default { background: #0072b2; border-color: #0072b2; color: white; }
QPushButton:disabled { background: #e1e5ea; border-color: #e1e5ea; color: #8892a0; }
"""


def application(instead: str) -> QApplication:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise NumboothError(f"There is no display to open a window on. {instead}")
    running: object = QApplication.instance()
    app = running if isinstance(running, QApplication) else QApplication(["Numbooth"])
    app.setStyle("Fusion")
    app.setStyleSheet(STYLE)
    return app
