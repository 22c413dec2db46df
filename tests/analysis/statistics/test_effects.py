"""Analyses of variance, groups, single cases and tests against zero, held to R's output in r/."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM

import analysis
from analysis.statistics.anova import CellMeans, analyse_variance, within_subject_margins
from analysis.statistics.t_tests import case_test
from tests.analysis.statistics.designs import design, write_experiment
from tests.analysis.statistics.studies import R
from tests.helpers import ROOT, blocks, edit, read_csv, tries

FOUR_DESIGNS = """effects = [
    { within = ["load", "format", "carry"], between = ["group", "site"] },
    { within = "load", between = "group" },
    { within = ["load", "format"] },
    { between = ["group", "site"] },
]"""
VALUES = pd.read_csv(R / "single_values.csv").set_index("name")["value"]
T_TEST = ["estimate", "ci_low", "ci_high", "t", "df", "p", "p_holm"]


def assert_same(ours, theirs, keys, columns):
    ours, theirs = (table.set_index(keys).sort_index()[columns].astype(float) for table in (ours, theirs))
    assert list(ours.index) == list(theirs.index)
    np.testing.assert_allclose(ours, theirs, rtol=1e-7)


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", Path(page).read_text(encoding="utf-8"), flags=re.S))


def test_effects_equal_afex_and_follow_ups_equal_emmeans():
    write_experiment(FOUR_DESIGNS)
    results = analysis.load("data")
    effects, expected = results.effects(), pd.read_csv(R / "effects.csv")
    assert (set(effects["measure"]), set(effects["n"])) == ({"mean_rt_ms"}, {34})
    assert expected["epsilon"].min() < 0.8
    assert_same(effects, expected, ["analysis", "effect"], list(expected.columns[2:]))

    follow_ups = results.follow_ups().fillna({"at": ""})
    follow_ups["pair"] = follow_ups["level"] + " - " + follow_ups["reference"]
    expected = pd.read_csv(R / "follow_ups.csv").fillna({"at": ""})
    assert_same(follow_ups, expected, ["analysis", "effect", "factor", "pair", "at"], T_TEST)


def test_within_subject_intervals_equal_afex():
    controls = design().query("group == 'control'")
    means = controls.pivot_table("ms", "participant", ["load", "format"])
    expected = pd.read_csv(R / "within_intervals.csv").set_index(["load", "format"])["margin"]
    assert within_subject_margins(means.to_numpy()) == pytest.approx(expected[means.columns].to_numpy())


@pytest.mark.parametrize("adjusted", [0, 1])
def test_groups_equal_t_test_and_lm(adjusted):
    write_experiment('between = "group"\n' + adjusted * 'covariates = ["age", "site"]')
    results = analysis.load("data")
    comparisons = results.comparisons()
    expected = pd.read_csv(R / "comparisons.csv").query("adjusted == @adjusted")
    assert_same(comparisons.dropna(subset="p"), expected, ["score", "group", "reference"], [*T_TEST, "hedges_g"])
    assert comparisons.query("score == 'accuracy_pct'")["note"].notna().all()
    assert "not used" not in " ".join(results.problems["message"])


def test_a_case_a_slope_and_a_correlation_equal_r():
    write_experiment('reference = { group = "control" }')
    results = analysis.load("data", case="sub-P21")
    case = results.cases().set_index("score").loc["mean_rt_ms"]
    assert (case["participant"], case["n_controls"], case["df"]) == ("p21", 20, 19)
    zero = results.zero_tests().set_index("score").loc["distance_slope_ms"]
    r = results.correlations().set_index(["score_1", "score_2"]).loc["mean_rt_ms", "age"]
    for name, value in VALUES.items():
        kind, _, column = name.partition("_")
        if kind in ("case", "zero", "r"):
            assert {"case": case, "zero": zero, "r": r}[kind][column] == pytest.approx(value, rel=1e-6), name


def test_without_a_reference_the_controls_are_everyone_but_the_cases():
    write_experiment()
    assert set(analysis.load("data", case=["p21"]).cases()["n_controls"]) == {33}
    assert set(analysis.load("data", case=["p21", "p22"]).cases()["n_controls"]) == {32}


@pytest.mark.parametrize("n", [3, 10, 200])
@pytest.mark.parametrize("z", [-60, -8, -2, 0, 5, 60])
def test_the_interval_of_an_extreme_case_holds_its_estimate(n, z):
    test = case_test(z, stats.zscore(np.arange(n), ddof=1))
    assert 0 <= test.below_low_pct <= test.below_high_pct <= 100
    assert test.below_low_pct - 2 <= test.below_pct <= test.below_high_pct + 2


def test_any_design_within_people_has_the_f_of_statsmodels():
    for seed in range(tries(5, 30)):
        rng = np.random.default_rng(seed)
        within = {name: list("wxyz"[: rng.integers(2, 5)]) for name in "abc"[: rng.integers(1, 4)]}
        index = pd.MultiIndex.from_product([range(7), *within.values()], names=["who", *within])
        values = pd.Series(rng.normal(size=len(index)), index, name="y")
        ours = analyse_variance(CellMeans(values.to_numpy().reshape(7, -1), np.zeros(7, dtype=int), within, {}))
        theirs = AnovaRM(values.reset_index(), "y", "who", list(within)).fit().anova_table["F Value"]
        assert {":".join(effect.factors): effect.f for effect in ours} == pytest.approx(dict(theirs))


def test_the_options_give_cells_and_a_report_that_opens_with_the_answer(cli):
    write_experiment()
    options = ("--within", "load", "--between", "Group", "--case", "p21")
    assert cli("analyze", "data", *options, "--out", "out")[0] == 0
    assert "p21's mean time" in cli.stdout
    cells = pd.read_csv("out/cells.csv")
    assert list(cells["load"][:3]) == ["low", "medium", "high"]
    expected = design().groupby(["participant", "group", "load"])["ms"].mean().rename("mean_rt_ms").reset_index()
    assert_same(cells, expected, ["participant", "group", "load"], ["mean_rt_ms"])
    assert (set(cells["trials"]), set(cells["accuracy_pct"])) == ({16}, {100})
    times = pd.read_csv("data/all.csv").query("participant == 'p01' and load == 'low'")["rt_ms"]
    assert cells["median_rt_ms"][0] == pytest.approx(times.median())

    report = text_of("out/report.html")
    row = pd.read_csv(R / "effects.csv").query("analysis == 2 and effect == 'load'").iloc[0]
    said = f"F({row.df1 * row.epsilon:.2f}, {row.df2 * row.epsilon:.2f}) = {row.f:.2f}, p < .001"
    assert report.index(f"The main effect of load was significant, {said}") < report.index("Design and participants")
    assert "3 (load: low, medium, high) × 3 (group: control, dyscalculia, dyslexia) mixed ANOVA (N = 34)" in report
    assert "The case's mean time" in report
    assert "The groups were control (n = 20), dyscalculia (n = 8) and dyslexia (n = 6)." in report
    assert not re.search(r"\bp\d\d\b", report)
    authors = re.findall(r"^(\w+), [A-Z]\..*\((\d{4})\)\. ", report, re.MULTILINE)
    assert [author for author, _ in authors] == [
        "Cousineau",
        "Crawford",
        "Crawford",
        "Greenhouse",
        "Holm",
        "Morey",
        "Welch",
    ]
    described = {(row["table"], row["column"]) for row in read_csv("out/dictionary.csv")}
    for table in ("cells", "effects", "follow_ups", "comparisons", "cases", "zero_tests"):
        assert {(table, column) for column in read_csv(f"out/{table}.csv")[0]} <= described

    # Results of an earlier question do not stay beside new ones.
    assert cli("analyze", "data", "--no-report", "--within", "format", "--out", "out")[0] == 0
    assert ({row["effect"] for row in read_csv("out/effects.csv")}, Path("out/cases.csv").exists()) == (
        {"format"},
        False,
    )


def test_someone_with_an_empty_cell_or_no_group_is_left_out_and_counted():
    cells = design().query("not (participant == 'p03' and load == 'high')").copy()
    cells.loc[cells["participant"] == "p04", "group"] = None
    write_experiment(cells=cells)
    results = analysis.load("data", within="load", between="group")
    effects = results.effects()
    assert effects[["n", "n_empty_cell", "n_no_group"]].drop_duplicates().to_numpy().tolist() == [[32, 1, 1]]
    said = " ".join(results.problems["message"])
    assert "leaves out p03, for an empty cell" in said
    assert "leaves out p04, for lack of a group" in said
    write_experiment(cells=design().query("participant not in ['p03', 'p04']"))
    assert list(effects["f"]) == pytest.approx(
        list(analysis.load("data", within="load", between="group").effects()["f"])
    )


@pytest.mark.parametrize("times", [1, 3])
def test_a_small_group_that_varies_more_is_pointed_out(times, cli):
    cells = design().query("group != 'dyscalculia'").copy()
    is_small = cells["group"] == "dyslexia"
    cells.loc[is_small, "ms"] = 2000 + times * (cells["ms"] - 950)
    write_experiment(cells=cells)
    cli("analyze", "data", "--no-report", "--within", "load", "--between", "group", "--out", "out")
    assert ("these p values may be too small" in cli.stdout) == (times == 3)


def test_the_reference_holds_whatever_the_order_of_the_levels_and_slips_in_either_are_named():
    cells = design().query("group != 'dyslexia'").replace({"control": 2, "dyscalculia": 1})
    plan = 'between = "group"\nreference = { group = 2, sit = "north" }\n'
    write_experiment(plan + 'levels = { group = { 1 = "dd", 2 = "td", 3 = "x" }, lode = ["low"] }', cells)
    results = analysis.load("data")
    comparison = results.comparisons().set_index("score").loc["mean_rt_ms"]
    assert (comparison["reference"], comparison["estimate"] > 200) == ("2", True)
    said = " ".join(results.problems["message"])
    assert all(words in said for words in ("Did you mean 'site'?", "Did you mean 'load'?", "levels have '3'"))


def test_spellings_of_a_sex_are_one_group():
    write_experiment()
    people = pd.read_csv("data/participants.tsv", sep="\t")
    people.assign(sex=(["f", "Male", "female", "M"] * 9)[:34]).to_csv("data/participants.tsv", sep="\t", index=False)
    comparison = analysis.load("data", between="sex").comparisons().iloc[0]
    assert list(comparison[["group", "reference", "n_group", "n_reference"]]) == ["male", "female", 17, 17]


def test_an_export_names_no_case_and_says_that_it_lacks_the_plans_groups(cli):
    write_experiment('between = "group"\ncase = "p21"')
    status, said = cli("bids", "data", "--out", "bids")
    assert (status, "Its plan needs group" in said) == (0, True)
    assert "p21" not in Path("bids/sourcedata/study.toml").read_text(encoding="utf-8")


@pytest.mark.renders
def test_the_plot_of_an_effect_shows_zero_however_far_away_it_is():
    cells = design().query("participant < 'p07'")
    write_experiment(cells=cells.assign(slope=cells["slope"] - 90))
    analysis.analyze("data", "out")
    (plot,) = Path("out/figures").glob("*distance_slope_ms.svg")
    assert ">0</text>" in plot.read_text(encoding="utf-8")


@pytest.mark.renders
def test_groups_that_are_codes_are_plotted_with_their_factor_and_covariates_are_described():
    cells = design()
    cells["group"] = cells["group"].map({"control": "no", "dyscalculia": "yes", "dyslexia": "no"})
    write_experiment('within = "load"\nbetween = "group"\ncovariates = ["age", "site"]', cells)
    analysis.analyze("data", "out")
    plots = [plot.read_text(encoding="utf-8") for plot in Path("out/figures").glob("*.svg")]
    assert any(">group: no</text>" in plot and ">group: yes</text>" in plot for plot in plots)
    assert "a linear model with age (linear) and site (2 levels)" in text_of("out/report.html")


def test_only_takes_some_trials_and_measures_names_another():
    write_experiment(
        'effects = [{ within = "format", only = { carry = 1, load = ["low", "high"] }, measures = "median_rt_ms" }]'
    )
    trials = pd.read_csv("data/all.csv").query("carry == 1 and load != 'medium'")
    medians = trials.pivot_table("rt_ms", "participant", "format", "median")
    (effect,) = analysis.load("data").effects().itertuples()
    assert (effect.measure, effect.f) == ("median_rt_ms", pytest.approx(stats.ttest_rel(*medians.T.to_numpy())[0] ** 2))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--within lode", "no test trials have a column 'lode'. Did you mean 'load'?"),
        ("--within reference", "reference does not vary: it is always '5'"),
        ("--within list", "list does not vary within a participant"),
        ("--within load --within heavy", "load and heavy are confounded: no trial has load 'low' with heavy 'yes'"),
        ("--within group", "group divides the participants. Give it as a factor between people"),
        ("--within timepoint", "timepoint does not vary"),
        ("--within rt_ms", "levels, and a factor has at most 30"),
        ("--between grop", "nobody has a value of grop. Give participants.tsv a column of that name. Did you mean"),
        ("--between age", "a factor between people has at most 8"),
        ("--between group --between site", "group and site are confounded: nobody has group"),
        ("--within load --within load", "the factor load is named twice"),
        ("--within a --within b --within c --within d", "at most 3 factors within people"),
        ("--case p99", "there is no participant p99"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_nothing_written(options, said, cli):
    cells = design()
    cells["heavy"] = np.where(cells["load"] == "high", "yes", "no")
    cells["list"] = np.where(cells["participant"] < "p10", "A", "B")
    cells["site"] = np.where(cells["group"] == "control", "north", "south")
    write_experiment(cells=cells)
    status, printed = cli("analyze", "data", *options.split(), "--out", "out")
    assert (status, Path("out").exists()) == (2, False)
    assert said in " ".join(printed.split())


@pytest.mark.parametrize(
    ("slip", "said"), [("Control", "has both 'Control' and 'control'"), ("contrl", "the group 'contrl' has 1")]
)
def test_a_slip_in_a_groups_name_gives_no_analysis_and_stays_out_of_the_report(slip, said, cli):
    cells = design()
    cells.loc[cells["participant"] == "p01", "group"] = slip
    write_experiment('within = "load"\nbetween = "group"', cells)
    cli("analyze", "data", "--out", "out")
    assert said in cli.stdout
    assert (read_csv("out/effects.csv"), len(read_csv("out/symbolic_summary.csv"))) == ([], 34)
    assert f"'{slip}'" not in text_of("out/report.html")


def test_a_crossover_has_step_as_a_factor_and_a_trial_without_a_baseline_has_arm():
    cells = design().query("load == 'low'").rename(columns={"format": "step"})
    cells["arm"] = np.where(cells["participant"] < "p15", "digits_first", "words_first")
    is_first = (cells["arm"] == "digits_first") == (cells["step"] == "digits")
    cells = cells.assign(session=np.where(is_first, 1, 2), timepoint=np.where(is_first, "first", "second"))
    cells["run_id"] = "run-of-" + cells["participant"] + cells["step"]
    write_experiment(cells=cells)
    for factor in ("step", "timepoint"):
        means = cells.pivot_table("ms", "participant", factor).T.to_numpy()
        (effect,) = analysis.load("data", within=factor).effects().itertuples()
        assert (effect.effect, effect.n, effect.f) == (factor, 34, pytest.approx(stats.ttest_rel(*means)[0] ** 2))
    with pytest.raises(Exception, match="step and timepoint are confounded"):
        analysis.load("data", within=["step", "timepoint"])

    last = cells.query("timepoint == 'second'").groupby(["arm", "participant"])["ms"].mean()
    comparison = (
        analysis.load("data", between="arm").comparisons().set_index(["timepoint", "score"]).loc["second", "mean_rt_ms"]
    )
    assert comparison["t"] == pytest.approx(
        stats.ttest_ind(last["words_first"], last["digits_first"], equal_var=False)[0]
    )


def test_real_trials_give_the_paired_t_tests_of_their_own_columns(real_data):
    folder = real_data / "arithmetic-faulkenberry"
    opensesame = ROOT / "conditions/config/templates/maps/opensesame.toml"
    effects = analysis.load(folder, map_file=opensesame, within=["lab_size", "is_true"], include="lapse").effects()
    theirs = pd.concat(pd.read_csv(path) for path in folder.glob("*.csv")).query("format == 'digit' and correct == 1")
    means = theirs.pivot_table("response_time", "subject_nr", ["size", "truth"]).to_numpy()
    contrasts = {"lab_size": [1, 1, -1, -1], "is_true": [1, -1, 1, -1], "lab_size:is_true": [1, -1, -1, 1]}
    expected = {name: stats.ttest_1samp(means @ weights, 0)[0] ** 2 for name, weights in contrasts.items()}
    assert dict(effects.query("measure == 'mean_rt_ms'").set_index("effect")["f"]) == pytest.approx(expected)


def test_real_switch_costs_are_the_differences_between_their_cells(real_data):
    results = analysis.load(real_data / "switching" / "trials.csv", within="transition")
    cells = results.cells().pivot_table("mean_rt_ms", "participant", "transition")
    costs = results.long().query("score == 'switch_cost_ms'").set_index("participant")["value"]
    assert list(cells.columns) == ["repeat", "switch"]
    assert dict(cells["switch"] - cells["repeat"]) == pytest.approx(dict(costs))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("paired --effect 0.4 --power 0.9", f"{VALUES['paired_n']:g} people give"),
        ("paired --effect 0.4 --correlation 0.5 --power 0.9", f"{VALUES['paired_n']:g} people give"),
        ("groups --effect 0.5 --dropout-pct 20", f"{VALUES['groups_n']:g} people per group (128 in all) give"),
        (
            "groups --effect 0.8 --ratio 2 --power 0.79",
            f"38 in the other (57 in all) give a power of {VALUES['unequal_power']:.1%}",
        ),
        ("correlation --correlation -0.3", f"{VALUES['correlation_n']:g} people give"),
        ("groups --effect 5", "4 people per group"),
    ],
)
def test_sample_sizes_equal_pwr(options, said, cli):
    assert cli("power", "--design", *options.split()) == (0, "")
    assert said in cli.stdout


@pytest.mark.parametrize(
    "options",
    [
        "paired",
        "pared --effect 1",
        "correlation --effect 0.3",
        "groups --effect 1 --correlation 0.5",
        "paired --effect 1 --ratio 2",
        "paired --effect 0.001",
        "groups --effect 1 --ratio 0.5",
    ],
)
def test_power_refuses_what_it_would_not_use(options, cli):
    assert cli("power", "--design", *options.split())[0] == 2


def test_the_manuals_plan_and_models_work_on_a_rehearsal(cli):
    page = ROOT / "docs/guides/anova.md"
    assert cli("init", ".", "--template", "experiment")[0] == 0
    study = Path("study.toml").read_text(encoding="utf-8")
    edit("study.toml", study[study.index("[analysis]") :], blocks(page, "toml")[0])
    assert cli("study", "study.toml", "--simulate", 10, "--out", "data")[0] == 0
    assert cli("analyze", "data", "--out", "results")[0] == 0
    assert {row["analysis"] for row in read_csv("results/effects.csv")} == {"1", "2"}
    report = text_of("results/report.html")
    assert "2 (equation: false, true)" in report
    assert "Moyer, R. S., & Landauer, T. K. (1967)" in report
    assert len(list(Path("results/figures").glob("*result_*against*.svg"))) == 1
    intervals = re.findall(r"^(?:Accuracy|Addition) \(%\)[\d.]+ \[[\d.]+, ([\d.]+)\]", report, re.MULTILINE)
    assert intervals
    assert max(map(float, intervals)) <= 100

    names = {}
    exec("\n".join(blocks(page, "py")), names)
    assert (names["regression"].nobs, names["mixed"].params["size[T.small]"] < 0) == (10, True)


def test_an_option_that_repeats_the_plan_gives_no_second_analysis(cli):
    assert cli("init", ".", "--template", "experiment")[0] == 0
    assert cli("study", "study.toml", "--simulate", 4, "--out", "data")[0] == 0
    results = analysis.load("data", within=["size", "is_true"], between=["group"])
    assert len(results.effects()) == 2 * 7  # Two measures, each with three main effects and four interactions.
