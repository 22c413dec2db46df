"""Writing stretches of recordings as BrainVision, with a header of our own.

pybv would cut 16-bit samples off by one, or double their size. Here they are stored as the amplifier stored them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.eeg.recording import is_xdf

BLOCK_SAMPLES = 50_000
_IN_VOLTS = ("eeg", "eog", "ecg", "emg")
_BREAKS = ("new segment", "boundary", "bad boundary", "edge boundary")  # Markers of a gap in the samples.


@dataclass(frozen=True)
class _Scale:
    """What one stored step is worth: as the header gives it, and in MNE's units."""

    resolution: float
    unit: str
    step: float


def write_brainvision(header: Path, source: Path, pieces: Sequence[tuple[Any, range]], events: pd.DataFrame) -> None:
    """Write pieces of MNE Raws end to end. `source` is the first one's file. `events` become the markers."""
    first, scales = pieces[0][0], _scales(pieces[0][0], source)
    is_16_bit = source.suffix.lower() == ".vhdr" and all(
        raw.orig_format == "short" and _scales(raw, source) == scales for raw, _ in pieces
    )
    steps = np.array([scale.step for scale in scales])
    with header.with_suffix(".eeg").open("wb") as file:
        for raw, samples in pieces:
            for start in range(samples.start, samples.stop, BLOCK_SAMPLES):
                stored = raw.get_data(start=start, stop=min(start + BLOCK_SAMPLES, samples.stop)).T / steps
                file.write((stored.round().astype("<i2") if is_16_bit else stored.astype("<f4")).tobytes())

    common = ["[Common Infos]", "Codepage=UTF-8", f"DataFile={header.stem}.eeg"]
    names = [name.replace(",", "\\1") for name in first.ch_names]
    lines = [
        "Brain Vision Data Exchange Header File Version 1.0",
        *common,
        f"MarkerFile={header.stem}.vmrk",
        "DataFormat=BINARY",
        "DataOrientation=MULTIPLEXED",
        f"NumberOfChannels={len(names)}",
        f"SamplingInterval={1e6 / first.info['sfreq']!r}",
        "[Binary Infos]",
        f"BinaryFormat={'INT_16' if is_16_bit else 'IEEE_FLOAT_32'}",
        "[Channel Infos]",
        *(f"Ch{at + 1}={names[at]},,{one.resolution!r},{one.unit}" for at, one in enumerate(scales)),
    ]
    header.write_text("\n".join(lines) + "\n", encoding="utf-8")
    markers = sorted(_markers(pieces, events), key=lambda marker: marker[0])
    lines = [
        "Brain Vision Data Exchange Marker File, Version 1.0",
        *common,
        "[Marker Infos]",
        *(f"Mk{number}={text},{sample + 1},1,0" for number, (sample, text) in enumerate(markers, 1)),
    ]
    header.with_suffix(".vmrk").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _scales(raw: Any, source: Path) -> list[_Scale]:
    scales = []
    for channel, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True):
        step = float(channel["cal"] * channel["range"])
        if source.suffix.lower() == ".vhdr":
            # MNE keeps a header's units only here.
            scales.append(_Scale(float(channel["cal"]), raw._orig_units[channel["ch_name"]], step))
        elif kind not in _IN_VOLTS:
            scales.append(_Scale(step, "n/a", step))
        elif is_xdf(source) or step == 1e-6:
            scales.append(_Scale(1.0, "\N{MICRO SIGN}V", 1e-6))
        else:
            scales.append(_Scale(step, "V", step))
    return scales


def _markers(pieces: Sequence[tuple[Any, range]], events: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """Only the gaps and our own codes. An operator's comment can name someone."""
    before = 0
    for raw, samples in pieces:
        yield before, "New Segment,"
        for onset_s, label in zip(raw.annotations.onset - raw.first_time, raw.annotations.description, strict=True):
            sample = round(onset_s * raw.info["sfreq"])
            if label.casefold().startswith(_BREAKS) and sample in samples[1:]:
                yield before + sample - samples.start, "New Segment,"
        before += len(samples)
    for sample, code in zip(events["sample"], events["trigger"], strict=True):
        yield int(sample), f"Stimulus,S{int(code):3}"
