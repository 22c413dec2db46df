"""Runs in every format still score, resume and count as training history."""

import itertools
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.records.run_format.versions import FORMAT_VERSION
from tests.analysis.eeg.amplifier import HZ, aligned, brainvision
from tests.helpers import ROOT, blocks, copy_runs, events, play, tries
from tests.release.frozen import FORMAT_1, RELEASE, assert_every_cell_is_read, assert_same_cells, with_the_releases_text

MAY_HAVE_DECIMALS = ("operand1", "operand2", "shown", "answer", "offset", "distance")
CONTINUED = json.loads((RELEASE / "continued.json").read_bytes())


@pytest.mark.parametrize("data", [FORMAT_1, RELEASE / "cohort"], ids=lambda path: path.name)
def test_result_tables_keep_their_columns_and_values_with_the_changelogs_flags(data, cli):
    shutil.copytree(data, "data")
    (command,) = [line for line in blocks(ROOT / "CHANGELOG.md", "console") if "--include" in line]
    assert cli(*command.split()[2:])[0] == 0
    for path in (RELEASE / "results" / data.name).iterdir():
        then, now = (pd.read_csv(folder / path.name) for folder in (path.parent, Path("results")))
        assert [name for name in now if name in then] == list(then), path.name
        if "file" in now:
            now["file"] = now["file"].astype(object).replace(r"\\", "/", regex=True)
        if path.stem == "dictionary":
            facts = ["table", "column", "type", "unit"]
            # These may now have decimals.
            is_wider = then["table"].str.startswith("arithmetic") & then["column"].isin(MAY_HAVE_DECIMALS)
            then.loc[is_wider, "type"] = now.loc[now["column"] == "rt_ms", "type"].iloc[0]
            assert len(then[facts].merge(now[facts])) == len(then)
        else:
            if path.stem == "change":  # It has gained rows.
                keys = ["task", "protocol", "arm", "score", "first_session", "second_session"]
                now = then[keys].astype(object).merge(now.astype(dict.fromkeys(keys, object)), how="left")
            pd.testing.assert_frame_equal(now[list(then)], then, check_dtype=False, rtol=0, atol=2e-6, obj=path.name)


@pytest.mark.parametrize(
    ("task", "version"),
    [*itertools.product(CONTINUED, range(1, FORMAT_VERSION + 1)), ("dots", 3), ("symbolic", 3), ("numberline", 3)],
)
def test_every_stored_cell_is_read_and_a_stopped_run_goes_on(task, version, cli):
    folder = FORMAT_1.with_name(f"format-{version}")
    copy_runs(folder, [task])
    results = analysis.load("data")
    assert results.problems.query("severity != 'note'").empty
    assert_every_cell_is_read(folder, results, task)
    if tries(version == 1, True):
        assert cli("bids", "data", "--out", "bids")[0] == 0
    assert play(task, participant="frozen", session=2, resume=True).complete
    assert analysis.load("data").summary(task)["complete"].tolist() == [1, 1]


@pytest.mark.parametrize("task", CONTINUED)
def test_a_stopped_run_and_the_next_day_go_as_they_did(task):
    copy_runs(FORMAT_1, [task])
    assert analysis.load("data").summary(task)["complete"].tolist() == [1, 0]
    with_the_releases_text()
    resumed = play(task, participant="frozen", session=2, resume=True, study_folder=Path())
    next_day = play(task, participant="frozen", session=3, study_folder=Path())
    assert_same_cells([resumed.files.trials, next_day.files.trials], CONTINUED[task])
    results = analysis.load("data", include=["other_procedure"])  # The frozen runs were shortened.
    assert (results.summary(task)["complete"].tolist(), results.problems.empty) == ([1, 1, 1], True)


def test_a_recording_of_the_releases_codes_still_aligns(cli):
    Path("data").mkdir()
    for path in (RELEASE.parent / "format-3").rglob("*ses-1_task-arithmetic*"):
        shutil.copy(path, "data")
    coded = [(float(event["onset_s"]), int(event["trigger"])) for event in events() if event["trigger"]]
    markers = [(round((time_s + 3) * HZ), code) for time_s, code in coded]
    table, report = aligned(cli, brainvision("old", markers[-1][0] + HZ, markers))
    assert (table["value"].tolist(), report["not_in_recording"]) == ([code for _, code in coded], 0)
