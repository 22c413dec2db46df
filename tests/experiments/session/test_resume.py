import itertools
import json
import multiprocessing
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import analysis
from conditions.errors import NumboothError
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.helpers import TASKS, events, meta, only, play, read_csv, saved_count, sets, stop_after, trials, tries

KILLS = tries(4, 25)


# The tasks whose trials are a list that no answer changes.
LISTED = {
    "arithmetic": ("operand1", "operand2", "shown"),
    "dots": ("phase", "n_left", "n_right", "hull_left", "drawing_seed"),
    "symbolic": ("phase", "block", "number", "reference", "larger_hand"),
    "numberline": ("phase", "target", "start"),
    "switching": ("phase", "block", "cell", "letter", "digit"),
}


def assert_design_intact(task, rows, unbroken):
    """`unbroken` is the same seed's run with no breaks."""
    assert [int(row["trial"]) for row in rows] == list(range(1, len(rows) + 1))
    assert len({row["run_id"] for row in rows}) == 1
    test, planned = ([row for row in run if row["phase"] == "test"] for run in (rows, unbroken))
    if names := LISTED.get(task):
        assert [[row[name] for name in names] for row in rows] == [[row[name] for name in names] for row in unbroken]
    elif task in ("subitizing", "digitspan"):
        assert len(test) == len(planned)
    elif task in ("corsi", "fluency"):
        end = "ends_direction" if task == "corsi" else "ends_block"
        assert [row[end] for row in test].count("1") == [row[end] for row in planned].count("1")
    elif task == "nback":
        blocks = [list(own) for _, own in itertools.groupby(test, lambda row: row["block"])]
        whole = [row for own in blocks if len(own) == int(own[0]["block_trials"]) for row in own]
        assert [row["n"] for row in whole] == [row["n"] for row in planned]
        assert all(len({row["segment"] for row in own}) == 1 for own in blocks)
    elif task == "ospan":
        recalls = [row for row in test if row["kind"] == "recall"]
        assert [row["set_size"] for row in recalls] == [row["set_size"] for row in planned if row["kind"] == "recall"]
        for recall in recalls:
            own = [row for row in rows if row["set"] == recall["set"]]
            assert "".join(row["letter"] for row in own) == recall["presented"]
            assert len({row["segment"] for row in own}) == 1
        assert max(Counter(row["problem"] for row in rows if row["problem"]).values()) == 1
    else:
        cycle = [int(row["layer"]) for row in planned if row["cycle"] == planned[0]["cycle"]]
        cycles = [
            [row for row in test if row["cycle"] == number] for number in dict.fromkeys(row["cycle"] for row in test)
        ]
        assert all(
            [int(row["layer"]) for row in own] == cycle[: len(own)] and len({row["segment"] for row in own}) == 1
            for own in cycles
        )
        assert sum(len(own) for own in cycles if len(own) == len(cycle)) == len(planned)
    results = analysis.load("data")
    assert results.summary(task)["complete"].tolist() == [1]
    assert "error" not in set(results.problems["severity"])


def whole_lines():
    data = b"".join(path.read_bytes() for path in Path("data").rglob("*_trials.csv"))
    return data[: data.rfind(b"\n") + 1]


def run_until_killed(task, overrides, resume, started):
    class Unhurried(VirtualDisplay):
        def flip(self, *arguments):
            started.set()
            time.sleep(0.0005)
            return super().flip(*arguments)

    station = virtual_station(Unhurried())
    station.durable = True
    play(task, station=station, resume=resume, overrides=overrides)


@pytest.mark.skipif(sys.platform != "linux", reason="forks, so that the processes need not each load pandas")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("task", tries(["ospan", "relational", "nback"], TASKS))
def test_killed_at_random_moments_and_resumed_to_the_end(task):
    overrides = {
        "ospan": {"blocks": 5},
        "relational": {"trials": 150},
        "subitizing": {"trials": 200},
        "arithmetic": {"blocks": 2},
        "dots": {"trials": 200},
        "symbolic": {"against_reference": True, "digits": [1, 4, 6, 9], "repeats": 12, "practice_trials": 40},
        "numberline": {"stretches": 200},
        "digitspan": {"trials": 100},
        "corsi": {"trials_per_length": 30},
        "nback": {"levels": [1, 2] * 20, "scored_trials": 4, "targets": 1, "lures": 0, "practice_trials": 0},
        "fluency": {"rounds": 20, "limit_s": 20},
        "switching": {"practice_rounds": 1},
    }[task]
    unbroken = read_csv(play(task, out="unbroken", overrides=overrides).files.trials)
    rng, context = Random(task), multiprocessing.get_context("fork")
    for kill in range(KILLS):
        before, target, started = whole_lines(), saved_count() + rng.randrange(6), context.Event()
        child = context.Process(target=run_until_killed, args=(task, overrides, kill > 0, started))
        child.start()
        assert started.wait(30)
        while saved_count() < target and child.is_alive():
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.004))
        os.kill(child.pid, signal.SIGKILL)
        child.join()
        assert child.exitcode == -signal.SIGKILL
        assert whole_lines().startswith(before)
    before = whole_lines()
    assert play(task, resume=True).complete
    assert whole_lines().startswith(before)
    assert [segment["segment"] for segment in meta()["segments"]] == list(range(1, KILLS + 2))
    assert_design_intact(task, trials(), unbroken)


BRISK = {"practice_trials": 0, "countdown_s": 0}
WINDOW_SETTINGS = {
    "dots": BRISK | {"ratios": [2], "trials": 6, "fixation_ms": 100, "exposure_ms": 100},
    "symbolic": BRISK | {"digits": [1, 2, 3], "repeats": 1, "fixation_ms": 100},
    "numberline": BRISK | {"stretches": 6, "blank_ms": 100},
    "digitspan": {"trials": 3, "practice_trials": 0, "fixation_ms": 100, "item_ms": 50, "item_every_ms": 100},
    "corsi": {"trials_per_length": 3, "practice_trials": 0, "fixation_ms": 100, "item_ms": 50, "item_every_ms": 100},
    "nback": {
        "levels": [1],
        "scored_trials": 6,
        "targets": 2,
        "practice_trials": 0,
        "fixation_ms": 100,
        "item_ms": 100,
        "item_every_ms": 300,
    },
    "fluency": {"limit_s": 3, "practice_problems": 0, "countdown_s": 0},
    "switching": BRISK | {"pure_trials": 0, "mixed_trials": 16, "error_ms": 100},
    "arithmetic": {
        "problems_per_operation": 2,
        "distances": [1],
        "practice_problems": 0,
        "fixation_ms": 100,
        "countdown_s": 0,
    },
    "ospan": {
        "set_sizes": [2, 3],
        "combined_practice": [],
        "letter_ms": 100,
        "set_pause_ms": 0,
        "blank_after_letter_ms": 50,
    },
    "subitizing": {"trials": 6, "fixation_ms": 100, "exposure_ms": 200, "feedback_ms": 0, "review": False},
    "relational": {
        "trials": 6,
        "depth": 1,
        "tutorial": False,
        "fixation_ms": 100,
        "exposure_ms": 300,
        "feedback_ms": 0,
        "review": False,
    },
}


@pytest.mark.parametrize("task", tries([*TASKS[:4], "nback"], TASKS))
def test_killed_in_a_real_window_and_resumed(rig, task):
    overrides, rng = WINDOW_SETTINGS[task] | {"show_results": False}, Random(task)
    unbroken = read_csv(play(task, out="unbroken", overrides=overrides, seed=4).files.trials)

    def mash_until(done):
        deadline = time.perf_counter() + 60
        while not done() and rig.process.poll() is None:
            assert time.perf_counter() < deadline
            rig.press("space", "t", "y", "2", "Left", "Return")
            time.sleep(0.05)

    rig.run(task, "--seed", 4, *sets(**overrides))
    for rows in tries([2], [1, 3]):
        mash_until(lambda rows=rows: saved_count() >= rows)
        time.sleep(rng.uniform(0, 0.25))
        rig.process.kill()
        assert rig.finish() == -9, rig.console
        before = whole_lines()
        rig.run(task, "--resume")
        rig.until(rig.on_page, poll_s=0.05)
    mash_until(lambda: False)
    assert rig.finish() == 0
    assert whole_lines().startswith(before)
    assert [event["segment"] for event in events() if event["event"] == "run_start"][-1] == tries("2", "3")
    assert_design_intact(task, trials(), unbroken)


@pytest.fixture
def stopped():
    return play("arithmetic", station=stop_after(virtual_station(), 10), overrides={"fixation_ms": 400}).files


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"overrides": {"fixation_ms": 500}}, "fixation_ms was 400 and is now 500"),
        ({"protocol": "battery"}, "protocol was"),
        ({"seed": 9}, "seed was 1"),
        ({"language": "de"}, "language was"),
    ],
)
def test_changed_settings_are_refused(stopped, change, cause):
    before = stopped.trials.read_bytes()
    with pytest.raises(NumboothError, match=cause):
        play("arithmetic", resume=True, **change)
    assert stopped.trials.read_bytes() == before


def test_an_edited_conditions_file_is_refused(tmp_path):
    own = tmp_path / "own.csv"
    own.write_text("operation,operand1,operand2,shown\naddition,1,2,3\n", encoding="utf-8")
    play("arithmetic", station=stop_after(virtual_station(), 2), conditions=own)
    own.write_text("operation,operand1,operand2,shown\naddition,1,2,4\n", encoding="utf-8")
    with pytest.raises(NumboothError, match="changed conditions file"):
        play("arithmetic", resume=True)


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b",", b";"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"000,", b","),
    ],
)
def test_a_file_saved_again_by_a_spreadsheet_is_refused(stopped, resave):
    stopped.trials.write_bytes(resave(stopped.trials.read_bytes()))
    with pytest.raises(NumboothError, match="saved again by a spreadsheet"):
        play("arithmetic", resume=True)


@pytest.mark.parametrize("owner", ["~${}", ".~lock.{}#"])
def test_a_file_open_in_a_spreadsheet_is_refused(stopped, owner):
    (stopped.folder / owner.format(stopped.trials.name)).touch()
    with pytest.raises(NumboothError, match="open in Excel or LibreOffice"):
        play("arithmetic", resume=True)


def test_a_finished_run_has_nothing_to_resume():
    play("arithmetic")
    with pytest.raises(NumboothError, match="no unfinished arithmetic run"):
        play("arithmetic", resume=True)


def test_a_torn_row_is_set_aside_and_its_trial_is_run_again(stopped):
    whole = stopped.trials.read_bytes()
    stopped.trials.write_bytes(whole[:-40] + bytes(40))
    assert play("arithmetic", resume=True).complete
    assert [(row["trial"], row["segment"]) for row in trials()][8:10] == [("9", "1"), ("10", "2")]
    assert only("data", "*.torn").read_bytes() == whole.splitlines(keepends=True)[-1][:-40] + bytes(40) + b"\n"
    assert json.loads(stopped.meta.read_bytes())["status"] == "complete"


@pytest.mark.parametrize("count", [3, 8, 19, 21, 30])
def test_automated_span_resumes_in_every_stage(count):
    play("ospan", station=stop_after(virtual_station(), count), protocol="automated")
    assert play("ospan", resume=True).complete
    rows = trials()
    assert Counter(row["stage"] for row in rows if row["kind"] == "recall" or row["stage"] == "sums") == {
        "letters": 4,
        "sums": 15,
        "combined": 3,
        "test": 15,
    }
    assert len({row["deadline_ms"] for row in rows if row["letter"]}) == 1
