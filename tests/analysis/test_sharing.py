"""What leaves the lab: an exported dataset, and the report."""

import getpass
import json
import re
import shutil
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from matplotlib import font_manager

import analysis
from analysis.bids import allowed
from conditions.config.booth_file import BoothFile
from conditions.tables import disk_calls
from tests.analysis.tables import subitizing_rows
from tests.experiments.form_scripts.lab import CONSENT, FORMS_ONLY, STUDY, make_lab, visit
from tests.helpers import assert_valid_bids, edit, only, play, read_csv, write_csv

PLAN = '[analysis]\nprimary = { task = "feelings", score = "unease", timepoint = "post" }\ncovariates = ["age"]\n'
PEOPLE = [f"zq{number}" for number in range(11, 21)]
MARKER = re.compile(rb"(?i)marker_?[a-z]+")


def files_in(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]


def found_in(folder, pattern):
    """What matches in any byte or name, also where the text is in UTF-16."""
    contents = {
        path: path.read_bytes().replace(b"\0", b"") + bytes(path.relative_to(folder)) for path in files_in(folder)
    }
    return {(match, path.name) for path, content in contents.items() for match in re.findall(pattern, content)}


def subjects(folder="bids"):
    return [row["participant_id"].removeprefix("sub-") for row in read_csv(f"{folder}/participants.tsv", "\t")]


def ticking(*numbers):
    return lambda about: list(numbers) if isinstance(about, list) and len(about) > 1 else None


def answering(number):
    def script(about):
        answers = {"tense": [1 + number * 7 % 5], "calm": [1 + number % 3], "remarks": "markeranswer"}
        return answers.get(getattr(about, "name", ""))

    return script


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A study with a marker in every place where a person can type."""
    folder = tmp_path_factory.mktemp("sharing") / "MARKER_folder"
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        study = STUDY.replace('task = "arithmetic"', 'task = "arithmetic"\nconditions = "MARKER_list.xlsx"')
        study = study.replace("settings = { problems_per_operation = 2, distances = [1],", "settings = {")
        study = study.replace("review = false", 'review = false, look = { font = "MARKER_font.ttf" }')
        book = openpyxl.Workbook()
        book.properties.creator = "MARKER_author"
        book.active.title = "MARKER_sheet"
        book.active.append(["operation", "operand1", "operand2", "shown", "kind", "comment", "picture"])
        for number in range(2, 8):
            book.active.append(
                ["addition", number, 2, number + 2, "easy", "MARKER_cell", r"C:\Users\MARKER_user\a.png"]
            )
        book.save("MARKER_list.xlsx")
        shutil.copy(font_manager.findfont("DejaVu Sans"), "MARKER_font.ttf")
        make_lab(study=f"# MARKER_studycomment\n{study.replace('2.1', 'MARKER_version')}{PLAN}")
        edit("consent.txt", "We save", "Write to MARKER_researcher. We save")
        Path("welcome.txt").write_text("Welcome\n\nAsk MARKER_page.", encoding="utf-8")
        write_csv("feelings.csv", [row | {"comment": "MARKER_item"} for row in read_csv("feelings.csv")])
        Path("conditions/subitizing").mkdir(parents=True)
        Path("conditions/subitizing/settings.toml").write_text("# MARKER_settings\nfeedback_ms = 200", encoding="utf-8")
        booth = BoothFile(name="MARKER_booth", sound_device="MARKER_speaker")
        for number, who in [*enumerate(PEOPLE), *enumerate(PEOPLE, 3)]:
            visit(patch, who, answering(number * number), booth=booth)
    people = [
        {"participant_id": f"sub-{who}", "age": 20 + at * 3 % 7, "sex": "wm"[at % 2], "handedness": "rechts"}
        | {"name": "MARKER_name", "email": "MARKER_mail", "birth_date": "2001-02-03", "notes": "MARKER_notes"}
        for at, who in enumerate(PEOPLE)
    ]
    write_csv(folder / "data/participants.tsv", people, "\t")
    return folder


@pytest.fixture
def lab(marked, cli):
    shutil.copytree(marked, ".", dirs_exist_ok=True)
    edit("study.toml", "seed = 5", "seed = 5\nrest_s = 1")
    edit("study.toml", "arms.control", "arms.waiting")
    assert cli("study", "study.toml", "--amend", "MARKERamend, after zq12 complained")[0] == 0
    for action, *more in (
        ("exclude", "zq11", "--reason", "MARKER_person"),
        ("exclude", "zq12", "--reason", "MARKER_run", "--session", 1, "--task", "arithmetic"),
        ("rename", "zq20", "MARKERoldid"),
        ("rename", "MARKERoldid", "zq20"),
        ("withdraw", "zq19", "--reason", "MARKER_withdrawal"),
    ):
        assert cli("participant", action, "study.toml", *more)[0] == 0


def test_no_marker_path_or_date_is_in_any_byte_of_an_export(lab, cli):
    with only("data/sub-zq13", "*arithmetic*events.csv").open("a", encoding="utf-8") as file:
        file.write(",uncounted,99.0,,,,,,,MARKER_key,1,0\n")
    theirs = {"date": "MARKER_date", "run_id": "MARKER_runid", "started_at": "MARKER_start", "session": 3}
    write_csv("data/MARKER_file.csv", [row | theirs for row in subitizing_rows("zq13", [500, 600])])
    assert len({match for match, _ in found_in(".", MARKER)}) >= 25

    assert cli("bids", "data", "--out", "bids") == (0, "")
    assert found_in("bids", MARKER) == set()
    today = date.today()
    for private in (
        f"{today.year}-",
        f"{today.year - 1}-",
        "2001-02-03",
        "zq19",
        str(Path.cwd()),
        f"/{getpass.getuser()}",
    ):
        assert found_in("bids", re.escape(private.encode())) == set()
    assert ("Left out: zq19, who withdrew" in cli.stdout, "name, email, birth_date" in cli.stdout) == (True, True)
    assert "1 further participant" in Path("bids/dataset_description.json").read_text(encoding="utf-8")
    assert read_csv("bids/participants.tsv", "\t")[0].keys() == {
        "participant_id",
        "age",
        "sex",
        "handedness",
        "arm",
        "simulated",
    }
    scans = read_csv(only("bids/sub-zq12/ses-1", "*scans.tsv"), "\t")
    assert [row["filename"] for row in scans if row["excluded_by_lab"] == "1"] == [
        "beh/sub-zq12_ses-1_task-arithmetic_run-1_events.tsv"
    ]
    assert_valid_bids("bids")


def test_the_dataset_gives_the_labs_figures_anywhere(lab, cli, tmp_path_factory, monkeypatch):
    ours = analysis.analyze("data", "results")
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert len(analysis.load(".").summary("feelings")) == len(ours.summary("feelings"))
    elsewhere = shutil.move("bids", tmp_path_factory.mktemp("elsewhere"))
    monkeypatch.chdir(Path(elsewhere).parent)
    theirs = analysis.analyze("bids", "out")
    troubles = [set(one.problems.query("severity != 'note'")["message"]) for one in (theirs, ours)]
    assert troubles[0] == troubles[1]
    pd.testing.assert_frame_equal(theirs.groups(), ours.groups())
    lost = ["lost_arm", "lost_control"]  # Whoever withdrew is not there to be counted.
    pd.testing.assert_frame_equal(theirs.contrasts().drop(columns=lost), ours.contrasts().drop(columns=lost))
    assert theirs.contrasts().query("primary == 1", engine="python")["p"].notna().tolist() == [True]


def test_the_report_has_no_id_and_nothing_typed_about_anyone(lab):
    edit("data/participants.tsv", "sub-zq13\t26\tw\trechts", "sub-zq13\t1999\tw\tleft (MARKER_doctor says)")
    analysis.analyze("data", "out")
    report, for_the_lab = (Path("out", name).read_bytes() for name in ("report.html", "participants.html"))
    report = re.sub(rb"base64,[^\"]+", b"", report)
    # These three describe the study, in the Method section.
    assert (re.findall(rb"zq\d\d", report), set(MARKER.findall(report))) == (
        [],
        {b"MARKER_version", b"MARKER_list"},
    )
    assert not any(re.search(rb"\bzq\d\d\b", path.read_bytes()) for path in Path("out/figures").glob("*.svg"))
    assert all(text in for_the_lab for text in (b"For the lab only", b"zq13", b"MARKER_person", b"MARKER_run", b"1999"))


def test_a_second_export_brings_it_up_to_date_and_keeps_what_the_lab_wrote(lab, cli, monkeypatch):
    cli("bids", "--ids-are-codes", "data", "--out", "bids")
    description = json.loads(Path("bids/dataset_description.json").read_bytes())
    description |= {"Name": "Ours", "Authors": ["The lab"], "License": "CC0"}
    Path("bids/dataset_description.json").write_text(json.dumps(description), encoding="utf-8-sig")
    for name in ("README", "LICENSE", "code/run.py", "sub-zq13/ses-1/beh/notes.txt", "derivatives/sub-zq14.html"):
        Path("bids", name).parent.mkdir(exist_ok=True)
        Path("bids", name).write_text("Written by the lab.", encoding="utf-8")
    cli("participant", "withdraw", "study.toml", "zq14", "--reason", "asked", "--keep-data")
    visit(monkeypatch, "new")
    for _ in range(2):
        assert cli("bids", "--ids-are-codes", "data", "--out", "bids")[0] == 0
        assert (found_in("bids", b"zq14"), "new" in subjects()) == (set(), True)
        assert {name for _, name in found_in("bids", b"Written by the lab")} == {
            "README",
            "LICENSE",
            "run.py",
            "notes.txt",
        }
    assert [path.name for path in files_in("bids-set-aside")] == ["sub-zq14.html"]
    now = json.loads(Path("bids/dataset_description.json").read_bytes())
    assert [now[name] for name in ("Name", "Authors", "License")] == ["Ours", ["The lab"], "CC0"]
    Path("bids/code/iq.tsv").write_text("participant_id\tiq\nsub-zq14\t100\n", encoding="utf-8")
    status, said = cli("bids", "--ids-are-codes", "data", "--out", "bids")
    assert (status, "iq.tsv: This file of yours mentions zq14" in said) == (1, True)


def test_when_the_last_person_withdraws_the_dataset_is_emptied(cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    visit(monkeypatch, "zq11")
    cli("bids", "data", "--out", "bids")
    cli("participant", "withdraw", "study.toml", "zq11", "--reason", "asked")
    assert (cli("bids", "data", "--out", "bids")[0], found_in("bids", b"zq11")) == (0, set())


def test_a_dataset_of_numbooth_1_loses_what_may_not_leave(cli):
    play("dots", protocol="demo")
    old = {"dataset_description.json": '{"Name": "S", "GeneratedBy": [{"Name": "Numbooth"}], "License": "CC0"}'}
    old |= dict.fromkeys(("participants.tsv", "sourcedata/sub-P1/a.json", "sub-P1/ses-1/beh/a.tsv"), "MARKER_old")
    old["README"] = (
        "# S\n\nData exported by Numbooth 1.0.0: dots.\n\nMARKER_old maps labels to IDs. It gives those.\n\n"
    )
    for name, text in old.items():
        Path("bids", name).parent.mkdir(parents=True, exist_ok=True)
        Path("bids", name).write_text(text, encoding="utf-8")
    assert (cli("bids", "data", "--out", "bids")[0], "bids-set-aside" in cli.stdout) == (0, True)
    assert (found_in("bids", MARKER), len(files_in("bids-set-aside"))) == (set(), 4)


@pytest.mark.parametrize(
    ("statement", "shared"),
    [("[optional] You may ring me.", ["both"]), ("[share] You may publish my data.", ["both", "last"])],
)
def test_who_ticked_what_decides_who_is_exported(statement, shared, cli, monkeypatch):
    make_lab(study=FORMS_ONLY)
    Path("consent.txt").write_text(CONSENT + statement, encoding="utf-8")
    for who, ticks in {"both": (3, 4), "first": (3,), "last": (4,), "none": (), "lost": (3, 4)}.items():
        visit(monkeypatch, who, ticking(1, 2, *ticks))
    only("data/sub-lost", "*consent*conditions.txt").unlink()
    play("dots", participant="model", protocol="demo")
    write_csv("data/theirs.csv", subitizing_rows("unasked", [500, 600]))
    assert (cli("bids", "--ids-are-codes", "data", "--out", "bids")[0], subjects()) == (0, shared)
    assert all(f"Left out: {who}," in cli.stdout for who in ("first", "none", "lost", "model", "unasked"))

    Path("study.toml").unlink()
    status, said = cli("bids", "--ids-are-codes", only("data/sub-none", "*questionnaire*trials.csv"), "--out", "single")
    assert (status, "Left out: none" in said, Path("single").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("typed", "shared"),
    [
        (("93", "w", "rechts"), ("89", "female", "right")),
        (("7,5", "M", "Left"), ("7.5", "male", "left")),
        (("NA", "divers", ""), ("n/a", "other", "n/a")),
    ],
)
def test_details_come_in_the_levels_and_units_of_bids(typed, shared, cli):
    play("dots", protocol="demo")
    names = ("age", "sex", "handedness")
    write_csv("data/participants.tsv", [{"participant_id": "sub-P1", **dict(zip(names, typed, strict=True))}], "\t")
    assert cli("bids", "data", "--out", "bids") == (0, "")
    assert tuple(map(read_csv("bids/participants.tsv", "\t")[0].get, names)) == shared


@pytest.mark.parametrize(("name", "cell"), [("age", "1999"), ("age", "7 years"), ("sex", "2"), ("handedness", "80")])
def test_a_detail_that_bids_has_no_form_for_is_refused_by_its_cell(name, cell, cli):
    play("dots", protocol="demo")
    write_csv("data/participants.tsv", [{"participant_id": "sub-P1", name: cell}], "\t")
    status, said = cli("bids", "data", "--out", "bids")
    assert (status, f"P1's {name} is '{cell}'" in said, Path("bids").exists()) == (2, True, False)


def test_each_persons_dates_move_together_and_by_another_amount(cli):
    starts = {
        ("a", 1): "2026-03-27T23:30:59+01:00",
        ("a", 2): "2026-04-03T10:00:00+02:00",
        ("b", 1): "2026-03-27T09:00",
    }
    rows = [
        row | {"session": session, "started_at": start}
        for (who, session), start in starts.items()
        for row in subitizing_rows(who, [500, 600 + session])
    ]
    cli("bids", "--ids-are-codes", write_csv("theirs.csv", rows), "--out", "bids")
    first, second, other = (
        pd.Timestamp(read_csv(path, "\t")[0]["acq_time"]) for path in sorted(Path("bids").rglob("*scans.tsv"))
    )
    assert (second - first, str(first.time())) == (pd.Timedelta(days=6, hours=9, minutes=30), "23:30:00")
    assert (max(second, other).year < 1925, first.date() != other.date()) == (True, True)


def test_a_labs_own_task_travels_with_its_data(cli, tmp_path_factory, monkeypatch):
    assert cli("init", ".")[0] == cli("new-task", "parity")[0] == cli("simulate", "parity", "--participants", 3)[0] == 0
    Path("tasks/parity/notes.txt").write_text("MARKER_notes", encoding="utf-8")
    ours = analysis.load("data").groups()
    edit("tasks/parity/procedure.py", "def procedure(", f"# See {Path.cwd()}\ndef procedure(")
    assert "names a folder of this computer" in cli("bids", "data", "--out", "bids")[1]
    edit("tasks/parity/procedure.py", f"# See {Path.cwd()}", "")
    assert (cli("bids", "data", "--out", "bids")[0], found_in("bids", MARKER)) == (0, set())
    monkeypatch.chdir(shutil.move("bids", tmp_path_factory.mktemp("elsewhere")))
    pd.testing.assert_frame_equal(analysis.load(".", study="sourcedata/study.toml").groups(), ours)


def test_a_path_that_windows_would_not_take_is_refused_before_anything_is_written(cli, monkeypatch):
    play("dots", protocol="demo")
    monkeypatch.setattr(disk_calls, "LONGEST_PATH", len(str(Path.cwd())) + 80)
    status, said = cli("bids", "data", "--out", "bids")
    assert (status, "too long for Windows" in said, Path("bids").exists()) == (2, True, False)


@pytest.mark.parametrize("text", ["Q: is it odd?", "/ or z", "3/4", "/", "pictures/three.png"])
def test_text_that_is_no_path_of_this_computer_stays_as_it_is(text):
    assert allowed.without_paths({"prompt": [text]}) == {"prompt": [text]}


def test_excluding_one_run_of_another_programs_leaves_the_participants_other_run_in(cli):
    Path("data").mkdir()
    runs = [subitizing_rows("p1", [600] * 4, session=day, run_id=f"Jane-day{day}") for day in (1, 2)]
    write_csv("data/other.csv", [*runs[0], *runs[1]])
    exclusion = {"participant_id": "sub-p1", "time": "", "action": "exclude", "reason": "noise", "run_ids": "Jane-day1"}
    write_csv("data/corrections.tsv", [exclusion | {"detail": ""}], "\t")
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert not found_in("bids", b"Jane")
    for folder in ("data", "bids"):
        assert analysis.load(folder).summary("subitizing")["excluded"].tolist() == [1, 0]


def test_an_id_that_may_be_a_name_is_not_shared_by_default(cli):
    rows = [{"participant": who, "value": 2, "response": 2, "rt_ms": 500} for who in ("p1", "Annegret")]
    status, said = cli("bids", write_csv("theirs.csv", rows), "--out", "bids")
    assert (status, "may be names: Annegret." in said, Path("bids").exists()) == (2, True, False)
    assert cli("bids", "theirs.csv", "--out", "bids", "--ids-are-codes")[0] == 0
