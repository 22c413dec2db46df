"""`bids --eeg`, and the erp template from a real window to its difference wave."""

import json
import math
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import urlparse

import mne_bids
import numpy as np
import pytest

from experiments.visits.roster import save_details
from tests.analysis.eeg.amplifier import (
    HZ,
    amplifier,
    as_received,
    brainvision,
    changes,
    recorded_run,
    save,
    with_labels,
    xdf,
)
from tests.helpers import assert_valid_bids, call, edit, events, only, play, read_csv, trials, write_csv

VISIT = ("rest", "arithmetic", "symbolic")
SHORT = {"overrides": {"problems_per_operation": 12}}


def read_back(who, task="arithmetic"):
    (path,) = mne_bids.find_matching_paths(
        "bids", subjects=who, tasks=task, suffixes="eeg", extensions=[".vhdr", ".bdf", ".edf", ".set"]
    )
    return mne_bids.read_raw_bids(path, verbose="error")


@pytest.mark.filterwarnings("ignore")
def test_each_run_finds_its_recording_whatever_the_names_and_the_rest_are_listed(cli):
    Path("eeg/more").mkdir(parents=True)
    lines = {
        who: amplifier(recorded_run(participant=who, seed=at + 1, out=f"booth{at % 2}", **SHORT))
        for at, who in enumerate("ABCDEFG")
    }
    brainvision("eeg/B", len(lines["A"]), changes(lines["A"]))
    Path(save(lines["B"] | 4, "bdf")).rename("eeg/more/A.bdf")
    for name, part in zip("yx", np.split(lines["C"], [changes(lines["C"])[78, 0] - 9]), strict=True):
        brainvision(f"eeg/{name}", len(part), changes(part))
    for who, name in (("D", "eeg/d.set"), ("E", "eeg/e.fif")):
        with_labels(name, len(lines[who]), changes(lines[who])[:, 0], list(map(str, changes(lines[who])[:, 1])))
    stamps, markers = np.arange(len(lines["F"])) / HZ, [(at / HZ, str(code)) for at, code in changes(lines["F"])]
    xdf("eeg/f.xdf", stamps, np.full(len(stamps), 7), {"numbooth-a": markers})
    stranger = amplifier(recorded_run(seed=99, out="elsewhere", **SHORT))
    brainvision("eeg/G", len(stranger), changes(stranger))
    shutil.copy("eeg/d.set", "eeg/more/d.set")
    Path("eeg/broken.edf").write_bytes(b"nonsense")
    play("ospan", participant="A", out="booth0")
    save_details(Path("booth0"), "A", {"age": "23", "sex": "female", "handedness": "left", "notes": "Ann was late"})

    status, said = cli("bids", "--ids-are-codes", "booth0", "booth1", "--eeg", "eeg", "--out", "bids")
    assert (status, "Of these, 6 with EEG" in cli.stdout) == (1, True)
    assert "sub-C_ses-1_task-arithmetic_run-1: y.vhdr, x.vhdr" in cli.stdout
    for pattern in (
        r"Error in .*G.vhdr: This recording matches no run",
        r"Error in .*d.set: This recording holds sub-D_.* from another file",
        r"Error in .*broken.edf: MNE cannot read",
        r"Error in .*A.bdf: Trigger line 3 \(value 4\) is stuck",
        r"Error in .*sub-G_.*: No recording of this run was found.\n",
        r"Warning in .*task-ospan.*: No recording of this run was found. It had no trigger device",
    ):
        assert re.search(pattern, said), pattern
    assert_valid_bids("bids")
    for who in "ABCDEF":
        onsets = read_back(who).annotations.onset
        assert np.diff(onsets) == pytest.approx(np.diff(changes(lines[who])[:, 0]) / HZ, abs=2 / HZ)
        assert onsets[0] == pytest.approx(5, abs=1 if who == "B" else 1 / HZ)  # BDF has whole seconds.
    assert read_back("F").get_data()[0, 0] == pytest.approx(7e-6)
    assert not any(b"Ann was" in path.read_bytes() for path in Path("bids").rglob("*") if path.is_file())
    assert [read_csv("bids/participants.tsv", "\t")[0].get(name) for name in ("age", "notes")] == ["23", None]
    code = json.loads(only("bids/sub-A/ses-1/eeg", "*events.json").read_bytes())["StimulusPresentation"]["Code"]
    assert (urlparse(code).scheme, " " in code) == ("pkg", False)


@pytest.mark.filterwarnings("ignore")
def test_names_that_mean_something_to_mne_or_bids_and_a_short_run_beside_a_long_one(cli):
    rows = [
        {"operation": "addition", "operand1": at, "operand2": 2, "shown": 9, "description": "sum", "stim_file": "a.png"}
        for at in range(1, 10)
    ]
    first = recorded_run(conditions=write_csv("own.csv", rows), overrides={"repetitions": 20})
    second = [(time_s + first[-1][0] + 20, code) for time_s, code in recorded_run("symbolic", protocol="demo")]
    lines = amplifier(first + second)
    brainvision("eeg/eeg", len(lines), changes(lines))
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")
    assert_valid_bids("bids")
    assert len(read_back("P1").annotations) + len(read_back("P1", "symbolic").annotations) == len(changes(lines))
    assert read_back("P1").annotations.extras[-2]["lab_description"] == "sum"


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--eeg nowhere", "no folder nowhere"), ("--eeg data", "holds no recordings"), ("--photodiode X", "needs --eeg")],
)
def test_what_cannot_work_is_refused_before_anything_is_written(cli, flags, message):
    play("arithmetic", protocol="demo")
    status, said = cli("bids", "data", "--out", "bids", *flags.split())
    assert (status, message in said, Path("bids").exists()) == (2, True, False)


def test_the_templates_list_is_what_its_study_file_says(cli):
    cli("init", ".", "--template", "erp")
    rows, off, seen = read_csv("lists/relatedness.csv"), defaultdict(dict), defaultdict(list)
    for row in rows:
        a, b, shown = (int(row[name]) for name in ("operand1", "operand2", "shown"))
        kind = "correct" if shown == a * b else "related" if not shown % a or not shown % b else "unrelated"
        code = {"correct": 81, "related": 82, "unrelated": 83}[kind] + 100 * (row["phase"] == "practice")
        assert (row["relatedness"], int(row["trigger"])) == (kind, code)
        if row["phase"] == "test":
            assert any(shown == x * y for x in range(2, 10) for y in range(2, 10))
            off[kind][a, b] = shown - a * b
            seen[row["block"]].append((a, b, kind))
    for block in seen.values():
        assert Counter(kind for _, _, kind in block) == {"correct": 20, "related": 10, "unrelated": 10}
        assert {(a, b) for a, b, _ in block} == set(off["related"]) == set(off["unrelated"])
    related, unrelated = (np.array([off[kind][fact] for fact in off["related"]]) for kind in ("related", "unrelated"))
    assert (np.sign(related) == np.sign(unrelated)).all()
    assert (np.abs(related).mean(), (related % 2).sum()) == pytest.approx(
        (np.abs(unrelated).mean(), (unrelated % 2).sum()), abs=0.2
    )
    assert cli("study", "study.toml", "--simulate", 1)[0] == 0
    assert Counter(row["block"] for row in trials("simulated-data", "arithmetic")) == {
        "": 8,
        "1": 40,
        "2": 40,
        "3": 40,
        "4": 40,
    }


def test_from_the_template_in_a_real_window_to_the_planted_n400(rig, box, card, cli):
    cli("init", ".", "--template", "erp")
    rows = read_csv("lists/relatedness.csv")
    rows = rows[:2] + rows[8:16] + rows[48:56]
    write_csv("lists/relatedness.csv", rows)
    quick = "part_ms = 100, part_blank_ms = 50, fixation_ms = 100, blank_after_ms = 400, countdown_s = 0"
    edit("study.toml", "deadline_ms = 2500", f"deadline_ms = 2500, {quick}")
    edit("study.toml", "block_s = 60", 'block_s = 1, settle_ms = 300, eyes = ["open", "closed"]')
    edit("study.toml", 'task = "symbolic"', 'task = "symbolic"\nprotocol = "demo"')
    edit("study.toml", "rest_s = 30", "rest_s = 0")
    for line in ("reference", "ground", "mains_hz", "not_eeg"):
        edit("booth.toml", f"# {line} =", f"{line} =")
    rig.start("study", "study.toml", "--participant", "001", "--trigger", f"serial:{box.path}", **card.environment)
    for name in ("rest-instructions", "rest-open"):
        rig.turn_page(name)
    rig.until(lambda: 91 in box.codes)
    rig.snap("rest-cross")
    rig.turn_page("rest-closed")
    rig.until(lambda: box.codes.count(93) == 2)
    rig.snap("rest-open-now")
    rig.until(lambda: 251 in box.codes)
    for at in range(len(rows)):
        rig.next_stimulus()
        rig.until(lambda at=at: sum(code % 100 in (81, 82, 83) for code in box.codes) == at + 1)
        is_true, is_swapped = (
            box.codes[-1] % 100 == 81,
            "swapped" in Path("data/roster.tsv").read_text(encoding="utf-8"),
        )
        rig.answer("f" if is_true != is_swapped else "j", after_s=0.1 + 0.013 * at)
    assert rig.press_until_it_ends("space", "f") == 0, rig.console
    assert "Columns that are only saved: item, relatedness" in rig.console
    assert {row["correct"] for row in trials(which="arithmetic")} == {"1"}
    assert [code for code in box.codes if code > 220] == [250, 233, 251, 250, 221, 251, 250, 226, 251]

    # The light comes 10 samples after each trigger. The N400 follows it, and is 3 microvolts larger when unrelated.
    lines = amplifier(as_received(box))
    brain, diode = np.random.default_rng(1).normal(0, 3e-7, (2, len(lines)))
    wave = np.exp(-0.5 * ((np.arange(HZ) / HZ - 0.4) / 0.05) ** 2)
    sent = [one for task in VISIT for one in events(which=task) if one["trigger"]]
    for (sample, code), event in zip(changes(lines), sent, strict=True):
        if event["event"] == "stimulus":
            diode[sample + 10 : sample + 40] += 1e-3
        if code % 100 in (81, 82, 83):
            brain[sample + 10 : sample + 10 + HZ] -= wave * {81: 0, 82: 2e-6, 83: 5e-6}[code % 100]
    brainvision("eeg/recording", len(lines), changes(lines), Cz=brain, Photo=diode, VEOG=brain, IO1=brain)
    assert cli("bids", "data", "--eeg", "eeg", "--photodiode", "Photo", "--out", "dataset") == (0, "")
    assert_valid_bids("dataset")
    for task in VISIT:
        table = read_csv(only("dataset/sub-001/ses-1/eeg", f"*{task}*events.tsv"), "\t")
        assert len(table) == sum(bool(event["trigger"]) for event in events(which=task))
        described = json.loads(only("dataset", f"*{task}*_eeg.json").read_bytes())
        said = [
            described[name] for name in ("EEGReference", "PowerLineFrequency", "EEGChannelCount", "EOGChannelCount")
        ]
        assert said == ["FCz", 50, 1, 2]
    lag = json.loads(only("dataset", "*arithmetic*alignment.json").read_bytes())["photodiode"]
    assert lag["median_ms"] == pytest.approx(40, abs=1000 / HZ)

    call(sys.executable, "-X", "utf8", "difference_wave.py", "dataset")
    (found,) = read_csv("difference.csv")
    counts = Counter(row["relatedness"] for row in rows[2:])
    assert (int(found["related"]), int(found["unrelated"]), "Photo" in found) == (
        counts["related"],
        counts["unrelated"],
        False,
    )
    # The mean of a Gaussian with an SD of 50 ms, over 100 ms to either side.
    assert float(found["Cz"]) == pytest.approx(-3 * 0.05 * math.sqrt(math.tau) * 0.9545 / 0.2, abs=0.25)
    assert Path("difference.png").stat().st_size > 10_000
