"""Finding the analysis plan, checking it, and departing from it."""

import json
import os
from pathlib import Path

import pytest

import analysis
from tests.analysis.statistics.studies import PLAN, scores, write_study
from tests.helpers import edit, read_csv, tries


def recorded():
    return json.loads(Path("out/analysis.json").read_bytes())


def analyze(cli, *arguments):
    return cli("analyze", *arguments, "--out", "out", "--no-report")


@pytest.mark.parametrize("path", ["lab/data/all.csv", ".", "lab/data", "lab"][: tries(2, 4)])
def test_the_plan_is_found_beside_the_data_and_recorded(cli, path):
    write_study(PLAN + "trim_sd = 3", folder=Path("lab"))
    assert analyze(cli, path)[0] == 0
    assert (recorded()["plan"]["control"], recorded()["rules"]["trim_sd"]) == ("waiting", 3)
    assert (recorded()["departures"], Path(recorded()["study_file"]).samefile("lab/study.toml")) == ([], True)
    assert {row["covariates"] for row in read_csv("out/contrasts.csv")} == {"age site"}


def test_data_elsewhere_take_the_plan_that_is_named_or_that_names_them(cli):
    write_study(folder=Path("lab"))
    Path("lab/data").rename("drive")
    assert analysis.load("drive").contrasts().empty
    assert analysis.load("drive", study="lab/study.toml").contrasts()["primary"].sum() == 1
    os.chdir("lab")
    assert analysis.load("../drive").contrasts().empty
    edit("study.toml", "seed = 1", "seed = 1\ndata = '../drive'")
    assert analysis.load("../drive").contrasts()["primary"].sum() == 1


def test_two_booths_must_have_one_plan(cli):
    for name, people in (("a", scores()[:25]), ("b", scores()[25:])):
        write_study(people=people, folder=Path("booths", name))
    write_study(folder=Path("whole"))
    assert analysis.load("booths").contrasts().equals(analysis.load("whole").contrasts())
    edit("booths/b/study.toml", '"age", ', "")
    status, said = analyze(cli, "booths")
    assert (status, "different analysis plans. Name one with --study" in said) == (2, True)
    assert analyze(cli, "booths", "--study", "booths/b/study.toml")[0] == 0


def test_flags_are_departures(cli):
    write_study(PLAN + 'trim_sd = 3\nmin_rt_ms = 200\nexclude = ["incomplete"]')
    flags = "--trim-sd 2 --min-rt-ms 200 --exclude incomplete --exclude anticipations --control games --by value"
    assert cli("analyze", "data", "--out", "out", *flags.split())[0] == 0
    assert recorded()["rules"] == {
        "exclude": ["incomplete", "anticipations"],
        "include": [],
        "alike": [],
        "min_rt_ms": 200,
        "max_rt_ms": None,
        "trim_sd": 2,
    }
    departures = recorded()["departures"]
    assert [text.split()[0] for text in departures] == ["--trim-sd", "--exclude", "--control", "--by"]
    page = Path("out/report.html").read_text(encoding="utf-8").replace("&#39;", "'")
    assert all(page.count(text) == 2 and text in cli.stdout for text in departures)
    assert {row["control"] for row in read_csv("out/contrasts.csv")} == {"games"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("covariates", "covariate", "Did you mean 'covariates'"),
        ('baseline = "pre"', 'baseline = "pretest"', "no timepoint 'pretest'"),
        ('control = "waiting"', 'control = "wait"', "Did you mean 'waiting'"),
        ('"mean_rt_ms"', '"mean_rt"', "Did you mean 'mean_rt_ms'"),
        ('task = "subitizing"', 'task = "subitising"', "Did you mean 'subitizing'"),
        ('task = "subitizing"', 'task = "relational"', "must both do it at the baseline, pre, and then"),
        (', timepoint = "post", arm', ", arm", "fits standard at post and standard at followup"),
        (', timepoint = "post", arm', ', timepoint = "day2", arm', "at day2 cannot be compared"),
        ('arm = "training"', 'arm = "waiting"', "cannot be waiting"),
        (
            'visits = [{ timepoint = "pre", steps = ["subitizing"] }, { timepoint = "post"',
            'visits = [{ timepoint = "pre", steps = ["subitizing"] }, { timepoint = "late"',
            "cannot be compared",
        ),
        ("[analysis]", '[analysis]\nexclude = ["chance"]', "There is no flag 'chance'"),
        ("[analysis]", "[analysis]\nmin_rt_ms = 900\nmax_rt_ms = 200", "must be below"),
    ],
)
def test_a_mistake_in_the_plan_is_refused_before_anything_is_read(cli, old, new, message):
    write_study()
    edit("study.toml", old, new)
    status, said = analyze(cli, "data")
    assert (status, message in said, Path("out").exists()) == (2, True, False), said


def test_a_mistake_shows_in_a_rehearsal_and_stops_no_visit(cli):
    text = (
        'name = "x"\nseed = 1\n[arms.a]\nvisits = [{ timepoint = "t", steps = ["ospan"] }]\n[analysis]\nbaseline = "u"'
    )
    Path("study.toml").write_text(text, encoding="utf-8")
    status, said = cli("study", "study.toml", "--simulate", 1)
    assert (status, "The study has no timepoint 'u'" in said) == (0, True)


def test_a_faulty_study_file_with_no_plan_still_lets_the_data_be_scored(cli):
    write_study(plan=None)
    edit("study.toml", "seed = 1", "")
    assert analyze(cli, "data")[0] == 0
    assert "'seed' is missing" in read_csv("out/problems.csv")[0]["message"]
    edit("study.toml", '"Three arms"', '"Three arms')
    status, said = analyze(cli, "data")
    assert (status, "Any analysis plan in it was not followed" in said) == (1, True)
