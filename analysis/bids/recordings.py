"""`bids --eeg`: finding each run's recording by its triggers, and writing it through mne-bids."""

import contextlib
import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from analysis.bids.behaviour import BidsRun
from analysis.bids.pairing import holders_of
from analysis.bids.sidecars import MISSING
from analysis.eeg.aligned_run import AlignedRun
from analysis.eeg.locating import Found, find_run
from analysis.eeg.recording import Recording, library, opened, read_recording
from analysis.eeg.residuals import residual_plot
from analysis.output.progress import track
from analysis.output.writing import json_text, table_text, write_files
from analysis.reading.events import read_events
from analysis.reading.problems import Problems
from conditions.errors import NumboothError
from conditions.run_format.names import RunFiles

COPIED = (".vhdr", ".bdf", ".edf", ".set")  # BIDS takes these as they are. The rest become BrainVision.
CONVERTED = (".fif", ".fif.gz", ".xdf", ".xdfz", ".xdf.gz", ".cnt", ".gdf", ".mff")
HEADERS = {".eeg": ".vhdr", ".dat": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}


def recordings_in(folder: Path, problems: Problems) -> list[Recording]:
    if not folder.is_dir():
        raise NumboothError(f"There is no folder {folder}. --eeg names the folder that holds the recordings.")
    library("mne_bids")
    paths = [path for path in sorted(folder.rglob("*")) if not path.name.startswith(".")]
    headed = {(path.parent, path.stem, path.suffix.lower()) for path in paths}
    for path in paths:
        if (header := HEADERS.get(path.suffix.lower())) and (path.parent, path.stem, header) not in headed:
            problems.add("warning", path, f"No {header} file of its name is beside it.")
    paths = [path for path in paths if path.name.lower().endswith((*COPIED, *CONVERTED))]
    if not paths:
        raise NumboothError(f"{folder} holds no recordings. They end in one of {', '.join((*COPIED, *CONVERTED))}.")
    recordings = []
    for path in track(paths, "Reading recordings"):
        try:
            recordings.append(read_recording(path))
        except NumboothError as error:
            problems.add("error", path, str(error))
    return recordings


def write_recordings(
    runs: Sequence[BidsRun], recordings: Sequence[Recording], out: Path, channel: str | None, problems: Problems
) -> list[str]:
    """Returns a line for each run that got one."""
    events = {run: coded for run in runs if (coded := _coded_events(run)) is not None}
    (holders, doubtful), lines, used = holders_of(events, recordings, problems), [], set()
    unmatched = [one for one in recordings if one not in doubtful and not any(one in own for own in holders.values())]
    for run in track(runs, "Writing recordings"):
        # A file with only the last few triggers of a run can be known only beside the rest.
        parts = find_run(events[run], [*holders[run], *unmatched]) if holders[run] else []
        if not parts:
            was_recorded = run in events and events[run]["trigger_s"].notna().any()
            why = "" if was_recorded else " It sent no triggers."
            problems.add(
                "error" if was_recorded else "warning", run.source, f"No recording of this run was found.{why}"
            )
            continue
        parts.sort(key=lambda part: part.placed.index.min())
        used |= {part.recording for part in parts}
        try:
            aligned = _aligned(events[run], parts, channel, problems)
            _write(run, aligned, out)
        except NumboothError as error:
            problems.add("error", parts[0].recording.path, f"It holds {run.stem}, but was not written. {error}")
            continue
        for trouble in aligned.troubles():
            problems.add("error", parts[0].recording.path, trouble)
        lines.append(f"{run.stem}: {', '.join(part.recording.path.name for part in parts)}")
    for recording in (one for one in recordings if one not in used | doubtful):
        again = [run.stem for run in runs if recording in holders[run]]
        what = f"holds {again[0]}, which was taken from another file" if again else "matches no run"
        problems.add("error", recording.path, f"This recording {what}, and is not in the dataset.")
    return lines


def _coded_events(run: BidsRun) -> pd.DataFrame | None:
    """The export has already reported a file that cannot be read."""
    if (named := RunFiles.of(run.source)) and named.events.exists():
        with contextlib.suppress(NumboothError):
            return read_events(named.events, Problems()).dropna(subset="trigger")
    return None


def _aligned(events: pd.DataFrame, parts: Sequence[Found], channel: str | None, problems: Problems) -> AlignedRun:
    """One recording that lacks the photodiode's channel is still written."""
    plain = AlignedRun.of(events, parts, None)
    try:
        return AlignedRun.of(events, parts, channel) if channel else plain
    except NumboothError as error:
        problems.add("error", parts[0].recording.path, f"Its onsets were not corrected. {error}")
        return plain


def _write(run: BidsRun, aligned: AlignedRun, out: Path) -> None:
    folder = f"sub-{run.label}/ses-{run.session}/eeg"
    with _staged(run, aligned, out / ".staging") as staged:
        (out / folder).mkdir(parents=True, exist_ok=True)
        for path in (staged / folder).iterdir():
            path.replace(out / folder / path.name)
    table, described = aligned.table(run.trials, run.scorer, run.meta)
    files: dict[str, str | bytes] = {
        f"{folder}/{run.stem}_events.tsv": table_text(table, "\t", MISSING),
        f"{folder}/{run.stem}_events.json": json_text(described),
        f"{run.sources}/{run.stem}_alignment.json": json_text(aligned.record()),
        f"{run.sources}/{run.stem}_residuals.png": residual_plot(aligned, run.stem),
    }
    write_files(out, files)


@contextlib.contextmanager
def _staged(run: BidsRun, aligned: AlignedRun, root: Path) -> Iterator[Path]:
    """mne-bids writes a whole dataset, with files that are ours to write. Only its EEG folder is kept."""
    mne, mne_bids, paths = library("mne"), library("mne_bids"), [part.recording.path for part in aligned.parts]
    where = mne_bids.BIDSPath(
        subject=run.label,
        session=str(run.session),
        task=run.scorer.name,
        run=str(run.number),
        datatype="eeg",
        root=root,
    )
    is_copied = len(paths) == 1 and paths[0].suffix.lower() in COPIED
    try:
        with contextlib.ExitStack() as stack, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            raws = [stack.enter_context(opened(path)) for path in paths]
            try:
                raw = raws[0] if is_copied else mne.concatenate_raws([one.load_data() for one in raws])
                raw.set_annotations(None)
                if (montage := raw.get_montage()) and montage.get_positions()["nasion"] is None:
                    raw.set_montage(None)  # BIDS takes electrode positions only with the head's landmarks.
                diode = [name for name in raw.ch_names if name.casefold() == (aligned.channel or "").casefold()]
                raw.set_channel_types(dict.fromkeys(diode, "misc"))
                options = {} if is_copied else {"format": "BrainVision", "allow_preload": True}
                written = mne_bids.write_raw_bids(raw, where, **options).fpath
                if is_copied and written.suffix == ".vhdr":
                    _mend_links(paths[0], written)
                mne.io.read_raw(written)  # A dataset that cannot be read must not pass for done.
            except Exception as error:  # Its checks and its writers share no exception type.
                raise NumboothError(f"MNE says: {' '.join(str(error).split())}") from None
        yield root
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _mend_links(source: Path, header: Path) -> None:
    """mne-bids replaces the old name wherever it stands in these lines, which spoils them for a file called eeg."""
    for suffix in (".vhdr", ".vmrk"):
        content = source.with_suffix(suffix).read_bytes()
        for key, linked in (("DataFile", ".eeg"), ("MarkerFile", ".vmrk")):
            line = f"{key}={header.with_suffix(linked).name}".encode("ascii")
            content = re.sub(rf"(?m)^{key}=[^\r\n]*".encode("ascii"), line, content)
        header.with_suffix(suffix).write_bytes(content)
