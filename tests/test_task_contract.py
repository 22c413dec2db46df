"""What every task owes, checked for all in the registry and for the one that `new-task` writes."""

import multiprocessing
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.reading.trials import read_trials
from analysis.records.problems import Problems
from analysis.scoring.loading import scorer_for
from analysis.summary import score_task
from conditions.config.booth_file import BoothFile
from conditions.config.toml_files import flattened, read_toml
from conditions.config.wording import load_wording
from conditions.registry import task_folder
from conditions.settings import protocol_names
from experiments.booth.drawing.fonts import check_glyphs
from experiments.booth.screens import Text
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.helpers import (
    TASKS,
    SteppingDisplay,
    VirtualPort,
    assert_valid_bids,
    events,
    meta,
    only,
    play,
    read_csv,
    saved_count,
    trials,
    tries,
)

LAB = Path()


@pytest.fixture(params=[*TASKS, "own"])
def task(request, cli):
    if request.param == "own":
        assert cli("init", ".")[0] == cli("new-task", "own")[0] == 0
    return request.param


def test_every_protocol_simulates_and_scores(task, cli):
    protocols = protocol_names(task, LAB)
    assert {"standard", "demo"} <= set(protocols)
    for protocol in protocols:
        assert cli("simulate", task, "--participants", 1, "--protocol", protocol, "--seed", 1) == (0, "")
    results = analysis.load("data")
    summary, saved = (
        results.summary(task),
        [row for path in sorted(Path("data").rglob("*_trials.csv")) for row in read_csv(path)],
    )
    assert results.problems.empty
    assert summary[["protocol", "complete", "simulated"]].to_numpy().tolist() == [[name, 1, 1] for name in protocols]
    # The scorer works `correct` out afresh, so here two pieces of code must agree.
    assert results.trials(task)["correct"].astype("string").fillna("").tolist() == [row["correct"] for row in saved]
    assert all(summary[score.name].notna().any() for score in scorer_for(task, LAB).scores if score.main)
    # A big batch and the result screen read only the columns that the scorer says it uses.
    narrow = read_trials([Path("data")], {task: scorer_for(task, LAB)}, Problems(), every_column=False)
    own = score_task(narrow[task]).summary
    pd.testing.assert_frame_equal(own, summary[list(own)])


def test_results_are_described_and_export_as_valid_bids(task, cli, cohort, cohort_results, cohort_bids):
    data, out, dataset = cohort, cohort_results, cohort_bids
    if task == "own":
        data, out, dataset = Path("data"), Path("out"), Path("bids")
        assert cli("simulate", task, "--participants", 4, "--seed", 1)[0] == 0
        assert cli("analyze", data, "--out", out) == cli("bids", data, "--out", dataset) == (0, "")
        assert_valid_bids(dataset)
    described = {(row["table"], row["column"]) for row in read_csv(out / "dictionary.csv") if row["description"]}
    tables = [(path.stem, path) for path in out.glob(f"{task}_*.csv")] + [
        ("events", only(data / "sub-sim001", f"*task-{task}_*events.csv")),
        (f"{task}_trials", only(data / "sub-sim001", f"*task-{task}_*trials.csv")),
    ]
    for table, path in tables:
        assert {(table, name) for name in pd.read_csv(path, nrows=0)} <= described
    has_reliability = task in {row["task"] for row in read_csv(out / "reliability.csv")}
    assert has_reliability == (task not in ("digitspan", "corsi"))
    assert read_csv(out / "problems.csv") == []
    assert "are not on file" not in (out / "report.html").read_text(encoding="utf-8")
    assert read_csv(only(dataset / "sub-sim001", f"*task-{task}_*.tsv"), "\t")


def run_slowly(task, resume):
    class Unhurried(VirtualDisplay):
        def flip(self, *arguments):
            time.sleep(0.001)
            return super().flip(*arguments)

    station = virtual_station(Unhurried())
    station.durable = True
    play(task, station=station, resume=resume, study_folder=LAB)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("task", [*tries(TASKS[-2:], TASKS), "own"], indirect=True)
def test_killed_twice_and_resumed_it_keeps_every_row_and_completes(task):
    context, kept = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn"), b""
    for rows in (2, 9):
        child = context.Process(target=run_slowly, args=(task, bool(kept)))
        child.start()
        while saved_count() < rows and child.is_alive():
            time.sleep(0.001)
        child.kill()
        child.join()
        assert meta()["status"] == "running"
        assert only("data", "*_trials.csv").read_bytes().startswith(kept)
        kept = only("data", "*_trials.csv").read_bytes().rpartition(b"\n")[0]
    assert play(task, resume=True, study_folder=LAB).files.trials.read_bytes().startswith(kept)
    assert [int(row["trial"]) for row in trials()] == list(range(1, len(trials()) + 1))
    assert {row["segment"] for row in trials()} == {"1", "2", "3"}
    scorers = {task: scorer_for(task, LAB)}
    scored = scorers[task].counted(
        read_trials([Path("data")], scorers, Problems(), every_column=True)[task].test_runs()
    )
    assert scored.sum() == int(trials()[0]["trials_planned"])


def test_german_is_whole_drawable_marked_and_shown(task):
    for folder in (task_folder(task, LAB), task_folder("language")):
        english, german = (flattened(read_toml(folder / f"{code}.toml")) for code in ("en", "de"))
        assert {name: set(re.findall(r"{\w+}", text)) for name, text in german.items()} == {
            name: set(re.findall(r"{\w+}", text)) for name, text in english.items()
        }
        assert "Model-translated" in (folder / "de.toml").read_text(encoding="utf-8")
    for language in ("en", "de"):
        text, display = load_wording(language, task, LAB), SteppingDisplay()
        check_glyphs("Noto Sans", text.strings)
        assert (
            play(task, station=virtual_station(display), protocol="demo", language=language, study_folder=LAB).error
            is None
        )
        shown = {one.text for _, picture, _ in display.frames for one in picture if isinstance(one, Text)}
        assert {text("title"), text("simulated")} <= shown


def test_codes_are_distinct_and_each_is_sent_as_logged_with_the_patch_lit_for_stimuli(task):
    display = SteppingDisplay()
    port = VirtualPort(display)
    play(task, station=virtual_station(display, port, BoothFile(photodiode=True)), protocol="demo", study_folder=LAB)
    table, coded = meta()["trigger_codes"], [event for event in events() if event["trigger"]]
    assert len(set(table.values())) == len(table)
    assert {int(event["trigger"]) for event in coded} <= set(table.values()) <= set(range(1, 255))
    assert [code for _, code in port.writes if code] == [int(event["trigger"]) for event in coded]
    assert {event["trial"] for event in coded if int(event["trigger"]) < 200} == {row["trial"] for row in trials()}
    patch = {round(time_s, 4): picture[-1].colour for time_s, picture, _ in display.frames}
    onsets = [round(float(event["onset_s"]), 4) for event in events() if event["event"] == "stimulus"]
    assert {patch[onset] for onset in onsets} == {"white"}


def test_clicking_gives_the_same_answers_as_keys(task):
    def answers(click):
        station = virtual_station()
        cue = station.model.cue

        def cue_late(onset_s, response, about):
            responder = station.model.responder
            # Not before the buttons can be up.
            station.model.responder = lambda about: replace(
                responder(about), rt_ms=1500, **({"click": True} if click else {})
            )
            cue(onset_s, response, about)
            station.model.responder = responder

        station.model.cue = cue_late
        return read_csv(play(task, station=station, out=str(click), protocol="demo", study_folder=LAB).files.trials)

    by_key, by_click = answers(click=False), answers(click=True)
    needed = [one.name for one in scorer_for(task, LAB).columns if one.role == "needed" and one.name != "rt_ms"]
    assert [[row[name] for name in needed] for row in by_click] == [[row[name] for name in needed] for row in by_key]
    assert {(row["response_key"], row["hardware_timed"]) for row in by_click if row["rt_ms"]} == {("click", "0")}


def test_every_tasks_scores_are_the_same_from_an_exported_dataset(cohort, cohort_bids):
    ours, theirs = analysis.load(cohort / "sub-sim001"), analysis.load(cohort_bids)
    for task in ours.tasks:
        pd.testing.assert_frame_equal(
            *(one.summary(task).drop(columns=["file", "started_at"]) for one in (ours, theirs))
        )
