"""One recording of a whole visit becomes a file for each run, with the same samples and nothing personal."""

import datetime
import json
import re
import shutil
from pathlib import Path

import edfio
import mne
import mne_bids
import numpy as np
import pybv
import pytest

from tests.analysis.eeg.amplifier import HZ, amplifier, brainvision, changes, recorded_run, xdf
from tests.helpers import assert_valid_bids, edit, only, read_csv

pytestmark = pytest.mark.filterwarnings("ignore")
REST = {"block_s": 4, "eyes": ["open", "closed"]}
SUMS = {"problems_per_operation": 6, "practice_problems": 0}
CHANNELS = ["Cz", "VEOG", "Pulse"]
NAME = "Erika_Muster"


def visit(who="P1", tasks=("rest", "arithmetic", "subitizing"), seed=1):
    """The trigger lines of a visit in which each task follows the last within a second."""
    writes = []
    for task in tasks:
        overrides = {"rest": REST, "arithmetic": SUMS, "subitizing": {"trials": 12, "review": False}}[task]
        start_s = writes[-1][0] + 1 if writes else 0
        own = recorded_run(task, participant=who, seed=seed, overrides=overrides | {"show_results": False})
        writes += [(start_s + time_s, code) for time_s, code in own]
    lines = amplifier(writes)
    return np.pad(lines, (0, -len(lines) % HZ))


def as_brainvision(lines, volts, fmt):
    markers = [{"onset": int(at), "description": int(code)} for at, code in changes(lines)]
    markers.append({"onset": 2500, "description": f"{NAME} sneezed", "type": "Comment"})
    moment = datetime.datetime(2026, 3, 14, 9, 26, tzinfo=datetime.timezone.utc)
    options = {"events": markers, "fmt": fmt, "resolution": 0.0488281, "meas_date": moment}
    pybv.write_brainvision(data=volts, sfreq=HZ, ch_names=CHANNELS, fname_base=NAME, folder_out="eeg", **options)
    with Path(f"eeg/{NAME}.vhdr").open("a", encoding="utf-8") as header:
        header.write(f"\nWorkspace: C:\\Users\\{NAME}\\lab.rwksp\n")
    return f"eeg/{NAME}.vhdr"


def as_dat(lines, volts):
    header = as_brainvision(lines, volts, "binary_int16")
    Path(f"eeg/{NAME}.eeg").rename(f"eeg/{NAME}.dat")
    edit(header, f"{NAME}.eeg", f"{NAME}.dat")
    return header


def as_edf(lines, volts, is_bdf):
    signal, kind = (edfio.BdfSignal, edfio.Bdf) if is_bdf else (edfio.EdfSignal, edfio.Edf)
    signals = [
        signal(1e6 * row, HZ, label=name, physical_dimension="uV", transducer_type=NAME)
        for name, row in zip(CHANNELS, volts, strict=True)
    ]
    notes = [edfio.EdfAnnotation(10, None, f"{NAME} sneezed")]
    if is_bdf:
        signals.append(signal(lines.astype(float), HZ, label="Status", physical_range=(-(2**23), 2**23 - 1)))
    else:
        notes += [edfio.EdfAnnotation(at / HZ, None, str(code)) for at, code in changes(lines)]
    path = f"eeg/{NAME}.{'bdf' if is_bdf else 'edf'}"
    made = edfio.Recording(startdate=datetime.date(2026, 3, 14), investigator_technician_code=NAME)
    kind(signals, patient=edfio.Patient(name=NAME), recording=made, annotations=notes).write(path)
    return path


def through_mne(lines, volts, suffix):
    raw = mne.io.RawArray(volts, mne.create_info(CHANNELS, HZ, "eeg"), verbose="error")
    raw.info["subject_info"], raw.info["description"] = {"last_name": NAME}, NAME
    raw.set_annotations(mne.Annotations(changes(lines)[:, 0] / HZ, 0, list(map(str, changes(lines)[:, 1]))))
    raw.annotations.append(10, 0, f"{NAME} sneezed")
    (raw.save if suffix == "fif" else raw.export)(f"eeg/{NAME}.{suffix}", verbose="error")
    return f"eeg/{NAME}.{suffix}"


FORMATS = {
    "int16": lambda *both: as_brainvision(*both, "binary_int16"),
    "float32": lambda *both: as_brainvision(*both, "binary_float32"),
    "dat": as_dat,
    "edf": lambda *both: as_edf(*both, is_bdf=False),
    "bdf": lambda *both: as_edf(*both, is_bdf=True),
    "fif": lambda *both: through_mne(*both, "fif"),
    "set": lambda *both: through_mne(*both, "set"),
}


def exported(task, who="P1", run=1):
    options = {"subjects": who, "tasks": task, "runs": str(run), "suffixes": "eeg"}
    (path,) = mne_bids.find_matching_paths("bids", extensions=[".vhdr", ".bdf", ".edf"], **options)
    table = read_csv(path.copy().update(suffix="events", extension=".tsv").fpath, "\t")
    return mne_bids.read_raw_bids(path, verbose="error"), table


def noise(lines, seed=1):
    return np.random.default_rng(seed).normal(0, 2e-5, (len(CHANNELS), len(lines)))


@pytest.mark.parametrize("kind", FORMATS)
def test_each_run_gets_its_own_stretch_with_the_very_same_samples_and_no_name_or_date(kind, cli):
    Path("eeg").mkdir()
    lines = visit()
    original = mne.io.read_raw(FORMATS[kind](lines, noise(lines)), verbose="error").get_data()
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")

    codes, samples = changes(lines), 0
    for task in ("rest", "arithmetic", "subitizing"):
        raw, table = exported(task)
        own, codes = codes[: len(table)], codes[len(table) :]
        start = own[0, 0] - int(table[0]["sample"])
        assert [[int(row["sample"]) + start, int(row["value"])] for row in table] == own.tolist()
        assert np.array_equal(raw.get_data(), original[:, start : start + raw.n_times])
        assert min(own[0, 0] - start, start + raw.n_times - own[-1, 0]) >= HZ / 2
        if kind not in ("edf", "bdf"):  # Those are cut at whole seconds.
            inside = [at for at, code in changes(lines) if code < 220 and 0 <= at - start < raw.n_times]
            assert inside == [at for at, code in own if code < 220]
        samples += raw.n_times
    assert (len(codes), samples <= len(lines) + 4 * 6 * HZ) == (0, True)
    for path in (path for path in Path("bids").rglob("*") if path.is_file()):
        assert not re.search(rb"(?i)erika|20260314|14\.03\.26|14-MAR", path.read_bytes() + bytes(path)), path
    if kind == "int16":
        assert sum(path.stat().st_size for path in Path("bids").rglob("*.eeg")) == 2 * len(CHANNELS) * samples
    if kind in ("int16", "bdf"):
        assert_valid_bids("bids")


def test_xdf_keeps_its_samples(cli):
    Path("eeg").mkdir()
    lines = visit(tasks=["arithmetic"])
    microvolts = (1e6 * noise(lines)[0]).astype(np.float32)
    markers = [(at / HZ, str(code)) for at, code in changes(lines)]
    xdf("eeg/a.xdf", np.arange(len(lines)) / HZ, microvolts, {"numbooth-a": markers})
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")
    raw, table = exported("arithmetic")
    start = changes(lines)[0, 0] - int(table[0]["sample"])
    assert np.array_equal(raw.get_data()[0], 1e-6 * microvolts[start : start + raw.n_times].astype(float))


def test_rests_with_the_same_timing_are_matched_through_the_visit_and_a_withdrawal_removes_one(cli):
    volts = {}
    for seed, who in enumerate(("P1", "P2", "P3")):
        lines = visit(who, ("rest", "arithmetic", "rest"), seed + 1)
        volts[who] = (seed + 1 + np.arange(len(lines)) / len(lines)) * 1e-5  # Whose it is, and how far in.
        brainvision(f"eeg/{'zyx'[seed]}", len(lines), changes(lines), Cz=volts[who])
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")
    for number, who in enumerate(volts, 1):
        first, last = (1e5 * exported("rest", who, run)[0].get_data().mean() - number for run in (1, 2))
        assert 0 < first < 0.4 < 0.6 < last < 1

    log = "participant_id\ttime\taction\treason\tdetail\trun_ids\nsub-P2\t\twithdraw\tasked\t\t\n"
    Path("data/corrections.tsv").write_text(log, encoding="utf-8")
    assert "holds EEG" in cli("bids", "data", "--out", "bids")[1]
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")
    assert (list(Path("bids").rglob("*P2*")), len(list(Path("bids").rglob("*.eeg")))) == ([], 6)

    # Once their data are deleted, their recording still fits the others' rests.
    shutil.rmtree("data/sub-P2")
    status, said = cli("bids", "data", "--eeg", "eeg", "--out", "bids")
    assert (status, "y.vhdr: This recording matches no run" in said, "y.vhdr" in cli.stdout) == (1, True, False)


def test_a_rest_is_never_taken_from_a_strangers_recording(cli):
    """The stranger's data were deleted, and their recordings were not."""
    for who, level in (("gone", 1), ("P-01", 2), ("P-02", 3)):
        lines = visit(who, ["rest"])
        brainvision(f"eeg/{who}_rest", len(lines), changes(lines), Cz=np.full(len(lines), level * 1e-6))
    visit("P-03", ["rest"])
    shutil.rmtree("data/sub-gone")
    status, said = cli("bids", "data", "--eeg", "eeg", "--out", "bids")
    assert (status, "gone_rest.vhdr: This recording fits" in said) == (1, True)
    assert [exported("rest", who)[0].get_data().mean() for who in ("P01", "P02")] == pytest.approx([2e-6, 3e-6])
    assert not Path("bids/sub-P03/ses-1/eeg").exists()


def test_a_range_that_fills_its_field_and_a_label_that_is_not_ascii_are_kept(cli):
    Path("eeg").mkdir()
    lines = visit(tasks=["arithmetic"])
    path = Path(as_edf(lines, noise(lines), is_bdf=False))
    content = bytearray(path.read_bytes().replace(b"Pulse", b"h\xf6her", 1))
    minima = 256 + (len(CHANNELS) + 1) * (16 + 80 + 8)  # After each signal's label, transducer and unit.
    content[minima : minima + 8] = b"-.008192"
    path.write_bytes(content)
    original = mne.io.read_raw(path, verbose="error").get_data()
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids") == (0, "")
    raw, table = exported("arithmetic")
    start = changes(lines)[0, 0] - int(table[0]["sample"])
    assert (np.array_equal(raw.get_data(), original[:, start : start + raw.n_times]), raw.ch_names[2]) == (
        True,
        "höher",
    )


def test_the_sidecars_say_what_the_booth_file_says_and_what_each_code_means(cli):
    Path("eeg").mkdir()
    lines = visit(tasks=["rest", "arithmetic"])
    as_brainvision(lines, noise(lines), "binary_int16")
    booth = '[eeg]\nreference = "FCz"\nground = "AFz"\nmains_hz = 60\nnot_eeg = { pulse = "ecg", Typo = "eog" }\n'
    Path("booth.toml").write_text(booth, encoding="utf-8")
    assert (cli("bids", "data", "--eeg", "eeg", "--out", "bids")[0], "names Typo" in cli.stdout) == (0, True)
    assert exported("rest")[0].get_channel_types() == ["eeg", "eog", "ecg"]
    described = json.loads(only("bids", "*rest*_eeg.json").read_bytes())
    assert [described[name] for name in ("EEGReference", "EEGGround", "PowerLineFrequency")] == ["FCz", "AFz", 60]
    meanings = json.loads(only("bids/sub-P1/ses-1/eeg", "*rest*_events.json").read_bytes())["value"]["Levels"]
    assert (set(meanings), "eyes closed" in meanings["92"]) == ({"91", "92", "93", "233", "250", "251"}, True)
    scans = read_csv(only("bids", "*_scans.tsv"), "\t")
    assert ([row["filename"][:3] for row in scans].count("eeg"), max(row["acq_time"] for row in scans) < "1925") == (
        2,
        True,
    )

    # A channel that the lab marks as bad stays marked.
    channels = only("bids", "*rest*_channels.tsv")
    edit(channels, "good", "bad")
    edit(only("bids", "*rest*.vmrk"), "[Marker Infos]", "; Checked.\n[Marker Infos]")
    assert cli("bids", "data", "--eeg", "eeg", "--out", "bids")[0] == 0
    assert exported("rest")[0].info["bads"] == CHANNELS
    assert b"Checked" in only("bids", "*rest*.vmrk").read_bytes()


@pytest.mark.parametrize(("name", "package"), [("a.mff", "mffpy"), ("a.cnt", "antio"), ("a.set", "pymatreader")])
def test_a_reader_that_is_not_installed_is_named(name, package, cli):
    visit(tasks=["rest"])
    Path("eeg").mkdir()
    Path("eeg", name).write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(900))
    assert f"pip install {package}" in cli("bids", "data", "--eeg", "eeg", "--out", "bids")[1]
