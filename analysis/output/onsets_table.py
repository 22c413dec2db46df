"""`numbooth onsets`: the voice's onset in each of some recordings, as a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.output.writing import table_text, write_files
from analysis.reading.progress import track
from analysis.voice.onsets import Onset, find_onset
from analysis.voice.sound_files import read_sound
from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes

COLUMNS = ("file", "onset_ms", "doubtful", "why_doubtful", "folder")


@dataclass(frozen=True)
class OnsetsWritten:
    """Says what went into the table."""

    files: int
    doubtful: int
    errors: list[str]  # One for each file that could not be read. Its row has no onset.
    has_namesakes: bool  # Whether files in different folders have the same name.


def write_onsets(paths: Sequence[Path], out: Path) -> OnsetsWritten:
    """Find the onset in each sound file, and write the table to `out`. A folder stands for all its WAV files."""
    _refuse_to_overwrite(out)
    files = _sound_files(paths)
    rows = []
    errors = []
    for file in track(files, "Listening"):
        try:
            onset = find_onset(*read_sound(file))
        except NumboothError as error:
            errors.append(str(error))
            onset = Onset(None, ("the file could not be read",))
        rows.append((file.name, onset.ms, int(bool(onset.doubts)), "; ".join(onset.doubts) or None, str(file.parent)))
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"onset_ms": float})
    write_files(out.parent, {out.name: table_text(table)})
    has_namesakes = max(Counter(table["file"]).values()) > 1
    return OnsetsWritten(len(table), int(table["doubtful"].sum()), errors, has_namesakes)


def _refuse_to_overwrite(out: Path) -> None:
    """Allow a new CSV file, or an earlier table of onsets that has gained no column."""
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise NumboothError(f"--out names the table to write, such as onsets.csv, and not {out}.")
    if out.exists() and read_bytes(out).splitlines()[:1] not in ([], [",".join(COLUMNS).encode("utf-8")]):
        raise NumboothError(f"{out} holds something else than this command's own table. Give --out another name.")


def _sound_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if path.is_dir():
            # A name that begins with a dot is a hidden file, such as those that macOS leaves on a USB stick.
            files += [file for file in sorted(path.rglob("[!.]*")) if file.suffix.lower() == ".wav"]
        else:
            files.append(path)
    if not any(file.exists() for file in files):
        raise NumboothError(f"There is no WAV file at {' or '.join(str(path) for path in paths)}.")
    return list(dict.fromkeys(files))
