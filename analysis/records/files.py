"""Telling our own files from the lab's, in a data folder.

The study's "records" are its roster, participants, corrections and amendments files.
"""

import re
from collections.abc import Collection
from pathlib import Path

from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX, RunFiles, is_companion_name
from conditions.config.ids import folded
from conditions.tables.decoding import decode, read_bytes

ROSTER = "roster.tsv"
PARTICIPANTS = "participants.tsv"
CORRECTIONS = "corrections.tsv"
AMENDMENTS = "amendments.tsv"
DESIGN = "design.json"
JOURNAL = ".correction.json"  # It is there while a correction changes several files, so that it can be finished.

# Each of the study's records, with headings by which a copy of it is known.
_HEADINGS = {
    ROSTER: ("participant_id", "arm", "visits_done"),
    PARTICIPANTS: ("participant_id", "age"),
    CORRECTIONS: ("participant_id", "action"),
    AMENDMENTS: ("time", "reason", "changes"),
}
# A hidden file, such as a lock, has a dot in front of its run's name.
_NAMED_AFTER_A_RUN = re.compile(rf"\.?{PREFIX}(?P<participant>.+?)_ses-\d+_task-")


def record_of(path: Path) -> str | None:
    """Say which of the study's records a file is, or is a copy of. For any other file, return None.

    Where two computers changed a record, a sync tool keeps both versions, with names such as corrections-BOOTH2.tsv.
    """
    if path.name in _HEADINGS:
        return path.name
    # Hidden files, Excel's lock files ("~$") and a participant's files ("sub-") are never copies of a record.
    if path.suffix != ".tsv" or path.name.startswith((".", "~$", PREFIX)):
        return None
    for record, headings in _HEADINGS.items():
        if record.removesuffix(".tsv") in path.name.casefold() and _has_headings(path, headings):
            return record
    return None


def _has_headings(path: Path, headings: Collection[str]) -> bool:
    """Say whether any one line of a file has all these words. Titles or notes may stand above the headings."""
    text, _encoding = decode(read_bytes(path))
    for line in text.casefold().splitlines():
        words = set(re.findall(r"\w+", line))
        if words.issuperset(headings):
            return True
    return False


def versions_of(record: str, folder: Path) -> list[Path]:
    """List a record's files in one folder: the record itself if it is there, and then any copies."""
    versions = [path for path in sorted(folder.glob("*.tsv")) if record_of(path) == record]
    original = [path for path in versions if path.name == record]
    copies = [path for path in versions if path.name != record]
    return original + copies


def is_study_record(path: Path) -> bool:
    """Say whether a file is one of the study's records or its design, or a copy, backup or lock of one."""
    # The lock .roster.tsv.lock and the backup roster.tsv.bak both belong to roster.tsv.
    name = path.name.strip(".").removesuffix(".lock").removesuffix(".bak")
    if name in (*_HEADINGS, DESIGN):
        return True
    if not name.endswith(".tsv"):
        return False
    table_path = path.with_name(name)
    return table_path.is_file() and record_of(table_path) is not None


def owner_of(path: Path) -> str | None:
    """Return the folded ID that a folder, or a run's file, is named after. For any other path, return None.

    For example, the folder sub-P01 gives "p01".
    """
    if path.is_dir():
        return folded(path.name.removeprefix(PREFIX)) if path.name.startswith(PREFIX) else None
    match = _NAMED_AFTER_A_RUN.match(path.name)
    return folded(match["participant"]) if match else None


def is_of_a_run(path: Path) -> bool:
    """Say whether a file is a run's trials, events, meta.json, conditions, review or recording."""
    return path.is_file() and bool(RunFiles.of(path) or is_companion_name(path.name))


def is_our_trials_table(names: Collection[str]) -> bool:
    """Say whether a table with these column names was written by Numbooth, whatever its file is called."""
    return "run_id" in names and "trials_planned" in names


def is_consent(meta: Meta) -> bool:
    """Say whether a run is a consent form. A lab's own task may be called consent too, but has other settings."""
    return meta.task == "consent" and "version" in meta.settings
