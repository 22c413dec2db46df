"""A participant's earlier runs of a task, for tasks that carry progress from day to day."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from analysis.records.data_folder import DataFolder
from analysis.records.run_format.meta import Meta, moment_of, read_meta
from analysis.records.run_format.saved_run import never_began, saved_rows, way_past
from analysis.records.saved_runs import runs_of
from conditions.config.toml_files import merged, validated
from conditions.errors import NumboothError
from conditions.settings import TaskSettings
from conditions.trial import Trial

S = TypeVar("S", bound=TaskSettings)
R = TypeVar("R", bound=Trial)


@dataclass(frozen=True)
class Earlier(Generic[S, R]):
    runs: Sequence[tuple[S, Sequence[R]]]  # In the order they were run, each with its own settings.
    # The same by session number, where that differs and nothing but the clock says which order is true.
    by_session: Sequence[tuple[S, Sequence[R]]] | None = field(default=None, kw_only=True)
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
                    found.append(_Found(meta, moment_of(meta.started_at), settings, rows))
            except (NumboothError, ValueError) as error:
                cause = f"{self.current.participant}'s training history cannot be read: {error}"
                raise NumboothError(f"{cause} {way_past(files)}") from None
        days = {moment_of(self.current.started_at).date(), *(run.began.date() for run in found)}
        by_clock = list(_in_order(sorted(found, key=lambda run: run.began)))
        by_session = list(_in_order(found))
        orders = [[(run.settings, run.rows) for run in order] for order in (by_clock, by_session)]
        return Earlier(orders[0], len(days), by_session=None if by_session == by_clock else orders[1])

    def _came_before(self, other: Meta) -> bool:
        current = self.current
        if current.earlier_runs is not None:
            return other.run_id in current.earlier_runs
        if current.run_id in (other.earlier_runs or ()):
            return False
        # Format 1 has only the clock, with the numbers as a guard against its being set back.
        began_before = moment_of(other.started_at) < moment_of(current.started_at)
        return began_before or (other.session, other.run) < (current.session, current.run)


def _in_order(runs: Sequence[_Found[S, R]]) -> Iterator[_Found[S, R]]:
    """As given, except that no run comes before one that was already there when it began."""
    waiting = list(runs)
    while waiting:
        ids = {run.meta.run_id for run in waiting}
        free = (at for at, run in enumerate(waiting) if ids.isdisjoint(run.meta.earlier_runs or ()))
        yield waiting.pop(next(free, 0))


def runs_to_build_on(out: Path, participant: str, task: str) -> list[str]:
    """List the run_id of each run that a new run's training goes on from: all but those that the lab excluded.

    Someone who is excluded as a whole, and goes on training, keeps their level. A run that cannot be read is refused
    later, by a task that needs it.
    """
    ids = []
    for files in runs_of(out, participant, task):
        with contextlib.suppress(NumboothError):
            ids.append(read_meta(files.meta).run_id)
    excluded = DataFolder(out).records.corrections.excluded_runs if ids else {}
    return [run_id for run_id in ids if run_id not in excluded]
