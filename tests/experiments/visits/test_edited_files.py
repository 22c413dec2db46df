"""The roster and participants files stay the lab's."""

import csv
import io
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from analysis.records.roster import read_roster
from conditions.errors import NumboothError
from conditions.study.study_file import load_study
from experiments.visits.roster import details_of, enrol, save_details
from tests.helpers import assert_valid_bids, play, read_csv

PEOPLE, ROSTER = Path("data/participants.tsv"), Path("data/roster.tsv")
EDITED = (
    "participant_id\tage\tIQ (WAIS-IV)\tz\t\tscore\tScore\t=sum\tnotes\n"
    "sub-001\t23\t104\t-1.5\tx\t3\t30\t1\tn/a\n"
    "sub-002\t31\t97\t0.25\ty\t4\t40\t2\tn/a\n"
)


@pytest.fixture
def study(cli):
    assert cli("init", ".")[0] == 0
    Path("data").mkdir()
    return load_study(Path("study.toml"))


def test_only_the_cell_that_changes_is_touched_and_the_last_version_is_kept(study):
    PEOPLE.write_bytes(EDITED.encode())
    save_details(study.data, "001", {"age": "24", "sex": "", "notes": "late"})
    assert PEOPLE.read_bytes().decode() == EDITED.replace("\t23\t", "\t24\t").replace("1\tn/a", "1\tlate")
    assert Path("data/participants.tsv.bak").read_bytes().decode() == EDITED


@pytest.mark.parametrize("seed", range(30))
def test_however_it_was_saved_every_other_cell_survives(study, seed):
    rng = Random(seed)
    mark, encoding = rng.choice("\t;,"), rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1252"])
    odd = ["", "-1.5", "007", " padded ", 'a "quote"', "two\nlines", "=1+1", "ö", "NA", "1,5"]
    rows = [["Participant ID", "Age", "own", "", "Own"], *([f"sub-{at}", *rng.choices(odd, k=4)] for at in range(4))]
    rows += [["Total", "99", "", "", ""]] if seed % 2 else []
    text = io.StringIO()
    csv.writer(text, delimiter=mark, lineterminator=rng.choice(["\n", "\r\n"]), quoting=rng.choice([0, 1])).writerows(
        rows
    )
    PEOPLE.write_bytes((text.getvalue().rstrip("\r\n") if seed % 3 else text.getvalue()).encode(encoding))
    save_details(study.data, "2", {"age": "40"})
    save_details(study.data, "new", {"notes": 'said "hi", left'})
    rows[3][1] = "40"
    expected = [
        [*rows[0], "notes"],
        *([*row, "n/a"] for row in rows[1:5]),
        ["sub-new", "n/a", "n/a", "", "n/a", 'said "hi", left'],
        *rows[5:],
    ]
    assert list(csv.reader(io.StringIO(PEOPLE.read_bytes().decode(encoding), newline=""), delimiter=mark)) == expected


def test_another_code_page_keeps_its_bytes_and_takes_only_plain_letters(study):
    before = "participant_id\tsite\tnotes\r\nsub-001\tWałęsy\tn/a\r\n".encode("cp1250")
    PEOPLE.write_bytes(before)
    with pytest.raises(NumboothError, match="Save it as UTF-8"):
        save_details(study.data, "001", {"notes": "zmęczona"})
    save_details(study.data, "001", {"notes": "tired"})
    assert PEOPLE.read_bytes() == before.replace(b"n/a", b"tired")


@pytest.mark.parametrize(("whose", "row"), [("1\tn/a", 2), ("2\tn/a", 3)])
def test_a_note_with_one_quote_is_refused_by_row_and_nothing_changes(study, whose, row):
    before = EDITED.replace(whose, whose.replace("n/a", '"tired')).encode()
    PEOPLE.write_bytes(before)
    with pytest.raises(NumboothError, match=f'Row {row} has a " that is never closed'):
        save_details(study.data, "003", {"age": "20"})
    assert PEOPLE.read_bytes() == before


def test_a_total_is_nobody_and_bids_gets_the_shared_columns_as_text(study, cli):
    with Path("study.toml").open("a", encoding="utf-8") as file:
        file.write('\n[share]\ncolumns = ["z", "column_5", "score", "score_2", "=sum"]\n')
    PEOPLE.write_bytes(f"{EDITED}Total\t54\n".encode())
    play("subitizing", participant="001", overrides={"trials": 2})
    assert (details_of(study.data, "Total"), cli("bids", "data", "--out", "bids")) == ({}, (0, ""))
    (person,) = read_csv("bids/participants.tsv", "\t")
    assert [person[name] for name in ("z", "column_5", "score", "score_2", "sum")] == ["-1.5", "x", "3", "30", "1"]
    assert_valid_bids("bids")


def test_the_roster_keeps_a_labs_column_and_may_be_emptied(study):
    first = enrol(study, study.data, "001")
    header, row = ROSTER.read_text(encoding="utf-8").splitlines()
    ROSTER.write_bytes(f"Paid (€)\t{header}\r\n-10\t{row}\r\n".encode())
    enrol(study, study.data, "002")
    enrol(study, study.data, "001", visits_done=1)
    assert ROSTER.read_bytes().decode().startswith(f"Paid (€)\t{header}\r\n-10\t{row[:-1]}1\r\n\tsub-002\t")
    ROSTER.write_bytes(f"{header}\n".encode())
    assert read_roster(study.data) == {}
    assert enrol(study, study.data, "003").arm == first.arm


def test_someone_who_is_in_the_roster_twice_is_refused_by_row(study):
    enrol(study, study.data, "ab")
    ROSTER.write_bytes(ROSTER.read_bytes() + b"sub-AB\tcontrol\t1\tstandard\t0\n")
    with pytest.raises(NumboothError, match="in rows 2 and 3"):
        enrol(study, study.data, "cd")


def test_a_sort_that_moved_the_header_is_refused(study):
    for participant in ("001", "002"):
        enrol(study, study.data, participant)
    header, first, second = ROSTER.read_text(encoding="utf-8").splitlines(keepends=True)
    ROSTER.write_text(second + header + first, encoding="utf-8")
    with pytest.raises(NumboothError, match=r"Row 1, above the header.*put it back on top"):
        enrol(study, study.data, "003")


def test_a_heading_of_two_lines_and_a_cell_that_reads_like_a_total(study):
    before = '"IQ\n(band)"\tparticipant_id\tage\r\naverage\tsub-001\t23\r\nTotal\t1\t23\r\n'
    PEOPLE.write_bytes(before.encode())
    assert details_of(study.data, "001") == {"iq_(band)": "average", "age": "23"}
    save_details(study.data, "001", {"age": "24"})
    assert PEOPLE.read_bytes().decode() == before.replace("001\t23", "001\t24")


@pytest.mark.parametrize("dropout", range(8))
def test_a_row_taken_out_of_the_roster_frees_its_place(study, dropout):
    entries = [enrol(study, study.data, f"p{at}") for at in range(8)]
    lines = ROSTER.read_text(encoding="utf-8").splitlines(keepends=True)
    ROSTER.write_text("".join(line for line in lines if f"sub-p{dropout}" not in line), encoding="utf-8")
    assert enrol(study, study.data, "new") == replace(entries[dropout], participant_id="sub-new")


def test_bids_takes_each_booths_details_and_leaves_out_someone_in_two_arms(cli):
    for booth, participant, arm in (("A", "001", "x"), ("B", "002", "x"), ("A", "003", "x"), ("B", "003", "y")):
        play("subitizing", participant=participant, out=f"all/{booth}", arm=arm, overrides={"trials": 2})
        save_details(Path("all", booth), participant, {"age": str(20 + int(participant) + (arm == "y"))})
    status, said = cli("bids", "all", "--out", "bids")
    assert (status, "003 is in more than one arm" in said, "Left out: 003" in cli.stdout) == (1, True, True)
    people = read_csv("bids/participants.tsv", "\t")
    assert [(one["age"], one["arm"]) for one in people] == [("21", "x"), ("22", "x")]
