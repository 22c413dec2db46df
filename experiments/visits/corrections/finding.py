"""Finding all that a data folder holds of one person, also in the booths' folders that were copied into it."""

import contextlib
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from analysis.records import participants
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS, PARTICIPANTS, ROSTER, is_of_a_run, owner_of, record_of
from analysis.records.run_format.meta import Meta, read_meta
from analysis.records.run_format.names import PREFIX, RunFiles, is_trials_name
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.editing import EditedTable, Row

SEARCHED_UP_TO_MB = 100


def everything_in(out: Path) -> list[Path]:
    return sorted(out.rglob("*"))


def metas_in(paths: Collection[Path]) -> Iterator[tuple[Path, Meta]]:
    for path in paths:
        if path.name.endswith("_meta.json") and RunFiles.of(path):
            with contextlib.suppress(NumboothError):  # A damaged one is still found by its name.
                yield path, read_meta(path)


def records_in(out: Path) -> list[EditedTable]:
    """Every roster, participants file and log of corrections, and every copy of one."""
    paths = [path for path in everything_in(out) if record_of(path) in (ROSTER, PARTICIPANTS, CORRECTIONS)]
    return [EditedTable(path, (participants.KEY,)) for path in paths]


def rows_of(table: EditedTable, participant: str) -> list[Row]:
    return [row for row in table.rows if _id_in(table, row) == folded(participant)]


def _id_in(table: EditedTable, row: Row) -> str:
    return folded(table.get(row, participants.KEY).removeprefix(PREFIX))


def unknown(out: Path, participant: str) -> NumboothError:
    like = lookalikes(participant, DataFolder(out).ids)
    hint = f"Did you mean {like[0]}?" if like else "`numbooth status` lists the IDs."
    return NumboothError(f"There is no participant {participant} in {out}. {hint}")


def known_ids(out: Path) -> set[str]:
    listed = {_id_in(table, row) for table in records_in(out) for row in table.rows}
    return listed | {folded(run.participant) for path in everything_in(out) if (run := RunFiles.of(path))}


def mention_of(participant: str, others: Collection[str]) -> re.Pattern[str]:
    """Not as the start of another person's ID. One of only digits could be any number, so it needs a word before it."""
    own = re.escape(participant)
    longer = [re.escape(one) for one in others if one != folded(participant) and one.startswith(folded(participant))]
    if participant.isdecimal():
        own = rf"(?:(?<={PREFIX})|(?<=participant )){own}"
    unless = rf"(?!(?:{'|'.join(longer)})(?![^\W_]))" if longer else ""
    return re.compile(rf"(?<![^\W_]){unless}{own}(?![^\W_])", re.IGNORECASE)


def still_holding(out: Path, participant: str, run_ids: Collection[str], but: Collection[Path] = ()) -> list[Path]:
    """All that has the ID in its name or text, or rows of these runs. Others' runs are searched only for rows."""
    others, found = known_ids(out) - {folded(participant)}, []
    mention = mention_of(participant, others)
    # In a table of ours, the ID comes first.
    first_cell = re.compile(rf'^"?{re.escape(participant)}"?[,;\t]', re.MULTILINE)
    for path in everything_in(out):
        is_anothers = is_of_a_run(path) and owner_of(path) in others
        if path in but or (is_anothers and not is_trials_name(path.name)):
            continue
        text = _text_in(path) if path.is_file() else ""
        is_named = mention.search(f"{path.name} {text}") or ("participant" in text[:13] and first_cell.search(text))
        if any(run_id in text for run_id in run_ids) or (is_named and not is_anothers):
            found.append(path)
    return found


def _text_in(path: Path) -> str:
    """A workbook is a zip file. Whatever cannot be read is known by its name alone."""
    try:
        data = read_bytes(path, SEARCHED_UP_TO_MB)
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as book:
                parts = [one for one in book.infolist() if one.file_size < SEARCHED_UP_TO_MB * 10**6]
                return " ".join([*book.namelist(), *(book.read(one).decode("utf-8", "replace") for one in parts)])
        return "" if path.suffix.lower() in (".png", ".jpg", ".jpeg") else decode(data)[0]
    except (NumboothError, OSError, zipfile.BadZipFile, RuntimeError):
        return ""
