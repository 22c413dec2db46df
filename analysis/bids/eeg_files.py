"""One run's EEG in BIDS, through mne-bids, which is given a clean copy of the run's samples and never the original."""

import contextlib
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.bids.brainvision import Piece, write_brainvision
from analysis.bids.edf import EdfRecording
from analysis.bids.runs import BidsRun, label_for
from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.recording import import_eeg_library, open_raw
from analysis.output.sidecars import MISSING
from analysis.output.writing import json_text
from conditions.config.booth_file import EegSetup
from conditions.errors import NumboothError
from conditions.tables.disk_calls import scratch_folder

# The kinds of channel that are known by how their names begin, once spaces and dashes are gone.
_NAME_BEGINNINGS = {"eog": ("eog", "veog", "heog"), "ecg": ("ecg", "ekg"), "emg": ("emg",)}


@dataclass(frozen=True)
class WrittenEeg:
    """Describes a recording that was written into the dataset."""

    path: str  # In the dataset.
    channels: Sequence[str]


def write_eeg(run: BidsRun, aligned: AlignedRun, edf: EdfRecording | None, setup: EegSetup, root: Path) -> WrittenEeg:
    """Write a run's recording and its sidecars into the dataset at `root`. Without `edf`, the format is BrainVision."""
    mne = import_eeg_library("mne")
    with contextlib.ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        originals = [stack.enter_context(open_raw(part.recording.path)) for part in aligned.parts]
        first_original = originals[0]
        if any(original.ch_names != first_original.ch_names for original in originals):
            raise NumboothError("Its files have different channels, so they cannot be joined.")
        scratch = stack.enter_context(scratch_folder(root))
        try:
            clean_copy = mne.io.read_raw(_write_clean_copy(aligned, originals, edf, scratch))
            clean_copy.set_annotations(None)
            _describe_channels(clean_copy, first_original, setup, aligned.photodiode_channel)
            eeg_file = _write_with_mne_bids(clean_copy, run, scratch / "bids")
            mne.io.read_raw(eeg_file)  # A dataset that cannot be read must not pass for done.
        except OSError as error:
            raise NumboothError(f"The disk says: {error}") from None
        except Exception as error:  # MNE's checks and its writers share no exception type.
            raise NumboothError(f"MNE says: {' '.join(str(error).split())}") from None
        _complete_sidecar(eeg_file.with_suffix(".json"), run, setup)
        _add_filter_cutoffs(eeg_file.with_name(f"{run.stem}_channels.tsv"), first_original)

        # mne-bids writes a whole dataset, with files that are ours to write. Only its EEG folder is kept.
        eeg_folder = root / run.folder / "eeg"
        eeg_folder.mkdir(parents=True, exist_ok=True)
        for path in eeg_file.parent.iterdir():
            path.replace(eeg_folder / path.name)
    return WrittenEeg(f"{run.folder}/eeg/{eeg_file.name}", list(first_original.ch_names))


def _write_clean_copy(aligned: AlignedRun, originals: Sequence[Any], edf: EdfRecording | None, folder: Path) -> Path:
    """Write the run's samples with a header that names nobody, and return the file to open."""
    source_file = aligned.parts[0].recording.path
    if edf:
        copy_file = folder / f"stretch{source_file.suffix.lower()}"
        edf.write(copy_file, aligned.sample_ranges[0])
    else:
        copy_file = folder / "stretch.vhdr"
        pieces = [Piece(raw, samples) for raw, samples in zip(originals, aligned.sample_ranges, strict=True)]
        write_brainvision(copy_file, source_file, pieces, aligned.aligned_events)
    return copy_file


def _describe_channels(clean_copy: Any, original: Any, setup: EegSetup, photodiode_channel: str | None) -> None:
    """Give the copy what the original and the booth file say of its channels."""
    clean_copy.set_channel_types(_channel_kinds(original, setup, photodiode_channel or ""))
    clean_copy.info["bads"] = list(original.info["bads"])
    clean_copy.info["line_freq"] = setup.mains_hz or original.info["line_freq"]
    # BIDS takes electrode positions only with the head's landmarks.
    montage = original.get_montage()
    if montage and montage.get_positions()["nasion"] is not None:
        clean_copy.set_montage(montage, on_missing="ignore")


def _channel_kinds(original: Any, setup: EegSetup, photodiode_channel: str) -> dict[str, str]:
    """Return each channel's kind: as the lab declared it, or else as its name suggests, or else as the file has it."""
    declared_kinds: dict[str, str] = {name.casefold(): kind for name, kind in setup.not_eeg.items()}
    declared_kinds[photodiode_channel.casefold()] = "misc"
    kinds = {}
    for name, kind_in_file in zip(original.ch_names, original.get_channel_types(), strict=True):
        if name.casefold() in declared_kinds:
            kinds[name] = declared_kinds[name.casefold()]
        elif kind_in_file in ("eeg", "misc"):
            kinds[name] = _kind_by_name(name) or kind_in_file
        else:
            kinds[name] = kind_in_file
    return kinds


def _kind_by_name(name: str) -> str | None:
    plain_name = "".join(character for character in name.casefold() if character.isalnum())
    for kind, beginnings in _NAME_BEGINNINGS.items():
        if plain_name.startswith(beginnings):
            return kind
    return None


def _write_with_mne_bids(raw: Any, run: BidsRun, root: Path) -> Path:
    """Write a dataset that holds only this recording, and return the recording's file."""
    mne_bids = import_eeg_library("mne_bids")
    bids_path = mne_bids.BIDSPath(
        subject=run.label,
        session=str(run.session),
        task=label_for(run.scorer.name),
        run=str(run.number),
        datatype="eeg",
        root=root,
    )
    return Path(mne_bids.write_raw_bids(raw, bids_path).fpath)


def _complete_sidecar(sidecar_file: Path, run: BidsRun, setup: EegSetup) -> None:
    content = json.loads(sidecar_file.read_bytes())
    content |= {
        "TaskName": run.scorer.name,
        "TaskDescription": run.scorer.title,
        "EEGReference": setup.reference or MISSING,
        "EEGGround": setup.ground or MISSING,
        "Manufacturer": setup.manufacturer or MISSING,  # mne-bids would guess it from the format.
    }
    sidecar_file.write_text(json_text(content), encoding="utf-8")


def _add_filter_cutoffs(channels_file: Path, original: Any) -> None:
    """Write into channels.tsv how the amplifier filtered, which the copy's header does not say."""
    channels = pd.read_csv(channels_file, sep="\t", dtype=str, keep_default_na=False, encoding="utf-8-sig")
    channels = channels.assign(low_cutoff=original.info["highpass"], high_cutoff=original.info["lowpass"])
    channels.to_csv(channels_file, sep="\t", index=False, encoding="utf-8", lineterminator="\n")


def channels_not_found(setup: EegSetup, channels: Sequence[str]) -> list[str]:
    """List the channels that the booth file names and a recording lacks."""
    present = {name.casefold() for name in channels}
    return [name for name in setup.not_eeg if name.casefold() not in present]
