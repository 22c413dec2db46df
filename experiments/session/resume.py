"""Finding an unfinished run, and making sure that it can safely go on."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from filelock import Timeout

from analysis.records.run_format.meta import Meta, read_meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.saved_run import check_can_grow
from analysis.records.saved_runs import saved_runs
from conditions.config.toml_files import flattened
from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes
from conditions.trial import Trial
from experiments.session.claims import locked


@dataclass(frozen=True)
class UnfinishedRun:
    """A run that was begun and not completed, as the data folder has it."""

    files: RunFiles
    meta: Meta


def find_unfinished(
    data_folder: Path, participant: str, session: int, task: str, simulated: bool, step: str | None
) -> UnfinishedRun:
    """Return the latest unfinished run of a task in a session, and of a `step` if one is given. Refuse if none is."""
    runs = saved_runs(data_folder, participant, task, simulated)
    unfinished = [UnfinishedRun(files, meta) for files, meta in runs if meta.status != "complete"]
    matching = [run for run in unfinished if run.files.session == session and (step is None or run.meta.step == step)]
    if not matching:
        hint = f" Session {unfinished[-1].files.session} has one." if unfinished else ""
        raise NumboothError(f"{participant} has no unfinished {task} run in session {session} in {data_folder}.{hint}")
    return matching[-1]


def find_conditions(run: UnfinishedRun, study_folders: Sequence[Path]) -> Path | None:
    """Find a run's conditions file: where it was, in a study folder that has since moved, or else the run's own copy.

    `study_folders` are where the study folder may be now. Of several files, one that is unchanged is preferred.
    """
    if not run.meta.conditions_file:
        return None
    original = Path(run.meta.conditions_file)
    # The path may have been saved on Windows. Every ending of it is tried in each folder, the longest first.
    parts = PureWindowsPath(run.meta.conditions_file).parts[1:]
    candidates = [original]
    for folder in study_folders:
        candidates += [folder.joinpath(*parts[start:]) for start in range(len(parts))]
    present = [path for path in candidates if path.is_file()]

    for path in present:
        if hashlib.sha256(read_bytes(path)).hexdigest() == run.meta.conditions_sha256:
            return path
    if present:
        return present[0]  # It has changed, for which `refuse_changes` has the message.
    copy = run.files.conditions(run.meta.conditions_file)
    if copy.is_file():
        return copy
    raise NumboothError(f"The run's conditions file is no longer at {original}. Say where it is with --conditions.")


def refuse_changes(run: UnfinishedRun, wanted: Meta, standard_settings: Mapping[str, Any]) -> None:
    """Refuse to resume a run under another protocol, seed, language, setting or conditions file than it began with.

    `wanted` describes the run as it would begin now. A setting that is newer than the run must have its standard value.
    """
    before = _facts_that_must_not_change(run.meta, standard_settings)
    now = _facts_that_must_not_change(wanted, standard_settings)
    other_way = _other_way(run)
    for name in before:
        if before[name] != now.get(name):
            raise NumboothError(
                f"The run cannot be resumed under changed settings: {name} was {before[name]!r} and is now "
                f"{now.get(name)!r}. Put it back, or {other_way}."
            )
    if run.meta.conditions_sha256 != wanted.conditions_sha256:
        copy = run.files.conditions(run.meta.conditions_file or "")
        from_copy = f" from {copy}" if copy.is_file() else ""
        raise NumboothError(
            f"The run cannot be resumed with a changed conditions file. Put it back{from_copy}, or {other_way}."
        )


def refuse_changed_pictures(run: UnfinishedRun, checksums: Mapping[str, str]) -> None:
    """Refuse to resume a run with another picture under a name that it has used."""
    for segment in run.meta.segments:
        for name, checksum in (segment.pictures or {}).items():
            if checksums.get(name, checksum) != checksum:
                raise NumboothError(
                    f"The run cannot be resumed, because the picture {name} has changed. Put it back, or "
                    f"{_other_way(run)}."
                )


def _other_way(run: UnfinishedRun) -> str:
    return "do the step again with --restart" if run.meta.step else "start a new run"


def _facts_that_must_not_change(meta: Meta, standard_settings: Mapping[str, Any]) -> dict[str, object]:
    settings = {**standard_settings, **meta.settings}
    look = settings.pop("look", {})
    settings |= flattened({"look": look})
    settings["look.font"] = PureWindowsPath(settings.get("look.font", "")).name  # The font's folder may have moved.
    return {"protocol": meta.protocol, "seed": meta.seed, "language": meta.language} | settings


@contextlib.contextmanager
def claim_unfinished(files: RunFiles, meta: Meta, row_type: type[Trial], mend: bool) -> Iterator[RunFiles]:
    """Hold a run against other processes, once sure that it can go on. With `mend`, set a torn last row aside."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(files.trials))
        except Timeout:
            raise NumboothError(f"{files.stem} is still being run in another window. End it there first.") from None
        if read_meta(files.meta) != meta:
            raise NumboothError(f"Another window has just resumed {files.stem}.")
        check_can_grow(files, meta, row_type, mend=mend)
        yield files
