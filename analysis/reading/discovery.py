"""Finding the tables in the files and folders that a user names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.records.data_folder import data_folder_of
from analysis.records.files import JOURNAL, is_study_record
from analysis.records.location import is_an_export
from analysis.records.problems import Problems, Severity
from analysis.records.results_folder import FIGURES, earlier_outputs
from analysis.records.run_format.names import PREFIX, RunFiles, is_companion_name, is_conditions_name, is_trials_name
from conditions.errors import NumboothError, reason

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
EPRIME_SUFFIXES = (".edat", ".edat2", ".edat3")


@dataclass(frozen=True)
class Source:
    path: Path
    expected: bool  # Named by the user or called a trials file, so that skipping it is an error.
    named: RunFiles | None  # The run that it is named after.


def discover(paths: Iterable[Path], problems: Problems) -> list[Source]:
    sources: dict[str, Source] = {}
    given = list(paths)
    if not any(path.exists() for path in given):
        raise NumboothError(f"There is no file or folder {' or '.join(map(str, given)) or 'to read'}.")
    visited: set[str] = set()
    for path in given:
        real = str(path.resolve())
        if path.is_dir():
            sources = dict(_walk(path, real, visited, problems)) | sources
        elif is_conditions_name(path.name):
            problems.add("note", path, "Skipped: a run's conditions file.")
        elif path.exists():
            sources[real] = Source(path, not is_companion_name(path.name), RunFiles.of(path))
        else:
            problems.add("error", path, "There is no such file or folder.")
    return [sources[key] for key in sorted(sources)]


def _walk(folder: Path, real: str, visited: set[str], problems: Problems) -> Iterator[tuple[str, Source]]:
    """Sources by their real path, so that a folder reached twice or through a link is read once."""
    if real in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError as error:
        problems.add("error", folder, f"The folder cannot be read: {reason(error)}.")
        return
    if JOURNAL in entries:
        raise NumboothError(
            f"A correction in {folder} is half done, so someone may be there twice or in part. `numbooth status` or "
            "the start screen finishes it."
        )
    results = earlier_outputs(folder, entries)
    for name, entry in entries.items():
        inside = f"{real}{os.sep}{name}"
        if is_companion_name(name):
            stem = name.removesuffix("_meta.json")
            has_trials = stem == name or f"{stem}_trials.csv" in entries
            if not (has_trials or any(f"{stem}_trials{suffix}" in entries for suffix in TABLE_SUFFIXES)):
                problems.add("error", folder / name, "This run's trials file is not beside it.")
        elif entry.is_dir() and not name.startswith(PREFIX) and is_an_export(folder / name):
            problems.add("note", folder / name, "Skipped: a dataset that was exported. Name it to read it.")
        elif entry.is_dir():
            if not name.startswith(".") and not (results and name == FIGURES):
                yield from _walk(
                    folder / name,
                    str(Path(inside).resolve()) if entry.is_symlink() else inside,
                    visited,
                    problems,
                )
        elif not is_trials_name(name) and is_study_record(folder / name):
            continue
        elif name.startswith((".", "~$")):
            problems.add("note", folder / name, "Skipped: a hidden, lock or resource file.")
        elif name in results:
            problems.add("note", folder / name, "Skipped: an earlier result.")
        elif name.lower().endswith(TABLE_SUFFIXES) and entry.is_file():
            yield inside, Source(folder / name, is_trials_name(name), RunFiles.named(folder, name))
        elif name.lower().endswith(EPRIME_SUFFIXES) and f"{name.rpartition('.')[0]}.txt" not in entries:
            problems.add(
                "warning",
                folder / name,
                "E-Prime's text log of this session is not beside it, and only that can be read.",
            )
        else:
            severity: Severity = "error" if is_trials_name(name) else "note"
            problems.add(severity, folder / name, "Skipped: not a CSV file or a workbook.")


def data_folders(paths: Iterable[Path], runs: pd.DataFrame) -> dict[Path, set[str]]:
    """The folders that may hold a roster or a participants file, each with the IDs whose runs are under it."""
    tops = {data_folder_of(path) for path in paths}
    ids_in: dict[str, set[str]] = defaultdict(set)
    for participant, file in zip(runs["participant"].tolist(), runs["file"].tolist(), strict=True):
        # As text, since there can be ten thousand.
        own = file.rpartition(os.sep)[0]
        above, _, name = own.rpartition(os.sep)
        ids_in[above if name.startswith(PREFIX) else own].add(participant)
    ids_under: dict[Path, set[str]] = defaultdict(set)
    for text, ids in ids_in.items():
        for folder in (Path(text), *Path(text).parents):
            if any(folder.is_relative_to(top) for top in tops):
                ids_under[folder] |= ids
    return dict(sorted(ids_under.items()))
