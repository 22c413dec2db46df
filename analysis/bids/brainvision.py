"""Writing pieces of recordings as BrainVision, with a header of our own.

pybv would cut 16-bit samples off by one, or double their size. Here they are stored as the amplifier stored them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.eeg.recording import is_xdf
from analysis.eeg.xdf import VOLTAGE_TYPES

BLOCK_SAMPLES = 50_000  # Read and written at a time, so that a long recording need not fit into memory.
_MICROVOLT = 1e-6
_GAP_LABELS = ("new segment", "boundary", "bad boundary", "edge boundary")  # Markers of a gap in the samples.
_GAP_MARKER = "New Segment,"


@dataclass(frozen=True)
class Piece:
    """Names some samples of an open recording."""

    raw: Any  # An MNE Raw.
    samples: range


@dataclass(frozen=True)
class _Scale:
    """Says what one stored step of a channel is worth."""

    resolution: float  # As the header gives it, in `unit`.
    unit: str
    step: float  # In MNE's units.


@dataclass(frozen=True)
class _Marker:
    sample: int  # From 0.
    text: str  # Its type and its description, with a comma between them.


def write_brainvision(header_file: Path, source_file: Path, pieces: Sequence[Piece], events: pd.DataFrame) -> None:
    """Write the pieces end to end, as a header with its .eeg and .vmrk files.

    `source_file` is the file of the first piece. The aligned `events` become the markers.
    """
    scales = _channel_scales(pieces[0].raw, source_file)
    is_16_bit = _is_brainvision(source_file) and all(
        piece.raw.orig_format == "short" and _channel_scales(piece.raw, source_file) == scales for piece in pieces
    )
    _write_samples(header_file.with_suffix(".eeg"), pieces, scales, is_16_bit)
    _write_header(header_file, pieces[0].raw, scales, is_16_bit)
    _write_markers(header_file.with_suffix(".vmrk"), _markers_to_share(pieces, events))


def _is_brainvision(path: Path) -> bool:
    return path.suffix.lower() == ".vhdr"


def _channel_scales(raw: Any, source_file: Path) -> list[_Scale]:
    scales = []
    for channel, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True):
        step = float(channel["cal"] * channel["range"])
        if _is_brainvision(source_file):
            unit = raw._orig_units[channel["ch_name"]]  # MNE keeps a header's units only in this private member.
            scales.append(_Scale(float(channel["cal"]), unit, step))
        elif kind not in VOLTAGE_TYPES:
            scales.append(_Scale(step, "n/a", step))
        elif is_xdf(source_file) or step == _MICROVOLT:
            scales.append(_Scale(1.0, "\N{MICRO SIGN}V", _MICROVOLT))
        else:
            scales.append(_Scale(step, "V", step))
    return scales


def _write_samples(path: Path, pieces: Sequence[Piece], scales: Sequence[_Scale], is_16_bit: bool) -> None:
    steps = np.array([scale.step for scale in scales])
    with path.open("wb") as file:
        for piece in pieces:
            for start in range(piece.samples.start, piece.samples.stop, BLOCK_SAMPLES):
                stop = min(start + BLOCK_SAMPLES, piece.samples.stop)
                in_steps = piece.raw.get_data(start=start, stop=stop).T / steps
                stored = in_steps.round().astype("<i2") if is_16_bit else in_steps.astype("<f4")
                file.write(stored.tobytes())


def _write_header(path: Path, raw: Any, scales: Sequence[_Scale], is_16_bit: bool) -> None:
    sampling_interval_us = 1e6 / raw.info["sfreq"]
    binary_format = "INT_16" if is_16_bit else "IEEE_FLOAT_32"
    lines = [
        "Brain Vision Data Exchange Header File Version 1.0",
        *_common_lines(path.stem),
        f"MarkerFile={path.stem}.vmrk",
        "DataFormat=BINARY",
        "DataOrientation=MULTIPLEXED",
        f"NumberOfChannels={len(raw.ch_names)}",
        f"SamplingInterval={sampling_interval_us!r}",
        "[Binary Infos]",
        f"BinaryFormat={binary_format}",
        "[Channel Infos]",
    ]
    for number, (name, scale) in enumerate(zip(raw.ch_names, scales, strict=True), start=1):
        escaped_name = name.replace(",", "\\1")  # The format's way to write a comma.
        lines.append(f"Ch{number}={escaped_name},,{scale.resolution!r},{scale.unit}")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _write_markers(path: Path, markers: Sequence[_Marker]) -> None:
    lines = ["Brain Vision Data Exchange Marker File, Version 1.0", *_common_lines(path.stem), "[Marker Infos]"]
    for number, marker in enumerate(markers, start=1):
        lines.append(f"Mk{number}={marker.text},{marker.sample + 1},1,0")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _common_lines(stem: str) -> list[str]:
    return ["[Common Infos]", "Codepage=UTF-8", f"DataFile={stem}.eeg"]


def _markers_to_share(pieces: Sequence[Piece], events: pd.DataFrame) -> list[_Marker]:
    """Return only the gaps and our own codes, in order. An operator's comment can name someone."""
    markers = []
    earlier_samples = 0
    for piece in pieces:
        markers.append(_Marker(earlier_samples, _GAP_MARKER))
        for sample in _gaps_inside(piece):
            markers.append(_Marker(earlier_samples + sample - piece.samples.start, _GAP_MARKER))
        earlier_samples += len(piece.samples)
    for sample, code in zip(events["sample"], events["trigger"], strict=True):
        markers.append(_Marker(int(sample), f"Stimulus,S{int(code):3}"))
    return sorted(markers, key=lambda marker: marker.sample)


def _gaps_inside(piece: Piece) -> list[int]:
    """Return the samples of the recording at which it marks a gap, after the piece's first sample."""
    raw = piece.raw
    gaps = []
    for onset_s, label in zip(raw.annotations.onset - raw.first_time, raw.annotations.description, strict=True):
        sample = round(onset_s * raw.info["sfreq"])
        if label.casefold().startswith(_GAP_LABELS) and piece.samples.start < sample < piece.samples.stop:
            gaps.append(sample)
    return gaps
