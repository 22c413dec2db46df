"""Cells that could pass for a number or a name, and are none."""

from pathlib import Path

import pytest

import analysis
from conditions.tables.numerals import possible_numbers
from tests.analysis.tables import load, subitizing_rows
from tests.helpers import play, read_csv, write_csv


@pytest.mark.parametrize("text", ["512 3", "5 12", "1234 567", "5 123 4", "0 512", "512'3", "1,5 123", ".5 123"])
def test_a_gap_that_groups_no_thousands_makes_no_number(text):
    assert possible_numbers(text) == ()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5 123", 5123),
        ("1\u00a0234\u00a0567", 1234567),
        ("1'234.5", 1234.5),
        ("− 5", -5),
        ("'512", 512),
        ("−1,5", -1.5),
    ],
)
def test_thousands_and_signs_may_be_set_apart(text, value):
    assert possible_numbers(text) == (value,)


def test_a_time_with_a_gap_keeps_its_run_out():
    results = load(subitizing_rows("a", [500, "512 3"]) + subitizing_rows("b", [500, 600]))
    assert results.summary("subitizing")["participant"].tolist() == ["b"]
    assert "Row 3, column rt_ms: '512 3' is not a number" in results.problems["message"][0]


@pytest.mark.parametrize("no_id", ["NA", "n/a", "#N/A", "NULL", "None", "nan", "-"])
def test_rows_with_no_id_make_no_person(no_id, cli):
    rows = subitizing_rows("7", [500, 520]) + subitizing_rows(no_id, [700, 710, 400, 410], right=2)
    status, _ = cli("analyze", write_csv("other.csv", rows), "--out", "out", "--no-report")
    (run,) = read_csv("out/subitizing_summary.csv")
    assert (status, run["participant"], run["accuracy_pct"]) == (1, "7", "100.0")
    assert [(row["row"], row["severity"]) for row in read_csv("out/problems.csv")] == [(row, "error") for row in "4567"]


def test_a_row_with_no_id_inside_a_run_may_be_missing_from_it():
    rows = subitizing_rows("7", [500]) + subitizing_rows("NA", [700]) + subitizing_rows("7", [520])
    assert load(rows + subitizing_rows("8", [600])).summary("subitizing")["participant"].tolist() == ["8"]


def test_someone_whose_initials_are_na_keeps_their_run():
    play("subitizing", participant="NA", arm="NA", timepoint="pre", step="count")
    results = analysis.load("data")
    assert results.summary("subitizing")[["participant", "arm"]].to_numpy().tolist() == [["NA", "NA"]]
    assert results.problems.empty


def test_a_run_that_r_saved_again_has_no_arm_called_na():
    path = play("subitizing").files.trials
    before = analysis.load("data").groups()
    write_csv(path, [{name: cell or "NA" for name, cell in row.items()} for row in read_csv(path)])
    assert "NA,NA,NA" in Path(path).read_text(encoding="utf-8")
    assert analysis.load("data").groups().equals(before)
