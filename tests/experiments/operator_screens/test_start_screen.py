"""The start screen's fields, with no display."""

from pathlib import Path

from experiments.operator_screens.qt import application
from experiments.operator_screens.start_options import StartOptions
from experiments.operator_screens.start_screen import StartScreen
from experiments.study.roster import save_details


def test_typed_details_outlast_passing_another_id_and_loaded_ones_do_not(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    save_details(Path("data"), "p1", {"age": "20", "sex": "female"})
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    screen.age.setText("20")
    for typed in ("p", "p1", "p12"):
        screen.participant.setText(typed)
    assert (screen.age.text(), screen.sex.currentText()) == ("20", "")
    app.quit()
