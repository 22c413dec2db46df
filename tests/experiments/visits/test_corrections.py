"""Renaming, withdrawing and excluding, also when they are killed halfway."""

import io
import itertools
import os
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import analysis
from conditions.errors import NumboothError
from conditions.study.study_file import load_study
from experiments.session.claims import claim_new_run
from experiments.visits.corrections.locks import reserved
from experiments.visits.roster import enrol, save_details
from tests.experiments.form_scripts.lab import FORMS_ONLY, STUDY, make_lab, visit
from tests.helpers import ROOT, edit, only, play, read_csv, trials, tries, write_csv


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    make_lab(folder, STUDY + '[analysis]\nprimary = { task = "feelings", score = "unease" }\n')
    with pytest.MonkeyPatch.context() as patch:
        for participant in ("AB01", "AB02", "AB03", "AB011"):
            visit(patch, participant, folder=folder)
            save_details(folder / "data", participant, {"age": "2" + participant[-1], "notes": "wears glasses"})
    return folder


@pytest.fixture
def lab(four):
    shutil.copytree(four, ".", dirs_exist_ok=True)


def contents(folder="data"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def holding(text, folder="data"):
    """AB011 is someone else."""
    return sorted(
        name
        for name, data in contents(folder).items()
        if text.encode() in (name.encode() + data).replace(b"AB011", b"")
    )


def participant(cli, *arguments):
    return cli("participant", arguments[0], "study.toml", *arguments[1:])


def test_after_a_rename_there_is_one_identity(lab, cli, monkeypatch):
    before, arm = analysis.load("data").summary("arithmetic"), read_csv("data/roster.tsv", "\t")[0]["arm"]
    assert participant(cli, "rename", "AB01", "Zoë-7", "--reason", "mistyped") == (0, "")
    assert holding("AB01") == ["corrections.tsv", "participants.tsv.bak", "roster.tsv.bak"]
    (entry,) = read_csv("data/corrections.tsv", "\t")
    assert (entry["participant_id"], entry["action"], entry["reason"]) == ("sub-Zoë-7", "rename", "mistyped")
    assert entry["time"].startswith("20")
    assert visit(monkeypatch, "Zoë-7")[1].caption == "Zoë-7, visit 2 (post)"
    results = analysis.analyze("data", "out")
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert holding("AB01", "out") == holding("AB01", "bids") == []
    person = results.people().set_index("participant").loc["Zoë-7"]
    assert (person["arm"], person["age"], len(results.people())) == (arm, 21, 4)
    assert sorted(results.summary("arithmetic")["run_id"]) == sorted(before["run_id"])


def test_after_a_rename_training_goes_on_at_the_same_level(cli):
    make_lab()
    for _ in range(3):
        play("relational", participant="P1")
    shutil.copytree("data", "unchanged")
    assert participant(cli, "rename", "P1", "P9")[0] == 0
    renamed = read_csv(play("relational", participant="P9").files.trials)
    unchanged = read_csv(play("relational", participant="P1", out="unchanged").files.trials)
    assert int(renamed[0]["level"]) > 1
    assert [row["level"] for row in renamed] == [row["level"] for row in unchanged]


def test_a_released_study_is_renamed_in_its_own_format(cli):
    shutil.copytree(ROOT / "tests/fixtures/release-1/study", ".", dirs_exist_ok=True)
    (out,) = {path.parent for path in Path().rglob("roster.tsv")}
    old, before = read_csv(out / "roster.tsv", "\t")[0]["participant_id"][4:], contents(out)
    assert participant(cli, "rename", old, "other", "--out", out)[0] == 0
    assert participant(cli, "rename", "other", old, "--out", out)[0] == 0
    assert {name: data for name, data in contents(out).items() if name in before} == before


@pytest.mark.parametrize("new", ["AB02", "ab02", "new", "booked"])
def test_a_clash_is_refused(lab, cli, new):
    enrol(load_study(Path("study.toml")), Path("data"), "new")
    edit("data/participants.tsv", "sub-AB01\t", "sub-booked\t")
    before = contents()
    status, said = participant(cli, "rename", "AB01", new)
    assert (status, f"{new} already has" in said, contents()) == (2, True, before)


def test_a_rename_mends_one_by_hand_a_resaved_file_and_a_letter_case(lab, cli):
    for path in Path("data/sub-AB01").iterdir():
        path.rename(path.with_name(path.name.replace("AB01", "CD01")))
    Path("data/sub-AB01").rename("data/sub-CD01")
    resaved = only("data/sub-CD01", "*arithmetic*trials.csv")
    write_csv(resaved, read_csv(resaved), ";", "utf-8-sig")
    assert participant(cli, "rename", "AB01", "CD01")[0] == 0
    assert participant(cli, "rename", "CD01", "cd01")[0] == 0
    assert holding("AB01") == ["corrections.tsv", "corrections.tsv.bak"]
    assert sorted(analysis.load("data").people()["participant"]) == ["AB011", "AB02", "AB03", "cd01"]
    assert "sub-cd01" in os.listdir("data")  # noqa: PTH208


def test_nothing_is_corrected_while_they_are_in_the_booth(lab, cli):
    for holder in (reserved(Path("data"), "ab01"), claim_new_run(Path("data"), "AB01", 1, "dots")):
        with holder as files:
            if files:
                files.trials.touch()
            status, said = participant(cli, "withdraw", "AB01", "--delete-data", "--yes")
        assert (status, "in another window" in said) == (2, True)


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "command", [("rename", "AB01", "CD01"), ("rename", "AB01", "ab01"), ("withdraw", "AB01", "--delete-data", "--yes")]
)
def test_a_kill_at_any_step_is_finished_by_the_next_command(four, cli, monkeypatch, command):
    monkeypatch.setattr("experiments.visits.corrections.withdraw.secrets", SimpleNamespace(token_hex=lambda _: "1"))

    def state():
        log = [{**row, "time": ""} for row in read_csv("data/corrections.tsv", "\t")]
        return log, {name: data for name, data in contents().items() if not name.startswith("corrections")}

    def fresh():
        shutil.rmtree("data", ignore_errors=True)
        shutil.copytree(four, ".", dirs_exist_ok=True)

    fresh()
    assert participant(cli, *command)[0] == 0
    whole, halfway = state(), 0
    for fatal in itertools.count(1, tries(14, 2)):
        fresh()
        calls = itertools.count(1)
        with monkeypatch.context() as patch:
            for owner, name in ((Path, "replace"), (os, "unlink"), (os, "rmdir")):
                original = getattr(owner, name)

                def deadly(*arguments, original=original, calls=calls, fatal=fatal, **options):
                    if ".lock" not in str(arguments[0]) and ".probe" not in str(arguments[0]) and next(calls) == fatal:
                        raise Killed
                    return original(*arguments, **options)

                patch.setattr(owner, name, deadly)
            try:
                participant(cli, *command)
                break
            except Killed:
                pass
        if Path("data/.correction.json").exists():
            halfway += 1
            with pytest.raises(NumboothError, match="half done"):
                analysis.load("data")
        # The operator may try again, or go on with something else.
        is_again = fatal % 4 == 1 or not Path("data/.correction.json").exists()
        assert (participant(cli, *command) if is_again else cli("status", "study.toml"))[0] == 0
        assert state() == whole, fatal
    assert halfway >= tries(1, 10)


def test_after_a_deletion_no_file_holds_the_id_or_its_trials(lab, cli, monkeypatch):
    run_ids = {read_csv(path)[0]["run_id"] for path in Path("data/sub-AB01").glob("*trials.csv")}
    shutil.copytree("data", "copy")
    Path("copy").rename("data/old booth")
    Path("data/sub-AB01/scan.pdf").write_bytes(b"a signature")
    edit("data/roster.tsv", "visits_done\n", "visits_done\tphone\n")
    edit("data/roster.tsv", "1\nsub-AB02", "1\t555-0100\nsub-AB02")
    analysis.analyze("data", "data/results")
    assert cli("handout", "data", "--participant", "AB01", "--out", "handouts/AB01.html")[0] == 0
    participant(cli, "exclude", "AB02", "--reason", "sat next to AB01")
    before = contents()
    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    assert participant(cli, "withdraw", "AB01", "--delete-data")[0] == 2
    assert contents() == before
    assert all(part in cli.stdout for part in ("scan.pdf", "old booth", "results", "AB01.html", "participants.tsv"))

    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    assert participant(cli, "withdraw", "AB01", "--delete-data", "--reason", "AB01 asked") == (0, "")
    assert [holding(text) for text in ("AB01", "555-0100", *run_ids)] == [[]] * 7
    assert not Path("handouts/AB01.html").exists()
    assert {
        name: data for name, data in before.items() if "sub-AB0" in name and "sub-AB01/" not in name
    }.items() <= contents().items()
    assert re.fullmatch(r"\(withdrawn \w+\) asked", read_csv("data/corrections.tsv", "\t")[-1]["reason"])
    shutil.rmtree("data/old booth")
    results = analysis.analyze("data", "out")
    assert results.people()["participant"].tolist() == ["AB011", "AB02", "AB03"]
    assert "1 withdrew and had their data deleted" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_deletion_names_the_labs_own_files_that_still_hold_them(lab, cli):
    write_csv(
        "data/merged.csv", [*trials("data/sub-AB01", "arithmetic_run-1"), *trials("data/sub-AB02", "arithmetic_run-1")]
    )
    with zipfile.ZipFile("data/payments.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", "<t>AB01</t>")
    Path("data/AB01_scan.pdf").touch()
    Path("data/sub-AB01_old").mkdir()
    save_details(Path("data"), "AB01_2", {"age": "30"})
    status, said = participant(cli, "withdraw", "AB01", "--delete-data", "--yes")
    named = {Path(line.split()[0]).name for line in said.splitlines()}
    assert (status, named) == (1, {"merged.csv", "payments.xlsx", "AB01_scan.pdf", "sub-AB01_old"})


def test_an_id_of_digits_is_found_in_our_own_tables_and_pages_and_its_earlier_id_goes_too(lab, cli):
    participant(cli, "rename", "AB01", "2")
    cli("handout", "data", "--participant", "2", "--out", "data/page.html")
    analysis.analyze("data", "out", report=False)
    shutil.copy("out/people.csv", "data")
    status, said = participant(cli, "withdraw", "2", "--delete-data", "--yes", "--reason", "AB01 asked")
    assert (status, {Path(line.split()[0]).name for line in said.splitlines()}) == (1, {"page.html", "people.csv"})
    assert holding("AB01") == []


def test_a_withdrawn_place_keeps_later_arms_balanced(cli):
    study = make_lab()
    expected = [enrol(study, Path("untouched"), f"P{number}") for number in range(8)]
    for number in range(8):
        assert enrol(study, study.data, f"P{number}") == expected[number]
        if number in (0, 2):
            assert participant(cli, "withdraw", f"P{number}", "--delete-data", "--yes")[0] == 0
    rows = read_csv("data/roster.tsv", "\t")
    assert Counter(row["arm"] for row in rows[:4]) == {"training": 2, "control": 2}
    assert [row["participant_id"].split()[0] for row in rows[:3]] == ["(withdrawn", "sub-P1", "(withdrawn"]


def test_someone_who_withdrew_gets_no_visit_until_it_is_undone(lab, cli, monkeypatch):
    assert participant(cli, "withdraw", "ab01", "--reason", "moved [away]")[0] == 0
    with pytest.raises(NumboothError, match="has withdrawn"):
        visit(monkeypatch, "AB01")
    assert "has withdrawn" in cli("run", "dots", "--participant", "AB01")[1]
    cli("status", "study.toml")
    assert "withdrawn  moved [away]" in cli.stdout
    assert analysis.load("data").groups().query("score == 'unease'")["n"].sum() == 3
    assert participant(cli, "withdraw", "AB01", "--undo")[0] == 0
    assert visit(monkeypatch, "AB01")[0]


def test_an_exclusion_reaches_the_report_and_can_be_undone(lab, cli, monkeypatch):
    def counted():
        groups = analysis.load("data").groups().query("score in ('unease', 'accuracy_pct')")
        return groups.groupby(["task", "timepoint"])["n"].sum().to_dict()

    visit(monkeypatch, "AB02")
    everyone = counted()
    assert participant(cli, "exclude", "AB01")[0] == 2
    assert participant(cli, "exclude", "AB01", "--reason", "=fell <asleep>")[0] == 0
    assert participant(cli, "exclude", "AB02", "--reason", "fire alarm", "--session", 1, "--task", "feelings")[0] == 0
    visit(monkeypatch, "AB01")
    assert counted() == everyone | {("arithmetic", "pre"): 3, ("subitizing", "pre"): 3, ("feelings", "pre"): 2}
    assert "\t'=fell" in Path("data/corrections.tsv").read_text(encoding="utf-8")
    assert participant(cli, "rename", "AB01", "CD01")[0] == 0
    results = analysis.analyze("data", "out")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "The lab excluded 1 participant. The lab excluded 1 run." in report
    for_the_lab = Path("out/participants.html").read_text(encoding="utf-8")
    assert ("=fell &lt;asleep&gt;" in for_the_lab, "fire alarm" in for_the_lab) == (True, True)
    assert "No runs were excluded" not in report
    assert any("excluded by the lab (fire alarm)" in message for message in results.problems["message"])

    assert participant(cli, "exclude", "AB02", "--undo")[0] == participant(cli, "exclude", "CD01", "--undo")[0] == 0
    assert counted() == everyone | {("feelings", "post"): 2, ("subitizing", "post"): 2}
    assert [row["action"] for row in read_csv("data/corrections.tsv", "\t")][-2:] == ["undo_exclude"] * 2
    edit("data/corrections.tsv", "\texclude\t", "\texclud\t")
    assert cli("analyze", "data", "--out", "out")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("exclude", "AB1", "--reason", "x"), "Did you mean AB01?"),
        (("exclude", "AB01", "--reason", "x", "--task", "arithmetc"), "Did you mean 'arithmetic'?"),
        (("exclude", "AB01", "--reason", "x", "--session", 2), "They have: session 1 run 1"),
        (("exclude", "AB01", "--undo"), "No such run of AB01 is excluded"),
        (("withdraw", "AB01", "--undo"), "no withdrawal"),
        (("rename", "AB01", "../x"), "cannot be used"),
    ],
)
def test_a_correction_that_would_do_nothing_says_so(lab, cli, arguments, said):
    before = contents()
    status, error = participant(cli, *arguments)
    assert (status, said in error, contents()) == (2, True, before), error


def test_an_excluded_run_is_repeated_when_its_visit_is_asked_for(lab, cli, monkeypatch):
    participant(cli, "exclude", "AB01", "--reason", "alarm", "--task", "count")
    assert visit(monkeypatch, "AB01", session=1)[0]
    long = analysis.load("data").long()
    runs = long[long["participant"] == "AB01"].groupby("task")["run"].unique().map(list).to_dict()
    assert runs == {"arithmetic": [1], "feelings": [1], "subitizing": [2]}


def test_booths_folders_inside_the_data_folder(lab, cli, monkeypatch):
    Path("data").rename("north")
    make_lab("other", FORMS_ONLY)
    for name in ("CD01", "CD02", "AB02"):
        visit(monkeypatch, name, folder="other")
    for booth, name in (("north", "north"), ("other/data", "south")):
        shutil.copytree(booth, f"data/{name}")
    assert "may be two people" in participant(cli, "withdraw", "AB02", "--delete-data", "--yes")[1]
    assert participant(cli, "rename", "AB02", "CD03", "--out", "data/south")[0] == 0
    participant(cli, "exclude", "CD01", "--reason", "ill", "--out", "data/south")
    participant(cli, "exclude", "AB01", "--reason", "ill")

    def excluded():
        summary = analysis.load(["data/north", "data/south"]).summary("feelings")
        return summary.loc[summary["excluded"] == 1, "participant"].tolist()

    assert excluded() == ["AB01", "CD01"]
    cli("status", "study.toml")
    assert ("7 allocated" in cli.stdout, cli.stdout.count("excluded by the lab (ill)")) == (True, 2)
    assert participant(cli, "exclude", "CD01", "--undo")[0] == 0
    assert excluded() == ["AB01"]


def test_old_copies_and_a_sorted_log_change_nothing_unsaid(lab, cli):
    shutil.copytree("data/sub-AB01", "before/sub-AB01")
    participant(cli, "rename", "AB01", "CD01")
    participant(cli, "exclude", "CD01", "--reason", "ill")
    shutil.copytree("before", "data/a backup")
    results = analysis.load("data")
    assert "AB01 was renamed to CD01" in results.problems["message"].iloc[0]
    assert not {"AB01", "CD01"} & set(results.long()["participant"])
    participant(cli, "exclude", "CD01", "--undo")
    write_csv("data/corrections.tsv", read_csv("data/corrections.tsv", "\t")[::-1], "\t")
    assert "not in the order of their times" in cli("analyze", "data", "--out", "out")[1]


def test_someone_whose_data_were_deleted_counts_as_lost_in_the_contrasts(cli):
    make_lab(study=FORMS_ONLY)
    assert cli("study", "study.toml", "--simulate", 4, "--out", "data")[0] == 0
    arm = read_csv("data/roster.tsv", "\t")[0]["arm"]
    assert participant(cli, "withdraw", "sim001", "--delete-data", "--yes")[0] == 0
    lost = analysis.load("data").contrasts()[["lost_arm", "lost_control"]].drop_duplicates()
    assert lost.to_numpy().tolist() == [[1, 0] if arm == "training" else [0, 1]]
