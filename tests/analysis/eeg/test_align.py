import json
from pathlib import Path

import mne
import numpy as np
import pybv
import pytest

from tests.analysis.eeg.amplifier import (
    DRIFT,
    HZ,
    START_S,
    aligned,
    amplifier,
    as_received,
    found_by_mne,
    recorded_run,
    save,
)
from tests.helpers import ROOT, blocks, events, only, sets, trials, tries
from tests.manual import assert_printed, shown_result


def test_from_a_real_window_through_the_port_to_epochs(rig, box, cli):
    quick = sets(
        blocks=1,
        problems_per_operation=6,
        practice_problems=0,
        fixation_ms=100,
        fixation_jitter_ms=100,
        part_ms=100,
        part_blank_ms=50,
        blank_after_ms=50,
        countdown_s=0,
    )
    rig.run("arithmetic", "--protocol", "eeg", "--trigger", f"serial:{box.path}", *quick)
    for at in range(18):
        rig.next_stimulus()
        rig.snap("arithmetic-eeg")
        rig.answer("fj"[at % 2], after_s=0.05 + 0.013 * at)
    assert rig.finish() == 0
    lines, sent = amplifier(as_received(box)), [event for event in events() if event["trigger"]]
    found = found_by_mne(lines)
    assert found[:, 2].tolist() == [int(event["trigger"]) for event in sent]

    stimuli = [at for at, event in enumerate(sent) if event["event"] == "stimulus"]
    for at in (stimuli[3], stimuli[11] + 1):
        lines[found[at, 0] : found[at + 1, 0]] = 0
    for kind in ("vhdr", "bdf"):
        table, report = aligned(cli, save(lines, kind), kind)
        assert {(4, sent[stimuli[3]]["trigger"]), (12, sent[stimuli[11] + 1]["trigger"])} <= {
            (one["trial"], str(one["value"])) for one in report["missing"]
        }
        answers = table[table["event"] == "stimulus"]
        assert answers["shown"].tolist() == [int(row["shown"]) for row in trials()]
        assert np.median(np.abs(answers["sample"] - found[stimuli, 0])) <= 1
        assert abs(answers["sample"].iloc[3] - found[stimuli[3], 0]) <= 8
        raw = mne.io.read_raw(f"eeg.{kind}", verbose="error")
        marks = answers.assign(zero=0)[["sample", "zero", "value"]].to_numpy()
        epochs = mne.Epochs(raw, marks, metadata=answers, tmin=-0.1, tmax=0.5, verbose="error")
        assert len(epochs["operation == 'addition'"].events) == 6


@pytest.mark.parametrize("kind", tries(["bdf"], ["vhdr", "bdf"]))
def test_a_whole_eeg_run_with_drift_and_missing_and_extra_triggers(cli, kind):
    writes = recorded_run(protocol="eeg")
    lines, coded = amplifier(writes), [event for event in events() if event["trigger"]]
    found = found_by_mne(lines)
    assert found[:, 2].tolist() == [int(event["trigger"]) for event in coded]
    for at in (9, 1500):
        lines[found[at, 0] : found[at + 1, 0]] = 0
    lines[100:103] = 77
    table, report = aligned(cli, save(lines, kind))
    assert table["onset"].to_numpy() == pytest.approx(
        [START_S + DRIFT * float(event["onset_s"]) + 0.5 / HZ for event in coded], abs=0.001
    )
    assert table.index[table["recorded"] == 0].tolist() == [9, 1500]
    assert report["extra"] == [{"onset": 0.4, "value": 77}]
    (segment,) = report["segments"]
    # Sampling alone spreads times evenly over 4 ms, which is an SD of 4 / sqrt(12).
    assert (segment["drift_ppm"], segment["jitter_sd_ms"]) == (pytest.approx(200, abs=1), pytest.approx(1.15, abs=0.15))
    assert set(json.loads(only("eeg-events", "*_events.json").read_bytes())) >= set(table.columns)
    assert "simulated" in cli.stdout


@pytest.mark.parametrize("task", ["ospan", "subitizing", "relational"])
def test_every_task_aligns(cli, task):
    table, report = aligned(cli, save(amplifier(recorded_run(task)), "vhdr"))
    assert set(table["trial"].dropna()) == {int(row["trial"]) for row in trials()}
    assert report["missing"] == report["extra"] == []


def test_a_resumed_run_in_one_recording_and_in_two(cli):
    first = recorded_run(stop=40)
    second = [(time_s + first[-1][0] + 30, code) for time_s, code in recorded_run(resume=True)]
    table, report = aligned(cli, save(amplifier(first + second), "vhdr"))
    assert (len(report["segments"]), table["rt_ms"].notna().sum()) == (2, 2 * 96)
    table, report = aligned(cli, save(amplifier(second), "vhdr"), "second", status=1)
    assert (set(table["segment"]), report["not_in_recording"]) == ({2}, 2 * 40 + 3)


def test_a_recording_of_another_run_is_refused(cli):
    recorded_run(seed=1)
    for other in ({"seed": 2}, {"seed": 1, "participant": "P2"}):
        status, said = cli(
            "align",
            save(amplifier(recorded_run(out="other", **other)), "vhdr"),
            only("data", "*events.csv"),
            "--out",
            "out",
        )
        assert (status, "not a recording of this run" in said) == (2, True)
    Path("broken.bdf").write_bytes(b"nonsense")
    status, said = cli("align", "broken.bdf", only("data", "*events.csv"), "--out", "out")
    assert (status, "MNE cannot read" in said, Path("out").exists()) == (2, True, False)


def test_a_recording_that_was_paused_is_fitted_stretch_by_stretch(cli):
    lines = amplifier(recorded_run())
    before = found_by_mne(lines)[:, 0]
    lines = np.delete(lines, slice(before[160] - 5, before[164] - 5))
    table, report = aligned(cli, save(lines, "vhdr"), status=1)
    assert table["sample"].tolist() == found_by_mne(lines)[:, 0].tolist()
    assert (len(report["segments"]), report["not_in_recording"], report["missing"]) == (2, 4, [])


def test_the_manuals_command_and_python_give_the_average_of_the_right_trials(cli):
    page, lines = ROOT / "docs/guides/record-eeg.md", amplifier(recorded_run(participant="001"))
    # The one channel is high for 100 ms after each large test problem, whose codes have an odd number of tens.
    markers, signal = found_by_mne(lines)[:, [0, 2]], np.zeros((1, len(lines)))
    for sample, code in markers:
        signal[0, sample + 1 : sample + 26] += 1e-6 if code < 100 and code // 10 % 2 else 0
    pybv.write_brainvision(data=signal, sfreq=HZ, ch_names=["Cz"], fname_base="sub-001", folder_out=".", events=markers)
    command, (code,) = blocks(page, "console")[0].splitlines()[1], blocks(page, "python")
    assert cli(*command.split()[2:])[0] == 0
    assert_printed(shown_result("record-eeg"), cli.stdout)
    names = {}
    exec(code, names)
    wanted = [row for row in trials() if (row["phase"], row["size"], row["correct"]) == ("test", "large", "1")]
    assert names["evoked"].nave == len(wanted)
    assert names["evoked"].get_data(tmin=0.02, tmax=0.08) == pytest.approx(1e-6)
