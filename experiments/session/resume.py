"""Finding an unfinished run, and making sure that it can safely go on."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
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


def find_unfinished(
    out: Path, participant: str, session: int, task: str, simulated: bool, step: str | None
) -> tuple[RunFiles, Meta]:
    runs = [run for run in saved_runs(out, participant, task, simulated) if run[1].status != "complete"]
    fitting = [run for run in runs if run[0].session == session and step in (None, run[1].step)]
    if not fitting:
        hint = f" Session {runs[-1][0].session} has one." if runs else ""
        raise NumboothError(f"{participant} has no unfinished {task} run in session {session} in {out}.{hint}")
    return fitting[-1]


def find_conditions(files: RunFiles, saved: Meta, *folders: Path) -> Path | None:
    """The run's conditions file where it was, in a study folder that has since moved, or else the run's own copy."""
    if not saved.conditions_file:
        return None
    was, parts = Path(saved.conditions_file), PureWindowsPath(saved.conditions_file).parts[1:]
    places = [was, *(folder.joinpath(*parts[at:]) for folder in folders for at in range(len(parts)))]
    present = [path for path in places if path.is_file()]
    if not present and (copy := files.conditions(saved.conditions_file)).is_file():
        return copy
    if not present:
        raise NumboothError(f"The run's conditions file is no longer at {was}. Say where it is with --conditions.")
    return next((path for path in present if _sha256_of(path) == saved.conditions_sha256), present[0])


def _sha256_of(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def refuse_changes(files: RunFiles, saved: Meta, wanted: Meta, standard: Mapping[str, Any]) -> None:
    """A setting that is newer than the run must have its `standard` value."""

    def facts(meta: Meta) -> dict[str, object]:
        settings = {**standard, **meta.settings}
        settings |= flattened({"look": settings.pop("look", {})})
        settings["look.font"] = PureWindowsPath(settings.get("look.font", "")).name  # Its folder may have moved.
        return {"protocol": meta.protocol, "seed": meta.seed, "language": meta.language} | settings

    before, now = facts(saved), facts(wanted)
    afresh = "do the step again with --restart" if saved.step else "start a new run"
    for name in before:
        if before[name] != now.get(name):
            raise NumboothError(
                f"The run cannot be resumed under changed settings: {name} was {before[name]!r} and is now "
                f"{now.get(name)!r}. Put it back, or {afresh}."
            )
    if saved.conditions_sha256 != wanted.conditions_sha256:
        copy = files.conditions(saved.conditions_file or "")
        kept = f" from {copy}" if copy.is_file() else ""
        raise NumboothError(
            f"The run cannot be resumed with a changed conditions file. Put it back{kept}, or {afresh}."
        )


@contextlib.contextmanager
def claim_unfinished(files: RunFiles, meta: Meta, row: type[Trial], mend: bool) -> Iterator[RunFiles]:
    """Hold the run against other processes. With `mend`, move a torn last line out of the way."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(files.trials))
        except Timeout:
            raise NumboothError(f"{files.stem} is still live in another process. End that one first.") from None
        if read_meta(files.meta) != meta:
            raise NumboothError(f"Another process has just resumed {files.stem}.")
        check_can_grow(files, meta, row, mending=mend)
        yield files
