"""From files to one checked table of trials for each task, with each run in it once."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading.bad_cells import SOUND
from analysis.reading.batches import Batch, BatchReader
from analysis.reading.column_map import ColumnMap
from analysis.reading.discovery import discover
from analysis.reading.doubts import warn_of_differences, warn_of_odd_times, warn_of_scorers_doubts
from analysis.reading.dropped_rows import of_kept_trials, with_dropped_trials
from analysis.reading.empty_runs import empty_trials_table, table_of_empty_runs
from analysis.reading.identity import IDENTITY, distinct_runs
from analysis.reading.progress import track
from analysis.reading.questionnaire_items import runs_had_same_items, saved_items, with_scoring_of_file
from analysis.reading.spoilt_runs import mark_neighbours_of_unowned_rows, mark_scorers_faults, report_bad_cells
from analysis.reading.spoken import with_reviews, without_unscored_verdicts
from analysis.reading.validation import LAB_PREFIX
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.versions import lab_column
from analysis.runs import Array, Runs
from analysis.scorer import Scorer
from analysis.scoring.loading import scorer_for
from analysis.scoring.questionnaire import QUESTIONNAIRE_TASK, WITHHELD, Questionnaire
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.forms.questionnaire import Item
from conditions.registry import FORMS, task_folder, task_names
from conditions.study.lab_code import is_lab_code, mistakes_named
from conditions.tables.table import unused_name


@dataclass(frozen=True)
class TaskData:
    """Holds the usable runs of one task or form, and their trials."""

    scorer: Scorer
    runs: pd.DataFrame  # One row for each run: who, when and from which file.
    trials: pd.DataFrame  # `run_index` points into `runs`. A carried column's name begins with LAB.
    totals: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # By file, its own program's scores.

    @property
    def columns(self) -> list[Column]:
        """List the task's columns that were read, and then the carried columns."""
        task_columns = [column for column in self.scorer.columns if column.name in self.trials]
        carried_columns = [lab_column(name) for name in self._carried_names().values()]
        return task_columns + carried_columns

    @property
    def needs_no_trials(self) -> Array:
        """Say for each run whether it ended properly without any trial."""
        if "has_no_trials" not in self.runs:
            return np.zeros(len(self.runs), dtype=bool)
        has_no_trials: Array = self.runs["has_no_trials"].notna().to_numpy()
        return has_no_trials

    def with_lab_names(self) -> pd.DataFrame:
        """Return the trials with the carried columns under their own names, as `columns` lists them."""
        new_names = self._carried_names()
        without_namesakes = self.trials.drop(columns=list(new_names.values()), errors="ignore")
        return without_namesakes.rename(columns=new_names)

    def only(self, kept: Sequence[bool]) -> "TaskData":
        """Keep some of the runs, given a yes or no for each."""
        kept_runs = np.flatnonzero(kept)
        trials = self.trials[self.trials["run_index"].isin(kept_runs)]
        trials = trials.assign(run_index=np.searchsorted(kept_runs, trials["run_index"]))
        return replace(self, runs=self.runs.iloc[kept_runs].reset_index(drop=True), trials=trials)

    def all_trials(self) -> pd.DataFrame:
        """Return every row, practice included, run by run. Each has its run's ID and context, and keeps its index."""
        trials = self.with_lab_names().sort_values("run_index", kind="stable")
        run_of_trial = self.runs.iloc[trials["run_index"].to_numpy()]
        identity = {name: run_of_trial[name].to_numpy() for name in IDENTITY}
        trials = trials.assign(task=self.scorer.saved_as, **identity)
        has_step = trials["step"].notna()
        trials["step"] = trials["step"].astype(object).where(has_step, run_of_trial["step"].to_numpy())
        return trials

    def test_runs(self) -> Runs:
        """Return the rows that are not practice, in the form that a scorer takes."""
        is_test = (self.trials["phase"] != "practice").to_numpy()
        test_trials = self.trials.drop(columns=["_source", "_row", "_state"])[is_test]
        declared = {column.name: column for column in self.scorer.columns}
        return Runs(test_trials, test_trials["run_index"].to_numpy(), len(self.runs), declared=declared)

    def _carried_names(self) -> dict[str, str]:
        """Map each carried column's name in `trials` to its own name."""
        return {name: name.removeprefix(LAB_PREFIX) for name in self.trials if name.startswith(LAB_PREFIX)}


def usable_scorers(study_folder: Path | None, problems: Problems) -> dict[str, Scorer]:
    """Load the scorer of every task and form. A mistake in a lab's own task is reported, and keeps only that out."""
    scorers = {}
    for task in dict.fromkeys([*task_names(study_folder), *FORMS]):
        try:
            scorers[task] = scorer_for(task, study_folder)
        except NumboothError as error:
            problems.add("error", task_folder(task, study_folder), f"No {task} run can be scored. {error}")
    return scorers


def read_trials(
    paths: Iterable[Path],
    scorers: Mapping[str, Scorer],
    problems: Problems,
    *,
    every_column: bool = True,
    progress: bool = False,
    task: str | None = None,
    column_map: ColumnMap | None = None,
    questionnaires: Mapping[str, Sequence[Item]] | None = None,
    free_text: bool = False,
) -> dict[str, TaskData]:
    """Read and check every trial in some files and folders.

    Args:
        paths: The files and folders.
        scorers: The tasks and forms to look for, by name.
        problems: Is told of everything that was skipped or repaired.
        every_column: If false, only the columns that scoring uses are read.
        progress: Whether to show a progress bar.
        task: The task to choose for files whose columns fit several.
        column_map: Turns another program's columns into ours.
        questionnaires: The items in each questionnaire's file. Their scales and reversals replace the saved ones.
        free_text: If false, what participants typed in a questionnaire is withheld.

    Returns:
        The data of each task that has a usable run. Each questionnaire comes under its own name.
    """
    sources = discover(paths, problems)
    reader = BatchReader(sources, scorers, problems, every_column=every_column, task=task, column_map=column_map)
    for index in track(range(len(sources)), "Reading", progress):
        reader.read(index)
    batch = reader.finish()

    files = np.array([str(source.path) for source in sources], dtype=object)
    data_by_task = {}
    for name, scorer in scorers.items():
        if not batch.checked.has_rows_of(name):
            continue
        try:
            with mistakes_named(scorer.derive):
                data = _task_data(scorer, batch, files, problems)
        except NumboothError as error:
            problems.add("error", name, f"No {name} run was scored. {error}")
            continue
        if data:
            data_by_task[name] = data

    for name, meta_by_file in batch.empty_runs.items():
        if name in scorers and scorers[name].step_kind.measures_performance:
            data_by_task[name] = _with_empty_runs(data_by_task.get(name), scorers[name], meta_by_file)

    # A lab's own task may be called questionnaire too.
    if QUESTIONNAIRE_TASK in data_by_task and isinstance(data_by_task[QUESTIONNAIRE_TASK].scorer, Questionnaire):
        all_answers = data_by_task.pop(QUESTIONNAIRE_TASK)
        for answers in _split_by_questionnaire(all_answers, questionnaires or {}, scorers, free_text, problems):
            data_by_task[answers.scorer.name] = answers
    return data_by_task


def _task_data(scorer: Scorer, batch: Batch, files: Array, problems: Problems) -> TaskData | None:
    """Gather a task's usable runs, warn of what looks wrong in them, and add the columns that its scorer derives."""
    trials = batch.checked.pop_trials(scorer.name, batch.refused_sources)
    if trials.empty:
        return None
    bad_cells = [cell for cell in batch.checked.bad_cells[scorer.name] if cell.source not in batch.refused_sources]
    bad_cells += mark_scorers_faults(scorer, trials)
    bad_cells.sort(key=lambda cell: (cell.source, cell.line))
    bad_cells += mark_neighbours_of_unowned_rows(trials)

    if scorer.takes_spoken_answers:
        trials = with_reviews(scorer, trials, files, problems)

    spoilt_trials = trials[trials["_state"].to_numpy() != SOUND]
    runs, trials = distinct_runs(scorer, trials, files, problems)
    report_bad_cells(bad_cells, spoilt_trials=spoilt_trials, kept_runs=runs, files=files, problems=problems)
    if trials.empty:
        return None

    if is_lab_code(scorer):
        # Categories save memory, but two columns of them cannot be compared unless they hold the very same values.
        category_columns = trials.select_dtypes("category").columns
        trials = trials.astype(dict.fromkeys(category_columns, object))
    warn_of_odd_times(scorer, trials, files, problems)
    dropped = batch.checked.pop_dropped(scorer.name)
    in_sequence = trials if dropped is None else with_dropped_trials(scorer, trials, dropped)
    warn_of_scorers_doubts(scorer, in_sequence, files, problems)
    derived = scorer.derive(in_sequence)
    if dropped is not None:
        derived = of_kept_trials(derived, in_sequence)
    warn_of_differences(scorer, trials, derived, files, problems)
    trials = trials.assign(**derived)
    if scorer.takes_spoken_answers:
        trials = without_unscored_verdicts(trials)
    return TaskData(scorer, runs, trials, batch.totals)


def _with_empty_runs(data: TaskData | None, scorer: Scorer, meta_by_file: Mapping[Path, Meta]) -> TaskData:
    """Add the runs that ended properly without any trial. `data` is None if the task has no other run."""
    if not data:
        trials = empty_trials_table(scorer)
        with mistakes_named(scorer.derive):
            data = TaskData(scorer, pd.DataFrame(), trials.assign(**scorer.derive(trials)))
    empty_runs = table_of_empty_runs(meta_by_file).assign(has_no_trials=True)
    return replace(data, runs=pd.concat([data.runs, empty_runs], ignore_index=True))


def _split_by_questionnaire(
    all_answers: TaskData,
    items_in_files: Mapping[str, Sequence[Item]],
    taken_names: Collection[str],
    free_text: bool,
    problems: Problems,
) -> Iterator[TaskData]:
    """Give each questionnaire its own data, with a scorer that is made for its items."""
    for name, rows in all_answers.trials.groupby("questionnaire", observed=True):
        rows = with_scoring_of_file(name, rows, items_in_files.get(name, ()), problems)
        if not free_text:
            rows["free_text"] = rows["free_text"].astype(object).where(rows["free_text"].isna(), WITHHELD)
        items = saved_items(name, rows, problems)
        is_uniform = runs_had_same_items(name, rows, problems)
        scorer = Questionnaire(unused_name(name, taken_names), items, free_text=free_text, is_uniform=is_uniform)

        its_runs, new_run_index = np.unique(rows["run_index"], return_inverse=True)
        runs = all_answers.runs.iloc[its_runs].reset_index(drop=True)
        yield TaskData(scorer, runs, rows.assign(run_index=new_run_index))
