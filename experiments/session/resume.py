"""Finding an unfinished run, and making sure that it can safely go on."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import Timeout

from analysis.files import Meta, RunFiles, read_meta
from analysis.scorer import scorer_for
from conditions.columns import Column
from conditions.config.toml_files import flattened
from conditions.errors import NumboothError, reason
from experiments.booth.recorder import DECIMALS, EVENT_COLUMNS, header
from experiments.session.data_folder import locked, runs_of
from experiments.session.history import never_began


def saved_runs(out: Path, participant: str, task: str | None, simulated: bool = False) -> list[tuple[RunFiles, Meta]]:
    runs = [(files, read_meta(files.meta)) for files in runs_of(out, participant, task) if not never_began(files)]
    return [(files, meta) for files, meta in runs if meta.simulated == simulated]


def find_unfinished(
    out: Path, participant: str, session: int, task: str, simulated: bool, step: str | None
) -> tuple[RunFiles, Meta]:
    runs = [run for run in saved_runs(out, participant, task, simulated) if run[1].status != "complete"]
    fitting = [run for run in runs if run[0].session == session and step in (None, run[1].step)]
    if not fitting:
        hint = f" Session {runs[-1][0].session} has one." if runs else ""
        raise NumboothError(f"{participant} has no unfinished {task} run in session {session} in {out}.{hint}")
    return fitting[-1]


def refuse_changes(saved: Meta, wanted: Meta) -> None:
    def facts(meta: Meta) -> dict[str, object]:
        return {"protocol": meta.protocol, "seed": meta.seed, "language": meta.language} | flattened(meta.settings)

    before, now = facts(saved), facts(wanted)
    for name in before:
        if before[name] != now.get(name):
            raise NumboothError(
                f"The run cannot be resumed under changed settings: {name} was {before[name]!r} and is now "
                f"{now.get(name)!r}. Put it back, or start a new run."
            )
    if saved.conditions_sha256 != wanted.conditions_sha256:
        raise NumboothError(
            "The run cannot be resumed with a changed conditions file. Put it back, or start a new run."
        )


@contextlib.contextmanager
def claim_unfinished(files: RunFiles, meta: Meta, mend: bool) -> Iterator[RunFiles]:
    """Hold the run against other processes. With `mend`, move a torn last line out of the way."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(files.trials))
        except Timeout:
            raise NumboothError(f"{files.stem} is still live in another process. End that one first.") from None
        if read_meta(files.meta) != meta:
            raise NumboothError(f"Another process has just resumed {files.stem}.")
        for path, columns in ((files.trials, scorer_for(meta.task).columns), (files.events, EVENT_COLUMNS)):
            _check_file(path, columns, meta, mend)
        yield files


def _check_file(path: Path, columns: Sequence[Column], meta: Meta, mend: bool) -> None:
    owner_files = (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#")
    if owner := next((name for name in owner_files if path.with_name(name).exists()), None):
        raise NumboothError(f"{path} is open in Excel or LibreOffice (there is a {owner}). Close it without saving.")
    try:
        with path.open("r+b") as file:
            data = file.read()
            whole, newline, torn = data.rpartition(b"\n")
            if not _as_written(whole + newline, columns, meta):
                raise NumboothError(
                    f"{path} was saved again by a spreadsheet or editor, so rows cannot safely be added. It can "
                    "still be analysed; start a new run for the rest."
                )
            if mend and torn:
                if torn.strip(b"\0"):
                    with path.with_suffix(".torn").open("ab") as kept:
                        kept.write(torn + b"\n")
                file.truncate(len(data) - len(torn))
    except PermissionError:
        raise NumboothError(f"{path} is read-only or open in Excel. Close it without saving.") from None
    except OSError as error:
        raise NumboothError(f"{path} cannot be opened: {reason(error)}.") from None


def _as_written(data: bytes, columns: Sequence[Column], meta: Meta) -> bool:
    """A spreadsheet changes line ends, drops trailing zeros, and may reorder or lose rows."""
    if not data.startswith(header(columns)) or b"\r" in data:
        return False
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8", "replace"))))
    exact = {
        one.name: re.compile(rf"(-?\d+\.\d{{{DECIMALS.get(one.unit, 6)}}})?") for one in columns if one.kind is float
    }
    if not all(pattern.fullmatch(row[name] or "") for row in rows for name, pattern in exact.items()):
        return False
    if columns is EVENT_COLUMNS:
        return True
    return all((row["participant"], row["trial"]) == (meta.participant, str(at)) for at, row in enumerate(rows, 1))
