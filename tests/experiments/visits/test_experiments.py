"""Running a study with no arms, with strata, with days between visits, and with people listed in advance."""

import json
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from conditions.errors import NumboothError
from conditions.study.study_file import load_study
from experiments.operator_screens import start_screen
from experiments.operator_screens.qt import application
from experiments.operator_screens.start_options import StartOptions
from experiments.visits.roster import details_of, save_details
from tests.experiments.form_scripts.lab import FORMS_ONLY, make_lab, visit
from tests.helpers import edit, read_csv

STRATIFIED = FORMS_ONLY.replace("seed = 5", 'seed = 5\nstratify_by = ["sex"]')
SPACED = FORMS_ONLY.replace('timepoint = "post",', 'timepoint = "post", min_days = 7,')
ONE_VISIT = 'visits = [{ timepoint = "once", steps = ["dots"] }]\n'


@pytest.fixture
def screen(monkeypatch):
    """Gives a function that opens the start screen. Its `launched` holds the commands that it would have run."""
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    app = application("")

    def opened():
        window = start_screen.StartScreen(StartOptions(Path()))
        window.launched = []
        window._launch = window.launched.append
        return window

    yield opened
    app.quit()


def move_runs_back(days):
    for path in Path("data").rglob("*_meta.json"):
        meta = json.loads(path.read_text(encoding="utf-8"))
        for segment in meta["segments"]:
            segment["started_at"] = (datetime.fromisoformat(segment["started_at"]) - timedelta(days)).isoformat()
        path.write_text(json.dumps(meta), encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has no visits"),
        (f"[analysis]\n{ONE_VISIT}", "move the line `visits"),
        (f"{ONE_VISIT}[arms.a]\n{ONE_VISIT}", "both visits and arms"),
        (ONE_VISIT.replace("visits", "vists"), "vists"),
        (ONE_VISIT.replace("steps", "min_days = 3, steps"), "put it on the later visit"),
        (f'stratify_by = ["age"]\n{ONE_VISIT}', "a column of bands"),
    ],
)
def test_a_slip_in_a_study_file_is_explained(text, said):
    Path("study.toml").write_text(f'name = "A"\nseed = 1\n{text}', encoding="utf-8")
    with pytest.raises(NumboothError, match=said):
        load_study(Path("study.toml"))


def test_each_stratum_is_balanced_whatever_the_order_and_spelling(monkeypatch, cli):
    make_lab(study=STRATIFIED)
    for number, sex in enumerate(["F", "male", "female", "w", "M", "Female", "m", "Male"]):
        save_details(Path("data"), f"p{number}", {"sex": sex})
        assert visit(monkeypatch, f"p{number}").is_complete
    places = Counter((row["stratum"], row["arm"]) for row in read_csv("data/roster.tsv", "\t"))
    assert places == {(f"sex={sex}", arm): 2 for sex in ("female", "male") for arm in ("training", "control")}
    cli("analyze", "data", "--out", "out")
    said = "Numbooth allocated each participant to an arm, in equal shares, from randomly permuted blocks of 4 (seed 5)"
    assert f"{said}, within strata of sex." in Path("out/report.html").read_text(encoding="utf-8")

    edit("study.toml", 'stratify_by = ["sex"]', "")
    with pytest.raises(NumboothError, match="stratify_by was"):
        visit(monkeypatch, "p0")


def test_a_stratum_is_needed_first_and_is_saved_only_after_consent(monkeypatch, screen):
    make_lab(study=STRATIFIED)
    with pytest.raises(NumboothError, match="stratified by sex, so p1's is needed"):
        visit(monkeypatch, "p1")
    window = screen()
    window.participant.setText("p1")
    window.start.click()
    assert (window.launched, "stratified by sex" in window.notice.text()) == ([], True)
    window.details.sex.setCurrentText("other")
    window.start.click()
    assert window.launched[0][-1] == "--stratum=sex=other"
    assert details_of(Path("data"), "p1") == {}
    window._consent_watch.stop()

    assert visit(monkeypatch, "p1", strata={"sex": "other"}).is_complete
    assert details_of(Path("data"), "p1") == {"sex": "other"}
    assert read_csv("data/roster.tsv", "\t")[0]["stratum"] == "sex=other"


def test_a_visit_waits_for_its_min_days(monkeypatch, cli):
    make_lab(study=SPACED)
    visit(monkeypatch, "p1")
    move_runs_back(6)
    tomorrow = date.today() + timedelta(1)
    with pytest.raises(NumboothError, match=f"6 days after the visit before.* It can begin on {tomorrow}"):
        visit(monkeypatch, "p1")
    cli("status", "study.toml")
    assert str(tomorrow) in cli.stdout
    move_runs_back(1)
    assert visit(monkeypatch, "p1").is_complete
    assert not Path("data/corrections.tsv").exists()


def test_an_early_visit_needs_a_reason_which_is_logged_and_stays_out_of_the_report(monkeypatch, cli, screen):
    make_lab(study=SPACED)
    visit(monkeypatch, "p1")
    window = screen()
    window.participant.setText("p1")
    for reason in ("", "moving abroad"):
        monkeypatch.setattr(start_screen, "ask_for_a_reason", lambda *_, reason=reason: reason)
        window.start.click()
    assert [command[-1] for command in window.launched] == ["--early=moving abroad"]

    assert visit(monkeypatch, "p1", early_reason="moving abroad").is_complete
    (row,) = read_csv("data/corrections.tsv", "\t")
    assert (row["participant_id"], row["action"], row["reason"]) == ("sub-p1", "early_visit", "moving abroad")
    assert row["detail"] == "post: 0 days after the visit before, where the study asks for 7"
    cli("analyze", "data", "--out", "out")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "at least 7 days before post. The lab began 1 visit sooner." in report
    assert "abroad" not in report


def test_status_does_not_name_the_timepoint_of_a_study_with_one_visit(cli):
    Path("study.toml").write_text(f'name = "Once"\nseed = 1\n{ONE_VISIT}', encoding="utf-8")
    assert cli("study", "study.toml", "--simulate", 2, "--out", "data")[0] == 0
    assert cli("status", "study.toml")[0] == 0
    assert ["Did", "the", "visit", "2"] in [line.split() for line in cli.stdout.splitlines()]


def test_people_listed_in_advance_are_offered_and_any_other_id_is_questioned(monkeypatch, cli, screen):
    make_lab(study=FORMS_ONLY)
    Path("data").mkdir()
    Path("data/participants.tsv").write_text(
        "participant_id\tgroup\nD01\tdd\nsub-C01\tcontrol\nC02\tcontrol\n", "utf-8"
    )
    visit(monkeypatch, "C01")
    assert cli("status", "study.toml")[0] == 0
    assert "1 allocated, 0 finished, 2 still to come." in cli.stdout
    assert [line.split()[0] for line in cli.stdout.splitlines()[1:] if "still to come" in line] == ["D01", "C02"]

    window, asked = screen(), []
    monkeypatch.setattr(start_screen, "is_another_person", lambda _, question: asked.append(question))
    assert [window.listed.itemText(at) for at in (0, 1, 2)] == ["Still to come (2)", "D01", "C02"]
    window.participant.setText("D1")
    window.start.click()
    assert window.launched == []
    assert asked == [
        "participants.tsv lists 2 still to come. D1 is not among them, and looks like D01. Is D1 a new person?"
    ]
    window.listed.activated.emit(1)
    window.start.click()
    assert (len(asked), window.launched[0][2:4]) == (1, ["--participant", "D01"])
    window._consent_watch.stop()
