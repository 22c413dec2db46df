"""The designs of the number check over 1,000 seeds, by checkers that share no code with them."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from conditions.arithmetic.design import make_plan as arithmetic_plan
from conditions.dots.design import make_plan as dots_plan
from conditions.errors import NumboothError
from conditions.numberline.design import make_plan as line_plan
from conditions.symbolic.design import make_plan as symbolic_plan
from tests.helpers import play, settings, tries

SEEDS = range(tries(40, 1000))


def longest_run(values):
    return max(len(list(run)) for _, run in itertools.groupby(values))


def measured(dots):
    """Number, total area and hull as shares of the field. The hull is from the dots' reach in 1,440 directions."""
    x, y, radius = np.array([(dot.x, dot.y, dot.radius) for dot in dots]).T
    assert (np.maximum(abs(x), abs(y)) + radius).max() < 0.95
    gaps = np.hypot(x[:, None] - x, y[:, None] - y) - radius[:, None] - radius + 9 * np.eye(len(x))
    assert gaps.min() > 0.4 * radius.max()
    step = math.tau / 1440
    angles = np.arange(1440)[:, None] * step
    reach = (x * np.cos(angles) + y * np.sin(angles) + radius).max(axis=1)
    sides = (np.roll(reach, 1) + np.roll(reach, -1) - 2 * math.cos(step) * reach) / math.sin(step)
    return len(dots), math.pi * (radius**2).sum() / 4, (reach * sides).sum() / 2 / 4


def cue_correlations(sides):
    """Of the log ratios of Size and of Spacing with that of number, and their SDs."""
    number, area, hull = np.log2([np.divide(right, left) for left, right in sides]).T
    cues = 2 * area - number, 2 * hull - number
    return [np.corrcoef(number, cue)[0, 1] for cue in cues], [cue.std() for cue in cues]


@pytest.mark.parametrize(
    ("protocol", "ratios", "each"),
    [
        ("standard", (2, 1.5, 1.33, 1.2, 1.125), 16),
        ("battery", (2, 1.5, 1.33, 1.2, 1.125), 8),
        ("child", (3, 2, 1.5, 1.25), 6),
    ],
)
def test_dots(protocol, ratios, each):
    own, drawn, worst = settings("dots", protocol), [], 0
    for seed in SEEDS:
        test = dots_plan(own, seed).test
        numbers = [(pair.left.count, pair.right.count) for pair in test]
        assert all(8 <= count <= 32 for pair in numbers for count in pair)
        cells = Counter(
            (ratio, a > b) for a, b in numbers for ratio in ratios if abs(max(a / b, b / a) / ratio - 1) < 0.011
        )
        assert cells == dict.fromkeys(itertools.product(ratios, (True, False)), each)
        assert longest_run(a > b for a, b in numbers) <= 4
        asked = [[(side.count, side.area, side.hull) for side in (pair.left, pair.right)] for pair in test]
        worst = max(worst, *np.abs(cue_correlations(asked)[0]))
        for at in (0, 1):
            drawn.append([measured(side.marks()) for side in (test[at].left, test[at].right)])
            assert np.allclose(drawn[-1], asked[at], rtol=0.005)
    correlations, spreads = cue_correlations(drawn)
    print(f"as drawn, r = {np.round(correlations, 3)}; the worst run's |r| is {worst:.3f}")
    assert worst < 0.1
    assert max(np.abs(correlations)) < max(0.1, 3 / len(drawn) ** 0.5)
    assert min(spreads) > 1


@pytest.mark.parametrize("cues", [1, 6])
@pytest.mark.parametrize(
    ("fewest", "most", "ratios"), [(5, 30, [6]), (5, 6, [1.2]), (5, 100, [6, 1.1]), (96, 100, [1.02])]
)
def test_dots_can_be_laid_out_at_the_limits_of_the_settings(fewest, most, ratios, cues):
    own = settings(
        "dots", ratios=ratios, fewest_dots=fewest, most_dots=most, size_ratio=cues, spacing_ratio=cues, trials=4
    )
    for pair in dots_plan(own, 1).test[: tries(1, 4)]:
        for side in (pair.left, pair.right):
            assert measured(side.marks()) == pytest.approx((side.count, side.area, side.hull), rel=0.005)


@pytest.mark.parametrize(("protocol", "times"), [("standard", 2), ("battery", 1), ("child", None)])
def test_pairs_of_digits(protocol, times):
    own, orders = settings("symbolic", protocol), set()
    for seed in SEEDS:
        (block,) = symbolic_plan(own, seed).blocks
        pairs = [(one.reference, one.number) for one in block.test]
        if times:
            assert Counter(pairs) == {(a, b): times for a in range(1, 10) for b in range(1, 10) if a != b}
        else:
            assert sorted(map(sorted, pairs)) == [[a, b] for a in range(1, 10) for b in range(a + 1, 10)]
            leans = [sum(np.sign(b - a) for a, b in pairs if abs(b - a) == gap) for gap in range(1, 9)]
            assert (sum(leans), max(map(abs, leans))) == (0, 1)
        practice = [(one.reference, one.number) for one in block.practice]
        for shown in (pairs, practice):
            assert [longest_run(side) for side in zip(*shown, strict=True)] == [1, 1]
            assert 2 * sum(a < b for a, b in shown) == len(shown)
        assert longest_run(a < b for a, b in pairs) <= 4
        orders.add(tuple(pairs))
    assert len(orders) == len(SEEDS)


def test_snarc_blocks():
    own = settings("symbolic", "snarc")
    for seed in SEEDS:
        blocks = symbolic_plan(own.for_participant(f"P{seed}", None), seed).blocks
        for block, hand in zip(blocks, "RL" if seed % 2 else "LR", strict=True):
            assert Counter(one.number for one in block.test) == dict.fromkeys((1, 2, 3, 4, 6, 7, 8, 9), 12)
            assert {(one.reference, one.larger_hand) for one in (*block.practice, *block.test)} == {(5, hand)}
            assert sorted(one.number for one in block.practice) == [1, 2, 3, 4, 6, 7, 8, 9]
            assert longest_run(one.number for one in block.test) == 1
            assert longest_run(one.number > 5 for one in block.test) <= 4


@pytest.mark.parametrize(
    ("protocol", "top", "count"), [("standard", 1000, 24), ("battery", 1000, 24), ("child", 100, 20)]
)
def test_number_line(protocol, top, count):
    own, seen, starts = settings("numberline", protocol), set(), []
    for seed in range(1000):  # Enough to draw every target.
        plan = line_plan(own, seed)
        targets = [one.target for one in plan.test]
        assert sorted(target * count // top for target in targets) == list(range(count))
        assert targets != sorted(targets)
        assert {one.target for one in plan.practice} == {0, top}
        seen.update(targets)
        starts += [(one.target, one.start_share) for one in plan.test]
    assert seen == set(range(1, top)) - {top // 2}
    assert abs(np.corrcoef(np.transpose(starts))[0, 1]) < 0.03
    assert np.percentile(np.transpose(starts)[1], [5, 50, 95]) == pytest.approx([0.05, 0.5, 0.95], abs=0.02)


def test_opfers_targets():
    listed = "2 5 18 34 56 78 100 122 147 150 163 179 246 366 486 606 722 725 738 754 818 938"
    assert sorted(one.target for one in line_plan(settings("numberline", "opfer"), 1).test) == list(
        map(int, listed.split())
    )


def test_childrens_arithmetic_stays_within_20():
    own = settings("arithmetic", "child")
    for seed in SEEDS:
        plan = arithmetic_plan(own, seed)
        cells, facts = Counter(), set()
        for one in (*plan.practice, *plan.test):
            result = {"addition": one.operand1 + one.operand2, "subtraction": one.operand1 - one.operand2}[
                one.operation
            ]
            assert all(1 <= number <= 20 for number in (one.operand1, one.operand2, result, one.shown))
            cells[one.operation, one.shown == result] += one in plan.test
            facts.add((one.operation, one.operand1, one.operand2))
        assert (list(cells.values()), len(facts)) == ([8] * 4, 12 + 32)


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("dots", {"trials": 84}, "multiple of 10 .* nearest to 84 is 80"),
        ("dots", {"ratios": [5]}, "no two numbers from 8 to 32 stand within 1% of the ratio 5"),
        ("dots", {"fewest_dots": 40}, "no two numbers from 40 to 32"),
        ("dots", {"right_key": "f"}, "must differ"),
        ("symbolic", {"key_mapping": "swapped"}, "needs against_reference"),
        ("symbolic", {"repeats": 50}, "3600 trials, and the limit is 2000"),
        ("numberline", {"line_max": 10}, "too few whole numbers for stretches = 24. Use at most 5"),
        ("numberline", {"line_max": 100, "targets": [5, 150]}, "150, which is not on the line from 0 to 100"),
        ("numberline", {"line_min": 1000}, "must be above line_min"),
    ],
)
def test_an_impossible_design_is_refused_with_the_way_on(task, changes, message):
    with pytest.raises(NumboothError, match=message):
        settings(task, **changes)


def test_drawn_digits_must_lie_on_both_sides_of_the_reference():
    with pytest.raises(NumboothError, match="both sides of the reference, 5, and leave it out"):
        play("symbolic", overrides={"against_reference": True})


def test_the_number_of_stretches_that_the_message_offers_works():
    for top in range(3, 60):
        assert len(line_plan(settings("numberline", line_max=top, stretches=top // 2), 1).test) == top // 2
