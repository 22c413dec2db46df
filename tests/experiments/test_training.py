"""Adaptation, level-ups and progress across runs, in both Eucalculia modes."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

import analysis
from conditions.errors import NumboothError
from conditions.relational import design as relational
from conditions.relational.row import Row as RelationalRow
from conditions.subitizing import design as subitizing
from conditions.subitizing.row import Row as SubitizingRow
from experiments.booth.model_input import Reply
from experiments.booth.simulated.display import virtual_station
from experiments.session.request import Request, prepare
from experiments.task import load_task
from tests.helpers import events, play, read_csv, settings, simulate, stop_after, trials, tries

SHARED = {"training": True, "level": 1, "max_value": 4, "flash_ok": True}


def entered(value, right=True, after_mask_ms=100, **changes):
    row = SubitizingRow(
        **SHARED, value=value, response=value + (not right), rt_ms=900 + after_mask_ms, submit_ms=None, mask_end_ms=900
    )
    return replace(row, **changes)


def pair(right=True, rt_ms=900, depth=0, layer=0, category="equal", **changes):
    row = RelationalRow(
        **SHARED,
        cycle=1,
        depth=depth,
        layer=layer,
        category=category,
        variant="",
        question="",
        truth="Y",
        response="NY"[right],
        rt_ms=rt_ms,
    )
    return replace(row, **changes)


def after_subitizing(rows, **overrides):
    return subitizing.make_plan(settings("subitizing", **overrides), 0, saved=rows)


def after_relational(rows, **overrides):
    return relational.make_plan(settings("relational", **overrides), 0, saved=rows)


@pytest.mark.parametrize(
    ("rows", "exposure_ms"),
    [
        ([entered(2, after_mask_ms=600)], 682),
        ([entered(2, after_mask_ms=600.01)], 750),
        ([entered(2, right=False)], 750),
        ([entered(2)] * 3 + [entered(2, right=False)], 750 - 3 * 68 + 170),
        ([entered(2)] * 15, 70),
        ([entered(2, flash_ok=False), entered(2, phase="practice"), entered(3)], 750),
    ],
)
def test_subitizing_exposure(rows, exposure_ms):
    assert after_subitizing(rows).exposure_ms(2) == exposure_ms


def test_subitizing_level_rises_when_the_last_value_reaches_138_ms():
    rows = [entered(value) for value in (1, 2, 3, 4) for _ in range(9)]
    assert after_subitizing(rows[:-1]).level == 1
    assert after_subitizing(rows, mastered_ms=137).level == 1
    plan = after_subitizing(rows)
    assert (plan.level, [plan.exposure_ms(value) for value in plan.values]) == (2, [138, 138, 138, 138, 750])
    drawn = Counter(plan.flash(index).quantity.value for index in range(2000))
    assert drawn[5] > 3 * drawn[1] > 300


@pytest.mark.parametrize(
    ("rows", "start_level", "level"),
    [
        ([pair()] * 15, 1, 1),
        ([pair()] * 16, 1, 2),
        ([pair(False)] * 2 + [pair()] * 14, 1, 2),
        ([pair(False)] * 3 + [pair()] * 13, 1, 1),
        ([pair(False)] * 3 + [pair()] * 14, 1, 2),
        ([pair(rt_ms=1200)] * 16, 1, 2),
        ([pair(rt_ms=1200)] * 15 + [pair(rt_ms=1200.01)], 1, 1),
        ([pair(False, rt_ms=9000)] + [pair()] * 15, 1, 2),
        ([pair()] * 15 + [pair(flash_ok=False), pair(phase="practice"), pair(layer=1, depth=1)], 1, 1),
        ([pair()] * 19, 2, 2),
        ([pair(False)] * 3 + [pair()] * 17, 2, 3),
        ([pair(False)] * 4 + [pair()] * 16, 2, 2),
        ([pair()] * 35, 1, 2),
        ([pair()] * 36, 1, 3),
        ([pair()] * 99, 8, 8),
    ],
)
def test_relational_level_up(rows, start_level, level):
    assert after_relational(rows, start_level=start_level).level == level


def test_a_relational_rise_waits_for_the_end_of_the_cycle_and_survives_a_break():
    plan = after_relational([])
    for _ in range(16):
        plan.take(pair(depth=3))
    assert plan.level == 1
    plan.take(pair(depth=3, layer=3))
    assert plan.level == 2
    assert after_relational([pair(depth=3)] * 16).level == 2


@pytest.mark.parametrize(
    ("rows", "exposure_ms"),
    [
        ([pair()], 1290),
        ([pair(False)], 1360),
        ([pair(False)] * 9, 1500),
        ([pair()] * 120, 300),
        ([pair(False, layer=2)], 1300),
    ],
)
def test_relational_exposure(rows, exposure_ms):
    assert after_relational(rows).exposure_ms == exposure_ms


def test_weak_and_slow_categories_weigh_more_within_the_cap():
    kinds = {"equal": (True, 400), "left_larger": (True, 1700), "same_parity": (False, 900)}
    plan = after_relational(
        [pair(right, rt_ms, category=name) for name, (right, rt_ms) in kinds.items() for _ in range(12)]
    )
    good, slow, weak = (plan.weight(0, name) for name in kinds)
    assert good < slow < weak <= 4 * good


@pytest.mark.parametrize(("task", "top", "sessions"), [("relational", 8, 14), ("subitizing", 11, 22)][: tries(1, 2)])
def test_a_good_model_reaches_the_top_and_a_guesser_stays_at_the_first(task, top, sessions):
    simulate(task, "good", sessions=sessions, seed=8, show_results=False)
    levels = list(analysis.load("good").summary(task)["level"])
    assert levels == sorted(levels)
    assert levels[0] < 4
    assert levels[-1] == top
    rng = Random(0)

    def guess(about):
        entries = str(rng.randint(1, 4)) if task == "subitizing" or about.layer == 1 else rng.choice("YN")
        return Reply(entries, 400)

    for session in range(1, tries(4, 7)):
        play(task, guess, session=session, seed=session)
    assert set(analysis.load("data").summary(task)["level"]) == {1}


def flawless(about):
    return Reply(about.truth if hasattr(about, "truth") else str(about.quantity.value), 400)


def test_ending_runs_loses_no_progress():
    """Forty right answers take 400 ms off and pass two windows (16 and 20), however they are split."""
    overrides = {"depth": 0, "tutorial": False}
    for stop_at in (7, 20, 40):
        assert not play(
            "relational", flawless, station=stop_after(virtual_station(), stop_at), overrides=overrides
        ).complete
    play("relational", flawless, participant="p1", session=2, overrides=overrides)
    first = trials(which="ses-2_task-relational_run-1")[0]
    assert (first["level"], first["exposure_ms"]) == ("3", "900")


def test_subitizing_exposures_carry_over_under_each_runs_own_settings():
    play("subitizing", flawless, overrides={"trials": 12, "shorter_ms": 10})
    seen = Counter(row["value"] for row in trials())
    play("subitizing", flawless, session=2, overrides={"adaptive": False})
    assert {(row["value"], int(row["exposure_ms"])) for row in trials(which="ses-2*run-1")} == {
        (value, 750 - 10 * seen[value]) for value in "1234"
    }


@pytest.mark.parametrize("task", ["subitizing", "relational"])
def test_assessments_and_simulations_leave_training_alone(task, tmp_path):
    play(task, flawless, protocol="assessment")
    assert prepare(load_task(task), Request("P1", tmp_path / "data", simulated=True)).plan.level == 1
    play(task, flawless)
    trained = prepare(load_task(task), Request("P1", tmp_path / "data", simulated=True))
    assert trained.run.notes == [f"Training day 1 · level {trained.plan.level}"]
    assert trained.plan.level > 1
    assert prepare(load_task(task), Request("P1", tmp_path / "data")).plan.level == 1
    play(task, flawless, protocol="assessment")
    before, after = ([(row["level"], row["exposure_ms"]) for row in trials(which=f"run-{run}")] for run in (1, 3))
    assert before == after


@pytest.mark.parametrize("damage", ["meta", "missing", "cell"])
def test_unreadable_history_refuses_the_run(damage):
    files = play("subitizing").files
    if damage == "meta":
        files.meta.write_text("{", encoding="utf-8")
    elif damage == "missing":
        files.trials.unlink()
    else:
        files.trials.write_bytes(files.trials.read_bytes().replace(b",test,7,", b",test,seven,"))
    with pytest.raises(NumboothError, match=r"history cannot be read.*run-1"):
        play("subitizing", session=2)


def test_only_a_first_run_has_the_tutorial_and_only_for_new_layers():
    practice = [
        [
            int(row["depth"])
            for row in read_csv(play("relational", overrides={"depth": depth}).files.trials)
            if row["phase"] == "practice"
        ]
        for depth in (1, 1, 2)
    ]
    assert practice == [[0, 1, 1, 1], [], [2] * 7]


def test_a_wrong_answer_gets_a_review_and_a_right_one_brief_feedback():
    simulate("relational")
    followed = {event["trial"]: event["event"] for event in events() if event["event"] in ("review", "feedback")}
    assert followed == {row["trial"]: "feedback" if row["correct"] == "1" else "review" for row in trials()}
