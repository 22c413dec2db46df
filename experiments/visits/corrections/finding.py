"""Finding a participant's files and rows in a data folder, also in the booths' folders that were copied into it."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from analysis.records import participants
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS, PARTICIPANTS, ROSTER, owner_of, record_of
from analysis.records.results_folder import MANIFEST, earlier_outputs
from analysis.records.run_format.meta import Meta, read_meta
from analysis.records.run_format.names import PREFIX, VOICE_FOLDER, RunFiles
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from conditions.tables.editing import EditedTable, Row

HANDOUTS = "handouts"  # A folder in the study folder.


def everything_in(data_folder: Path) -> list[Path]:
    """List every file and folder at any depth. A folder comes before what it holds."""
    return sorted(data_folder.rglob("*"))


def metas_in(paths: Collection[Path]) -> dict[Path, Meta]:
    """Read the meta.json files among these paths."""
    metas = {}
    for path in paths:
        if path.name.endswith("_meta.json") and RunFiles.of(path):
            with contextlib.suppress(NumboothError):  # A damaged file is left out here, and still found by its name.
                metas[path] = read_meta(path)
    return metas


def is_run_of(meta: Meta, participant: str) -> bool:
    """Say whether a meta.json holds this ID, in any letter case."""
    return folded(meta.participant) == folded(participant)


def paths_of(data_folder: Path, participant: str) -> list[Path]:
    """List a participant's files and folders. Refuse an ID that has neither those nor a row in the study's records.

    Runs that were given another name by hand are included, if they still have this ID inside.
    """
    everything = everything_in(data_folder)
    meta_paths = [path for path, meta in metas_in(everything).items() if is_run_of(meta, participant)]
    paths = []
    for path in everything:
        is_named_for_them = owner_of(path) == folded(participant)
        if is_named_for_them or any(_is_of_the_same_run(path, meta_path) for meta_path in meta_paths):
            paths.append(path)
    if paths or any(rows_of(table, participant) for table in records_in(data_folder)):
        return paths

    similar_ids = lookalikes(participant, DataFolder(data_folder).ids)
    hint = f"Did you mean {similar_ids[0]}?" if similar_ids else "`numbooth status` lists the IDs."
    raise NumboothError(f"There is no participant {participant} in {data_folder}. {hint}")


def _is_of_the_same_run(path: Path, meta_path: Path) -> bool:
    run_stem = meta_path.name.removesuffix("meta.json")
    return path.name.startswith(run_stem) and path.parent in (meta_path.parent, meta_path.parent / VOICE_FOLDER)


def records_in(data_folder: Path) -> list[EditedTable]:
    """Open every roster, participants file and log of corrections, and every copy of one."""
    paths = [path for path in everything_in(data_folder) if record_of(path) in (ROSTER, PARTICIPANTS, CORRECTIONS)]
    return [open_record(path) for path in paths]


def open_record(path: Path) -> EditedTable:
    """Open any of the study's records that has a column of participants' IDs."""
    return EditedTable(path, (participants.ID_COLUMN,))


def rows_of(table: EditedTable, participant: str) -> list[Row]:
    """List a participant's rows in one of the study's records."""
    return [row for row in table.rows if _folded_id_in(table, row) == folded(participant)]


def _folded_id_in(table: EditedTable, row: Row) -> str:
    return folded(table.get(row, participants.ID_COLUMN).removeprefix(PREFIX))


def known_ids(data_folder: Path) -> set[str]:
    """Return every ID that has a row in the study's records or a run's file, folded."""
    ids: set[str] = set()
    for table in records_in(data_folder):
        ids.update(_folded_id_in(table, row) for row in table.rows)
    for path in everything_in(data_folder):
        run = RunFiles.of(path)
        if run:
            ids.add(folded(run.participant))
    return ids


def handouts_of(study: Study | None, participant: str) -> list[Path]:
    """List a participant's handouts in the study folder."""
    if not study:
        return []
    handouts = (study.folder / HANDOUTS).glob("*.html")
    return [path for path in handouts if folded(path.stem) == folded(participant)]


def result_files_in(data_folder: Path) -> list[Path]:
    """List the files that `analyze` wrote inside the data folder."""
    results_folders = [path.parent for path in everything_in(data_folder) if path.name == MANIFEST]
    files = []
    for folder in results_folders:
        files += [folder / name for name in sorted(earlier_outputs(folder))]
    return [path for path in files if path.exists()]
