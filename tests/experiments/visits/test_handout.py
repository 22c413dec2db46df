"""Results that are kept: the handout, the overview and the start screen's list."""

import re
from html import unescape
from pathlib import Path

import pytest

import analysis
from experiments.booth.model_input import Reply
from experiments.booth.screens import Text
from experiments.booth.simulated.display import virtual_station
from experiments.operator_screens.start_options import StartOptions
from experiments.visits import rehearsal
from tests.experiments.form_scripts.lab import STUDY, make_lab, visit
from tests.helpers import TASKS, SteppingDisplay, copy_runs, edit, only, play, stop_after, write_csv

JARGON = r"weber|slope|drift|gradient|interval|protocol|flag|level|session|\w_\w|nan\b|none\b"


def words(path="page.html"):
    body = Path(path).read_text(encoding="utf-8").partition("<body")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", "<" + body)).split())


def test_it_has_one_persons_figures_for_every_task_in_plain_words(cohort, cli):
    assert cli("handout", cohort, "--participant", "SIM002", "--out", "page.html")[0] == 0
    page, results = words(), analysis.load(cohort / "sub-sim002")
    scores = {task: results.summary(task).set_index("participant") for task in TASKS}
    assert f"{scores['dots'].loc['sim002', 'mean_rt_ms']:.0f} ms" in page
    assert f"{scores['numberline'].loc['sim002', 'pae_pct']:.1f}%".replace(".0%", "%") in page
    assert f"{scores['ospan'].loc['sim002', 'letters_in_place']} of 25" in page
    assert Path("page.html").read_text(encoding="utf-8").count("<section>") == len(TASKS)
    assert re.findall(r"sim\d+", Path("page.html").read_text(encoding="utf-8")) == ["sim002"]
    assert re.findall(JARGON, page.lower()) == []
    assert all(part in page for part in ("SIMULATED", "cannot confirm or rule out dyscalculia"))


def test_both_arms_get_the_same_words_in_their_language_with_first_and_latest(cli):
    cli("init", ".")
    for old, new in (("repeat = 10", "repeat = 2"), ('"en"', '"de"'), ("block = 2", "block = 1")):
        edit("study.toml", old, new)
    cli("study", "study.toml", "--simulate", 2, "--out", "data")
    pages = []
    for who in ("sim001", "sim002"):
        status, said = cli("handout", "data", "--participant", who, "--out", "page.html")
        assert (status, "Left out: 2 runs" in said) == (0, True)
        assert not re.search("training|control|fixed|stufe", Path("page.html").read_text(encoding="utf-8").lower())
        pages.append(re.sub(r"[−\d,.]+", "", words()))
    assert pages[0] == pages[1]
    assert pages[0].count("Erstes Mal") == pages[0].count("Zuletzt") == 4


def test_what_cannot_be_written_is_refused_and_nothing_else_is_overwritten(cli):
    play("dots", station=stop_after(virtual_station(), 9))
    Path("mine.html").write_text("mine", encoding="utf-8")
    for who, out, message in (
        ("P2", "page.html", "P2 has no runs in data."),
        ("P1", "page.html", "can go on a handout: incomplete"),
        ("P1", "page.pdf", "name it page.html"),
        ("P1", "mine.html", "is not an earlier handout"),
    ):
        status, said = cli("handout", "data", "--participant", who, "--out", out)
        assert (status, message in said) == (2, True)
    assert [path.read_text(encoding="utf-8") for path in Path().glob("*.*")] == ["mine"]


def test_only_this_persons_damaged_files_are_reported(cohort, cli):
    copy_runs(cohort, ["arithmetic", "dots", "ospan"])
    only("data/sub-sim001", "*dots*trials.csv").write_text("oops", encoding="utf-8")
    assert cli("handout", "data", "--participant", "sim002", "--out", "page.html")[0] == 0
    status, said = cli("handout", "data", "--participant", "sim001", "--out", "page.html")
    assert (status, "sub-sim001_ses-1_task-dots" in said, "Which side" in words()) == (1, True, False)


def test_another_programs_table_a_labs_task_and_markup_in_an_id(cli):
    who = "<b>&"
    write_csv("old.csv", [{"participant": who, "target": 10, "estimate": 15, "line_max": 100}])
    assert cli("handout", "old.csv", "--participant", who, "--out", "page.html", "--language", "de") == (0, "")
    assert all(part in words() for part in ("Kennung <b>&", "5%"))
    cli("init", ".")
    cli("new-task", "parity")
    cli("simulate", "parity", "--participants", 1)
    assert cli("handout", "data", "--participant", "sim001", "--out", "page.html")[0] == 0
    assert f"Mean time {analysis.load('data').summary('parity')['mean_rt_ms'][0]:.0f} ms" in words()


def test_the_overview_has_each_tasks_figures_and_no_verdict(cli, monkeypatch):
    display = SteppingDisplay()
    monkeypatch.setattr(rehearsal, "virtual_station", lambda: virtual_station(display))
    cli("init", ".", "--template", "check")
    cli("study", "study.toml", "--simulate", 1, "--out", "data")
    shown = sorted((one.x, -one.y, one.text) for one in display.frames[0][1] if isinstance(one, Text))
    columns = [[text for at, _, text in shown if at == x] for x in sorted({x for x, _, _ in shown if x})]
    results = analysis.load("data")
    for column, task in zip(columns, ("dots", "symbolic", "numberline", "arithmetic"), strict=True):
        score = results.summary(task).iloc[0]
        assert ("{pae_pct:.1f}%" if task == "numberline" else "{mean_rt_ms:.0f} ms").format(**score).replace(
            ".0%", "%"
        ) in column
    everything = " ".join(text for _, _, text in shown)
    assert "no total. One sitting cannot confirm or rule out dyscalculia" in everything
    assert not re.search("solid|mixed|difficulty|strength", everything.lower())


def test_the_overview_shows_the_repeat_of_an_excluded_run(cli, monkeypatch):
    make_lab(study=STUDY.replace('["welcome", "agree", "sums", "about_you", "count"]', '["sums"], overview = true'))
    visit(monkeypatch, "P1")
    assert cli("participant", "exclude", "study.toml", "P1", "--task", "sums", "--reason", "alarm")[0] == 0
    display = SteppingDisplay()
    visit(monkeypatch, "P1", lambda about: "F" if about.off_by else "T", station=virtual_station(display), session=1)
    first, second = analysis.load("data").summary("arithmetic")["accuracy_pct"]
    assert (first, second) == (50, 100)
    screens = [[one.text for one in picture if isinstance(one, Text)] for _, picture, _ in display.frames]
    assert "100%" in next(texts for texts in screens if "Your results side by side" in texts)


@pytest.mark.parametrize("typed", ["P1", "p1"])
def test_the_start_screen_lists_a_returning_ids_results_without_the_arm(typed):
    play("numberline", session=2, station=stop_after(virtual_station(), 9))
    play("subitizing", arm="control", step="fixed", overrides={"adaptive": False})
    play("dots", participant="P10")
    options, results = StartOptions(Path()), analysis.load("data")
    (flash, accuracy), (line, error) = options.earlier_results(typed)
    assert re.fullmatch(r"Number line \(standard\) · session 2 · [\d-]{10} · SIMULATED · incomplete", line)
    assert error.startswith(f"Absolute error (%) {results.summary('numberline')['pae_pct'][0]:.1f},")
    assert accuracy.startswith(f"Accuracy (%) {results.summary('subitizing')['accuracy_pct'][0]:.1f},")
    assert not re.search("control|fixed|level", (flash + accuracy).lower())
    assert options.earlier_results("P2") == options.earlier_results("") == options.earlier_results("../*") == []


def test_first_and_latest_go_by_date_and_only_like_runs_are_compared(cli):
    def run(session, rt_ms, **overrides):
        play("symbolic", lambda one: Reply(one.hand, rt_ms), session=session, protocol="battery", overrides=overrides)

    run(3, 1500, digits=[1, 2, 3, 4])
    run(2, 900)
    run(1, 500)
    assert cli("handout", "data", "--participant", "P1", "--out", "page.html")[0] == 0
    assert "Mean time 900 ms 500 ms" in words()


def test_an_excluded_run_is_not_handed_out(cli):
    cli("init", ".", "--template", "check")
    edit("study.toml", '"quantities", "numbers", "line", "facts"', '"numbers", "line"')
    cli("study", "study.toml", "--simulate", 1, "--out", "data")
    assert cli("participant", "exclude", "study.toml", "sim001", "--task", "symbolic", "--reason", "alarm")[0] == 0
    status, said = cli("handout", "data/sub-sim001", "--participant", "sim001", "--out", "page.html")
    assert (status, "Left out: 1 run" in said) == (0, True)
    assert ("Where does the number go?" in words(), "Which number is larger?" in words()) == (True, False)
