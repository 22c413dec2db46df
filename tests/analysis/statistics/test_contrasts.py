"""Arms against the control."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
from tests.analysis.statistics.studies import PLAN, R, scores, write_study
from tests.analysis.tables import load, subitizing_rows
from tests.helpers import edit, read_csv

KEYS = ["score", "timepoint", "arm"]


def primary_of(results):
    (row,) = [row for row in results.contrasts().to_dict("records") if row["primary"]]
    return row


def messages(results):
    return " ".join(results.problems["message"])


def test_three_arms_with_covariates_and_dropouts_equal_r(cli):
    write_study()
    assert cli("analyze", "data", "--out", "out", "--no-report")[0] == 0
    expected = pd.read_csv(R / "contrasts.csv").set_index(KEYS).sort_index()
    found = pd.read_csv("out/contrasts.csv").set_index(KEYS).sort_index()
    pd.testing.assert_frame_equal(found[expected.columns], expected, atol=1e-6, rtol=0)
    assert found["p"].min() == pytest.approx(expected["p"].min(), rel=1e-6, abs=0)
    assert expected["p"].min() < 1e-7
    assert set(found["control"]) == {"waiting"}
    primary = expected.query("primary == 1").iloc[0]
    assert f"was {-primary['estimate']:.0f} ms lower in the training arm than in the waiting arm" in cli.stdout

    people = pd.read_csv("out/people.csv", dtype={"participant": str, "age": "Int64"})
    people = people.rename(columns=lambda name: name.removeprefix("subitizing_"))
    pd.testing.assert_frame_equal(people[scores().columns], scores(), check_dtype=False)
    expected = pd.read_csv(R / "correlations.csv")
    of_scores = pd.read_csv("out/correlations.csv").dropna(subset="task_2")
    pd.testing.assert_frame_equal(of_scores[expected.columns], expected, atol=1e-6, rtol=0)


def test_with_no_plan_the_control_is_named_or_asked_for(cli):
    write_study(plan=None)
    assert cli("analyze", "data", "--out", "out") == (0, "")
    assert read_csv("out/contrasts.csv") == []
    assert all("--control ARM" in text for text in (cli.stdout, Path("out/report.html").read_text(encoding="utf-8")))
    status, said = cli("analyze", "data", "--out", "out", "--control", "wating")
    assert (status, "Did you mean 'waiting'" in said) == (2, True)
    Path("study.toml").unlink()
    named = analysis.load("data", control="waiting").contrasts()
    assert (len(named), named["primary"].sum(), named["p_holm"].count()) == (8, 0, 8)
    edit("data/all.csv", "waiting", "control")
    assert analysis.load("data").contrasts()["estimate"].tolist() == pytest.approx(named["estimate"].tolist())


def test_a_later_baseline_and_a_list_of_secondary_outcomes():
    write_study('baseline = "post"\ncontrol = "waiting"\nsecondary = [{ task = "subitizing", score = "best_streak" }]')
    found = analysis.load("data").contrasts()
    assert set(zip(found["baseline"], found["timepoint"], strict=True)) == {("post", "followup")}
    assert set(found.loc[found["p_holm"].notna(), "score"]) == {"best_streak"}
    assert set(found["score"]) == {"accuracy_pct", "mean_rt_ms", "best_streak"}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda people: people.assign(mean_rt_ms_post=700), "everyone has the same score"),
        (lambda people: people.assign(mean_rt_ms_pre=700), "the baseline score is the same for everyone"),
        (lambda people: people.assign(mean_rt_ms_post=people["mean_rt_ms_pre"] - 9), "every score exactly"),
        (lambda people: people.assign(site=people["arm"] + " room"), "site cannot be told apart from the arm"),
        (lambda people: people.assign(age=20), "age is the same for everyone"),
        (lambda people: people.assign(site="room " + people["participant"]), "terms, and needs"),
        (lambda people: people.drop(people.query("arm == 'training'").index[2:]), "with both scores, and needs 3"),
    ],
)
def test_a_model_that_the_data_cannot_support_is_refused(change, why):
    write_study(people=change(scores()))
    results = analysis.load("data")
    row = primary_of(results)
    assert (why in row["note"], why in messages(results)) == (True, True)
    assert pd.isna([row[name] for name in ("estimate", "ci_low", "p", "p_holm", "hedges_g")]).all()


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("age\t", "years\t", "nobody has a value of the covariate age"),
        ("\n{age}\t", "\n{age} years\t", "it is '{age} years'"),
        ("\t{site}\tsub-001", "\t{Site}\tsub-001", "has both"),
    ],
)
def test_a_slip_in_a_covariate_gives_no_number(cli, old, new, why):
    write_study()
    first = scores().iloc[0]
    old, new, why = (text.format(Site=first["site"].title(), **first) for text in (old, new, why))
    edit("data/participants.tsv", old, new)
    status, said = cli("analyze", "data", "--out", "out", "--no-report")
    assert (status, why in said, read_csv("out/contrasts.csv")) == (1, True, [])


def test_decimal_commas_and_other_spellings_of_missing_change_nothing():
    write_study(people=scores().assign(age=scores()["age"] + 0.5))
    clean = analysis.load("data").contrasts()
    edit("data/participants.tsv", ".5\t", ",5\t")
    edit("data/participants.tsv", "n/a", "NA")
    pd.testing.assert_frame_equal(analysis.load("data").contrasts(), clean)


def test_a_baseline_score_can_be_a_covariate():
    write_study(PLAN.replace('"age", "site"', '"subitizing_accuracy_pct_pre"'))
    people = scores().dropna(subset=["mean_rt_ms_pre", "mean_rt_ms_post"])
    arms = pd.get_dummies(people["arm"]).astype(float)
    design = arms.assign(waiting=1).join(people[["mean_rt_ms_pre", "accuracy_pct_pre"]])
    expected = np.linalg.lstsq(design, people["mean_rt_ms_post"], rcond=None)[0][list(design).index("training")]
    assert primary_of(analysis.load("data"))["estimate"] == pytest.approx(expected)


def test_an_incomplete_run_is_counted_as_lost_unless_it_is_included():
    write_study(trials_planned=20)
    person = scores().dropna().query("arm == 'training'")["participant"].iloc[0]
    table = pd.read_csv("data/all.csv", dtype=str)
    table.drop(table.query(f"participant == '{person}' and timepoint == 'post'").index[10:]).to_csv(
        "data/all.csv", index=False
    )
    counted, excluded = (analysis.load("data", include=flags) for flags in (["incomplete"], []))
    before, after = primary_of(counted), primary_of(excluded)
    assert "It counts 1 incomplete run" in before["note"]
    assert (after["n_arm"] - before["n_arm"], after["lost_arm"] - before["lost_arm"]) == (-1, 1)
    assert pd.isna(excluded.people().set_index("participant").loc[person, "subitizing_mean_rt_ms_post"])


def three_visits(names, **columns):
    rng = np.random.default_rng(1)
    return [
        row
        for at in range(12)
        for session, name in enumerate(names, 1)
        for row in subitizing_rows(
            f"p{at}",
            [round(rng.normal(900 + 100 * session * (at % 2), 30))],
            arm=("control", "training")[at % 2],
            session=session,
            timepoint=name,
            **{column: value(at, session) for column, value in columns.items()},
        )
    ]


@pytest.mark.parametrize(
    ("names", "later"),
    [
        (["pre", "post", "followup"], ["post", "followup"]),
        (["", "", ""], ["session 2", "session 3"]),
        (["test", "test", "test"], ["test_2", "test_3"]),
    ],
)
def test_a_follow_up_does_not_hide_the_post_test(names, later):
    results = load(three_visits(names))
    found = results.contrasts().query("score == 'mean_rt_ms'")
    assert (found["timepoint"].tolist(), found["change_arm"].round(-2).tolist()) == (later, [100, 200])
    change = results.change().query("score == 'mean_rt_ms' and arm == 'training'")
    expected = {2: 100, 3: 200} if names[1] else {3: 200}
    assert dict(zip(change["second_session"], change["change"].round(-2), strict=True)) == expected


def test_training_is_described_by_its_level():
    results = load(three_visits(["a", "b", "c"], level=lambda at, session: 1 + at % 3 + session * (at % 2) + at // 6))
    assert set(results.contrasts()["score"]) == {"level"}
    change = results.change().query("arm == 'training'").set_index("score")
    assert change["comparable"].to_dict() == {"accuracy_pct": 0, "mean_rt_ms": 0, "level": 1}
    assert change.loc["level", "change"] == 2


def test_simulated_people_are_never_in_a_real_contrast():
    real = three_visits(["pre", "post"], simulated=lambda *_: 0)
    models = [row | {"simulated": 1, "rt_ms": 3 * row["rt_ms"]} for row in real]
    alone, both = (load(rows).contrasts().query("score == 'mean_rt_ms'") for rows in (real, real + models))
    assert both["estimate"].tolist() == pytest.approx([alone["estimate"].item(), 3 * alone["estimate"].item()])
    assert both["p_holm"].tolist() == pytest.approx(2 * [alone["p"].item()])
