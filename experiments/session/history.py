"""A participant's earlier runs of a task, for tasks that carry progress from day to day."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from conditions.config.toml_files import merged, validated
from conditions.errors import NumboothError
from conditions.run_format.meta import Meta, read_meta
from conditions.run_format.saved_run import never_began, saved_rows
from conditions.settings import TaskSettings
from conditions.trial import Trial
from experiments.session.data_folder import runs_of

S = TypeVar("S", bound=TaskSettings)
R = TypeVar("R", bound=Trial)


@dataclass(frozen=True)
class Earlier(Generic[S, R]):
    runs: Sequence[tuple[S, Sequence[R]]]  # In the order they were run, each with its own settings.
    day: int  # Which day of these runs today is, from 1.


@dataclass(frozen=True)
class _Found(Generic[S, R]):
    meta: Meta
    began: datetime
    settings: S
    rows: Sequence[R]


@dataclass(frozen=True)
class History(Generic[S, R]):
    out: Path
    current: Meta
    settings: S
    row: type[R]

    def read(self, wanted: Callable[[S], bool]) -> Earlier[S, R]:
        """The runs before this one whose settings are `wanted`. Simulated and real runs never mix."""
        found = []
        for files in runs_of(self.out, self.current.participant, self.current.task):
            try:
                if never_began(files):
                    continue
                meta = read_meta(files.meta)
                if meta.simulated != self.current.simulated or not self._came_before(meta):
                    continue
                # A setting that is newer than the run takes today's value.
                values = merged(self.settings.model_dump(), meta.settings)
                settings = validated(type(self.settings), values, str(files.meta))
                if wanted(settings) and (rows := saved_rows(files, self.row, expected=meta.trials_saved or 0)):
                    found.append(_Found(meta, datetime.fromisoformat(meta.started_at), settings, rows))
            except (NumboothError, ValueError) as error:
                raise NumboothError(
                    f"{self.current.participant}'s training history cannot be read: {error} Restore the file, or "
                    "move that run's files out of the folder to go on without it."
                ) from None
        days = {datetime.fromisoformat(self.current.started_at).date(), *(run.began.date() for run in found)}
        return Earlier([(run.settings, run.rows) for run in _in_order(found)], len(days))

    def _came_before(self, other: Meta) -> bool:
        current = self.current
        if not current.segments:
            return True  # Only a resumed run has others after it.
        if current.earlier_runs is not None:
            return other.run_id in current.earlier_runs
        if current.run_id in (other.earlier_runs or ()):
            return False
        # Format 1 has only the clock, with the numbers as a guard against its being set back.
        began_before = datetime.fromisoformat(other.started_at) < datetime.fromisoformat(current.started_at)
        return began_before or (other.session, other.run) < (current.session, current.run)


def _in_order(runs: Sequence[_Found[S, R]]) -> Iterator[_Found[S, R]]:
    """By the clock, except that no run comes before one that was already there when it began."""
    waiting = sorted(runs, key=lambda run: run.began)
    while waiting:
        ids = {run.meta.run_id for run in waiting}
        free = (at for at, run in enumerate(waiting) if ids.isdisjoint(run.meta.earlier_runs or ()))
        yield waiting.pop(next(free, 0))


def run_ids(out: Path, participant: str, task: str) -> list[str]:
    """Of the runs that the folder holds. One that cannot be read is refused later, by a task that needs it."""
    ids = []
    for files in runs_of(out, participant, task):
        with contextlib.suppress(NumboothError):
            ids.append(read_meta(files.meta).run_id)
    return ids
