"""Questions are checked from their displayed English, with nothing of the catalogue."""

import functools
import itertools
import math
import re
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from conditions.config.wording import load_wording
from conditions.relational.calibration import calibrate
from conditions.relational.design import make_plan
from tests.helpers import settings, simulate, trials, tries

PRIMES = {2, 3, 5, 7, 11, 13, 17, 19, 23}
ABOUT_TWO = {
    r"Equal\?|Were they the same\?": lambda x, y: x == y,
    r"Were they different\?": lambda x, y: x != y,
    r"Left larger\?|Is the first larger\?": lambda x, y: x > y,
    r"Is the second larger\?": lambda x, y: x < y,
    r"Is the first at least as large\?": lambda x, y: not x < y,
    r"Is the second at least as large\?": lambda x, y: not x > y,
    r"Differ by exactly (\d+)\?": lambda x, y, n: n in (x - y, y - x),
    r"Differ by more than (\d+)\?": lambda x, y, n: x > y + n or y > x + n,
    r"Differ by (\d+) or less\?": lambda x, y, n: -n <= x - y <= n,
    r"Both odd or both even\?": lambda x, y: (x + y) % 2 == 0,
    r"One odd and one even\?": lambda x, y: (x + y) % 2 == 1,
    r"One double the other\?": lambda x, y: max(x, y) == 2 * min(x, y),
    r"Both (\d+) or less\?": lambda x, y, n: max(x, y) <= n,
    r"(?:Both over|Are both more than) (\d+)\?": lambda x, y, n: min(x, y) > n,
    r"Is at least one (\d+) or less\?": lambda x, y, n: min(x, y) <= n,
    r"Both prime\?": lambda x, y: {x, y} <= PRIMES,
    r"Both multiples of (\d+)\?": lambda x, y, n: math.gcd(x, y) % n == 0,
    r"Product over (\d+)\?": lambda x, y, n: x * y > n,
    r"Sum prime\?": lambda x, y: x + y in PRIMES,
    r"(?:Sum over|Is their sum more than) (\d+)\?": lambda x, y, n: x + y > n,
    r"Is their sum (\d+) or less\?": lambda x, y, n: x + y <= n,
    r"Sum exactly (\d+)\?": lambda x, y, n: x + y == n,
    r"Was the (first|second) (YES|NO)\?": lambda x, y, which, word: (x if which == "first" else y) == word[0],
    r"Were both (YES|NO)\?": lambda x, y, word: x == y == word[0],
    r"Was at least one (YES|NO)\?": lambda x, y, word: word[0] in (x, y),
}
PART = {"total": sum, "Sum": sum, "larger": max, "Largest": max, "smaller": min, "Smallest": min}
CYCLE = [0, 0, 1, 0, 0, 1, 2, 0, 0, 1, 0, 0, 1, 2, 3]


@functools.cache
def understand(question):
    """The question as a function of the two things that it is about."""
    asked = question.split(": ")[-1]
    if found := re.fullmatch(r"(\w+) of all four\?", asked):
        return lambda p, q: PART[found[1]](p + q)
    if found := re.fullmatch(r"Add the (\w+) of each pair\.", asked):
        return lambda p, q: PART[found[1]](p) + PART[found[1]](q)
    if found := re.fullmatch(r"(First|Second) pair’s (\w+) minus (?:first|second) pair’s \2\?", asked):
        return lambda p, q: (PART[found[2]](p) - PART[found[2]](q)) * (1 if found[1] == "First" else -1)
    ((found, rule),) = [(found, rule) for pattern, rule in ABOUT_TWO.items() if (found := re.fullmatch(pattern, asked))]
    return lambda x, y: "NY"[rule(x, y, *(int(part) if part.isdigit() else part for part in found.groups()))]


def recheck(rows):
    """Yields what each question was about. Upper layers build on the answers worked out here."""
    below = defaultdict(list)
    for layer, question, left, right, truth in rows:
        about = (left, right) if layer == 0 else tuple(below[layer - 1][-2:])
        answer = understand(question)(*about)
        assert str(answer) == truth, (question, about)
        below[layer].append(about if layer == 0 else answer)
        yield about


@pytest.fixture(scope="module")
def runs():
    """Runs of 60 trials, spread evenly over the eight levels."""
    text, levels = (
        load_wording("en", "relational"),
        [settings("relational", start_level=level) for level in range(1, 9)],
    )
    plans = (make_plan(levels[seed // 2 % 8], seed) for seed in range(tries(320, 1680)))
    return [[row for number in range(1, 5) for row in plan.cycle(number, 3, text)] for plan in plans]


def test_the_generated_stream(runs):
    """One test, so that parallel workers do not each draw the trials."""
    rows = [row for run in runs for row in run]
    assert len(rows) == tries(19_200, 100_800)
    assert [row.layer for row in rows] == CYCLE * (len(rows) // 15)
    abouts = list(recheck((row.layer, row.question, row.left, row.right, row.truth) for row in rows))
    second = [about for row, about in zip(rows, abouts, strict=True) if row.layer == 2]
    assert sum(x == y for x, y in second) > 100
    assert sum(0 in about for about in second) > 100
    assert sum("Second pair" in row.question for row in rows) > 100
    assert min(int(row.truth) for row in rows if row.layer == 1) == 0
    assert len({re.sub(r"\d+", "", row.question) for row in rows}) == 14 + 11 + 12 + 10
    assert all(1 <= value <= row.max_value for row in rows if row.layer == 0 for value in (row.left, row.right))
    assert sum(row.fallback for row in rows) == 0

    answers = defaultdict(list)
    for row in rows:
        if row.layer != 1:
            answers[row.layer, row.category].append(row.truth == "Y")
    assert len(answers) == 14 + 5 + 3
    for category, yes in answers.items():
        assert abs(np.mean(yes) - 0.5) < 3.5 * 0.5 / math.sqrt(len(yes)), category

    seen = defaultdict(Counter)
    for row in itertools.chain(*runs[::2]):
        seen[row.question][row.truth] += 1
    for layer, limit in ((0, 0.53), (2, 0.62), (3, 0.62)):
        held_out = [row for row in itertools.chain(*runs[1::2]) if row.layer == layer]
        hits = np.mean([row.truth == "NY"[seen[row.question]["Y"] >= seen[row.question]["N"]] for row in held_out])
        print(f"layer {layer}: a guesser gets {hits:.1%}")
        assert hits <= limit

    first_offered = {
        name: min(row.max_value for row in rows if row.category == name) for layer, name in answers if not layer
    }
    assert Counter(first_offered.values()) == {4: 5, 6: 4, 7: 2, 8: 3}


def test_the_saved_rows_of_real_script_runs():
    simulate("relational", trials=900, start_level=5)
    rows = trials()
    assert (
        len(
            list(
                recheck(
                    (int(row["layer"]), row["question"], int(row["left"] or 0), int(row["right"] or 0), row["truth"])
                    for row in rows
                )
            )
        )
        == 926
    )
    assert {row["correct"] for row in rows} == {"0", "1"}
    assert all((row["response"] == row["truth"]) == (row["correct"] == "1") for row in rows)


@pytest.mark.parametrize(
    ("depth", "cycle", "total"), [(0, [0], 60), (1, [0, 0, 1], 60), (2, CYCLE[:7], 63), (3, CYCLE, 60)]
)
def test_a_run_is_extended_to_finish_its_cycle(depth, cycle, total):
    simulate("relational", depth=depth, tutorial=False)
    assert [int(row["layer"]) for row in trials()] == cycle * (total // len(cycle))
    assert trials()[0]["trials_planned"] == str(total)


def test_categories_can_be_switched_off():
    simulate("relational", trials=450, categories_off=["equal", "sum_all", "3:both"])
    asked = {(row["layer"], row["category"]) for row in trials()}
    assert not asked & {("0", "equal"), ("1", "sum_all"), ("3", "both")}
    assert ("2", "both") in asked


OPERATIONS = {
    "sum_all": lambda p, q: sum(p + q),
    "max_all": lambda p, q: max(p + q),
    "min_all": lambda p, q: min(p + q),
    "sum_of_maxima": lambda p, q: max(p) + max(q),
    "sum_of_minima": lambda p, q: min(p) + min(q),
    "difference_of_totals": lambda p, q: abs(sum(p) - sum(q)),
    "difference_of_maxima": lambda p, q: abs(max(p) - max(q)),
    "difference_of_minima": lambda p, q: abs(min(p) - min(q)),
}


@pytest.mark.parametrize("m", [2, 3, 4])
def test_calibration_equals_enumeration_of_all_eight_values(m):
    pairs = list(itertools.product(range(1, m + 1), repeat=2))
    answers = {
        name: np.array([operation(p, q) for p in pairs for q in pairs]) for name, operation in OPERATIONS.items()
    }
    for first, second in itertools.product(OPERATIONS, repeat=2):
        x, y = np.meshgrid(answers[first], answers[second])
        for category, measure in (("gap", abs(x - y)), ("sum", x + y), ("both", np.minimum(x, y))):
            found = calibrate(category, first, second, m)
            high, low = (Fraction(int((measure > n).sum()), m**8) for n in (found.n, found.n + 1))
            assert (found.rate, found.next_rate) == (high, low)
            if high < Fraction(1, 2):
                assert (found.n, found.chance_of_n) == (1, 1)
            else:
                assert 0 < found.chance_of_n <= 1
                assert found.chance_of_n * high + (1 - found.chance_of_n) * low == Fraction(1, 2)


def test_calibration_check_values():
    gap = calibrate("gap", "sum_all", "difference_of_maxima", 6)
    assert (gap.n, gap.rate, gap.next_rate, gap.chance_of_n) == (
        11,
        Fraction(126419, 209952),
        Fraction(417239, 839808),
        Fraction(65, 2157),
    )
    total = calibrate("sum", "max_all", "min_all", 4)
    assert (total.n, total.rate, total.next_rate, total.chance_of_n) == (
        4,
        Fraction(25153, 32768),
        Fraction(7615, 32768),
        Fraction(1, 2),
    )
    both = calibrate("both", "difference_of_minima", "difference_of_maxima", 4)
    assert (both.n, both.rate, both.chance_of_n) == (1, Fraction(1089, 16384), 1)
    rng = Random(0)
    assert Counter(gap.draw(rng) for _ in range(21570))[11] == pytest.approx(650, abs=80)
