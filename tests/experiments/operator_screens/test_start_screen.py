"""The start screen's fields, with no display."""

from pathlib import Path

from experiments.operator_screens.qt import application
from experiments.operator_screens.start_options import StartOptions
from experiments.operator_screens.start_screen import StartScreen
from experiments.study.roster import save_details
from tests.helpers import play


def test_typed_details_outlast_passing_another_id_and_loaded_ones_do_not(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    save_details(Path("data"), "p1", {"age": "20", "sex": "female"})
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    screen.details.age.setText("20")
    for typed in ("p", "p1", "p12"):
        screen.participant.setText(typed)
    assert (screen.details.age.text(), screen.details.sex.currentText()) == ("20", "")
    app.quit()


def test_a_returning_id_shows_its_results_and_gets_a_handout(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    play("dots")
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    assert not screen.handout.isEnabled()
    screen.participant.setText("P1")
    assert "Weber fraction 0." in screen.earlier.toPlainText()
    screen.handout.click()
    assert screen._process.waitForFinished(120_000)
    assert "Which side has more?" in Path("handouts/P1.html").read_text(encoding="utf-8")
    screen.participant.setText("P12")
    assert (screen.earlier.toPlainText(), screen.handout.isEnabled()) == ("", False)
    app.quit()
