"""Who someone is: the booth, `status`, the handout, `analyze` and `bids` all get one answer from the data folder."""

import shutil
from pathlib import Path

import pytest

import analysis
from conditions.errors import NumboothError
from experiments.visits.roster import enrol
from tests.experiments.form_scripts.lab import FORMS_ONLY, STUDY, make_lab, visit
from tests.helpers import edit, play, read_csv, write_csv

ASKED_AGAIN = STUDY.replace('"post", steps = [', '"post", steps = ["agree", ')


def decline(about):
    return [2] if about == [1] else None


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    make_lab(folder, ASKED_AGAIN)
    with pytest.MonkeyPatch.context() as patch:
        for participant in ("p01", "p02", "p03"):
            visit(patch, participant, folder=folder)
    return folder


@pytest.fixture
def lab(three):
    shutil.copytree(three, ".", dirs_exist_ok=True)


def counted(paths="data", **rules):
    return sorted(set(analysis.load(paths, **rules).long()["participant"]))


def participant(cli, action, *arguments):
    return cli("participant", action, "study.toml", *arguments)


def exported(cli, data="data"):
    shutil.rmtree("bids", ignore_errors=True)
    cli("bids", data, "--out", "bids")
    return sorted(path.name.removeprefix("sub-") for path in Path("bids").glob("sub-*"))


@pytest.mark.parametrize("how", ["withdrew", "declined"])
def test_someone_who_left_counts_nowhere_until_they_allow_it(how, lab, cli, monkeypatch):
    write_csv("data/participants.tsv", [{"participant_id": f"sub-p0{at}", "age": 20 * at} for at in (1, 2, 3)], "\t")
    if how == "withdrew":
        assert participant(cli, "withdraw", "p01")[0] == 0
    else:
        assert not visit(monkeypatch, "p01", decline)[0]
    results = analysis.analyze("data", "out")
    assert counted() == counted(list(Path("data").rglob("*arithmetic*trials.csv"))) == exported(cli) == ["p02", "p03"]
    assert results.summary("arithmetic")["not_counted_because"].tolist()[0] == how
    assert results.people()["age"].mean() == 50
    assert any(message.startswith("Participant p01's") for message in results.problems["message"])
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert ("The sample had 2 participants" in report, f"Not in the sample: 1 who {how}" in report) == (True, True)
    assert cli("handout", "data", "--participant", "p01", "--out", "page.html")[0] == 2
    assert (cli("status", "study.toml")[0], "their data do not count" in cli.stdout) == (0, True)

    assert participant(cli, "withdraw", "p01", "--keep-data")[0] == 0
    assert counted() == ["p01", "p02", "p03"]
    assert participant(cli, "withdraw", "p01", "--keep-data", "--delete-data")[0] == 2
    assert participant(cli, "withdraw", "p01")[0] == 0
    assert counted() == ["p02", "p03"]


def test_a_withdrawal_that_the_release_logged_keeps_counting(lab, cli):
    row = {"participant_id": "sub-p01", "time": "2026-03-01T09:30:00.000+01:00", "action": "withdraw"}
    write_csv("data/corrections.tsv", [row | {"reason": "", "detail": "", "run_ids": ""}], "\t")
    assert participant(cli, "withdraw", "p02")[0] == 0
    assert counted() == ["p01", "p03"]
    assert "has withdrawn" in cli("run", "dots", "--participant", "p01")[1]


def test_an_excluded_person_gets_no_handout(lab, cli):
    participant(cli, "exclude", "p01", "--reason", "ill")
    status, said = cli("handout", "data", "--participant", "p01", "--out", "page.html")
    assert (status, "excluded by the lab (ill)" in said, Path("page.html").exists()) == (2, True, False)


def test_an_excluded_run_is_no_training_history_but_an_excluded_person_keeps_their_level(cli):
    make_lab()

    def next_level():
        shutil.rmtree("trial", ignore_errors=True)
        shutil.copytree("data", "trial")
        return read_csv(play("relational", session=4, out="trial").files.trials)[0]["level"]

    for session in (1, 2, 3):
        play("relational", session=session)
    participant(cli, "exclude", "P1", "--reason", "not in the target group")
    assert next_level() != "1"
    participant(cli, "exclude", "P1", "--reason", "their brother played", "--task", "relational")
    assert next_level() == "1"


@pytest.mark.parametrize("copy", ["corrections-BOOTH2.tsv", "corrections (Ann's conflicted copy 2026-03-01).tsv"])
def test_a_sync_tools_copy_of_the_log_is_joined_to_it(copy, lab, cli):
    participant(cli, "withdraw", "p01")
    Path("data/corrections.tsv").rename(f"data/{copy}")
    participant(cli, "exclude", "p02", "--reason", "ill")
    assert (counted(), analysis.load("data").problems.query("severity != 'note'").empty) == (["p03"], True)
    assert "has withdrawn" in cli("run", "dots", "--participant", "p01")[1]
    assert participant(cli, "rename", "p01", "q01") == (0, "")
    assert counted() == ["p03"]
    assert participant(cli, "withdraw", "q01", "--undo")[0] == 0
    assert counted() == ["p03", "q01"]


def test_a_forked_roster_stops_every_command_until_it_is_joined(lab, cli, monkeypatch):
    study, copy = make_lab(study=ASKED_AGAIN), Path("data/roster (conflicted copy).tsv")
    shutil.copytree("data", "booth2")
    enrol(study, Path("booth2"), "p04")
    shutil.copy("data/roster.tsv", copy)
    assert counted() == ["p01", "p02", "p03"]  # It has nothing new yet.
    shutil.copy("booth2/roster.tsv", copy)
    for command in (("status", "study.toml"), ("analyze", "data", "--out", "out")):
        status, said = cli(*command)
        assert (status, "copy its row(s) 5 (p04) into roster.tsv" in said) == (2, True)
    with pytest.raises(NumboothError, match="second roster"):
        visit(monkeypatch, "p05")
    copy.replace("data/roster.tsv")
    assert visit(monkeypatch, "p05")[0]


def test_a_copy_of_the_participants_file_is_joined_and_is_cleaned_by_a_deletion(lab, cli):
    write_csv("data/participants.tsv", [{"participant_id": "sub-p01", "age": 21}], "\t")
    write_csv("data/participants-BOOTH2.tsv", [{"participant_id": "sub-p02", "age": 22}], "\t")
    assert analysis.load("data").people()["age"].dropna().tolist() == [21, 22]
    assert participant(cli, "withdraw", "p02", "--delete-data", "--yes") == (0, "")
    assert read_csv("data/participants-BOOTH2.tsv", "\t") == []


@pytest.fixture
def two_laptops(lab, monkeypatch):
    """Both ran a p01, who got the same arm on each, since they have the same seed."""
    make_lab("other", ASKED_AGAIN)
    visit(monkeypatch, "p01", folder="other")
    Path("data").rename("north")
    Path("data").mkdir()
    Path("north").rename("data/north")
    Path("other/data").rename("data/south")


def test_an_id_that_two_laptops_gave_out_is_in_no_figure_or_export_until_it_is_renamed(two_laptops, cli):
    status, said = cli("analyze", "data", "--out", "out", "--no-report")
    assert (status, "Participant p01 has 2 different" in said) == (1, True)
    assert counted() == exported(cli) == ["p02", "p03"]
    assert cli("status", "study.toml")[0] == 1
    for correction in (("rename", "p01", "s01"), ("withdraw", "p01", "--delete-data", "--yes")):
        assert "may be two people" in participant(cli, *correction)[1]
    assert participant(cli, "rename", "p01", "s01", "--out", "data/south")[0] == 0
    assert counted() == exported(cli) == ["p01", "p02", "p03", "s01"]


def test_or_until_it_is_declared_one_person(two_laptops, cli, monkeypatch):
    assert counted(include=["shared_id"]) == ["p01", "p02", "p03"]
    assert cli("participant", "one-person", "data", "p01")[0] == 0
    assert counted() == exported(cli) == ["p01", "p02", "p03"]
    assert analysis.load("data").summary("arithmetic")["run_counts"].tolist() == [1, 0, 1, 1]
    assert participant(cli, "one-person", "p01", "--undo")[0] == 0
    assert counted() == ["p02", "p03"]
    with pytest.raises(NumboothError, match="already has a place"):
        visit(monkeypatch, "p02")


def test_a_look_alike_id_makes_no_new_person_without_a_yes(lab, cli, monkeypatch):
    for command in (("study", "study.toml"), ("run", "dots")):
        status, said = cli(*command, "--participant", "p1")
        assert (status, "looks like p01" in said, "--new" in said) == (2, True, True)
    assert visit(monkeypatch, "P01")[1].caption == "p01, visit 2 (post)"
    assert len(read_csv("data/roster.tsv", "\t")) == len(list(Path("data").glob("sub-*"))) == 3
    assert visit(monkeypatch, "p1", new=True)[0]
    assert visit(monkeypatch, "p1")[0]  # They are known now.


def test_an_id_in_two_letter_cases_is_one_person_in_the_analysis_too():
    play("subitizing", participant="p01")
    play("subitizing", participant="P01", session=2)
    assert len(analysis.load("data").people()) == 1


def test_only_the_studys_own_records_apply(three, cli):
    shutil.copytree(three, "lab")
    shutil.copytree(three, "another")
    cli("participant", "exclude", "another/study.toml", "p01", "--reason", "ill")
    shutil.copy("another/data/corrections.tsv", ".")
    assert counted("lab/data") == ["p01", "p02", "p03"]
    Path("corrections.tsv").write_text("page\tslip\n3\ta comma\n", encoding="utf-8")
    assert counted("lab/data") == ["p01", "p02", "p03"]
    assert counted("another/data/sub-p01") == []


def test_people_who_were_never_tested_are_not_in_the_sample(cli, monkeypatch):
    study = make_lab(study=FORMS_ONLY)
    for at in range(8):
        visit(monkeypatch, f"p{at}") if at < 4 else enrol(study, study.data, f"p{at}")
    assert cli("analyze", "data", "--out", "out")[0] == 0
    assert "Of 8 participants, 4 counted. Left out: 4 never tested." in cli.stdout
    assert "The sample had 4 participants" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_study_file_that_cannot_be_read_sends_no_run_to_a_guessed_folder(lab, cli):
    edit("study.toml", "seed = 5", "seed = ")
    status, said = cli("simulate", "dots", "--participants", 1)
    assert (status, "name the data folder with --out" in said) == (2, True)
