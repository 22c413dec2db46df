"""One person's runs in a data folder, found by their files' names."""

import contextlib
import os
from pathlib import Path

from analysis.records.run_format.meta import Meta, read_meta
from analysis.records.run_format.names import PREFIX, RunFiles, folder_of
from analysis.records.run_format.saved_run import never_began, way_past
from conditions.config.ids import folded
from conditions.errors import NumboothError


def ids_with_a_folder(out: Path) -> list[str]:
    """List the IDs that have a folder of runs in this data folder."""
    with contextlib.suppress(OSError), os.scandir(out) as entries:
        return [one.name.removeprefix(PREFIX) for one in entries if one.name.startswith(PREFIX) and one.is_dir()]
    return []


def runs_of(out: Path, participant: str, task: str | None = None) -> list[RunFiles]:
    """List every run with any file left, under any letter case of the ID."""
    who = folded(participant)
    folders = [folder_of(out, name) for name in ids_with_a_folder(out) if folded(name) == who]
    found = {RunFiles.of(path) for folder in folders for path in folder.glob(f"{PREFIX}*")}
    runs = [run for run in found if run and folded(run.participant) == who and task in (None, run.task)]
    return sorted(runs, key=lambda run: (run.session, run.run, run.task))


def saved_runs(out: Path, participant: str, task: str | None, simulated: bool = False) -> list[tuple[RunFiles, Meta]]:
    """List a person's real runs, or their simulated ones, each with its meta.json. A damaged one is refused."""
    runs = []
    for files in runs_of(out, participant, task):
        try:
            if not never_began(files):
                runs.append((files, read_meta(files.meta)))
        except NumboothError as error:
            raise NumboothError(f"{error} {way_past(files)}") from None
    return [(files, meta) for files, meta in runs if meta.simulated == simulated]
