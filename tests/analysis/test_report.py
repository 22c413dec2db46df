"""The report."""

import html.parser
import re
from pathlib import Path

import analysis
from tests.analysis.tables import subitizing_rows
from tests.helpers import copy_runs, play, read_csv, simulate, write_csv


class Tags(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_only_the_flags_of_the_tasks_in_the_data_are_explained(cohort_results):
    simulate("numberline", "data")
    analysis.analyze("data", "out")
    pages = [Path(folder, "report.html").read_text(encoding="utf-8") for folder in ("out", cohort_results)]
    assert ["<strong>low sum accuracy</strong>" in page for page in pages] == [False, True]


def test_the_report_is_self_contained_and_true_to_the_settings(cohort):
    copy_runs(cohort, ["arithmetic", "ospan", "subitizing", "relational", "symbolic"])
    play("arithmetic", participant="slower", overrides={"fixation_ms": 650})
    for session in (1, 2, 3):
        play("subitizing", participant="trained", session=session, seed=session)
    analysis.analyze("data", "out", include=["other_procedure"])
    page = Path("out/report.html").read_text(encoding="utf-8")
    tags = Tags(page).found
    assert all(
        value.startswith(("data:", "#"))
        for _, attributes in tags
        for name, value in attributes.items()
        if name in ("src", "href")
    )
    plots = {attributes["alt"] for tag, attributes in tags if tag == "img"}
    assert plots >= {
        "Size effect (ms)",
        "Problem-size effect",
        "Split effect",
        "Serial position, by set size",
        "Time by numerosity",
        "Level across days",
    }
    assert ("Distance effect" in plots, "SNARC effect" in plots) == (True, False)
    for_the_lab = Path("out/participants.html").read_text(encoding="utf-8")
    assert (for_the_lab.count("<article"), "spans a cut-off" in for_the_lab, "sim001" in page) == (6, True, False)
    assert re.search(r"In 1 of 5 runs: [^<]*After 650 ms of fixation", page)
    assert all(part in page for part in ("All of these data are simulated", "By category", "Timing quality"))


def test_users_text_stays_text_in_the_report_and_the_tables():
    nasty = "<script>$\\frac$"
    analysis.analyze(
        write_csv(
            "other.csv",
            subitizing_rows("=1+1", [500], arm=nasty) + subitizing_rows(nasty, [600], arm="@x", protocol=nasty),
        ),
        "out",
    )
    assert "script" not in {tag for tag, _ in Tags(Path("out/report.html").read_text(encoding="utf-8")).found}
    assert not [
        cell
        for path in Path("out").glob("*.csv")
        for row in read_csv(path)
        for cell in row.values()
        if cell.startswith(("=", "@"))
    ]
    assert analysis.load("out/subitizing_trials.csv").summary("subitizing")["participant"].tolist() == [nasty, "=1+1"]


def test_the_method_section_names_only_the_keys_that_were_used_by_what_they_meant(cli):
    for task in ("nback", "switching"):
        simulate(task, protocol="demo")
    assert cli("init", ".")[0] == cli("analyze", "data", "--out", "out")[0] == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert re.findall(r"The answer keys were ([^.]*)", page) == [
        "J (match)",
        "F (odd or consonant) and J (even or vowel)",
    ]
    assert "needs arithmetic runs, and these data have none" in cli.stdout
