"""Deciding which task a table's rows belong to."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.reading.discovery import Source
from analysis.records.files import is_our_trials_table
from analysis.records.problems import Severity
from analysis.scorer import Scorer
from conditions.errors import NumboothError, nearest
from conditions.tables.table import Table, plain


def _unknown(task: str) -> str:
    return (
        f"There is no task '{task}' here. For a lab's own task, work inside its study folder or name its study file "
        "with --study."
    )


class TaskFinder:
    def __init__(self, scorers: Mapping[str, Scorer], preferred: str | None = None) -> None:
        """`preferred` settles the tables that fit several tasks."""
        if preferred and preferred not in scorers:
            raise NumboothError(f"There is no task '{preferred}'. {nearest(preferred, scorers)}")
        self._preferred = preferred
        self._needed = {
            task: [column.name for column in scorer.columns if column.role == "needed"]
            for task, scorer in scorers.items()
        }
        # Another program's "consent" or "page" is none of ours, and no table is nearly one.
        self._tasks = [task for task, scorer in scorers.items() if scorer.step_kind.measures_performance]
        self.fitting = functools.cache(self._fitting)

    def lacking(self, task: str, names: Sequence[str]) -> list[str]:
        return [name for name in self._needed[task] if name not in names]

    def _fitting(self, headings: tuple[str, ...], named_for: str | None) -> tuple[str, ...]:
        """The tasks that a file with these headings, and named after this task, can be scored as."""
        names = [plain(heading) for heading in headings]
        if named_for and named_for not in self._needed and is_our_trials_table(names):
            raise NumboothError(_unknown(named_for))
        fitting = [task for task in self._needed if not self.lacking(task, names)]
        for said in (named_for, self._preferred):
            if said and said in fitting:
                return (said,)
        # A task that needs only some of another's columns fits all of that one's files too.
        needs = {task: set(self._needed[task]) for task in fitting}
        return tuple(task for task in fitting if not any(needs[task] < other for other in needs.values()))

    def why_none_fits(self, headings: Sequence[str], source: Source) -> tuple[Severity, str]:
        names = [plain(heading) for heading in headings]

        def share(task: str) -> float:
            return 1 - len(self.lacking(task, names)) / len(self._needed[task])

        said = [task for task in (source.named.task if source.named else None, self._preferred) if task in self._needed]
        task = said[0] if said and said[0] else max(self._tasks, key=share)
        lacking = self.lacking(task, names)
        if not set(self._needed[task]) - {*lacking, "participant"}:
            if source.expected:
                return "error", "No task's columns were found in it. If it has them under other names, use --map."
            return "note", "Skipped: not a trials table."
        message = (
            f"To be scored as {task}, the nearest task, it needs the column(s) {', '.join(lacking)}. If it has them "
            "under other names, use --map."
        )
        if source.expected or len(lacking) == 1:
            return "error", message
        return ("warning", message) if share(task) >= 0.5 else ("note", f"Skipped. {message}")

    def _is_mislabelled(self, task: str, table: Table, fitting: Sequence[str]) -> bool:
        """A lab may well have called its subitizing task "dots". Then `--task` overrules its task column."""
        return task in self._needed and self._preferred in fitting and bool(self.lacking(task, table.names))

    def rows_by_task(self, table: Table, fitting: Sequence[str]) -> Iterator[tuple[str | NumboothError, Table]]:
        """A `task` column decides where it names a task. Rows that have no task come with the reason."""
        said, of_row = [""], np.zeros(len(table), dtype=int)
        if "task" in table.names:
            cells = table.distinct("task")
            said, of_row = [text.casefold() for text in cells.texts.to_pylist()], cells.of_row
        is_ours = is_our_trials_table(table.names)
        tasks = [one if one in self._tasks or (is_ours and one.isalnum()) else "" for one in said]
        tasks = ["" if self._is_mislabelled(one, table, fitting) else one for one in tasks]
        if len(fitting) == 1:
            tasks = [task or fitting[0] for task in tasks]
        for task in dict.fromkeys(tasks):
            rows = table.where(np.array([one == task for one in tasks])[of_row])
            if not task:
                reason = f"Its columns fit {' and '.join(fitting)}. Say which with --task, or in a task column."
            elif task not in self._needed:
                reason = _unknown(task)
            elif lacking := self.lacking(task, table.names):
                reason = f"To be scored as {task} it needs the column(s) {', '.join(lacking)}."
                if len(fitting) == 1:
                    reason += f" Its columns fit {fitting[0]}: if that is the task, give --task {fitting[0]}."
            else:
                yield task, rows
                continue
            yield NumboothError(reason), rows
