"""Flags, trimming, group figures and reliability."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analysis.tables import load, subitizing_rows
from tests.helpers import read_csv


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (subitizing_rows("x", [500] * 20, right=15), None),
        (subitizing_rows("x", [500] * 20, right=14), "chance_accuracy"),
        (subitizing_rows("x", [199] + [200] * 19), None),
        (subitizing_rows("x", [199] * 2 + [500] * 18), "anticipations"),
        (subitizing_rows("x", [500] * 19, dropped_frames=0) + subitizing_rows("x", [500], dropped_frames=3), None),
        (
            subitizing_rows("x", [500] * 18, dropped_frames=0) + subitizing_rows("x", [500] * 2, dropped_frames=1),
            "dropped_frames",
        ),
        (subitizing_rows("x", [500] * 20, trials_planned=21), "incomplete"),
        (subitizing_rows("x", [500] * 20, frame_locked=0), "no_hardware_timing"),
        (subitizing_rows("x", [500] * 20, hardware_timed=0), "no_hardware_timing"),
    ],
)
def test_flags_on_both_sides_of_their_limits(rows, flags):
    found = load(rows).summary("subitizing").iloc[0]
    assert (None if pd.isna(found["flags"]) else found["flags"], found["excluded"]) == (flags, 0)


def test_trimming_and_exclusion_are_off_by_default_and_recorded(cli):
    rows = subitizing_rows("a", [100, *[400, 600] * 10, 5000]) + subitizing_rows("b", [900] * 20, right=10)
    assert load(rows).summary("subitizing")["mean_rt_ms"][0] == pytest.approx(15100 / 22)
    assert load(rows, trim_sd=3).summary("subitizing")["mean_rt_ms"][0] == pytest.approx(10100 / 21)
    assert (
        cli(
            "analyze",
            "other.csv",
            "--out",
            "out",
            "--min-rt-ms",
            200,
            "--max-rt-ms",
            3000,
            "--exclude",
            "chance_accuracy",
        )[0]
        == 0
    )
    assert [
        (row["mean_rt_ms"], row["accuracy_pct"], row["trimmed_trials"], row["excluded"])
        for row in read_csv("out/subitizing_summary.csv")
    ] == [("500.0", "100.0", "2", "0"), ("900.0", "50.0", "0", "1")]
    assert {row["n"] for row in read_csv("out/groups.csv")} == {"1"}
    assert json.loads(Path("out/analysis.json").read_bytes())["rules"]["exclude"] == ["chance_accuracy"]
    assert "Times under 200 ms or over 3000 ms" in Path("out/report.html").read_text(encoding="utf-8")
    status, said = cli("analyze", "other.csv", "--out", "out", "--exclude", "incomplet")
    assert (status, "Did you mean 'incomplete'" in said) == (2, True)


def test_groups_keep_protocols_and_simulated_runs_apart_and_count_a_person_once():
    kinds = [("standard", 0, 400), ("standard", 1, 600), ("assessment", 0, 800)]
    rows = [
        row
        for protocol, simulated, ms in kinds
        for at in range(5)
        for row in subitizing_rows(f"p{at}", [ms + at**2], protocol=protocol, simulated=simulated, run=1)
    ]
    means = (
        load(rows + subitizing_rows("p0", [9000], protocol="standard", simulated=0, run=2))
        .groups()
        .query("score == 'mean_rt_ms'")
    )
    assert {(row.protocol, row.simulated, row.n, row.mean) for row in means.itertuples()} == {
        (protocol, simulated, 5, ms + 6) for protocol, simulated, ms in kinds
    }
    interval = stats.ttest_1samp([800 + at**2 for at in range(5)], 0).confidence_interval()
    assert tuple(means.iloc[0][["ci_low", "ci_high"]]) == pytest.approx(interval)


def test_retest_and_change_by_arm_equal_scipy():
    rng, rows, scores = np.random.default_rng(1), [], {}
    for arm, gain in (("training", -80), ("control", 0)):
        pre = rng.normal(900, 100, 12)
        scores[arm] = pre, pre + gain + rng.normal(0, 40, 12)
        for session, times in enumerate(scores[arm], 1):
            rows += [
                row
                for at, ms in enumerate(times)
                for row in subitizing_rows(f"{arm}{at}", [ms], arm=arm, session=session)
            ]
    results = load(rows + subitizing_rows("dropout", [5000], arm="control", session=1))
    for arm, (pre, post) in scores.items():
        change, retest = (
            table.query(f"score == 'mean_rt_ms' and arm == '{arm}'").iloc[0]
            for table in (results.change(), results.retest())
        )
        assert tuple(change[["n", "change", "ci_low", "ci_high"]]) == pytest.approx(
            (12, np.mean(post - pre), *stats.ttest_rel(post, pre).confidence_interval())
        )
        assert tuple(retest[["r", "ci_low", "ci_high"]]) == pytest.approx(
            (stats.pearsonr(pre, post)[0], *stats.pearsonr(pre, post).confidence_interval()), abs=1e-5
        )


def test_split_half_recovers_the_reliability_of_a_mean():
    """With person SD 50, trial SD 150 and 20 trials, it is 2500 / (2500 + 22500 / 20)."""
    rng = np.random.default_rng(2)
    rows = [
        row for at in range(600) for row in subitizing_rows(f"p{at}", rng.normal(rng.normal(1200, 50), 150, 20).round())
    ]
    assert load(rows).reliability().set_index("score").loc["mean_rt_ms", "reliability"] == pytest.approx(0.69, abs=0.05)


def test_alpha_equals_the_covariance_formula():
    placed = np.minimum(np.random.default_rng(3).integers(0, 3, (30, 3)) + np.arange(30)[:, None] // 8, [3, 4, 5])
    rows = [
        {
            "participant": f"p{at}",
            "set": size,
            "kind": "recall",
            "correct": "",
            "presented": "FHJKL"[:size],
            "recalled": "FHJKL"[: counts[size - 3]],
        }
        for at, counts in enumerate(placed)
        for size in np.roll([3, 4, 5], at)
    ]
    covariance = np.cov(placed.T)
    assert load(rows).reliability().set_index("score").loc["letters_in_place", "reliability"] == pytest.approx(
        1.5 * (1 - np.trace(covariance) / covariance.sum())
    )
