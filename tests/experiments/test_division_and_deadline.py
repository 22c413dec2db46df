"""Arithmetic's division and response deadline, and what is offered when a design is impossible."""

import json
import re
import time
from collections import Counter
from random import Random

import pytest

import analysis
from conditions.arithmetic.design import make_plan
from conditions.errors import NumboothError
from experiments.booth.model_input import Reply
from tests.helpers import events, play, saved_count, sets, settings, trials, write_csv

FOUR = ["addition", "subtraction", "multiplication", "division"]


def test_division_is_exact_balanced_and_sized_as_the_product_that_it_undoes():
    own = settings("arithmetic", operations=FOUR)
    for seed in range(200):
        divisions = [one for one in make_plan(own, seed).test if one.operation == "division"]
        drawn = [(one.operand1, one.operand2, one.shown) for one in divisions]
        assert all(a % b == 0 and 2 <= a // b <= 9 and 2 <= b <= 9 and shown >= 1 for a, b, shown in drawn)
        assert Counter(a // b + b > 10 for a, b, _ in drawn) == {False: 15, True: 15}
        assert Counter(abs(shown - a // b) for a, b, shown in drawn) == {0: 15, 1: 5, 2: 5, 5: 5}
        assert len({(a, b) for a, b, _ in drawn}) == 30


def test_division_is_saved_coded_and_scored_without_bands():
    play("arithmetic", overrides={"operations": FOUR})
    rows = [row for row in trials() if (row["operation"], row["phase"]) == ("division", "test")]
    codes = {event["trial"]: int(event["trigger"]) for event in events() if event["event"] == "stimulus"}
    assert [codes[row["trial"]] for row in rows] == [
        80 + 10 * (row["size"] == "large") + int(row["distance"]) for row in rows
    ]
    right = [
        (int(row["operand1"]) == int(row["operand2"]) * int(row["shown"])) == (row["response"] == "T") for row in rows
    ]
    results = analysis.load("data")
    score = results.summary("arithmetic").iloc[0]
    assert (score["division_accuracy_pct"], results.problems.empty) == (pytest.approx(100 * sum(right) / 30), True)
    assert score[["headline", "size_band", "addition_band"]].isna().all()


@pytest.mark.parametrize("divisor", [0, 2])
def test_a_division_with_no_whole_result_is_named(divisor):
    row = {"participant": "a", "operation": "division", "operand1": 7, "operand2": divisor, "shown": 3}
    (found,) = analysis.load(write_csv("own.csv", [row | {"response": "F", "rt_ms": 500}])).problems["message"]
    assert "does not divide operand1 exactly" in found


def test_a_late_answer_is_a_timeout_and_counts_as_wrong():
    def slow_when_large(problem):
        return Reply("F" if problem.off_by else "T", 1300 if problem.operand1 + problem.operand2 > 10 else 900)

    play("arithmetic", slow_when_large, overrides={"deadline_ms": 1000})
    late = [row for row in trials() if row["size"] == "large"]
    assert {(row["response"], row["rt_ms"], row["correct"], row["timed_out"], row["deadline_ms"]) for row in late} == {
        ("", "", "0", "1", "1000")
    }
    stimuli = [event for event in events() if event["event"] == "stimulus"]
    assert {event["frames_shown"] for event in stimuli if event["trial"] in {row["trial"] for row in late}} == {"60"}
    score = analysis.load("data").summary("arithmetic").iloc[0]
    assert score[["timeouts", "timeouts_pct", "accuracy_pct", "mean_rt_ms"]].tolist() == pytest.approx(
        [45, 50, 50, 900]
    )
    assert score[["headline", "addition_band"]].isna().all()


def test_a_childs_run_has_no_bands_whatever_its_protocol_is_called():
    play("arithmetic", overrides={"for_children": True})
    assert analysis.load("data").summary("arithmetic")[["headline", "addition_band"]].isna().all(axis=None)


def test_the_deadline_in_a_real_window(rig):
    quick = {"problems_per_operation": 2, "distances": [1], "practice_problems": 1, "countdown_s": 0}
    rig.run("arithmetic", *sets(operations=FOUR, deadline_ms=700, fixation_ms=300, **quick))
    rig.turn_page("deadline-instructions")
    for at in range(9):
        rig.next_stimulus()
        if at % 2:
            time.sleep(0.05)  # The rig can see a pixel change before the flip has returned.
            rig.press("t")
        rig.until(lambda at=at: saved_count() == at + 1)
        if not at:
            rig.until(lambda: rig.colour(0.4, 0.3)[0] > 80)
            rig.snap("deadline-feedback")
    rig.turn_page("deadline-results")
    assert rig.finish() == 0, rig.console
    assert "".join(row["timed_out"] for row in trials()) == "101010101"


def test_every_value_that_is_offered_for_an_impossible_design_works():
    rng, refused = Random(1), 0
    odd = {
        "problems_per_operation": [48, 60, 6000],
        "small_max_sum": [2, 6, 17, 40],
        "addends": [[9, 1], [1, 3], [7, 9]],
        "factors": [[2, 3], [6, 9]],
        "max_minuend": [3, 9],
        "distances": [[1, 2, 30], [9]],
        "practice_problems": [60, 500],
        "operations": [["division"], FOUR],
    }
    for _ in range(25):
        changes = {name: rng.choice(odd[name]) for name in rng.sample(list(odd), rng.randint(1, 3))}
        try:
            make_plan(settings("arithmetic", **changes), 1)
        except NumboothError as error:
            refused += 1
            for offer in re.fullmatch(r".* It works with (.*)\.", str(error))[1].split(", or with "):
                values = {name: json.loads(value) for name, value in (one.split(" = ") for one in offer.split(" and "))}
                assert make_plan(settings("arithmetic", **changes | values), 1).test
    assert refused > 15
