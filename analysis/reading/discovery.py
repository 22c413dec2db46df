"""Finding the tables in the files and folders that a user names."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.records.data_folder import data_folder_of
from analysis.records.files import JOURNAL, is_study_record
from analysis.records.labs_list import is_labs_list
from analysis.records.location import is_an_export
from analysis.records.problems import Problems
from analysis.records.results_folder import FIGURES, earlier_outputs
from analysis.records.run_format.names import PREFIX, RunFiles, is_companion_name, is_conditions_name, is_trials_name
from conditions.errors import NumboothError, cause_of
from conditions.tables.decoding import unzipped_name

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".xpd")
EPRIME_SUFFIXES = (".edat", ".edat2", ".edat3")


@dataclass(frozen=True)
class Source:
    """Describes a file that is to be read."""

    path: Path
    should_hold_trials: bool  # The user named it, or it is called a trials file. Skipping it is then an error.
    named_run: RunFiles | None  # The run that the file is named after.

    @property
    def named_task(self) -> str | None:
        """Return the task that the file is named after, if any."""
        return self.named_run.task if self.named_run else None


def discover(paths: Iterable[Path], problems: Problems) -> list[Source]:
    """List the files to read, in the order of their real paths, and report those that are skipped.

    A folder that is reached twice, or through a link, is read once.
    """
    paths = list(paths)
    if not any(path.exists() for path in paths):
        names = " or ".join(str(path) for path in paths)
        raise NumboothError(f"There is no file or folder {names or 'to read'}.")

    by_real_path: dict[str, Source] = {}
    visited: set[str] = set()
    for path in paths:
        real_path = str(path.resolve())
        if path.is_dir():
            for real_file, source in _walk(path, real_path, visited, problems):
                by_real_path.setdefault(real_file, source)
        elif is_conditions_name(path.name):
            problems.add("note", path, "Skipped: a run's conditions file.")
        elif path.exists():
            by_real_path[real_path] = Source(path, not is_companion_name(path.name), RunFiles.of(path))
        else:
            problems.add("error", path, "There is no such file or folder.")
    return [by_real_path[real_path] for real_path in sorted(by_real_path)]


def _walk(folder: Path, real_folder: str, visited: set[str], problems: Problems) -> Iterator[tuple[str, Source]]:
    """Yield the real path and the source of each table under a folder. Add each real folder to `visited`."""
    if real_folder in visited:
        return
    visited.add(real_folder)
    entries = _list_folder(folder, problems)
    if entries is None:
        return
    results = earlier_outputs(folder, entries)
    for name, entry in entries.items():
        # Only a link is resolved, since resolving asks the disk, and there may be ten thousand folders.
        real_path = f"{real_folder}{os.sep}{name}"
        if is_companion_name(unzipped_name(name)):
            if _is_meta_without_trials(name, entries):
                problems.add("error", folder / name, "This run's trials file is not beside it.")
            continue

        path = folder / name
        if not entry.is_dir():
            if _is_table_to_read(path, entry, entries, results, problems):
                yield real_path, Source(path, is_trials_name(name), RunFiles.named(folder, name))
        elif not name.startswith(PREFIX) and is_an_export(path):
            problems.add("note", path, "Skipped: a dataset that was exported. Name it to read it.")
        elif not name.startswith(".") and not (results and name == FIGURES):
            if entry.is_symlink():
                real_path = str(Path(real_path).resolve())
            yield from _walk(path, real_path, visited, problems)


def _list_folder(folder: Path, problems: Problems) -> dict[str, os.DirEntry[str]] | None:
    """Return a folder's entries by name, or None if it cannot be read. Refuse a folder with a half-done correction."""
    try:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError as error:
        problems.add("error", folder, f"The folder cannot be read: {cause_of(error)}.")
        return None
    if JOURNAL in entries:
        raise NumboothError(
            f"A correction in {folder} is half done, so someone may be there twice or in part. `numbooth status` or "
            "the start screen finishes it."
        )
    return entries


def _is_meta_without_trials(name: str, names_in_folder: Collection[str]) -> bool:
    if not name.endswith("_meta.json"):
        return False
    stem = name.removesuffix("_meta.json")
    return not any(f"{stem}_trials{suffix}" in names_in_folder for suffix in (*TABLE_SUFFIXES, ".csv.gz"))


def _is_table_to_read(
    path: Path, entry: os.DirEntry[str], names_in_folder: Collection[str], results: Collection[str], problems: Problems
) -> bool:
    """Say whether a file in a folder is to be read. If not, report why, unless it is one of the study's records."""
    name = entry.name
    if not is_trials_name(name) and (is_study_record(path) or is_labs_list(path)):
        return False
    if name.startswith((".", "~$")):
        problems.add("note", path, "Skipped: a hidden, lock or resource file.")
    elif name in results:
        problems.add("note", path, "Skipped: an earlier result.")
    elif unzipped_name(name).lower().endswith(TABLE_SUFFIXES) and entry.is_file():
        return True
    elif name.lower().endswith(EPRIME_SUFFIXES) and f"{path.stem}.txt" not in names_in_folder:
        problems.add("warning", path, "E-Prime's text log of this session is not beside it, and only that can be read.")
    else:
        problems.add("error" if is_trials_name(name) else "note", path, "Skipped: not a CSV file or a workbook.")
    return False


def data_folders(paths: Iterable[Path], runs: pd.DataFrame) -> dict[Path, set[str]]:
    """List the folders that may hold a roster or a participants file, each with the IDs whose runs are under it.

    `paths` are those that the user named, and `runs` has the columns `participant` and `file`.
    """
    # The paths are cut as text, since there can be ten thousand.
    ids_by_nearest_folder: dict[str, set[str]] = defaultdict(set)
    for participant, file in zip(runs["participant"].tolist(), runs["file"].tolist(), strict=True):
        run_folder, _, _ = file.rpartition(os.sep)
        folder_above, _, folder_name = run_folder.rpartition(os.sep)
        nearest_folder = folder_above if folder_name.startswith(PREFIX) else run_folder
        ids_by_nearest_folder[nearest_folder].add(participant)

    top_folders = {data_folder_of(path) for path in paths}
    ids_under: dict[Path, set[str]] = defaultdict(set)
    for nearest_folder, ids in ids_by_nearest_folder.items():
        for folder in (Path(nearest_folder), *Path(nearest_folder).parents):
            if any(folder.is_relative_to(top_folder) for top_folder in top_folders):
                ids_under[folder] |= ids
    return dict(sorted(ids_under.items()))
