"""From files to one checked table of trials per task, each run in it once."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.reading.batches import Batches
from analysis.reading.column_map import ColumnMap
from analysis.reading.discovery import discover
from analysis.reading.doubts import warn_of_differences, warn_of_odd_times, warn_of_scorers_doubts
from analysis.reading.empty_runs import no_trials, table_of_runs
from analysis.reading.identity import IDENTITY, distinct_runs
from analysis.reading.progress import track
from analysis.reading.questionnaire_items import has_one_form, items_in, rekeyed
from analysis.reading.spoilt_runs import report_spoilt, spoil_neighbours
from analysis.reading.validation import FAULTY, LAB, SOUND, BadCell, by_source, first_bad_cells
from analysis.records.problems import Problems
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.versions import lab_column
from analysis.runs import Array, Runs
from analysis.scorer import Scorer
from analysis.scoring.loading import scorer_for
from analysis.scoring.questionnaire import KIND, WITHHELD, Questionnaire
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.forms.questionnaire import Item
from conditions.registry import FORMS, task_folder, task_names
from conditions.study.lab_code import is_labs, mistakes_named
from conditions.tables.table import unused_name


@dataclass(frozen=True)
class TaskData:
    scorer: Scorer
    runs: pd.DataFrame  # One row per run: who, when and from which file.
    trials: pd.DataFrame  # `run_index` points into `runs`.
    totals: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # By file, its own program's scores.

    @property
    def columns(self) -> list[Column]:
        """The task's columns that were read, and then the lab's own."""
        own = [lab_column(name.removeprefix(LAB)) for name in self.trials if name.startswith(LAB)]
        return [*(column for column in self.scorer.columns if column.name in self.trials), *own]

    def with_lab_names(self) -> pd.DataFrame:
        """The trials, ready for `columns` to be picked from them."""
        own = {name: name.removeprefix(LAB) for name in self.trials if name.startswith(LAB)}
        return self.trials.drop(columns=list(own.values()), errors="ignore").rename(columns=own)

    @property
    def needs_no_trials(self) -> Array:
        """For each run, whether it ended properly without any."""
        found: Array = self.runs.reindex(columns=["has_no_trials"])["has_no_trials"].notna().to_numpy()
        return found

    def only(self, kept: Sequence[bool]) -> "TaskData":
        """Keep some of the runs, given a yes or no for each."""
        chosen = np.flatnonzero(kept)
        trials = self.trials[self.trials["run_index"].isin(chosen)]
        trials = trials.assign(run_index=np.searchsorted(chosen, trials["run_index"]))
        return replace(self, runs=self.runs.iloc[chosen].reset_index(drop=True), trials=trials)

    def all_trials(self) -> pd.DataFrame:
        """Every row, practice included, run by run. Each has its run's ID and context, and keeps its index."""
        trials = self.with_lab_names().sort_values("run_index", kind="stable").assign(task=self.scorer.saved_as)
        who = self.runs.iloc[trials["run_index"].to_numpy()]
        trials = trials.assign(**{name: who[name].to_numpy() for name in IDENTITY})
        trials["step"] = trials["step"].astype(object).where(trials["step"].notna(), who["step"].to_numpy())
        return trials

    def test_runs(self) -> Runs:
        is_test = (self.trials["phase"] != "practice").to_numpy()
        test = self.trials.drop(columns=["_source", "_row", "_state"])[is_test]
        declared = {column.name: column for column in self.scorer.columns} if is_labs(self.scorer) else {}
        return Runs(test, test["run_index"].to_numpy(), len(self.runs), declared=declared)


def usable_scorers(study_folder: Path | None, problems: Problems) -> dict[str, Scorer]:
    """A mistake in a lab's own task keeps only that task out."""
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
    """`every_column=False` reads only what scoring uses. `task` settles the files that fit several.

    Each questionnaire comes back under its own name, keyed as `questionnaires` says where that has it.
    """
    sources = discover(paths, problems)
    batches = Batches(sources, scorers, problems, every_column=every_column, task=task, column_map=column_map)
    for index in track(range(len(sources)), "Reading", progress):
        batches.read(index)
    batches.finish()
    files, read = np.array([str(source.path) for source in sources], dtype=object), {}
    for name in [name for name in scorers if name in batches.checked.tables]:
        try:
            with mistakes_named(scorers[name].derive):
                read[name] = _task_data(scorers[name], batches, files, problems)
        except NumboothError as error:
            problems.add("error", name, f"No {name} run was scored. {error}")
    found = {name: data for name, data in read.items() if data}
    for name, metas in batches.empty_runs.items():
        if name in scorers and scorers[name].step_kind.measures_performance:
            found[name] = _with_empty_runs(found.get(name), scorers[name], metas)
    if KIND in found and isinstance(found[KIND].scorer, Questionnaire):
        for own in _by_questionnaire(found.pop(KIND), questionnaires or {}, scorers, free_text, problems):
            found[own.scorer.name] = own
    return found


def _with_empty_runs(data: TaskData | None, scorer: Scorer, metas: Mapping[Path, Meta]) -> TaskData:
    if not data:
        trials = no_trials(scorer)
        with mistakes_named(scorer.derive):
            data = TaskData(scorer, pd.DataFrame(), trials.assign(**scorer.derive(trials)))
    runs = pd.concat([data.runs, table_of_runs(metas).assign(has_no_trials=True)], ignore_index=True)
    return replace(data, runs=runs)


def _by_questionnaire(
    answers: TaskData, files: Mapping[str, Sequence[Item]], taken: Collection[str], free_text: bool, problems: Problems
) -> Iterator[TaskData]:
    for name, rows in answers.trials.groupby("questionnaire", observed=True):
        rows = rekeyed(name, rows, files.get(name, ()), problems)
        if not free_text:
            rows["free_text"] = rows["free_text"].astype(object).where(rows["free_text"].isna(), WITHHELD)
        items, is_uniform = items_in(name, rows, problems), has_one_form(name, rows, problems)
        scorer = Questionnaire(unused_name(name, taken), items, free_text=free_text, is_uniform=is_uniform)
        runs, index = np.unique(rows["run_index"], return_inverse=True)
        yield TaskData(scorer, answers.runs.iloc[runs].reset_index(drop=True), rows.assign(run_index=index))


def _task_data(scorer: Scorer, batches: Batches, files: Array, problems: Problems) -> TaskData | None:
    trials = _joined(batches.checked.tables.pop(scorer.name), sorted(batches.refused))
    bad_cells = [cell for cell in batches.checked.bad_cells[scorer.name] if cell.source not in batches.refused]
    if len(trials):
        bad_cells = sorted([*bad_cells, *_scorers_faults(scorer, trials)], key=lambda cell: (cell.source, cell.line))
        bad_cells += spoil_neighbours(trials)
        spoilt = trials[(trials["_state"] != SOUND).to_numpy()]
        runs, trials = distinct_runs(scorer, trials, (trials["_state"] != SOUND).to_numpy(), files, problems)
        report_spoilt(bad_cells, spoilt=spoilt, kept=runs, files=files, problems=problems)
    if not len(trials):
        return None
    if is_labs(scorer):
        # Categories save memory, but two columns of them cannot be compared unless they hold the very same values.
        trials = trials.astype(dict.fromkeys(trials.select_dtypes("category").columns, object))
    warn_of_odd_times(scorer, trials, files, problems)
    warn_of_scorers_doubts(scorer, trials, files, problems)
    derived = scorer.derive(trials)
    warn_of_differences(scorer, given=trials, derived=derived, files=files, problems=problems)
    return TaskData(scorer, runs, trials.assign(**derived), batches.totals)


def _joined(tables: list[pa.Table], refused: Sequence[int]) -> pd.DataFrame:
    """In the order of the files and their rows."""
    table = pa.concat_tables(tables, promote_options="default")
    tables.clear()
    trials = table.to_pandas(split_blocks=True, self_destruct=True)
    del table
    pa.default_memory_pool().release_unused()
    if refused:
        trials = trials[~trials["_source"].isin(refused)]
    place = (trials["_source"].to_numpy().astype(np.int64) << 32) + trials["_row"].to_numpy()
    return trials if np.all(np.diff(place) >= 0) else trials.iloc[np.argsort(place, kind="stable")]


def _scorers_faults(scorer: Scorer, trials: pd.DataFrame) -> list[BadCell]:
    """Marks the rows that the task's own rules refuse."""
    state, lines, bad_cells = trials["_state"].to_numpy().copy(), trials["_row"].to_numpy(), []
    for mask, name, why in scorer.faults(trials):
        fresh = np.flatnonzero(mask.to_numpy(dtype=bool) & (state == SOUND))
        state[fresh] = FAULTY

        def message(row: int, name: str = name, why: str = why) -> str:
            return f"Row {lines[row]}, column {name}: the cell {why}."

        for source, rows in by_source(trials["_source"].to_numpy(), fresh):
            bad_cells += first_bad_cells(source, rows, lines, message)
    trials["_state"] = state
    return bad_cells
