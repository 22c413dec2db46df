"""What counts in a figure across people when the analyst asks for nothing."""

import json
import shutil
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import analysis
from analysis.scoring.loading import scorer_for
from experiments.booth.model_input import Reply
from experiments.booth.screens import Text, TypedText
from experiments.booth.simulated.display import virtual_station
from tests.analysis.statistics.studies import PLAN, scores, write_study
from tests.analysis.tables import load, subitizing_rows
from tests.helpers import TASKS, SteppingDisplay, copy_runs, edit, play, read_csv, stop_after, tries, write_csv

SOUND = [row for at in range(3) for row in subitizing_rows(f"p{at}", [500 + 100 * at] * 30, trials_planned=30)]


def means(results, score="mean_rt_ms"):
    return results.groups().query(f"score == '{score}'")[["n", "mean"]].to_numpy().tolist()


def verdicts(results, task="subitizing"):
    summary = results.summary(task).astype(object)
    columns = ["participant", "run_counts", "times_count", "not_counted_because"]
    return {who: rest for who, *rest in summary[columns].where(summary.notna(), None).to_numpy().tolist()}


def report_text():
    return " ".join(BeautifulSoup(Path("out/report.html").read_bytes(), "html.parser").get_text(" ").split())


def test_an_incomplete_run_counts_nowhere_unless_it_is_included():
    rows = SOUND + subitizing_rows("left", [2000] * 6, trials_planned=30)
    results = load(rows)
    assert (means(results), means(results, "accuracy_pct")) == ([[3, 600]], [[3, 100]])
    assert verdicts(results)["left"] == [0, 0, "incomplete"]
    assert "left" not in set(results.long()["participant"])
    assert results.wide()["subitizing_mean_rt_ms"].mean() == 600
    assert results.people().filter(like="mean_rt_ms").mean().tolist() == [600]
    assert means(load(rows, include=["incomplete"])) == [[4, 950]]


def test_a_guesser_keeps_their_accuracy_and_loses_their_times():
    rows = SOUND + subitizing_rows("guessed", [50] * 30, right=15, trials_planned=30)
    results = load(rows)
    assert (means(results), means(results, "accuracy_pct")) == ([[3, 600]], [[4, 87.5]])
    assert verdicts(results)["guessed"] == [1, 0, "chance_accuracy"]
    assert results.summary("subitizing")["mean_rt_ms"].tolist() == [50, 500, 600, 700]
    assert means(load(rows, include=["chance_accuracy"])) == [[4, 462.5]]


@pytest.mark.parametrize(("right", "of", "counts"), [(4, 4, 1), (3, 5, 1), (14, 20, 1), (3, 6, 0), (14, 21, 0)])
def test_a_short_run_with_most_answers_right_is_not_taken_for_guessing(right, of, counts):
    assert verdicts(load(subitizing_rows("p", [500] * of, right=right)))["p"][1] == counts


def test_one_key_throughout_is_noticed_even_where_that_key_is_mostly_right():
    rows = [{"participant": "p", "number": 9 if at % 5 else 1, "reference": 5} for at in range(60)]
    results = load([row | {"response": "larger", "rt_ms": 300} for row in rows])
    assert verdicts(results, "symbolic")["p"] == [1, 0, "not_done"]
    assert (means(results), means(results, "accuracy_pct")) == ([], [[1, 80]])


@pytest.mark.parametrize(
    ("usual_ms", "long_ms", "is_lapse"),
    [(500, 60_000, True), (500, 10_000, False), (1500, 15_000, False), (1000, 10_001, True)],
)
def test_a_lapse_is_left_out_of_figures_across_people_and_stays_in_the_summary(usual_ms, long_ms, is_lapse):
    rows = subitizing_rows("p", [usual_ms] * 29 + [long_ms])
    with_it = pytest.approx((29 * usual_ms + long_ms) / 30)
    results = load(rows)
    assert results.summary("subitizing")["mean_rt_ms"].tolist() == [with_it]
    assert means(results) == [[1, usual_ms if is_lapse else with_it]]
    assert results.trials("subitizing")["time_counts"].tolist() == [1] * 29 + [not is_lapse]
    assert results.by("subitizing", "value")["mean_rt_ms"].tolist() == [usual_ms if is_lapse else with_it]
    assert means(load(rows, include=["lapse"])) == [[1, with_it]]


def test_a_lapse_does_not_widen_the_sd_that_trimming_goes_by():
    rows = subitizing_rows("p", [490, 510] * 15 + [3000, 60_000])
    assert means(load(rows, trim_sd=3)) == [[1, 500]]


def without_trying(about):
    """What someone gives who does not try: one key, nothing, or a click at one place."""
    kind = type(about).__name__
    if kind in ("Series", "Set"):
        return Reply([], 400)
    if kind == "Placing":
        return Reply(500, 400, click=True)
    if hasattr(about, "tier"):
        return Reply(999, 3000)
    if isinstance(about, tuple):
        return Reply(None, 0)
    return None


@pytest.mark.parametrize("task", TASKS)
def test_every_task_notices_someone_who_does_not_try(task, cohort):
    station = virtual_station()
    cue = station.model.cue

    def cue_first_option(onset_s, response, about):
        model = station.model.responder
        if about is not None and (reply := without_trying(about)):
            station.model.responder = lambda _: reply
        elif about is not None and hasattr(response, "options"):
            is_number = isinstance(response, TypedText) or isinstance(response.options[0].value, int)
            station.model.responder = lambda _: Reply(1 if is_number else response.options[0].value, 300)
        cue(onset_s, response, about)
        station.model.responder = model

    station.model.cue = cue_first_option
    copy_runs(cohort, [task])
    before = analysis.load("data").groups().set_index("score")
    assert play(task, station=station, participant="idle").error is None
    results = analysis.load("data")
    assert verdicts(results, task)["idle"][:2] == [1, 0]
    models = results.summary(task).iloc[1:]
    # One model's sums in operation span are hardly above chance.
    assert models["times_count"].sum() == (3 if task == "ospan" else 4)
    added = results.groups().set_index("score")["n"] - before["n"]
    times_and_fits = [name for name in added.index if name.endswith(("_ms", "_span", "_longest")) or "weber" in name]
    times_and_fits += [name for name in ("r2_linear", "log_weight", "subitizing_range") if name in added]
    assert {name for name in times_and_fits if added[name] and "exposure" not in name} == set()
    assert added.max() == 1
    assert results.summary(task).filter(like="mean_span").iloc[0].isna().all()


def test_guessers_get_no_weber_fraction_and_the_result_screen_says_why():
    rng, rows = Random(2), []
    for person in range(40):
        for fewer, more in [(8, 16), (10, 15), (12, 16), (10, 12), (16, 18)] * 32:
            left, right = rng.sample([fewer, more], 2)
            rows.append(
                {"participant": person, "n_left": left, "n_right": right, "response": rng.choice("LR"), "rt_ms": 400}
            )
    summary = load(rows).summary("dots")
    # A test at the 5% level lets about two of 40 through, and their interval must then rule out guessing too.
    assert summary["weber_fraction"].count() <= 2
    assert set(summary.loc[summary["weber_fraction"].isna(), "weber_note"]) == {"not_above_chance"}

    display = SteppingDisplay()
    play("dots", lambda _: Reply(rng.choice("LR"), 300), station=virtual_station(display), overrides={"trials": 40})
    shown = " ".join(one.text for _, picture, _ in display.frames for one in picture if isinstance(one, Text))
    assert "no better than guesses" in shown


def test_random_clicks_on_the_number_line_keep_their_error_and_lose_their_fits():
    rng = Random(3)
    rows = [{"participant": "p", "target": 40 * at + 20, "line_max": 1000, "rt_ms": 900} for at in range(24)]
    results = load([row | {"estimate": rng.randrange(1000)} for row in rows])
    assert verdicts(results, "numberline")["p"] == [1, 0, "chance_accuracy"]
    assert results.groups()["score"].tolist() == ["pae_pct"]


@pytest.mark.parametrize("task", TASKS)
def test_a_resumed_run_that_reached_its_end_counts(task):
    for rows in tries([3], [1, 2, 3, 5, 8]):
        out = f"after{rows}"
        if not play(task, protocol="demo", out=out, station=stop_after(virtual_station(), rows, out)).complete:
            assert play(task, out=out, resume=True).complete
        assert verdicts(analysis.load(out), task)["P1"][0] == 1


@pytest.mark.parametrize(
    "task", [task for task in TASKS if "mean_rt_ms" in [one.name for one in scorer_for(task).scores]]
)
def test_means_from_the_trials_table_equal_ours(task, cohort):
    copy_runs(cohort, [task])
    path = next(Path("data/sub-sim001").glob("*_trials.csv"))
    rows = read_csv(path)
    for row in [row for row in rows if row["phase"] == "test" and row["rt_ms"]][2:5]:
        row["rt_ms"] = "60000"
    write_csv(path, rows)
    results = analysis.load("data", trim_sd=2.5)
    trials = results.trials(task)
    by_person = trials[trials["time_counts"] == 1].groupby("participant")["rt_ms"].mean()
    assert means(results) == [[4, pytest.approx(by_person.mean())]]
    assert trials.loc[trials["time_counts"] == 1, "rt_ms"].max() < 60_000
    if task != "nback":
        accuracy = 100 * trials[trials["trial_counts"] == 1].groupby("participant")["correct"].mean()
        assert means(results, "accuracy_pct") == [[4, pytest.approx(accuracy.mean())]]


def test_three_mishaps_leave_the_primary_contrast_as_if_those_runs_were_missing_and_all_is_said(cli):
    write_study(trials_planned=20)
    left, guessed, dozed = scores().dropna().query("arm == 'training'")["participant"].iloc[:3]
    table = pd.read_csv("data/all.csv", dtype={"participant": str})
    post = {
        who: table.index[(table["participant"] == who) & (table["timepoint"] == "post")]
        for who in (left, guessed, dozed)
    }
    table.drop([*post[left], *post[guessed]]).to_csv("data/all.csv", index=False)
    expected = analysis.load("data").contrasts().query("primary == 1", engine="python")

    table.loc[post[guessed], ["response", "rt_ms"]] = [[2 if at < 2 else 3, 50] for at in range(20)]
    table.loc[post[dozed][0], "rt_ms"] = 60_000
    table.drop(post[left][6:]).to_csv("data/all.csv", index=False)
    assert cli("analyze", "data", "--out", "out")[0] == 0
    (found,) = [row for row in read_csv("out/contrasts.csv") if row["primary"] == "1"]
    assert float(found["hedges_g"]) == pytest.approx(expected["hedges_g"].item(), abs=1e-6)

    runs = table.groupby(["participant", "timepoint"]).ngroups
    times = ((table["response"] == 2) & ~table.index.isin([*post[left], *post[guessed]])).sum()
    for said in (cli.stdout, report_text()):
        assert f"Of {runs} runs, {runs - 1} counted. Left out: incomplete (1)." in said
        assert "the answers cannot be told from guessing (1)" in said
        assert f"Subitizing {100 / times:.2f}% (1 of {times}, with 1 lapse)" in said
    assert "1 who could not be told from guessing at post; 1 with an incomplete run at post" in report_text()


def test_the_plan_can_include_and_a_flag_that_does_is_a_departure(cli):
    write_study(PLAN + 'include = ["lapse"]\nexclude = ["incomplete"]')
    assert cli("analyze", "data", "--out", "out", "--no-report", "--include", "incomplete")[0] == 0
    recorded = json.loads(Path("out/analysis.json").read_bytes())
    assert (recorded["rules"]["include"], recorded["rules"]["exclude"]) == (["lapse", "incomplete"], [])
    assert "A departure from the plan: --include incomplete" in cli.stdout
    for flags, said in (
        (["--include", "incomplet"], "Did you mean 'incomplete'"),
        (["--include", "withdrew"], "--keep-data"),
        (["--include", "lapse", "--exclude", "lapse"], "both included and excluded"),
    ):
        status, message = cli("analyze", "data", "--out", "out", *flags)
        assert (status, said in message) == (2, True), message


@pytest.mark.parametrize("age", [-99, 2001, 0])
def test_an_impossible_age_is_refused_as_a_covariate_and_described_nowhere(age, cli):
    write_study()
    edit("data/participants.tsv", f"notes\n{scores()['age'][0]}", f"notes\n{age}")
    status, said = cli("analyze", "data", "--out", "out")
    assert (status, f"age is {age} for 001" in said, read_csv("out/contrasts.csv")) == (1, True, [])
    assert "Followed the analysis plan" not in cli.stdout
    assert f"Age ranged from {scores()['age'][1:].min()} to {scores()['age'][1:].max()} " in report_text()


def test_a_code_for_missing_is_refused_in_any_covariate(cli):
    write_study(PLAN.replace('"site"', '"iq"'))
    people = read_csv("data/participants.tsv", "\t")
    write_csv(
        "data/participants.tsv", [row | {"iq": 99 + at % 9 if at else -99} for at, row in enumerate(people)], "\t"
    )
    assert "iq is -99 for 001" in cli("analyze", "data", "--out", "out", "--no-report")[1]


def test_covariates_with_no_contrast_are_refused(cli):
    assert cli("init", ".", "--template", "visit")[0] == 0
    play("dots")
    edit("study.toml", '"dots"] }]', '"dots"] }]\n[analysis]\ncovariates = ["age"]')
    status, said = cli("analyze", "data", "--out", "out")
    assert (status, "take the covariates out of the plan" in said) == (2, True)


def test_reliability_is_of_the_people_who_have_the_score(cli):
    def of_times():
        return analysis.load("data").reliability().query("score == 'mean_rt_ms'").iloc[0]

    assert cli("simulate", "symbolic", "--participants", 8, "--seed", 1, "--out", "data")[0] == 0
    guessers = sorted(Path("data").glob("*/*_trials.csv"))[-2:]
    for path in guessers:
        shutil.move(path.parent, path.parent.name)
    without_them = of_times()
    for path in guessers:
        shutil.move(path.parent.name, path.parent)
        write_csv(path, [row | {"response": "larger"} for row in read_csv(path)])
    assert (of_times()["n"], without_them["n"]) == (6, 6)
    assert of_times()["reliability"] == pytest.approx(without_them["reliability"], abs=0.05)


def test_the_tables_for_other_software_do_not_mix_simulated_people_with_real_ones():
    play("subitizing", participant="sim1")
    assert analysis.load("data").people()["participant"].tolist() == ["sim1"]
    write_csv(
        "data/theirs.csv", [{"participant": "p1", "value": value, "response": value, "rt_ms": 500} for value in (1, 2)]
    )
    results = analysis.load("data")
    assert (set(results.people()["participant"]), set(results.long()["participant"])) == ({"p1"}, {"p1"})
