"""A small training study with a follow-up, from `init` to its tables, report and figures."""

import base64
import itertools
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import analysis
from conditions.study.study_file import load_study
from experiments.scaffolding.new_study import make_study_folder
from experiments.visits.rehearsal import rehearse
from experiments.visits.roster import enrol, save_details
from tests.helpers import edit, read_csv

TRAINING_BLUE, CONTROL_GREY = "#0072b2", "#555555"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """sim001 left after day 2, and sim009 was allocated but never began."""
    lab = tmp_path_factory.mktemp("lab")
    make_study_folder(lab)
    post = '    { timepoint = "post", steps = ["facts", "ospan", "enumeration"] },\n'
    edit(lab / "study.toml", post, post + post.replace("post", "followup"))
    edit(lab / "study.toml", "repeat = 10", "repeat = 4")
    edit(lab / "study.toml", "show_results = true", "show_results = false")
    edit(lab / "study.toml", ', "enumeration"]', "]")
    edit(lab / "study.toml", '"subitizing"\nsettings = { ', '"subitizing"\nsettings = { trials = 20, ')
    for step in ("train", "fixed"):
        edit(lab / "study.toml", f', "{step}_relational"]', "]")
    text = (lab / "study.toml").read_text(encoding="utf-8")
    (lab / "study.toml").write_text(re.sub(r"seed = \d+", "seed = 3", text), encoding="utf-8")
    rehearse(load_study(lab / "study.toml"), 8, lab / "data")
    enrol(load_study(lab / "study.toml"), lab / "data", "sim009")
    for path in (lab / "data" / "sub-sim001").glob("*_ses-[4-7]_*"):
        path.unlink()
    for at in range(1, 10):
        details = {"age": str(20 + at), "sex": ("female", "male")[at % 2], "notes": "Ann was late"}
        save_details(lab / "data", f"sim00{at}", details | {"iq_(wais)": "-1.5", "room": "=A1", "post_code": "0123"})
    analysis.analyze(lab / "data", lab / "out")
    return lab


@pytest.fixture(scope="module")
def page(lab):
    return BeautifulSoup((lab / "out" / "report.html").read_text(encoding="utf-8"), "html.parser")


def svg_of(page, section, title):
    heading = next(one for one in page.select(".task h2") if one.text.startswith(section))
    return base64.b64decode(heading.parent.find("img", alt=title)["src"].partition(",")[2]).decode()


def test_people_has_the_roster_the_details_and_each_score_at_each_timepoint(lab):
    people = {row["participant"]: row for row in read_csv(lab / "out" / "people.csv")}
    roster = read_csv(lab / "data" / "roster.tsv", "\t")
    places = [[row[name] for name in ("arm", "order", "key_mapping")] for row in (*people.values(), *roster)]
    assert places[:9] == places[9:]
    details = [people["sim009"][name] for name in ("age", "sex", "iq_wais", "room", "post_code", "simulated")]
    assert (details, "notes" in people["sim009"]) == (["29", "male", "-1.5", "'=A1", "0123", "1"], False)
    assert all(re.fullmatch(r"[a-z]\w{,63}", name) for name in people["sim001"])
    for task, column, score in (("ospan", "ospan", "absolute_score"), ("subitizing", "subitizing", "level")):
        for run in read_csv(lab / "out" / f"{task}_summary.csv"):
            assert people[run["participant"]][f"{column}_{score}_{run['timepoint']}"] == run[score]
    assert people["sim001"]["arithmetic_battery_mean_rt_ms_post"] == ""
    assert not any(b"Ann was" in path.read_bytes() for path in (lab / "out").glob("*.*"))


def test_long_has_each_number_of_the_summaries_once(lab):
    long = pd.read_csv(lab / "out" / "long.csv")
    assert not long.duplicated(["participant", "session", "task", "step", "score"]).any()
    for task, own in long.groupby("task"):
        wide = own.pivot(index=["participant", "session"], columns="score", values="value")
        summary = pd.read_csv(lab / "out" / f"{task}_summary.csv").set_index(["participant", "session"]).sort_index()
        assert {"n_trials" if task != "ospan" else "letters_total"} < set(wide)
        pd.testing.assert_frame_equal(wide, summary[wide.columns], check_dtype=False, check_names=False)


def test_the_api_gives_the_files_and_correlations_carry_reliability(lab):
    results = analysis.load(lab / "data")
    for name in ("contrasts", "long", "correlations"):
        saved, given = pd.read_csv(lab / "out" / f"{name}.csv"), getattr(results, name)()
        numbers = saved.dropna(axis=1, how="all").select_dtypes("number")
        assert list(saved) == list(given)
        pd.testing.assert_frame_equal(numbers, given[numbers.columns].astype(float), check_dtype=False, atol=1e-6)
    reliability = results.reliability().set_index(["task", "score"])["reliability"]
    assert list(results.correlations()["score_2"]).count("age") == 9
    pairs = results.correlations().dropna(subset="task_2")
    assert len(pairs) == len(list(itertools.combinations(range(9), 2)))
    for side in "12":
        expected = reliability.loc[list(zip(pairs[f"task_{side}"], pairs[f"score_{side}"], strict=True))]
        assert pairs[f"reliability_{side}"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_one_persons_folder_has_their_details_and_nobody_else(lab):
    assert analysis.load(lab / "data" / "sub-sim002").people()[["participant", "age"]].to_numpy().tolist() == [
        ["sim002", 22]
    ]


def test_the_report_opens_with_the_study_its_flow_its_baseline_and_its_result(lab, page):
    assert page.h1.text == "Number training"
    assert "8 participants in 2 arms, training and control, each with 7 visits (pre, day1 to day4" in page.text
    arms = [row["arm"] for row in read_csv(lab / "data" / "roster.tsv", "\t")]
    boxes = page.select(".flow .analysed")
    for arm, box in zip(("training", "control"), boxes, strict=True):
        assert int(box.strong.text) == arms[1:8].count(arm)
        assert ("1 with no score at post" in box.text) == (arm == arms[0])
        assert ("1 never tested" in box.text) == (arm == arms[8])
    ages = [[21 + at for at, own in enumerate(arms[:8]) if own == arm] for arm in ("training", "control")]
    row = page.find("td", string="Age").parent
    assert [cell.text.split()[0] for cell in row.select("td")[2:]] == [f"{sum(own) / len(own):.1f}" for own in ages]
    (primary,) = [row for row in read_csv(lab / "out" / "contrasts.csv") if row["primary"] == "1"]
    result = page.select_one(".result")
    assert (len(result.select("p")), len(result.select("img"))) == (1, 1)
    assert f"difference {float(primary['estimate']):.0f} ms".replace("-", "−") in result.text


def test_plots_join_a_persons_points_keep_an_arms_colour_and_show_every_visit(page):
    svg = svg_of(page, "Arithmetic", "Mean time (ms)")
    groups = [one for one in ElementTree.fromstring(svg).iter() if one.get("id", "").startswith("LineCollection")]
    people = [one for one in groups if "stroke-opacity" in one[0].get("style")]
    assert sorted(path.get("d").count("L") for one in people for path in one) == [0, *[2] * 7]
    assert [
        colour in one[0].get("style") for one, colour in zip(people, (TRAINING_BLUE, CONTROL_GREY), strict=True)
    ] == [True] * 2
    for title in ("Problem-size effect", "Split effect"):
        assert all(f">{name}<" in svg_of(page, "Arithmetic", title) for name in ("pre", "post", "followup"))
    assert TRAINING_BLUE not in svg_of(page, "Arithmetic", "Problem-size effect")
    progress = svg_of(page, "Subitizing", "Level across days")
    assert (">Day<" in progress, "ession" in progress) == (True, False)


def test_tables_leave_out_constants_and_training_times(page):
    assert not re.search(
        r"([\d.]+) \[\1, \1\]", " ".join(one.text for one in page.select(".task td") if "0.9" not in one.text)
    )
    assert "The same in every run: letters presented 25." in page.text
    training = next(one for one in page.select(".task") if one.h2.text.startswith("Subitizing"))
    change = training.find("caption", string=re.compile("change")).parent
    assert [row.td.text for row in change.select("tbody tr")] == ["Level"]
    alpha = page.find("th", string="Cronbach's alpha").find_parent("table")
    assert "split" not in alpha.text.lower()


def test_the_method_section(page):
    text = " ".join(page.select_one(".method").text.split())
    for part in (
        "The sample had 8 simulated participants",
        "Not in the sample: 1 never tested",
        "Age ranged from 21 to 28 (M = 24.5, SD = 2.4)",
        "Sex was male for 4 and female for 4",
        "randomly permuted blocks of 4 (seed 3)",
        "At pre, post and followup they did arithmetic verification (battery) and operation span",
        "F (true) and J (false), with the mapping swapped for 4 of 8",
        "In the control arm, level and exposure did not adapt",
        "Incomplete runs were left out",
        "Holm's correction was applied over the 17 secondary contrasts",
        "The analysis followed the plan",
    ):
        assert part in text, part
    assert not re.search(r"In \d+ of \d+ runs", text)


def test_each_plot_is_a_file_in_vector_and_at_300_dpi_and_old_ones_go(lab, page):
    names = [image["title"] for image in page.select("img")]
    assert sorted(f"{name}.{kind}" for name in names for kind in ("png", "svg")) == sorted(
        f"figures/{path.name}" for path in (lab / "out" / "figures").iterdir()
    )
    for name in names:
        with Image.open(lab / "out" / f"{name}.png") as image:
            assert (round(image.info["dpi"][0]), image.width) == (300, 1050)
        svg = (lab / "out" / f"{name}.svg").read_text(encoding="utf-8")
        assert min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg))) >= 7
        assert ("<image" in svg, ">simulated<" in svg) == (False, True)
    shutil.copytree(lab / "out", "out")
    Path("out/figures/mine.png").write_bytes(b"mine")
    analysis.analyze(lab / "data" / "sub-sim002", "out", report=False)
    assert [path.name for path in Path("out/figures").iterdir()] == ["mine.png"]
