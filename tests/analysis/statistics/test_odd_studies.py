"""The report stays true where a study did not go by the book."""

import itertools
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import analysis
from tests.analysis.statistics.studies import PLAN, scores, write_study
from tests.analysis.tables import subitizing_rows
from tests.helpers import edit, read_csv, write_csv


def reported():
    """The results, and the report's text."""
    results = analysis.analyze("data", "out")
    return results, " ".join(BeautifulSoup(Path("out/report.html").read_bytes(), "html.parser").get_text(" ").split())


def write_roster(ids):
    place = {"order": 1, "key_mapping": "standard", "visits_done": 0}
    rows = [{"participant_id": one, "arm": arm, **place} for one, arm in zip(ids, scores()["arm"], strict=True)]
    write_csv("data/roster.tsv", rows, "\t")


def test_a_typed_roster_and_a_testers_run():
    write_study(PLAN.replace('"mean_rt_ms"', '"best_streak"'))
    write_roster("sub-" + scores()["participant"])
    before = analysis.load("data").contrasts()
    write_csv("data/tester.csv", subitizing_rows("tester", [500] * 20))
    edit("data/participants.tsv", "notes\n", "notes\n99\tnorth\tsub-tester\t\n")
    results, text = reported()
    assert results.contrasts().equals(before)
    assert f"The sample had 51 participants, {scores()['arm'].value_counts()['training']} in the training arm" in text
    assert f"Age ranged from {scores()['age'].min()} to {scores()['age'].max()} " in text
    assert ("Numbooth allocated" in text, "the roster is not that sequence" in text) == (False, True)
    assert "subitizing_best_streak_post" in results.people()


def test_a_roster_that_lost_its_zeros_adds_nobody_and_a_slip_in_age_is_named():
    write_study(PLAN.replace('"age", ', ""))
    write_roster(scores()["participant"].astype(int))
    edit("data/participants.tsv", f"notes\n{scores()['age'][0]}", "notes\n23 years")
    results = analysis.load("data")
    said = " ".join(results.problems["message"])
    assert (len(results.people()), "write sub-007" in said, "for 001 it is '23 years'" in said) == (51, True, True)


def test_a_planned_visit_or_outcome_with_no_data_is_not_passed_over():
    people = scores()
    people.loc[people["arm"] == "waiting", "mean_rt_ms_followup"] = None
    write_study(PLAN + 'secondary = [{ task = "subitizing", score = "subitizing_range" }]', people)
    results, text = reported()
    seen = len(people.query("arm == 'waiting'").dropna(subset=["mean_rt_ms_pre", "mean_rt_ms_post"], how="all"))
    followup = results.contrasts().query("timepoint == 'followup'")
    assert (len(followup), set(followup["lost_control"]), followup["estimate"].count()) == (4, {seen}, 0)
    assert "The data gave no contrast for subitizing subitizing_range, which the plan names" in text


def test_change_starts_from_the_plans_baseline():
    write_study('baseline = "post"')
    change = analysis.load("data").change()
    assert set(zip(change["first_timepoint"], change["second_timepoint"], strict=True)) == {("post", "followup")}


@pytest.mark.parametrize("names", [[f"week{at}" for at in range(0, 28, 4)], ["pre", *(f"t{at}" for at in range(1, 5))]])
def test_numbered_tests_are_all_in_the_tables(names):
    rows = [
        row
        for at, (session, name) in itertools.product(range(4), enumerate(names, 1))
        for row in subitizing_rows(f"p{at}", [500 + 9 * at + session], arm="组", session=session, timepoint=name)
    ]
    Path("data").mkdir()
    write_csv("data/all.csv", rows)
    assert f"Score {' '.join(names)} Participants" in reported()[1]


def test_like_steps_and_a_missing_control_show_before_there_are_data(cli):
    write_study(PLAN.replace('control = "waiting"', ""))
    flags = ("--effect", 0.5, "--correlation", 0.5)
    status, said = cli("power", *flags)
    assert (status, "need a control arm" in said) == (2, True)
    assert (cli("analyze", "data", "--out", "out", "--no-report")[0], read_csv("out/contrasts.csv")) == (0, [])
    write_study()
    edit("study.toml", '["subitizing"]', '["subitizing", "again"]')
    edit("study.toml", "[analysis]", '[steps.again]\ntask = "subitizing"\n[analysis]')
    assert "fits again at post and subitizing at post" in cli("power", *flags)[1]
    edit("study.toml", "primary = {", 'primary = { step = "again",')
    assert (cli("power", *flags)[0], "--covariate-terms" in cli.stdout) == (0, True)
    few = int(cli.stdout.split()[0])
    assert (cli("power", *flags, "--covariate-terms", 20)[0], int(cli.stdout.split()[0]) > few) == (0, True)
