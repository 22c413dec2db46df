"""Codes as each recorder saves them."""

import mne
import numpy as np
import pytest

from tests.analysis.eeg.amplifier import (
    HZ,
    aligned,
    amplifier,
    brainvision,
    changes,
    recorded_run,
    save,
    with_labels,
    xdf,
)
from tests.helpers import events, only


@pytest.fixture
def lines():
    return amplifier(recorded_run(overrides={"problems_per_operation": 12}))


def assert_exact(cli, recording, lines):
    table, report = aligned(cli, recording)
    assert table[["sample", "value"]].to_numpy().tolist() == changes(lines).tolist()
    assert report["missing"] == report["extra"] == report["faults"] == []


@pytest.mark.parametrize(
    "parts",
    [
        lambda code: (code % 16, code // 16),
        lambda code: (code % 16, code // 16 * 16),
        lambda code: (code % 64, code // 64),
        lambda code: (0, code),
    ],
)
def test_brainvision_with_s_and_r_markers(cli, lines, parts):
    markers = [
        (sample, part, kind)
        for sample, code in changes(lines)
        for part, kind in zip(parts(code), ("Stimulus", "Response"), strict=True)
        if part
    ]
    assert_exact(cli, brainvision("eeg", len(lines), markers), lines)


def test_a_button_box_on_the_amplifier_is_no_part_of_a_code(cli, lines):
    presses = [(sample + at % 2, 1, "Response") for at, (sample, _) in enumerate(changes(lines)[::3])]
    assert_exact(cli, brainvision("eeg", len(lines), [*changes(lines), *presses]), lines)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("eeg.set", "{}.0".format),
        ("eeg.set", "condition {}".format),
        ("eeg.edf", "Trigger#{}".format),
        ("eeg.edf", lambda code: str(code + 65280)),
        ("eeg.fif", lambda code: str(code - 32768)),
    ],
)
def test_labels(cli, lines, name, label):
    samples, codes = changes(lines).T
    labels = [*map(label, codes), "boundary", "New Segment/", "Impedance 5.5"]
    assert_exact(cli, with_labels(name, len(lines), [*samples, 1, 2, 3], labels), lines)


@pytest.mark.parametrize(("labels", "said"), [(["go", "stop"], "no trigger codes"), (["E1", "E2"], "not a recording")])
def test_labels_that_cannot_be_used_are_named(cli, lines, labels, said):
    recording = with_labels("eeg.edf", len(lines), [5, 900], labels)
    status, message = cli("align", recording, only("data", "*events.csv"), "--out", "out")
    assert (status, said in message, f"'{labels[0]}', '{labels[1]}'" in message) == (2, True, True)


@pytest.mark.parametrize("high", [32768, -32768])
def test_a_fif_with_line_16_high_and_a_first_sample_that_is_not_0(cli, lines, high):
    info = mne.create_info(["STI001", "STI101"], HZ, "stim")
    mne.io.RawArray([5 * (lines & 1), lines + high], info, first_samp=999, verbose="error").save(
        "eeg.fif", verbose="error"
    )
    assert_exact(cli, "eeg.fif", lines)


@pytest.mark.parametrize("kind", ["bdf", "vhdr"])
def test_edges_that_take_a_sample_to_settle(cli, lines, kind):
    slow = np.where(np.roll(lines, 1) == 0, lines & 0xF0, lines) | np.where(lines == 0, np.roll(lines, 1) & 0x0F, 0)
    assert len(changes(slow)) > 2 * len(changes(lines))
    assert_exact(cli, save(slow, kind), lines)


def test_xdf_from_our_lsl_device_with_a_gap_and_another_programs_markers(cli):
    recorded_run()
    ours = [(5000 + float(event["onset_s"]), event["trigger"]) for event in events() if event["trigger"]]
    stamps = np.arange(4990, ours[-1][0] + 2, 1 / (HZ * 1.0001))
    streams = {"numbooth-booth1-Numbooth": ours, "keys": [(5001.0, "201"), (5002.0, "left")]}
    table, report = aligned(cli, xdf("eeg.xdf", stamps, np.zeros(len(stamps)), streams))
    assert np.abs(stamps[table["sample"]] - [time_s for time_s, _ in ours]).max() <= 0.51 / HZ
    assert (report["missing"], report["extra"]) == ([], [])

    stamps = stamps[(stamps < ours[80][0] - 0.1) | (stamps > ours[90][0] - 0.1)]
    table, report = aligned(cli, xdf("gap.xdf", stamps, np.zeros(len(stamps)), streams), "gap", 1)
    assert np.abs(stamps[table["sample"]] - [time_s for time_s, _ in ours[:80] + ours[90:]]).max() <= 0.51 / HZ
    status, said = cli("align", xdf("bare.xdf", [], [], streams), only("data", "*events.csv"), "--out", "out")
    assert (status, "must hold one EEG stream, and has 0" in said) == (2, True)
