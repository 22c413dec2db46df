"""A participant's earlier runs of a task, for tasks that carry progress from day to day."""

from collections.abc import Callable, Sequence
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
    runs: Sequence[tuple[S, Sequence[R]]]  # In order of their start, each with its own settings.
    day: int  # Which day of these runs today is, from 1.


@dataclass(frozen=True)
class History(Generic[S, R]):
    out: Path
    current: Meta
    settings: S
    row: type[R]

    def read(self, wanted: Callable[[S], bool]) -> Earlier[S, R]:
        """The runs before this one whose settings are `wanted`. Simulated and real runs never mix."""
        found, start = [], datetime.fromisoformat(self.current.started_at)
        for files in runs_of(self.out, self.current.participant, self.current.task):
            try:
                if never_began(files):
                    continue
                meta = read_meta(files.meta)
                began = datetime.fromisoformat(meta.started_at)
                # Only a resumed run has others after it. The numbers guard against a clock that was set back.
                numbered_after = (meta.session, meta.run) >= (self.current.session, self.current.run)
                later = bool(self.current.segments) and began >= start and numbered_after
                if later or meta.simulated != self.current.simulated:
                    continue
                # A setting that is newer than the run takes today's value.
                values = merged(self.settings.model_dump(), meta.settings)
                settings = validated(type(self.settings), values, str(files.meta))
                if wanted(settings) and (rows := saved_rows(files, self.row, expected=meta.trials_saved or 0)):
                    found.append((began, settings, rows))
            except (NumboothError, ValueError) as error:
                raise NumboothError(
                    f"{self.current.participant}'s training history cannot be read: {error} Restore the file, or "
                    "move that run's files out of the folder to go on without it."
                ) from None
        found.sort(key=lambda run: run[0])
        days = {start.date(), *(began.date() for began, _, _ in found)}
        return Earlier([(settings, rows) for _, settings, rows in found], len(days))
