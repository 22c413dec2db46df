import itertools
import math
import re
from collections import Counter
from random import Random

import numpy as np
import pytest

import analysis
from conditions.eucalculia.drawing import Quantity
from conditions.marks import Dot, Stroke
from experiments.booth.model_input import Reply
from experiments.booth.screens import Figure
from experiments.booth.simulated.display import virtual_station
from experiments.support.subitizing import Enumerator
from tests.helpers import ROOT, SteppingDisplay, play, simulate, trials, tries, write_csv


def dots_of(value, style, seed):
    return [mark for mark in Quantity(value, style, seed).marks() if isinstance(mark, Dot)]


@pytest.mark.parametrize("style", ["dots", "dice", "ten_frame"])
def test_dots_are_the_right_number_inside_the_square_and_never_touch(style):
    for value, seed in itertools.product(range(1, 21), range(40)):
        dots = dots_of(value, style, seed)
        assert len(dots) == value
        assert all(max(abs(dot.x), abs(dot.y)) + dot.radius <= 1 for dot in dots)
        assert all(math.dist((a.x, a.y), (b.x, b.y)) > a.radius + b.radius for a, b in itertools.combinations(dots, 2))


def test_tallies_have_one_stroke_each():
    for value, seed in itertools.product(range(1, 21), range(10)):
        marks = Quantity(value, "tally", seed).marks()
        assert [type(mark) for mark in marks] == [Stroke] * value
        assert all(max(map(abs, (mark.x1, mark.x2, mark.y1, mark.y2))) < 0.95 for mark in marks)


def test_area_and_spread_predict_number_poorly():
    drawings = [dots_of(1 + seed % 9, "dots", seed) for seed in range(9000)]
    area = np.corrcoef([len(dots) for dots in drawings], [sum(dot.radius**2 for dot in dots) for dots in drawings])[
        0, 1
    ]
    several = [dots for dots in drawings if len(dots) > 1]
    widths = [max(math.dist((a.x, a.y), (b.x, b.y)) for a, b in itertools.combinations(dots, 2)) for dots in several]
    spread = np.corrcoef([len(dots) for dots in several], widths)[0, 1]
    print(f"correlation with number: total area {area:.3f}, greatest distance {spread:.3f}")
    page = " ".join((ROOT / "docs/tasks/index.md").read_text(encoding="utf-8").split())
    claim = re.search(r"correlates (\S+) with total area and (\S+) with the distance", page)
    assert [round(area, 2), round(spread, 2)] == [float(figure.replace("−", "-")) for figure in claim.groups()]
    assert max(abs(area), abs(spread)) < 0.02


def test_a_row_rebuilds_its_drawing_and_training_dots_stop_at_seven():
    display = SteppingDisplay()
    play("subitizing", station=virtual_station(display), overrides={"start_level": 11, "trials": 120, "review": False})
    shown = (element.drawing for _, picture, _ in display.frames for element in picture if isinstance(element, Figure))
    rows = trials()
    assert list(dict.fromkeys(one for one in shown if isinstance(one, Quantity))) == [
        Quantity(int(row["value"]), row["format"], int(row["drawing_seed"])) for row in rows
    ]
    assert max(int(row["value"]) for row in rows if row["format"] == "dots") <= 7
    assert {row["format"] for row in rows} == {"dots", "dice", "ten_frame", "tally"}


def test_time_runs_to_the_first_digit_and_an_early_answer_keeps_the_flash():
    play("subitizing", lambda flash: Reply("12", 100), overrides={"start_level": 8, "trials": 3})
    assert {
        (row["response"], row["rt_ms"], row["submit_ms"], row["exposure_shown_ms"], row["mask_end_ms"])
        for row in trials()
    } == {("12", "100.00", "660.00", "750.00", "900.00")}


def test_assessment_design_and_the_timed_variant():
    simulate("subitizing", protocol="assessment")
    assert Counter((row["value"], row["format"], row["exposure_ms"]) for row in trials()) == {
        (str(value), "dots", ""): 12 for value in range(1, 10)
    }
    simulate("subitizing", "timed", protocol="assessment", until_response=False, exposure_ms=200)
    assert {row["exposure_shown_ms"] for row in trials("timed")} == {"200.00"}


@pytest.mark.parametrize("planted", tries([3.5], [2.8, 3.5, 4.4]))
def test_a_planted_range_is_recovered(planted):
    for number in range(tries(6, 16)):
        play(
            "subitizing",
            Enumerator(planted, 500, 300, 0, 0.02, Random(number)),
            participant=f"P{number}",
            protocol="assessment",
        )
    means = analysis.load("data").summary("subitizing").mean(numeric_only=True)
    assert means["subitizing_range"] == pytest.approx(planted, abs=0.2)
    assert means["subitizing_slope_ms"] == pytest.approx(35, abs=20)
    assert means["counting_slope_ms"] == pytest.approx(300, abs=25)


def fit(time_of, values=range(1, 10), **columns):
    rows = [
        {"participant": "x", "value": value, "response": value, "rt_ms": time_of(value), **columns} for value in values
    ] * 3
    return analysis.load(write_csv("other.csv", rows)).summary("subitizing").iloc[0]


def test_the_fit_is_exact_without_noise_and_empty_without_support():
    def bent(value):
        return 1 if value == 9 else 500 + 40 * value + 260 * max(0, value - 3.5)

    found = fit(bent)
    assert (found["subitizing_range"], found["subitizing_slope_ms"], found["counting_slope_ms"]) == pytest.approx(
        (3.5, 40, 300)
    )
    unsupported = [
        fit(lambda value: 400 + 100 * value),
        fit(lambda value: 300 * min(value, 4)),
        fit(bent, range(1, 6)),
        fit(bent, protocol="standard"),
        fit(bent, training=1),
    ]
    assert all(math.isnan(found["subitizing_range"]) for found in unsupported)


def test_best_streak():
    rows = [
        {"participant": who, "value": 1, "response": response, "rt_ms": 500}
        for who, responses in (("a", "1121112211"), ("b", "112"), ("c", "22"))
        for response in responses
    ]
    assert list(analysis.load(write_csv("other.csv", rows)).summary("subitizing")["best_streak"]) == [3, 2, 0]
