"""Faulty trigger cables are named, and the table is recovered. Another run's recording is still refused."""

import shutil

import numpy as np
import pytest
from PIL import Image

from experiments.booth.model_input import Reply
from tests.analysis.eeg.amplifier import HZ, aligned, amplifier, brainvision, changes, recorded_run, save
from tests.helpers import only, tries, write_csv

SHORT = {"protocol": "eeg", "overrides": {"blocks": 1, "problems_per_operation": 12}}


def assert_recovered(table, lines):
    true = changes(lines)
    assert table["value"].tolist() == true[:, 1].tolist()
    assert np.abs(table["sample"] - true[:, 0]).max() <= 1


def named(report):
    return [(fault["kind"], fault["line"]) for fault in report["faults"]]


@pytest.mark.parametrize("kind", ["dead", "stuck"])
@pytest.mark.parametrize(("task", "file"), [("arithmetic", "bdf"), ("subitizing", "vhdr")])
def test_each_of_the_eight_lines(cli, task, file, kind):
    lines = amplifier(recorded_run(task, **SHORT if task == "arithmetic" else {}))
    for line in tries([1, 8] if file == "bdf" else [3], range(1, 9)):
        value = 2 ** (line - 1)
        table, report = aligned(cli, save(lines & ~value if kind == "dead" else lines | value, file), f"out{line}", 1)
        assert (named(report), report["extra"]) == ([(kind, line)], [])
        assert f"line {line} (value {value}) is {kind}" in cli.stdout
        assert_recovered(table, lines)


@pytest.mark.parametrize("file", tries(["bdf"], ["bdf", "vhdr"]))
@pytest.mark.parametrize(
    ("damage", "faults"),
    [
        (lambda lines: 255 - lines, [("inverted", None)]),
        (lambda lines: 2 * lines, [("shifted", 1)]),
        (lambda lines: lines // 2, [("shifted", 2)]),
        (lambda lines: 256 * lines, [("high_byte", 1)]),
        (lambda lines: lines & ~9, [("dead", 1), ("dead", 4)]),
        (lambda lines: lines & ~2 | 64, [("dead", 2), ("stuck", 7)]),
        (lambda lines: np.where(np.arange(len(lines)) > len(lines) / 3, lines & ~8, lines), [("unreliable", 4)]),
        (lambda lines: np.sign(lines), [("constant", None)]),
    ],
)
def test_other_faults(cli, file, damage, faults):
    lines = amplifier(recorded_run(**SHORT))
    table, report = aligned(cli, save(damage(lines), file), status=1)
    assert named(report) == faults
    assert_recovered(table, lines)


@pytest.mark.renders
def test_one_garbled_code_is_no_dead_line_and_many_lost_ones_are_no_success(cli):
    lines = amplifier(recorded_run())
    true, garbled, patchy = changes(lines), lines.copy(), lines.copy()
    garbled[true[0, 0] : true[1, 0]] &= ~8
    table, report = aligned(cli, save(garbled, "bdf"), "garbled", 1)
    assert (named(report), "low in 1 of the" in cli.stdout) == ([("unreliable", 4)], True)
    assert_recovered(table, lines)
    for at in range(2, len(true) - 1, 5):
        patchy[true[at, 0] : true[at + 1, 0]] = 0
    table, report = aligned(cli, save(patchy, "bdf"), "patchy", 1)
    assert (named(report), "39 of 195 triggers never arrived" in cli.stdout) == ([], True)
    assert_recovered(table, lines)
    with Image.open(only("patchy", "*_residuals.png")) as plot:
        assert (0xD5, 0x5E, 0, 255) in {colour for _, colour in plot.getcolors(10**6)}


@pytest.mark.parametrize("protocol", tries(["eeg"], ["standard", "eeg"]))
def test_another_runs_recording_is_refused_whatever_its_cable(cli, protocol):
    rows = [
        {"operation": "addition", "operand1": at, "operand2": 1, "shown": at + 1, "trigger": 81} for at in range(150)
    ]
    options = {"protocol": protocol, "conditions": write_csv("own.csv", rows)}
    recorded_run(**options)
    for seed in range(2, tries(5, 8)):
        lines = amplifier(recorded_run(seed=seed, out="other", **options))
        other = save((lines, lines | 4, 255 - lines)[seed % 3], "vhdr")
        status, said = cli("align", other, only("data", "*events.csv"), "--out", "out")
        assert (status, "not a recording of this run" in said) == (2, True)


def test_where_every_trial_is_timed_alike_only_the_codes_can_match(cli):
    def steady(problem):
        return Reply("T", 600)

    lines = amplifier(recorded_run(responder=steady))
    table, report = aligned(cli, save(lines & ~16, "bdf"), status=1)
    assert named(report) == [("dead", 5)]
    assert_recovered(table, lines)
    other = amplifier(recorded_run(responder=steady, seed=2, out="other"))
    assert cli("align", save(other, "bdf"), only("data", "*events.csv"), "--out", "out")[0] == 2


@pytest.mark.parametrize("share", tries([0.85], [0.5, 0.85]))
def test_beyond_a_pause_no_code_is_placed_by_the_line_before_it(cli, share):
    lines = amplifier(recorded_run(protocol="eeg"))
    start = changes(lines)[int(share * 1830), 0] - 5
    lines = np.delete(lines, slice(start, changes(lines)[int(share * 1830) + 12, 0] - 5))
    table, report = aligned(cli, save(lines, "vhdr"), status=1)
    assert (table["sample"].tolist(), report["not_in_recording"]) == (changes(lines)[:, 0].tolist(), 12)


@pytest.mark.parametrize("at", tries([188], [100, 188]))
def test_a_recording_in_two_files_is_one_command_and_one_table(cli, at):
    lines = amplifier(recorded_run())
    cut = changes(lines)[at, 0] - 20
    first, second = (
        brainvision(name, len(part), changes(part)) for name, part in zip("ab", np.split(lines, [cut]), strict=True)
    )
    table, _ = aligned(cli, [first, second])
    assert_recovered(table, lines)
    assert table["recording"].tolist() == [first] * at + [second] * (195 - at)
    assert table["recording_sample"].iloc[at] == 20
    assert table["onset"].to_numpy() == pytest.approx(table["sample"] / HZ, abs=1 / HZ)
    assert aligned(cli, [second, first], "reversed")[0]["sample"].iloc[0] == 20

    other = save(amplifier(recorded_run(seed=2, out="other")), "bdf")
    shutil.copy(other, "broken.vhdr")
    table, _ = aligned(cli, [first, other, "broken.vhdr"], "partly", 1)
    assert (len(table), "eeg.bdf holds no further part" in cli.stdout, "cannot read" in cli.stdout) == (at, True, True)
