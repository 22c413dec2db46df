"""The BIDS export."""

import json
from pathlib import Path

import pytest

import analysis
from experiments.booth.simulated.display import virtual_station
from experiments.visits.roster import save_details
from tests.analysis.tables import subitizing_rows
from tests.helpers import assert_valid_bids, copy_runs, only, play, read_csv, stop_after, write_csv


def test_the_official_validator_finds_no_errors(cohort, cli):
    copy_runs(cohort, ["arithmetic"])
    play("ospan", participant="Zoë_参", out="data/extra", protocol="automated")
    play("arithmetic", participant="007", out="data/broken", station=stop_after(virtual_station(), 20, "data/broken"))
    play("arithmetic", participant="007", out="data/broken", resume=True)
    write_csv("data/theirs.csv", [row | {"simulated": 1} for row in subitizing_rows("other", [500, 600])])
    save_details(
        Path("data"), "007", {"age": "23", "sex": "female", "handedness": "left", "notes": "=tired\tbut\nfine"}
    )
    assert cli("bids", "--ids-are-codes", "data", "--out", "bids", "--notes") == (0, "")

    assert_valid_bids("bids")

    table, source = (
        read_csv("bids/sub-007/ses-1/beh/sub-007_ses-1_task-arithmetic_run-1_events.tsv", "\t"),
        only("data/broken", "*trials.csv"),
    )
    assert list(table[0])[:3] == ["onset", "duration", "response_time"]
    assert [float(row["response_time"]) for row in table] == pytest.approx(
        [float(row["rt_ms"]) / 1000 for row in read_csv(source)]
    )
    assert [float(row["onset"]) for row in table] == sorted(float(row["onset"]) for row in table)
    assert all(0 < float(row["duration"]) - float(row["response_time"]) < 0.04 for row in table)
    assert set(json.loads(only("bids/sub-007", "*.json").read_bytes())) == {
        *table[0],
        "TaskName",
        "StimulusPresentation",
    }
    shared = read_csv(only("bids/sourcedata", source.name))
    assert [float(row["rt_ms"]) for row in shared] == [float(row["rt_ms"]) for row in read_csv(source)]
    assert [read_csv("bids/participants.tsv", "\t")[0][name] for name in ("participant_id", "age", "notes")] == [
        "sub-007",
        "23",
        "'=tired but fine",
    ]
    assert "SIMULATED" in Path("bids/dataset_description.json").read_text(encoding="utf-8")
    assert cli("bids", "--ids-are-codes", "data", "--out", "data")[0] == 2
    assert "error" not in set(analysis.load("bids").problems["severity"])


def test_ids_that_would_collide_in_bids_are_refused(cli):
    write_csv("other.csv", subitizing_rows("P_01", [500]) + subitizing_rows("P-01", [500]))
    status, said = cli("bids", "other.csv", "--out", "bids")
    assert (status, "P-01 and P_01 would collide" in said, Path("bids").exists()) == (2, True, False)


def test_two_sites_files_of_one_name_are_both_kept(cli):
    for site, folder in (("north", "data"), ("south", "data"), ("west", "Data")):
        Path(site, folder).mkdir(parents=True)
        write_csv(f"{site}/{folder}/results.csv", subitizing_rows(site, [500, 600]))
    assert cli("bids", "--ids-are-codes", "north", "south", "west", "--out", "bids")[0] == 0
    assert sorted(analysis.load("bids").summary("subitizing")["participant"]) == ["north", "south", "west"]
