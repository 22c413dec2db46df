"""The start screen's fields, with no display."""

from pathlib import Path

from experiments.operator_screens.amend_dialog import AmendDialog
from experiments.operator_screens.correction_dialog import CorrectionDialog
from experiments.operator_screens.qt import application
from experiments.operator_screens.start_options import StartOptions
from experiments.operator_screens.start_screen import StartScreen
from experiments.visits.roster import details_of, save_details
from tests.experiments.form_scripts.lab import make_lab, visit
from tests.helpers import edit, play, read_csv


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


def test_the_corrections_are_all_in_the_dialog(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    study, app = make_lab(), application("")
    visit(monkeypatch, "P1")

    def correct(action, reason="", runs=None, confirmed=True):
        dialog = CorrectionDialog(None, study, study.data, "P1")
        monkeypatch.setattr(dialog, "confirm", lambda going: confirmed)
        dialog.action.setCurrentText(action)
        dialog.runs.setCurrentText(runs or "The whole person")
        dialog.reason.setText(reason)
        dialog.apply.click()
        return dialog

    assert "needs a reason" in correct("Exclude from group figures").notice.text()
    correct("Exclude from group figures", "alarm", "Session 1: feelings, run 1")
    for action in ("Undo an exclusion", "Withdraw, and still use their data", "Undo a withdrawal"):
        assert correct(action).outcome
    assert [(row["action"], row["detail"]) for row in read_csv("data/corrections.tsv", "\t")] == [
        ("exclude", "feelings run 1 of session 1"),
        ("undo_exclude", "feelings run 1 of session 1"),
        ("withdraw", ""),
        ("undo_withdraw", ""),
    ]
    assert not correct("Withdraw, and delete their data", confirmed=False).outcome
    assert Path("data/sub-P1").exists()
    assert correct("Withdraw, and delete their data").participant_now == ""
    assert not Path("data/sub-P1").exists()
    app.quit()


def test_a_returning_id_shows_its_notes(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    save_details(Path("data"), "p1", {"notes": "needs <the> high chair"})
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    screen.participant.setText("P1")
    assert screen.earlier.toPlainText() == "Earlier notes: needs <the> high chair"
    app.quit()


def test_an_erased_detail_is_erased_and_one_that_no_field_can_show_is_kept(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    save_details(Path("data"), "p1", {"age": "200", "sex": "not asked"})
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    screen.participant.setText("p1")
    screen.details.age.setText("")
    screen.details.save("p1")
    assert details_of(Path("data"), "p1") == {"sex": "not asked"}
    app.quit()


def test_a_changed_study_cannot_start_until_the_change_is_logged(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    make_lab()
    visit(monkeypatch, "P1")
    edit("study.toml", "arms.training", "arms.one")
    edit("study.toml", "arms.control", "arms.two")
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    screen.participant.setText("P1")
    assert (screen.start.isEnabled(), screen.amend.isHidden()) == (False, False)

    def fill_in(dialog):
        assert "The arm training was taken out." in dialog.changes.toPlainText()
        dialog.apply.click()
        assert "what became of the arm training" in dialog.notice.text()
        dialog.arms["training"].setCurrentText("called one")
        dialog.arms["control"].setCurrentText("called two")
        dialog.apply.click()
        assert "needs a reason" in dialog.notice.text()
        dialog.reason.setText("blinding")
        dialog.apply.click()
        return dialog.result()

    monkeypatch.setattr(AmendDialog, "exec", fill_in)
    screen.amend.click()
    assert (screen.start.isEnabled(), screen.amend.isHidden()) == (True, True)
    assert read_csv("data/amendments.tsv", "\t")[0]["arms_renamed"] == "training=one control=two"
    app.quit()


def test_a_look_alike_id_starts_nothing_without_a_yes(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    make_lab()
    visit(monkeypatch, "p01")
    app, asked = application(""), []
    monkeypatch.setattr(
        "experiments.operator_screens.start_screen.is_another_person", lambda _, text: asked.append(text)
    )
    screen = StartScreen(StartOptions(Path()))
    screen.participant.setText("p1")
    screen.start.click()
    assert (asked, screen.isEnabled()) == (["The ID p1 is new, and looks like p01. Is p1 another person?"], True)
    app.quit()


def test_details_of_someone_who_never_consented_are_not_saved(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    make_lab()
    visit(monkeypatch, "agreed")
    app = application("")
    screen = StartScreen(StartOptions(Path()))
    for participant in ("agreed", "walkedout"):
        screen.participant.setText(participant)
        screen.details.age.setText("31")
        screen.next_participant.click()
    saved = {row["participant_id"]: row["age"] for row in read_csv("data/participants.tsv", "\t")}
    assert (saved, screen.details.age.text()) == ({"sub-agreed": "31"}, "")
    app.quit()
