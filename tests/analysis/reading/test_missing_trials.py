"""Trials that a map drops, or that a file lacks, in tasks where a trial's meaning depends on those before it."""

from pathlib import Path
from random import Random

import pytest

import analysis
from tests.helpers import read_csv, tries, write_csv

# Repeats after a right answer take 600, 620 and 640 ms, and such switches 900 and 920 ms: the cost is 290 ms.
SWITCHING = [
    ("size", 1, 700),
    ("size", 1, 600),
    ("colour", 1, 900),
    ("colour", 1, 620),
    ("size", 0, -1),
    ("colour", 1, 1400),
    ("colour", 1, 640),
    ("size", 1, 920),
    ("colour", 0, -1),
    ("colour", 1, 500),
]


def switching_rows(numbered=True):
    return [
        {"participant": "b1", "block": 1, "rule": rule, "correct": correct, "rt_ms": rt_ms}
        | ({"trial": number} if numbered else {})
        for number, (rule, correct, rt_ms) in enumerate(SWITCHING, 1)
    ]


def load(task, rows, rules=""):
    Path("map.toml").write_text(f'task = "{task}"\n{rules}', encoding="utf-8")
    return analysis.load(write_csv("theirs.csv", rows), map_file="map.toml")


def warnings(results):
    return " ".join(results.problems.query("severity != 'note'")["message"])


def test_a_value_that_means_no_answer_keeps_its_trial():
    results = load("switching", switching_rows(), '[missing]\nrt_ms = ["-1"]')
    (run,) = results.summary("switching").itertuples()
    assert (run.accuracy_pct, run.switch_cost_ms, run.mean_rt_ms, warnings(results)) == (80, 290, 736, "")


@pytest.mark.parametrize("numbered", [True, False])
def test_a_dropped_trial_still_came_before_the_next(numbered):
    results = load("switching", switching_rows(numbered), '[drop]\nrt_ms = ["-1"]')
    assert (results.summary("switching")["switch_cost_ms"].tolist(), warnings(results)) == ([290], "")
    assert len(results.trials("switching")) == 8


def test_a_gap_in_the_trial_numbers_is_a_gap():
    rows = [row for row in switching_rows() if row["rt_ms"] != -1]
    results = analysis.load(write_csv("theirs.csv", rows), task="switching")
    assert results.summary("switching")["switch_cost_ms"].tolist() == [290]
    assert "2 row(s) follow a gap" in warnings(results)


def test_a_trial_with_no_number_is_not_put_last():
    rows = switching_rows()
    rows[0]["trial"] = ""
    results = load("switching", rows, "[missing]\nrt_ms = -1")
    assert (results.tasks, "Row 2, column trial: the cell is empty" in warnings(results)) == ([], True)


@pytest.mark.parametrize("own_numbers", [True, False])
def test_dropped_screens_between_the_trials_leave_no_gap(own_numbers):
    rows = []
    for row in switching_rows():
        rows.append(row | {"part": "cross", "correct": "", "rt_ms": ""})
        rows.append(row | {"part": "test"})
    if own_numbers:
        rows = [row | {"trial": number} for number, row in enumerate(rows)]
    results = load("switching", rows, '[keep]\npart = "test"\n[missing]\nrt_ms = -1')
    assert (results.summary("switching")["switch_cost_ms"].tolist(), warnings(results)) == ([290], "")


def test_dropped_practice_is_not_the_first_trials_neighbour():
    practice = {"participant": "b1", "block": 1, "rule": "colour", "correct": 1, "rt_ms": 800, "part": "practice"}
    rows = [practice, *(row | {"part": "test"} for row in switching_rows(numbered=False))]
    results = load("switching", rows, '[keep]\npart = "test"\n[missing]\nrt_ms = -1')
    assert results.summary("switching")["switch_cost_ms"].tolist() == [290]


def nback_rows():
    """In this 2-back block, the third, fifth and sixth items are targets, and only they were pressed for."""
    return [
        {"participant": "b1", "block": 1, "n": 2, "trial": number, "item": item, "pressed": pressed, "note": note}
        for number, (item, pressed, note) in enumerate(zip("ABACACB", "0010110", "...x...", strict=True), 1)
    ]


def test_a_dropped_item_was_still_seen():
    (run,) = load("nback", nback_rows(), '[drop]\nnote = "x"').summary("nback").itertuples()
    assert (run.hits, run.misses, run.false_alarms, run.correct_rejections) == (3, 0, 0, 1)


def test_an_item_whose_partner_is_not_in_the_file_is_not_scored():
    results = load("nback", [row for row in nback_rows() if row["note"] != "x"])
    (run,) = results.summary("nback").itertuples()
    assert (run.hits, run.misses, run.false_alarms, run.correct_rejections) == (2, 0, 0, 1)
    assert "1 row(s) follow a gap" in warnings(results)


def test_a_dropped_timeout_still_ends_a_streak():
    rows = [{"participant": "b1", "value": 2, "response": answer, "rt_ms": 500} for answer in (2, 2, "late", 2, 2, 2)]
    results = load("subitizing", rows, '[drop]\nresponse = "late"')
    assert results.summary("subitizing")["best_streak"].tolist() == [3]


@pytest.mark.parametrize("seed", range(tries(3, 50)))
def test_dropping_any_rows_changes_no_other_trials_transition(seed):
    rng = Random(seed)
    rows = [
        {"participant": who, "block": block, "rule": rng.choice("ab"), "correct": 1, "rt_ms": 500 + number}
        for who in ("p", "q")
        for block in (1, 2)
        for number in range(20)
    ]
    expected = []
    for index, row in enumerate(rows):
        if index % 20 and rng.random() < 0.3:
            row["rt_ms"] = -1
        elif index % 20:
            expected.append("repeat" if row["rule"] == rows[index - 1]["rule"] else "switch")
        else:
            expected.append("first")
    assert load("switching", rows, "[drop]\nrt_ms = -1").trials("switching")["transition"].tolist() == expected


def test_real_switch_costs_are_the_same_with_the_timeouts_dropped(real_data):
    Path("map.toml").write_text('task = "switching"\n[drop]\nrt_ms = ""', encoding="utf-8")
    results = analysis.load(real_data / "switching" / "trials.csv", map_file="map.toml")
    assert len(results.trials("switching")) < len(read_csv(real_data / "switching" / "trials.csv"))
    expected = {
        row["participant"]: float(row["switch_cost_ms"]) for row in read_csv(real_data / "switching" / "expected.csv")
    }
    assert results.summary("switching").set_index("participant")["switch_cost_ms"].to_dict() == pytest.approx(
        expected, abs=1e-3
    )


def test_a_trial_with_no_answer_is_wrong_whatever_their_column_says():
    rows = [row | {"correct": 1} for row in switching_rows()]
    assert load("switching", rows, "[missing]\nrt_ms = -1").summary("switching")["accuracy_pct"].tolist() == [80]


@pytest.mark.parametrize("stray_press", [0, 1])
def test_a_fixation_cross_that_has_an_item_and_an_answer_is_no_trial(stray_press):
    rows = []
    for row in nback_rows():
        del row["trial"]
        rows += [row | {"item": "+", "pressed": 0, "note": "cross"}, row]
    rows[4]["pressed"] = stray_press
    (run,) = load("nback", rows, '[drop]\nnote = "cross"').summary("nback").itertuples()
    assert (run.hits, run.misses, run.false_alarms) == (3, 0, 0)


def test_screens_that_repeat_the_trials_cue():
    def with_screens(rt_ms):
        rows = []
        for row in switching_rows(numbered=False):
            rows += [row | {"part": "cue", "correct": 0, "rt_ms": rt_ms}, row | {"part": "test"}]
        return rows

    rules = '[keep]\npart = "test"\n[missing]\nrt_ms = -1'
    assert load("switching", with_screens("null"), rules).summary("switching")["switch_cost_ms"].tolist() == [290]
    ambiguous = load("switching", with_screens(300), rules)
    assert (ambiguous.tasks, "dropped_rows_are" in warnings(ambiguous)) == ([], True)
    told = load("switching", with_screens(300), f'dropped_rows_are = "screens"\n{rules}')
    assert told.summary("switching")["switch_cost_ms"].tolist() == [290]
