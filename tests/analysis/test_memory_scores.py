"""Scoring the span tasks, n-back, mental arithmetic and switching: by hand, on real data, and with planted values."""

from random import Random
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import analysis
from experiments.booth.simulated.display import virtual_station
from experiments.support.nback import Detector
from experiments.support.span import Rememberer
from experiments.support.switching import Switcher
from tests.helpers import play, stop_after, tries, write_csv

Z = NormalDist().inv_cdf


def scored(task, names, rows, **shared):
    rows = [{"participant": "x", "task": task, **shared, **dict(zip(names.split(), row, strict=True))} for row in rows]
    results = analysis.load(write_csv("own.csv", rows))
    assert not len(results.problems.query("severity != 'note'")), results.problems["message"].tolist()
    return results.summary(task).iloc[0]


@pytest.mark.parametrize("task", ["digitspan", "nback", "switching"])
def test_other_labs_data(real_data, task):
    expected = pd.read_csv(real_data / task / "expected.csv", index_col="participant")
    results = analysis.load(real_data / task / "trials.csv")
    assert results.problems.empty
    found = results.summary(task).set_index("participant").loc[expected.index, expected.columns]
    np.testing.assert_allclose(found.to_numpy(dtype=float), expected, atol=1e-5)


@pytest.mark.parametrize("task", ["digitspan", "corsi"])
def test_spans_by_hand(task):
    rows = [
        ("forward", "4|7|2", "4|7|2"),
        ("forward", "4|7|2", "0|4|7|2"),
        ("forward", "1|2|3|4", "1 | 2 | 3 | 4"),
        ("forward", "1|2|3|4|5", ""),
        ("backward", "1|11", "11|1"),
        ("backward", "1|11", "1|11"),
        ("backward", "11|1|2", "2|11|1"),
    ]
    run = scored(task, "direction presented recalled", rows)
    names = ("correct", "longest", "mean_span", "total_score")
    assert [run[f"forward_{name}"] for name in names] == [2, 4, 2.5 + 0.5 + 1, 8]
    assert [run[f"backward_{name}"] for name in names] == [1, 2, 1.5 + 0.5, 2]
    none_right = scored(task, "direction presented recalled", rows[3:4])
    assert (none_right["forward_longest"], pd.isna(none_right["backward_longest"])) == (0, True)


def test_a_span_table_that_could_be_misread_is_refused():
    row = {"participant": "x", "direction": "forward", "presented": "4|7", "recalled": "4|7"}
    assert "fit digitspan and corsi" in analysis.load(write_csv("own.csv", [row])).problems["message"][0]
    for cell in ("472", "4;;7", "[4, 7"):
        results = analysis.load(write_csv("own.csv", [row, row | {"presented": cell}]), task="corsi")
        assert (results.tasks, "column presented" in results.problems["message"][0]) == ([], True)


def test_n_back_by_hand_in_any_row_order():
    first = zip("ABaCAcC", (1, 0, 1, 1, 0, 1, 0), (100, "", 400, 900, "", 600, ""), strict=True)
    rows = [(1, 2, *row) for row in first] + [(2, 1, "C", 0, ""), (2, 1, "C", 1, 800), (2, 1, "D", 0, "")]
    rows = [(at, *row) for at, row in enumerate(rows, 1)]
    run = scored("nback", "trial block n item pressed rt_ms", Random(1).sample(rows, len(rows)))
    assert [run[name] for name in ("hits", "misses", "false_alarms", "correct_rejections")] == [3, 1, 1, 2]
    assert run["d_prime"] == pytest.approx(Z(3.5 / 5) - Z(1.5 / 4))
    assert run["criterion"] == pytest.approx(-(Z(3.5 / 5) + Z(1.5 / 4)) / 2)
    assert (run["mean_rt_ms"], run["mean_n"], run["max_n"]) == (600, 1.5, 2)


def test_never_pressing_is_flagged_though_most_trials_are_then_right():
    play("nback", Detector(d_prime=0, fading=1, lure_pull=0, base_ms=500, noise=Random(1)), participant="guesses")
    play("nback", lambda about: Detector(9, 1, 0, 500, Random(1))((about[0], [])), participant="sleeps")
    play("nback", participant="tries")
    flags = analysis.load("data").summary("nback").set_index("participant")["flags"].fillna("")
    assert flags.to_dict() == {"guesses": "chance_accuracy", "sleeps": "chance_accuracy", "tries": ""}


def test_mental_arithmetic_by_hand():
    rows = [
        (1, "addition", 3, 4, 7, 1000),
        (1, "division", 12, 4, 3, 2000),
        (1, "division", 12, 3, 3, 900),
        (1, "addition", 30, 4, "", ""),
        (2, "addition", 5, 4, 9, 3000),
    ]
    names = "block operation operand1 operand2 response rt_ms"
    run = scored("fluency", names, rows, limit_s=30)
    assert [run[name] for name in ("correct_per_min", "attempted", "accuracy_pct", "mean_rt_ms")] == [3, 4, 75, 2000]
    assert (run["addition_correct_per_min"], run["division_correct_per_min"], run["division_attempted"]) == (2, 2, 2)
    assert pd.isna(run["subtraction_attempted"])
    assert pd.isna(scored("fluency", names, rows)["correct_per_min"])


def test_switching_by_hand():
    pure = [(1, "a", 1, 9000), (1, "a", 1, 500), (1, "a", 1, 600)]
    mixed = [
        (2, "a", 1, 9000),
        (2, "a", 1, 700),
        (2, "b", 1, 1000),
        (2, "b", 0, 50),
        (2, "a", 1, 9000),
        (2, "a", 1, 900),
    ]
    run = scored("switching", "block rule correct rt_ms", [*pure, *mixed, (2, "b", 0, "")])
    assert (run["switch_cost_ms"], run["mixing_cost_ms"], run["mean_rt_ms"]) == (200, 250, 740)
    assert (run["switch_cost_errors_pct"], run["accuracy_pct"]) == (pytest.approx(0), 80)


def recovered(task, model, score, runs, **options):
    for seed in range(1, runs + 1):
        play(task, model(Random(seed)), participant=f"P{seed}", seed=seed, **options)
    return analysis.load("data").summary(task)[score].astype(float).mean()


@pytest.mark.parametrize("task", tries(["corsi"], ["digitspan", "corsi"]))
def test_planted_spans_are_recovered(task):
    """Where half of the sequences are right. Block span stops early, which costs it about a quarter of an item."""
    found = recovered(
        task,
        lambda rng: Rememberer({"forward": 6.5, "backward": 4}, rng),
        ["forward_mean_span", "backward_mean_span"],
        30,
    )
    np.testing.assert_allclose(found, [6.5, 4], atol=0.3)


@pytest.mark.parametrize("planted", tries([2.5], [1, 2.5]))
def test_a_planted_d_prime_is_recovered(planted):
    found = recovered("nback", lambda rng: Detector(planted, 1, 0, 500, rng), ["d_prime", "criterion"], 20)
    np.testing.assert_allclose(found, [planted, 0.2], atol=0.15)


def test_planted_costs_are_recovered():
    found = recovered(
        "switching", lambda rng: Switcher(600, 150, 400, 0.03, rng), ["switch_cost_ms", "mixing_cost_ms"], 20
    )
    np.testing.assert_allclose(found, [400, 150], atol=20)


def test_another_programs_own_columns_change_no_switch_cost():
    rows = [(1, "a", 500, "repeat")] * 3 + [
        (2, rule, time, "first") for rule, time in zip("aabb", (1, 600, 900, 600), strict=True)
    ]
    names = ("block", "rule", "rt_ms", "transition")
    table = [{"participant": "x", "correct": 1, "segment": 1, **dict(zip(names, row, strict=True))} for row in rows]
    run = analysis.load(write_csv("own.csv", table)).summary("switching").iloc[0]
    assert (run["switch_cost_ms"], run["mixing_cost_ms"]) == (300, 100)


@pytest.mark.parametrize(("recalled", "severity"), [("472", "error"), ("47", "error")])
def test_a_recall_without_separators_is_not_just_wrong(recalled, severity):
    row = {"participant": "x", "direction": "forward", "presented": "|".join(recalled), "recalled": recalled}
    assert analysis.load(write_csv("own.csv", [row]), task="digitspan").problems["severity"][0] == severity


@pytest.mark.parametrize(
    ("task", "count"), [("nback", "hits misses false_alarms correct_rejections"), ("fluency", "attempted")]
)
def test_a_breakdown_leaves_out_what_is_not_scored(task, count):
    play(task, station=stop_after(virtual_station(), 20))
    play(task, resume=True)
    results = analysis.load("data")
    assert results.by(task, "phase")["trials"].tolist() == [results.summary(task)[count.split()].iloc[0].sum()]


def test_a_mistyped_rule_is_pointed_out():
    rules = ["a", "a", "b", "b", "a", "aa", "b", "b"]
    rows = [{"participant": "x", "block": 1, "rule": rule, "correct": 1, "rt_ms": 700} for rule in rules]
    (problem,) = analysis.load(write_csv("own.csv", rows)).problems.to_dict("records")
    assert (problem["severity"], problem["row"], "mistyped" in problem["message"]) == ("error", 7, True)


def test_a_block_whose_n_or_time_limit_changes_is_not_scored():
    nback = [{"participant": "x", "block": 1, "n": n, "item": "A", "pressed": 0} for n in (1, 1, 2, 2)]
    problem = {"participant": "x", "operation": "addition", "operand1": 1, "operand2": 2, "response": 3, "rt_ms": 900}
    fluency = [problem | {"limit_s": limit_s} for limit_s in (60, 60, 30)]
    for task, rows in (("nback", nback), ("fluency", fluency)):
        results = analysis.load(write_csv("own.csv", rows), task=task)
        assert (results.tasks, results.problems["row"][0]) == ([], 4)
