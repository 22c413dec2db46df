"""A stand-in amplifier, which turns what went to the trigger port into recordings."""

import json
import struct
from pathlib import Path

import edfio
import mne
import numpy as np
import pandas as pd
import pybv

from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.helpers import VirtualPort, only, play, stop_after

HZ, START_S, DRIFT = 250, 7.3, 1.0002


def amplifier(writes, drift=DRIFT):
    """The trigger lines as a 250 Hz amplifier samples them, on a clock that runs fast."""
    times = START_S + (np.array([time_s for time_s, _ in writes]) - writes[0][0]) * drift
    samples = np.arange(int(times[-1] + 3) * HZ) / HZ
    return np.array([0, *(code for _, code in writes)])[np.searchsorted(times, samples, side="right")]


def found_by_mne(lines):
    return mne.find_events(
        mne.io.RawArray([lines], mne.create_info(["STI"], HZ, "stim"), verbose="error"), verbose="error"
    )


def save(lines, kind):
    if kind == "bdf":
        status = edfio.BdfSignal(
            (lines + (1 << 20)).astype(float), HZ, label="Status", physical_range=(-(2**23), 2**23 - 1)
        )
        edfio.Bdf([edfio.BdfSignal(np.sin(np.arange(len(lines))), HZ, label="Cz"), status]).write("eeg.bdf")
        return "eeg.bdf"
    return brainvision("eeg", len(lines), changes(lines))


def recorded_run(task="arithmetic", display=None, **options):
    display = display or VirtualDisplay()
    port = VirtualPort(display)
    station = virtual_station(display, port)
    play(task, station=stop_after(station, options.pop("stop")) if "stop" in options else station, **options)
    return port.writes


def aligned(cli, recording, out="eeg-events", status=0, *more):
    recordings = recording if isinstance(recording, list) else [recording]
    ended = cli("align", *recordings, only("data", "*_events.csv"), "--out", out, *more)
    assert ended[0] == status, (ended, cli.stdout)
    report = json.loads(only(out, "*_alignment.json").read_bytes())
    return pd.read_csv(only(out, "*_events.tsv"), sep="\t", na_values="n/a", keep_default_na=False), report


def as_received(box):
    """A pty has no arrival times of its own, and a busy machine reads bytes late and in bunches. So each is kept two
    samples from the one before; test_triggers.py checks the true spacing."""
    box.unplug()
    writes = []
    for time_s, code in box.received:
        writes.append((max(time_s, writes[-1][0] + 0.0085) if writes else time_s, code))
    return writes


def changes(lines):
    """Each sample at which the lines change to anything but 0, with the new value."""
    samples = np.flatnonzero((np.diff(lines, prepend=0) != 0) & (lines != 0))
    return np.column_stack([samples, lines[samples]])


def brainvision(name, length, markers, **channels):
    """Markers are pairs of sample and code, or triples with their type."""
    channels, path = channels or {"Cz": np.zeros(length)}, Path(name)
    listed = [
        {"onset": int(at), "description": int(code), "type": (*kind, "Stimulus")[0]} for at, code, *kind in markers
    ]
    pybv.write_brainvision(
        data=np.array(list(channels.values())),
        sfreq=HZ,
        ch_names=list(channels),
        fname_base=path.name,
        folder_out=path.parent,
        events=listed,
        overwrite=True,
    )
    return f"{name}.vhdr"


def with_labels(name, length, samples, labels):
    """As EEGLAB, EDF+ or FIF, by the name's ending."""
    signal = np.random.default_rng(0).normal(0, 1e-6, (1, length))
    raw = mne.io.RawArray(signal, mne.create_info(["Cz"], HZ, "eeg"), verbose="error")
    raw.set_annotations(mne.Annotations(np.asarray(samples) / HZ, 0, labels))
    (raw.save if name.endswith(".fif") else raw.export)(name, verbose="error")
    return name


def xdf(name, stamps_s, microvolts, marker_streams):
    """By the format's specification. `marker_streams` has each one's source id, and its times and texts."""

    def chunk(tag, content, stream=None):
        content = (b"" if stream is None else struct.pack("<I", stream)) + content
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    def stream(number, info, samples):
        header = "".join(f"<{key}>{value}</{key}>" for key, value in info.items())
        rows = b"".join(struct.pack("<Bd", 8, time_s) + value for time_s, value in samples)
        parts = {2: f"<info>{header}</info>".encode(), 3: struct.pack("<BI", 4, len(samples)) + rows}
        return b"".join(chunk(tag, part, number) for tag, part in (parts | {4: struct.pack("<dd", 0, 0)}).items())

    channel = "<channels><channel><label>Cz</label><unit>microvolts</unit><type>EEG</type></channel></channels>"
    eeg = {"name": "amp", "type": "EEG", "channel_count": 1, "nominal_srate": HZ, "channel_format": "float32"}
    data = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    if len(stamps_s):
        rows = [(time_s, struct.pack("<f", value)) for time_s, value in zip(stamps_s, microvolts, strict=True)]
        data += stream(1, eeg | {"desc": channel}, rows)
    for number, (source, markers) in enumerate(marker_streams.items(), 2):
        info = {"name": source, "type": "Markers", "channel_count": 1, "nominal_srate": 0, "channel_format": "string"}
        rows = [(time_s, bytes([1, len(text)]) + text.encode()) for time_s, text in markers]
        data += stream(number, info | {"source_id": source}, rows)
    Path(name).write_bytes(data)
    return name
