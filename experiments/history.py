"""A participant's earlier runs of a task, for tasks that carry progress from day to day."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from analysis.records.data_folder import DataFolder
from analysis.records.run_format.meta import Meta, moment_of, read_meta
from analysis.records.run_format.names import RunFiles
from analysis.records.run_format.saved_run import advice_for_damaged_run, never_began, saved_rows
from analysis.records.saved_runs import runs_of
from conditions.config.toml_files import merged, validated
from conditions.errors import NumboothError
from conditions.settings import TaskSettings
from conditions.trial import Trial

S = TypeVar("S", bound=TaskSettings)
R = TypeVar("R", bound=Trial)


@dataclass(frozen=True)
class Earlier(Generic[S, R]):
    """The runs that came before this one.

    Attributes:
        runs: The settings and the rows of each run, in the order in which they were run.
        by_session: The same runs in the order of their session numbers, if that order is different and nothing but the
            clock says which is true. Otherwise None.
        day: Which day of these runs today is, from 1.
    """

    runs: Sequence[tuple[S, Sequence[R]]]
    by_session: Sequence[tuple[S, Sequence[R]]] | None = field(default=None, kw_only=True)
    day: int


@dataclass(frozen=True)
class _EarlierRun(Generic[S, R]):
    meta: Meta
    began: datetime
    settings: S
    rows: Sequence[R]


@dataclass(frozen=True)
class History(Generic[S, R]):
    """The way to a participant's earlier runs of a task. A task gets it as `run.history`, and calls `read`.

    Attributes:
        data_folder: Where the runs are.
        current: The meta.json of the present run.
        settings: The settings of the present run.
        row_type: The class of the task's rows.
    """

    data_folder: Path
    current: Meta
    settings: S
    row_type: type[R]

    def read(self, wanted: Callable[[S], bool]) -> Earlier[S, R]:
        """Read the runs before this one whose settings are `wanted`. Simulated and real runs never mix.

        Example:
            earlier = run.history.read(lambda settings: settings.training)
        """
        runs = []
        for files in runs_of(self.data_folder, self.current.participant, self.current.task):
            try:
                run = self._read_run(files, wanted)
            except (NumboothError, ValueError) as error:
                cause = f"{self.current.participant}'s training history cannot be read: {error}"
                raise NumboothError(f"{cause} {advice_for_damaged_run(files)}") from None
            if run:
                runs.append(run)

        days = {run.began.date() for run in runs}
        days.add(moment_of(self.current.started_at).date())
        by_clock = _after_their_predecessors(sorted(runs, key=lambda run: run.began))
        by_session = _after_their_predecessors(runs)
        return Earlier(
            runs=_settings_and_rows(by_clock),
            by_session=None if by_session == by_clock else _settings_and_rows(by_session),
            day=len(days),
        )

    def _read_run(self, files: RunFiles, wanted: Callable[[S], bool]) -> _EarlierRun[S, R] | None:
        """Read one run. Return None if it is no part of this history, or has no rows."""
        if never_began(files):
            return None
        meta = read_meta(files.meta)
        if meta.simulated != self.current.simulated or not self._came_before(meta):
            return None
        # A setting that is newer than the run takes today's value.
        values = merged(self.settings.model_dump(), meta.settings)
        settings = validated(type(self.settings), values, str(files.meta))
        if not wanted(settings):
            return None
        rows = saved_rows(files, self.row_type, expected_count=meta.trials_saved or 0)
        if not rows:
            return None
        return _EarlierRun(meta, moment_of(meta.started_at), settings, rows)

    def _came_before(self, other: Meta) -> bool:
        """Say whether another run came before the present one."""
        current = self.current
        if current.earlier_runs is not None:
            return other.run_id in current.earlier_runs
        if current.run_id in (other.earlier_runs or ()):
            return False
        # Format 1 has only the clock, with the session and run numbers as a guard against its being set back.
        began_before = moment_of(other.started_at) < moment_of(current.started_at)
        is_numbered_before = (other.session, other.run) < (current.session, current.run)
        return began_before or is_numbered_before


def _settings_and_rows(runs: Sequence[_EarlierRun[S, R]]) -> list[tuple[S, Sequence[R]]]:
    return [(run.settings, run.rows) for run in runs]


def _after_their_predecessors(runs: Sequence[_EarlierRun[S, R]]) -> list[_EarlierRun[S, R]]:
    """Keep the runs' order, except that no run may come before one that was already saved when it began."""
    waiting = list(runs)
    ordered = []
    while waiting:
        ordered.append(waiting.pop(_first_without_predecessor(waiting)))
    return ordered


def _first_without_predecessor(runs: Sequence[_EarlierRun[S, R]]) -> int:
    """Return the index of the first run that names none of these runs as earlier, or 0 if every run names one."""
    run_ids = {run.meta.run_id for run in runs}
    for index, run in enumerate(runs):
        if run_ids.isdisjoint(run.meta.earlier_runs or ()):
            return index
    return 0


def runs_to_build_on(data_folder: Path, participant: str, task: str) -> list[str]:
    """List the run_id of each run that a new run's training goes on from: all but those that the lab excluded.

    A participant who is excluded as a whole, and goes on training, keeps their level. A run that cannot be read is
    refused later, by a task that needs it.
    """
    run_ids = []
    for files in runs_of(data_folder, participant, task):
        with contextlib.suppress(NumboothError):
            run_ids.append(read_meta(files.meta).run_id)
    if not run_ids:
        return []
    excluded = DataFolder(data_folder).records.corrections.excluded_runs
    return [run_id for run_id in run_ids if run_id not in excluded]
