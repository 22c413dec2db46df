import re
import statistics
from random import Random

import pandas as pd
import pytest
from scipy import stats

import analysis
from experiments.support.arithmetic import Verifier
from tests.helpers import play, read_csv, simulate, write_csv

SMALL, LARGE = (2, 3), (8, 9)


def row(operands, offset, rt_ms, right=True):
    a, b = operands
    response = "T" if (offset == 0) == right else "F"
    return {
        "participant": "x",
        "operation": "addition",
        "operand1": a,
        "operand2": b,
        "shown": a + b + offset,
        "response": response,
        "rt_ms": rt_ms,
    }


def score(rows):
    summary = analysis.load(write_csv("other.csv", rows)).summary("arithmetic").iloc[0]
    return {name: None if pd.isna(value) else value for name, value in summary.items()}


def with_effects(size, split, wrong=0):
    """Twelve right answers with exactly these effects."""
    cells = [(operands, offset) for operands in (SMALL, LARGE) for offset in (0, 1, 5)] * 2
    rows = [
        row(operands, offset, 1000 + size * (operands == LARGE) + split * (offset == 1)) for operands, offset in cells
    ]
    return rows + [row(SMALL, 0, 9999, right=False)] * wrong


@pytest.mark.parametrize(
    ("effect", "shown", "band"),
    [
        (149.4, 149, "steady"),
        (149.5, 150, "slower"),
        (249.4, 249, "slower"),
        (249.5, 250, "large_gap"),
        (-0.5, -1, "steady"),
    ],
)
def test_size_bands(effect, shown, band):
    found = score(with_effects(effect, 80))
    assert (found["size_effect_ms"], found["size_band"]) == (shown, band)


@pytest.mark.parametrize(
    ("effect", "shown", "band"),
    [(50.5, 51, "uses_size"), (50.4, 50, "weak"), (0.5, 1, "weak"), (0.4, 0, "absent"), (-30, -30, "absent")],
)
def test_split_bands(effect, shown, band):
    found = score(with_effects(0, effect))
    assert (found["split_gradient_ms"], found["split_band"]) == (shown, band)


@pytest.mark.parametrize(
    ("right", "total", "band"),
    [(17, 20, "strength"), (169, 199, "harder"), (21, 30, "harder"), (139, 199, "challenge")],
)
def test_operation_bands_use_unrounded_accuracy(right, total, band):
    found = score([row(SMALL, 0, 900, right=at < right) for at in range(total)])
    assert found["addition_band"] == band
    assert found["subtraction_band"] is found["subtraction_accuracy_pct"] is None


@pytest.mark.parametrize(
    ("size", "split", "wrong", "headline"),
    [
        (149, 51, 4, "solid"),
        (149, 51, 5, "mixed"),
        (150, 51, 0, "mixed"),
        (149, 50, 0, "mixed"),
        (250, 51, 0, "some_difficulty"),
        (0, 0, 0, "some_difficulty"),
    ],
)
def test_headline(size, split, wrong, headline):
    assert score(with_effects(size, split, wrong))["headline"] == headline


def test_headline_with_an_effect_missing_or_an_incomplete_run():
    assert score([row(SMALL, 0, 1000), row(LARGE, 0, 1100)])["headline"] is None
    assert score([row(SMALL, 0, 1000), row(LARGE, 0, 1300)])["headline"] == "some_difficulty"
    found = score([one | {"trials_planned": 13} for one in with_effects(300, 0)])
    assert (found["complete"], found["headline"], found["size_band"]) == (0, None, "large_gap")


def test_eeg_runs_get_effects_but_no_bands():
    found = score([one | {"protocol": "eeg"} for one in with_effects(300, 70)])
    assert (found["size_effect_ms"], found["split_gradient_ms"]) == (300, 70)
    assert {found[name] for name in ("headline", "size_band", "split_band", "addition_band")} == {None}


def test_derived_columns_and_practice_are_not_trusted():
    lies = {"correct": 0, "size": "small", "distance": 2, "phase": "test"}
    found = score([*(one | lies for one in with_effects(200, 40)), row(LARGE, 1, 9000) | lies | {"phase": "practice"}])
    assert [found[name] for name in ("n_trials", "accuracy_pct", "size_effect_ms", "split_gradient_ms")] == [
        12,
        100,
        200,
        40,
    ]


def test_means_and_intervals_equal_scipy():
    (files,) = simulate("arithmetic")
    right = [one for one in read_csv(files.trials) if one["phase"] == "test" and one["correct"] == "1"]
    found = analysis.load("data").summary("arithmetic").iloc[0]

    def times(name, value):
        return [float(one["rt_ms"]) for one in right if one[name] == value]

    for effect, name, slow, fast, cutoffs in (
        ("size_effect", "size", "large", "small", (150, 250)),
        ("split_gradient", "distance", "1", "5", (0, 50)),
    ):
        low, high = stats.ttest_ind(times(name, slow), times(name, fast), equal_var=False).confidence_interval()
        assert (found[f"{effect}_low_ms"], found[f"{effect}_high_ms"]) == pytest.approx((low, high))
        assert found[f"{effect}_spans_cutoff"] == any(low < cutoff < high for cutoff in cutoffs)
    assert found["speed_ratio"] == pytest.approx(
        statistics.mean(times("size", "large")) / statistics.mean(times("size", "small"))
    )
    assert found["subtraction_mean_rt_ms"] == pytest.approx(statistics.mean(times("operation", "subtraction")))


def test_planted_effects_are_recovered():
    for number in range(30):
        play("arithmetic", Verifier(900, 220, 130, 0.08, Random(number)), participant=f"P{number}", seed=number + 1)
    means = analysis.load("data").summary("arithmetic").mean(numeric_only=True)
    # Three standard errors of the mean of 30 runs.
    assert means["size_effect_ms"] == pytest.approx(220, abs=27)
    assert means["split_gradient_ms"] == pytest.approx(130, abs=52)
    assert means["accuracy_pct"] == pytest.approx(92, abs=1.6)


def test_scores_agree_with_faulkenberrys_own(real_data):
    words = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    words = [*words.split(), "seventeen", "eighteen", "nineteen", "twenty"]
    theirs = [one for path in sorted(real_data.glob("arithmetic-faulkenberry/*.csv")) for one in read_csv(path)]
    renamed = []
    for one in theirs:
        a, b, shown = (
            int(part) if part.isdigit() else sum(map(words.index, re.split("[- ]", part)))
            for part in re.split(r" [+=] ", one["problem"])
        )
        said_true = one["response"].lower() == "la"[int(one["subject_nr"]) % 2]
        renamed.append(
            {
                "participant": one["subject_nr"],
                "operation": "addition",
                "operand1": a,
                "operand2": b,
                "shown": shown,
                "response": "FT"[said_true],
                "rt_ms": one["response_time"],
            }
        )
    results = analysis.load(write_csv("all.csv", renamed))
    assert list(results.trials("arithmetic")["correct"]) == [int(one["correct"]) for one in theirs]
    summary = results.summary("arithmetic")
    assert len(summary) == 8
    # Only one of their problems is off by 5, which gives a gradient but no interval.
    assert summary["split_gradient_low_ms"].isna().all()
    for found in summary.itertuples():
        times = [
            float(one["response_time"])
            for one in theirs
            if one["subject_nr"] == found.participant and one["correct"] == "1"
        ]
        assert (found.accuracy_pct, found.mean_rt_ms) == pytest.approx((100 * len(times) / 288, statistics.mean(times)))
