"""The formats side by side."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import analysis
from analysis.records.run_format.versions import FORMAT_VERSION, file_columns
from conditions.columns import column
from conditions.errors import NumboothError
from conditions.trial import Trial
from experiments.booth.simulated.display import virtual_station
from tests.helpers import meta, play, read_csv, stop_after, trials
from tests.release.frozen import FORMAT_1, RELEASE


def test_a_new_run_has_its_step_on_every_row():
    play("subitizing", step="flash", timepoint="pre", overrides={"trials": 3})
    assert ([row["step"] for row in trials()], meta()["format_version"]) == (["flash"] * 3, 4)
    assert analysis.load("data").summary("subitizing")["step"].tolist() == ["flash"]


def test_a_format_1_run_gets_its_step_from_its_meta():
    results = analysis.load(RELEASE / "cohort")
    assert set(results.summary("arithmetic")["step"]) == set(results.trials("arithmetic")["step"]) == {"facts"}


def test_a_format_1_run_is_resumed_in_format_1():
    shutil.copytree(FORMAT_1, "data")
    files = play("arithmetic", participant="frozen", session=2, resume=True).files
    assert files.trials.read_bytes().startswith((FORMAT_1 / "sub-frozen" / files.trials.name).read_bytes())
    assert len({line.count(b",") for line in files.trials.read_bytes().splitlines()}) == 1
    assert json.loads(files.meta.read_bytes())["format_version"] == 1


def test_a_labs_own_columns_go_before_the_last_two_and_a_tasks_own_step_stays_its_own():
    @dataclass(frozen=True, kw_only=True)
    class Row(Trial):
        step: int = column("Of the staircase.")

    for version in (1, 2):
        columns = file_columns(Row, version, ["item_id"])
        assert [one.name for one in columns[-4:]] == ["step", "item_id", "frame_locked", "simulated"]
        assert [one.kind for one in columns if one.name == "step"] == [int]


def test_a_later_format_is_refused_rather_than_misread():
    files = play("subitizing").files
    files.meta.write_text(json.dumps({"format_version": FORMAT_VERSION + 1}), encoding="utf-8")
    with pytest.raises(NumboothError, match=f"format {FORMAT_VERSION + 1}, from a later Numbooth"):
        play("subitizing")


def test_progress_follows_the_order_of_the_runs_whatever_the_clock_and_the_sessions_say():
    def last_day(out, sessions, years):
        for seed, (session, year) in enumerate(zip(sessions, years, strict=True), 1):
            files = play("relational", out=out, session=session, seed=seed).files
            record = json.loads(files.meta.read_bytes())
            record["started_at"] = year + record["started_at"][4:]
            files.meta.write_text(json.dumps(record), encoding="utf-8")
        play("relational", out=out, session=9, seed=9, station=stop_after(virtual_station(), 215, out))
        rows = read_csv(play("relational", out=out, session=9, resume=True).files.trials)
        return [(row["level"], row["exposure_ms"], row["question"]) for row in rows]

    orderly = last_day(Path("orderly"), (1, 2, 3), ("2001", "2002", "2003"))
    assert last_day(Path("muddled"), (12, 1, 2), ("2103", "2001", "2002")) == orderly
    assert orderly[0][0] != "1"
