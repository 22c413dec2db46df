"""The designs of the span tasks, n-back, mental arithmetic and switching, by checkers that share no code with them."""

import itertools
from collections import Counter
from random import Random

import pytest

from conditions.corsi.design import Plan as CorsiPlan
from conditions.digitspan.design import Plan as DigitPlan
from conditions.errors import NumboothError
from conditions.fluency.design import Plan as FluencyPlan
from conditions.fluency.row import Row as FluencyRow
from conditions.nback.blocks import draw_block
from conditions.nback.design import n_after
from conditions.nback.row import Row as NBackRow
from conditions.switching.design import make_plan as switching_plan
from tests.helpers import settings, tries

SEEDS = range(tries(100, 1000))


def rights(text):
    return [mark == "+" for mark in text]


def test_digits_never_repeat_or_count():
    own, seen = settings("digitspan"), Counter()
    for seed in SEEDS:
        digits = DigitPlan(own, seed).series("forward", 3 + seed % 18, 0).items
        assert len(digits) == 3 + seed % 18
        steps = [later - earlier for earlier, later in itertools.pairwise(digits)]
        assert 0 not in steps
        assert not {(1, 1), (-1, -1)} & set(itertools.pairwise(steps))
        seen.update(digits)
    assert sorted(seen) == list(range(1, 10))
    assert max(seen.values()) < 1.2 * min(seen.values())


@pytest.mark.parametrize(
    ("direction", "marks", "length"),
    [
        ("forward", "", 3),
        ("backward", "", 2),
        ("forward", "+", 4),
        ("forward", "+-", 4),
        ("forward", "+--", 3),
        ("forward", "+++---", 5),
        ("forward", "+++----", 4),
        ("forward", "-+-", 4),
        ("forward", "--", 2),
        ("forward", "----", 2),
        ("forward", "+" * 13, 16),
        ("forward", "+" * 14, None),
    ],
)
def test_the_digit_staircase(direction, marks, length):
    assert DigitPlan(settings("digitspan"), 1).next_length(direction, rights(marks)) == length


def test_the_digit_staircase_stops_rising_at_the_longest():
    plan = DigitPlan(settings("digitspan", longest=5), 1)
    assert [plan.next_length("forward", rights("+" * count)) for count in (1, 2, 3)] == [4, 5, 5]


def test_no_block_comes_twice():
    own, firsts = settings("corsi"), set()
    for seed in SEEDS:
        blocks = CorsiPlan(own, seed).series("backward", 2 + seed % 8, 0).items
        assert len(set(blocks)) == len(blocks) == 2 + seed % 8
        firsts.add(blocks[0])
    assert firsts == set(range(1, 10))


@pytest.mark.parametrize(
    ("marks", "length"),
    [
        ("", 2),
        ("-", 2),
        ("--", None),
        ("-+", 3),
        ("+-", 3),
        ("+--", 3),
        ("+---", None),
        ("+" * 15, 9),
        ("+" * 16, None),
    ],
)
def test_block_span_goes_on_while_one_of_two_is_right(marks, length):
    assert CorsiPlan(settings("corsi"), 1).next_length("forward", rights(marks)) == length


@pytest.mark.parametrize("protocol", ["standard", "dual"])
def test_a_block_has_exactly_its_targets_and_lures(protocol):
    own = settings("nback", protocol)
    for seed in SEEDS:
        n = 1 + seed % 12
        block, targets = draw_block(own, n, Random(seed)), []
        assert len(block.trials) == 20 + n
        for items in zip(*block.trials, strict=True):
            names = [item.name for item in items]
            assert set(names) <= set({"position": "12345678", "sound": "CHKLQRST"}.get(items[0].channel, own.letters))
            found = {at for at in range(n, 20 + n) if names[at] == names[at - n]}
            near = {
                at
                for at in range(n, 20 + n)
                for back in {n - 1, n + 1} - {0}
                if at >= back and names[at] == names[at - back]
            }
            assert (len(found), len(near - found)) == (6, 2)
            assert found == {at for at, item in enumerate(items) if item.is_target}
            assert near - found == {at for at, item in enumerate(items) if item.is_lure}
            targets.append(found)
        assert len(set.intersection(*targets)) == (2 if protocol == "dual" else 6)
    assert not set("AEIOUY") & set(own.letters)


@pytest.mark.parametrize(
    ("n", "errors", "following"),
    [
        (2, {"letter": 2}, 3),
        (2, {"letter": 3}, 2),
        (2, {"letter": 5}, 2),
        (2, {"letter": 6}, 1),
        (1, {"letter": 6}, 1),
        (12, {"letter": 0}, 12),
        (2, {"position": 2, "sound": 2}, 3),
        (2, {"position": 3, "sound": 0}, 2),
        (2, {"position": 0, "sound": 3}, 2),
        (2, {"position": 3, "sound": 2}, 2),
        (2, {"position": 3, "sound": 3}, 1),
    ],
)
def test_how_n_adapts(n, errors, following):
    shared = {"block": 1, "n": n, "item": "K", "pressed": False, "target": False, "lure": False, "adaptive": True}
    rows = [
        NBackRow(channel=channel, correct=correct, block_trials=20 + n, **shared)
        for channel, count in errors.items()
        for correct in [None] * n + [False] * count + [True] * (20 - count)
    ]
    assert n_after(rows, settings("nback", "adaptive" if len(errors) == 1 else "dual")) == following


def a_round(plan, operations, count, saved=()):
    rows, block = list(saved), len(saved) + 1
    for _ in range(count):
        shown = dict(vars(plan.problem(operations, block, rows)))
        del shown["listing"]
        rows.append(FluencyRow(block=block, limit_s=60, response=None, submit_ms=None, ends_block=False, **shown))
    return rows[len(saved) :]


def difficulty(row):
    """What a reader would say makes it hard: the sizes of its two parts, and whether a ten is crossed."""
    is_undoing = row.operation in ("subtraction", "division")
    small, large = sorted((row.answer if is_undoing else row.operand1, row.operand2))
    if row.operation in ("addition", "subtraction"):
        return row.operation, small > 9, large > 9, small % 10 + large % 10 > 10
    return row.operation, small > 5 and large < 10, large > 5, large > 9, large > 20


def test_two_rounds_of_mental_arithmetic_are_equally_hard_and_repeat_nothing():
    own, patterns = settings("fluency"), set()
    sums = {"addition": lambda a, b: a + b, "subtraction": lambda a, b: a - b, "multiplication": lambda a, b: a * b}
    for seed in SEEDS:
        plan = FluencyPlan(own, seed)
        operations = plan.rounds[0] if seed % 2 else [own.operations[seed // 2 % 4]]
        rows = a_round(plan, operations, 36)
        assert len({(row.operation, *sorted((row.operand1, row.operand2))) for row in rows}) == 36
        for row in rows:
            assert 0 < row.answer == sums.get(row.operation, lambda a, b: a / b)(row.operand1, row.operand2) < 1000
        patterns.add(tuple(map(difficulty, rows)))
    assert len(patterns) == 5
    assert all(len(set(pattern)) in (5, 20) for pattern in patterns)


def test_a_fresh_round_is_as_easy_as_the_one_that_it_replaces():
    plan = FluencyPlan(settings("fluency"), 1)
    first = a_round(plan, ["multiplication"], 30)
    second = a_round(plan, ["multiplication"], 30, first)
    assert list(map(difficulty, second)) == list(map(difficulty, first))
    assert len({(row.operand1, row.operand2) for row in second}) == 30


def test_switching_goes_clockwise_and_is_balanced():
    own = settings("switching")
    for seed in SEEDS:
        digits, letters, mixed = (block.test for block in switching_plan(own, seed).blocks)
        assert [pair.cell for pair in (*digits, *letters, *mixed)] == [1, 2] * 16 + [3, 4] * 16 + [1, 2, 3, 4] * 32
        assert [pair.transition for pair in mixed] == ["first", "repeat"] + ["switch", "repeat"] * 63
        for pairs in (digits, letters, mixed):
            assert all(one.letter != two.letter and one.digit != two.digit for one, two in itertools.pairwise(pairs))
            cells = Counter()
            for pair in pairs:
                assert (pair.letter in "GKMRAEIU", 2 <= pair.digit <= 9) == (True, True)
                by_digit, by_letter = "RL"[pair.digit % 2], "LR"[pair.letter in "AEIU"]
                assert (pair.side, pair.is_congruent) == (
                    by_digit if pair.cell < 3 else by_letter,
                    by_digit == by_letter,
                )
                cells[pair.cell, by_digit, by_letter] += 1
            assert set(cells.values()) == {8 if pairs is mixed else 4}
            assert max(len(list(run)) for _, run in itertools.groupby(pair.side for pair in pairs)) <= 4


@pytest.mark.parametrize(
    ("task", "changes", "said"),
    [
        ("nback", {"targets": 18}, "fewer than scored_trials"),
        ("nback", {"item_ms": 3000}, "could not be seen"),
        ("nback", {"adaptive": True}, "only the n to start from"),
        ("corsi", {"longest": 10}, "no block comes twice"),
        ("corsi", {"block_side": 50}, "overlaps"),
        ("digitspan", {"forward_start": 1}, "from shortest to longest"),
        ("switching", {"mixed_trials": 100}, "multiple of 16"),
    ],
)
def test_an_impossible_design_is_refused(task, changes, said):
    with pytest.raises(NumboothError, match=said):
        settings(task, **changes)


def test_no_problem_comes_twice_in_a_run_with_a_round_for_each_operation():
    own = settings("fluency", "operations")
    for seed in range(tries(10, 30)):
        plan = FluencyPlan(own, seed)
        rows = a_round(plan, own.operations, 4)
        for operations in plan.rounds:
            rows += a_round(plan, operations, 30, rows)
        assert len({(row.operation, row.operand1, row.operand2) for row in rows}) == 124
