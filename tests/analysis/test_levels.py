"""`analyze --by`."""

from pathlib import Path

import pytest

import analysis
from tests.helpers import read_csv, write_csv


def problem(who, kind, rt_ms, response="T", **more):
    sum_ = {"operation": "addition", "operand1": 1, "operand2": 2, "shown": 3, "phase": "test"}
    return {"participant": who, **sum_, "response": response, "rt_ms": rt_ms, "Item Kind": kind, **more}


@pytest.fixture
def table():
    rows = [problem("a", "10", 500), problem("a", "10", 700), problem("a", "10", 9000, "F"), problem("a", "9", 400)]
    rows += [problem("a", "9", 100, phase="practice"), problem("a", "", 300), problem("b", "=<b>", 800, "F")]
    return write_csv("own.csv", rows)


@pytest.mark.parametrize("report", ["--report", "--no-report"])
def test_each_level_of_each_run(table, cli, report):
    assert cli("analyze", table, "--out", "out", "--by", "Item Kind", "--by", "size", report)[0] == 0
    rows = read_csv("out/arithmetic_by_item_kind.csv")
    assert list(rows[0])[:7] == ["participant", "session", "run", "item_kind", "trials", "accuracy_pct", "mean_rt_ms"]
    assert [[row["participant"], *list(row.values())[3:7]] for row in rows] == [
        ["a", "9", "1", "100.0", "400.0"],
        ["a", "10", "3", "66.666667", "600.0"],
        ["a", "", "1", "100.0", "300.0"],
        ["b", "'=<b>", "1", "0.0", ""],
    ]
    assert [row["size"] for row in read_csv("out/arithmetic_by_size.csv")] == ["small"] * 2
    described = [row["column"] for row in read_csv("out/dictionary.csv") if row["table"] == "arithmetic_by_item_kind"]
    assert described == list(rows[0])
    if report == "--report":
        page = Path("out/report.html").read_text(encoding="utf-8")
        assert 'alt="Mean time (ms) by item kind"' in page
        assert "=&lt;b&gt;" in page


def test_trimming_applies_and_a_column_that_is_not_there_is_refused(table, cli):
    assert analysis.load(table, max_rt_ms=600).by("arithmetic", "item_kind")["mean_rt_ms"][1] == 500
    for column, message in (("item_knid", "Did you mean 'item_kind'"), ("session", "would split nothing")):
        status, said = cli("analyze", table, "--out", "out", "--by", column)
        assert (status, message in said, Path("out").exists()) == (2, True, False)


def test_a_task_with_no_wrong_answers_and_a_column_with_many_levels(cli):
    rows = [
        {"participant": "a", "target": at, "estimate": at - 2 * (at % 2), "line_max": 50, "rt_ms": 900, "odd": at % 2}
        for at in range(4, 44)
    ]
    results = analysis.analyze(write_csv("own.csv", rows), "out", by=["odd", "target"])
    found = results.by("numberline", "odd")
    assert found[["trials", "mean_rt_ms", "pae_pct", "bias_pct"]].to_numpy().tolist() == [
        [20, 900, 0, 0],
        [20, 900, 4, -4],
    ]
    assert found["accuracy_pct"].isna().all()
    assert "Its 40 levels are too many to plot" in Path("out/report.html").read_text(encoding="utf-8")
