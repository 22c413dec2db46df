"""One run's EEG in BIDS, through mne-bids. It is given a clean copy of the run's stretch, and never the original."""

import contextlib
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.bids.brainvision import write_brainvision
from analysis.bids.edf import EdfRecording
from analysis.bids.runs import BidsRun, label_for
from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.recording import library, opened
from analysis.output.sidecars import MISSING
from analysis.output.writing import json_text
from conditions.config.booth_file import EegSetup
from conditions.errors import NumboothError
from conditions.tables.disk_calls import scratch_folder

# Channels that are known by how their names begin, once spaces and dashes are gone.
_KNOWN_BY_NAME = {"eog": ("eog", "veog", "heog"), "ecg": ("ecg", "ekg"), "emg": ("emg",)}


def write_eeg(
    run: BidsRun, aligned: AlignedRun, edf: EdfRecording | None, setup: EegSetup, root: Path
) -> tuple[str, list[str]]:
    """Write a run's recording and its sidecars under `root`. Returns its path there, and its channels' names."""
    mne, paths = library("mne"), [part.recording.path for part in aligned.parts]
    with contextlib.ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        raws = [stack.enter_context(opened(path)) for path in paths]
        if any(raw.ch_names != raws[0].ch_names for raw in raws):
            raise NumboothError("Its files have different channels, so they cannot be joined.")
        scratch = stack.enter_context(scratch_folder(root))
        try:
            clean = scratch / f"stretch{paths[0].suffix.lower() if edf else '.vhdr'}"
            if edf:
                edf.write(clean, aligned.spans[0])
            else:
                write_brainvision(clean, paths[0], list(zip(raws, aligned.spans, strict=True)), aligned.aligned_events)
            raw = mne.io.read_raw(clean)
            _describe(raw, raws[0], setup, aligned.channel)
            written = _through_mne_bids(raw, run, scratch / "bids")
            mne.io.read_raw(written)  # A dataset that cannot be read must not pass for done.
        except OSError as error:
            raise NumboothError(f"The disk says: {error}") from None
        except Exception as error:  # Its checks and its writers share no exception type.
            raise NumboothError(f"MNE says: {' '.join(str(error).split())}") from None
        _complete_sidecars(written, run, raws[0], setup)
        # mne-bids writes a whole dataset, with files that are ours to write. Only its EEG folder is kept.
        folder = root / run.folder / "eeg"
        folder.mkdir(parents=True, exist_ok=True)
        for path in written.parent.iterdir():
            path.replace(folder / path.name)
    return f"{run.folder}/eeg/{written.name}", list(raws[0].ch_names)


def _describe(raw: Any, original: Any, setup: EegSetup, diode: str | None) -> None:
    """Give the copy what the original and the booth file say of its channels."""
    named = {name.casefold(): kind for name, kind in setup.not_eeg.items()} | {(diode or "").casefold(): "misc"}
    kinds = {}
    for name, kind in zip(original.ch_names, original.get_channel_types(), strict=True):
        kinds[name] = named.get(name.casefold()) or (_kind_by_name(name) if kind in ("eeg", "misc") else None) or kind
    raw.set_annotations(None)
    raw.set_channel_types(kinds)
    raw.info["bads"] = list(original.info["bads"])
    raw.info["line_freq"] = setup.mains_hz or original.info["line_freq"]
    # BIDS takes electrode positions only with the head's landmarks.
    if (montage := original.get_montage()) and montage.get_positions()["nasion"] is not None:
        raw.set_montage(montage, on_missing="ignore")


def _kind_by_name(name: str) -> str | None:
    plain = "".join(filter(str.isalnum, name.casefold()))
    return next((kind for kind, beginnings in _KNOWN_BY_NAME.items() if plain.startswith(beginnings)), None)


def _through_mne_bids(raw: Any, run: BidsRun, root: Path) -> Path:
    mne_bids = library("mne_bids")
    where = mne_bids.BIDSPath(
        subject=run.label,
        session=str(run.session),
        task=label_for(run.scorer.name),
        run=str(run.number),
        datatype="eeg",
        root=root,
    )
    return Path(mne_bids.write_raw_bids(raw, where).fpath)


def _complete_sidecars(recording: Path, run: BidsRun, original: Any, setup: EegSetup) -> None:
    sidecar = recording.with_suffix(".json")
    described = json.loads(sidecar.read_bytes()) | {
        "TaskName": run.scorer.name,
        "TaskDescription": run.scorer.title,
        "EEGReference": setup.reference or MISSING,
        "EEGGround": setup.ground or MISSING,
        "Manufacturer": setup.manufacturer or MISSING,  # mne-bids would guess it from the format.
    }
    sidecar.write_text(json_text(described), encoding="utf-8")

    # The copy's header does not say how the amplifier filtered.
    file = recording.with_name(f"{run.stem}_channels.tsv")
    channels = pd.read_csv(file, sep="\t", dtype=str, keep_default_na=False, encoding="utf-8-sig")
    channels = channels.assign(low_cutoff=original.info["highpass"], high_cutoff=original.info["lowpass"])
    channels.to_csv(file, sep="\t", index=False, encoding="utf-8", lineterminator="\n")


def channels_not_found(setup: EegSetup, channels: Sequence[str]) -> list[str]:
    """List the channels that the booth file names and a recording lacks."""
    return [name for name in setup.not_eeg if name.casefold() not in map(str.casefold, channels)]
