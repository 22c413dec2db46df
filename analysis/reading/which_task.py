"""Deciding which task a table's rows belong to. A task "fits" a table that has all the columns which it needs."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.reading.discovery import Source
from analysis.reading.headless import NO_HEADINGS, is_a_row_of_data
from analysis.reading.map_start import start_of_a_map
from analysis.records.files import is_our_trials_table
from analysis.records.problems import Severity
from analysis.scorer import Scorer
from conditions.errors import NumboothError, did_you_mean
from conditions.tables.table import Table, plain_name

_UNDECIDED = ""  # In place of a task's name.
_SHARE_WORTH_A_WARNING = 0.5  # A skipped table with this share of a task's columns may have been meant for that task.


class TaskFinder:
    """Finds a table's task from its columns, its file's name, its `task` column and the user's `--task`."""

    def __init__(self, scorers: Mapping[str, Scorer], preferred: str | None = None) -> None:
        """`preferred` is the task to choose for tables that fit several."""
        if preferred and preferred not in scorers:
            raise NumboothError(f"There is no task '{preferred}'. {did_you_mean(preferred, scorers)}")
        self._preferred = preferred
        self._scorers = scorers
        self._needed_names: dict[str, list[str]] = {}  # By task or form.
        for task, scorer in scorers.items():
            self._needed_names[task] = [column.name for column in scorer.columns if column.role == "needed"]
        self._known_names = {task: {column.name for column in scorer.columns} for task, scorer in scorers.items()}
        # Without the forms: another program's "consent" or "page" is none of ours, and no table is nearly one.
        self._tasks = [task for task, scorer in scorers.items() if scorer.step_kind.measures_performance]
        # Thousands of files may have the same header.
        self.fitting_tasks = functools.cache(self._fitting_tasks)

    def _fitting_tasks(self, headings: tuple[str, ...], named_task: str | None) -> tuple[str, ...]:
        """Return the tasks that a file with these headings, and named after this task, can be scored as."""
        names = [plain_name(heading) for heading in headings]
        if named_task and named_task not in self._needed_names and is_our_trials_table(names):
            raise _unknown_task_error(named_task)
        fitting = [task for task in self._needed_names if not self._lacking(task, names)]
        for task in (named_task, self._preferred):
            if task and task in fitting:
                return (task,)

        # A task that needs only some of another's columns fits all of that other task's files too, so it gives way.
        needs = {task: set(self._needed_names[task]) for task in fitting}
        most_specific = []
        for task in fitting:
            if not any(needs[task] < needs[other] for other in fitting):
                most_specific.append(task)
        return self._told_apart(most_specific, names)

    def _told_apart(self, tasks: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
        """Choose among tasks that fit equally, if one knows all the columns that the others know, and more."""
        known = {task: self._known_names[task].intersection(names) for task in tasks}
        for task in tasks:
            if all(known[other] < known[task] for other in tasks if other != task):
                return (task,)
        return tuple(tasks)

    def why_none_fits(self, headings: Sequence[str], source: Source) -> tuple[Severity, str]:
        """Say what a table lacks, and how serious that is. The nearer it comes to a task, the more serious."""
        names = [plain_name(heading) for heading in headings]
        task = self._nearest_task(names, source)
        lacking = self._lacking(task, names)
        if not self._has_a_telling_column(task, names):
            if is_a_row_of_data(headings):
                return ("error", NO_HEADINGS) if source.should_hold_trials else ("note", f"Skipped. {NO_HEADINGS}")
            if source.should_hold_trials:
                return (
                    "error",
                    "No task's columns were found in it. A map for --map must name them, as the file has them.",
                )
            return "note", "Skipped: not a trials table."

        message = (
            f"To be scored as {task}, the nearest task, it needs the column(s) {', '.join(lacking)}. If it has them "
            "under other names, use --map."
        )
        if source.should_hold_trials or len(lacking) == 1:
            return "error", message
        if self._share_present(task, names) >= _SHARE_WORTH_A_WARNING:
            return "warning", message
        return "note", f"Skipped. {message}"

    def start_of_a_map(self, headings: Sequence[str], source: Source) -> str:
        """Return the start of a map for a table that fits no task."""
        names = [plain_name(heading) for heading in headings]
        task = self._nearest_task(names, source)
        is_likely = task == self._preferred or self._share_present(task, names) >= _SHARE_WORTH_A_WARNING
        return start_of_a_map(source.path.name, headings, self._scorers[task] if is_likely else None, self._tasks)

    def _has_a_telling_column(self, task: str, names: Sequence[str]) -> bool:
        return any(name in names and name != "participant" for name in self._needed_names[task])

    def split_by_task(self, table: Table, fitting_tasks: Sequence[str]) -> Iterator[tuple[str, Table]]:
        """Yield each task's name with its rows. Pass the name to `refuse_unless_scorable` before it is used."""
        if "task" in table.names:
            cells = table.distinct("task")
            labels = cells.texts.to_pylist()
            label_of_row = cells.of_row
        else:
            labels = [""]
            label_of_row = np.zeros(len(table), dtype=int)
        task_of_label = [self._task_meant(label.casefold(), table.names, fitting_tasks) for label in labels]
        for task in dict.fromkeys(task_of_label):
            label_means_task = np.array([meant == task for meant in task_of_label])
            yield task, table.where(label_means_task[label_of_row])

    def refuse_unless_scorable(self, task: str, names: Sequence[str], fitting_tasks: Sequence[str]) -> None:
        """Refuse rows whose task is undecided or unknown, or needs a column that is not among `names`."""
        if task == _UNDECIDED:
            tasks = " and ".join(fitting_tasks)
            raise NumboothError(f"Its columns fit {tasks}. Say which with --task, or in a task column.")
        if task not in self._needed_names:
            raise _unknown_task_error(task)
        lacking = self._lacking(task, names)
        if lacking:
            message = f"To be scored as {task} it needs the column(s) {', '.join(lacking)}."
            if len(fitting_tasks) == 1:
                message += f" Its columns fit {fitting_tasks[0]}: if that is the task, give --task {fitting_tasks[0]}."
            raise NumboothError(message)

    def _task_meant(self, label: str, names: Sequence[str], fitting_tasks: Sequence[str]) -> str:
        """Return the task of the rows with this label in their `task` column. The label decides if it names a task."""
        # In our own files, a label may also name a form, or a lab's task that is not here.
        names_a_task = label in self._tasks or (is_our_trials_table(names) and label.isalnum())
        if names_a_task and not self._is_overruled(label, names, fitting_tasks):
            return label
        return fitting_tasks[0] if len(fitting_tasks) == 1 else _UNDECIDED

    def _is_overruled(self, label: str, names: Sequence[str], fitting_tasks: Sequence[str]) -> bool:
        """Say whether `--task` fits where the label's task does not. A lab may have called its subitizing "dots"."""
        label_does_not_fit = label in self._needed_names and bool(self._lacking(label, names))
        return label_does_not_fit and self._preferred in fitting_tasks

    def _nearest_task(self, names: Sequence[str], source: Source) -> str:
        for task in (source.named_task, self._preferred):
            if task and task in self._needed_names:
                return task
        return max(self._tasks, key=lambda task: self._share_present(task, names))

    def _lacking(self, task: str, names: Sequence[str]) -> list[str]:
        return [name for name in self._needed_names[task] if name not in names]

    def _share_present(self, task: str, names: Sequence[str]) -> float:
        return 1 - len(self._lacking(task, names)) / len(self._needed_names[task])


def _unknown_task_error(task: str) -> NumboothError:
    return NumboothError(
        f"There is no task '{task}' here. For a lab's own task, work inside its study folder or name its study file "
        "with --study."
    )
