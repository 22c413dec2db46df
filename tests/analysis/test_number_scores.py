"""Scores of the number check: other labs' data, planted values, and SciPy's optimisers one run at a time."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import analysis
from conditions.dots.design import make_plan
from tests.helpers import settings, tries, write_csv

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def loaded(**columns):
    pd.DataFrame({"participant": "p", **columns}).to_csv("trials.csv", index=False)
    return analysis.load("trials.csv")


def summary(task, /, **columns):
    results = loaded(**columns)
    trouble = results.problems.query("severity != 'note'")["message"].tolist()
    assert [one for one in trouble if not re.search("lie off the line|count as wrong", one)] == []
    return results.summary(task)


def people(count, trials):
    return np.repeat([f"p{number:04d}" for number in range(count)], trials)


@pytest.mark.parametrize(
    ("folder", "task", "allowed"),
    [
        ("dots", "dots", {"weber_adjusted": 0.003}),  # Read off the authors' figure.
        ("symbolic", "symbolic", {}),
        ("numberline", "numberline", {}),
        # The authors used the population variance.
        ("two_choice", "arithmetic", {"ez_drift": 0.0015, "ez_boundary": 0.0005, "ez_nondecision_ms": 3}),
    ],
)
def test_real_participants(real_data, folder, task, allowed):
    results = analysis.load(real_data / folder / "trials.csv")
    expected = pd.read_csv(real_data / folder / "expected.csv", index_col="participant")
    ours = results.summary(task).set_index("participant").loc[expected.index]
    assert results.problems.empty
    for name in expected:
        assert ours[name].tolist() == pytest.approx(expected[name].tolist(), abs=allowed.get(name, 1e-5)), name


def dot_trials(runs):
    """Our own standard design, the same for each run."""
    pairs = make_plan(settings("dots"), 1).test
    columns = {
        f"{name}_{side}": np.tile([getattr(getattr(pair, side), field) for pair in pairs], runs)
        for name, field in (("n", "count"), ("area", "area"), ("hull", "hull"))
        for side in ("left", "right")
    }
    return columns | {"participant": people(runs, len(pairs)), "rt_ms": 600}


def weber_responses(trials, w, rng):
    left, right = trials["n_left"], trials["n_right"]
    return np.where(rng.normal(left, w * left) > rng.normal(right, w * right), "L", "R")


@pytest.mark.parametrize("w", tries([0.2], [0.12, 0.2, 0.45]))
def test_a_planted_weber_fraction_is_recovered_and_covered_95_times_in_100(w):
    trials = dot_trials(1000)
    found = summary("dots", **trials, response=weber_responses(trials, w, np.random.default_rng(1)))
    covered = ((found["weber_low"] < w) & (w < found["weber_high"].fillna(np.inf))).mean()
    print(f"w = {w}: median {found['weber_fraction'].median():.4f}, covered in {covered:.1%}")
    assert found["weber_fraction"].median() == pytest.approx(w, rel=0.02)
    assert 0.93 < covered < 0.97


def test_the_fits_and_the_interval_are_those_of_a_general_optimiser():
    trials = dot_trials(1)
    response = weber_responses(trials, 0.25, np.random.default_rng(2))
    found = summary("dots", **trials, response=response).iloc[0]
    left, right, sign = trials["n_left"], trials["n_right"], np.where(response == "R", 1, -1)

    def misfit(w):
        return -stats.norm.logcdf(sign * (right - left) / (w * np.sqrt(left**2 + right**2))).sum()

    best = optimize.minimize_scalar(misfit, bounds=(0.01, 3), options={"xatol": 1e-9})
    ends = [
        optimize.brentq(lambda w: 2 * (misfit(w) - best.fun) - stats.chi2.ppf(0.95, 1), *span)
        for span in ((0.01, best.x), (best.x, 9))
    ]
    assert found[["weber_fraction", "weber_low", "weber_high"]].tolist() == pytest.approx([best.x, *ends], abs=1e-6)
    betas = optimize.minimize(lambda b: -stats.norm.logcdf(sign * (b @ cues(trials))).sum(), np.zeros(4)).x
    assert found[["beta_number", "beta_size", "beta_spacing", "beta_side"]].tolist() == pytest.approx(betas, abs=1e-4)


def cues(trials):
    def log_ratio(of):
        return np.log2(of("right") / of("left"))

    number = log_ratio(lambda side: trials[f"n_{side}"])
    size = log_ratio(lambda side: trials[f"area_{side}"] ** 2 / trials[f"n_{side}"])
    spacing = log_ratio(lambda side: trials[f"hull_{side}"] ** 2 / trials[f"n_{side}"])
    return np.array([number, size, spacing, np.ones(len(number))])


def test_planted_weights_of_number_size_and_spacing_are_recovered():
    trials, planted = dot_trials(400), np.array([2.5, -0.3, 0.2, 0.15])
    says_right = planted @ cues(trials) > np.random.default_rng(3).normal(size=len(trials["n_left"]))
    found = summary("dots", **trials, response=np.where(says_right, "R", "L"))
    assert found[["beta_number", "beta_size", "beta_spacing", "beta_side"]].median().tolist() == pytest.approx(
        planted, rel=0.12
    )
    assert found["weber_adjusted"].median() == pytest.approx(1 / 2**0.5 / 2.5, rel=0.06)


def test_a_fit_with_no_finite_answer_is_empty_and_says_why():
    trials = dot_trials(5)
    truth, who = np.where(trials["n_left"] > trials["n_right"], "L", "R"), trials["participant"]
    noisy = weber_responses(trials, 0.2, np.random.default_rng(4))
    backwards = np.where(noisy == "L", "R", "L")
    response = np.select([who == f"p000{at}" for at in range(4)], [truth, backwards, "R", ""], noisy)
    trials["hull_left"] = np.where(who == "p0004", np.nan, trials["hull_left"])
    found = summary("dots", **trials, response=response)
    assert found["weber_note"].fillna("").tolist()[:2] == ["no_errors", "not_above_chance"]
    assert found["weber_note"].fillna("").tolist()[3:] == ["no_trials", ""]
    assert found["beta_note"].tolist() == [
        *("answers_fully_predicted", "not_above_chance", "answers_fully_predicted", "no_areas", "no_areas")
    ]
    assert found["weber_fraction"].isna().tolist() == found["weber_note"].notna().tolist()
    assert found["weber_adjusted"].isna().all()


def test_equal_numbers_count_for_no_accuracy_and_constant_cues_are_named():
    left, right = np.array([10, 10, 10, 20, 12, 10] * 3), np.array([10, 20, 12, 10, 10, 11] * 3)
    sides = {"area_left": left, "area_right": right, "hull_left": 500, "hull_right": 500}
    found = summary("dots", n_left=left, n_right=right, response=list("LRRLLL" * 3), rt_ms=500, **sides).iloc[0]
    assert (found["accuracy_pct"], found["beta_note"]) == (80, "cues_confounded")


def test_planted_distance_ratio_and_snarc_slopes_are_recovered():
    number, hand = np.tile([1, 2, 3, 4, 6, 7, 8, 9], 2), np.repeat(["L", "R"], 8)
    right = {"number": number, "reference": 5, "hand": hand, "response": np.where(number > 5, "larger", "smaller")}
    rt_ms = 700 - 15 * abs(number - 5) + np.where(hand == "R", -3.5, 3.5) * (number - 5)
    found = summary("symbolic", **right, rt_ms=rt_ms).iloc[0]
    assert found[["distance_slope_ms", "snarc_slope_ms"]].tolist() == pytest.approx([-15, -7])
    rt_ms = 500 + 60 * np.log(np.maximum(number, 5) / abs(number - 5))
    assert summary("symbolic", **right, rt_ms=rt_ms)["ratio_slope_ms"][0] == pytest.approx(60)


def test_errors_stay_out_of_slopes_and_snarc_needs_four_numbers_and_one_reference():
    rows = {"response": ["larger"] * 7 + ["smaller"], "hand": list("LR") * 4, "rt_ms": [600] * 6 + [570, 5000]}
    found = summary("symbolic", number=[6, 6, 7, 7, 8, 8, 9, 9], reference=5, **rows).iloc[0]
    assert found["distance_slope_ms"] == pytest.approx(np.polyfit([1, 1, 2, 2, 3, 3, 4], rows["rt_ms"][:7], 1)[0])
    assert (found["accuracy_pct"], np.isnan(found["snarc_slope_ms"])) == (87.5, True)
    rows["response"] = "larger"
    assert summary("symbolic", number=[6, 6, 7, 7, 8, 8, 9, 9], reference=5, **rows)["snarc_slope_ms"].notna().all()
    assert (
        summary("symbolic", number=[6, 6, 7, 7, 8, 8, 9, 9], reference=[5, 4] * 4, **rows)["snarc_slope_ms"]
        .isna()
        .all()
    )


TARGETS = np.arange(20, 1000, 40)


def mixed(x, weight, scale=1.0):
    return scale * ((1 - weight) * x + weight * 1000 / np.log(1000) * np.log(x))


def power(x, beta):
    return 1000 * x**beta / (x**beta + (1000 - x) ** beta)


@pytest.mark.parametrize(
    ("name", "curve", "planted"),
    [("log_weight", mixed, [0, 0.3, 0.8, 1]), ("power_beta", power, [0.4, 0.8, 1, 1.7])],
)
def test_planted_curves_are_recovered_exactly_and_through_noise(name, curve, planted):
    rng = np.random.default_rng(5)
    for value in planted:
        # The line need not start at 0.
        exact = summary(
            "numberline", target=TARGETS + 50, estimate=curve(TARGETS, value) + 50, line_min=50, line_max=1050
        )
        assert exact[name][0] == pytest.approx(value, abs=1e-4)
        x = np.tile(TARGETS, 200)
        y = curve(x, value) + rng.normal(0, 40, len(x))
        noisy = summary("numberline", participant=people(200, len(TARGETS)), target=x, estimate=y, line_max=1000)
        assert noisy[name].median() == pytest.approx(value, abs=0.02)


@pytest.mark.parametrize("weight", [-0.2, 0.4, 1.3])
def test_the_curves_are_those_of_a_general_optimiser(weight):
    y = np.clip(mixed(TARGETS, weight, 0.9) + np.random.default_rng(6).normal(0, 50, len(TARGETS)), 0, 1000)
    found = summary("numberline", target=TARGETS, estimate=y, line_max=1000).iloc[0]
    (best_weight, _), _ = optimize.curve_fit(
        mixed, TARGETS, y, (0.5, 1), bounds=((0, 0), (1, 9)), xtol=1e-13, ftol=1e-13
    )
    (best_beta,), _ = optimize.curve_fit(power, TARGETS, y, (1,), xtol=1e-13, ftol=1e-13)
    line = stats.linregress(TARGETS, y)
    names = ["log_weight", "power_beta", "linear_slope", "r2_linear"]
    assert found[names].tolist() == pytest.approx([best_weight, best_beta, line.slope, line.rvalue**2], abs=1e-4)


@pytest.mark.parametrize(
    ("target", "estimate", "line_max", "note", "filled"),
    [
        ([10, 60, 90], [20, 50, 90], 100, "too_few_estimates", 0),
        ([10, 60, 90, 40], [20, 50, 90, 30], [100, 100, 1000, 1000], "several_lines", 0),
        ([0, 5, 12.5, 20, 90], [0, 9, 20, 30, 80], 100, "targets_crowd_one_half", 3),
        ([10, 40, 60, 90], 50, 100, "no_finite_fit", 0),
    ],
)
def test_a_line_fit_that_cannot_be_made_is_empty_and_says_why(target, estimate, line_max, note, filled):
    found = summary("numberline", target=target, estimate=estimate, line_max=line_max).iloc[0]
    assert found["pae_pct"] == pytest.approx(100 * np.mean(np.abs(np.subtract(estimate, target)) / line_max))
    assert (found["fit_note"], found[["r2_linear", "r2_log", "log_weight", "power_beta"]].count()) == (note, filled)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"target": [5, 120], "estimate": 5, "line_max": 100}, "Row 3, column target: the cell is not on the line"),
        ({"target": 5, "estimate": [5, -999], "line_max": 100}, "Row 3, column estimate: the cell is far off the line"),
        ({"number": [4, 5], "reference": 5, "response": "smaller", "rt_ms": 500}, "Row 3, column number"),
        ({"n_left": [4, 0], "n_right": 5, "response": "R", "rt_ms": 500}, "Row 3, column n_left"),
        ({"n_left": 4, "n_right": 5, "area_left": [1, 0], "response": "R", "rt_ms": 500}, "Row 3, column area_left"),
    ],
)
def test_a_row_that_cannot_be_scored_is_named(columns, message):
    results = loaded(**columns)
    assert (results.tasks, message in results.problems["message"][0]) == ([], True)


@pytest.mark.parametrize("more", [{"task": "dots"}, {"number": 3, "reference": 5}, {"n_left": 1, "n_right": 2}])
def test_a_table_that_could_be_another_tasks_is_scored_once_the_task_is_named(more):
    results = loaded(value=[3, 4], response=[3, 5], rt_ms=600, **more)
    assert (results.tasks, "--task" in results.problems["message"][0]) == ([], True)
    assert analysis.load("trials.csv", task="subitizing").summary("subitizing")["accuracy_pct"][0] == 50


def two_choice(right, wrong, mean_ms, sd_ms):
    """Arithmetic trials whose correct times have just this mean and sample SD."""
    spread = stats.zscore(np.arange(right) ** 4.0, ddof=1)
    rt_ms = [*(mean_ms + sd_ms * spread), *[3000] * wrong]
    problem = {"operation": "addition", "operand1": 1, "operand2": 1, "shown": 2}
    found = summary("arithmetic", **problem, response=["T"] * right + ["F"] * wrong, rt_ms=rt_ms).iloc[0]
    return found[["ez_drift", "ez_boundary", "ez_nondecision_ms"]].tolist()


def test_ez_gives_the_published_example():
    assert two_choice(802, 198, 723, 1000 * 0.112**0.5) == pytest.approx([0.09993853, 0.1399702, 300.03], rel=2e-6)


def test_ez_takes_a_perfect_run_as_half_an_error_and_below_chance_as_negative_drift():
    assert two_choice(50, 0, 700, 150) == pytest.approx(two_choice(99, 1, 700, 150))
    drift, boundary, _ = two_choice(80, 20, 700, 150)
    assert two_choice(20, 80, 700, 150)[:2] == pytest.approx([-drift, boundary])


@pytest.mark.parametrize("run", [(9, 1, 700, 150), (40, 40, 700, 150), (40, 2, 700, 0), (90, 10, 900, 1000)])
def test_ez_is_empty_where_the_data_cannot_support_it(run):
    assert np.isnan(two_choice(*run)).all()


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([{"target": 100 * at, "estimate": 100 * at or -99, "line_max": 1000} for at in range(6)], "1 estimate(s) lie"),
        ([{"target": 100 * at, "estimate": at / 10, "line_max": 1000} for at in range(6)], "line's own numbers"),
        ([{"number": 3, "reference": 5, "response": one, "rt_ms": 500} for one in ("smaller", "")], "1 empty cell"),
        ([{"n_left": 9, "n_right": 8, "response": one, "rt_ms": 500} for one in ("L", "")], "1 empty cell"),
    ],
)
def test_what_is_scored_but_looks_wrong_gets_a_warning(rows, warning):
    (found,) = analysis.load(write_csv("own.csv", [row | {"participant": "a"} for row in rows])).problems.itertuples()
    assert (found.severity, warning in found.message) == ("warning", True)
