"""Searching any file of a data folder, the lab's own included, for a participant's ID or trials."""

import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from analysis.records.files import is_of_a_run, owner_of
from analysis.records.labs_list import is_labs_list, read_labs_list
from analysis.records.run_format.names import PREFIX, is_trials_name
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from experiments.visits.corrections import finding

SEARCHED_UP_TO_MB = 100
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
# A table of ours begins with the heading "participant", perhaps after a quote or a byte order mark.
FIRST_HEADING_CHARACTERS = 13

# An underscore ends an ID, as in sub-p1_ses-1, so \b would not do.
_NO_LETTER_OR_DIGIT_BEFORE = r"(?<![^\W_])"
_NO_LETTER_OR_DIGIT_AFTER = r"(?![^\W_])"


def mention_pattern(participant: str, other_ids: Collection[str]) -> re.Pattern[str]:
    """Return a pattern that finds an ID in any text, but not as the start of another ID, as p1 is of p1-b."""
    id_pattern = re.escape(participant)
    if participant.isdecimal():
        # Digits alone could be any number, so they count only after "sub-" or "participant ".
        id_pattern = rf"(?:(?<={PREFIX})|(?<=participant )){id_pattern}"

    folded_id = folded(participant)
    longer_ids = [other for other in other_ids if other != folded_id and other.startswith(folded_id)]
    if longer_ids:
        any_longer_id = "|".join(re.escape(other) for other in longer_ids)
        id_pattern = f"(?!(?:{any_longer_id}){_NO_LETTER_OR_DIGIT_AFTER}){id_pattern}"
    return re.compile(_NO_LETTER_OR_DIGIT_BEFORE + id_pattern + _NO_LETTER_OR_DIGIT_AFTER, re.IGNORECASE)


def paths_that_mention(
    data_folder: Path, participant: str, run_ids: Collection[str], skipped: Collection[Path] = ()
) -> list[Path]:
    """List everything that has the ID in its name or text, or that has rows of these runs.

    Other participants' runs are searched only for the rows.
    """
    other_ids = finding.known_ids(data_folder) - {folded(participant)}
    id_anywhere = mention_pattern(participant, other_ids)
    # In a table of ours the ID comes first, so even an ID of only digits can be recognised there.
    id_in_first_cell = re.compile(rf'^"?{re.escape(participant)}"?[,;\t]', re.MULTILINE)

    paths = []
    for path in finding.everything_in(data_folder):
        is_anothers_run = is_of_a_run(path) and owner_of(path) in other_ids
        if path in skipped or (is_anothers_run and not is_trials_name(path.name)):
            continue
        text = _text_in(path) if path.is_file() else ""
        is_our_table = "participant" in text[:FIRST_HEADING_CHARACTERS]
        has_id = id_anywhere.search(f"{path.name} {text}") or (is_our_table and id_in_first_cell.search(text))
        is_listed = _is_in_labs_list(path, participant)
        has_their_rows = any(run_id in text for run_id in run_ids)
        if has_their_rows or is_listed or (has_id and not is_anothers_run):
            paths.append(path)
    return paths


def _is_in_labs_list(path: Path, participant: str) -> bool:
    """Say whether a file is the lab's own list of participants and has this ID, even as a bare number."""
    if not is_labs_list(path):
        return False
    try:
        _, ids = read_labs_list(path)
    except NumboothError:
        return True  # Someone must look.
    return folded(participant) in map(folded, ids)


def _text_in(path: Path) -> str:
    """Return a file's text. A file that cannot be read has none, and so is judged by its name alone."""
    try:
        content = read_bytes(path, SEARCHED_UP_TO_MB)
        if zipfile.is_zipfile(io.BytesIO(content)):  # A workbook is a zip file too.
            return _text_in_zip(content)
        if path.suffix.lower() in (*PICTURE_SUFFIXES, ".wav"):
            return ""
        text, _ = decode(content)
        return text
    except (NumboothError, OSError, zipfile.BadZipFile, RuntimeError):
        return ""


def _text_in_zip(content: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        texts = archive.namelist()
        for member in archive.infolist():
            if member.file_size < SEARCHED_UP_TO_MB * 10**6:
                texts.append(archive.read(member).decode("utf-8", "replace"))
    return " ".join(texts)
