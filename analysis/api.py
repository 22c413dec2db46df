"""The functions behind `numbooth analyze`, for notebooks."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from analysis.cohort.cohort import Cohort, cohort_of
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort
from analysis.output.dictionary import data_dictionary
from analysis.output.writing import table_text, write_results
from analysis.reading.column_map import load_map
from analysis.reading.progress import track
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records.data_folder import records_for
from analysis.records.location import data_in
from analysis.records.problems import Problems
from analysis.scorer import Score, Scorer
from analysis.scoring.quality import all_flags
from analysis.statistics import groups
from analysis.statistics.accounting import explain_group_tables
from analysis.statistics.contrasts import CONTRAST_COLUMNS, compare
from analysis.statistics.exports import CORRELATION_COLUMNS, correlations, long_table, people_table
from analysis.statistics.levels import levels_by
from analysis.statistics.plan import Plan, find_study, plan_for
from analysis.statistics.reliability import RELIABILITY_COLUMNS, reliability
from analysis.statistics.sample import Sample, samples_of
from analysis.statistics.wide import wide_table
from conditions.config.toml_files import read_toml
from conditions.errors import NumboothError, nearest
from conditions.study.folder import study_folder_for

PathLike = str | os.PathLike[str]


class Results:
    """Scored runs, as returned by `load` and `analyze`. Each table equals the CSV of the same name."""

    def __init__(
        self,
        cohort: Cohort,
        problems: Problems,
        progress: bool,
        scorers: Mapping[str, Scorer],
        plan: Plan,
        samples: Sequence[Sample],
    ) -> None:
        self._tasks = cohort.tasks
        self._consents = cohort.identities.consents
        self._problems, self._progress, self._scorers = problems, progress, scorers
        self._plan, self._samples = plan, samples
        self._comparisons = [compare(sample, problems) for sample in samples]

    @property
    def tasks(self) -> list[str]:
        """The tasks that have at least one run."""
        return list(self._tasks)

    @property
    def problems(self) -> pd.DataFrame:
        """All that was skipped or repaired. Look at it: a file that cannot be read raises nothing."""
        return self._problems.frame()

    def summary(self, task: str) -> pd.DataFrame:
        """One row per run: its own scores, whether it counts in figures across people, and if not, why."""
        return self._task(task).summary.copy()

    def trials(self, task: str) -> pd.DataFrame:
        """One row per trial, practice included, untrimmed. `time_counts` marks the times that are in our means."""
        return self._task(task).all_trials()

    def by(self, task: str, column: str) -> pd.DataFrame:
        """One row per run and level of a column."""
        return levels_by([self._task(task)], [column], Problems())[0].table()

    def wide(self) -> pd.DataFrame:
        """One row per participant and session, across tasks."""
        return wide_table(self._tasks.values())

    def groups(self) -> pd.DataFrame:
        """Group means with 95% intervals."""
        return groups.table_of(
            (row for task in self._tasks.values() for row in groups.group_means(task)), groups.GROUP_COLUMNS
        )

    def reliability(self) -> pd.DataFrame:
        """Split-half reliability or alpha for each main score."""
        return self._reliability.copy()

    def retest(self) -> pd.DataFrame:
        """Correlations between the first two sessions."""
        return groups.table_of(
            (row for task in self._tasks.values() for row in groups.retest(task)), groups.RETEST_COLUMNS
        )

    def change(self) -> pd.DataFrame:
        """Change from the first session to each later visit that half of the arm has, by study arm."""
        return groups.table_of(groups.change_by_arm(self._tasks.values()), groups.CHANGE_COLUMNS)

    def contrasts(self) -> pd.DataFrame:
        """Each arm against the control at every later timepoint, adjusted for the baseline."""
        return groups.table_of((row for one in self._comparisons for row in one.rows()), CONTRAST_COLUMNS)

    def people(self) -> pd.DataFrame:
        """One row per participant: arm, details, and each main score at each timepoint."""
        return self._people[0].copy()

    def long(self) -> pd.DataFrame:
        """One row per participant, session, task, step and score."""
        return long_table(self._samples)

    def consent(self) -> pd.DataFrame:
        """One row for each time that someone agreed or declined."""
        return self._consents.copy()

    def correlations(self) -> pd.DataFrame:
        """Between the main scores at the baseline, with each one's reliability."""
        return self._correlations(self._reliability)

    def _correlations(self, reliability: pd.DataFrame | None) -> pd.DataFrame:
        rows = (row for sample in self._samples for row in correlations(sample, reliability))
        return groups.table_of(rows, CORRELATION_COLUMNS)

    @functools.cached_property
    def _people(self) -> tuple[pd.DataFrame, list[Score]]:
        return people_table(self._samples)

    @functools.cached_property
    def _reliability(self) -> pd.DataFrame:
        tasks = track(list(self._tasks.values()), "Reliability", self._progress)
        return groups.table_of((row for task in tasks for row in reliability(task)), RELIABILITY_COLUMNS)

    def _task(self, task: str) -> TaskCohort:
        known = [
            *(name for name, scorer in self._scorers.items() if scorer.step_kind.measures_performance),
            *self._tasks,
        ]
        if task not in known:
            raise NumboothError(f"There is no task '{task}'. {nearest(task, known)}")
        if task not in self._tasks:
            raise NumboothError(f"No {task} runs were read. The data hold: {', '.join(self.tasks) or 'nothing'}.")
        return self._tasks[task]


def _names(flags: Sequence[str]) -> tuple[str, ...]:
    return (flags,) if isinstance(flags, str) else tuple(flags)


def _load(
    paths: PathLike | Iterable[PathLike],
    flags: Rules,
    *,
    control: str | None,
    by: Sequence[str] = (),
    study: PathLike | None,
    task: str | None,
    map_file: PathLike | None,
    free_text: bool,
    every_column: bool,
    progress: bool,
) -> Results:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    given, problems = [data_in(path) for path in given], Problems()
    scorers = usable_scorers(study_folder_for(Path(study) if study else None), problems)
    found, study_file = find_study(given, Path(study) if study else None, problems)
    plan = plan_for(found, study_file, flags, scorers, control=control, by=by)
    read = read_trials(
        given,
        scorers,
        problems,
        every_column=every_column,
        progress=progress,
        task=task,
        column_map=load_map(Path(map_file), scorers) if map_file else None,
        questionnaires=questionnaires_of(found, problems),
        free_text=free_text,
    )
    if not read and not problems.errors:
        problems.add("error", given[0], "No trials were found.")
    records = records_for(given, study_file)
    records.refuse_forked_rosters()
    cohort = cohort_of(read, given, records, problems, rules=plan.rules, study=found)
    explain_group_tables(cohort.tasks.values(), problems)
    return Results(cohort, problems, progress, scorers, plan, samples_of(given, cohort, plan, problems))


def load(
    paths: PathLike | Iterable[PathLike],
    *,
    exclude: Sequence[str] = (),
    min_rt_ms: float | None = None,
    max_rt_ms: float | None = None,
    trim_sd: float | None = None,
    progress: bool = False,
    study: PathLike | None = None,
    task: str | None = None,
    map_file: PathLike | None = None,
    control: str | None = None,
    free_text: bool = False,
    include: Sequence[str] = (),
) -> Results:
    """Read and score every run in some files or folders, writing nothing.

    By default, figures across people leave out incomplete runs, lapses, the times of someone who guessed, runs whose
    procedure differed, and people who withdrew. `include` names flags whose runs count all the same, and `exclude`
    names more whose runs do not. The three limits leave outlying times out of the time scores. `control` names the
    control arm. All these are laid over the analysis plan of the study file `study`, or else of the one beside the
    data. With no limits, summaries equal the result screens.

    A lab's own tasks come from the folder of `study`, or else the study folder that this is called in. `map_file`
    is a map for another program's tables, and `task` settles the tables that fit several tasks. What participants typed
    into a questionnaire can name people, and is withheld unless `free_text` is true.
    """
    return _load(
        paths,
        Rules(
            exclude=_names(exclude), include=_names(include), min_rt_ms=min_rt_ms, max_rt_ms=max_rt_ms, trim_sd=trim_sd
        ),
        control=control,
        study=study,
        task=task,
        map_file=map_file,
        free_text=free_text,
        every_column=True,
        progress=progress,
    )


def analyze(
    paths: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    report: bool = True,
    exclude: Sequence[str] = (),
    min_rt_ms: float | None = None,
    max_rt_ms: float | None = None,
    trim_sd: float | None = None,
    progress: bool = False,
    study: PathLike | None = None,
    task: str | None = None,
    map_file: PathLike | None = None,
    by: Sequence[str] = (),
    control: str | None = None,
    free_text: bool = False,
    include: Sequence[str] = (),
) -> Results:
    """As `load`, and write the tables and report.html into the folder `out`. Each of `by` adds a table and plots.

    `report=False` is the fast way: it skips the report, its figures, the all-trials tables and reliability, and reads
    only the columns that scoring uses, so the result's `trials` has only those.
    """
    results = _load(
        paths,
        Rules(
            exclude=_names(exclude), include=_names(include), min_rt_ms=min_rt_ms, max_rt_ms=max_rt_ms, trim_sd=trim_sd
        ),
        control=control,
        by=_names(by),
        study=study,
        task=task,
        map_file=map_file,
        free_text=free_text,
        every_column=report or bool(by),
        progress=progress,
    )
    tasks = results._tasks
    levels = levels_by(tasks.values(), _names(by), results._problems)
    tables = {
        "wide": results.wide(),
        "groups": results.groups(),
        "retest": results.retest(),
        "change": results.change(),
        "contrasts": results.contrasts(),
        "people": results.people(),
        "long": results.long(),
        "correlations": results.correlations() if report else results._correlations(None),
    }
    if len(results._consents):
        tables["consent"] = results.consent()
    tables["dictionary"] = data_dictionary(tasks.values(), levels, results._people[1], with_consent="consent" in tables)
    tables |= {one.file_stem: one.table() for one in levels}
    for name, one in tasks.items():
        tables[f"{name}_summary"] = one.summary
        for detail, columns in one.scorer.detail_columns.items():
            if report or detail == one.scorer.tabulated:
                tables[f"{name}_{detail}"] = one.labelled(one.scored.details[detail], columns)
    files: dict[str, str | bytes] = {}
    if report:
        from analysis.report.page import render

        tables |= {f"{name}_trials": one.all_trials() for name, one in tasks.items()}
        tables["reliability"] = results.reliability()
        files |= render(
            results._comparisons,
            tables,
            levels=levels,
            plan=results._plan,
            flags=all_flags(results._scorers.values()),
            problems=results._problems,
            progress=progress,
        )
    tables["problems"] = results.problems
    files |= {f"{name}.csv": table_text(table) for name, table in tables.items()}
    record = {**results._plan.record(), "task": task, "map": read_toml(Path(map_file)) if map_file else None}
    write_results(Path(out), files, record)
    return results
