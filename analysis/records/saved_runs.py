"""One participant's runs in a data folder, found by their files' names. In this module, `out` is the data folder."""

import os
from pathlib import Path

from analysis.records.run_format.meta import Meta, read_meta
from analysis.records.run_format.names import PREFIX, RunFiles, folder_of
from analysis.records.run_format.saved_run import advice_for_damaged_run, never_began
from conditions.config.ids import folded
from conditions.errors import NumboothError


def ids_with_a_folder(out: Path) -> list[str]:
    """List the IDs that have a folder of runs in this data folder."""
    try:
        with os.scandir(out) as entries:
            folder_names = [entry.name for entry in entries if entry.name.startswith(PREFIX) and entry.is_dir()]
    except OSError:
        return []
    return [name.removeprefix(PREFIX) for name in folder_names]


def runs_of(out: Path, participant: str, task: str | None = None) -> list[RunFiles]:
    """List a participant's runs of one task, or of all tasks, by session and run number.

    A run is listed if any of its files is left, under any letter case of the ID.
    """
    folded_id = folded(participant)
    spellings = [spelling for spelling in ids_with_a_folder(out) if folded(spelling) == folded_id]
    runs = set()
    for spelling in spellings:
        for path in folder_of(out, spelling).glob(f"{PREFIX}*"):
            run = RunFiles.of(path)
            if run and folded(run.participant) == folded_id and (task is None or run.task == task):
                runs.add(run)
    return sorted(runs, key=lambda run: (run.session, run.run, run.task))


def saved_runs(out: Path, participant: str, task: str | None, simulated: bool = False) -> list[tuple[RunFiles, Meta]]:
    """List a participant's real runs, or their simulated runs, each with its meta.json. A damaged run is refused."""
    runs = []
    for files in runs_of(out, participant, task):
        try:
            if never_began(files):
                continue
            meta = read_meta(files.meta)
        except NumboothError as error:
            raise NumboothError(f"{error} {advice_for_damaged_run(files)}") from None
        if meta.simulated == simulated:
            runs.append((files, meta))
    return runs
