"""Arithmetic production: its problems, its scores and its procedure."""

import itertools
import shutil
from collections import Counter
from pathlib import Path

import pytest

import analysis
from conditions.errors import NumboothError
from conditions.production.design import make_plan
from experiments.booth.model_input import Reply
from tests.helpers import ROOT, events, play, settings, trials, tries, write_csv

SIGNS = {"addition": "+", "subtraction": "-", "multiplication": "*", "division": "/"}


def facts(problems):
    return [(problem.operation, problem.operand1, problem.operand2) for problem in problems]


@pytest.mark.parametrize("seed", range(tries(10, 300)))
def test_half_of_each_operations_problems_are_small_and_none_comes_twice(seed):
    plan = make_plan(settings("production", operations=list(SIGNS)), seed)
    sizes = Counter((name, (a / b if name == "division" else a) + b <= 10) for name, a, b in facts(plan.test))
    assert sizes == {(name, is_small): 15 for name in SIGNS for is_small in (True, False)}
    assert len(set(facts(plan.practice + plan.test))) == 6 + 120
    assert max(len(list(alike)) for _, alike in itertools.groupby(name for name, _, _ in facts(plan.test))) <= 4


ROWS = [
    ("addition", 3, 4, 7, 600, "remembered"),
    ("addition", 8, 7, 15, 1000, "derived"),
    ("addition", 9, 6, 15, 1400, "counted"),
    ("addition", 3, 5, 15, 800, "remembered"),  # The product.
    ("multiplication", 2, 3, 6, 700, "remembered"),
    ("multiplication", 6, 9, 54, 1600, "remembered"),
    ("multiplication", 7, 8, 48, 2000, "remembered"),  # In the table of 8.
    ("multiplication", 3, 4, 7, 900, "other"),  # The sum.
    ("multiplication", 7, 6, 41, 900, ""),
    ("subtraction", 13, 6, "", "", ""),
]
NAMES = ("operation", "operand1", "operand2", "response", "rt_ms", "strategy")


def test_the_scores_of_a_small_table_are_those_worked_out_on_paper():
    write_csv("p.csv", [{"participant": "P1", **dict(zip(NAMES, row, strict=True))} for row in ROWS])
    results = analysis.load("p.csv")
    expected = {
        "accuracy_pct": 50,
        "mean_rt_ms": 1060,
        "size_effect_ms": 4000 / 3 - 650,
        "addition_accuracy_pct": 75,
        "addition_size_effect_ms": 600,
        "multiplication_mean_rt_ms": 1150,
        "multiplication_size_effect_ms": 900,
        "subtraction_accuracy_pct": 0,
        "table_errors": 1,
        "operation_errors": 2,
        "other_errors": 1,
        "timeouts": 1,
        "remembered_pct": 62.5,
        "counted_pct": 12.5,
    }
    assert results.summary("production").iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert results.trials("production")["error_kind"].dropna().tolist() == ["operation", "table", "operation", "other"]


def test_a_table_that_could_be_mental_arithmetic_too_is_asked_about(cli):
    rows = [{"participant": "P1", **dict(zip(NAMES[:5], row, strict=False))} for row in ROWS]
    write_csv("p.csv", rows)
    assert "Its columns fit fluency and production. Say which with --task" in cli("analyze", "p.csv", "--out", "o")[1]
    assert list(analysis.load("p.csv", task="production").tasks) == ["production"]
    assert list(analysis.load(write_csv("f.csv", [row | {"limit_s": 60} for row in rows])).tasks) == ["fluency"]


def test_a_typed_answer_is_timed_to_its_first_key_and_only_an_answer_is_followed_by_the_strategy():
    replies = iter([Reply(12, 700), Reply("counted", 500), Reply(None, 0)] * 3)
    play("production", lambda _: next(replies), protocol="demo", overrides={"strategies": True, "practice_problems": 0})
    cells = [(row["response"], row["rt_ms"], row["submit_ms"], row["strategy"], row["unscored"]) for row in trials()]
    assert cells == [("12", "700.00", "1260.00", "counted", ""), ("", "", "", "", "")] * 3
    assert [event["duration_s"] for event in events() if event["event"] == "stimulus"][1] == "10.000000"


def test_a_conditions_file_gives_the_problems_and_one_that_cannot_be_answered_is_refused():
    path = Path(shutil.copy(ROOT / "conditions" / "production" / "example.csv", "list.csv"))
    play("production", conditions=path, overrides={"shuffle_conditions": False, "practice_problems": 0})
    assert [row["answer"] for row in trials()] == ["7", "8", "15", "15", "5", "3", "7", "7", "8", "15", "56", "54"]
    for row, why in (("subtraction,3,5", "its answer is -2"), ("division,3,0", "it divides by zero")):
        path.write_text(f"operation,operand1,operand2\n{row}\n", encoding="utf-8")
        with pytest.raises(NumboothError, match=f"Row 2: {why}"):
            play("production", conditions=path)
