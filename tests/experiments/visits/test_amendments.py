"""A study under way changes only on purpose, and the change is logged and reported."""

import re
import shutil
from pathlib import Path

import pytest

import analysis
from conditions.errors import NumboothError
from conditions.study.study_file import load_study
from experiments.visits.roster import enrol
from experiments.visits.schedule import next_appointment
from tests.experiments.form_scripts.lab import FORMS_ONLY, STUDY, make_lab, visit
from tests.helpers import ROOT, edit, only, read_csv, write_csv

POST = '{ timepoint = "post"'
MID = '{ timepoint = "mid", steps = ["about_you"] },\n    '
FIRST = '{ timepoint = "intake", steps = ["agree"] },\n    '


@pytest.fixture(scope="module")
def under_way(tmp_path_factory):
    """Four people have done pre, and the first two post as well."""
    folder = tmp_path_factory.mktemp("under_way")
    make_lab(folder, STUDY + '[analysis]\nprimary = { task = "feelings", score = "unease", timepoint = "post" }\n')
    Path(folder, "conditions/language").mkdir(parents=True)
    Path(folder, "conditions/language/en.toml").write_text('[common]\nthanks = "Thanks!"\n', encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        for participant in ("a", "b", "c", "d", "a", "b"):
            visit(patch, participant, folder=folder)
    return folder


@pytest.fixture
def lab(under_way):
    shutil.copytree(under_way, ".", dirs_exist_ok=True)


def amend(cli, *flags):
    return cli("study", "study.toml", "--amend", "the committee asked", *flags)


def method():
    analysis.analyze("data", "out")
    return Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("study.toml", "trials = 2", "trials = 3", "In the step count, trials was 2 and is now 3."),
        ("study.toml", "seed = 5", "seed = 6", "The study's seed was 5 and is now 6."),
        (
            "study.toml",
            '["about_you", "count"]',
            '["count"]',
            "In every arm, at post the steps were about_you and count",
        ),
        ("study.toml", POST, MID + POST, "the visits were pre and post, and are now pre, mid and post"),
        ("study.toml", "arms.training", "arms.trained", "The arm training is now called trained."),
        ("study.toml", 'task = "subitizing"', 'task = "subitizing"\nprotocol = "demo"', "the protocol was"),
        ("consent.txt", "We save", "We keep", "In the step agree, the file consent.txt was changed."),
        ("feelings.csv", "0,16", "0,12", "the file feelings.csv was changed"),
        ("conditions/language/en.toml", "Thanks!", "Bye!", "The file conditions/language/en.toml was changed."),
        ("conditions/arithmetic/settings.toml", None, "feedback_ms = 1", "In the step sums, feedback_ms was 700"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_change_stops_the_next_visit_until_it_is_logged(file, old, new, said, lab, cli, monkeypatch):
    if old:
        edit(file, old, new)
    else:
        Path(file).parent.mkdir()
        Path(file).write_text(new, encoding="utf-8")
    status, message = cli("study", "study.toml", "--participant", "e")
    assert (status, said in message, "--amend" in message) == (2, True, True), message
    assert not Path("data/sub-e").exists()
    status, message = cli("status", "study.toml")
    assert (status, said in message) == (1, True)
    assert (amend(cli), said in cli.stdout) == ((0, ""), True)
    assert visit(monkeypatch, "c")[0]
    (row,) = read_csv("data/amendments.tsv", "\t")
    assert (row["reason"], row["enrolled"], said in row["changes"]) == ("the committee asked", "4", True)


def test_the_method_section_reports_it_and_the_later_runs_are_not_pooled(lab, cli, monkeypatch):
    edit("study.toml", "trials = 2", "trials = 3")
    amend(cli)
    visit(monkeypatch, "e")
    assert "when 4 participants had begun. In the step count, trials was 2 and" in method()
    assert "the committee asked" not in method()
    assert "the committee asked" in only(".", "participants.html").read_text(encoding="utf-8")
    assert [row["not_counted_because"] for row in read_csv("out/subitizing_summary.csv")][-1] == "other_procedure"


def test_what_changes_nothing_for_a_participant_is_free(lab, cli, monkeypatch):
    edit("study.toml", 'name = "Small"', '# A remark.\nname = "Another title"\nlanguage = "de"')
    edit("study.toml", "[analysis]", "[analysis]\ntrim_sd = 3")
    write_csv("feelings.csv", read_csv("feelings.csv"), ";", "utf-8-sig")
    Path("consent.txt").write_text(Path("consent.txt").read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    Path("conditions/language/de.toml").write_text('[common]\nthanks = "Danke!"\n', encoding="utf-8")
    assert visit(monkeypatch, "c", lambda about: "7" if getattr(about, "name", "") == "sleep" else None)[0]
    assert ("nothing was logged" in amend(cli)[1], Path("data/amendments.tsv").exists()) == (True, False)


def test_rehearsals_and_someone_who_declined_leave_the_study_free(cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    assert not visit(monkeypatch, "no", lambda about: [2] if about == [1] else None)[0]
    for seed in (6, 7):
        edit("study.toml", f"seed = {seed - 1}", f"seed = {seed}")
        assert cli("study", "study.toml", "--simulate", 1)[0] == 0
    assert visit(monkeypatch, "yes")[0]
    edit("study.toml", "seed = 7", "seed = 8")
    assert cli("study", "study.toml", "--simulate", 1)[0] == 0


def test_a_study_begun_under_the_release_goes_on_and_is_held_from_then(cli, monkeypatch):
    shutil.copytree(ROOT / "tests/fixtures/format-3-all/study", ".", dirs_exist_ok=True)
    make_lab(study=FORMS_ONLY.replace("arms.training", "arms.everyone").partition("[arms.control]")[0])
    assert visit(monkeypatch, "next")[0]
    edit("study.toml", "seed = 5", "seed = 6")
    with pytest.raises(NumboothError, match="has changed"):
        visit(monkeypatch, "next")


def test_a_renamed_arm_stays_one_arm_with_the_same_allocation(lab, cli, monkeypatch):
    expected = [enrol(load_study(Path("study.toml")), Path("untouched"), f"p{at}").arm for at in range(8)]
    edit("study.toml", "arms.training", "arms.active")  # It now sorts before control.
    status, said = cli("analyze", "data", "--out", "out", "--no-report")
    assert (status, "--same-arm training=NEW" in said, read_csv("out/contrasts.csv")) == (1, True, [])
    amend(cli)
    for participant in "efgh":
        visit(monkeypatch, participant)
    assert "Numbooth allocated each participant" in method()
    assert [row["arm"] for row in read_csv("out/people.csv")] == [arm.replace("training", "active") for arm in expected]
    assert {row["arm"] for row in read_csv("out/groups.csv")} == {"active", "control"}
    edit("study.toml", "arms.control", "arms.training")
    assert "was an earlier name of the arm active" in amend(cli)[1]


def test_where_it_is_unclear_what_became_of_an_arm_the_amendment_must_say(lab, cli):
    edit("study.toml", "arms.training", "arms.one")
    edit("study.toml", "arms.control", "arms.two")
    status, said = amend(cli)
    assert (status, "--same-arm training=one" in said) == (2, True)
    assert amend(cli, "--same-arm", "training=two", "--closed-arm", "control")[0] == 0
    assert set(analysis.load("data").people()["arm"]) == {"two", "control"}
    assert analysis.load("data").problems.query("severity == 'error'").empty


def test_visits_are_known_by_name_after_one_is_inserted(lab, cli, monkeypatch):
    edit("study.toml", POST, MID + POST)
    amend(cli)
    for participant in "cdcd":
        visit(monkeypatch, participant, lambda about: [1] if getattr(about, "name", "") == "tense" else None)
    assert (cli("status", "study.toml")[0], "4 allocated, 4 finished" in cli.stdout) == (0, True)
    results = analysis.load("data")
    groups = results.groups().query("score == 'unease'").groupby("timepoint")["n"].agg(["sum", "size"])
    assert (groups["sum"].to_dict(), groups["size"]["post"]) == ({"pre": 4, "mid": 2, "post": 4}, 2)
    change = results.change().query("score == 'unease' and second_timepoint == 'post'")
    # a and b gave the same answers again, and c and d fell from 4.5 to 3.
    assert (change["n"].sum(), (change["n"] * change["change"]).sum()) == (4, -3)

    shutil.move("data/sub-a", "archive")
    with pytest.raises(NumboothError, match="has done all 3 visits"):
        visit(monkeypatch, "a")


def test_after_a_visit_is_taken_out_nobody_skips_the_next(cli, monkeypatch):
    make_lab(study=FORMS_ONLY.replace(POST, MID + POST))
    visit(monkeypatch, "a")
    visit(monkeypatch, "a")
    study = make_lab(study=FORMS_ONLY)
    amend(cli)
    due = next_appointment(study, study.data, "a")
    assert (due.describe(), due.session) == ("visit 2 of 2 (post)", 3)
    assert visit(monkeypatch, "a")[1].caption == "a, visit 2 (post)"
    assert analysis.load("data").summary("feelings")["timepoint"].tolist() == ["pre", "mid", "post"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("about_you", "mood", "Call it about_you again"), ('"post"', '"end"', "Call it post again")],
)
def test_a_step_or_visit_that_people_have_done_keeps_its_name(old, new, said, lab, cli):
    study = Path("study.toml")
    study.write_text(study.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    status, message = amend(cli)
    assert (status, said in message, Path("data/amendments.tsv").exists()) == (2, True, False)


def test_a_visit_that_nobody_has_done_may_be_renamed(cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    visit(monkeypatch, "a")
    make_lab(study=FORMS_ONLY.replace('"post"', '"end"'))
    assert (amend(cli)[0], visit(monkeypatch, "a")[1].caption) == (0, "a, visit 2 (end)")


def test_the_control_arm_stays_the_control_under_its_new_name(lab, cli, monkeypatch):
    edit("study.toml", "arms.control", "arms.waiting")
    amend(cli)
    assert set(analysis.load("data").contrasts()["control"]) == {"waiting"}


def test_a_column_of_remarks_is_no_change_to_a_questionnaire(lab, monkeypatch):
    write_csv("feelings.csv", [row | {"comment_source": "our own"} for row in read_csv("feelings.csv")])
    assert visit(monkeypatch, "c")[0]
    assert set(analysis.load("data").summary("feelings")["run_counts"]) == {1}


def test_one_amendment_holds_for_every_booths_folder(cli, monkeypatch):
    for booth, people in (("b1", "ab"), ("b2", "cde")):
        make_lab(study=f'data = "data/{booth}"\n' + FORMS_ONLY)
        for participant in people:
            visit(monkeypatch, participant)
    make_lab(study=FORMS_ONLY.replace("seed = 5", "seed = 6"))
    assert "seed was 5 and is now 6" in cli("status", "study.toml")[1]
    assert (amend(cli)[0], cli("status", "study.toml")[0]) == (0, 0)
    assert (method().count("The study was amended"), "when 5 participants had begun" in method()) == (1, True)
    status, said = cli("study", "study.toml", "--participant", "c", "--out", "data/b1")
    assert (status, "already has a place in" in said) == (2, True)


def test_a_study_with_no_saved_design_can_be_amended_and_nobody_has_done_the_new_visit(cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    visit(monkeypatch, "a")
    visit(monkeypatch, "a")
    Path("data/design.json").unlink()
    make_lab(study=FORMS_ONLY.replace(POST, MID + POST))
    assert (amend(cli)[0], "The study was amended" in method()) == (0, True)
    cli("status", "study.toml")
    assert re.search(r"Did mid\D+0\D+0", cli.stdout)


def test_a_copy_of_the_roster_is_amended_with_it(cli, monkeypatch):
    make_lab(study=FORMS_ONLY.replace(POST, MID + POST))
    visit(monkeypatch, "a")
    visit(monkeypatch, "a")
    shutil.copy("data/roster.tsv", "data/roster-B2.tsv")
    make_lab(study=FORMS_ONLY)
    assert (amend(cli)[0], cli("status", "study.toml")[0]) == (0, 0)


def test_an_amendment_that_failed_at_its_last_step_renumbers_the_visits_once(lab, cli, monkeypatch):
    edit("study.toml", '{ timepoint = "pre"', FIRST + '{ timepoint = "pre"')

    def held(*_):
        raise NumboothError("design.json cannot be written.")

    with monkeypatch.context() as patch:
        patch.setattr("experiments.visits.amending.save_design", held)
        assert amend(cli)[0] == 2
    assert amend(cli)[0] == 0
    # Of intake, pre and post, two people have done all, and two have come as far as pre.
    assert [row["visits_done"] for row in read_csv("data/roster.tsv", "\t")] == ["3", "3", "2", "2"]
